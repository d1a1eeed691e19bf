"""Refusing cells that the estimator cannot take, by the names of their columns."""

import re
from numbers import Number
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, get_tags

from .._interrupts import raise_if_interrupted
from ._clone import clone
from ._columns import number_columns
from ._estimators import pipeline_steps
from ._table import column_labels, is_frame, take_columns
from .narrowing import needs_narrowing

# How Python and numpy say that text, a date or an interval met arithmetic.
_NOT_A_NUMBER = re.compile(
    r"could not (convert|be promoted)|float\(\) argument|unsupported operand|ufunc '"
)


def refuse_precomputed(estimator: Any) -> None:
    """Raise if X is to be a matrix of distances or kernel values between rows."""
    first = pipeline_steps(estimator)[0][1]
    if hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.pairwise:
        raise ValueError(
            f"{first!r} takes precomputed input, which has no features to select: its "
            "columns stand for rows. Pass the features as X, and give the estimator a "
            "metric or a kernel to compute from them."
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


def refuse_unusable(
    X: Any, y: Any, estimator: Any, missing: np.ndarray, *, whole: bool = False
) -> int:
    """Raise if the estimator cannot take X's NaN or strings; give the fits made.

    Tags are often wrong for pipelines, so one real fit decides: on those columns, or
    on the ``whole`` of X. Any other failure is left for the real fits to meet.
    """
    odd = np.setdiff1d(np.arange(X.shape[1]), number_columns(X))
    if not (len(odd) or len(missing)) or needs_narrowing(estimator):
        return 0
    # With a number beside them, since dates pass for numbers only among themselves.
    suspects = np.unique(np.concatenate([odd, missing, number_columns(X)[:1]]))
    try:
        clone(estimator).fit(X if whole else take_columns(X, suspects), y)
    except Exception as error:
        raise_if_interrupted(error)
        message = str(error)
        if len(missing) and "contains NaN" in message and "Input y" not in message:
            raise _nan_error(X, missing) from error
        if not is_frame(X) and len(odd):
            odd = _columns_where(np.vectorize(_is_no_number), X)
        if len(odd) and _NOT_A_NUMBER.search(message):
            raise ValueError(
                f"{type(estimator).__name__} needs numbers, but X has other "
                f"values in {_describe(X, odd)}. Make the estimator a Pipeline that "
                "starts with an encoder or a ColumnTransformer."
            ) from error
    return 1


def _is_no_number(cell: Any) -> bool:
    return not (cell is None or isinstance(cell, Number | np.bool_))


def _nan_error(X: Any, columns: np.ndarray) -> ValueError:
    return ValueError(
        f"Input X contains NaN, in {_describe(X, columns)}, and the estimator does not "
        "accept it. Make the estimator a Pipeline that starts with an imputer."
    )


def _columns_where(test: Any, values: Any) -> np.ndarray:
    if issparse(values):
        cells = values.tocoo()
        return np.unique(cells.col[test(cells.data)])
    return np.flatnonzero(test(values).any(axis=0))


def _describe(X: Any, columns: np.ndarray) -> str:
    names = column_labels(X) or range(X.shape[1])
    more = f" and {len(columns) - 5} more" if len(columns) > 5 else ""
    return f"the columns {[names[column] for column in columns[:5]]}{more}"
