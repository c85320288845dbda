"""`derive` for an inequality: closed forms for one unknown, with their steps and their proofs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

import sympy

from pacbounds.errors import InputError, NotApplicableError, PacboundsError, UndecidedError
from pacbounds.formula.condition import Condition
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import format_value
from pacbounds.numeric.rounding import compute_rounded_value, format_decimal
from pacbounds.rendering.document import (
    Block,
    Chain,
    Document,
    Equation,
    ItemList,
    Math,
    Notation,
    Paragraph,
    Prose,
    Table,
    TheoremBlock,
    join_prose,
)
from pacbounds.rendering.hypotheses import format_conjunction, state_hypotheses
from pacbounds.rendering.renderable import Json, Renderable, inherit_notation
from pacbounds.symbolic.asymptotics import Limits, Order, compute_order
from pacbounds.symbolic.context import Options, Style
from pacbounds.symbolic.inequality import Inequality
from pacbounds.symbolic.roots import find_last_crossing
from pacbounds.symbolic.simplification import to_printable
from pacbounds.symbolic.statement import Statement
from pacbounds.symbolic.thresholds import DerivationStep, NoClosedFormError, Threshold, find_thresholds
lazy from pacbounds import verify

PROOF_TIMEOUT = 120


class Goal(StrEnum):
    """Whether a closed form implies the inequality, or follows from it."""

    SUFFICIENT = "sufficient"
    NECESSARY = "necessary"


def format_printable(formula: sympy.Basic) -> str:
    """Return a derived formula as text."""
    return format_text(to_printable(formula), unevaluated=False)


def to_math(formula: sympy.Basic) -> Math:
    """Return a derived formula for a document."""
    return Math(to_printable(formula), unevaluated=False)


@dataclass(frozen=True, eq=False, repr=False)
class ClosedForm:
    """One bound on the unknown of an inequality.

    Examples
    --------
    >>> import pacbounds as pb
    >>> form = pb.derive("x >= a*ln(x)", unknown="x", where="a > e").forms[0]
    >>> form
    x >= a*ln(2*a*ln(a))
    >>> form.prove().status
    'proved'
    """

    statement: Statement
    goal: Goal
    threshold: Threshold
    _verdicts: list[verify.Verdict] = field(default_factory=list)

    @cached_property
    def _inequality(self) -> Inequality:
        assert self.threshold.inequality is not None
        inequality = self.threshold.inequality.expand()
        return inequality if self.goal is Goal.SUFFICIENT else inequality.negate()

    @property
    def value(self) -> sympy.Expr:
        """The bound."""
        return self.threshold.bound

    @property
    def relation(self) -> sympy.Rel:
        """The unknown, compared with the bound."""
        return self._inequality.to_relation(self.threshold.context.unknown)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What the bound needs beyond the conditions that were given."""
        return self.threshold.conditions

    @property
    def chain(self) -> tuple[DerivationStep, ...]:
        """The steps, as relations and reasons. A necessary bound starts from the negated inequality."""
        return self.threshold.steps

    @property
    def is_exact(self) -> bool:
        """Whether the bound is the inequality's own threshold. The kernel does not check this."""
        return self.threshold.is_exact

    @property
    def claim(self) -> str:
        """What `prove` shows under `where`."""
        return self.statement.claim if self.goal is Goal.SUFFICIENT else self._format_relation()

    @property
    def where(self) -> list[str]:
        """The given conditions, the added ones, and the hypothesis."""
        hypothesis = self._format_relation() if self.goal is Goal.SUFFICIENT else self.statement.claim
        return [*self.statement.where, *map(str, self.conditions), hypothesis]

    def _format_relation(self) -> str:
        return format_text(self.relation, unevaluated=False)

    def prove(self, timeout: float = PROOF_TIMEOUT) -> verify.Verdict:
        """Have the kernel check `claim` under `where`. It trusts none of the derivation.

        Parameters
        ----------
        timeout : float, default 120
            Seconds. A proof replays the steps, and usually takes about one.

        Returns
        -------
        Verdict
        """
        if not self._verdicts or not self._verdicts[-1]:
            facts, steps = self.threshold.create_hints()
            if self.goal is Goal.NECESSARY:
                steps = [verify.split(self.claim, otherwise=steps)]
            integers = self.statement.integers
            self._verdicts.append(
                verify.prove(self.claim, self.where, integers, timeout, hints=[*facts, *steps])
            )
        return self._verdicts[-1]

    def describe_proof(self) -> str:
        """Return "proved" or "unproved", after one attempt. A refuted form raises, and is never shown."""
        try:
            verdict = self._verdicts[-1] if self._verdicts else self.prove()
        except verify.ContradictionError:
            raise
        except InputError:
            return "unproved"
        if verdict.status in ("refuted", "undefined"):
            raise UndecidedError(f"the verifier rejects the derived form, so it is withheld: {verdict!r}")
        return "proved" if verdict else "unproved"

    def __repr__(self) -> str:
        return format_printable(self.relation)


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Renderable):
    """Closed forms for the unknown of an inequality. Printing it has the kernel check them.

    Attributes
    ----------
    forms : tuple of ClosedForm
        The main form first, and then any that is shorter or tighter.

    Examples
    --------
    >>> import pacbounds as pb
    >>> derived = pb.derive("H*exp(-m*eps) <= delta", unknown="m", where="H >= 1, eps > 0, delta > 0")
    >>> derived.sufficient
    log(H/delta)/eps
    >>> derived.prove().status
    'proved'
    """

    main_form: ClosedForm
    other_forms: tuple[ClosedForm, ...] = ()
    values: Mapping[str, FormulaLike] | None = None
    limits: Limits | None = None

    @cached_property
    def forms(self) -> tuple[ClosedForm, ...]:
        """The main form first, and then any that is shorter or tighter."""
        return (self.main_form, *self.other_forms)

    @property
    def unknown(self) -> sympy.Symbol:
        """The variable that was solved for."""
        return self.main_form.threshold.context.unknown

    @property
    def value(self) -> sympy.Expr:
        """The bound of the main form."""
        return self.main_form.value

    @property
    def sufficient(self) -> sympy.Expr:
        """An elementary threshold: the inequality holds from here on, or up to here. See `relation`."""
        return self._get_value(Goal.SUFFICIENT)

    @property
    def necessary(self) -> sympy.Expr:
        """An elementary bound on every solution. See `relation`."""
        return self._get_value(Goal.NECESSARY)

    def _get_value(self, goal: Goal) -> sympy.Expr:
        if goal is not self.main_form.goal:
            raise InputError(
                f'this derivation gives a {self.main_form.goal} bound; pass goal="{goal}" to derive'
            )
        return self.value

    @property
    def relation(self) -> sympy.Rel:
        """The unknown, compared with the bound of the main form."""
        return self.main_form.relation

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What the main form needs beyond the conditions that were given."""
        return self.main_form.conditions

    @property
    def chain(self) -> tuple[DerivationStep, ...]:
        """The steps of the main form, as relations and reasons."""
        return self.main_form.chain

    @property
    def steps(self) -> tuple[str, ...]:
        """The steps of the main form, as text."""
        return tuple(map(str, self.chain))

    @property
    def claim(self) -> str:
        """What the main form achieves under `where`, for `prove` or a property test."""
        return self.main_form.claim

    @property
    def where(self) -> list[str]:
        """The conditions of `claim`."""
        return self.main_form.where

    @inherit_notation
    def prove(self, timeout: float = PROOF_TIMEOUT) -> verify.Verdict:
        """Have the kernel check `claim` under `where`. It trusts none of the derivation.

        Parameters
        ----------
        timeout : float, default 120
            Seconds.

        Returns
        -------
        Verdict
        """
        return self.main_form.prove(timeout)

    @cached_property
    def exact(self) -> sympy.Expr | None:
        """The threshold of the stated inequality, by Lambert's function if need be, or None."""
        if self.main_form.is_exact:
            return self.value
        threshold = self.main_form.threshold
        context, statement = threshold.context, self.main_form.statement
        goal = (
            statement.to_inequality()
            if self.main_form.goal is Goal.SUFFICIENT
            else statement.to_inequality().negate()
        )
        assumptions = statement.assumptions.extend(*(condition.expand() for condition in threshold.required))
        options = Options(Style.EXACT, defers_side_conditions=True)
        try:
            exact = find_thresholds(goal, context.unknown, assumptions, options, direction=context.direction)[
                0
            ]
        except NoClosedFormError:
            return None
        return exact.bound if exact.bound is not None and exact.is_exact else None

    @cached_property
    def asymptotics(self) -> Order:
        """The order of growth of the shortest form, with its limits and its proof."""
        form = min(self.forms, key=lambda candidate: len(repr(candidate)))
        return compute_order(
            form.threshold.internal_bound,
            self.limits,
            form.statement.assumptions.extend(*(c.expand() for c in form.threshold.required)),
        )

    @property
    def order(self) -> sympy.Expr:
        """The bound up to a constant factor, in the limits of `asymptotics`."""
        return self.asymptotics.value

    def compute_ratios(self, values: Mapping[str, FormulaLike]) -> tuple[Fraction, list[Fraction]]:
        """Compare each form with the true threshold.

        Parameters
        ----------
        values : dict
            A number for each variable other than the unknown.

        Returns
        -------
        threshold : Fraction
            The inequality's last crossing, certified.
        bounds : list of Fraction
            The value of each of `forms`, divided by `threshold`.
        """
        statement = self.main_form.statement
        point = statement.validate_values(values)
        names = {symbol.name for symbol in statement.assumptions.variables} - {self.unknown.name}
        if point.keys() != names:
            raise InputError(
                f"values must name exactly {', '.join(sorted(names))}, not {', '.join(sorted(point))}"
            )
        specialized_statement = statement.substitute(point, [str(condition) for condition in self.conditions])
        threshold = Fraction(find_last_crossing(specialized_statement, self.unknown).value)
        if threshold == 0:
            raise NotApplicableError("the true threshold is 0 at these values, so there is no ratio")
        bounds = (compute_rounded_value(form.value, point, up=True) for form in self.forms)
        return threshold, [Fraction(bound) / threshold for bound in bounds]

    def _label_forms(self) -> list[tuple[str, ClosedForm]]:
        size = len(repr(self.main_form))
        other_forms = [("shorter" if len(repr(form)) < size else "tighter", form) for form in self.forms[1:]]
        return [(str(self.main_form.goal), self.main_form), *other_forms]

    def _list_assumptions(self) -> list[Prose]:
        statement = self.main_form.statement
        items: list[Prose] = (
            [t"{join_prose(', ', list(map(Math, statement.where)))}."] if statement.where else []
        )
        if statement.integers:
            items.append(t"Integers: {join_prose(', ', list(map(Math, statement.integers)))}.")
        return items

    def _build_chain(self, *introduction: Prose) -> list[Block]:
        threshold, first_line = self.main_form.threshold, Math(self.main_form.statement.claim)
        lines: list[Prose] = [
            t"Let {Math(sympy.Eq(*item, evaluate=False), unevaluated=False)}."
            for item in threshold.abbreviations.items()
        ]
        if self.main_form.goal is Goal.NECESSARY:
            lines.append(
                "By contraposition, it is enough to show that the inequality fails beyond the bound."
            )
            first_line = Math(self.main_form.statement.relation.negated, unevaluated=True)
        chain = [Chain(t"{first_line}", [step.to_link() for step in self.chain])] if self.chain else []
        lines += introduction
        return [Paragraph(lines), *chain] if lines else list(chain)

    def _build_ratio_table(self) -> list[Block]:
        if self.values is None:
            return []
        try:
            threshold, ratios = self.compute_ratios(self.values)
        except UndecidedError as error:
            return [Paragraph([t"The true threshold at these values was not found: {str(error)}."])]
        rows = [["true threshold", format_decimal(threshold, 7, up=True), "1"]] + [
            [label, format_decimal(ratio * threshold, 7, up=True), f"{float(ratio):.4g}"]
            for (label, _), ratio in zip(self._label_forms(), ratios, strict=True)
        ]
        return [Table(["form", t"{self.unknown}", "ratio"], rows, "lrr")]

    def _describe_problem(self) -> Prose:
        verb = "Sufficient for" if self.main_form.goal is Goal.SUFFICIENT else "Necessary for"
        return t"{verb} {Math(self.main_form.statement.claim)} ({self.main_form.describe_proof()})."

    def _has_order(self) -> bool:
        try:
            return bool(self.asymptotics.limits)
        except NotApplicableError:
            if self.limits is not None:
                raise
            return False

    def to_document(self) -> Document:
        """Return the main form, the other forms, the order, the assumptions and the steps."""
        lines: list[Prose] = [self._describe_problem()]
        for label, form in self._label_forms()[1:]:
            lines.append(
                t"{label.capitalize()}: {to_math(form.relation)}{_format_conditions(form)} "
                t"({form.describe_proof()})."
            )
        if self.main_form.is_exact:
            lines.append("This is the exact threshold.")
        elif self.exact is not None:
            equation = sympy.Eq(self.unknown, self.exact, evaluate=False)
            lines.append(t"Exact for {Math(self.main_form.statement.claim)}: {to_math(equation)} (unproved).")
        lines += [t"Order: {self.asymptotics.to_prose()}."] if self._has_order() else []
        return [
            Equation(t"{to_math(self.relation)}", _format_conditions(self.main_form)),
            Paragraph(lines),
            *self._build_ratio_table(),
            ItemList("Assumptions", self._list_assumptions()),
            *self._build_chain(),
        ]

    def to_full_document(self) -> Document:
        """Return `to_document()`, followed by every step that the verifier checked."""
        return [*self.to_document(), *self.main_form.prove().to_full_document()]

    def to_theorem(self, *, full_proof: bool = False) -> Document:
        """Return the main form as a theorem with its derivation, followed by the table of `values`."""
        form = self.main_form
        if form.describe_proof() != "proved":
            raise UndecidedError(f"{form!r} was not proved, so it cannot be set as a theorem")
        sides = [to_math(self.relation), Math(form.statement.claim)]
        hypothesis, conclusion = sides if form.goal is Goal.SUFFICIENT else sides[::-1]
        conditions = [*form.statement.where, *self.conditions]
        statement: list[Block] = [
            Paragraph([*state_hypotheses(conditions, form.statement.integers), "If"]),
            Equation(t"{hypothesis}{Notation(',', ',')}", "then"),
            Equation(t"{conclusion}{Notation('.', '.')}"),
        ]
        proof: list[Block] = [Paragraph(["The two inequalities are the same."])]
        if self.chain:
            conclusion_text = (
                "holds by hypothesis" if form.goal is Goal.SUFFICIENT else "holds beyond the bound"
            )
            introduction = "Each line below implies the one before it."
            proof = [*self._build_chain(introduction), Paragraph([f"The last line {conclusion_text}."])]
        if full_proof:
            proof += form.prove().to_full_document()[1:]
        return [TheoremBlock(statement, proof), *self._build_table_of_forms()]

    def _build_table_of_forms(self) -> list[Block]:
        """Return the ratio table with a sentence and the forms themselves, so that it stands alone."""
        if self.values is None:
            return []
        threshold, ratios = self.compute_ratios(self.values)
        point = self.main_form.statement.validate_values(self.values)
        assignments = format_conjunction(
            [Math(f"{name} = {format_value(value)}") for name, value in point.items()]
        )
        rows: list[list[Prose]] = [
            [
                t"{to_math(form.value)}{_format_conditions(form):prose}"
                + (t"" if form.describe_proof() == "proved" else t" (not verified)"),
                format_decimal(ratio * threshold, 5, up=True),
                format_decimal(ratio, 4, up=True),
            ]
            for (_, form), ratio in zip(self._label_forms(), ratios, strict=True)
        ]
        true_value = Notation.from_digits(format_decimal(threshold, 5, up=True))
        sentence = t"At {assignments}, the true threshold for {self.unknown} is {true_value}."
        return [Paragraph([sentence]), Table([f"{self.main_form.goal} bound", "value", "ratio"], rows, "lrr")]

    def to_json(self) -> dict[str, Json]:
        """Return the derivation as a JSON object, as `--json` prints it."""
        forms: list[dict[str, Json]] = [
            {
                "kind": label,
                "value": format_printable(form.value),
                "relation": repr(form),
                "conditions": list(map(str, form.conditions)),
                "status": form.describe_proof(),
            }
            for label, form in self._label_forms()
        ]
        content: dict[str, Json] = {"unknown": self.unknown.name, "goal": str(self.main_form.goal)}
        if self.values is not None:
            threshold, ratios = self.compute_ratios(self.values)
            content["threshold"] = format_decimal(threshold, 12, up=True)
            forms = [form | {"ratio": float(ratio)} for form, ratio in zip(forms, ratios, strict=True)]
        order = self.asymptotics.to_json() if self._has_order() else {}
        return content | {
            "value": format_printable(self.value),
            "relation": repr(self.main_form),
            "status": self.main_form.describe_proof(),
            "conditions": list(map(str, self.conditions)),
            "exact": None if self.exact is None else format_printable(self.exact),
            "order": order.get("value"),
            "limits": order.get("limits"),
            "order_status": order.get("status"),
            "forms": forms,
            "steps": list(self.steps),
        }


def _format_conditions(form: ClosedForm) -> Prose:
    return t", if {join_prose(' and ', form.conditions)}" if form.conditions else t""


def derive_forms(
    statement: Statement, unknown: sympy.Symbol, goal: Goal, options: Options
) -> list[ClosedForm]:
    """Return the closed forms of `statement` for `unknown`, the tightest first."""
    inequality = statement.to_inequality()
    target = inequality if goal is Goal.SUFFICIENT else inequality.negate()
    try:
        thresholds = find_thresholds(
            target, unknown, statement.assumptions, options, typed_sides=statement.relation.args
        )
    except NoClosedFormError as error:
        raise NoClosedFormError(f"{error}; {_suggest_numeric_answer(statement, unknown)}") from None
    if thresholds[0].inequality is None:
        outcome = "holds" if goal is Goal.SUFFICIENT else "fails"
        conditions = f" if {' and '.join(thresholds[0].conditions)}" if thresholds[0].conditions else ""
        raise NotApplicableError(
            f"{statement.claim} {outcome} for every {unknown} in range{conditions}, so it has no threshold"
        )
    return [ClosedForm(statement, goal, threshold) for threshold in thresholds]


def _suggest_numeric_answer(statement: Statement, unknown: sympy.Symbol) -> str:
    if other_names := [symbol.name for symbol in statement.assumptions.variables if symbol != unknown]:
        return f"solve gives a certified number at given values of {', '.join(other_names)}"
    try:
        threshold = find_last_crossing(statement, unknown).value
        return f"solve gives the certified threshold {format_decimal(threshold, 10, up=True)}"
    except PacboundsError as error:
        return str(error)
