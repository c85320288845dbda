"""The searches, the trainers and the sampler that tasks use."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog

import networks
from networks import Linear, PhiTask, Polynomial
from networks.phi.margin import solve_hard_margin
from networks.trials import nets
from networks.trials.adversarial_search import _find_vertices, find_distant_weights, find_extreme_halfplanes
from networks.trials.gaussian import compute_halfspace_disagreement
from networks.trials.learners import train_weights
from networks.trials.monomials import GaussianMonomials
from networks.trials.radial_basis import cluster_unit_vectors

LAYERED_NET = networks.ThresholdNet.layers([3, 3, 1])
TIED_NET = networks.convolutional_net(6, [(3, 1)], pool=True)


def test_sampler_is_gaussian_including_tails():
    x = GaussianMonomials(2, 1).draw_features(4_000_000, np.random.default_rng(1))[:, 1:]
    positive_edges = np.array([0.02, 0.05, 0.1, 0.2, *np.arange(0.4, 4.7, 0.2), np.inf])
    edges = np.concatenate([-positive_edges[::-1], [0], positive_edges])
    assert stats.chisquare(np.histogram(x, edges)[0], np.diff(stats.norm.cdf(edges)) * x.size).pvalue > 0.001
    for a, b in (x[:, 0], x[:, 1]), (x[1:, 0] ** 2, x[:-1, 0] ** 2):
        assert abs(np.corrcoef(a, b)[0, 1]) < 4 / np.sqrt(len(x))


def test_compiled_monomials_match_polynomial_basis():
    features = GaussianMonomials(3, 4).draw_features(7, np.random.default_rng(0))
    assert pytest.approx(Polynomial(4).features(features[:, 1:4])) == features


def test_disagreement_count_matches_closed_form():
    # |x|² <= 2 against |x|² <= 4, in the plane.
    inner_weights, outer_weights = np.array([[2.0, 0, 0, -1, 0, -1], [4.0, 0, 0, -1, 0, -1]])
    error_count = GaussianMonomials(2, 2).count_disagreements(
        inner_weights, outer_weights, 1_000_003, np.random.default_rng(0)
    )
    assert stats.binomtest(error_count, 1_000_003, np.exp(-1) - np.exp(-2)).pvalue > 0.001
    assert (
        GaussianMonomials(2, 2).count_disagreements(
            inner_weights, -inner_weights, 333, np.random.default_rng(0)
        )
        == 333
    )


@pytest.mark.parametrize(
    ("inputs", "degree", "m"), [(1, 1, 2), (2, 1, 3), (2, 1, 2000), (2, 4, 100), (15, 1, 60)]
)
def test_fast_trainers_match_general_trainers(inputs, degree, m):
    rng = np.random.default_rng(m)
    for _ in range(10):
        features = Polynomial(degree).features(rng.standard_normal((m, inputs)))
        scores = features @ rng.standard_normal(features.shape[1])
        y = scores > np.median(scores)
        expected = solve_hard_margin(features, 2.0 * y - 1, True).weights
        assert train_weights("max-margin", features, y, True) == pytest.approx(
            expected, abs=1e-4 * abs(expected).max()
        )
        expected = np.linalg.lstsq(features, 2.0 * y - 1)[0]
        assert train_weights("least-squares", features, y, True) == pytest.approx(expected, abs=1e-8)


def test_simplex_method_matches_highs():
    rng = np.random.default_rng(0)
    rates, slacks, objectives = rng.standard_normal((60, 8)), rng.random(60), rng.standard_normal((5, 8))
    for objective, vertex in zip(
        objectives, _find_vertices(rates, slacks, np.eye(8), objectives.copy(), 1), strict=True
    ):
        assert vertex == pytest.approx(linprog(-objective, -rates, slacks, bounds=(None, None)).x, abs=1e-7)


def test_local_search_approximates_exhaustive_search():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(100):
        features, pool = (Linear().features(rng.standard_normal((count, 2))) for count in (100, 1000))
        target = rng.standard_normal(3) * [0.3, 1, 1]
        signs = np.sign(features @ target)
        searched_weights = find_distant_weights(features * signs[:, None], target, pool, rng)
        assert (searched_weights @ features.T * signs > 0).all()
        exact_weights = find_extreme_halfplanes(features[:, 1:], signs, target, True)
        searched_error, worst_error = (
            max(compute_halfspace_disagreement(w, target) for w in ws)
            for ws in (searched_weights, exact_weights)
        )
        ratios.append(searched_error / worst_error)
    assert max(ratios) <= 1
    assert np.mean(ratios) > 0.95


@pytest.mark.parametrize(
    "task",
    [
        PhiTask(1),
        PhiTask(2),
        PhiTask(2, Linear(bias=False)),
        PhiTask(6),
        PhiTask(2, Polynomial(7)),
        PhiTask(2, Polynomial(2, bias=False)),
        PhiTask(7, Polynomial(2), binary_inputs=True),
        PhiTask(12, nonzero=3),
        PhiTask(2, networks.Radial("gaussian", [[0, 0], [1, 0], [0, 1]])),
        networks.BallTask(2),
        networks.BoxTask(2),
        networks.BoxTask(4),
        networks.SignChangeTask(3),
        networks.NetTask(LAYERED_NET),
        networks.NetTask(TIED_NET),
    ],
    ids=repr,
)
def test_worst_hypothesis_is_consistent_and_its_error_decreases(task):
    curve = networks.learning_curve(task, [1, 12, 200], 20)
    assert not any(point.mistakes.any() for point in curve)
    assert curve[0].errors.mean() > curve[1].errors.mean() > curve[2].errors.mean() > 0


@pytest.mark.parametrize(
    ("task_type", "size", "trainer"),
    [
        (PhiTask, 2, "max-margin"),
        (PhiTask, 8, "lp"),
        (networks.BoxTask, 3, "tightest"),
        (networks.NetTask, TIED_NET, "gradient"),
    ],
)
def test_worst_error_exceeds_trained_error(task_type, size, trainer):
    worst_results, trained_results = (
        networks.run_trials(task_type(size, learner=name), 60, 25) for name in ("worst", trainer)
    )
    assert worst_results.errors.mean() > 1.2 * trained_results.errors[trained_results.mistakes == 0].mean()


@pytest.mark.parametrize(
    "task",
    [
        networks.IntervalTask(noise=0.2),
        networks.BoxTask(2, noise=0.2),
        networks.FiniteTask(2000, noise=0.2),
        networks.ShatteredTask(5, noise=0.2),
        PhiTask(3, noise=0.2),
        networks.NetTask(LAYERED_NET, noise=0.2),
    ],
    ids=repr,
)
def test_noise_affects_mistakes_and_true_error(task):
    results = networks.run_trials(task, 1000, 20)
    assert results.mistakes.mean() == pytest.approx(200, abs=12)
    assert 0.2 <= results.errors.min() < results.errors.max() < 0.28


def test_sparse_search_changes_support_and_keeps_its_size():
    task, swap_count = PhiTask(12, nonzero=4), 0
    for rng in np.random.default_rng(0).spawn(30):
        support = task._draw_support(rng)
        target, features = task._draw_target(support, rng), task._draw_features(15, rng)
        weights = task._find_worst_weights(features, np.sign(features @ target), target, support, rng)
        assert (np.sign(features @ weights) == np.sign(features @ target)).all()
        assert np.count_nonzero(weights[1:]) <= 3
        swap_count += weights[target == 0].any()
    assert swap_count > 15


def test_worst_net_error_is_at_least_trained_error(monkeypatch):
    monkeypatch.setattr(nets, "RESTART_COUNT", 1)
    worst_results, trained_results = (
        networks.run_trials(networks.NetTask(TIED_NET, learner=name), 15, 30)
        for name in ("worst", "gradient")
    )
    is_consistent = trained_results.mistakes == 0
    assert is_consistent.sum() > 15
    assert (worst_results.error_intervals(1e-6)[1] >= trained_results.errors)[is_consistent].all()


def test_forward_pass_matches_predict():
    rng = np.random.default_rng(0)
    for net in LAYERED_NET, TIED_NET:
        weights, X = nets.draw_weights(net, rng), rng.standard_normal((200, net.inputs))
        assert (nets.compute_outputs(net, weights, X) == net.with_weights(weights).predict(X)).all()


def test_unit_vector_task_matches_dense_network():
    """The same trial, with dense inputs and the ordinary basis."""
    results = networks.UnitVectorTask(3, 400).trial(100, np.random.default_rng(5))
    rng, unit_vectors = np.random.default_rng(5), np.eye(400)
    indices = rng.integers(400, size=100)
    centres, X = cluster_unit_vectors(indices, 3, 400, rng), unit_vectors[indices]
    basis = networks.Radial("gaussian", centres)
    nearest_indices = basis.features(X)[:, 1:].argmax(axis=1)
    assert centres == pytest.approx(np.array([X[nearest_indices == i].mean(axis=0) for i in range(3)]))
    threshold = basis.features(X)[:, 1:].sum(axis=1).min() - 1e-12
    net = networks.PhiNet(basis, 400, [-threshold, 1, 1, 1])
    assert net.mistakes(X, np.ones(100)) == results.mistakes == 0
    assert net.mistakes(unit_vectors, np.ones(400)) / 400 == pytest.approx(results.disagreement)
    assert results.disagreement >= 0.75


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: PhiTask(2, noise=0.5), "below 1/2"),
        (lambda: PhiTask(2, noise=0.1, learner="max-margin"), "separable"),
        (lambda: PhiTask(2, learner="best"), "one of worst, least-squares"),
        (lambda: PhiTask(30, Polynomial(5)), "1,000 weights"),
        (lambda: PhiTask(0), "at least 1"),
        (lambda: networks.ShatteredTask(5, rare_mass=2), "at most 1"),
        (lambda: networks.NetTask("net"), "threshold network"),
        (lambda: networks.run_trials(PhiTask(100), 10**7), "fewer examples"),
        (lambda: networks.run_trials(networks.IntervalTask(noise=0.3), 10**6), "reduce samples or noise"),
        (lambda: networks.run_trials(networks.CentresTask(9), 5), "at least centres"),
    ],
)
def test_invalid_task_raises(call, cause):
    with pytest.raises(networks.NetworkError, match=cause):
        call()
