"""Bounds that hold at every sample size at once."""

from pacbounds.theorems.bibliography import Reference
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.theorems.families.ghost import TOTAL_LOSS
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim

TITLE = "Anytime-valid bounds"

_JANG_2023 = Reference(
    "jang2023", "inproceedings", ("K. Jang", "K.-S. Jun", "I. Kuzborskij", "F. Orabona"),
    "Tighter PAC-Bayes bounds through coin-betting", "Conference on Learning Theory", 2023, "PMLR 195",
)  # fmt: skip

betting = Guarantee(
    name="betting",
    summary="A confidence sequence for the risk of one hypothesis. Except with probability `delta`, there is "
    "no sample size `m` at which the right side, with the empirical risk as `r` and the risk as `eps`, is at "
    "most `delta`.",
    claims=(Claim("P <= 4^m/binomial(2*m, m)*exp(-m*kl(r, eps))", "r <= eps"),),
    defines={"r": "k/m"},
    notation=TOTAL_LOSS,
    needs=Trait.SINGLE,
    loss=Loss.BOUNDED,
    all_counts=True,
    by_name_only=True,
    # Its logarithm is concave in m and 0 at m = 0, so once it is negative it decreases.
    extension=Extension(is_time_uniform=True),
    assumes=("The hypothesis is independent of these examples.",),
    remarks=(
        "The sample size may be selected by looking at the data.",
        "The same event covers `r > eps`, so a lower limit needs no union bound.",
        "The source bounds the log-wealth of the best constant bet on the losses. By concavity that is at "
        "least `m*kl(r, eps)`, with equality for the 0-1 loss.",
    ),
    source="Jang, Jun, Kuzborskij and Orabona, PMLR 195, Theorem 1",
    references=(_JANG_2023,),
)
