"""`prove`: alternates between the proof search and the counterexample search, until the timeout."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from flint import arb, ctx

from pacbounds.errors import InputError, quote_value
from pacbounds.rendering.renderable import inherit_notation
from pacbounds.verify.certificate import FORMAT, VERSION, Certificate, CertificateError
from pacbounds.verify.checker import get_common_domain, get_proof_status, list_citations, replay_certificate
from pacbounds.verify.claims import Conditions, RelationLike, VariableNames, build_statement, to_list
from pacbounds.verify.hints import Chain, Hint, Hints, Lemma, list_lemmas, validate_hints
from pacbounds.verify.kernel.domain import FULL_DOMAIN, Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.point_check import ExactPoint, evaluate_exact_value
from pacbounds.verify.kernel.points import PRECISIONS, PointEvaluator
from pacbounds.verify.kernel.terms import ZERO, RuleError, Term
from pacbounds.verify.kernel.translation import Statement
from pacbounds.verify.refutation.counterexamples import CaseRefuter, ExactValues, Witness, get_sides
from pacbounds.verify.search.engine import Search
from pacbounds.verify.search.hint_interpreter import HintInterpreter, UnprovedGoalError
from pacbounds.verify.search.plans import ProofTree
from pacbounds.verify.search.samples import get_samples, violates
from pacbounds.verify.term_printer import (
    format_constant,
    format_fact,
    format_goal,
    format_term,
    serialize_argument,
)
from pacbounds.verify.timeout import WorkerStoppedError, run_with_timeout, validate_timeout
from pacbounds.verify.verdict import Verdict, VerdictStatus

SEARCH_PRECISION = 256
MIN_DIGITS = 6
FIRST_TIME_SLICE, REFUTER_TIME_FRACTION = 0.1, 0.5
# The limits on the search for a counterexample to each cited lemma.
MAX_CITATION_SECONDS, CITATION_TIME_FRACTION = 1.0, 0.3
# The rest of the time is reserved for replaying the proof, or for reporting the open goal.
SEARCH_TIME_FRACTION = 0.9


class ContradictionError(InputError):
    """No point satisfies the conditions of a claim.

    Examples
    --------
    >>> prove("x > 0", where=["x > 2", "x < 1"])
    Traceback (most recent call last):
        ...
    pacbounds.verify.prover.ContradictionError: the conditions contradict each other: x > 2; x < 1
    """


@inherit_notation
def prove(
    claim: RelationLike | Lemma,
    where: Conditions = (),
    integers: VariableNames = (),
    timeout: float = 5,
    *,
    hints: Hints = (),
) -> Verdict:
    """Prove or refute an inequality at every point that satisfies its conditions.

    Parameters
    ----------
    claim : str, sympy relation or Lemma
        A relation, a chain such as ``"0 < x <= 1"``, or several joined by ``and``.
    where : str, sympy relation or a list of them, optional
        The conditions, which may contain ``or``. The assumptions of sympy symbols are added to them.
    integers : str, sympy symbol or a list of them, optional
        The integer variables. All others are real.
    timeout : float, default 5
        The time limit, in seconds, after which the verdict is "unknown".
    hints : Hint or list of Hint, optional
        Applied in order, before the search.

    Returns
    -------
    Verdict

    Raises
    ------
    ContradictionError
        If the conditions contradict each other.
    InputError
        If an argument is malformed or ambiguous, or a cited lemma is refuted.

    Examples
    --------
    >>> prove("ln(1 + x) <= x", where="x > -1").status
    'proved'
    >>> prove("ln(x) < x/e", where="x > 0").witness
    {'x': E}
    """
    seconds, all_hints = validate_timeout(timeout), validate_hints(hints)
    if isinstance(claim, Lemma):
        if to_list(where) or to_list(integers):
            raise InputError("where and integers cannot be given with a Lemma, which has its own")
        statement, all_hints = claim.statement, claim.hints + all_hints
    else:
        statement = build_statement(claim, where, integers)
    try:
        verdict = run_with_timeout(
            seconds, lambda: decide_statement(statement, all_hints, seconds * SEARCH_TIME_FRACTION)
        )
    except WorkerStoppedError as error:
        return _make_verdict(statement, "unknown", reason=str(error), goal=statement.claim)
    chains = (hint for hint in all_hints if isinstance(hint, Chain))
    return replace(verdict, links=tuple(tuple(text for text, _ in chain.links) for chain in chains))


def _make_verdict(statement: Statement, status: VerdictStatus, **details: Any) -> Verdict:
    return Verdict(status, statement.claim, statement.where, statement.integers, **details)


def decide_statement(
    statement: Statement, hints: Sequence[Hint], seconds: float, clock: Callable[[], float] = time.monotonic
) -> Verdict:
    """Do the work of `prove` in this process."""
    try:
        with ctx.workprec(SEARCH_PRECISION):
            return _ProverRun(statement, hints, clock() + seconds, clock).run()
    except (RuleError, RecursionError, MemoryError, OverflowError, CertificateError) as error:
        return _make_verdict(
            statement,
            "unknown",
            reason=f"the verifier cannot process the claim: {error}",
            goal=statement.claim,
        )


class _DeadlineReached(Exception):
    pass


class _WitnessAvailable(Exception):
    """Propagates a witness out of the proof search."""


class _ProverRun:
    """One run of the prover. The refuter runs at the search's checkpoints, so time affects neither's path."""

    def __init__(
        self, statement: Statement, hints: Sequence[Hint], deadline: float, clock: Callable[[], float]
    ) -> None:
        self.statement, self.hints, self.deadline, self.clock = statement, hints, deadline, clock
        self.search = Search(self._run_checkpoint)
        self.interpreter, self.refuter = (
            HintInterpreter(self.search),
            CaseRefuter(statement, self._check_deadline),
        )
        self.refutation_steps = self.refuter.search_exhaustively()
        self.next_switch, self.time_slice = deadline, FIRST_TIME_SLICE
        self.example: ExactValues = {}

    def _iter_all_refutation_steps(self) -> Iterator[Witness | None]:
        yield self.refuter.search_quickly()
        yield from self.refuter.search_exhaustively()

    def _check_deadline(self) -> None:
        if self.clock() > self.deadline:
            raise _DeadlineReached

    def _run_checkpoint(self) -> None:
        self._check_deadline()
        if self.clock() > self.next_switch:
            start = self.clock()
            self._run_refuter(self.time_slice * REFUTER_TIME_FRACTION)
            # If a long unit of work overran the refuter's share, the search gets its share of that too.
            self.time_slice = max(2 * self.time_slice, (self.clock() - start) / REFUTER_TIME_FRACTION)
            self.next_switch = self.clock() + self.time_slice

    def _advance_refuter(self, steps: Iterator[Witness | None], seconds: float) -> Witness | None:
        deadline = self.clock() + seconds
        return next((witness for witness in steps if witness or self.clock() > deadline), None)

    def _run_refuter(self, seconds: float) -> None:
        if witness := self._advance_refuter(self.refutation_steps, seconds):
            raise _WitnessAvailable(witness)

    def run(self) -> Verdict:
        failure = None
        try:
            self._check_cited_lemmas()
            self.example = self._find_example()
            if self.hints:
                # Hints usually lead straight to a proof, and one step of the refuter can take minutes.
                self.refutation_steps = self._iter_all_refutation_steps()
                self.next_switch = (self.clock() + self.deadline) / 2
            elif witness := self.refuter.search_quickly():
                return self._report_witness(witness)
            else:
                self.next_switch = self.clock() + self.time_slice
            try:
                return self._report_proof(self.interpreter.prove_statement(self.statement, self.hints))
            except UnprovedGoalError as error:
                failure = error
            self._run_refuter(self.deadline - self.clock())
        except _WitnessAvailable as signal:
            return self._report_witness(signal.args[0])
        except _DeadlineReached:
            pass
        return self._report_unknown_verdict(failure)

    def _check_cited_lemmas(self) -> None:
        """Raise `InputError` if the refuter finds a counterexample to a cited lemma."""
        statements = dict.fromkeys(lemma.statement for lemma in list_lemmas(self.hints) if lemma.cited)
        for statement in statements:
            seconds = (self.deadline - self.clock()) * CITATION_TIME_FRACTION / len(statements)
            refuter = CaseRefuter(statement, self._check_deadline)
            witness = refuter.search_quickly() or self._advance_refuter(
                refuter.search_exhaustively(), min(seconds, MAX_CITATION_SECONDS)
            )
            if witness:
                point = ", ".join(f"{name} = {value}" for name, value in _format_point(witness).items())
                failure_kind = "undefined" if witness.requirement else "false"
                location = f" at {point}" if point else ""
                raise InputError(
                    f"the cited lemma {quote_value(statement.claim)} is {failure_kind}{location}"
                )

    def _find_example(self) -> ExactValues:
        for attempts, budget in ((60, 2), (3000, 30)):
            if (example := self.refuter.find_example(attempts)) is not None:
                return example
            if all(self.search.prove(Goal(r.domain, Fact(ZERO, ">")), budget) for r in self.refuter.refuters):
                integers = [f"{name} is an integer" for name in self.statement.integers]
                conditions = "; ".join([*self.statement.where, *integers])
                raise ContradictionError(f"the conditions contradict each other: {conditions}")
        raise _DeadlineReached

    def _report_proof(self, proofs: list[ProofTree]) -> Verdict:
        certificate: Certificate = {
            "format": FORMAT,
            "version": VERSION,
            **serialize_argument(self.statement),
            "cited": [],
            "example": serialize_argument(dict(sorted(self.example.items()))),
        }
        certificate["steps"] = [step for proof in proofs for step in proof.iter_steps()]
        _, steps = replay_certificate(certificate)
        certificate["cited"] = list_citations(steps)
        return _make_verdict(self.statement, get_proof_status(steps), certificate=certificate)

    def _report_witness(self, witness: Witness) -> Verdict:
        point = _format_point(witness)
        if witness.requirement:
            requirement = format_fact(witness.requirement.fact, get_common_domain(self.statement))
            return _make_verdict(
                self.statement, "undefined", point=point, reason=f"it is defined only if {requirement}"
            )
        sides = _format_sides(get_sides(self.statement, witness.fact_index), witness.values)
        return _make_verdict(self.statement, "refuted", point=point, sides=sides)

    def _report_unknown_verdict(self, failure: UnprovedGoalError | None) -> Verdict:
        goal = failure.goal if failure else self.interpreter.current_goal
        reason = (failure.reason or "no rule applies") if failure else "the time limit was reached"
        if self.statement.variables and not self.example:
            reason = (
                "no point that satisfies the conditions was found in time; they may contradict each other"
            )
        if goal is None:
            return _make_verdict(self.statement, "unknown", reason=reason, goal=self.statement.claim)
        violation = next(
            (p for p in get_samples(goal.domain, goal.fact.term) if violates(goal.fact, p)), None
        )
        if violation and self.hints:
            reason = "the hints lead to a goal that fails near " + ", ".join(
                f"{name} = {_format_decimal(arb(value), MIN_DIGITS)}"
                for name, value in sorted(violation.values.items())
            )
        return _make_verdict(
            self.statement, "unknown", reason=reason, goal=format_goal(self.search.find_open_goal(goal))
        )


def _format_point(witness: Witness) -> dict[str, str]:
    return {name: format_constant(value) for name, value in sorted(witness.values.items())}


def _evaluate_side(term: Term, values: ExactPoint) -> tuple[Term, arb]:
    """Return the term and its ball. At a discontinuity, as of floor(3*x) at 1/3, use the exact values."""
    ball = PointEvaluator({name: PointEvaluator({})(value) for name, value in values.items()})(term)
    if not _is_accurate(ball):
        with suppress(RuleError):
            term = evaluate_exact_value(term, values)
            ball = PointEvaluator({})(term)
    return term, ball


def _is_accurate(ball: arb) -> bool:
    return bool(ball.is_finite() and ball.rel_accuracy_bits() > 4 * MIN_DIGITS)


def _format_sides(sides: tuple[Term, Term], values: ExactPoint) -> tuple[str, str]:
    """Format both sides with enough digits to differ, or as a formula if no digit is certain."""
    with ctx.workprec(PRECISIONS[-1]):
        evaluated_sides = [_evaluate_side(side, values) for side in sides]
        left, right = (ball for _, ball in evaluated_sides)
        digits = MIN_DIGITS
        while (
            digits < 2000
            and not left.overlaps(right)
            and left.str(digits, radius=False) == right.str(digits, radius=False)
        ):
            digits += 3
        left_text, second = (
            _format_decimal(ball, digits) if _is_accurate(ball) else format_term(term, FULL_DOMAIN)
            for term, ball in evaluated_sides
        )
        return left_text, second


def _format_decimal(ball: arb, digits: int) -> str:
    if ball.is_zero():
        return "0"
    mantissa, _, exponent = str(ball.str(digits, radius=False)).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + (
        f"e{exponent}" if exponent else ""
    )
