"""`find_best_constant`: the best constant in an inequality, between a proved and a refuted value."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import sympy
from flint import arb, ctx, fmpq

from pacbounds.errors import InputError, NotApplicableError, UndecidedError
from pacbounds.formula.conversion import substitute_subexpressions
from pacbounds.formula.text import format_text
from pacbounds.numeric.rounding import format_decimal
from pacbounds.rendering.document import Document, Equation, Math, Notation, Paragraph, Prose, join_prose
from pacbounds.rendering.renderable import Json, Renderable, inherit_notation
from pacbounds.symbolic.assumptions import Assumptions, compute_majority_sign
from pacbounds.symbolic.enclosures import PRECISION, Point, evaluate_at, to_fmpq
from pacbounds.symbolic.expressions import split_linear
from pacbounds.symbolic.numeric_minimum import search_minimum
from pacbounds.symbolic.roots import to_fraction, to_sympy_rational
from pacbounds.symbolic.statement import Conditions, Names, RelationLike, Statement
from pacbounds.validation import validate_digits
lazy from pacbounds import verify

_MAX_DIGITS = 12
_MAX_CONSTANT = 1e9
_MAX_DENOMINATOR = 60
_UNITS = (sympy.S.One, sympy.E, 1 / sympy.E, sympy.log(2), 1 / sympy.log(2), sympy.pi, 1 / sympy.pi)


@dataclass(frozen=True, eq=False, repr=False)
class BestConstant(Renderable):
    """An enclosure of the best constant: the inequality is proved at one end, and refuted at the other.

    Attributes
    ----------
    lower, upper : Fraction or sympy.Expr
    proof, refutation : Verdict
        The kernel's verdicts at `value` and at the other end.

    Examples
    --------
    >>> best = find_best_constant("ln(x) <= c*x", "c", where="x > 0")
    >>> best.upper, best.refutation.status
    (exp(-1), 'refuted')
    """

    constant: sympy.Symbol
    lower: Fraction | sympy.Expr
    upper: Fraction | sympy.Expr
    holds_above: bool
    proof: verify.Verdict
    refutation: verify.Verdict

    @property
    def value(self) -> Fraction | sympy.Expr:
        """The end at which the inequality is proved."""
        return self.upper if self.holds_above else self.lower

    def prove(self) -> verify.Verdict:
        """Return the verdict at `value`."""
        return self.proof

    def to_document(self) -> Document:
        """Return the enclosure, and the evidence for each end."""
        lower, upper = (Math(_format_constant(end)) for end in (self.lower, self.upper))
        sign = Notation(" <= ", r" \le ")
        point = join_prose(
            ", ", [Math(f"{name} = {value}") for name, value in (self.refutation.point or {}).items()]
        )
        lines: list[Prose] = [
            f"Proved: {self.proof.statement.describe()}.",
            t"Refuted: {Math(self.refutation.claim)}, at {point}.",
        ]
        return [Equation(t"{lower}{sign}{self.constant}{sign}{upper}"), Paragraph(lines)]

    def to_theorem(self, *, full_proof: bool = False) -> Document:
        """Return the inequality at `value` as a theorem, followed by the counterexample at the other end."""
        return [*self.proof.to_theorem(full_proof=full_proof), *self.refutation.to_document()]

    def to_json(self) -> dict[str, Json]:
        """Return the enclosure as a JSON object, as `--json` prints it."""
        ends = {name: _format_constant(getattr(self, name)) for name in ("value", "lower", "upper")}
        return {**ends, "proof": self.proof.to_json(), "refutation": self.refutation.to_json()}


def _format_constant(value: Fraction | sympy.Expr) -> str:
    return format_text(sympy.sympify(value, strict=True), unevaluated=isinstance(value, Fraction))


@inherit_notation
def find_best_constant(
    inequality: RelationLike,
    constant: str | sympy.Symbol,
    *,
    where: Conditions = (),
    integers: Names = (),
    digits: int = 5,
    timeout: float = 30,
) -> BestConstant:
    """Enclose the best value of a constant for which an inequality holds on its whole domain.

    Parameters
    ----------
    inequality : str or sympy relation
        It must be monotone in the constant.
    constant : str or sympy.Symbol
    where : str, sympy relation or a list of them, optional
    integers : str or list of str, optional
    digits : int, default 5
        The significant digits in which the ends should agree. If that is not proved, fewer are tried.
    timeout : float, default 30
        Seconds for each attempt at a proof.

    Returns
    -------
    BestConstant

    Raises
    ------
    NotApplicableError
        If no constant seems to be enough.
    UndecidedError
        If no nearby constant is proved.

    Examples
    --------
    >>> best = find_best_constant("ln(1 + x) <= c*sqrt(x)", "c", where="x >= 0", digits=3)
    >>> float(best.lower), float(best.upper)
    (0.804, 0.805)
    """
    statement = Statement.parse(inequality, where, integers)
    symbol, digits = statement.get_variable(constant, "constant"), validate_digits(digits, _MAX_DIGITS)
    own_conditions = [condition for condition in statement.conditions if condition.has(symbol)]
    if any(len(condition.free_symbols) > 1 for condition in own_conditions):
        raise InputError(f"a condition may not relate the constant {symbol} to another variable")
    conditions = [format_text(c, unevaluated=True) for c in statement.conditions if c not in own_conditions]
    extremum, direction, witness = _estimate_constant(statement, symbol)

    def decide(value: Fraction | sympy.Expr, *pins: str) -> verify.Verdict:
        claim = substitute_subexpressions(statement.relation, {symbol: sympy.sympify(value, strict=True)})
        return verify.prove(
            format_text(claim, unevaluated=True), [*conditions, *pins], statement.integers, timeout
        )

    failing_value = _round_decimal(
        extremum - direction * Fraction(1, 10**20) * (abs(extremum) or 1), digits, up=direction < 0
    )
    for candidate in _iter_candidates(extremum, direction, digits):
        if proof := decide(candidate):
            refutation = decide(failing_value)
            if refutation.status != "refuted":
                refutation = decide(
                    failing_value,
                    *(f"{name} == {to_sympy_rational(value)}" for name, value in witness.items()),
                )
            if refutation.status != "refuted":
                break
            lower, upper = (failing_value, candidate)[::direction]
            return BestConstant(symbol, lower, upper, direction > 0, proof, refutation)
        if proof.status == "undefined":
            raise InputError(f"the inequality is not defined on its whole domain: {proof!r}")
    raise UndecidedError(
        f"the best {symbol} seems to be about {float(extremum):.{digits}g}, "
        f"but no value near it was proved in {timeout:g} s"
    )


def _round_decimal(value: Fraction, digits: int, *, up: bool) -> Fraction:
    return Fraction(Decimal(format_decimal(value, digits, up=up)))


def _iter_candidates(extreme: Fraction, direction: int, digits: int) -> Iterator[Fraction | sympy.Expr]:
    """Yield a simple constant that matches the estimate, and then decimals of falling precision."""
    forms = [(unit, 1) for unit in _UNITS] + [(sympy.S.One, 2)]
    for unit, power in forms:
        ratio = (float(extreme) / float(unit)) ** power
        simple_ratio = Fraction(ratio).limit_denominator(_MAX_DENOMINATOR)
        if abs(ratio - simple_ratio) <= 1e-9 * max(abs(ratio), 1e-3) and (power == 1 or extreme > 0):
            exact_value = sympy.Rational(simple_ratio) ** sympy.Rational(1, power) * unit
            yield simple_ratio if exact_value.is_Rational else exact_value
            break
    for digit_count in dict.fromkeys([digits, min(digits, 3), 1]):
        yield _round_decimal(
            extreme + direction * (abs(extreme) or 1) / 10 ** (digit_count + 1), digit_count, up=direction > 0
        )


def _estimate_constant(statement: Statement, symbol: sympy.Symbol) -> tuple[Fraction, int, Point]:
    """Return the most demanding value found, 1 if larger constants are safer and else -1, and its point."""
    margin, full_assumptions = statement.to_inequality().margin, statement.assumptions
    other_variables = [variable for variable in full_assumptions.variables if variable != symbol]
    assumptions = Assumptions(
        [fact for fact in full_assumptions.facts if symbol not in fact.symbols],
        full_assumptions.integers,
        other_variables,
    )
    direction = compute_majority_sign(
        evaluate_at(margin.diff(symbol), point) for point in full_assumptions.typical_points
    )
    line = split_linear(margin, symbol)

    def compute_cost(point: Point) -> arb:
        if line:
            slope, intercept = (evaluate_at(part, point) for part in line)
            return direction * intercept / slope if direction * slope > 0 else arb.nan()
        return -direction * _bisect_constant(margin, symbol, point, direction, full_assumptions)

    with ctx.workprec(PRECISION):
        result = search_minimum(compute_cost, assumptions)
        if result is None or abs(result[0]) > _MAX_CONSTANT:
            raise NotApplicableError(
                f"no value of {symbol} seems to make {statement.claim} hold on its whole domain"
            )
        extremum = to_fraction(to_fmpq(-direction * result[0]))
    return (Fraction(0) if abs(extremum) < 1e-12 else extremum), direction, result[1]


def _bisect_constant(
    margin: sympy.Expr, symbol: sympy.Symbol, point: Point, direction: int, assumptions: Assumptions
) -> arb:
    """Return about where `margin` changes sign in the constant, or nan."""
    ends = [
        to_fmpq(end) if end.is_finite() else side * fmpq(10**10)
        for end, side in zip(assumptions.ranges[symbol], (-1, 1), strict=True)
    ]
    failing_end, valid_end = ends[::direction]
    has_failed = False
    for _ in range(80):
        middle = (failing_end + valid_end) / 2
        if evaluate_at(margin, {**point, symbol.name: middle}) < 0:
            failing_end, has_failed = middle, True
        elif evaluate_at(margin, {**point, symbol.name: middle}).is_finite() or has_failed or middle > 0:
            valid_end = middle
        else:
            failing_end = middle
    return arb(failing_end) if has_failed else arb.nan()
