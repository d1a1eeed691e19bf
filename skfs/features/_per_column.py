"""Parameters that hold something for each column, cut down to the columns left."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._kept import Kept


def is_a(estimator: Any, *class_names: str) -> bool:
    """Do as ``isinstance``, without importing the classes."""
    return any(kind.__name__ in class_names for kind in type(estimator).__mro__)


def _entries(value: Any, kept: Kept, setting: str) -> Any:
    """One entry for each column, or a mapping from names to entries."""
    if isinstance(value, Mapping):
        return {name: entry for name, entry in value.items() if name not in kept.lost}
    mask = kept.required_mask(setting)
    if len(value) != len(mask):
        raise ValueError(
            f"{setting} has {len(value)} entries for {len(mask)} columns. Write the "
            "estimator for all columns of X; it is narrowed to each subset."
        )
    if isinstance(value, np.ndarray):
        return value[mask]
    left = [entry for entry, keep in zip(value, mask, strict=True) if keep]
    return tuple(left) if isinstance(value, tuple) else left


def _matrix_columns(value: Any, kept: Kept, setting: str) -> Any:
    return _entries(np.asarray(value).T, kept, setting).T


def _columns(value: Any, kept: Kept, setting: str) -> Any:
    return kept.narrow_key(value, setting) or None


def _column_sets(value: Any, kept: Kept, setting: str) -> Any:
    groups = [kept.narrow_key(sorted(group), setting) for group in value]
    return [group for group in groups if group] or None


_BOOSTING = ("HistGradientBoostingClassifier", "HistGradientBoostingRegressor")
_ANY = ("object",)

# Each parameter: the classes in which it has this meaning, and how it is cut.
PER_COLUMN: dict[str, tuple[tuple[str, ...], Callable[[Any, Kept, str], Any]]] = {
    "categorical_features": (_BOOSTING, _columns),
    "interaction_cst": (_BOOSTING, _column_sets),
    "monotonic_cst": (_ANY, _entries),
    "monotone_constraints": (_ANY, _entries),  # as LightGBM spells it
    "categories": (("OneHotEncoder", "OrdinalEncoder", "TargetEncoder"), _entries),
    "drop": (("OneHotEncoder",), _entries),
    "min_categories": (("CategoricalNB",), _entries),
    "n_bins": (("KBinsDiscretizer",), _entries),
    "knots": (("SplineTransformer",), _matrix_columns),
    "min_value": (("IterativeImputer",), _entries),
    "max_value": (("IterativeImputer",), _entries),
    "init": (("KMeans", "MiniBatchKMeans"), _matrix_columns),
}


def per_column_parameters(estimator: Any) -> list[str]:
    """Name the estimator's own parameters that are set column by column."""
    return [
        name
        for name, value in getattr(estimator, "__dict__", {}).items()
        if name in PER_COLUMN
        and np.iterable(value)
        and not isinstance(value, str)
        and is_a(estimator, *PER_COLUMN[name][0])
    ]


def narrow_parameters(estimator: Any, kept: Kept) -> dict[str, Any]:
    """Give new values for the estimator's own per-column parameters."""
    return {
        name: PER_COLUMN[name][1](
            getattr(estimator, name), kept, f"{name} of {type(estimator).__name__}"
        )
        for name in per_column_parameters(estimator)
    }
