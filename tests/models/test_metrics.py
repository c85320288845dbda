"""`certify_predictions`: the value of each limit, its baseline, and invalid input."""

import pickle
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import beta
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import networks
import pacbounds as pb

# 6 true positives, 2 false negatives, 1 false positive and 11 true negatives.
Y_TRUE, Y_PRED = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [6, 2, 1, 11], axis=1)
COLUMNS = "--label", "y", "--prediction", "p", "--delta", "0.05"


def certify(y_true=Y_TRUE, y_pred=Y_PRED, **options):
    return pb.certify_predictions(y_true, y_pred, **{"delta": 0.05} | options)


def get_limits(bound):
    return float(bound.lower), float(bound.upper)


def compute_clopper_pearson(count, size, tail):
    lower = beta.ppf(tail, count, size - count + 1) if count else 0
    return lower, beta.isf(tail, count + 1, size - count) if count < size else 1


def approx(expected):
    return pytest.approx(expected, rel=1e-10, abs=0)


def invert_kl(mean, nats):
    return brentq(lambda q: rel_entr(mean, q) + rel_entr(1 - mean, 1 - q) - nats, mean, 1 - 1e-15, xtol=1e-15)


def compute_bounded_limit(total, size, tail):
    bentkus = compute_clopper_pearson(np.ceil(total), size, tail / np.e)[1]
    return min(bentkus, invert_kl(total / size, -np.log(tail) / size))


@pytest.mark.parametrize(
    ("metric", "count", "size", "baseline"),
    [
        ("error", 3, 20, "8/20"),
        ("accuracy", 17, 20, "12/20"),
        ("recall", 6, 8, "7/20"),
        ("precision", 6, 7, "8/20"),
        ("false positive rate", 1, 12, "7/20"),
    ],
)
def test_rates_match_clopper_pearson(metric, count, size, baseline):
    actual = certify(metric=metric, two_sided=True)
    assert get_limits(actual) == approx(compute_clopper_pearson(count, size, 0.025))
    assert (actual.value, actual.samples, actual.estimate) == (actual.upper, size, Fraction(count, size))
    assert actual.baseline == Fraction(baseline)
    lower, upper = compute_clopper_pearson(count, size, 0.05)
    assert get_limits(certify(metric=metric, side="upper")) == approx((0, upper))
    assert get_limits(certify(metric=metric, side="lower")) == approx((lower, 1))
    is_higher_better = metric in ("accuracy", "recall", "precision")
    assert float(certify(metric=metric).value) == approx(lower if is_higher_better else upper)


@pytest.mark.parametrize(
    ("count", "size"), [(0, 1), (1, 1), (0, 50), (50, 50), (1, 10**5), (10**5 - 1, 10**5), (4321, 10**5)]
)
def test_extreme_counts_keep_ten_digits(count, size):
    actual = certify(np.zeros(size), np.arange(size) < count, two_sided=True, delta=1e-4)
    assert get_limits(actual) == approx(compute_clopper_pearson(count, size, 5e-5))


def test_false_positive_rate_on_negatives_alone():
    assert float(certify([0] * 50, [0] * 50, metric="false_positive_rate").value) == approx(
        1 - 0.05 ** (1 / 50)
    )


def test_headlines():
    assert certify(metric="recall", two_sided=True).headline() == (
        "0.349144 <= recall <= 0.968146 (not above the random-guess baseline)"
    )
    assert certify(metric="precision").headline() == "precision >= 0.479297"
    assert certify([1, 0], [0, 0], metric="recall").headline() == "recall >= 0 (vacuous)"


def test_classes_share_delta(pdflatex):
    y_true, y_pred = np.repeat(
        [["b", "b", "a", "$_{", "$_{"], ["b", "a", "a", "$_{", "b"]], [8, 2, 5, 3, 1], axis=1
    )
    expected = {"recall": [(3, 4), (5, 5), (8, 10)], "precision": [(3, 3), (5, 7), (8, 9)]}
    expected["false_positive_rate"] = [(0, 15), (2, 14), (1, 9)]
    for metric, counts in expected.items():
        options = {"categories": ["$_{", "a", "b"]} if metric == "false_positive_rate" else {}
        actual = certify(y_true, y_pred, metric=metric, two_sided=True, tried=2, **options)
        limits = [compute_clopper_pearson(*pair, 0.05 / 12) for pair in counts]
        assert list(actual.parts) == ["$_{", "a", "b"]
        assert np.array(list(map(get_limits, actual.parts.values()))) == approx(np.array(limits))
        assert get_limits(actual) == approx((np.min(limits), np.max(limits)))
    assert str(pickle.loads(pickle.dumps(actual))) == str(actual)
    pdflatex(actual.latex(standalone=True))


def test_subgroups_share_delta():
    actual = certify(metric="recall", subgroups=np.tile(["north", "south"], 10))
    assert float(actual.parts["south"].lower) == approx(compute_clopper_pearson(3, 4, 0.025)[0])
    assert "recall of class 1 in subgroup 'south'" in str(actual.parts["south"])


@pytest.mark.parametrize(
    "costs",
    [
        {(1, 0): 10, (0, 1): "1/2"},
        [[0, 0.5], [10, 0]],
        pd.DataFrame([[0, 10], [0.5, 0]], index=[1, 0], columns=[1, 0]),
    ],
)
def test_cost_matrix(costs):
    actual = certify(costs=costs)
    assert float(actual.value) == approx(10 * compute_bounded_limit(2.05, 20, 0.05))
    assert (actual.estimate, actual.baseline) == (Fraction(41, 40), Fraction(6, 20))


@pytest.mark.parametrize(("metric", "total"), [("absolute_error", 50), ("squared_error", 40)])
def test_regression_losses_are_clipped(metric, total):
    y_true = np.arange(100.0)
    actual = certify(y_true, y_true + np.repeat([0, 0.5, -1e300], [45, 40, 15]), metric=metric, clip=2)
    assert float(actual.value) == approx(2 * compute_bounded_limit(total / 2, 100, 0.05))
    assert (actual.estimate, actual.mistakes, actual.useful) == (Fraction(total, 100), None, True)


def test_groups_have_equal_weight():
    groups = np.repeat(list("abcd"), [8, 1, 1, 10])
    actual = certify(groups=groups)
    assert (actual.samples, actual.estimate) == (4, Fraction(5, 16))
    assert float(actual.value) == approx(compute_bounded_limit(1.25, 4, 0.05))
    assert "mean over groups of each group's own error" in " ".join(str(actual).split())
    precision = certify(groups=groups, metric="precision")
    assert (precision.samples, precision.estimate) == (2, Fraction(1, 2))


def test_anytime_limits_invert_the_betting_bound():
    log_regret = float(mpmath.log(mpmath.sqrt(mpmath.pi) * mpmath.gamma(21) / mpmath.gamma(20.5)))
    nats = (log_regret + np.log(20)) / 20
    actual = certify(anytime=True, two_sided=True)
    assert get_limits(actual) == approx((1 - invert_kl(0.85, nats), invert_kl(0.15, nats)))
    assert actual.theorem == "betting"


def test_unobserved_class_keeps_its_share_of_delta():
    actual = certify(metric="recall", anytime=True, categories=[0, 1, 2])
    assert (get_limits(actual.parts[2]), actual.parts[2].estimate) == ((0, 1), None)
    assert actual.parts[1].lower == certify(metric="recall", anytime=True, delta="1/60").lower


def test_paired_comparison_uses_only_disagreements():
    y_pred, baseline_predictions = np.repeat([[0, 1, 1, 0], [0, 1, 0, 1]], [650, 300, 5, 45], axis=1)
    actual = certify(0 * baseline_predictions, y_pred, versus=baseline_predictions, two_sided=True)
    loss_limit, win_limit = (compute_clopper_pearson(count, 1000, 0.0125) for count in (5, 45))
    assert get_limits(actual) == approx((loss_limit[0] - win_limit[1], loss_limit[1] - win_limit[0]))
    assert (actual.estimate, actual.baseline, actual.useful) == (Fraction(-1, 25), 0, True)


@pytest.mark.parametrize("metric", ["error", "recall", "false_positive_rate", "cost", "squared_error"])
def test_combined_options_enclose_the_estimate(metric):
    rng = np.random.default_rng(0)
    y_true, y_pred, baseline_predictions, subgroups = rng.integers(2, size=(4, 120))
    required_options = {"cost": {"costs": [[0, 1], [3, 0]]}, "squared_error": {"clip": 0.7}}.get(metric, {})
    choices = [{"versus": baseline_predictions}, {"groups": np.arange(120) // 3}, {"anytime": True}]
    choices.append({"subgroups": subgroups, "categories": [0, 1]})
    for flags in product([False, True], repeat=4):
        options = {
            key: value
            for flag, choice in zip(flags, choices, strict=True)
            if flag
            for key, value in choice.items()
        }
        actual = certify(y_true, y_pred, metric=metric, two_sided=True, **required_options, **options)
        assert all(part.lower < part.estimate < part.upper for part in actual.parts.values() or [actual])
        assert ("mean over groups" in actual.to_json()["meaning"]) == ("groups" in options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_pred": [0, 1]}, "y_true has 20 rows and y_pred has 2"),
        ({"groups": [0, 1]}, "groups has 2"),
        ({"versus": [0, 1]}, "versus has 2"),
        ({"y_true": [], "y_pred": []}, "y_true is empty"),
        ({"y_pred": np.ones((20, 2))}, "shape"),
        ({"y_pred": "p"}, "y_pred must have shape"),
        ({"groups": [None] * 20}, "in groups is missing"),
        ({"y_true": pd.Series(Y_TRUE), "groups": pd.Series(Y_TRUE)[::-1]}, "different orders"),
        ({"y_true": 0 * Y_TRUE, "metric": "recall"}, "empty set: no row has the true label 1"),
        ({"y_pred": 0 * Y_TRUE, "metric": "precision"}, "no row has the prediction 1"),
        ({"y_true": 1 + 0 * Y_TRUE, "metric": "false_positive_rate"}, "a true label other than 1"),
        ({"metric": "false_positive_rate", "positive": "1"}, "class '1' is empty"),
        ({"metric": "false_positive_rate", "categories": [0, "1"]}, "class '1' is empty"),
        ({"metric": "recall", "categories": [0, 1, 2]}, "no row has the true label 2"),
        ({"subgroups": Y_TRUE, "categories": [5]}, "no row is in that subgroup"),
        ({"metric": "f1"}, "metric must be one of"),
        ({"two_sided": True, "side": "upper"}, "not both"),
        ({"anytime": "yes"}, "True or False"),
        ({"positive": 1}, "positive is one label"),
        ({"categories": [1]}, "only with per_class or subgroups"),
        ({"per_class": True, "categories": "ab"}, "list of labels"),
        ({"per_class": True, "subgroups": Y_TRUE}, "not both"),
        ({"per_class": True, "anytime": True}, "with anytime.*in categories"),
        ({"subgroups": Y_TRUE, "groups": Y_TRUE}, "with groups.*in categories"),
        ({"per_class": True, "metric": "false_positive_rate"}, "in categories"),
        ({"y_true": Y_TRUE + 1, "metric": "recall", "subgroups": Y_TRUE}, "name it with positive"),
        ({"metric": "precision", "versus": Y_TRUE}, "different rows"),
        ({"metric": "cost"}, "requires costs"),
        ({"costs": {(1, 0): 5}}, "no entry for the true label 0 and the prediction 1"),
        ({"costs": [[0, -1], [1, 0]]}, "at least 0"),
        ({"costs": [[0, 0], [0, 0]]}, "must be positive"),
        ({"costs": [1, 2]}, "square matrix"),
        ({"clip": 1}, "applies only to"),
        ({"metric": "absolute_error"}, "either clip"),
        ({"metric": "absolute_error", "clip": 0}, "clip must be positive"),
        ({"metric": "absolute_error", "max_loss": 0.5}, "example 7 .* is 1.0, outside the range"),
        ({"metric": "absolute_error", "clip": 1, "y_pred": [np.nan] * 20}, "finite number"),
        ({"metric": "absolute_error", "clip": 1, "y_pred": ["1"] * 20}, "finite number"),
        ({"metric": "absolute_error", "clip": 1, "per_class": True}, "use subgroups"),
        ({"trained": "vc(2)", "metric": "recall"}, "recall requires a test set"),
        ({"trained": "vc(2)", "two_sided": True}, "lower limit requires a test set"),
        ({"trained": "vc(2)", "anytime": True}, "anytime requires a test set"),
        ({"trained": "vc(2)", "groups": Y_TRUE}, "groups requires a test set"),
        ({"trained": "vc(2)", "metric": "squared_error", "clip": 1}, "is for the 0-1 loss"),
    ],
)
def test_invalid_arguments_name_the_cause(options, message):
    with pytest.raises(pb.PacboundsError, match=message):
        certify(**options)


def test_certify_runs_both_models():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y, groups = (X.sum(axis=1) > 0).astype(int), np.arange(400) // 2
    model = LogisticRegression().fit(X[:9], y[:9])
    options = {"metric": "recall", "two_sided": True, "groups": groups, "anytime": True}
    actual = pb.certify(model, test=(X, y), versus=lambda X: X[:, 0] > 0, delta=0.05, **options)
    assert get_limits(actual) == get_limits(certify(y, model.predict(X), versus=X[:, 0] > 0, **options))


def test_only_cross_group_copies_count_as_duplicates():
    X = np.repeat(np.linspace(-1, 1, 50), 2)[:, None]
    options = {"test": (X, X[:, 0] > 0), "delta": 0.05}
    assert pb.certify(lambda X: X[:, 0] > 0, groups=np.arange(100) // 2, **options).samples == 50
    with pytest.raises(pb.InputError, match="50 of the 100 rows"):
        pb.certify(lambda X: X[:, 0] > 0, groups=np.arange(100) % 50, **options)


@pytest.fixture(scope="module")
def regression_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    return X, X[:, 0] * X[:, 1] + rng.normal(0, 0.1, 2000)


def test_regressors_from_training_data(regression_data):
    X, y = regression_data
    estimator = networks.PhiNetRegressor(degree=2).fit(X, y)
    pipeline = make_pipeline(StandardScaler(), networks.PhiNetRegressor(degree=2)).fit(X, y)
    loss = np.minimum(abs(estimator.predict(X) - y), 2).mean() / 2
    expected = 2 * float(pb.risk("phi_regressor(6)", samples=2000, train_error=loss, delta=0.05).value)
    for model in estimator, estimator.net_, pipeline:
        actual = pb.certify(model, train=(X, y), metric="absolute_error", clip=2, delta=0.05)
        assert float(actual.value) == pytest.approx(expected, rel=1e-8)
        assert actual.useful
    for model in networks.PhiNetRegressor("gaussian", centres=3).fit(X, y), LinearRegression().fit(X, y):
        with pytest.raises(pb.UnsupportedModelError):
            pb.certify(model, train=(X, y), metric="absolute_error", clip=2, delta=0.05)


def test_regressor_must_predict_rows_independently(regression_data):
    X, y = regression_data
    options = {"test": (X.astype("float32"), y), "metric": "squared_error", "clip": 4, "delta": 0.05}
    assert pb.certify(LinearRegression().fit(*options["test"]), **options).samples == 2000
    with pytest.raises(pb.InputError, match="different prediction when passed alone"):
        pb.certify(lambda X: X[:, 0] - X[:, 0].mean(), **options)


@pytest.fixture
def table(tmp_path):
    rows = (
        f"{y},{p},{1 - y},g{i // 2},{'NS'[i % 2]}\n"
        for i, (y, p) in enumerate(zip(Y_TRUE, Y_PRED, strict=True))
    )
    (path := tmp_path / "predictions.csv").write_text("y,p,old,patient,site\n" + "".join(rows))
    return path


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("--metric recall --two-sided", {"metric": "recall", "two_sided": True}),
        (
            "--metric precision --positive 0.0 --side upper",
            {"metric": "precision", "positive": 0, "side": "upper"},
        ),
        (
            "--per-class --anytime --categories 1,0",
            {"per_class": True, "anytime": True, "categories": [1, 0]},
        ),
        ("--subgroups site", {"subgroups": ["N", "S"] * 10}),
        ("--groups patient --versus old", {"groups": np.arange(20) // 2, "versus": 1 - Y_TRUE}),
        ("--cost 1,0=5 --cost 0,1=1", {"costs": [[0, 1], [5, 0]]}),
        ("--metric squared-error --clip 0.5", {"metric": "squared_error", "clip": 0.5}),
    ],
)
def test_command_matches_python(cli, table, arguments, options):
    assert (
        cli("certify", table, *COLUMNS, *arguments.split(), "--json").json() == certify(**options).to_json()
    )


def test_command_reads_booleans_and_decimal_commas(cli, table):
    table.write_text("y,p\nTRUE,TRUE\nTRUE,FALSE\nFALSE,FALSE\n")
    assert cli("certify", table, *COLUMNS, "--metric", "recall", "--json").json()["estimate"] == "0.5"
    table.write_text("y;p\n1,5;1\n2;2,25\n")
    run = cli("certify", table, *COLUMNS, "--metric", "absolute-error", "--max-loss", "1", "--json")
    assert run.json()["estimate"] == "0.375"


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("y,p\n1,2\n1,nan\n", "--metric absolute-error --clip 1", "line 3"),
        ("y,p\n1,2\n1,1e999\n", "--metric absolute-error --clip 1", "range of floats"),
        ("id,y,p\na,1,2\nTotal,1,2\n", "--metric absolute-error --clip 1", "summary"),
        ("y,p,g\n1,1,a\n0,0,\n", "--groups g", "line 3"),
        ("y,p\n1,1\n", "--versus P", "same column"),
        ("y,p\n1,1\n", "--cost 1=5", "TRUE,PREDICTED=COST"),
        ("y,p\n1,1\n", "--cost 1,0=5 --cost 1,0=2", "twice"),
    ],
)
def test_command_rejects_invalid_input(cli, table, text, arguments, message):
    table.write_text(text)
    run = cli("certify", table, *COLUMNS, *arguments.split())
    assert run.status == 2
    assert message in run.err


def test_loss_at_max_loss_up_to_rounding_is_accepted():
    bound = pb.certify_predictions([0.1], [0.4], delta=0.05, metric="absolute_error", max_loss=0.3)
    assert bound.estimate == bound.upper == 0.3
