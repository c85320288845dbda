"""PAC-Bayes bounds, which hold for all posteriors at once. pac_bayes_kl is in `data_dependent`."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from pacbounds.numeric.evaluation import Environment, Number, Values, to_sympy
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.rounding import compute_rounded_value
from pacbounds.solvers.tuning import Tuning
from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Learner, Loss, Trait
from pacbounds.theorems.families import fixed_hypotheses
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.theorems.symbols import POSITIVE
from pacbounds.validation import NON_NEGATIVE, POSITIVE_COUNT, RATE, Constraint

TITLE = "PAC-Bayes bounds"

_XI = "(sqrt(pi*m/2) + 2/3 + sqrt(pi/(288*m)))"
_GERMAIN = "Germain et al., JMLR 16"
_EVENT = (
    "The probability that a posterior within `KL` of the prior has empirical risk at most `r` and risk above "
    "`eps`."
)
_FIXED_PRIOR = "The prior is independent of the sample."
_GIBBS_NOTE = (
    "The errors are those of the Gibbs classifier, which draws a new hypothesis for each prediction."
)
_MAX_FLOAT_COUNT = Fraction(10**300)


def _to_fraction(number: Number) -> Fraction:
    return Fraction(compute_rounded_value(to_sympy(number), {}, up=True))


def _tune_lambda(environment: Environment, _: CompiledRelation) -> Values:
    rate, eps = _to_fraction(environment["r"]), _to_fraction(environment["eps"])
    return {"lam": 1 - rate / eps if rate < eps else 1}


@lru_cache(maxsize=64)
def _bound_sampled_risk(rate: Number, draw_count: Number, delta: Number) -> Number:
    if rate == 1:
        return 1
    return fixed_hypotheses.chernoff_kl.evaluate(r=rate, m=draw_count, delta=delta / 2).value


def _tune_sampled_risk(environment: Environment, _: CompiledRelation) -> Values:
    """Return the `q` at which the Monte Carlo term is `delta/2` or, without `delta`, equals the other."""
    if "delta" in environment:
        return {"q": _bound_sampled_risk(environment["r"], environment["n"], environment["delta"])}
    r, eps, divergence, m, n = (
        float(min(_to_fraction(environment[name]), _MAX_FLOAT_COUNT)) for name in ("r", "eps", "KL", "m", "n")
    )

    def compute_kl(p: float, q: float) -> float:
        return sum(a * math.log(a / b) for a, b in ((p, q), (1 - p, 1 - q)) if a > 0 and b > 0)

    low, high, penalty = r, eps, divergence + math.log(2 * math.sqrt(m))
    for _step in range(50):
        q = (low + high) / 2
        low, high = (q, high) if n * compute_kl(r, q) < m * compute_kl(q, eps) - penalty else (low, q)
    return {"q": max(Fraction(low), _to_fraction(environment["r"]))}


def _create_pac_bayes_bound(
    name: str,
    claim: Claim,
    source: str,
    reference: bibliography.Reference,
    *,
    summary: str = _EVENT,
    event: Event = Event.ERROR,
    needs: Trait = Trait.POSTERIOR,
    learner: Learner = Learner.POSTERIOR,
    notation: Mapping[str, tuple[str, Constraint]] = frozendict(),
    tuning: Tuning | None = None,
    assumes: tuple[str, ...] = (_GIBBS_NOTE,),
    remarks: tuple[str, ...] = (),
) -> Guarantee:
    return Guarantee(
        name=name,
        summary=summary,
        claims=(claim,),
        defines={"r": "k/m"} if "r" in claim.symbols else {},
        notation={
            "r": ("the empirical risk of the Gibbs classifier", RATE),
            "k": ("`r*m`", NON_NEGATIVE),
            **notation,
        },
        event=event,
        needs=needs,
        learner=learner,
        loss=Loss.BOUNDED,
        all_counts=True,
        tuning=tuning,
        assumes=(_FIXED_PRIOR, *assumes),
        remarks=remarks,
        source=source,
        references=(reference,),
    )


kl_moment = Theorem(
    name="kl_moment",
    summary="The mean `xi` of `exp(m*kl(r, R))`, for the empirical risk `r` of one classifier with risk `R`. "
    "For a loss in [0, 1] it is an upper bound.",
    claims=(
        Claim(f"xi <= {_XI}", case="elementary"),
        Claim("xi = Sum(binomial(m, i)*factorial(i)/m^i, (i, 0, m))", case="exact"),
    ),
    real_valued=True,
    remarks=(
        "The manual's page on standard bounds proves the elementary form, which the PAC-Bayes records use.",
    ),
    source=f"{_GERMAIN}, Lemma 19",
    references=(bibliography.GERMAIN_2015,),
)

pac_bayes_xi = _create_pac_bayes_bound(
    "pac_bayes_xi",
    Claim(f"P <= {_XI}*exp(KL - m*kl(r, eps))", "r <= eps"),
    f"{_GERMAIN}, Corollary 21",
    bibliography.GERMAIN_2015,
    remarks=("Its first factor is that of kl_moment.",),
)

mcallester = _create_pac_bayes_bound(
    "mcallester",
    Claim(f"P <= {_XI}*exp(KL - 2*m*eps^2)"),
    f"{_GERMAIN}, Corollary 22",
    bibliography.GERMAIN_2015,
    summary="The probability that the risk of a posterior within `KL` of the prior exceeds its empirical "
    "risk by `eps`.",
    event=Event.ONE_SIDED_GAP,
)

catoni = _create_pac_bayes_bound(
    "catoni",
    Claim("P <= exp(KL + m*(c*r + ln(1 - eps*(1 - exp(-c)))))", "c*r + ln(1 - eps*(1 - exp(-c))) < 0"),
    "Catoni 2007, Theorem 1.2.6",
    bibliography.CATONI_2007,
    needs=Trait.CATONI,
    notation={"c": ("the inverse temperature, divided by `m`", POSITIVE)},
    assumes=(
        _GIBBS_NOTE,
        "`c` is fixed in advance. With `c` tuned on the sample, the bound is pac_bayes_xi.",
    ),
)

pac_bayes_lambda = _create_pac_bayes_bound(
    "pac_bayes_lambda",
    Claim("P <= 2*sqrt(m)*exp(KL - m*lam*((1 - lam/2)*eps - r))"),
    "Thiemann et al. 2017, Theorem 3",
    bibliography.THIEMANN_2017,
    notation={"lam": ("a free parameter", Constraint("0 < x < 2", "between 0 and 2"))},
    tuning=Tuning(("lam",), _tune_lambda),
    remarks=("It holds for all `lam` at once, and is never below pac_bayes_kl.",),
)

pac_bayes_quadratic = _create_pac_bayes_bound(
    "pac_bayes_quadratic",
    Claim("P <= 2*sqrt(m)*exp(KL - gamma^2*eps*m/2)"),
    "pac_bayes_lambda, at its best `lam`",
    bibliography.THIEMANN_2017,
    summary=_EVENT.replace("`r`", "`(1 - gamma)*eps`"),
)

pac_bayes_monte_carlo = _create_pac_bayes_bound(
    "pac_bayes_monte_carlo",
    Claim("P <= 2*max(exp(-n*kl(r, q)), 2*sqrt(m)*exp(KL - m*kl(q, eps)))", "r <= q <= eps"),
    "pac_bayes_kl and chernoff_kl, combined as in Pérez-Ortiz et al., JMLR 22",
    bibliography.PEREZ_ORTIZ_2021,
    needs=Trait.SAMPLED_POSTERIOR,
    notation={
        "r": ("the mean empirical risk of the `n` draws", RATE),
        "n": ("hypotheses drawn from the posterior", POSITIVE_COUNT),
        "q": ("a bound on the empirical risk of the Gibbs classifier", RATE),
    },
    tuning=Tuning(("q",), _tune_sampled_risk),
    assumes=(
        _GIBBS_NOTE,
        "The `n` hypotheses are drawn independently, after the posterior is final, and each is evaluated on "
        "the entire sample.",
    ),
    remarks=("Each of the two inequalities gets half of `delta`, so it holds for all `q` at once.",),
)

pac_bayes_linear = _create_pac_bayes_bound(
    "pac_bayes_linear",
    Claim("P <= (m + 1)*exp(mu^2/2 - m*kl(r, eps))", "r <= eps"),
    "Langford, JMLR 6, Corollary 5.4",
    bibliography.LANGFORD_2005,
    summary="The PAC-Bayes bound for linear classifiers, with a standard normal prior and a posterior of "
    "unit covariance whose mean has norm `mu`.",
    needs=Trait.GAUSSIAN_POSTERIOR,
    notation={"mu": ("the norm of the posterior's mean", NON_NEGATIVE)},
    remarks=("It holds for all weights and all `mu` at once. pac_bayes_xi at `KL = mu^2/2` is smaller.",),
)

vote_first_order = _create_pac_bayes_bound(
    "vote_first_order",
    Claim(f"P <= {_XI}*exp(KL - m*kl(r, eps/2))", "2*r <= eps"),
    f"{_GERMAIN}, Proposition 10 and PAC-Bound 0",
    bibliography.GERMAIN_2015,
    summary="The probability that a posterior within `KL` of the prior has empirical risk at most `r`, and "
    "its deterministic majority vote has true error above `eps`.",
    needs=Trait.MAJORITY_VOTE,
    learner=Learner.VOTE,
    assumes=("The loss is the 0-1 loss. A tied vote may count as an error.",),
    remarks=("The vote's error is at most twice the risk of the Gibbs classifier.",),
)
