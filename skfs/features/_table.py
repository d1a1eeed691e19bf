"""Accepting and cutting X: an array, a sparse matrix, or a frame left as it is."""

from collections import Counter
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import validate_data

from .._checks import is_integer


def is_frame(X: Any) -> bool:
    """Tell whether X is a pandas, polars or similar data frame."""
    return not isinstance(X, np.ndarray) and nw.dependencies.is_into_dataframe(X)


def is_pandas(data: Any) -> bool:
    """Tell whether ``data`` is a frame or a series with pandas' interface."""
    return hasattr(data, "iloc")


def column_names(X: Any) -> tuple[str, ...] | None:
    """Give X's column names if, as scikit-learn requires, all are strings."""
    labels = column_labels(X)
    return labels if labels and isinstance(labels[0], str) else None


def column_labels(X: Any) -> tuple[Any, ...] | None:
    """Give X's column names if all are strings, or all are integers."""
    if not is_frame(X):
        return None
    names = tuple(getattr(X, "column_names", None) or X.columns)
    if all(isinstance(name, str) for name in names):
        return names
    return tuple(map(int, names)) if all(map(is_integer, names)) else None


def check_table(owner: Any, X: Any, *, reset: bool, accept_sparse: Any = False) -> Any:
    """Check X's shape and names for ``owner``, without judging any cell's value.

    A frame comes back untouched; anything else as a 2-D array or sparse matrix.
    """
    _check_integer_names(owner, X, reset)
    if not is_frame(X):
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
            X = np.array(X, dtype=object)  # or numbers beside strings become strings
        if np.ma.is_masked(X):  # validation would drop the mask, and read what it hides
            cells = X.data if X.dtype.kind in "biuf" else X.data.astype(object)
            X = np.where(X.mask, np.nan, cells)
        return validate_data(
            owner,
            X,
            reset=reset,
            dtype=None,
            accept_sparse=accept_sparse,
            ensure_all_finite=False,
        )
    if nw.dependencies.is_pandas_like_dataframe(X) and not X.columns.is_unique:
        repeated = [name for name, count in Counter(X.columns).items() if count > 1]
        raise ValueError(
            f"X has duplicate column names: {repeated}. Give each column its own name."
        )
    if 0 in X.shape:
        raise ValueError(
            f"X has the shape {X.shape}, while a minimum of 1 row and 1 column is "
            "required."
        )
    return validate_data(owner, X, reset=reset, skip_check_array=True)


def _check_integer_names(owner: Any, X: Any, reset: bool) -> None:
    """Do for integer names what scikit-learn does for strings alone."""
    names = column_labels(X)
    names = None if names and isinstance(names[0], str) else names
    seen = getattr(owner, "_integer_names", None)
    if reset and (names or seen):
        owner._integer_names = names
    elif names and seen and len(names) == len(seen) and names != seen:
        at = int(np.argmax(np.not_equal(names, seen)))
        raise ValueError(
            f"X has the column named {names[at]} at position {at}, where fit had the "
            f"one named {seen[at]}. Give the columns of fit in the same order, or pass "
            "X.to_numpy() to go by position."
        )


def take_columns(X: Any, columns: np.ndarray) -> Any:
    """Take columns by position, keeping X's kind and dtypes."""
    if isinstance(X, np.ndarray):
        return X.take(columns, axis=1) if X.flags.c_contiguous else X[:, columns]
    if sparse.issparse(X):
        return X[:, columns]
    if is_pandas(X):
        return X.take(columns, axis=1)
    return nw.from_native(X, eager_only=True)[:, columns.tolist()].to_native()


def take_rows(data: Any, rows: np.ndarray) -> Any:
    """Take rows by position from a table, a target or weights; None stays None."""
    if data is None:
        return None
    if isinstance(data, np.ndarray):
        return data[rows]
    return _safe_indexing(data, rows)
