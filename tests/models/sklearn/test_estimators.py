"""scikit-learn models: their hypothesis classes, the unsupported ones, and soundness on random labels."""

import math
import pickle
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron, RidgeClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    SplineTransformer,
    StandardScaler,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators

import pacbounds as pb
from pacbounds import classes
from pacbounds.models.sklearn import estimators, parameters, transformers

pytestmark = pytest.mark.filterwarnings("ignore")
ESTIMATOR_TYPES = dict(all_estimators())
Logistic, Tree = LogisticRegression, DecisionTreeClassifier


def make_random_data(rows=60, inputs=4, labels=2, seed=0):
    """Labels that are independent of the inputs, so that every classifier has error 1 - 1/labels."""
    rng = np.random.default_rng(seed)
    return rng.uniform(size=(rows, inputs)), rng.integers(labels, size=rows)


def fit_and_analyze_model(model, **shape):
    return pb.from_model(clone(model).fit(*make_random_data(**shape)))


def make_logistic_pipeline(*parts):
    return make_pipeline(*parts, Logistic())


@pytest.mark.parametrize(
    ("model", "inputs", "dimension"),
    [
        (Logistic(), 30, 31),
        (Perceptron(fit_intercept=False), 5, 5),
        (make_logistic_pipeline(PolynomialFeatures(2)), 2, 6),
        (make_logistic_pipeline(PolynomialFeatures(4)), 2, 15),
        (make_logistic_pipeline(PolynomialFeatures(2, include_bias=False)), 2, 6),
        (make_logistic_pipeline(PolynomialFeatures(2, interaction_only=True)), 3, 7),
        (make_logistic_pipeline(StandardScaler(), PolynomialFeatures(2), StandardScaler()), 2, 6),
        (SVC(kernel="linear"), 3, 4),
        (SVC(kernel="poly", degree=2, coef0=1), 2, 6),
        (Tree(max_depth=1), 2, 3),
        (Tree(max_leaf_nodes=2), 30, 7),
        (make_pipeline(StandardScaler(), Tree(max_depth=1)), 30, 7),
        (MLPClassifier((9, 9), activation="identity", max_iter=2), 4, 5),
        (Pipeline([("a", "passthrough"), ("b", make_logistic_pipeline(FunctionTransformer()))]), 4, 5),
    ],
)
def test_exact_dimensions(model, inputs, dimension):
    assert fit_and_analyze_model(model, inputs=inputs).vc == (dimension, dimension)


@pytest.mark.parametrize(
    ("model", "upper"),
    [
        (make_pipeline(StandardScaler(), Perceptron(fit_intercept=False)), 11),
        (make_logistic_pipeline(PCA(2)), 11),
        (make_logistic_pipeline(LinearDiscriminantAnalysis()), 11),
        (make_logistic_pipeline(SelectKBest(k=2)), 11),
        (make_logistic_pipeline(PCA(2), PolynomialFeatures(3)), comb(13, 3)),
        (make_logistic_pipeline(RBFSampler(gamma=0.5, n_components=7, random_state=0)), 8),
        (make_logistic_pipeline(RBFSampler(gamma=0.5, n_components=70, random_state=0), PCA(2)), 71),
        (make_logistic_pipeline(SimpleImputer()), 21),
        (make_logistic_pipeline(FeatureUnion([("a", "drop"), ("b", PCA(1))])), 11),
        (make_logistic_pipeline(FeatureUnion([("a", PCA(1)), ("b", FunctionTransformer(np.log1p))])), 21),
        (make_pipeline(PCA(1), Tree(max_depth=1)), 11),
        (make_pipeline(SelectKBest(k=1), Tree(max_depth=1)), 6),
        (GaussianNB(), 21),
        (make_pipeline(PCA(2), GaussianNB()), comb(12, 2)),
        (
            GridSearchCV(
                make_logistic_pipeline(PCA()),
                {"pca__n_components": [1, 2], "logisticregression__alpha": [1, 2]},
                cv=2,
            ),
            11,
        ),
    ],
)
def test_fitted_steps_count_their_input_dimension(model, upper):
    actual = fit_and_analyze_model(model, inputs=10).vc
    assert actual.lower <= actual.upper == upper


def test_mlp_is_relu_net_on_raw_inputs():
    actual = fit_and_analyze_model(make_pipeline(PCA(3), MLPClassifier((16, 8), max_iter=2)), inputs=30)
    assert actual.vc.upper == classes.relu_net([30, 16, 8, 1]).vc.upper
    assert [layer.weights for layer in actual.layers] == [0, 496, 136, 9]


def test_multiclass_growth():
    scores, votes = (
        fit_and_analyze_model(Logistic(), inputs=2, labels=4),
        fit_and_analyze_model(SVC(kernel="linear"), inputs=2, labels=4),
    )
    assert scores.growth(200) == sum(comb(600, i) for i in range(10))
    assert votes.growth(200) == (2 * sum(comb(199, i) for i in range(3))) ** 6
    assert not scores.binary
    assert not votes.binary


def test_data_frame_columns():
    X, y = make_random_data(inputs=3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(town=np.resize(["x", "y", "z"], len(X)))
    parts = [
        ("n", StandardScaler(), ["a", "b"]),
        ("t", OneHotEncoder(categories=[["x", "y", "z"]]), ["town"]),
    ]
    assert pb.from_model(make_logistic_pipeline(ColumnTransformer(parts)).fit(frame, y)).vc.upper == 6
    model = make_logistic_pipeline(ColumnTransformer(parts, remainder="passthrough")).fit(frame, y)
    assert pb.from_model(model).vc.upper == 7
    assert pb.certify(model, train=(frame, pd.Series(y)), delta=0.05).value >= 0.5


def test_step_fitted_on_other_data_can_be_declared_fixed():
    frozen_step = FrozenEstimator(KMeans(3, random_state=0).fit(make_random_data(seed=1)[0]))
    model = Pipeline([("centres", frozen_step), ("last", Logistic())]).fit(*make_random_data())
    with pytest.raises(pb.UnsupportedModelError, match=r"fixed=\['centres'\]"):
        pb.from_model(model)
    actual = pb.from_model(model, fixed="centres")
    assert actual.vc.upper == 4
    assert "centres" in actual.assumes[1]
    with pytest.raises(pb.InputError, match="did you mean centres"):
        pb.from_model(
            Pipeline([("centres", PCA()), ("last", Logistic())]).fit(*make_random_data()), fixed="centre"
        )


class Squares(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.c_[X, X**2]


@pytest.mark.parametrize(
    "step",
    [
        Squares(),
        FunctionTransformer(Squares().transform),
        FunctionTransformer(Squares().transform, feature_names_out="one-to-one"),
        make_pipeline(FunctionTransformer(np.sqrt), Squares()),
        ColumnTransformer([("a", Squares(), [0, 1, 2, 3])]),
    ],
)
def test_any_step_can_be_declared_fixed(step):
    """Each step outputs eight features, whatever it reports."""
    model = Pipeline([("own", step), ("none", "passthrough"), ("last", Logistic())]).fit(*make_random_data())
    assert pb.from_model(model, fixed="own").vc == (1, 9)
    with pytest.raises(pb.UnsupportedModelError, match=r"Squares|FunctionTransformer"):
        pb.from_model(model)


class Misnamed(OneToOneFeatureMixin, Squares):
    """It reports four features, and outputs eight."""

    def fit(self, X, y=None):
        self.n_features_in_ = X.shape[1]
        return self


class Unnamed(Squares):
    def get_feature_names_out(self, input_features=None):
        return input_features


@pytest.mark.parametrize(
    "last",
    [
        make_logistic_pipeline("passthrough"),
        make_logistic_pipeline(FeatureUnion([("a", "drop"), ("b", StandardScaler())])),
        GridSearchCV(Pipeline([("scale", None), ("fit", Logistic())]), {"fit__alpha": [1, 2]}, cv=2),
    ],
)
def test_fixed_step_is_counted_by_input_count_of_next_step(last):
    model = Pipeline([("own", Misnamed()), ("last", last)]).fit(*make_random_data())
    assert pb.from_model(model, fixed="own").vc == (1, 9)


def test_union_feature_names_must_total_output_count():
    def analyze_union(part):
        model = make_logistic_pipeline(
            FeatureUnion([("own", part), ("log", FunctionTransformer(np.log1p))])
        ).fit(*make_random_data())
        return pb.from_model(model, fixed="featureunion__own")

    assert analyze_union(FrozenEstimator(KMeans(3).fit(make_random_data(seed=1)[0]))).vc.upper == 3 + 4 + 1
    for part in Misnamed(), Unnamed(), Squares():
        with pytest.raises(pb.UnsupportedModelError, match="'featureunion__own' cannot be counted"):
            analyze_union(part)


def test_fixed_steps_may_output_text():
    X, y = make_random_data()
    frame = pd.DataFrame({"text": np.where(y, "Good film", "Bad film"), "a": X[:, 0]})
    lowercase = FunctionTransformer(lambda frame: frame.assign(text=frame.text.str.lower()))
    vectorizer = HashingVectorizer(n_features=16, alternate_sign=False)
    model = make_logistic_pipeline(FunctionTransformer(lambda texts: texts.str.lower()), vectorizer).fit(
        frame.text, y
    )
    assert pb.from_model(model, fixed=["functiontransformer", "hashingvectorizer"]).vc.upper == 17
    # No word is kept here, but any could have been.
    parts = [
        ("t", Pipeline([("words", vectorizer), ("pick", SelectKBest(k=0))]), "text"),
        ("n", PCA(), ["a"]),
    ]
    model = make_logistic_pipeline(lowercase, ColumnTransformer(parts)).fit(frame, y)
    assert pb.from_model(model, fixed=["functiontransformer", "columntransformer__t__words"]).vc.upper == 18


def test_text_with_fixed_vectorizer():
    X, y = make_random_data()
    texts = np.where(y, "good film", "bad film")
    model = Pipeline([("words", HashingVectorizer(n_features=16)), ("last", Logistic())]).fit(texts, y)
    actual = pb.certify(model, train=(texts, y), delta=0.05, fixed="words", independent_repeats=True)
    assert actual.value == pb.risk("halfspaces(16)", samples=60, mistakes=0, delta=0.05).value
    with pytest.raises(pb.UnsupportedModelError, match=r"fixed=\['words'\]"):
        pb.from_model(model)
    parts = [("words", CountVectorizer(vocabulary=["good", "bad"]), "text"), ("n", StandardScaler(), ["a"])]
    model = make_logistic_pipeline(ColumnTransformer(parts)).fit(
        pd.DataFrame({"text": texts, "a": X[:, 0]}), y
    )
    assert pb.from_model(model, fixed="columntransformer__words").vc.upper == 4


def test_empty_selector_still_counts_its_inputs():
    parts = [("none", SelectKBest(k=0), [0, 1, 2]), ("one", "passthrough", [3])]
    assert fit_and_analyze_model(make_logistic_pipeline(ColumnTransformer(parts))).vc.upper == 5


@pytest.mark.parametrize("part", ["passthrough", StandardScaler(), PolynomialFeatures(1)], ids=str)
def test_duplicate_column_does_not_raise_lower_bound(part):
    """All three are the first column, and thresholds on a line shatter two points."""
    assert (
        fit_and_analyze_model(
            make_logistic_pipeline(ColumnTransformer([("same", part, [0, 0, -4])]))
        ).vc.lower
        <= 2
    )


def test_sparse_rejects_mixed_features():
    """One weight after LDA reaches every halfspace. After a scaler, it reaches one input."""
    with pytest.raises(pb.InputError, match="mixtures"):
        classes.sparse(fit_and_analyze_model(make_logistic_pipeline(LinearDiscriminantAnalysis())), 2)
    assert (
        classes.sparse(fit_and_analyze_model(make_logistic_pipeline(StandardScaler())), 2).growth(100)
        == 4 * 2 * 100
    )


class LogisticSubclass(LogisticRegression):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LogisticSubclass(), "LogisticSubclass"),
        (KNeighborsClassifier(), "KNeighborsClassifier"),
        (RandomForestClassifier(2, max_depth=2), "RandomForestClassifier"),
        (LinearRegression(), "LinearRegression"),
        (SVC(), "'rbf'"),
        (OneVsOneClassifier(Tree(max_depth=1)), "DecisionTreeClassifier"),
        (OneVsRestClassifier(GaussianNB()), "GaussianNB"),
        (NearestCentroid(metric="manhattan"), "manhattan"),
        (Tree(), "max_leaf_nodes"),
        (Tree(min_samples_leaf=20, ccp_alpha=0.1), "max_leaf_nodes"),
        (MLPClassifier(activation="tanh", max_iter=2), "tanh"),
        (make_logistic_pipeline(Nystroem(n_components=3)), "Nystroem"),
        (make_logistic_pipeline(RBFSampler(gamma="scale", random_state=0)), "RBFSampler.*scale"),
        (make_logistic_pipeline(RBFSampler(gamma=1)), "random_state"),
        (
            make_logistic_pipeline(StandardScaler(), RBFSampler(gamma=1, random_state=0)),
            "RBFSampler comes after a fitted",
        ),
        (make_logistic_pipeline(SelectKBest(k=1), FunctionTransformer(np.sin)), "comes after a fitted"),
        (make_pipeline(PCA(2), BernoulliNB()), "comes after a fitted"),
        (make_logistic_pipeline(SplineTransformer()), "SplineTransformer"),
        (make_logistic_pipeline(KBinsDiscretizer()), "KBinsDiscretizer"),
        (make_logistic_pipeline(OneHotEncoder()), "OneHotEncoder"),
        (make_logistic_pipeline(MinMaxScaler(clip=True)), "clip"),
        (make_logistic_pipeline(FunctionTransformer(lambda X: X)), "FunctionTransformer"),
        (
            make_logistic_pipeline(ColumnTransformer([("a", "passthrough", lambda X: [0])])),
            "selects the columns",
        ),
        (GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=2), "max_depth.*tried=3"),
        (GridSearchCV(Pipeline([("C", Logistic())]), {"C": [Logistic(), Tree()]}, cv=2), "tried=2"),
    ],
)
def test_unsupported_model_error_names_cause_and_suggests_test_set(model, message):
    data = make_random_data(labels=3)
    model.fit(*data)
    with pytest.raises(pb.UnsupportedModelError, match=f"{message}.*test set"):
        pb.certify(model, train=data, delta=0.05)


@pytest.mark.parametrize("categorical", [[0], [True], ["city"], "from_dtype"])
def test_categorical_split_is_unsupported(categorical):
    X, y = pd.DataFrame({"city": pd.Categorical(range(250))}), make_random_data(rows=250)[1]
    stump = Tree(max_depth=1, categorical_features=categorical).fit(X, y)
    assert stump.score(X, y) == 1
    with pytest.raises(pb.UnsupportedModelError, match="categorical_features"):
        pb.certify(stump, train=(X, y), delta=0.05)


def test_unknown_parameter_must_have_its_default(monkeypatch):
    monkeypatch.setitem(parameters.KNOWN_PARAMETERS, "StandardScaler", "copy with_mean")
    assert fit_and_analyze_model(make_logistic_pipeline(StandardScaler())).vc.upper == 5
    with pytest.raises(pb.UnsupportedModelError, match="with_std of StandardScaler"):
        fit_and_analyze_model(make_logistic_pipeline(StandardScaler(with_std=False)))


def test_every_supported_estimator_has_its_parameters_listed():
    assert {*estimators.ANALYZERS, *estimators.WRAPPERS, *STEPS} <= parameters.KNOWN_PARAMETERS.keys()


def test_fitted_state_that_contradicts_parameters():
    X, y = make_random_data()
    with pytest.raises(pb.InputError, match="not fitted"):
        pb.from_model(Logistic())
    with pytest.raises(pb.InputError, match="fit it again"):
        pb.from_model(Tree().fit(X, y).set_params(max_depth=1))
    assert pb.from_model(Logistic().fit(X, y).set_params(fit_intercept=False)).vc.upper == 5
    patched_model = Logistic().fit(X, y)
    patched_model.predict = lambda X: y
    with pytest.raises(pb.UnsupportedModelError):
        pb.from_model(patched_model)
    for model in RidgeClassifier(), Tree(max_depth=1), OneVsRestClassifier(Logistic()):
        with pytest.raises(pb.UnsupportedModelError, match="multi-output"):
            pb.from_model(model.fit(X, np.c_[y, 1 - y, y]))


def test_replaced_method_is_unsupported(monkeypatch):
    X, y = make_random_data(rows=300)
    net = MLPClassifier((1,), max_iter=1).fit(X, y)
    net._forward_pass_fast = lambda X, check_input=True: y[:, None].astype(float)
    line = Logistic().fit(X, y)
    monkeypatch.setattr(Logistic, "predict", lambda self, X: y)
    for model in net, line:
        assert model.score(X, y) == 1
        with pytest.raises(pb.UnsupportedModelError, match="not an unmodified"):
            pb.certify(model, train=(X, y), delta=0.05)


@pytest.mark.parametrize("model", [OneVsOneClassifier(Logistic()), SVC(kernel="linear", break_ties=True)])
def test_votes_with_ties_broken_by_scores(model):
    """Six pairs of five weights each, and for each pair a vote and a comparison of summed scores."""
    actual = fit_and_analyze_model(model, labels=4)
    assert actual.weights == 30
    assert actual.growth(1000) == sum(math.comb(12 * 1000, i) for i in range(31))
    assert fit_and_analyze_model(model).vc == (5, 5)


def test_constant_imputation_is_fixed_map():
    assert (
        fit_and_analyze_model(
            make_logistic_pipeline(SimpleImputer(strategy="constant"), Binarizer())
        ).vc.upper
        == 5
    )
    assert (
        fit_and_analyze_model(
            make_logistic_pipeline(SimpleImputer(strategy="constant", add_indicator=True))
        ).vc.upper
        == 9
    )
    X, y = make_random_data()
    X[:, 0] = np.nan
    dropping_pipeline = make_logistic_pipeline(SimpleImputer(strategy="constant")).fit(X, y)
    if dropping_pipeline[-1].n_features_in_ < 4:  # Older versions keep the column.
        with pytest.raises(pb.UnsupportedModelError, match="keep_empty_features"):
            pb.from_model(dropping_pipeline)


def test_search_may_not_select_width_of_fixed_step():
    model = make_logistic_pipeline(SelectKBest(lambda X, y: np.arange(4.0), k=2))
    search = GridSearchCV(model, {"logisticregression__alpha": [1, 2]}, cv=2).fit(*make_random_data())
    assert pb.from_model(search, fixed="selectkbest").vc.upper == 3
    search = GridSearchCV(model, {"selectkbest__k": [1, 3]}, cv=2).fit(*make_random_data())
    with pytest.raises(pb.UnsupportedModelError, match="selected selectkbest__k"):
        pb.from_model(search, fixed="selectkbest")


@pytest.mark.parametrize("model", [RidgeClassifier(positive=True), Tree(max_depth=1, monotonic_cst=[1])])
def test_monotone_classifier_on_line_shatters_no_pair(model):
    assert fit_and_analyze_model(model, inputs=1).vc.lower <= 1


def test_interaction_term_has_no_free_inputs():
    """However it is scaled, this is a cubic in one feature, with four weights."""
    product = PolynomialFeatures((2, 2), interaction_only=True, include_bias=False)
    model = make_pipeline(StandardScaler(with_mean=False), product, SVC(kernel="poly", degree=3, coef0=1))
    assert fit_and_analyze_model(model, inputs=2).vc.lower <= 4


def test_single_valued_search_parameter_is_not_varied():
    assert (
        fit_and_analyze_model(GridSearchCV(SVC(), {"kernel": ["linear"], "C": [1, 10]}, cv=2)).vc.upper == 5
    )
    search = GridSearchCV(Tree(), {"max_depth": np.array([1]), "ccp_alpha": [0, 0.1]}, cv=2).fit(
        *make_random_data()
    )
    assert pb.from_model(pickle.loads(pickle.dumps(search))).vc.upper == 4
    with pytest.raises(pb.UnsupportedModelError, match="selected degree"):
        fit_and_analyze_model(GridSearchCV(SVC(kernel="poly"), [{"degree": [1]}, {"C": [1]}], cv=2))


@pytest.mark.parametrize("search", [HalvingGridSearchCV, HalvingRandomSearchCV])
def test_halving_search_counts_eliminated_candidates(search):
    """Four candidates in the first round, and one in the second."""
    rounds = {"factor": 4, "min_resources": 50, "cv": 2, "random_state": 0}
    with pytest.raises(pb.UnsupportedModelError, match=r"selected max_depth.*tried=5"):
        fit_and_analyze_model(search(Tree(), {"max_depth": [1, 2, 3, 4]}, **rounds), rows=200)
    assert (
        fit_and_analyze_model(search(Logistic(), {"alpha": [1, 2, 3, 4]}, **rounds), rows=200).vc.upper == 5
    )


def test_custom_threshold_counts_as_bias():
    unbiased_model = Logistic(fit_intercept=False)
    assert fit_and_analyze_model(unbiased_model).vc.upper == 4
    assert fit_and_analyze_model(TunedThresholdClassifierCV(unbiased_model, cv=2)).vc.upper == 5
    assert (
        fit_and_analyze_model(
            FixedThresholdClassifier(make_pipeline(PolynomialFeatures(2), unbiased_model))
        ).vc.upper
        == 15
    )
    assert (
        fit_and_analyze_model(
            GridSearchCV(FixedThresholdClassifier(unbiased_model), {"threshold": [0.3, 0.5]}, cv=2)
        ).vc.upper
        == 5
    )
    frozen_model = FrozenEstimator(TunedThresholdClassifierCV(unbiased_model, cv=2).fit(*make_random_data()))
    assert pb.from_model(frozen_model).vc.upper == 5
    with pytest.raises(pb.UnsupportedModelError, match="custom threshold"):
        fit_and_analyze_model(FixedThresholdClassifier(OneVsRestClassifier(unbiased_model)))
    X, y = make_random_data()
    X[3, 1] = np.nan
    with pytest.raises(pb.UnsupportedModelError, match="missing"):
        pb.certify(FixedThresholdClassifier(Tree(max_depth=1)).fit(X, y), train=(X, y), delta=0.05)


@pytest.mark.parametrize("flag", [True, np.True_])
def test_threshold_on_svm_probability_is_unsupported(flag):
    """libsvm finds the probability by an iteration that stops early, so it is not monotone in the score."""
    with pytest.raises(pb.UnsupportedModelError, match="custom threshold"):
        fit_and_analyze_model(FixedThresholdClassifier(SVC(kernel="linear", probability=flag)))


def test_tree_is_not_certified_on_missing_values():
    X, y = make_random_data()
    X[3, 1] = np.nan
    with pytest.raises(pb.UnsupportedModelError, match="missing"):
        pb.certify(Tree(max_depth=1).fit(X, y), train=(X, y), delta=0.05)
    imputing_pipeline = make_pipeline(SimpleImputer(), Tree(max_depth=1)).fit(X, y)
    assert pb.certify(imputing_pipeline, train=(X, y), delta=0.05).value >= 0.5


@pytest.mark.parametrize("convert", [lambda X: X.astype(str), lambda X: pd.DataFrame(X, dtype="Float64")])
def test_missing_values_are_detected_as_the_tree_converts_them(convert):
    """With a missing value, stumps shatter three points on one feature, where they otherwise shatter two."""
    with pd.option_context("future.distinguish_nan_and_na", True):
        X = convert(np.array([[0, 0], [1, 0], [np.nan, 0]]))
        for y in [0, 0, 1], [0, 1, 0], [1, 0, 0]:
            stump = Tree(max_depth=1).fit(X, y)
            assert stump.score(X, y) == 1
        with pytest.raises(pb.UnsupportedModelError, match="missing"):
            pb.certify(stump, train=(X, y), delta=0.05)


@pytest.mark.parametrize("classifier", [Logistic(), Tree(max_depth=1), GaussianNB()], ids=str)
@pytest.mark.parametrize("options", [{}, {"handle_unknown": "use_encoded_value", "unknown_value": -1}])
def test_ordinal_encoder_counts_at_one_hot_width(classifier, options):
    y = make_random_data(rows=300)[1]
    X = np.arange(300).astype(str).astype(object)[:, None]
    encoder = OrdinalEncoder(categories=[X[np.argsort(y), 0].tolist()], **options)
    model = make_pipeline(encoder, classifier).fit(X, y)
    assert model.score(X, y) > 0.9
    assert pb.certify(model, train=(X, y), delta=0.05).value >= 0.5
    assert pb.from_model(model, fixed="ordinalencoder").vc.upper <= 3
    if isinstance(classifier, Logistic):
        assert pb.from_model(model).vc.upper == 301 + bool(options)


@pytest.mark.parametrize(("inputs", "kept"), [(3000, 5), (6000, 3000)])
def test_columns_selected_outside_column_transformer_get_union_bound(inputs, kept):
    X, y = make_random_data(rows=100, inputs=inputs)
    columns = np.argsort(-abs((y - y.mean()) @ X))[:kept].tolist()
    model = make_logistic_pipeline(ColumnTransformer([("best", "passthrough", columns)])).fit(X, y)
    assert pb.from_model(model).union_bound_factor == comb(inputs, kept)
    bound = pb.certify(model, train=(X, y), delta=0.05)
    assert bound.value >= 0.5
    assert f"keeps {kept:,} of {inputs:,} columns" in bound.notes[-2]
    assert pb.from_model(model, fixed="columntransformer__remainder").union_bound_factor == 1


def test_transformer_weights_count_as_fitted():
    weighted_union = FeatureUnion([("a", FunctionTransformer(np.sqrt))], transformer_weights={"a": 0.37})
    with pytest.raises(pb.UnsupportedModelError, match="Binarizer comes after a fitted"):
        fit_and_analyze_model(make_logistic_pipeline(weighted_union, Binarizer()))


def test_assumptions_name_preprocessing_outside_model():
    X, y = make_random_data(rows=200, inputs=190)
    projected_inputs = LinearDiscriminantAnalysis().fit_transform(X, y)
    model = Logistic().fit(projected_inputs, y)
    assert "preprocessing outside the model" in pb.from_model(model).assumes[0]
    for argument in "train", "test":
        assumptions = pb.certify(model, delta=0.05, **{argument: (projected_inputs, y)}).assumptions
        assert any("preprocessing" in assumption for assumption in assumptions)


def test_unfitted_step_raises_pacbounds_error():
    with pytest.raises(pb.InputError, match="all its parts are fitted"):
        pb.from_model(
            make_pipeline(
                StandardScaler().fit(make_random_data()[0]),
                PolynomialFeatures(),
                Logistic().fit(*make_random_data()),
            )
        )


def test_lda_before_logistic_regression_on_random_labels():
    data = make_random_data(rows=200, inputs=190)
    model = make_logistic_pipeline(LinearDiscriminantAnalysis()).fit(*data)
    actual = pb.certify(model, train=data, delta=0.05)
    assert pb.risk("halfspaces(1)", samples=200, mistakes=actual.mistakes, delta=0.05).value < 0.2
    assert actual.value >= 0.5


OPTIONS = {
    "AdditiveChi2Sampler": {},
    "BernoulliNB": {"binarize": 0.5},
    "Binarizer": {"threshold": 0.5},
    "CCA": {"n_components": 1},
    "DecisionTreeClassifier": {"max_leaf_nodes": 20},
    "ExtraTreeClassifier": {"max_depth": 9},
    "FactorAnalysis": {"n_components": 20, "max_iter": 3},
    "FastICA": {"max_iter": 3},
    "FunctionTransformer": {"func": np.sqrt},
    "GaussianRandomProjection": {"n_components": 60, "random_state": 0},
    "GenericUnivariateSelect": {"mode": "k_best", "param": 5},
    "LogisticRegressionCV": {"alphas": [1e-4], "cv": 2},
    "MLPClassifier": {"hidden_layer_sizes": (5,), "solver": "lbfgs"},
    "NeighborhoodComponentsAnalysis": {"n_components": 1, "max_iter": 10},
    "NuSVC": {"kernel": "poly", "nu": 0.2},
    "OneHotEncoder": {"categories": [[0.0, 1.0]] * 50},
    "OneVsOneClassifier": {"estimator": RidgeClassifier(1e-6)},
    "OneVsRestClassifier": {"estimator": RidgeClassifier(1e-6)},
    "OrdinalEncoder": {"categories": [[0.0, 1.0]] * 50},
    "PLSCanonical": {"n_components": 1},
    "PLSSVD": {"n_components": 1},
    "QuadraticDiscriminantAnalysis": {"solver": "eigen", "shrinkage": 0.1},
    "RBFSampler": {"gamma": 1, "random_state": 0},
    "RFE": {"estimator": RidgeClassifier(), "step": 10},
    "RFECV": {"estimator": RidgeClassifier(), "step": 20, "cv": 2},
    "SVC": {"kernel": "linear", "C": 1e3},
    "SelectFdr": {"alpha": 1},
    "SelectFpr": {"alpha": 0.5},
    "SelectFromModel": {"estimator": RidgeClassifier()},
    "SelectFwe": {"alpha": 1, "score_func": lambda X, y: (np.ones(50), np.zeros(50))},
    "SequentialFeatureSelector": {"estimator": GaussianNB(), "n_features_to_select": 1, "cv": 2},
    "SimpleImputer": {"strategy": "constant"},
    "SkewedChi2Sampler": {"random_state": 0},
    "SparseRandomProjection": {"n_components": 60},
    "SplineTransformer": {"knots": np.tile([[0], [0.5], [1]], 50)},
}
STEPS = sorted(
    {*transformers.SCALERS, *transformers.SELECTORS, *transformers.PROJECTIONS, *transformers.FIXED_MAPS}
)
STEPS += ["PolynomialFeatures"]


def make_estimator(kind):
    model = ESTIMATOR_TYPES[kind](**OPTIONS.get(kind, {}))
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def assert_chance_level_bound(model, labels, two_valued=False):
    """Wide data, which most models fit perfectly: an underestimated capacity would give a false bound."""
    X, y = make_random_data(rows=60, inputs=50, labels=labels)
    X = X.round() if two_valued else X
    assert pb.certify(model.fit(X, y), train=(X, y), delta=0.05).value >= 1 - 1 / labels


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("kind", estimators.ANALYZERS)
def test_no_classifier_is_certified_on_random_labels(kind, labels):
    assert_chance_level_bound(make_estimator(kind), labels)


@pytest.mark.parametrize("kind", STEPS)
def test_no_step_is_certified_on_random_labels(kind):
    step = make_estimator(kind)
    if kind in ("CCA", "PLSCanonical", "PLSRegression", "PLSSVD"):
        # Their fit_transform returns the targets too, so a pipeline can only be put together afterwards.
        X, y = make_random_data(rows=60, inputs=50)
        final_estimator = RidgeClassifier().fit(step.fit(X, y).transform(X), y)
        assert pb.certify(make_pipeline(step, final_estimator), train=(X, y), delta=0.05).value >= 0.5
    else:
        assert_chance_level_bound(make_pipeline(step, RidgeClassifier(1e-6)), 2, "Encoder" in kind)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(LinearDiscriminantAnalysis(), Tree(max_depth=1)),
        make_pipeline(LinearDiscriminantAnalysis(), Tree(max_depth=2)),
        make_pipeline(LinearDiscriminantAnalysis(), GaussianNB()),
        make_pipeline(LinearDiscriminantAnalysis(), MLPClassifier((1,), solver="lbfgs")),
        make_logistic_pipeline(LinearDiscriminantAnalysis(), PolynomialFeatures(2)),
        make_logistic_pipeline(SimpleImputer()),
        TunedThresholdClassifierCV(make_logistic_pipeline(LinearDiscriminantAnalysis()), cv=2),
        FixedThresholdClassifier(Tree(max_leaf_nodes=30), threshold=0.3),
        make_logistic_pipeline(FeatureUnion([("a", LinearDiscriminantAnalysis()), ("b", "drop")])),
        make_logistic_pipeline(ColumnTransformer([("a", LinearDiscriminantAnalysis(), slice(0, 50))])),
        GridSearchCV(
            make_logistic_pipeline(LinearDiscriminantAnalysis()), {"logisticregression__alpha": [1, 9]}, cv=2
        ),
    ],
)
def test_no_composition_is_certified_on_random_labels(model):
    assert_chance_level_bound(model, 2)


@pytest.mark.parametrize("kind", [*transformers.SCALERS, *transformers.SELECTORS, *transformers.PROJECTIONS])
def test_steps_listed_as_affine_are_affine(kind):
    X, y = make_random_data(rows=60, inputs=50)
    first_inputs, second = np.random.default_rng(1).normal(0, 3, (2, 5, 50))
    transform = make_estimator(kind).fit(X, y).transform
    assert np.allclose(
        transform(3 * first_inputs - 2 * second), 3 * transform(first_inputs) - 2 * transform(second)
    )


@pytest.mark.parametrize("kind", transformers.FIXED_MAPS)
def test_maps_listed_as_fixed_are_independent_of_data(kind):
    step = make_estimator(kind)
    first_inputs, second = (
        make_random_data(inputs=50, seed=seed)[0].round(0 if "Encoder" in kind else 9) for seed in (1, 2)
    )
    outputs = [clone(step).fit(X).transform(first_inputs) for X in (first_inputs, second[:30] ** 2)]
    assert abs(outputs[0] - outputs[1]).max() == 0
