"""`compare_formulas`: which of two formulas is smaller, and where they cross."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import sympy

from pacbounds.errors import InputError, NotApplicableError, UndecidedError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.rounding import format_decimal
from pacbounds.rendering.document import Document, Math, Paragraph, Prose, join_prose
from pacbounds.rendering.renderable import Json, Renderable, inherit_notation
from pacbounds.symbolic.context import Options
from pacbounds.symbolic.derivation import Goal, derive_forms, format_printable
from pacbounds.symbolic.roots import Crossing, list_crossings
from pacbounds.symbolic.statement import Conditions, Names, Statement, to_formula_text
lazy from pacbounds import verify

_BOUNDARY_DIGITS = 5
_PREFERRED_UNKNOWNS = ("m", "n", "N", "T", "t", "x")


@dataclass(frozen=True)
class Region:
    """Where one formula is at most the other.

    Attributes
    ----------
    smaller : {"first", "second"}
    where : tuple of str
        The conditions that delimit the region within the domain. It is empty for the whole domain.
    verdict : Verdict
        The kernel's verdict there.
    """

    smaller: str
    where: tuple[str, ...]
    verdict: verify.Verdict


@dataclass(frozen=True, eq=False, repr=False)
class FormulaComparison(Renderable):
    """The order of two formulas.

    Attributes
    ----------
    smaller : {"first", "second", "equal"} or None
        The formula that is proved to be at most the other on the whole domain, if one is.
    crossings : tuple
        Where the order changes: certified numbers for one variable, and otherwise the exact formula if there
        is one.
    regions : tuple of Region

    Examples
    --------
    >>> compare_formulas("ln(1 + x)", "x", where="x > 0").smaller
    'first'
    """

    first: str
    second: str
    smaller: str | None
    unknown: sympy.Symbol | None
    crossings: tuple[Fraction | int | sympy.Expr, ...]
    regions: tuple[Region, ...]

    def prove(self) -> tuple[verify.Verdict, ...] | verify.Verdict:
        """Return the verdict of the only region, or else those of all regions."""
        return self.regions[0].verdict if len(self.regions) == 1 else tuple(r.verdict for r in self.regions)

    def _format_crossings(self) -> list[str]:
        return [
            format_printable(value) if isinstance(value, sympy.Expr) else format_decimal(value, 10, up=True)
            for value in self.crossings
        ]

    def to_document(self) -> Document:
        """Return one line for each region, and the crossings."""
        lines: list[Prose] = [
            f"{region.verdict.statement.describe()} ({'proved' if region.verdict else 'unproved'})."
            for region in self.regions
        ]
        if self.crossings:
            points = [Math(f"{self.unknown} = {text}") for text in self._format_crossings()]
            lines.append(t"The order changes at {join_prose(', ', points)}.")
        return [Paragraph(lines)]

    def to_json(self) -> dict[str, Json]:
        """Return the comparison as a JSON object, as `--json` prints it."""
        return {
            "smaller": self.smaller,
            "unknown": self.unknown and self.unknown.name,
            "crossings": self._format_crossings(),
            "regions": [
                {"smaller": r.smaller, "where": list(r.where), "status": r.verdict.status}
                for r in self.regions
            ],
        }


@inherit_notation
def compare_formulas(
    first: FormulaLike,
    second: FormulaLike,
    *,
    where: Conditions = (),
    integers: Names = (),
    unknown: str | sympy.Symbol | None = None,
    timeout: float = 30,
) -> FormulaComparison:
    """Prove which of two formulas is smaller, or find where their order changes.

    Parameters
    ----------
    first, second : str or sympy.Expr
    where : str, sympy relation or a list of them, optional
    integers : str or list of str, optional
    unknown : str or sympy.Symbol, optional
        The variable in which crossings are sought. By default the first that gives a closed form.
    timeout : float, default 30
        Seconds for each proof.

    Returns
    -------
    FormulaComparison

    Raises
    ------
    NotApplicableError
        If neither formula dominates, several variables are free, and no closed form separates the cases.

    Examples
    --------
    >>> result = compare_formulas("2^n", "n^2", where="n >= 1")
    >>> result.smaller, result.crossings
    (None, (2, 4))
    """
    texts = to_formula_text(first), to_formula_text(second)
    statements = {
        name: Statement.parse(f"{lesser_text} <= {greater_text}", where, integers)
        for name, (lesser_text, greater_text) in (("first", texts), ("second", texts[::-1]))
    }
    assumptions = statements["first"].assumptions
    plausible_names = [
        n
        for n, s in statements.items()
        if not assumptions.points or assumptions.is_plausible(s.to_inequality())
    ]

    def decide(smaller: str, *conditions: str, claim: str | None = None) -> Region:
        statement = statements[smaller]
        verdict = verify.prove(
            claim or statement.claim, [*statement.where, *conditions], statement.integers, timeout
        )
        if verdict.status == "undefined":
            raise InputError(f"a formula is not defined on the whole domain: {verdict!r}")
        return Region(smaller, conditions, verdict)

    if len(plausible_names) == 2 and (region := decide("first", claim=" == ".join(texts))).verdict:
        return FormulaComparison(*texts, "equal", None, (), (region,))
    for name in plausible_names:
        if (region := decide(name)).verdict.status != "refuted":
            return FormulaComparison(*texts, name if region.verdict else None, None, (), (region,))
    variables = (
        [statements["first"].get_variable(unknown, "unknown")]
        if unknown is not None
        else assumptions.variables
    )
    if len(assumptions.variables) > 1:
        return _compare_symbolically(texts, statements, variables, timeout)
    crossings = list_crossings(statements["first"], variables[0])
    if not crossings:
        raise UndecidedError(
            "each formula is the smaller somewhere, but no crossing was isolated; the domain may have a gap"
        )
    regions = []
    for lower_crossing, upper_crossing in pairwise([None, *crossings, None]):
        is_first = lower_crossing.holds_above if lower_crossing else not crossings[0].holds_above
        bounds = [f"{variables[0]} >= {_format_end(lower_crossing, up=True)}"] if lower_crossing else []
        bounds += [f"{variables[0]} <= {_format_end(upper_crossing, up=False)}"] if upper_crossing else []
        try:
            region = decide("first" if is_first else "second", *bounds)
        except verify.ContradictionError:
            continue  # The crossings are closer than the printed digits.
        if region.verdict.status == "refuted":
            raise UndecidedError(f"not every crossing was isolated; narrow the domain: {region.verdict!r}")
        regions.append(region)
    return FormulaComparison(
        *texts, None, variables[0], tuple(crossing.high for crossing in crossings), tuple(regions)
    )


def _format_end(crossing: Crossing, *, up: bool) -> str:
    end = crossing.high if up else crossing.low
    if isinstance(end, int) or crossing.low == crossing.high:
        return str(end)
    return format_decimal(end, _BOUNDARY_DIGITS, up=up)


def _compare_symbolically(
    texts: tuple[str, str], statements: dict[str, Statement], variables: list[sympy.Symbol], timeout: float
) -> FormulaComparison:
    for symbol in sorted(variables, key=lambda variable: variable.name not in _PREFERRED_UNKNOWNS):
        regions = []
        crossings: list[sympy.Expr] = []
        for name, statement in statements.items():
            try:
                form = derive_forms(statement, symbol, Goal.SUFFICIENT, Options(uses_prover=True))[0]
                verdict = form.prove(timeout)
            except NotApplicableError, verify.ContradictionError:
                continue
            if verdict.status in ("refuted", "undefined"):
                continue
            regions.append(Region(name, (repr(form), *map(str, form.conditions)), verdict))
            crossings += [form.value] if form.is_exact and not crossings else []
        if regions:
            return FormulaComparison(*texts, None, symbol, tuple(crossings), tuple(regions))
    raise NotApplicableError(
        "each formula is the smaller somewhere, and no rule gives a closed form for where; "
        "give numbers for all variables but one to get certified crossings"
    )
