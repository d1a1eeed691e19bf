"""X and y as the plain numbers that exact models take."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ._protocol import Declined

# Sparse X is made dense only up to this size, 16 MB.
_MAX_DENSIFIED_CELLS = 2**21
_TEXT = np.dtype(object)
_OTHER = np.dtype("V1")


def column_dtypes(X: Any) -> list[np.dtype]:
    """Give each column's nearest numpy dtype.

    Text and categories are ``object``. What scikit-learn treats in ways of its own
    (dates, sparse columns, half and extended precision) is ``void``.
    """
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return [_numpy_dtype(X.dtype)] * X.shape[1]
    if hasattr(X, "iloc"):
        return [_numpy_dtype(dtype) for dtype in X.dtypes]
    return [_narwhals_dtype(dtype) for dtype in nw.from_native(X).schema.dtypes()]


def _numpy_dtype(dtype: Any) -> np.dtype:
    if hasattr(dtype, "fill_value"):  # a sparse column of pandas
        return _OTHER
    if dtype.kind in "OU":
        return _TEXT
    if dtype.kind in "biu" or (dtype.kind == "f" and dtype.itemsize in (4, 8)):
        return getattr(dtype, "numpy_dtype", dtype)
    return _OTHER


def _narwhals_dtype(dtype: Any) -> np.dtype:
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _TEXT
    if dtype == nw.Boolean:
        return np.dtype(bool)
    name = str(dtype).lower()
    if (dtype.is_integer() or dtype.is_float()) and name in np.sctypeDict:
        return _numpy_dtype(np.dtype(name))
    return _OTHER


def least_precision(dtypes: Any) -> float:
    """Give the machine epsilon that computing with these dtypes may come down to."""
    single = any(dtype.kind == "f" and dtype.itemsize == 4 for dtype in set(dtypes))
    return float(np.finfo(np.float32 if single else np.float64).eps)


def as_floats(X: Any) -> np.ndarray:
    """Give numeric columns as float64, with NaN for missing values."""
    if hasattr(X, "iloc"):
        return X.to_numpy(dtype=np.float64, na_value=np.nan)
    if not isinstance(X, np.ndarray):
        X = nw.from_native(X).select(nw.all().cast(nw.Float64)).to_numpy()
    return np.asarray(X, dtype=np.float64)


def densify(X: Any) -> np.ndarray:
    """Give a small sparse matrix as an array."""
    if X.shape[0] * X.shape[1] > _MAX_DENSIFIED_CELLS:
        raise Declined(
            f"X is sparse and, at {X.shape[0]} x {X.shape[1]}, too large to make "
            "dense. Pass X.toarray() if that fits in memory, or use a bare "
            "Ridge, MultinomialNB, ComplementNB or BernoulliNB."
        )
    return X.toarray()


def finite_matrix(
    X: Any, dtypes: list[np.dtype], names: tuple[str, ...] | None
) -> np.ndarray:
    """Give X as an array of finite numbers, with no copy if it is one."""
    usable: Any = [dtype.kind in "biuf" for dtype in dtypes]
    fault = "is not of a plain numeric type. Encode it, or convert it to float64"
    if all(usable):
        matrix = X if isinstance(X, np.ndarray) else as_floats(X)
        if np.isfinite([matrix.min(), matrix.max()]).all():
            return matrix
        usable = np.isfinite(matrix).all(axis=0)
        fault = "holds NaN or infinity. Put a SimpleImputer before the estimator"
    column = int(np.argmin(usable))
    raise Declined(f"Column {names[column] if names else column!r} of X {fault}.")


def finite_sparse(X: Any) -> Any:
    """Give a sparse matrix as canonical CSR of finite float64."""
    if _numpy_dtype(X.dtype) == _OTHER or not np.isfinite(X.data).all():
        raise Declined(
            "X holds NaN or infinity, or has an unusual dtype. Make it finite float64."
        )
    matrix = sparse.csr_array(X, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    return matrix


def encode_target(y: Any, classify: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """Give y as positions in its sorted classes, or as floats and None."""
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    if y.ndim != 1 and (classify or y.ndim != 2):
        raise Declined(
            "Exact engines need y as one column of labels, or as dense columns of "
            "numbers. Select for one target at a time."
        )
    kind = _numpy_dtype(y.dtype).kind
    numeric = kind in "biuf" and np.isfinite(y).all()
    if not classify:
        if not numeric:
            raise Declined("y must hold finite numbers only. Convert it to float64.")
        return np.array(y, dtype=np.float64, order="C"), None
    whole = numeric and (kind != "f" or (y == y.astype(np.int64)).all())
    if not (whole or (kind == "O" and all(isinstance(label, str) for label in y))):
        raise Declined(
            "The labels in y are not all whole numbers or all strings. Convert them."
        )
    classes, positions = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise Declined("y has only one class. Add rows of another.")
    return positions, classes
