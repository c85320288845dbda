"""Benchmark training against scikit-learn and scipy: `python -m tests.benchmarks.training`.

Each time is the minimum CPU time of several warm runs on one thread. Errors are measured on the training
data.
"""

import time
import warnings

import numpy as np
from scipy import sparse
from scipy.interpolate import RBFInterpolator
from scipy.optimize import linprog
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, Perceptron, Ridge, SGDRegressor
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import networks


def measure_time(job):
    result, times = job(), []
    while len(times) < 20 and sum(times) < 1:
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times), result


def make_examples(count, inputs, margin=0.0, noise=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2 * count, inputs))
    y = X[:, 0] * X[:, 1] + X @ rng.normal(size=inputs) / np.sqrt(inputs) + noise * rng.normal(size=len(X))
    selected_indices = np.flatnonzero(abs(y) >= margin)[:count]
    return X[selected_indices], y[selected_indices]


def solve_primal_lp(X, y):
    signed_features = PolynomialFeatures(2).fit_transform(X) * y[:, None]
    count, size = signed_features.shape
    rows = -sparse.hstack([signed_features, sparse.eye(count)])
    bounds = [(None, None)] * size + [(0, None)] * count
    weights = linprog([0] * size + [1] * count, rows, -np.ones(count), bounds=bounds).x[:size]
    return lambda X: np.sign(PolynomialFeatures(2).fit_transform(X) @ weights)


def iter_comparisons(count, inputs):
    """Yield (job, X, y, fit, baselines). Each fit function returns a prediction function."""
    X, y = make_examples(count, inputs, noise=0.3)
    separable_X, signs = make_examples(count, inputs, margin=0.05)
    signs = np.sign(signs)

    def make_trainer(X, y, method, **options):
        return lambda: networks.train_phi_net(X, y, networks.Polynomial(2), method, **options).predict

    def make_baseline(X, y, *steps):
        return lambda: make_pipeline(PolynomialFeatures(2, include_bias=False), *steps).fit(X, y).predict

    baselines = {
        "LinearRegression": make_baseline(X, y, LinearRegression()),
        "Ridge": make_baseline(X, y, Ridge(0)),
    }
    yield "least squares", X, y, make_trainer(X, y, "least_squares", output="real"), baselines
    baselines = {
        "SGDRegressor": make_baseline(X, y, StandardScaler(), SGDRegressor(penalty=None, random_state=0))
    }
    yield "LMS", X, y, make_trainer(X, y, "lms", output="real"), baselines
    baselines = {
        "Perceptron": make_baseline(X, np.sign(y), StandardScaler(), Perceptron(max_iter=30, tol=None))
    }
    yield (
        "perceptron, 30 passes",
        X,
        np.sign(y),
        make_trainer(X, np.sign(y), "perceptron", epochs=30),
        baselines,
    )
    baselines = {"SVC": make_baseline(separable_X, signs, SVC(kernel="linear", C=1e6))}
    yield "hard margin", separable_X, signs, make_trainer(separable_X, signs, "hard_margin"), baselines
    subset, labels = X[:3000], np.sign(y[:3000])
    yield (
        "LP, inseparable",
        subset,
        labels,
        make_trainer(subset, labels, "lp"),
        {"linprog": lambda: solve_primal_lp(subset, labels)},
    )

    def fit_k_means_ridge():
        centres = KMeans(30, random_state=0).fit(X).cluster_centers_
        widths = np.sort(euclidean_distances(centres, squared=True))[:, 1:3].mean(axis=1)

        def compute_features(X):
            return np.exp(-euclidean_distances(X, centres, squared=True) / widths)

        model = Ridge(0).fit(compute_features(X), y)
        return lambda X: model.predict(compute_features(X))

    def fit_moody_darken():
        return networks.moody_darken(X, y, 30, method="least_squares", output="real").predict

    yield "30 k-means Gaussians", X, y, fit_moody_darken, {"KMeans, Ridge": fit_k_means_ridge}
    subset, values = X[:2000], y[:2000]
    baselines = {"RBFInterpolator": lambda: RBFInterpolator(subset, values, smoothing=1)}
    yield (
        "regularization net",
        subset,
        values,
        lambda: networks.regularization_net(subset, values, smoothing=1).predict,
        baselines,
    )


def format_training_error(predict, X, y):
    if set(y) <= {-1, 1}:
        return f"{np.count_nonzero(predict(X) != y)} errors"
    return f"MSE {np.mean((predict(X) - y) ** 2):.4f}"


def main():
    warnings.simplefilter("ignore")
    print("| job | examples × inputs | networks, s | fastest baseline, s | ratio | error | its error |")
    print("|---|---|---|---|---|---|---|")
    for size in (200, 3), (20_000, 10):
        for job, X, y, fit, baselines in iter_comparisons(*size):
            seconds, predict = measure_time(fit)
            (baseline_seconds, baseline_predict), name = min(
                ((measure_time(baseline), name) for name, baseline in baselines.items()),
                key=lambda r: r[0][0],
            )
            cells = [job, f"{len(X):,} × {X.shape[1]}", f"{seconds:.2g}", f"{baseline_seconds:.2g} ({name})"]
            cells += [
                f"{baseline_seconds / seconds:.1f}",
                format_training_error(predict, X, y),
                format_training_error(baseline_predict, X, y),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
