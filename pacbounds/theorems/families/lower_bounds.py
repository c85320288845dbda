"""Sample sizes below which no learner succeeds on every distribution."""

from pacbounds.solvers.hard_distributions import NoisyPoints, UnseenPoints
from pacbounds.theorems import bibliography
from pacbounds.theorems.families import HOLDEN
from pacbounds.theorems.families.ghost import IN_THE_MANUAL
from pacbounds.theorems.lower_bound import LowerBound
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.theorems.source_errata import RANDOMISED_LEARNER
from pacbounds.validation import NON_NEGATIVE, POSITIVE_COUNT

_CONDITIONS = "eps <= 1/8, delta <= 1/100, d >= 2"
_SHATTERING_ASSUMPTION = "`d` is a lower bound on the VC dimension of a class with one binary output."
_ONE_CLASSIFIER = "The learner may be improper or randomised, but outputs one deterministic classifier."

necessary_examples = Theorem(
    name="necessary_examples",
    summary="In the realizable case, with fewer examples no learner reaches error `eps` with probability `1 "
    "- delta` for every distribution and every target in the class.",
    claims=(
        Claim(
            "m >= max((1 - eps)/eps*ln(1/delta), (d - 1)/(32*eps))",
            _CONDITIONS,
            case="deterministic learners",
        ),
        Claim(
            "m >= max((1 - eps)/eps*ln(1/(2*delta)), (d - 1)/(32*eps))",
            _CONDITIONS,
            case="randomised learners",
        ),
    ),
    assumes=(_SHATTERING_ASSUMPTION,),
    source=f"{HOLDEN}, 5.4 to 5.7",
    references=(bibliography.HOLDEN_1993,),
    errata=(RANDOMISED_LEARNER,),
)

TITLE = "Lower bounds on sample complexity"

agnostic_necessary = Theorem(
    name="agnostic_necessary",
    summary="In the agnostic case, with fewer examples no learner comes within `eps` of the best error in "
    "the class with probability `1 - delta` for every distribution.",
    claims=(Claim("m >= d/(320*eps^2)", "eps < 1/64, delta < 1/64, d >= 2"),),
    assumes=(_SHATTERING_ASSUMPTION,),
    source="Anthony and Bartlett, as in Mohri, Rostamizadeh and Talwalkar, Foundations of Machine Learning",
    references=(bibliography.MOHRI_2018,),
)

_UNSEEN_POINTS = UnseenPoints()
_MEAN = "D/2*(1 - eps/j)^m"
_VARIANCE = f"{_MEAN} + D*(D - 1)*(1 - 2*eps/j)^m/4 - ({_MEAN})^2"
_SURPLUS = f"max(0, {_MEAN} - j + 1)"


def _create_unseen_bound(
    name: str, method: str, bound: str, *, where: str = "", source: str = "", **options: int
) -> LowerBound:
    return LowerBound(
        name=name,
        summary="For every learner, some noise-free distribution gives a true error above `eps` with at "
        f"least this probability: that of `j` errors on unseen points, {method}.",
        claims=(Claim(f"P >= {bound}", f"d >= 2, j <= D < d, D*eps < j{where}"),),
        notation={
            "D": ("the number of rare points, each of mass `eps/j`", POSITIVE_COUNT),
            "j": ("the number of errors on them that make a failure", POSITIVE_COUNT),
        },
        distribution=_UNSEEN_POINTS,
        real_valued=True,
        assumes=(_SHATTERING_ASSUMPTION, _ONE_CLASSIFIER),
        source=f"{IN_THE_MANUAL}{source}",
        references=(bibliography.MANUAL,),
        **options,  # type: ignore[arg-type]
    )


_BY_MEDIAN = ", from Jogdeo and Samuels 1968 as quoted in secondary sources"

unseen_points = _create_unseen_bound(
    "unseen_points",
    "exactly",
    "Sum((-1)^(i - j)*binomial(i - 1, j - 1)*binomial(D, i)*(1 - i*eps/j)^m/2^i, (i, j, D))",
    where=", D <= 2000",
    max_default_points=400,
    resolution=10**4,
)
unseen_cantelli = _create_unseen_bound(
    "unseen_cantelli", "by Cantelli's inequality", f"{_SURPLUS}^2/({_SURPLUS}^2 + {_VARIANCE})"
)
unseen_thinning = _create_unseen_bound(
    "unseen_thinning",
    "by the median number of unseen points",
    "Bin(floor(D*(1 - eps/j)^m) - j, floor(D*(1 - eps/j)^m), 1/2)/2",
    source=_BY_MEDIAN,
    resolution=10**3,
)
unseen_normal = _create_unseen_bound(
    "unseen_normal",
    "by the Berry-Esseen theorem",
    f"erfc((j - 1 - {_MEAN})/sqrt(2*({_VARIANCE})))/2 - 0.56/sqrt({_VARIANCE})",
    source=", from Shevtsova 2010 as quoted in secondary sources",
)

unseen_median = Theorem(
    name="unseen_median",
    summary="In the realizable case, with fewer examples no learner reaches error `eps` with probability "
    "`1 - delta` for every distribution. These are closed forms of unseen_points.",
    claims=(
        Claim(
            "m >= max((1 - eps)/eps*ln(1/(2*delta)), ((d - 5)/(5*eps) - 1)*ln(5/2))",
            "d >= 2, eps < 1/5, delta < 1/2",
        ),
        Claim(
            "m >= ln((d - 1)/(2*j))/ln(j/(j - eps))",
            "(d - 1)*eps < j < (d - 1)/2, delta < 1/2",
            case="any count",
        ),
    ),
    notation={"j": ("the number of errors on unseen points that make a failure", POSITIVE_COUNT)},
    assumes=(_SHATTERING_ASSUMPTION, _ONE_CLASSIFIER),
    source=f"{IN_THE_MANUAL}{_BY_MEDIAN}",
    references=(bibliography.MANUAL,),
)

unseen_point = Theorem(
    name="unseen_point",
    summary="Without an example, a learner misclassifies a shattered point with probability 1/2.",
    claims=(Claim("m >= 1", "d >= 1, delta < 1/2"),),
    assumes=(_SHATTERING_ASSUMPTION, _ONE_CLASSIFIER),
    remarks=("For a class of two complementary hypotheses, one example is sufficient.",),
    source="a direct argument",
    references=(bibliography.MANUAL,),
)

agnostic_necessary_poisson = LowerBound(
    name="agnostic_necessary_poisson",
    summary="For every learner, some distribution gives an excess risk above `eps` with at least this "
    "probability.",
    claims=(Claim("P >= Bin(d - t, d, 1 - q) - s", "d >= 1, eps*d < t <= d, z > 0, m >= 1"),),
    notation={
        "t": ("the number of errors on the `d` points that make a failure", POSITIVE_COUNT),
        "z": ("a free parameter, which sets `n = m + z*sqrt(m)`", NON_NEGATIVE),
        "q": (
            "at most the probability that a Poisson count of mean `n*(1 + eps*d/t)/(2*d)` is below an "
            "independent one of mean `n*(1 - eps*d/t)/(2*d)`, where a tie counts one half",
            NON_NEGATIVE,
        ),
        "s": ("at least the probability that a Poisson count of mean `n` is below `m`", NON_NEGATIVE),
    },
    distribution=NoisyPoints(),
    resolution=10**4,
    real_valued=True,
    assumes=(_SHATTERING_ASSUMPTION, _ONE_CLASSIFIER),
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)
