"""Uniform stability: bounds for a learner whose loss hardly depends on any one example."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Learner, Loss, Trait
from pacbounds.theorems.families import MOHRI
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.theorems.symbols import POSITIVE
from pacbounds.validation import NON_NEGATIVE

TITLE = "Uniform stability"


def _create_stability_bound(
    name: str, bound: str, needs: Trait, change: str, source: str, *references: bibliography.Reference
) -> Guarantee:
    return Guarantee(
        name=name,
        summary="With probability `1 - delta`, the risk of the learner's hypothesis exceeds its empirical "
        "risk by at most this.",
        claims=(Claim(f"gap <= {bound}"),),
        defines={"b": "m*beta"},
        notation={
            "b": (f"`m*beta`, where {change} an example moves the loss by at most `beta`", NON_NEGATIVE),
            "beta": ("the uniform stability", NON_NEGATIVE),
        },
        event=Event.ONE_SIDED_GAP,
        needs=needs,
        learner=Learner.STABLE,
        loss=Loss.BOUNDED,
        all_counts=True,
        assumes=(
            "The learner is deterministic, and ignores the order of its examples.",
            f"For every sample and every test example, {change} an example moves the loss by at most `b/m`.",
        ),
        source=source,
        references=references,
    )


stability_removal = _create_stability_bound(
    "stability_removal",
    "2*b/m + (4*b + 1)*sqrt(ln(1/delta)/(2*m))",
    Trait.REMOVAL_STABILITY,
    "removing",
    "Bousquet and Elisseeff 2002, as Theorem 6 of Elisseeff, Evgeniou and Pontil",
    bibliography.BOUSQUET_ELISSEEFF_2002,
    bibliography.ELISSEEFF_2005,
)

stability_replacement = _create_stability_bound(
    "stability_replacement",
    "b/m + (2*b + 1)*sqrt(ln(1/delta)/(2*m))",
    Trait.REPLACEMENT_STABILITY,
    "replacing",
    f"{MOHRI}, Theorem 11.1",
    bibliography.MOHRI_2012,
)

regularised_stability = Theorem(
    name="regularised_stability",
    summary="How far replacing an example moves the loss of the minimizer of the mean loss plus `lam` times "
    "the squared norm, in a reproducing kernel Hilbert space.",
    claims=(Claim("beta <= c^2*X^2/(lam*m)"),),
    notation={
        "c": ("the Lipschitz constant of the loss", POSITIVE),
        "X": ("the bound on the norm of an input in the feature space", POSITIVE),
        "lam": ("the penalty", POSITIVE),
    },
    real_valued=True,
    assumes=(
        "The loss is convex in the prediction, and the minimizer is exact.",
        "The penalty and the kernel are fixed in advance. There is no free bias.",
    ),
    remarks=(
        "scikit-learn's `C` is `1/(2*lam*m)`, so at a fixed `C` the stability does not improve with `m`.",
    ),
    source=f"{MOHRI}, Proposition 11.1",
    references=(bibliography.MOHRI_2012,),
)
