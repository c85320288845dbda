"""Rademacher complexity: generalization bounds from it, and its value for standard classes.

The complexity is the mean, over uniform signs, of the largest `sum(sign*f(z))/m` in the class. It has no
absolute value and no factor 2. The empirical complexity is for one sample, and `Rad` is its mean.
"""

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss, Trait
from pacbounds.theorems.families import MOHRI, SECONDARY_SOURCE, SHALEV_SHWARTZ
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.theorems.symbols import AT_LEAST_ONE, POSITIVE
from pacbounds.validation import NON_NEGATIVE, POSITIVE_COUNT

TITLE = "Rademacher complexity"

SCALED_COMPLEXITY = {"A": "Rad*sqrt(m)"}
"""A complexity falls with m, so the records take a coefficient that does not."""
COMPLEXITY_NOTATION = {
    "A": ("`Rad*sqrt(m)`, for a bound `Rad` on the Rademacher complexity", NON_NEGATIVE),
    "Rad": ("the Rademacher complexity", NON_NEGATIVE),
}
EXACT_SUPREMUM = (
    "`Rad` is the empirical complexity on this sample, with exact suprema. A local optimizer underestimates "
    "it, and a Monte Carlo estimate needs its own confidence bound."
)
_NORM_NOTATION = {"B": ("the bound on the norm of the weights, fixed in advance", POSITIVE)}


def _create_gap_bound(name: str, confidence_term: str, event: Event, needs: Trait) -> Guarantee:
    is_empirical = needs == Trait.EMPIRICAL_RADEMACHER
    quantity = (
        "no generalization gap exceeds"
        if event == Event.GAP
        else "no risk exceeds its empirical risk by more than"
    )
    return Guarantee(
        name=name,
        summary=f"With probability `1 - delta`, {quantity} this.",
        claims=(Claim(f"gap <= (2*A + {confidence_term})/sqrt(m)"),),
        defines=SCALED_COMPLEXITY,
        notation=COMPLEXITY_NOTATION,
        event=event,
        needs=needs,
        loss=Loss.BOUNDED,
        all_counts=True,
        assumes=(
            "`Rad` is that of the losses, with no absolute value and no factor 2.",
            EXACT_SUPREMUM if is_empirical else "`Rad` is the mean over all samples of size `m`.",
        ),
        source=f"{MOHRI}, Theorem 3.1{', on each side' if event == Event.GAP else ''}",
        references=(bibliography.MOHRI_2012,),
    )


rademacher_gap = _create_gap_bound(
    "rademacher_gap", "sqrt(ln(1/delta)/2)", Event.ONE_SIDED_GAP, Trait.RADEMACHER
)
rademacher_uniform = _create_gap_bound(
    "rademacher_uniform", "sqrt(ln(2/delta)/2)", Event.GAP, Trait.RADEMACHER
)
empirical_rademacher_gap = _create_gap_bound(
    "empirical_rademacher_gap", "3*sqrt(ln(2/delta)/2)", Event.ONE_SIDED_GAP, Trait.EMPIRICAL_RADEMACHER
)
# The two sides share the event that the empirical complexity is near its mean.
empirical_rademacher_uniform = _create_gap_bound(
    "empirical_rademacher_uniform", "3*sqrt(ln(3/delta)/2)", Event.GAP, Trait.EMPIRICAL_RADEMACHER
)

massart = Theorem(
    name="massart",
    summary="Massart's lemma: the complexity of `N` vectors of length `m` within distance `rho` of one "
    "point.",
    claims=(
        Claim("Rad <= rho*sqrt(2*ln(N))/m", case="any vectors"),
        Claim("Rad <= sqrt(ln(N)/(2*m))", case="0-1 losses"),
    ),
    notation={
        "N": ("vectors, such as the growth function at `m`", AT_LEAST_ONE),
        "rho": ("the radius", NON_NEGATIVE),
    },
    real_valued=True,
    source=f"{MOHRI}, Theorem 3.3; {SHALEV_SHWARTZ}, Lemma 26.8",
    references=(bibliography.MOHRI_2012, bibliography.SHALEV_SHWARTZ_2014),
)

contraction = Theorem(
    name="contraction",
    summary="The complexity of a class after a `c`-Lipschitz function, which may differ among the examples.",
    claims=(Claim("Rad <= c*F"),),
    notation={
        "c": ("the Lipschitz constant", NON_NEGATIVE),
        "F": ("the complexity of the class itself", NON_NEGATIVE),
    },
    real_valued=True,
    assumes=("The outputs are scalars.",),
    source=f"{SHALEV_SHWARTZ}, Lemma 26.9",
    references=(bibliography.SHALEV_SHWARTZ_2014,),
)

l2_linear = Theorem(
    name="l2_linear",
    summary="The complexity of linear scores whose weights have Euclidean norm at most `B`.",
    claims=(Claim("Rad <= B*X/sqrt(m)"),),
    notation=_NORM_NOTATION | {"X": ("the bound on the Euclidean norm of an input", POSITIVE)},
    real_valued=True,
    assumes=(
        "The bound on the norm is fixed in advance, and covers any bias as the weight of a constant input.",
        "The bound on the inputs holds for the entire distribution.",
    ),
    source=f"{SHALEV_SHWARTZ}, Lemma 26.10",
    references=(bibliography.SHALEV_SHWARTZ_2014,),
)

kernel_class = Theorem(
    name="kernel_class",
    summary="The empirical complexity of the functions of norm at most `B` in a reproducing kernel Hilbert "
    "space.",
    claims=(Claim("Rad <= B*sqrt(T)/m"),),
    notation=_NORM_NOTATION | {"T": ("the trace of the kernel matrix", NON_NEGATIVE)},
    real_valued=True,
    assumes=(
        "The bound on the norm and the kernel, with its width, are fixed in advance. There is no free bias.",
    ),
    remarks=("If no diagonal entry can exceed `X^2`, it gives l2_linear.",),
    source=f"{MOHRI}, Theorem 5.5",
    references=(bibliography.MOHRI_2012,),
)

l1_linear = Theorem(
    name="l1_linear",
    summary="The complexity of linear scores on `n` inputs whose absolute weights sum to at most `B`.",
    claims=(Claim("Rad <= B*X*sqrt(2*ln(2*n)/m)"),),
    notation=_NORM_NOTATION | {"X": ("the bound on the absolute value of each input", POSITIVE)},
    real_valued=True,
    assumes=l2_linear.assumes,
    source=f"{SHALEV_SHWARTZ}, Lemma 26.11",
    references=(bibliography.SHALEV_SHWARTZ_2014,),
)

frobenius_net = Theorem(
    name="frobenius_net",
    summary="The complexity of a network of `D` layers whose Frobenius norms have a product of at most `B`.",
    claims=(Claim("Rad <= B*X*(sqrt(2*D*ln(2)) + 1)/sqrt(m)"),),
    notation={**l2_linear.notation, "D": ("layers", POSITIVE_COUNT)},
    real_valued=True,
    assumes=(
        "The bound on each norm is fixed in advance, and that on the inputs holds for the entire "
        "distribution.",
        "There is one output and no bias. The activations are elementwise, 1-Lipschitz and positively "
        "homogeneous, as ReLU is.",
    ),
    remarks=(
        "Proof: in the mean of `exp(t*m*Rad)`, contraction removes each layer for a factor of 2 and its "
        "norm. What remains is the norm of the signed sum of the inputs. It has mean at most `X*sqrt(m)`, "
        "and by bounded differences it is sub-Gaussian with that scale. The best `t` gives the claim.",
    ),
    source="Golowich, Rakhlin and Shamir, Theorem 1",
    references=(bibliography.GOLOWICH_2018,),
)

dudley_integral = Theorem(
    name="dudley_integral",
    summary="Dudley's entropy integral: the empirical complexity of a class that `1 + (b/u)^p` functions "
    "cover within each `u`, in the root-mean-square distance on the sample.",
    claims=(Claim("Rad <= 4*a + 12/sqrt(m)*Integral(sqrt(ln(1 + (b/u)^p)), (u, a, c/2))", "a < c/2"),),
    defaults={"a": 0},
    notation={
        "a": ("a free parameter", NON_NEGATIVE),
        "b": ("the scale of the covering number", POSITIVE),
        "c": (
            "the bound on the root-mean-square distance of each function from one fixed function",
            POSITIVE,
        ),
        "p": ("the exponent of the covering number", POSITIVE),
    },
    real_valued=True,
    remarks=(
        "It holds with any other covering number under the logarithm, which `pacbounds.evaluate` can "
        "integrate.",
    ),
    source="Dudley 1967, with the constants of the Lean formalization auto-res/lean-rademacher",
    references=(bibliography.DUDLEY_1967,),
)

vc_rademacher = Theorem(
    name="vc_rademacher",
    summary="The complexity of the 0-1 losses of a class of VC dimension `d`, without a logarithm of `m`.",
    claims=(
        Claim(
            "Rad <= 12/sqrt(m)*Integral(sqrt(1 + ln(d + 1) + d*ln(2*e/u^2)), (u, 0, 1/4))",
            "d >= 1",
            case="integral",
        ),
        Claim("Rad <= 3*sqrt((1 + ln(d + 1) + d*(3 + ln(32)))/m)", "d >= 1", case="elementary"),
    ),
    real_valued=True,
    remarks=(
        "It is dudley_integral about the constant 1/2, with haussler_packing at `u^2`. Jensen's inequality "
        "gives the elementary form. For large `d`, massart with Sauer's lemma is smaller until `m/d` exceeds "
        "`10^49`.",
    ),
    source=f"derived from haussler_packing, which is {SECONDARY_SOURCE}",
    references=(bibliography.DUDLEY_1967, bibliography.HAUSSLER_1995),
)
