"""The closed forms of the ghost-sample tails.

Each tail is at most `delta*exp(L)*(e*c*rho*m/d)^d*exp(-b*m)`, with `0 < b <= rho` and `L >= 0`. With
`x = b*m/d` and `a = 1 + ln(c*rho/b) + L/d`, that is at most delta where `x >= a + ln(x)`.
"""

from collections.abc import Sequence

from pacbounds.theorems.families import ghost_sizes
from pacbounds.verify import Lemma, chain, have, use
from pacbounds.verify.hints import Hint
from proofs.lemmas import TANGENT
from proofs.obligations import Derivation, Instance, derive_sample_complexity, get_claim

GENERIC_TAIL = ghost_sizes.Tail("b", "rho", "L")
CONDITIONS = ["d >= 1", "c >= 1", "0 < b <= rho", "L >= 0", "m > 0"]
LOG_TAIL = "d*ln(e*c*rho*m/d) - b*m + L"

TANGENT_TAIL = Lemma(f"{LOG_TAIL} <= 0", [*CONDITIONS, f"m >= {GENERIC_TAIL.tangent_size}"], hints=chain(
    LOG_TAIL,
    "<= d*ln(6*c*rho/b) + L - 5*b*m/6", use(TANGENT, x="b*m/d", a="1/6"),
    "<= 0",
))  # fmt: skip
TANGENT_START = Lemma("d + L <= b*m", [*CONDITIONS, f"m >= {GENERIC_TAIL.tangent_size}"], hints=[
    have("ln(c*rho/b) >= 0"), chain("d + L", "<= 6*(d*ln(6*c*rho/b) + L)/5", "<= b*m"),
])  # fmt: skip

ITERATE_BOUND = Lemma("a + ln(x) <= x", ["a >= 1", "x >= a + ln(a + ln(2*a))"])
ITERATE_START = Lemma("a <= x", ["a >= 1", "x >= a + ln(a + ln(2*a))"])
OFFSET_START = Lemma(f"1 <= {GENERIC_TAIL.offset}", CONDITIONS, hints=have("ln(c*rho/b) >= 0"))
_AT_OFFSET = {"a": GENERIC_TAIL.offset, "x": "b*m/d"}
ITERATED_TAIL = Lemma(
    f"{LOG_TAIL} <= 0",
    [*CONDITIONS, f"m >= {GENERIC_TAIL.iterated_size}"],
    hints=[use(OFFSET_START), use(ITERATE_BOUND, **_AT_OFFSET)],
)
ITERATED_START = Lemma(
    "d + L <= b*m",
    [*CONDITIONS, f"m >= {GENERIC_TAIL.iterated_size}"],
    hints=[
        use(OFFSET_START),
        use(ITERATE_START, **_AT_OFFSET),
        use(Lemma("0 <= ln(c*rho/b)", CONDITIONS)),
        chain("d + L", f"<= d*({GENERIC_TAIL.offset})", "<= b*m"),
    ],
)
TANGENT_FORM, ITERATED_FORM = (TANGENT_START, TANGENT_TAIL), (ITERATED_START, ITERATED_TAIL)

FLOOR_BOUND = Lemma("d <= floor(x)", "d <= x", "d", hints=have("d < floor(x) + 1"))
ENOUGH_POINTS = Lemma("d <= floor(rho*m)", [*CONDITIONS, "d + L <= b*m"], "d", hints=[
    chain("d", "<= b*m", "<= rho*m"), use(FLOOR_BOUND, x="rho*m"),
])  # fmt: skip
POSITIVE_BASE = Lemma("0 < e*c*rho*m/d", CONDITIONS)
POWER = Lemma(
    "(e*c*n/d)^d*F <= delta",
    ["d >= 1", "c >= 1", "0 < n <= x", "F > 0", "delta > 0", "d*ln(e*c*x/d) + ln(F) <= ln(delta)"],
    hints=chain("d*ln(e*c*n/d) + ln(F)", "<= d*ln(e*c*x/d) + ln(F)", "<= ln(delta)"),
)
EPS_RANGE = "0 < eps < 1"
RANGES = (EPS_RANGE, "0 < delta < 1", "c >= 1", "d >= 1", "m >= 1")


class TailProof:
    """A tail `tau(point_count)*factor`, and the lemmas that bound it by `formulas` at `size` examples.

    The lemmas do not have the long closed form among their conditions, which keeps their searches short.
    """

    def __init__(
        self,
        instance: Instance,
        formulas: ghost_sizes.Tail,
        point_count: str,
        factor: str,
        *,
        size: str = "m",
        delta: str = "delta",
        where: tuple[str, ...] = (),
        hints: tuple[Hint, ...] = (),
        bound_hints: tuple[Hint, ...] = (),
    ) -> None:
        rate, inflation, log_ratio = formulas
        self.instance, self.values = instance, {"b": rate, "rho": inflation, "L": log_ratio, "m": size}
        ranges, upper_count = [*RANGES, *where], f"{inflation}*({size})"
        self.signs = [
            use(Lemma(claim, ranges))
            for claim in (f"0 < {rate}", f"{rate} <= {inflation}", f"0 <= {log_ratio}")
        ]
        start = f"d + {log_ratio} <= ({rate})*({size})"
        hints = hints or (use(ENOUGH_POINTS, **self.values),)
        self.enough_points = use(
            Lemma(f"d <= {point_count}", [*ranges, start], "d, m", hints=[*self.signs, *hints])
        )
        log_tail = f"d*ln(e*c*{upper_count}/d) - ({rate})*({size}) + {log_ratio} <= 0"
        power = use(POWER, n=point_count, x=upper_count, F=factor, delta=delta)
        claim = f"(e*c*({point_count})/d)^d*{factor} <= {delta}"
        self.bound = use(
            Lemma(claim, [*ranges, log_tail, f"d <= {point_count}"], "d, m", hints=[*bound_hints, power])
        )


def derive_closed_form(
    name: str, tail: TailProof, form: tuple[Lemma, Lemma], *hints: Hint, side_hints: Sequence[Hint] = ()
) -> Derivation:
    """Derive the record `name` from `tail`, by the pair of lemmas `form`. `hints` come first."""
    start = [
        *hints,
        *tail.signs,
        use(POSITIVE_BASE, **tail.values),
        use(form[0], **tail.values),
        tail.enough_points,
    ]
    return derive_sample_complexity(
        name,
        tail=tail.instance,
        growth=get_claim("power_growth"),
        hints=[*start, use(form[1], **tail.values), tail.bound],
        side_hints=[*start, *side_hints],
    )


HOEFFDING = TailProof(
    get_claim("ghost_hoeffding"),
    ghost_sizes.HOEFFDING_TAIL,
    "floor(m*(1 + eps)/(1 - eps))",
    "2*exp(4*eps - 2*m*eps^2)",
)
CHERNOFF = TailProof(
    get_claim("ghost_chernoff"),
    ghost_sizes.CHERNOFF_TAIL,
    "floor(m*(1 - r)/(1 - eps))",
    "sqrt(eps/r)*exp(-m*kl(r, eps))",
    where=("0 < r < eps",),
)
REALIZABLE_PROOF = TailProof(
    get_claim("ghost_realizable"),
    ghost_sizes.REALIZABLE_TAIL,
    "ceil(m/(1 - eps))",
    "2*(1 - eps)^m",
    size="m + 1",
    hints=(chain("d", "<= ln(1/(1 - eps))*m", "<= m/(1 - eps)", "<= ceil(m/(1 - eps))"),),
)
