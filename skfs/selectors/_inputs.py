"""Checking X and y against the estimator, and choosing the form it gets them in."""

import re
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, get_tags

from ..features import column_names, is_frame, needs_narrowing, take_columns


def nested_estimators(estimator: Any) -> list[Any]:
    """List an estimator and all those inside it."""
    inner = estimator.get_params(deep=True).values()
    return [estimator, *(value for value in inner if hasattr(value, "get_params"))]


def is_stock(estimator: Any) -> bool:
    """Tell whether an estimator is made of scikit-learn's own classes alone."""
    parts = nested_estimators(estimator)
    return all(type(part).__module__.startswith("sklearn.") for part in parts)


def takes_nan(estimator: Any) -> bool:
    """Tell whether NaN is fine, as it is before an imputer, whatever the tags say."""
    if get_tags(estimator).input_tags.allow_nan:
        return True
    if isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps if hasattr(step, "get_params")]
        if steps and all(map(takes_nan, steps)):
            return True
    return any(hasattr(part, "missing_values") for part in nested_estimators(estimator))


def prepare_table(X: Any, estimator: Any, scoring: Any) -> Any:
    """Turn X into a numeric array where that cannot be noticed, as fits are quicker."""
    if isinstance(X, np.ndarray) and X.dtype == object:
        return _as_numbers_if_possible(X)
    if not is_frame(X) or callable(scoring) or len(number_columns(X)) < X.shape[1]:
        return X
    has_functions = any(map(callable, estimator.get_params(deep=True).values()))
    if has_functions or not is_stock(estimator) or needs_narrowing(estimator):
        return X
    return check_array(X, ensure_all_finite=False)


def _as_numbers_if_possible(X: np.ndarray) -> np.ndarray:
    if any(isinstance(cell, str) for cell in X.flat):
        return X
    return check_array(X, ensure_all_finite=False)


def prepare_target(y: Any, X: Any, estimator: Any, scoring: Any) -> Any:
    """Check y; leave a Series as it is where the user's own code may want its index."""
    if y is None:
        if get_tags(estimator).target_tags.required:
            raise ValueError(
                f"{type(estimator).__name__} requires y to be passed, but the target "
                "y is None."
            )
        return None
    if hasattr(y, "iloc") and (callable(scoring) or not is_stock(estimator)):
        target = y
    else:
        target = y if issparse(y) else np.asarray(y)
    if target.ndim == 0:
        raise ValueError(f"y must have one entry per row of X. Got {y!r} instead.")
    check_consistent_length(X, target)
    if not issparse(target):
        _refuse_gaps_in_labels(np.asarray(target))
    return target


def _refuse_gaps_in_labels(y: np.ndarray) -> None:
    """Name a missing label, which would otherwise fail deep inside a sort."""
    if y.dtype != object or y.ndim != 1:
        return
    is_text = np.array([isinstance(label, str) for label in y])
    if is_text.any() and not is_text.all():
        row = int(is_text.argmin())
        raise ValueError(
            f"y has {y[row]!r} in row {row}, among labels that are strings. Drop the "
            "rows that have no label."
        )


def refuse_non_finite(X: Any, *, allow_nan: bool) -> np.ndarray:
    """Raise for infinities, and for NaN unless allowed; give the columns with NaN."""
    columns, values = np.arange(X.shape[1]), X
    if is_frame(X):
        columns = number_columns(X)
        if not len(columns):
            return columns
        numbers = take_columns(X, columns)
        values = check_array(numbers, dtype=np.float64, ensure_all_finite=False)
    if values.dtype.kind != "f":
        return columns[:0]
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()):
            return columns[:0]
    infinite = columns[_columns_where(np.isinf, values)]
    if len(infinite):
        raise ValueError(
            f"Input X contains infinity, in {_describe(X, infinite)}. Replace it with "
            "a finite number, or with NaN and impute that."
        )
    missing = columns[_columns_where(np.isnan, values)]
    if len(missing) and not allow_nan:
        raise _nan_error(X, missing)
    return missing


def refuse_unusable(X: Any, y: Any, estimator: Any, missing: np.ndarray) -> int:
    """Raise if the estimator cannot take X's NaN or strings; give the fits made.

    Tags are often wrong for pipelines, so one real fit on those columns decides.
    Otherwise every candidate that held them would fail, and be passed over.
    """
    odd = np.setdiff1d(np.arange(X.shape[1]), number_columns(X))
    if not (len(odd) or len(missing)) or needs_narrowing(estimator):
        return 0
    # With a number beside them, since dates pass for numbers only among themselves.
    suspects = np.unique(np.concatenate([odd, missing, number_columns(X)[:1]]))
    try:
        clone(estimator).fit(take_columns(X, suspects), y)
    except Exception as error:
        if (
            len(missing)
            and "contains NaN" in str(error)
            and "Input y" not in str(error)
        ):
            raise _nan_error(X, missing) from error
        if len(odd) and re.search("could not (convert|be promoted)", str(error)):
            raise ValueError(
                f"{type(estimator).__name__} needs numbers, but X has other "
                f"values in {_describe(X, odd)}. Make the estimator a Pipeline that "
                "starts with an encoder or a ColumnTransformer."
            ) from error
    return 1


def _nan_error(X: Any, columns: np.ndarray) -> ValueError:
    return ValueError(
        f"Input X contains NaN, in {_describe(X, columns)}, and the estimator does not "
        "accept it. Make the estimator a Pipeline that starts with an imputer."
    )


def number_columns(X: Any) -> np.ndarray:
    """Give the positions of the numeric and boolean columns."""
    if not is_frame(X):
        return np.arange(X.shape[1] if X.dtype.kind in "biuf" else 0)
    dtypes = nw.from_native(X, eager_only=True).schema.dtypes()
    return np.flatnonzero([kind.is_numeric() or kind == nw.Boolean for kind in dtypes])


def _columns_where(test: Any, values: Any) -> np.ndarray:
    if issparse(values):
        cells = values.tocoo()
        return np.unique(cells.col[test(cells.data)])
    return np.flatnonzero(test(values).any(axis=0))


def _describe(X: Any, columns: np.ndarray) -> str:
    names = column_names(X) or range(X.shape[1])
    more = f" and {len(columns) - 5} more" if len(columns) > 5 else ""
    return f"the columns {[names[column] for column in columns[:5]]}{more}"
