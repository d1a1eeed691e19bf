"""X and y as the plain numbers that exact models take."""

from typing import Any

import numpy as np
from scipy import sparse

from ...features import as_floats, nearest_dtype
from ._protocol import Declined

# Sparse X is made dense only up to this size, 16 MB.
_MAX_DENSIFIED_CELLS = 2**21


def least_precision(dtypes: Any) -> float:
    """Give the machine epsilon that computing with these dtypes may come down to."""
    single = any(dtype.kind == "f" and dtype.itemsize == 4 for dtype in set(dtypes))
    return float(np.finfo(np.float32 if single else np.float64).eps)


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
    if nearest_dtype(X.dtype).kind == "V" or not np.isfinite(X.data).all():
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
    kind = nearest_dtype(y.dtype).kind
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
