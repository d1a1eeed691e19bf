"""Some rows of a large matrix, read in blocks and never copied whole."""

from typing import Any

import numpy as np


class RowView:
    """``X[rows]`` for a model that reads a block at a time.

    Indexing picks rows and columns independently, by a position, a slice or an array
    each. It gives a fresh float64 array in C order, whatever X's dtype and order.
    With ``scaling``, a mean and a scale for each column, cells are standardised as
    they are read.
    """

    __slots__ = (
        "_X",
        "_rows",
        "_scaling",
        "shape",
    )  # with no __dict__, the cache sees no copy

    def __init__(
        self, X: np.ndarray, rows: np.ndarray, scaling: np.ndarray | None = None
    ) -> None:
        self._X, self._rows, self._scaling = X, rows, scaling
        self.shape = len(rows), X.shape[1]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, key: Any) -> np.ndarray:
        places, columns = key if isinstance(key, tuple) else (key, slice(None))
        rows = self._rows[places]
        if np.ndim(rows) and np.ndim(columns):
            rows = rows[:, None]
        cells = np.asarray(self._X[rows, columns], dtype=np.float64, order="C")
        if self._scaling is None:
            return cells
        mean, scale = self._scaling[:, columns]
        cells = cells - mean
        cells /= scale
        return cells

    def take(self, positions: np.ndarray, axis: int) -> np.ndarray:
        """Give these rows, for axis 0, or these columns."""
        return self[:, positions] if axis else self[positions]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype=dtype)
