"""The target's way through a ``TransformedTargetRegressor``, and back."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._inputs import least_precision
from .._protocol import Declined

_N_PROBED = 64  # targets on which the inverse is tried


class TargetMap:
    """The real transformer, fitted on one fold's training targets.

    Attributes
    ----------
    y_train : ndarray of float64
        Those targets, transformed.
    eps : float
        The machine epsilon of the dtype that the regressor gets them in.
    """

    def __init__(self, wrapper: Any, y_train: np.ndarray) -> None:
        table = y_train.reshape(len(y_train), -1)
        try:
            with np.errstate(all="ignore"):
                self._transformer = _fit_transformer(wrapper, y_train)
                mapped = np.asarray(self._transformer.transform(table))
                # Only a transformer learns anything, so only it can learn otherwise.
                twin = self._transformer
                if wrapper.transformer is not None:
                    twin = _fit_transformer(wrapper, y_train)
                again = twin.transform(table)
        except Exception as error:
            raise Declined(f"The target's transformer failed: {error}") from error
        if mapped.size != table.size or not np.array_equal(mapped, again):
            raise Declined(
                "The target's transformer changes the number of targets, or gives "
                "other values in each fit. Give it an integer random_state."
            )
        self.eps = least_precision([mapped.dtype])
        self._typical = float(np.abs(table).mean())
        self._middle = np.median(mapped.reshape(table.shape), axis=0)
        self.y_train = mapped.astype(np.float64).reshape(y_train.shape)
        self._check_inverse(self.y_train.reshape(table.shape))

    def _invert(self, table: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            back = self._transformer.inverse_transform(table.copy())
        return np.asarray(back, dtype=np.float64).reshape(table.shape)

    def _check_inverse(self, mapped: np.ndarray) -> None:
        grid = np.sort(mapped[:: max(len(mapped) // _N_PROBED, 1)], axis=0)
        back = self._invert(grid)
        noise = 64 * self.eps * (np.abs(back).max(axis=0) + self._typical)
        rises = np.diff(back, axis=0)
        monotone = (rises >= -noise).all(axis=0) | (rises <= noise).all(axis=0)
        # A cell has to come back the same among other rows and beside other cells.
        columns = np.arange(grid.shape[1])
        rows = (np.arange(len(grid))[::-2, None] + columns) % len(grid)
        moved = np.abs(self._invert(grid[rows, columns]) - back[rows, columns])
        if not (monotone.all() and (moved <= noise).all()):
            raise Declined(
                "The inverse of the target's transformer is not a monotone map of "
                "each value on its own. Use one that is, such as numpy.exp."
            )

    def inverse(self, bounds: np.ndarray) -> np.ndarray:
        """Map bounded predictions, as ``Fold.inverse`` describes."""
        cells = bounds if self.y_train.ndim == 1 else bounds.swapaxes(-1, -2)
        table = cells.reshape(-1, len(self._middle))
        known = np.isfinite(table)
        if known.all():
            back = self._invert(table)
        else:
            back = self._invert(np.where(known, table, self._middle))
            back = np.where(known, back, np.nan)
        back = back.reshape(cells.shape)
        back = back if self.y_train.ndim == 1 else back.swapaxes(-1, -2)
        with np.errstate(invalid="ignore", over="ignore"):
            low, high = back.min(axis=0), back.max(axis=0)  # the map may fall
            margin = 8 * self.eps * (np.maximum(high, -low) + self._typical)
            return np.stack([back[0], low - margin, high + margin])


def _fit_transformer(wrapper: Any, y: np.ndarray) -> Any:
    from sklearn.dummy import DummyRegressor

    empty = clone(wrapper).set_params(regressor=DummyRegressor(), check_inverse=False)
    return empty.fit(np.zeros((len(y), 1)), y).transformer_
