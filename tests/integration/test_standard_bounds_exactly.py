"""The standard bounds against failure probabilities and Rademacher complexities that are known exactly."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import beta, binom, ksone, kstwo, multinomial

import pacbounds as pb
from pacbounds import classes

DELTA = 0.05
SIGNS = np.array(list(itertools.product((-1, 1), repeat=12)))


def list_risks(cls, m, totals, delta=DELTA, **options):
    return np.array(
        [float(pb.risk(cls, samples=m, mistakes=k, delta=delta, **options).value) for k in totals]
    )


def compute_worst_failure(risks, hypothesis_count=1):
    """Some of the independent hypotheses has a binomial count k with a risk above `risks[k]`."""
    trial_count, truths = len(risks) - 1, risks[risks < 1, None] + 1e-12
    one = (binom.pmf(np.arange(trial_count + 1), trial_count, truths) * (risks < truths)).sum(axis=1)
    return (1 - (1 - one) ** hypothesis_count).max()


def list_compositions(total):
    return np.array([(total - a - b, a, b) for a in range(total + 1) for b in range(total + 1 - a)])


def compute_moments(weights):
    mean = weights @ [0, 0.5, 1]
    return mean, np.maximum(weights @ [0, 0.25, 1] - mean**2, 0)


@pytest.fixture(scope="module")
def three_valued_losses():
    """The outcomes of 100 losses in {0, 1/2, 1}, and their probabilities under 231 distributions."""
    counts, distributions = list_compositions(100), list_compositions(20) / 20
    return counts, distributions, np.array([multinomial.pmf(counts, 100, p) for p in distributions])


def test_default_for_a_known_variance(three_valued_losses):
    counts, distributions, probabilities = three_valued_losses
    truths, variances = compute_moments(distributions)
    risks = list_risks("fixed_hypothesis(variance=0.05)", 100, [Fraction(k, 2) for k in range(201)])
    failures = (probabilities * (risks[counts @ [0, 1, 2]] < truths[:, None])).sum(axis=1)
    assert DELTA / 20 < failures[variances <= 0.05].max() <= DELTA < failures.max()


def test_empirical_bernstein(three_valued_losses):
    counts, distributions, probabilities = three_valued_losses
    rates, variances = compute_moments(counts / 100)
    gaps = pb.theorem("empirical_bernstein").sweep(V=variances * 100 / 99, m=100, delta=DELTA)
    failures = (probabilities * (rates + gaps < compute_moments(distributions)[0][:, None])).sum(axis=1)
    assert 0 < failures.max() <= DELTA


def test_distribution_function_against_the_laws_of_kolmogorov_and_smirnov():
    assert kstwo.isf(DELTA, 1000) == pytest.approx(0.0427765, abs=5e-8)
    for m, delta in itertools.product((5, 40, 1000), (0.4, DELTA, 1e-4)):
        for law, is_two_sided in [(kstwo, True), (ksone, False)]:
            gap = pb.gap("distribution_function", samples=m, delta=delta, two_sided=is_two_sided).value
            assert law.sf(float(gap), m) <= delta


def test_bounded_differences_on_a_fair_coin():
    bound = pb.failure_probability("bounded_differences(1/m)", samples=1000, gap=0.05, two_sided=False).value
    assert binom.cdf(450, 1000, 0.5) == pytest.approx(0.000865, abs=5e-7) and 0.000865 < bound < 0.00674


def evaluate_theorem(name, **values):
    return float(pb.theorem(name).evaluate(**values).value)


def test_complexities_of_thresholds():
    exact_complexity = (SIGNS @ np.tri(13, 12, -1).T).max(axis=1).mean() / 12
    assert exact_complexity == pytest.approx(0.193, abs=5e-4)
    assert exact_complexity <= evaluate_theorem("massart", N=13, m=12) == pytest.approx(0.327, abs=5e-4)
    # By the reflection principle, the maximum of a walk of m steps has this distribution.
    m, levels = 1000, np.arange(1, 1001)
    exact_complexity = (
        binom.sf((m + levels - 1) // 2, m, 0.5) + binom.sf((m + levels) // 2, m, 0.5)
    ).sum() / m
    assert exact_complexity == pytest.approx(0.0247, abs=5e-5) and exact_complexity <= evaluate_theorem(
        "vc_rademacher", d=1, m=m
    )
    rademacher_class = classes.rademacher(exact_complexity, samples=m)
    for cls, theorem, expected in [
        (rademacher_class, None, 0.0882),
        ("thresholds", "pseudo_dimension", 0.164),
    ]:
        gap = float(pb.gap(cls, samples=m, delta=DELTA, two_sided=False, theorem=theorem).value)
        assert ksone.isf(DELTA, m) < gap == pytest.approx(expected, rel=3e-3)
    assert kstwo.isf(DELTA, m) < pb.gap(rademacher_class, samples=m, delta=DELTA).value


@pytest.mark.parametrize("seed", range(3))
def test_complexities_of_norm_bounded_classes(seed):
    points = np.random.default_rng(seed).uniform(-1, 1, (12, 5))
    sums, radius = SIGNS @ points / 12, np.linalg.norm(points, axis=1).max()
    assert np.linalg.norm(sums, axis=1).mean() <= evaluate_theorem("l2_linear", B=1, X=radius, m=12)
    assert np.abs(sums).max(axis=1).mean() <= evaluate_theorem("l1_linear", B=1, X=1, n=5, m=12)
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(axis=2))
    exact_complexity = np.sqrt(((SIGNS @ kernel) * SIGNS).sum(axis=1)).mean() / 12
    assert 0.9 < exact_complexity / evaluate_theorem("kernel_class", B=1, T=12, m=12) <= 1
    scores = np.vstack([points.T, -points.T])
    score_complexity, loss_complexity = (
        (SIGNS @ table.T).max(axis=1).mean() / 12 for table in (scores, np.clip(1 - scores / 2, 0, 1))
    )
    assert loss_complexity <= evaluate_theorem("contraction", c=0.5, F=score_complexity)


def test_complexity_of_one_relu_on_orthonormal_inputs():
    exact_complexity = np.sqrt(np.maximum((SIGNS > 0).sum(axis=1), (SIGNS < 0).sum(axis=1))).mean() / 12
    assert exact_complexity == pytest.approx(0.225, abs=5e-4)
    assert (
        exact_complexity
        <= evaluate_theorem("frobenius_net", B=1, X=1, D=2, m=12)
        == pytest.approx(0.769, abs=5e-4)
    )


def test_packings_on_the_line():
    assert 11 <= evaluate_theorem("haussler_packing", d=1, u=0.1) == pytest.approx(295.6, abs=0.05)
    assert 100 <= evaluate_theorem("ball_cover", n=1, B=100, u=1) == 201


@pytest.mark.parametrize(
    "cls",
    [
        "margin(l2_linear(1, 1), 0.99)",
        "margin(l2_linear(1, 1), 0.99, observed=True)",
        "margin(kernel_class(1, trace=100, samples=100), 0.99)",
        "margin(convex_hull(finite(2)), 0.99)",
        "margin(convex_hull(vc(1)), 0.99)",
    ],
)
def test_margins_of_two_constant_scores(cls):
    """The scores 1 and -1 have complementary margin losses, so each fails on one tail."""
    assert 2 * compute_worst_failure(list_risks(cls, 100, range(101), loss="margin")) <= DELTA


@pytest.mark.parametrize(
    ("cls", "loss"),
    [
        ("rademacher(1/(2*sqrt(m)))", None),
        ("rademacher(1/30, samples=225, empirical=True)", None),
        ("margin(l2_linear(1, 1), 1.99, labels=3)", "margin"),
        ("stable_learner(0, removal=True)", "bounded"),
    ],
)
def test_classes_that_contain_a_few_constant_hypotheses(cls, loss):
    hypothesis_count = 1 if cls.startswith("stable") else 3
    assert hypothesis_count * compute_worst_failure(list_risks(cls, 225, range(226), loss=loss)) <= DELTA


def test_margin_bound_would_fail_on_the_training_error():
    """Unit weights fit random labels on orthonormal inputs, with margins of only 1/sqrt(m)."""
    cls, question = "margin(l2_linear(1, 1), 0.5)", {"samples": 400, "delta": DELTA}
    assert pb.risk(cls, mistakes=0, loss="margin", **question).value < 0.5
    assert pb.risk(cls, mistakes=400, loss="margin", **question).vacuous
    with pytest.raises(pb.InputError, match="take the margin loss, and not the training error"):
        pb.risk(cls, mistakes=0, **question)


def test_covering_bound_holds_for_absolute_loss():
    """For binary z, the gap of |theta - z| is linear in theta, so the ends of [0, 1] are the worst."""
    risks = list_risks("parameter_ball(1, 1/2, 1, 0.01)", 100, range(101), loss="bounded")
    assert 2 * compute_worst_failure(risks) <= DELTA


def test_regularized_hinge_loss_on_one_input():
    """At the penalty 1/2, the weight is the mean label, and one replaced label moves it by 2/m."""
    assert evaluate_theorem("regularised_stability", c=1, X=1, lam=0.5, m=20) == 2 / 20
    m, counts = 1000, np.arange(1001)
    bound = float(pb.gap("regularized_learner(0.5, 1)", samples=m, delta=DELTA, two_sided=False).value)
    weights = 2 * counts / m - 1
    for p in np.linspace(0.02, 0.98, 25):
        gaps = (p - counts / m) * (np.minimum(1 - weights, 1) - np.minimum(1 + weights, 1))
        assert binom.pmf(counts[gaps > bound], m, p).sum() <= DELTA


@pytest.mark.parametrize(
    ("cls", "theorem", "on_grid"),
    [
        ("posterior(ln(1000))", None, 0.0012),
        ("posterior(ln(1000))", "mcallester", 0.0003),
        ("posterior(ln(1000), catoni=1)", None, 0.0071),
        ("posterior(ln(1000))", "pac_bayes_lambda", 2e-8),
    ],
)
def test_point_mass_on_the_best_of_many_hypotheses(cls, theorem, on_grid):
    """`on_grid` is the worst failure on a grid of risks, which the supremum is at least."""
    failure = compute_worst_failure(list_risks(cls, 200, range(201), theorem=theorem), 1000)
    assert 0.75 * on_grid <= failure <= DELTA


def test_sampled_posterior_requires_correction():
    """Each hypothesis is always right or always wrong, so only the 40 draws are random."""
    totals = [250 * k for k in range(41)]
    assert compute_worst_failure(list_risks("sampled_posterior(0, 40)", 10_000, totals)) <= DELTA
    assert compute_worst_failure(list_risks("posterior(0)", 10_000, totals)) > 0.4


def test_majority_vote_with_disjoint_error_sets():
    """Each mistake of the tied vote adds 1/2 to the total loss of the Gibbs classifier."""
    totals = [Fraction(k, 2) for k in range(101)]
    assert compute_worst_failure(list_risks("majority_vote(0)", 100, totals, loss="gibbs")) <= DELTA
    assert compute_worst_failure(list_risks("posterior(0)", 100, totals)) > 0.9


@pytest.mark.parametrize(
    ("cls", "theorem", "expected"),
    [
        ("scenario(2)", None, 0.004735),
        ("compression(2, stable=True, fixed_size=True)", "stable_compression", 0.01158),
        ("compression(2, stable=True)", None, 0.01657),
        ("compression(2, fixed_size=True)", None, None),
        ("tightest_box(1)", None, None),
    ],
)
def test_smallest_enclosing_interval(cls, theorem, expected):
    """The mass outside the range of m uniform points has the distribution Beta(2, m - 1)."""
    bound = float(pb.risk(cls, samples=1000, mistakes=0, delta=DELTA, theorem=theorem).value)
    assert beta.sf(bound, 2, 999) <= DELTA * (1 + 1e-9)
    assert expected is None or bound == pytest.approx(expected, rel=5e-4)
    size = pb.sample_size(cls, error=0.1, delta=DELTA).value
    assert 0.9**size + size * 0.1 * 0.9 ** (size - 1) <= DELTA


def test_gaussian_posterior_on_one_input():
    """A correct example has the Gibbs loss Q(mu), and a wrong one 1 - Q(mu)."""
    m, low = 100, Fraction(math.erfc(2 / math.sqrt(2)) / 2)
    totals = [m * low + k * (1 - 2 * low) for k in range(m + 1)]
    gibbs = list_risks("gaussian_posterior(2)", m, totals, loss="gibbs")
    assert 2 * compute_worst_failure((gibbs - float(low)) / float(1 - 2 * low)) <= DELTA
    assert (
        2 * compute_worst_failure(list_risks("gaussian_posterior(2, vote=True)", m, totals, loss="gibbs"))
        <= DELTA
    )
