"""scikit-learn's settings, and those of classes that spell theirs the same way."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from .._estimators import is_a, is_sampler
from ._kept import Kept
from ._rules import Library, Rule, column_groups, entries, square


def _matrix_columns(value: Any, kept: Kept, setting: str) -> Any:
    return entries(np.asarray(value).T, kept, setting).T


def _columns(value: Any, kept: Kept, setting: str) -> Any:
    return kept.narrow_key(value, setting) or None


def _interactions(value: Any, kept: Kept, setting: str) -> Any:
    return column_groups(map(sorted, value), kept, setting) or None


def _length_scales(value: Any, kept: Kept, setting: str) -> Any:
    shared = len(value) == 1
    return value if shared else entries(value, kept, setting, neutral=1.0)


def _scale_bounds(value: Any, kept: Kept, setting: str) -> Any:
    if np.ndim(value) == 1 or len(value) == 1:
        return value
    return entries(value, kept, setting, neutral=(1e-5, 1e5))  # the kernels' default


def _metric_params(value: Any, kept: Kept, setting: str) -> Any:
    """Weights and covariances are cut; the inverse of one is inverted to be cut."""
    cut = {
        name: square(value[name], kept, setting)
        for name in ("w", "V")
        if value.get(name) is not None
    }
    if value.get("VI") is not None:
        cut["VI"] = np.linalg.inv(square(np.linalg.inv(value["VI"]), kept, setting))
    return {**value, **cut}


_ANY = ("object",)
_BOOSTING = ("HistGradientBoostingClassifier", "HistGradientBoostingRegressor")
_TREES = ("BaseDecisionTree", "BaseEnsemble", *_BOOSTING)
_IMPUTERS = ("SimpleImputer", "KNNImputer", "IterativeImputer")

# Each setting: the classes in which it has this meaning, and its form.
_SETTINGS: dict[str, tuple[tuple[str, ...], Rule]] = {
    "categorical_features": (_TREES, _columns),
    "interaction_cst": (_BOOSTING, _interactions),
    "monotonic_cst": (_ANY, partial(entries, neutral=0)),
    "monotone_constraints": (_ANY, partial(entries, neutral=0)),
    "categories": (("OneHotEncoder", "OrdinalEncoder", "TargetEncoder"), entries),
    "drop": (("OneHotEncoder",), entries),
    "min_categories": (("CategoricalNB",), partial(entries, neutral=2)),
    "n_bins": (("KBinsDiscretizer",), partial(entries, neutral=2)),
    "knots": (("SplineTransformer",), _matrix_columns),
    "min_value": (("IterativeImputer",), partial(entries, neutral=0)),
    "max_value": (("IterativeImputer",), partial(entries, neutral=1)),
    "init": (("KMeans", "MiniBatchKMeans"), _matrix_columns),
    "means_init": (("GaussianMixture",), _matrix_columns),
    "length_scale": (("Kernel",), _length_scales),
    "length_scale_bounds": (("Kernel",), _scale_bounds),
    "metric_params": (("NeighborsBase", "KernelDensity"), _metric_params),
    "init_D": (("LWPRRegressor",), square),
    "alpha": (("CoxPHSurvivalAnalysis",), entries),
    "penalty_factor": (("CoxnetSurvivalAnalysis",), entries),
}


class ScikitLearn(Library):
    """It answers for every step that no other library owns."""

    rules: ClassVar = {name: rule for name, (_, rule) in _SETTINGS.items()}
    fit_rules: ClassVar = {"coef_init": _matrix_columns}

    def owns(self, step: Any) -> bool:
        return True

    def settings(self, step: Any) -> dict[str, Any]:
        return {
            name: value
            for name, value in getattr(step, "__dict__", {}).items()
            if name in _SETTINGS
            and _is_per_column(name, value)
            and is_a(step, *_SETTINGS[name][0])
        }

    def output(self, step: Any, kept: Kept) -> Kept | None:
        if is_sampler(step):
            return kept
        if is_a(step, "FunctionTransformer"):
            same = (
                step.func is None
                or isinstance(step.func, np.ufunc)
                or step.feature_names_out == "one-to-one"
            )
        elif is_a(step, *_IMPUTERS):
            same = not step.add_indicator
        else:
            same = isinstance(step, OneToOneFeatureMixin)
        if same:
            return kept.untyped()
        if hasattr(step, "n_components") and not kept.empty:
            return None  # components stand for no column in particular
        return kept.unplaced()

    def categories(self, step: Any) -> list[Any]:
        key = list(self.settings(step).get("categorical_features", ()))
        is_mask = np.asarray(key).dtype == bool
        return np.flatnonzero(key).tolist() if is_mask else key


def _is_per_column(name: str, value: Any) -> bool:
    if name == "metric_params":
        return isinstance(value, Mapping) and bool({"w", "V", "VI"} & value.keys())
    if name == "length_scale_bounds":
        return np.ndim(value) == 2
    return np.iterable(value) and not isinstance(value, str)
