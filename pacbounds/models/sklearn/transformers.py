"""The steps of a scikit-learn pipeline before its classifier, and the space in which their features lie."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import NamedTuple

import numpy as np
lazy from sklearn.base import BaseEstimator

from pacbounds.models.description import Layer, UnsupportedModelError
from pacbounds.models.integrity import get_package, has_base_in_package
from pacbounds.models.linear import FeatureSpace, Fitting
from pacbounds.models.sklearn.parameters import identify_estimator

SCALERS = ("MaxAbsScaler", "MinMaxScaler", "RobustScaler", "StandardScaler")
SELECTORS = (
    *("GenericUnivariateSelect", "RFE", "RFECV", "SelectFdr", "SelectFpr", "SelectFromModel", "SelectFwe"),
    *("SelectKBest", "SelectPercentile", "SequentialFeatureSelector", "VarianceThreshold"),
)
PROJECTIONS = (
    *("CCA", "FactorAnalysis", "FastICA", "GaussianRandomProjection", "IncrementalPCA"),
    *("LinearDiscriminantAnalysis", "NeighborhoodComponentsAnalysis", "PCA", "PLSCanonical"),
    *("PLSRegression", "PLSSVD", "SparseRandomProjection", "TruncatedSVD"),
)


def _is_seeded(step: BaseEstimator) -> bool:
    return isinstance(step.random_state, Integral)


def _is_seeded_projection(step: BaseEstimator) -> bool:
    return _is_seeded(step) and isinstance(step.n_components, Integral)


def _has_explicit_categories(step: BaseEstimator) -> bool:
    return not isinstance(step.categories, str) and step.min_frequency is None and step.max_categories is None


def _is_constant_imputer(step: BaseEstimator) -> bool:
    is_constant = step.strategy == "constant" and not step.add_indicator
    if is_constant and _get_output_count(step) < step.n_features_in_:
        raise UnsupportedModelError("the data made SimpleImputer drop a column; set keep_empty_features=True")
    return is_constant


def _is_numpy_ufunc_step(step: BaseEstimator) -> bool:
    is_numpy_ufunc = isinstance(step.func, np.ufunc) and getattr(np, step.func.__name__, None) is step.func
    return is_numpy_ufunc and not step.kw_args


# Fixed features whose number is unknown until a later step records its n_features_in_.
_UNKNOWN_SIZE_SPACE = FeatureSpace(0)
_EXPLICIT_CATEGORIES = "categories= lists them in advance, and none are merged as infrequent"
# Maps that can be independent of the data: the condition for that, and its description.
FIXED_MAPS: dict[str, tuple[Callable[[BaseEstimator], bool], str]] = {
    "AdditiveChi2Sampler": (lambda step: True, ""),
    "Binarizer": (lambda step: True, ""),
    "Normalizer": (lambda step: True, ""),
    "FunctionTransformer": (_is_numpy_ufunc_step, "its function is a numpy ufunc"),
    "OneHotEncoder": (_has_explicit_categories, _EXPLICIT_CATEGORIES),
    "OrdinalEncoder": (_has_explicit_categories, _EXPLICIT_CATEGORIES),
    "RBFSampler": (
        lambda step: _is_seeded(step) and not isinstance(step.gamma, str),
        'gamma is a number, not "scale", and random_state is an integer',
    ),
    "SimpleImputer": (_is_constant_imputer, ""),
    "SkewedChi2Sampler": (_is_seeded, "random_state is an integer"),
    "SplineTransformer": (lambda step: not isinstance(step.knots, str), "knots= gives them in advance"),
    "GaussianRandomProjection": (_is_seeded_projection, ""),
    "SparseRandomProjection": (_is_seeded_projection, ""),
}


class _Branch(NamedTuple):
    """One transformer of a `FeatureUnion` or a `ColumnTransformer`, as the arguments of `visit_step`."""

    space: FeatureSpace | None
    step: BaseEstimator
    name: str
    output_count: int | None


@dataclass
class PipelineAnalyzer:
    """Propagates a feature space through a pipeline. None stands for the raw inputs, which may be text."""

    fixed: Sequence[str]
    layers: list[Layer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    step_names: list[str] = field(default_factory=list)
    choice_count: int = 1
    """The number of column subsets among which the data may have selected."""

    def visit_step(
        self, space: FeatureSpace | None, step: BaseEstimator, name: str, output_count: int | None = None
    ) -> FeatureSpace | None:
        """Return the output space of `step`. `output_count` is the input count of the next step."""
        self.step_names.append(name)
        if _is_passthrough(step):
            return space
        if hasattr(step, "n_features_in_"):
            space = resolve_input_space(space, step)
        if name in self.fixed:
            return self._visit_fixed_map(space, step, name, output_count)
        kind = identify_estimator(step) if has_base_in_package(step, "sklearn") else None
        if kind == "Pipeline":
            return self.visit_steps(space, step.steps, f"{name}__", output_count)
        if kind == "FunctionTransformer" and step.func is None:
            return space
        if kind == "FeatureUnion":
            return self._visit_branches(step, _list_union_branches(space, step, name, output_count))
        if kind == "ColumnTransformer":
            return self._visit_columns(resolve_input_space(space, step), step, name)
        if kind == "PolynomialFeatures":
            return self._visit_polynomial(resolve_input_space(space, step), step, name)
        is_fixed, condition = FIXED_MAPS.get(kind or "", (lambda step: False, ""))
        if is_fixed(step) and kind == "OrdinalEncoder":
            return self._visit_ordinal_encoder(resolve_input_space(space, step), step, name)
        if is_fixed(step) and not (space and space.fitting and kind in PROJECTIONS):
            return self._visit_fixed_map(space, step, name, _get_output_count(step))
        if kind in (*SCALERS, *SELECTORS, *PROJECTIONS, "SimpleImputer"):
            return self._visit_affine_step(resolve_input_space(space, step), step, name)
        if condition:
            raise UnsupportedModelError(f"{kind} counts as independent of the data only if {condition}")
        raise UnsupportedModelError(
            f"no bound is known for what the step {type(step).__name__} can fit; "
            f"if it is independent of the training data, pass fixed={[name]}"
        )

    def visit_steps(
        self,
        space: FeatureSpace | None,
        steps: Sequence[tuple[str, BaseEstimator]],
        prefix: str,
        output_count: int | None,
    ) -> FeatureSpace | None:
        """Return the output space of consecutive `steps`, whose names get `prefix`."""
        for position, (name, step) in enumerate(steps, 1):
            later_steps = [
                later_step for _, later_step in steps[position:] if not _is_passthrough(later_step)
            ]
            space = self.visit_step(
                space, step, prefix + name, get_input_count(later_steps[0]) if later_steps else output_count
            )
        return space

    def _add_layer(self, step: BaseEstimator, name: str, role: str, output_count: int) -> None:
        self.layers.append(Layer(name, f"{type(step).__name__}, {role}", 0, output_count))

    def _visit_fixed_map(
        self, space: FeatureSpace | None, step: BaseEstimator, name: str, output_count: int | None
    ) -> FeatureSpace:
        kind = type(step).__name__
        if space:
            space.require_unfitted_features(kind)
        self._add_layer(step, name, "fixed", output_count or 0)
        if space and get_input_count(step) and kind in SCALERS and not getattr(step, "clip", False):
            return replace(space, has_constant=True)
        return FeatureSpace(output_count) if output_count else _UNKNOWN_SIZE_SPACE

    def _visit_ordinal_encoder(self, space: FeatureSpace, step: BaseEstimator, name: str) -> FeatureSpace:
        """In any order of the categories, a code is a linear function of the one-hot encoding."""
        space.require_unfitted_features("OrdinalEncoder")
        self._add_layer(step, name, "absorbed", step.n_features_in_)
        self.notes.append(
            "The order of OrdinalEncoder's categories may have been fitted, so each column counts at its "
            "one-hot width. If the order is independent of the data, name the step in fixed=."
        )
        has_unknown_code = step.handle_unknown == "use_encoded_value"
        width = sum(len(categories) + has_unknown_code for categories in step.categories_)
        return FeatureSpace(width, fitting=Fitting.MIXING)

    def _visit_polynomial(self, space: FeatureSpace, step: BaseEstimator, name: str) -> FeatureSpace:
        min_degree, max_degree = step.degree if np.ndim(step.degree) else (0, step.degree)
        output_count = int(step.n_output_features_)
        self._add_layer(step, name, "fixed", output_count)
        free_count = space.free_input_count if min_degree <= 1 <= max_degree else 0
        if space.fitting:
            is_complete = min_degree <= 1 and not step.interaction_only
            return replace(
                space.to_polynomials(int(max_degree), is_complete=is_complete), free_input_count=free_count
            )
        term_count = max(1, output_count - step.include_bias)
        min_rank = term_count if space.free_input_count == step.n_features_in_ and max_degree else 0
        has_constant = bool(step.include_bias) or space.has_constant
        return FeatureSpace(term_count, min_rank, has_constant=has_constant, free_input_count=free_count)

    def _visit_affine_step(self, space: FeatureSpace, step: BaseEstimator, name: str) -> FeatureSpace:
        kind, output_count = type(step).__name__, _get_output_count(step)
        if getattr(step, "clip", False):
            raise UnsupportedModelError(f"{kind} with clip=True clips at fitted limits, and so is not affine")
        self._add_layer(step, name, "absorbed", output_count)
        if kind == "SimpleImputer":
            space.require_unfitted_features(kind)
            self.notes.append(
                "SimpleImputer's values are fitted, so each input counts twice: as a value, and as a "
                "missing-value indicator."
            )
            return replace(space, coordinate_count=2 * space.coordinate_count).with_fitting(Fitting.MIXING)
        if kind in SCALERS:
            return space.with_fitting(Fitting.AXIS_ALIGNED)
        self.notes.append(f"{kind} is fitted, so its input dimension is counted, not its output dimension.")
        # Each dropped feature lowers the rank by at most one.
        dropped_count = max(0, step.n_features_in_ - output_count)
        return replace(
            space,
            min_rank=max(0, space.min_rank - dropped_count),
            free_input_count=max(0, space.free_input_count - dropped_count),
        ).with_fitting(Fitting.AXIS_ALIGNED if kind in SELECTORS else Fitting.MIXING)

    def _visit_columns(self, space: FeatureSpace, step: BaseEstimator, name: str) -> FeatureSpace:
        space.require_unfitted_features("ColumnTransformer")
        for key, _, columns in step.transformers:
            if callable(columns) and get_package(type(columns)) != "sklearn":
                raise UnsupportedModelError(
                    f"a function selects the columns of {key!r} in ColumnTransformer, "
                    "and may depend on the data"
                )
        branches, used_columns, column_count = [], set[int](), int(step.n_features_in_)
        for key, part, _ in step.transformers_:
            columns, outputs = step._transformer_to_input_indices[key], step.output_indices_[key]
            # A branch counts by its inputs: a selector that kept no column could have kept any.
            if len(columns) and not _is_dropped(part):
                has_free_inputs = space.free_input_count == column_count and len(set(columns)) == len(columns)
                start = None if has_free_inputs else _UNKNOWN_SIZE_SPACE
                branches.append(_Branch(start, part, f"{name}__{key}", outputs.stop - outputs.start))
                used_columns.update(int(column) % column_count for column in columns)
        self.step_names.append(remainder := f"{name}__remainder")
        if len(used_columns) < column_count and remainder not in self.fixed:
            self.choice_count *= math.comb(column_count, len(used_columns))
            self.notes.append(
                f"ColumnTransformer keeps {len(used_columns):,} of {column_count:,} columns, so a union "
                "bound covers every such subset. If it is independent of the data, name the transformer's "
                "remainder in fixed=."
            )
        return self._visit_branches(step, branches)

    def _visit_branches(self, step: BaseEstimator, branches: list[_Branch]) -> FeatureSpace:
        spaces = []
        for branch in branches:
            space = self.visit_step(*branch)
            if space is None or space is _UNKNOWN_SIZE_SPACE:
                raise UnsupportedModelError(
                    f"the output features of {branch.name!r} cannot be counted; use a ColumnTransformer, "
                    "or give each part of the FeatureUnion a get_feature_names_out that lists them all"
                )
            spaces.append(space)
        # transformer_weights rescale the features, and may have been fitted.
        weighting = Fitting.AXIS_ALIGNED if step.transformer_weights else Fitting.NONE
        return FeatureSpace(
            coordinate_count=sum(space.dimension for space in spaces),
            min_rank=max(space.min_rank for space in spaces),
            has_constant=any(space.has_constant for space in spaces),
            fitting=max(weighting, *(space.fitting for space in spaces)),
            free_input_count=max(space.free_input_count for space in spaces),
        )


def _is_passthrough(step: object) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _is_dropped(step: object) -> bool:
    return isinstance(step, str) and step == "drop"


def get_input_count(step: BaseEstimator) -> int | None:
    """Return the number of features that `step` was fitted on, if it records that."""
    return int(step.n_features_in_) if hasattr(step, "n_features_in_") else None


def resolve_input_space(space: FeatureSpace | None, step: BaseEstimator) -> FeatureSpace:
    """Return `space` if its size is known, and otherwise a space with the input count of `step`."""
    if space and space is not _UNKNOWN_SIZE_SPACE:
        return space
    if (input_count := get_input_count(step)) is None:
        raise UnsupportedModelError(f"{type(step).__name__} does not take a fixed number of features")
    return FeatureSpace(input_count) if space else FeatureSpace.from_inputs(input_count)


def _list_union_branches(
    space: FeatureSpace | None, step: BaseEstimator, name: str, output_count: int | None
) -> list[_Branch]:
    """A custom part may misreport its feature names, so they count only if they total `output_count`."""
    parts = {f"{name}__{key}": part for key, part in step.transformer_list if not _is_dropped(part)}
    is_consistent = sum(map(_get_output_count, parts.values())) == output_count
    return [
        _Branch(space, part, key, _get_output_count(part) if is_consistent else None)
        for key, part in parts.items()
    ]


def _get_output_count(step: BaseEstimator) -> int:
    """Return the number of output features that `step` reports, or 0 if it reports none."""
    if isinstance(getattr(step, "func", None), np.ufunc):
        return get_input_count(step) or 0
    try:
        return len(step.get_feature_names_out())
    except AttributeError, TypeError, ValueError:
        return 0
