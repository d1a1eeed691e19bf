"""A linear model's columns: how many count, and how hard they are to fit."""

from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from ...features import is_a

# Of a column's size, so much may be rounding: in double precision, and in single.
_ROUNDING = 1e-12, 5e-7
# A solver stops short of the optimum on columns further than this from standard ones,
_SCALE_RANGE = 10.0
# and on unit columns with a singular value below this.
COLLINEAR = 1e-2
_UNPENALISED_C, _UNPENALISED_ALPHA = 1e6, 1e-9  # customary ways to ask for no penalty
MOST_COLUMNS = 1024  # a wider table is looked at one subset at a time
_BLOCK_CELLS = 2**20


class Design:
    """Weighted columns, centred for an intercept, as a triangle with their products.

    Their rank counts the coefficients: a full set of dummies has one fewer than its
    columns, and a constant column or a copy has none. It comes from QR, since squaring
    the columns would lose a cubic in the year.

    Attributes
    ----------
    off_scale : ndarray of bool
        The columns that a solver needs standardised.
    """

    def __init__(self, X: Any, weight: np.ndarray, model: Any) -> None:
        share, (n_rows, n_columns) = weight / weight.sum(), X.shape
        self._mean = np.ravel(X.T @ share) * getattr(model, "fit_intercept", True)
        triangle: Any = np.empty((0, n_columns))
        step = max(_BLOCK_CELLS // (n_columns + 1), n_columns)
        for rows in (slice(start, start + step) for start in range(0, n_rows, step)):
            block = (_dense(X[rows]) - self._mean) * np.sqrt(share[rows, None])
            triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
        spread = np.linalg.norm(triangle, axis=0)
        size = np.hypot(spread, self._mean)
        varies = spread > _ROUNDING[0] * size
        self._spread = np.where(varies, spread, np.inf)
        self._triangle, self._offset = triangle / self._spread, size / self._spread
        self.off_scale = varies & ((size > _SCALE_RANGE) | (spread < 1 / _SCALE_RANGE))

    def singular_values(self, columns: Any = slice(None)) -> np.ndarray:
        """Give those of some columns, each scaled to unit length."""
        return np.linalg.svd(self._triangle[:, columns], compute_uv=False)

    def rounding(self, single: bool, columns: Any = slice(None)) -> float:
        """Give the singular value up to which a direction may be rounding alone."""
        return _ROUNDING[single] * self._offset[columns].max(initial=1)

    def standardised(self, X: Any) -> np.ndarray:
        """Give X with its columns that are off scale standardised."""
        X = _dense(X)
        return np.where(self.off_scale, (X - self._mean) / self._spread, X)

    def whitened(self, X: Any, rank: int) -> np.ndarray:
        """Give uncorrelated standard columns that span what X's do."""
        _, values, directions = np.linalg.svd(self._triangle, full_matrices=False)
        unit = (_dense(X) - self._mean) / self._spread
        return unit @ directions[:rank].T / values[:rank]


def _dense(X: Any) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def needs_good_columns(model: Any) -> bool:
    """Tell whether a model is to reach the maximum likelihood by a solver's steps."""
    if not hasattr(model, "solver") or is_a(model, "Ridge"):
        return False
    if getattr(model, "penalty", "l2") is None:
        return True
    if isinstance(getattr(model, "C", None), Real):
        return model.C >= _UNPENALISED_C
    alpha = getattr(model, "alpha", None)
    return isinstance(alpha, Real) and float(alpha) <= _UNPENALISED_ALPHA


def count_parameters(rank: Any, model: Any, n_classes: int | None) -> Any:
    """Count coefficients and intercepts. Of classes, one is the reference."""
    intercept = bool(getattr(model, "fit_intercept", False))
    return (rank + intercept) * (1 if n_classes is None else n_classes - 1)
