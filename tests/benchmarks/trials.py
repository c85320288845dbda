"""Trials against a loop over scikit-learn fits that does the same job: python -m tests.benchmarks.trials

Both draw a target and a sample, fit, count the mistakes and find the true error, on one core. For halfspaces
both use the closed form; for polynomials both use a holdout set of 10,000 points.
"""

import time

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import networks
from networks.trials.gaussian import compute_halfspace_disagreement

TEST_POINTS = 10_000
# The fastest estimators that solve the same problems; RidgeClassifier takes longer.
ESTIMATORS = {"least-squares": LinearRegression, "max-margin": lambda: SVC(kernel="linear", C=1e6)}
CASES = [
    ("least-squares", 2, 1, 150, 1000),
    ("least-squares", 20, 1, 1000, 300),
    ("least-squares", 2, 3, 150, 300),
    ("least-squares", 5, 2, 1000, 200),
    ("max-margin", 2, 1, 150, 300),
    ("max-margin", 20, 1, 1000, 20),
    ("max-margin", 2, 3, 150, 200),
    ("max-margin", 5, 2, 1000, 20),
]


def run_sklearn(learner, inputs, degree, samples, trials):
    rng, errors = np.random.default_rng(0), []
    transformer = PolynomialFeatures(degree, include_bias=False, order="F").fit(np.zeros((1, inputs)))

    def draw_features(count):
        X = rng.standard_normal((count, inputs))
        return X if degree == 1 else transformer.transform(X)

    pool = draw_features(1500)
    scales = 1 / pool.std(axis=0)
    while len(errors) < trials:
        w, features = rng.standard_normal(len(scales)) * scales, draw_features(samples)
        b = -np.sort(pool[rng.integers(1500, size=4)] @ w)[1:3].mean()
        y = np.where(features @ w + b >= 0, 1, -1)
        if (y == y[0]).all():
            continue
        model = ESTIMATORS[learner]().fit(features, y)
        v, c = model.coef_.ravel(), np.ravel(model.intercept_)[0]
        np.count_nonzero((features @ v + c >= 0) != (y > 0))
        if degree == 1:
            errors.append(compute_halfspace_disagreement(np.append(c, v), np.append(b, w)))
        else:
            test_features = draw_features(TEST_POINTS)
            errors.append(np.mean((test_features @ v + c >= 0) != (test_features @ w + b >= 0)))
    return np.mean(errors)


def run_networks(learner, inputs, degree, samples, trials):
    task = networks.PhiTask(inputs, networks.Polynomial(degree), learner=learner, test_points=TEST_POINTS)
    return networks.run_trials(task, samples, trials, jobs=1, progress=False).errors.mean()


def measure_time(run_case, *case):
    run_case(*case[:-1], 2)
    times = []
    for _ in range(3):
        start = time.process_time()
        error = run_case(*case)
        times.append((time.process_time() - start) / case[-1])
    return min(times), error


def main():
    print("| learner | inputs | degree | m | networks, ms per trial | scikit-learn | ratio | mean errors |")
    print("|---|---|---|---|---|---|---|---|")
    for case in CASES:
        with threadpool_limits(1):
            (seconds, error), (sklearn_seconds, sklearn_error) = (
                measure_time(run_networks, *case),
                measure_time(run_sklearn, *case),
            )
        cells = [
            *case[:-1],
            f"{seconds * 1e3:.3f}",
            f"{sklearn_seconds * 1e3:.3f}",
            f"{sklearn_seconds / seconds:.1f}x",
        ]
        print("|", " | ".join(map(str, cells)), f"| {error:.4f}, {sklearn_error:.4f} |")


if __name__ == "__main__":
    main()
