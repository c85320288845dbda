"""Ghost-sample bounds for Φ-nets, which count the error patterns by their level: their number of errors."""

from pacbounds.solvers.level_tuning import estimate_level_error, tune_levels, tune_realizable_levels
from pacbounds.solvers.tuning import Tuning
from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.families.ghost import IN_THE_MANUAL
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.validation import POSITIVE_COUNT, Constraint

TITLE = "Level bounds for Φ-nets"

_UNIT_INTERVAL = Constraint("0 < x <= 1", "in (0, 1]")
_NOTATION = {
    "W": ("the weights of each Φ-net, with a bias among them", POSITIVE_COUNT),
    "H": ("the number of Φ-nets, such as the supports of a sparse one", POSITIVE_COUNT),
    "z": ("the weight of an error", _UNIT_INTERVAL),
    "t": ("a free parameter", _UNIT_INTERVAL),
}
_EIGENVALUE = "(1 + z + sqrt((1 - z)^2 + 4*z*t^2))/2"
_EXACT_SUM = "LevelSum(W, m + g, z)"
_ELEMENTARY_SUM = f"(1 + z)*({_EIGENVALUE})^(m + g - 1)/t^(W - 1)"
_MOMENT = "binomial({k} + g, g)/(z^({k} + g)*binomial(m + g, g)*eps^g)"
_BINOMIAL_TERM = "(1 - eps)^m/((1 - eps + z*eps)^(m + g)*Bin(g, m + g, z*eps/(1 - eps + z*eps)))"
_MAX_EXACT_WEIGHTS = 500

level_count = Theorem(
    name="level_count",
    summary="On any `m` labelled points, the sum `Z` of `z^J` over the error patterns of a Φ-net, where `J` "
    "is the number of errors. So at most `Z/z^J` patterns have `J` errors or fewer.",
    claims=(
        Claim("Z <= LevelSum(W, m, z)", case="exact"),
        Claim(f"Z <= (1 + z)*({_EIGENVALUE})^(m - 1)/t^(W - 1)", case="elementary"),
    ),
    notation=_NOTATION,
    real_valued=True,
    assumes=("The basis is fixed, and there is one binary output.", "Without a bias, add 1 to `W`."),
    remarks=(
        "`LevelSum(W, m, z)` sums `z^J` over the strings of `m` bits with at most `W - 1` changes, where `J` "
        "is the number of ones. Points on the moment curve attain it.",
    ),
    source=f"{IN_THE_MANUAL}, from McMullen's upper bound theorem",
    references=(bibliography.MANUAL,),
)


def _create_level_bound(name: str, *, is_realizable: bool, is_exact: bool) -> Guarantee:
    count = f"H*{_EXACT_SUM if is_exact else _ELEMENTARY_SUM}"
    conditions = [f"W <= {_MAX_EXACT_WEIGHTS}"] if is_exact else []
    symbols = ("g", "z") if is_exact else ("g", "z", "t")
    if is_realizable:
        base, tail, extension = "ghost_binomial", _BINOMIAL_TERM, Extension()
        conditions.append("z >= g/(m + g)")
    else:
        base, tail = "ghost_moment", _MOMENT.format(k="k")
        extension = Extension(f"{count}*{_MOMENT.format(k='r*m')}", is_time_uniform=True)
    return Guarantee(
        name=name,
        summary=f"The bound {base} for a Φ-net, with {'the exact' if is_exact else 'the elementary'} form "
        "of level_count in place of the growth function.",
        claims=(Claim(f"P <= {count}*{tail}", ", ".join(conditions)),),
        notation=_NOTATION,
        defaults={"H": 1},
        needs=Trait.LEVEL_COUNT,
        binary_only=True,
        tolerance="0" if is_realizable else "",
        all_counts=not is_realizable,
        tuning=Tuning(
            symbols, tune_realizable_levels if is_realizable else tune_levels, estimate_level_error
        ),
        extension=extension,
        remarks=("The limit on `W` keeps the evaluation of the sum fast.",) if is_exact else (),
        source=IN_THE_MANUAL,
        references=(bibliography.MANUAL,),
    )


ghost_levels = _create_level_bound("ghost_levels", is_realizable=False, is_exact=True)
ghost_levels_binomial = _create_level_bound("ghost_levels_binomial", is_realizable=True, is_exact=True)
ghost_chain = _create_level_bound("ghost_chain", is_realizable=False, is_exact=False)
ghost_chain_binomial = _create_level_bound("ghost_chain_binomial", is_realizable=True, is_exact=False)
