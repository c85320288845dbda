"""Hypothesis classes of scikit-learn's classifiers, and of pipelines that end in one."""

import math
from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from numbers import Number

import numpy as np
lazy from sklearn.base import BaseEstimator
lazy from sklearn.exceptions import NotFittedError
lazy from sklearn.utils import check_array
lazy from sklearn.utils.validation import check_is_fitted

from pacbounds import classes
from pacbounds.classes import HypothesisClass
from pacbounds.errors import InputError
from pacbounds.models.dataset import Dataset
from pacbounds.models.description import (
    Layer,
    ModelClass,
    UnsupportedModelError,
    build_model_class,
    require_part_names,
)
from pacbounds.models.linear import (
    FeatureSpace,
    Fitting,
    build_argmax_class,
    build_halfspace_class,
    build_scored_vote_class,
    build_vote_class,
    get_weight_count,
)
from pacbounds.models.networks_adapter import Analysis, analyze_phi_estimator, is_networks_model
from pacbounds.models.sklearn import transformers
from pacbounds.models.sklearn.parameters import identify_estimator
from pacbounds.models.trees import build_tree_class

MAX_DEPTH = 256
LINEAR_CLASSIFIERS = (
    *("LinearDiscriminantAnalysis", "LinearSVC", "LogisticRegression", "LogisticRegressionCV"),
    *("Perceptron", "RidgeClassifier", "RidgeClassifierCV", "SGDClassifier"),
)
SVMS = ("SVC", "NuSVC")
TREES = ("DecisionTreeClassifier", "ExtraTreeClassifier")
SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
THRESHOLDERS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")
WRAPPERS = ("Pipeline", "FrozenEstimator", *SEARCHES, *THRESHOLDERS)
# These affect only the training algorithm. No analyzer reads them, so all their values give one class.
TRAINING_PARAMETERS = frozenset(
    (
        *("C", "alpha", "batch_size", "ccp_alpha", "class_weight", "criterion", "dual", "early_stopping"),
        *("eta0", "l1_ratio", "learning_rate", "learning_rate_init", "loss", "max_features", "max_iter"),
        *("min_impurity_decrease", "min_samples_leaf", "min_samples_split", "momentum", "nu", "penalty"),
        *("reg_param", "shrinkage", "solver", "splitter", "tol", "var_smoothing"),
    )
)


def analyze_estimator(model: BaseEstimator, fixed: Sequence[str]) -> ModelClass:
    """Return the class of `model`. `fixed` names the steps that are independent of the training data."""
    pipeline = transformers.PipelineAnalyzer(fixed)
    classifier, name, has_threshold = model, "", False
    space: FeatureSpace | None = None
    while not is_networks_model(classifier) and (kind := identify_estimator(classifier)) in WRAPPERS:
        _require_fitted_model(
            _unwrap_estimator(classifier) if kind == "FixedThresholdClassifier" else classifier
        )
        if kind == "Pipeline":
            *steps, (last_name, classifier) = classifier.steps
            prefix = f"{name}__" if name else ""
            space, name = (
                pipeline.visit_steps(space, steps, prefix, transformers.get_input_count(classifier)),
                prefix + last_name,
            )
            continue
        if kind in SEARCHES:
            _require_single_class_search(classifier, fixed)
            pipeline.notes.append(
                "The search varied only how the model is trained, not its hypothesis class."
            )
        classifier, has_threshold = _unwrap_estimator(classifier), has_threshold or kind in THRESHOLDERS
    require_part_names(fixed, pipeline.step_names)
    kind = type(classifier).__name__
    analyze = analyze_phi_estimator if is_networks_model(classifier) else ANALYZERS.get(kind)
    if analyze is None:
        raise UnsupportedModelError(f"no bound is known for the class of {kind}")
    _require_fitted_model(classifier)
    _require_single_output(classifier)
    space = transformers.resolve_input_space(space, classifier)
    if has_threshold:
        _require_monotone_probability(classifier)
        space = replace(space, has_constant=True)
    hypotheses, layers = analyze(classifier, space)
    if name and len(layers) == 1:
        layers = [replace(layers[0], name=name)]
    hypotheses = replace(hypotheses, union_bound_factor=hypotheses.union_bound_factor * pipeline.choice_count)
    return build_model_class(
        hypotheses, type(model).__name__, pipeline.layers + layers, fixed=fixed, notes=pipeline.notes
    )


def require_no_missing_features(model: BaseEstimator, dataset: Dataset) -> None:
    """Raise `UnsupportedModelError` if `model` ends in a tree that receives a missing value."""
    preprocessors = []
    while (kind := type(model).__name__) in WRAPPERS:
        if kind == "Pipeline" and len(model.steps) > 1:
            preprocessors.append(model[:-1])
        model = model.steps[-1][1] if kind == "Pipeline" else _unwrap_estimator(model)
    if kind not in TREES:
        return
    features = dataset.copy_rows()
    for preprocessor in preprocessors:
        features = deepcopy(preprocessor).transform(features)
    # This is the tree's own conversion, under which the string "nan" is missing too.
    values = check_array(features, dtype=np.float32, accept_sparse="csr", ensure_all_finite=False)
    if np.isnan(values.data if hasattr(values, "tocsr") else values).any():
        raise UnsupportedModelError("the tree receives missing values, which its bound does not cover")


def _require_fitted_model(model: BaseEstimator) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"{type(model).__name__} is not fitted: call its fit method first") from None


def _require_single_output(model: BaseEstimator) -> None:
    binarizer = getattr(model, "_label_binarizer", getattr(model, "label_binarizer_", None))
    is_multilabel = getattr(binarizer, "y_type_", "").startswith("multilabel")
    if is_multilabel or (hasattr(model, "tree_") and model.n_outputs_ > 1):
        raise UnsupportedModelError(f"{type(model).__name__} was fitted to multi-output labels")


def _require_single_class_search(search: BaseEstimator, fixed: Sequence[str]) -> None:
    # A halving search keeps only its last round in cv_results_.
    candidates = getattr(search, "all_cv_results_", search.cv_results_)["params"]
    names, missing_sentinel = {name for candidate in candidates for name in candidate}, object()
    varied_parameters = [
        name
        for name in names
        if len(
            {_to_key(candidate_parameters.get(name, missing_sentinel)) for candidate_parameters in candidates}
        )
        > 1
    ]
    if not search.refit:
        raise InputError(f"{type(search).__name__} with refit=False has no fitted model")
    if structural_parameters := sorted(
        name for name in varied_parameters if not _is_class_preserving(search.best_estimator_, name, fixed)
    ):
        raise UnsupportedModelError(
            f"{type(search).__name__} selected {', '.join(structural_parameters)} from the data, "
            "which may change the "
            f"class; apply a union bound by certifying its best_estimator_ with tried={len(candidates)}"
        )


def _to_key(value: object) -> Hashable:
    """Numbers and strings compare by value, since sampling or pickling a search copies them."""
    return (type(value), value) if isinstance(value, Number | str) else id(value)


def _is_class_preserving(model: BaseEstimator, parameter: str, fixed: Sequence[str]) -> bool:
    path, _, name = parameter.rpartition("__")
    # A fixed step is counted by its output width, which its parameters may change.
    if any(step.rpartition("__")[2] in path.split("__") for step in fixed):
        return False
    kind = type(model.get_params().get(path) if path else model).__name__
    return (
        kind in transformers.SELECTORS
        or (kind in transformers.PROJECTIONS and kind not in transformers.FIXED_MAPS)
        or (kind in SVMS and name in ("gamma", "coef0"))
        or (kind in THRESHOLDERS and name == "threshold")
        or (kind in ANALYZERS and name in TRAINING_PARAMETERS)
    )


def _unwrap_estimator(wrapper: BaseEstimator) -> BaseEstimator:
    """Return the fitted estimator inside any wrapper other than a pipeline."""
    if type(wrapper).__name__ in SEARCHES:
        return wrapper.best_estimator_
    return vars(wrapper).get("estimator_", wrapper.estimator)


def _require_monotone_probability(model: BaseEstimator) -> None:
    """A threshold is equivalent to a bias only if the probability is increasing in a single score."""
    is_calibrated = getattr(model, "probability", False) in (True, np.True_) or hasattr(model, "estimators_")
    if is_calibrated or is_networks_model(model) or len(model.classes_) != 2:
        raise UnsupportedModelError(
            f"no bound is known for this {type(model).__name__} with a custom threshold"
        )


def _extend_to_labels(
    model: BaseEstimator,
    binary_class: HypothesisClass,
    build_class: Callable[[HypothesisClass, int], HypothesisClass] = build_argmax_class,
) -> Analysis:
    label_count = len(model.classes_)
    is_argmax = build_class is build_argmax_class
    score_count = 1 if label_count <= 2 else label_count if is_argmax else math.comb(label_count, 2)
    layer = Layer("output", type(model).__name__, score_count * get_weight_count(binary_class), score_count)
    return build_class(binary_class, label_count), [layer]


def _build_binary_class(model: BaseEstimator, space: FeatureSpace) -> HypothesisClass:
    """Return the class of the signs of one decision function of `model`."""
    kind = identify_estimator(model)
    if kind in LINEAR_CLASSIFIERS:
        if getattr(model, "positive", False):
            space = replace(space, min_rank=0)
        has_bias = getattr(model, "fit_intercept", True) or bool(np.any(model.intercept_))
        return build_halfspace_class(space, bias=has_bias)
    if kind not in SVMS:
        raise UnsupportedModelError(f"no bound is known for a combination of several scores of {kind}")
    if model.kernel not in ("linear", "poly"):
        kernel = repr(model.kernel) if isinstance(model.kernel, str) else "given as a function"
        raise UnsupportedModelError(f"no bound is known for the class of {kind} with the kernel {kernel}")
    if model.kernel == "poly":
        space = space.to_polynomials(int(model.degree), is_complete=model.coef0 > 0)
    return build_halfspace_class(space)


def _analyze_linear_model(model: BaseEstimator, space: FeatureSpace) -> Analysis:
    return _extend_to_labels(model, _build_binary_class(model, space))


def _analyze_svm(model: BaseEstimator, space: FeatureSpace) -> Analysis:
    build_class = build_scored_vote_class if model.break_ties else build_vote_class
    return _extend_to_labels(model, _build_binary_class(model, space), build_class)


def _analyze_multiclass_wrapper(model: BaseEstimator, space: FeatureSpace) -> Analysis:
    largest_class = max(
        (_build_binary_class(member, space) for member in model.estimators_), key=get_weight_count
    )
    is_one_vs_one = type(model).__name__ == "OneVsOneClassifier"
    return _extend_to_labels(
        model, largest_class, build_scored_vote_class if is_one_vs_one else build_argmax_class
    )


def _analyze_constrained_linear_model(model: BaseEstimator, space: FeatureSpace) -> Analysis:
    """Its scores are linear in the features, but not every linear score is reachable."""
    if getattr(model, "metric", "euclidean") != "euclidean":
        raise UnsupportedModelError(f"NearestCentroid with the metric {model.metric!r} is not linear")
    if getattr(model, "binarize", None) is not None:
        space.require_unfitted_features("the binarization in BernoulliNB")
        space = FeatureSpace(int(model.n_features_in_))
    return _extend_to_labels(model, build_halfspace_class(replace(space, min_rank=0)))


def _analyze_quadratic_model(model: BaseEstimator, space: FeatureSpace) -> Analysis:
    if type(model).__name__ == "GaussianNB" and space.fitting <= Fitting.AXIS_ALIGNED:
        space = FeatureSpace(2 * space.coordinate_count, fitting=Fitting.AXIS_ALIGNED)
    else:
        space = space.to_polynomials(2, is_complete=False)
    return _extend_to_labels(model, build_halfspace_class(space))


def _analyze_mlp(model: BaseEstimator, space: FeatureSpace) -> Analysis:
    widths = [int(matrix.shape[1]) for matrix in model.coefs_]
    if model.activation == "identity" or len(widths) == 1:
        return _extend_to_labels(model, build_halfspace_class(space))
    if model.activation != "relu":
        raise UnsupportedModelError(
            f"no upper bound is known for MLPClassifier with the activation {model.activation!r}"
        )
    sizes, free_count = [space.dimension, *widths], space.free_input_count
    lower_bounds = classes.relu_net([free_count, *widths[:-1], 1]).lower_bounds if free_count else ()
    layers = [
        Layer(f"hidden {depth}", "linear, relu", (input_count + 1) * unit_count, unit_count)
        for depth, (input_count, unit_count) in enumerate(pairwise(sizes), 1)
    ]
    layers[-1] = replace(layers[-1], name="output", kind="linear")
    description = f"a ReLU network of sizes {'-'.join(map(str, sizes))}"
    return replace(classes.relu_net(sizes), description=description, lower_bounds=lower_bounds), layers


def _analyze_tree(model: BaseEstimator, space: FeatureSpace) -> Analysis:
    kind, max_leaves = type(model).__name__, model.max_leaf_nodes and int(model.max_leaf_nodes)
    if np.any(model.is_categorical_):
        raise UnsupportedModelError(
            f"{kind} with categorical_features can split on any subset of the categories; "
            "use OneHotEncoder(categories=...) before a tree without them"
        )
    max_depth = int(model.max_depth) if model.max_depth and model.max_depth <= MAX_DEPTH else None
    if not max_depth and not max_leaves:
        raise UnsupportedModelError(
            f"the size of this {kind} depends on the data; set max_leaf_nodes, or a max_depth of up to "
            f"{MAX_DEPTH}, before fitting"
        )
    if model.get_depth() > (max_depth or math.inf) or model.get_n_leaves() > (max_leaves or math.inf):
        raise InputError(f"this {kind} exceeds its max_depth or max_leaf_nodes: fit it again")
    if model.monotonic_cst is not None:
        space = replace(space, free_input_count=0)
    hypotheses = build_tree_class(space, len(model.classes_), max_depth, max_leaves)
    leaf_count = int(min(2**max_depth if max_depth else math.inf, max_leaves or math.inf))
    assumption = "No feature that reaches the tree is ever missing."
    return replace(hypotheses, assumes=(assumption,)), [Layer("tree", kind, leaf_count - 1, leaf_count)]


ANALYZERS: dict[str, Callable[[BaseEstimator, FeatureSpace], Analysis]] = {
    **dict.fromkeys(LINEAR_CLASSIFIERS, _analyze_linear_model),
    **dict.fromkeys(SVMS, _analyze_svm),
    **dict.fromkeys(
        ("BernoulliNB", "ComplementNB", "MultinomialNB", "NearestCentroid"), _analyze_constrained_linear_model
    ),
    **dict.fromkeys(("GaussianNB", "QuadraticDiscriminantAnalysis"), _analyze_quadratic_model),
    **dict.fromkeys(TREES, _analyze_tree),
    "MLPClassifier": _analyze_mlp,
    **dict.fromkeys(("OneVsOneClassifier", "OneVsRestClassifier"), _analyze_multiclass_wrapper),
}
