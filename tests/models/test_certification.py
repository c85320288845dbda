"""`certify`, in Python and on the command line."""

import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import beta
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import pacbounds as pb

COLUMNS = "--label", "y", "--prediction", "y_hat", "--delta", "0.05"


def predict_identity(X):
    return X


def make_predictions(samples, mistakes):
    """Predictions, as the inputs of `echo`, and balanced labels."""
    y = np.arange(samples) % 2
    return np.where(np.arange(samples) < mistakes, 1 - y, y), y


def compute_clopper_pearson(mistakes, samples, delta):
    return pytest.approx(beta.ppf(1 - delta, mistakes + 1, samples - mistakes), rel=1e-9)


@pytest.fixture(scope="module")
def breast_cancer():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=1)
    return make_pipeline(StandardScaler(), LogisticRegression(alpha=0.1)).fit(X, y), (X, y), (X_test, y_test)


@pytest.mark.parametrize(("samples", "mistakes", "bound"), [(50, 0, 0.0581551), (250, 2, 0.0249677)])
def test_holdout_bound_matches_known_values(samples, mistakes, bound):
    actual = pb.certify(predict_identity, test=make_predictions(samples, mistakes), delta=0.05)
    assert float(actual.value) == pytest.approx(bound, abs=5e-8)
    assert (actual.theorem, actual.samples, actual.mistakes, actual.useful) == (
        "test_set",
        samples,
        mistakes,
        True,
    )


def test_tried_option_applies_union_bound():
    actual = pb.certify(predict_identity, test=make_predictions(500, 20), delta="5%", tried=np.int64(100))
    assert float(actual.value) == compute_clopper_pearson(20, 500, 0.0005)
    assert "probability 0.05" in " ".join(str(actual).split())
    assert "divides delta by 100" in actual.steps[0]


def test_logistic_regression_on_breast_cancer(breast_cancer, pdflatex):
    model, train, test = breast_cancer
    actual = pb.certify(model, train=train, delta=0.05)
    assert (actual.samples, actual.mistakes) == (398, 3)
    assert actual.value == pb.risk("halfspaces(30)", samples=398, mistakes=3, delta=0.05).value < 0.30
    assert pb.certify(model, train=train, delta=0.05, tried=20).value > actual.value
    mistakes = (model.predict(test[0]) != test[1]).sum()
    assert float(pb.certify(model, test=test, delta=0.05).value) == compute_clopper_pearson(
        mistakes, 171, 0.05
    )
    assert str(pickle.loads(pickle.dumps(actual))) == str(actual)
    pdflatex(actual.latex(standalone=True))


def test_model_class_is_accepted_by_every_question(breast_cancer):
    model_class, expected_class = pb.from_model(breast_cancer[0]), "halfspaces(30)"
    for question, arguments in [
        (pb.sample_size, {"error": 0.1, "train_error": 0.01, "delta": 0.05}),
        (pb.sample_size, {"error": "eps", "delta": "delta"}),
        (pb.gap, {"samples": 10**4, "delta": 0.05}),
        (pb.failure_probability, {"samples": 10**4, "error": 0.05}),
        (pb.capacity, {"samples": 100}),
    ]:
        assert question(model_class, **arguments).value == question(expected_class, **arguments).value
    with pytest.raises(pb.NotApplicableError, match="max-margin"):
        pb.risk(model_class, samples=398, mistakes=0, delta=0.05, learner="max-margin")


def test_bound_above_baseline_reports_required_sample_size():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 20))
    y = (X[:, 0] + 0.5 * rng.normal(size=100) > 0.5).astype(int)
    actual = pb.certify(LogisticRegression().fit(X, y), train=(X, y), delta=0.05)
    assert actual.baseline == Fraction(int(y.sum()), 100)
    assert not actual.useful
    assert "not below the error of always predicting the majority class" in actual.notes[-1]
    assert f"{actual.needed:,} training examples" in actual.notes[-1]

    def compute_bound(samples):
        rate = Fraction(actual.mistakes, 100)
        return pb.risk("halfspaces(20)", samples=samples, train_error=rate, delta=0.05).value

    assert compute_bound(actual.needed) < actual.baseline < compute_bound(actual.needed * 9 // 10)


def test_model_at_baseline_has_no_required_sample_size():
    actual = pb.certify(predict_identity, test=make_predictions(100, 50), delta=0.05)
    assert actual.needed is None
    assert "would not help" in actual.notes[-1]


def test_label_and_input_containers():
    X = np.arange(30.0)[:, None]
    names = np.repeat(["ant", "bee", "cow"], 10)
    model = KNeighborsClassifier(1, algorithm="brute").fit(X, names)
    y_true = ["bee", *names[1:]]
    for y in (
        y_true,
        np.array(y_true)[:, None],
        pd.Series(y_true, dtype="category"),
        pd.DataFrame({"y": y_true}),
    ):
        for inputs in X, X.tolist(), sparse.csr_array(X):
            assert pb.certify(model, test=(inputs, y), delta=0.05).mistakes == 1
    rows = np.array([[0, 1], [1, 1], [0, 0]])
    assert pb.certify(predict_identity, test=(rows, [[0, 1], [0, 0], [0, 0]]), delta=0.05).mistakes == 1
    assert (
        pb.certify(predict_identity, test=([1.0, 0.0, 1.0], [True, False, False]), delta=0.05).mistakes == 1
    )


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (predict_identity, {}, "either test"),
        (predict_identity, {"test": ([1], [1]), "train": ([1], [1])}, "either test"),
        (predict_identity, {"test": np.ones((3, 2))}, "pair"),
        (predict_identity, {"test": ([1, 0], [1])}, "2 rows and y has 1"),
        (predict_identity, {"test": ([], [])}, "equal and positive"),
        (predict_identity, {"test": ([1, 0], [1, float("nan")])}, "in y is missing"),
        (predict_identity, {"test": ([1, None], [1, 0])}, "predictions is missing"),
        (predict_identity, {"test": ([1, 0], pd.array([1, None]))}, "in y is missing"),
        (predict_identity, {"test": ([1, 0], np.ma.array([1, 0], mask=[0, 1]))}, "in y is missing"),
        (predict_identity, {"test": ([1, 0], [[1], [0, 1]])}, "one common length"),
        (predict_identity, {"test": (np.ones((2, 0)), np.ones((2, 0)))}, "must have shape"),
        (predict_identity, {"test": (np.array(1), [1])}, "X must be"),
        (
            predict_identity,
            {"test": (pd.Series([1, 0]), pd.Series([1, 0], index=[1, 0]))},
            "different orders",
        ),
        (pd.Series.sort_values, {"test": (pd.Series([1, 0]), [0, 1])}, "different orders"),
        (predict_identity, {"train": ([1], [1]), "fixed": 3}, "names of parts"),
        (predict_identity, {"test": ([1, 0], ["1", "0"])}, "same encoding"),
        (
            predict_identity,
            {"test": ([1, -1], [True, False])},
            "labels are 0 and 1, and the predictions -1 and 1",
        ),
        (
            predict_identity,
            {"test": ([1, 0], [1.0, -1.0])},
            "labels are -1 and 1, and the predictions 0 and 1",
        ),
        (predict_identity, {"test": ([0.9, 0], [1, 0])}, "0.9 is not a label"),
        (predict_identity, {"test": ([[0, 1], [1, 0]], [1, 0])}, "shape"),
        (predict_identity, {"test": ([1], [1]), "tried": 0}, "tried"),
        (predict_identity, {"test": ([1], [1]), "tried": "n"}, "numbers"),
        (predict_identity, {"test": ([1], [1]), "delta": 95}, "delta"),
        (predict_identity, {"test": ([1], [1]), "delta": None}, "delta"),
        (predict_identity, {"test": ([1], [1]), "fixed": "a"}, "only with train"),
        ("model.pkl", {"test": ([1], [1])}, "unpickled"),
        (LogisticRegression, {"test": ([1], [1])}, "is a class"),
        (LogisticRegression(), {"test": ([[1]], [1])}, "not fitted"),
        (LinearRegression().fit([[0], [3]], [0, 1]), {"test": ([[1], [2]], [0, 1])}, "not a label"),
        (object(), {"test": ([1], [1])}, "no predict"),
        (predict_identity, {"test": ([1], [1]), "delta": 0.95}, "confidence of 0.95, pass 0.05"),
        (predict_identity, {"test": ([1], [1]), "delta": "51%"}, "at most 0.5"),
        (predict_identity, {"test": ([1], [1]), "threshold": 0.5}, "only to a PyTorch module"),
        (predict_identity, {"test": ([1], [1]), "threshold": "high"}, "finite number"),
        (predict_identity, {"test": ([1], [1]), "threshold": float("nan")}, "finite number"),
        (predict_identity, {"test": ([1], [1]), "independent_repeats": "no"}, "True or False"),
        (predict_identity, {"test": ({"a": 1}, [1])}, "X must be"),
        (predict_identity, {"test": (iter([1]), [1])}, "X must be"),
        (predict_identity, {"test": ([1], iter([1]))}, "must have shape"),
        (predict_identity, {"test": ([1], [{"a": 1}])}, "must be a scalar"),
        (predict_identity, {"train": ([1], [1]), "fixed": np.array(3)}, "names of parts"),
        (predict_identity, {"train": ([1], [1]), "fixed": sparse.eye(2)}, "names of parts"),
        (lambda X: X["age"], {"test": (pd.DataFrame({"a": [1]}), [1])}, "KeyError"),
        (lambda X: None, {"test": ([1], [1])}, "must have shape"),
        (Pipeline([]), {"train": ([[1]], [1])}, "cannot be analyzed"),
    ],
)
def test_invalid_arguments_raise_input_error(model, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.certify(model, **{"delta": 0.05} | options)


@pytest.mark.parametrize("library", ["sklearn", "torch"])
def test_missing_library_error_gives_install_command(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(pb.MissingExtraError, match=rf"pip install \"pacbounds\[{library}\]\""):
        pb.from_model(type("Model", (), {"__module__": f"{library}.models"})())


@pytest.fixture
def write_table(tmp_path):
    def write_file(text):
        (tmp_path / "predictions.csv").write_bytes(text.encode())
        return tmp_path / "predictions.csv"

    return write_file


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("y,y_hat\n", "{},{}\n"),
        ("\ufeffid;Y_hat;Y\r\n", "7;{1};{0}\r\n"),
        ("Run 4\n\ny\tnote\ty_hat\n", "{}\tx\t{}.0\n"),
        ('"y","y_hat"\n', '"class {}", class {}\n'),
    ],
)
def test_common_file_formats(cli, write_table, header, row):
    predictions, y_true = make_predictions(250, 2)
    actual = cli(
        "certify",
        write_table(header + "".join(map(row.format, y_true, predictions, strict=True))),
        *COLUMNS,
        "--json",
    ).json()
    assert (actual["samples"], actual["mistakes"], actual["baseline"]) == (250, 2, "0.5")
    assert float(actual["value"]) == compute_clopper_pearson(2, 250, 0.05)


def test_encoding_option(cli, tmp_path):
    (file := tmp_path / "export.csv").write_text("y,y_hat\nété,été\nhiver,été\n", encoding="utf-16")
    assert cli("certify", file, *COLUMNS, "--encoding", "utf-16", "--json").json()["mistakes"] == 1


def test_booleans_match_ones_and_zeros(cli, write_table):
    actual = cli(
        "certify", write_table("y,y_hat\n1,True\n0,False\n0,True\n1.0,True\n"), *COLUMNS, "--json"
    ).json()
    assert (actual["samples"], actual["mistakes"]) == (4, 1)


def test_missing_marker_among_text_labels_is_reported_as_class(cli, write_table):
    actual = cli("certify", write_table("y,y_hat\nEU,EU\nNA,NA\n"), *COLUMNS, "--json").json()
    assert actual["mistakes"] == 0
    assert "'NA' is a class" in actual["assumptions"][-1]


def test_command_options(cli, write_table, pdflatex):
    file = write_table("y,y_hat\n" + "a,a\nb,b\n" * 200 + "a,$`\\x^`_{\n")
    tried_result = cli("certify", file, *COLUMNS, "--tried", 10, "--json").json()
    assert float(tried_result["value"]) == compute_clopper_pearson(1, 401, 0.005)
    assert "never a true label" in tried_result["notes"][0]
    pdflatex(cli("certify", file, *COLUMNS, "--standalone").out)
    assert "predicts two labels" in cli("certify", file, *COLUMNS, "--trained", "halfspaces(3)").err
    trained_result = cli("certify", file, *COLUMNS, "--trained", "relu_net([2, 2, 3])", "--json").json()
    assert (
        trained_result["value"]
        == pb.risk("relu_net([2, 2, 3])", samples=401, mistakes=1, delta=0.05).get_json_value()
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("y,guess\n1,1\n", (), "no column 'y_hat'"),
        ("y,y_hat\n1,1\n0,\n", (), "line 3"),
        ("y,y_hat\n1,0.93\n0,0.2\n", (), "0.93 is not a label"),
        ("y,y_hat\n1,yes\n0,no\n", (), "same encoding"),
        ("y,y_hat\n1,1\n0,-1\n", (), "same encoding"),
        ("y,y_hat\n1,1\n0,0\ny,y_hat\n1,1\n0,0\n", (), "line 4 repeats the header"),
        ("y,y_hat\n1,1\n\ufeffy,y_hat\n1,1\n", (), "line 3 repeats the header"),
        ("y,y_hat\ny,y\nn,n\ny,y_hat\nn,n\n", (), "line 4 repeats the header"),
        ("y,y_hat\n1,True\nNA,NA\n0,False\n", (), "'NA' is a missing value"),
        ("y,y_hat\nTRUE,TRUE\nNA,NA\nFALSE,FALSE\n", (), "'NA' is a missing value"),
        ("y,y_hat\nclass,class\n1,1\n0,0\n", (), "line 2: 'class' may be a unit"),
        ("id,y,y_hat\na,1,1\nb,1,1\nTotal,2,2\n", (), "line 4: 'Total' may mark a summary"),
        ('id,y,y_hat\n"a",1,1\n"b",1,1\nTotal,2,2\n\n', (), "line 4: 'Total' may mark a summary"),
        ("y,y_hat\n1,1\n", ("--prediction", "Y"), "same column"),
        ("y,y_hat\n1,1\n", ("--trained", "vc(d)"), "numbers"),
        ("y,y_hat\n1,1\n", ("--delta", "0.95"), "pass 0.05"),
    ],
)
def test_invalid_files_exit_with_status_2(cli, write_table, text, options, message):
    run = cli("certify", write_table(text), *COLUMNS, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_command_imports_no_model_library(write_table):
    script = (
        "import sys; from pacbounds.cli.app import run; run(sys.argv[1:]);"
        "sys.exit(len({'sklearn', 'torch', 'scipy', 'pandas'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "certify", write_table("y,y_hat\n1,1\n0,0\n"), *COLUMNS]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stdout[:8]) == (0, "error <=")
