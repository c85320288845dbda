"""The ghost-sample tails in closed form, for a class with `tau(m) <= (e*c*m/d)^d`.

A tail C*(e*c*rho*m/d)^d*exp(-beta*m) is at most delta where x = beta*m/d satisfies x >= a + ln(x), with
a = ln(e*c*rho/beta) + ln(C/delta)/d. The tangent of ln(x) at 6 gives a short form, which is best at ordinary
eps. The iterate a + ln(a + ln(2*a)) is longer, and is asymptotically exact.
"""

from typing import NamedTuple

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss, Trait
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.validation import POSITIVE_COUNT, Constraint

TITLE = "Ghost-sample bounds in closed form"

power_growth = Theorem(
    name="power_growth",
    summary="The form of growth function that the closed forms take. By Sauer's lemma, it holds with `c = 1` "
    "where `d` is the VC dimension, or the pseudo-dimension of the losses.",
    claims=(Claim("tau(m) <= (e*c*m/d)^d", "m >= d"),),
    notation={
        "d": ("the VC dimension, or the degree of another bound on the growth function", POSITIVE_COUNT),
        "c": ("the factor in that bound, 1 by default", Constraint("x >= 1", "at least 1")),
    },
    defaults={"c": 1},
    source="Sauer's lemma, or the growth bound of the class",
    references=(bibliography.HOLDEN_1993,),
)


class Tail(NamedTuple):
    """The formulas beta, rho and ln(C/delta) of a tail."""

    rate: str
    inflation: str
    log_ratio: str

    @property
    def offset(self) -> str:
        """The formula `a`."""
        return f"1 + ln(c*{self.inflation}/({self.rate})) + ({self.log_ratio})/d"

    @property
    def tangent_size(self) -> str:
        """The sufficient sample size by the tangent."""
        return f"6*(d*ln(6*c*{self.inflation}/({self.rate})) + {self.log_ratio})/(5*({self.rate}))"

    @property
    def iterated_size(self) -> str:
        """The sufficient sample size by the iterate."""
        return f"d/({self.rate})*({self.offset} + ln({self.offset} + ln(2*({self.offset}))))"


GAP_TAIL = Tail("2*eps*ln(1 + eps)", "(1 + 2*eps)", "ln(2*(1 + eps)^2/delta)")
HOEFFDING_TAIL = Tail("2*eps^2", "(1 + eps)/(1 - eps)", "ln(2/delta) + 4*eps")
CHERNOFF_TAIL = Tail("kl(r, eps)", "(1 - r)/(1 - eps)", "ln(sqrt(eps/r)/delta)")
REALIZABLE_TAIL = Tail("ln(1/(1 - eps))", "1/(1 - eps)", "ln(2/((1 - eps)*delta))")
# ghost_excess at u = 5*eps/6, with half of delta for each of its terms.
EXCESS_TAIL = Tail("25*eps^2/18", "(6 + 5*eps)/(6 - 5*eps)", "ln(2/delta) + 10*eps/3")


_SUBJECTS = {
    "ghost_gap": (Event.GAP, "uniform convergence", "eps < 1"),
    "ghost_hoeffding": (Event.GAP, "uniform convergence", "eps < 1"),
    "ghost_chernoff": (Event.ERROR, "a training error of at most `r`", "0 < r < eps < 1"),
    "ghost_realizable": (Event.ERROR, "the realizable case", ""),
    "ghost_excess": (Event.EXCESS, "the agnostic case", ""),
}


def _create_size_bound(tail_name: str, suffix: str, size: str) -> Guarantee:
    event, subject, where = _SUBJECTS[tail_name]
    return Guarantee(
        name=f"{tail_name}_{suffix}",
        summary=f"The sample complexity of {subject}, for a class that satisfies power_growth.",
        claims=(Claim(f"m >= {size}", ", ".join(filter(None, ["c >= 1, d >= 1", where]))),),
        notation=power_growth.notation,
        defaults=power_growth.defaults,
        event=event,
        is_symmetric=event == Event.GAP,
        needs=Trait.POWER_GROWTH,
        loss=Loss.BOUNDED,
        all_counts=event == Event.GAP,
        source=f"derived from {tail_name} in the manual's page on the tight bounds",
        references=(bibliography.MANUAL,),
    )


ghost_hoeffding_size = _create_size_bound("ghost_hoeffding", "size", HOEFFDING_TAIL.tangent_size)
ghost_chernoff_size = _create_size_bound("ghost_chernoff", "size", CHERNOFF_TAIL.tangent_size)
ghost_realizable_size = _create_size_bound("ghost_realizable", "size", f"{REALIZABLE_TAIL.tangent_size} - 1")
ghost_excess_size = _create_size_bound(
    "ghost_excess", "size", f"max({EXCESS_TAIL.tangent_size}, 18*ln(2/delta)/eps^2)"
)
ghost_gap_iterated = _create_size_bound("ghost_gap", "iterated", GAP_TAIL.iterated_size)
ghost_hoeffding_iterated = _create_size_bound("ghost_hoeffding", "iterated", HOEFFDING_TAIL.iterated_size)
ghost_chernoff_iterated = _create_size_bound("ghost_chernoff", "iterated", CHERNOFF_TAIL.iterated_size)
ghost_realizable_iterated = _create_size_bound(
    "ghost_realizable", "iterated", f"{REALIZABLE_TAIL.iterated_size} - 1"
)
