"""The columns that a batch of subsets needs, laid out for the compiled loops."""

from typing import NamedTuple

import numpy as np

from ..._chunks import checkpoint
from ..._protocol import Changes, Fold
from .._changes import list_members
from ._objective import Objective, Subsets, respond

_MOST_BLOCK_ROWS = 256  # a dozen columns of them stay in the nearest cache
_VECTOR_ROWS = 16  # what one turn of a vectorised loop takes
WINDOW_CELLS = 2**22  # a fold of up to this size is laid out once, and whole


class Window(NamedTuple):
    """A batch's subsets, on the training rows and on the test rows."""

    train: Subsets
    test: Subsets  # all rows in one block
    norms: np.ndarray  # each column's root mean square in training
    peaks: np.ndarray  # and its largest absolute value in the test
    base: np.ndarray  # the base's places among the columns

    def by_coefficient(self, for_intercept: float, by_column: np.ndarray) -> np.ndarray:
        """Lay out a number for the intercept and for each column, as points are."""
        members, sizes = self.train.members, self.train.sizes
        table = np.full((len(members), 1 + members.shape[1]), for_intercept)
        used = np.arange(members.shape[1]) < sizes[:, None]
        table[:, 1:] = np.where(used, by_column[members], 0)
        return table

    def scales(self, bias: float) -> np.ndarray:
        """Give the size of what each coefficient multiplies."""
        return self.by_coefficient(bias, self.norms)

    def respond(self, objective: Objective, points: np.ndarray) -> np.ndarray:
        """Give the test rows' linear responses, (n_subsets, n_responses, n_test)."""
        points = points.reshape(len(points), -1, objective.n_responses)
        return respond(self.test, objective.bias, points, False)

    def extents(self, objective: Objective, points: np.ndarray) -> np.ndarray:
        """Bound ``|w| . |x|`` over each subset's responses and test rows."""
        points = np.abs(points).reshape(len(points), -1, objective.n_responses)
        peaks = self.by_coefficient(objective.bias, self.peaks)
        return (points.max(axis=2) * peaks).sum(axis=1)


class Windows:
    """Makes the windows of one fold."""

    def __init__(self, fold: Fold) -> None:
        self._tables = fold.X_train, fold.X_test
        self._whole = None
        if fold.X_train.shape[0] * fold.X_train.shape[1] <= WINDOW_CELLS:
            self._whole = self._lay_out(slice(None))
            self._tables = None, None

    def open(self, base: np.ndarray, changes: Changes) -> Window:
        """Give the window on a batch."""
        if self._whole is None:
            seen, base, changes = renumber(base, changes)
        blocks, test, norms, peaks = self._whole or self._lay_out(seen)
        subsets = Subsets(blocks, *list_members(base, changes))
        return Window(subsets, subsets._replace(blocks=test), norms, peaks, base)

    def _lay_out(self, columns: np.ndarray | slice) -> tuple[np.ndarray, ...]:
        X, X_test = self._tables
        test = np.ascontiguousarray(X_test[:, columns].T, dtype=np.float64)[None]
        n_blocks, length = _block_shape(len(X))
        blocks = np.zeros((n_blocks, test.shape[1], length))
        for b, block in enumerate(blocks):
            checkpoint()
            rows = X[b::n_blocks, columns]
            block[:, : len(rows)] = rows.T
        norms = np.sqrt(np.einsum("bji,bji->j", blocks, blocks) / len(X))
        return blocks, test, norms, np.maximum(test.max(axis=2), -test.min(axis=2))[0]


def in_blocks(values: np.ndarray) -> np.ndarray:
    """Deal one number for each training row out to the blocks, and pad with zeros.

    Dealt like cards, every block is a fair sample even of sorted rows.
    """
    n_blocks, length = _block_shape(len(values))
    padded = np.append(values, np.zeros(n_blocks * length - len(values)))
    return np.ascontiguousarray(padded.reshape(length, n_blocks).T)


def renumber(
    base: np.ndarray, changes: Changes
) -> tuple[np.ndarray, np.ndarray, Changes]:
    """Give the columns that are used, and the batch by its places among them."""
    seen = np.union1d(base, changes.columns)
    moved = changes._replace(columns=np.searchsorted(seen, changes.columns))
    return seen, np.searchsorted(seen, base), moved


def _block_shape(n_rows: int) -> tuple[int, int]:
    n_blocks = -(-n_rows // _MOST_BLOCK_ROWS)
    return n_blocks, -(-n_rows // (n_blocks * _VECTOR_ROWS)) * _VECTOR_ROWS
