"""Claims decided at sampled points, in certified arithmetic."""

from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

import hypothesis
import sympy
from flint import arb
from hypothesis.errors import NoSuchExample

from pacbounds.errors import (
    FormulaError,
    InputError,
    PacboundsError,
    UndecidedError,
    UndefinedError,
    quote_value,
)
from pacbounds.formula.conversion import FormulaLike, to_expression
from pacbounds.formula.parse import parse_relations
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import (
    Number,
    Values,
    compile_expression,
    evaluate_at_precision,
    to_number,
    to_sympy,
)
from pacbounds.testing.conditions import (
    PRECISION_BITS,
    ClaimLike,
    Conditions,
    Names,
    build_test_statement,
    compile_relations,
    decide_relation,
)
from pacbounds.testing.intervals import Rational, list_shrink_candidates
from pacbounds.testing.region import build_regions
from pacbounds.testing.strategies import (
    DEFAULT_DIGITS,
    build_strategy,
    validate_integer_option,
    validate_variable_name,
)
from pacbounds.verify.claims import to_relation_text

MAX_EXAMPLES = 1_000_000
MAX_UNDECIDED_FRACTION = 0.9
SHRINK_PASSES = 8


class CounterexampleError(PacboundsError, AssertionError):
    """A claim is false, or undefined, at a point that satisfies its conditions.

    Attributes
    ----------
    point : dict
        The value of each variable, after shrinking.

    Examples
    --------
    >>> try:
    ...     assert_holds("n < 3", where="n >= 0", integers="n")
    ... except CounterexampleError as error:
    ...     print(error.point)
    {'n': 3}
    """

    point: dict[str, Number]


class Tested(NamedTuple):
    """The numbers of distinct points that a passing test tried. A passing test is not a proof.

    Attributes
    ----------
    held : int
        Points at which the claim is true.
    undecided : int
        Points at which it could not be decided.

    Examples
    --------
    >>> assert_holds("x^2 >= 0", examples=20).undecided
    0
    """

    held: int
    undecided: int


class _Assertion:
    """A claim, compiled to a conjunction of relations."""

    def __init__(self, claim: str) -> None:
        self.relations = compile_relations(parse_relations(claim))

    def find_false_relation(self, point: Values) -> sympy.Rel | None:
        """Return None if the claim holds at `point`. Raise `UndecidedError` if that is uncertain."""
        undecided_reason = ""
        for relation in self.relations:
            try:
                is_true = decide_relation(relation, point)
                if is_true is False:
                    return relation.relation
                if is_true is None:
                    undecided_reason = "the enclosures of its sides overlap"
            except UndefinedError, FormulaError:
                raise
            except InputError as limit_error:
                undecided_reason = str(limit_error)
        if undecided_reason:
            raise UndecidedError(f"the claim is undecided{_format_point(point)}: {undecided_reason}")
        return None

    def describe_failure(self, point: Values) -> str | None:
        """Return None if the claim holds at `point`."""
        try:
            relation = self.find_false_relation(point)
        except UndefinedError as error:
            return f"is undefined{_format_point(point)}: {error}"
        if relation is None:
            return None
        left, right = _format_sides(relation, point)
        location = f"in {format_text(relation, unevaluated=True)}, " if len(self.relations) > 1 else ""
        return (
            f"is false{_format_point(point)}: {location}the left side is {left} and the right side is {right}"
        )


def _format_point(point: Values) -> str:
    assignments = ", ".join(f"{name} = {format_text(to_sympy(value))}" for name, value in point.items())
    return f" at {assignments}" if point else ""


def _format_sides(relation: sympy.Rel, point: Values) -> list[str]:
    """Format both sides with enough digits to distinguish them."""
    balls = evaluate_at_precision(
        lambda scope: [arb(compile_expression(side)(scope)) for side in relation.args], point, PRECISION_BITS
    )
    pairs = [[ball.str(digits, radius=False) for ball in balls] for digits in (6, 15, 40, 75)]
    return [*map(_strip_trailing_zeros, next((pair for pair in pairs if pair[0] != pair[1]), pairs[0]))]


def _strip_trailing_zeros(decimal: str) -> str:
    mantissa, separator, exponent = decimal.partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + separator + exponent


def _shrink_values(
    point: dict[str, Number], is_counterexample: Callable[[Values], bool]
) -> dict[str, Number]:
    """Shrink the numbers themselves. Hypothesis only shrinks the choices that generated them."""
    for name in SHRINK_PASSES * [name for name, value in point.items() if isinstance(value, Rational)]:
        candidates = ({**point, name: value} for value in list_shrink_candidates(point[name]))
        point = next(filter(is_counterexample, candidates), point)
    return point


def holds(claim: ClaimLike, point: Mapping[str, FormulaLike] | None = None, /, **values: FormulaLike) -> bool:
    """Decide a claim at one point. Both results are certain.

    Parameters
    ----------
    claim : str or sympy relation
    point : mapping, optional
        The value of each variable. A float stands for its `repr`, so 0.1 is 1/10.
    **values
        Further values, which override those in `point`.

    Returns
    -------
    bool

    Raises
    ------
    UndecidedError
        If the enclosures of the two sides overlap at the highest precision.
    InputError
        If a variable lacks a number, or the claim is undefined at the point.

    Examples
    --------
    >>> holds("x + y == 0.3", x=0.1, y=0.2)
    True
    """
    assertion = _Assertion(to_relation_text(claim))
    numbers = {
        validate_variable_name(str(name)): to_number(to_expression(value, str(name)))
        for name, value in {**(point or {}), **values}.items()
    }
    numbers = {name: value for name, value in numbers.items() if not to_sympy(value).free_symbols}
    if (
        missing_names := {name for relation in assertion.relations for name in relation.symbols}
        - numbers.keys()
    ):
        raise InputError(f"the claim needs a number for {quote_value(min(missing_names))}")
    return assertion.find_false_relation(numbers) is None


def assert_holds(
    claim: ClaimLike,
    where: Conditions = (),
    integers: Names = (),
    *,
    examples: int = 1000,
    digits: int = DEFAULT_DIGITS,
    seed: int = 0,
) -> Tested:
    """Test a claim at random points that satisfy the conditions.

    Parameters
    ----------
    claim : str or sympy relation
    where, integers, digits
        As in `points`.
    examples : int, default 1000
        The number of points to draw.
    seed : int, default 0
        The same seed draws the same points, with the same version of Hypothesis.

    Returns
    -------
    Tested

    Raises
    ------
    CounterexampleError
        If the claim is false or undefined at a point.
    UndecidedError
        If over 90% of the points are undecided, or none is found that satisfies the conditions.

    Examples
    --------
    >>> assert_holds("x^2 >= x", where="x >= 1", examples=20).undecided
    0
    """
    __tracebackhide__ = True
    statement = build_test_statement(claim, where, integers)
    assertion, regions = _Assertion(statement.claim), build_regions(statement)
    strategy = hypothesis.strategies.one_of([build_strategy(region, digits) for region in regions])
    settings = hypothesis.settings(
        max_examples=validate_integer_option(examples, "examples", 1, MAX_EXAMPLES),
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        database=None,
        deadline=None,
        derandomize=False,
    )
    outcomes: dict[tuple[Number, ...], str | UndecidedError | None] = {}

    def is_counterexample(point: Values) -> bool:
        key = tuple(point.values())
        if key not in outcomes:
            try:
                outcomes[key] = assertion.describe_failure(point)
            except UndecidedError as error:
                outcomes[key] = error
        return isinstance(outcomes[key], str)

    try:
        random = Random(validate_integer_option(seed, "seed", 0, 2**64))
        point = hypothesis.find(strategy, is_counterexample, settings=settings, random=random)
    except NoSuchExample:
        errors = [outcome for outcome in outcomes.values() if outcome is not None]
        if len(errors) > MAX_UNDECIDED_FRACTION * len(outcomes):
            raise UndecidedError(
                f"{len(errors)} of {len(outcomes)} points are undecided; first, {errors[0]}"
            ) from None
        return Tested(len(outcomes) - len(errors), len(errors))
    point = _shrink_values(
        point, lambda candidate: any(r.contains(candidate) for r in regions) and is_counterexample(candidate)
    )
    error = CounterexampleError(f"{statement.claim} {outcomes[tuple(point.values())]}")
    error.point = point
    raise error
