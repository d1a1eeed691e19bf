"""From X's columns to the columns that preprocessing makes of them."""

import numpy as np

from .._protocol import Changes
from ..models._changes import sum_by_change


class ColumnMap:
    """Each of X's columns becomes none, one or many of the model's.

    Parameters
    ----------
    sources : ndarray of intp
        For each of the model's columns, the column of X that it comes from.
    unsure : ndarray of bool
        X's columns that only a refit can judge. They are the source of nothing.

    Attributes
    ----------
    unsure, covered : ndarray of intp
        The positions in X of those columns, and of the ones that reach the model.
    """

    def __init__(self, sources: np.ndarray, unsure: np.ndarray) -> None:
        self._sources = sources
        self._unsure = unsure.astype(np.intp)
        self._widths = np.bincount(sources, minlength=len(unsure))
        self.unsure = np.flatnonzero(unsure)
        self.covered = np.flatnonzero(self._widths)
        self._outputs = np.argsort(sources, kind="stable")
        self._starts = np.cumsum(self._widths) - self._widths

    def translate(
        self, base: np.ndarray, changes: Changes
    ) -> tuple[np.ndarray, Changes, np.ndarray]:
        """Give the base and the answerable changes in the model's columns.

        The third result is the mask of those changes: the ones that leave some
        column for the model, and none that is unsure.
        """
        signs = np.where(changes.adds, 1, -1)
        widths = sum_by_change(self._widths, changes).astype(np.intp)
        n_unsure = self._unsure[base].sum()
        answerable = (self._widths[base].sum() + signs * widths > 0) & (
            n_unsure + signs * sum_by_change(self._unsure, changes) == 0
        )

        moved = changes.columns[np.repeat(answerable, np.diff(changes.offsets))]
        counts = self._widths[moved]
        shifts = self._starts[moved] - (np.cumsum(counts) - counts)
        columns = self._outputs[np.repeat(shifts, counts) + np.arange(counts.sum())]
        offsets = np.concatenate([[0], np.cumsum(widths[answerable])]).astype(np.intp)

        held = np.zeros(len(self._widths), dtype=bool)
        held[base] = True
        return (
            np.flatnonzero(held[self._sources]),
            Changes(columns, offsets, changes.adds[answerable]),
            answerable,
        )
