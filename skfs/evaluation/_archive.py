"""The record of every subset met in one fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ESTIMATE, LOW, HIGH = range(3)
FAILED = (np.nan, -np.inf, -np.inf)  # certain, and below every real score
EMPTY_ROW = 0


class RaceEntry(NamedTuple):
    """How one candidate left a race."""

    race: int
    row: int
    flipped: int  # the group in which it differs from where the search stood
    n_samples: int
    score: float
    outcome: str


class Archive:
    """Scores by subset (row) and split, each with an interval around the true one.

    Splits are numbered as in Folds. Row 0 is the empty subset.
    """

    def __init__(self, n_splits: int, n_folds: int, n_counted: int) -> None:
        self.n_folds = n_folds
        self.n_counted = n_counted
        self.keys: list[int] = []
        self.bounds = np.zeros((0, 3, n_splits))
        self.done = np.zeros((0, n_splits), dtype=bool)
        self.sizes = np.zeros(0, dtype=np.intp)
        self.fits = np.zeros(0, dtype=np.intp)
        self.touched = np.zeros(
            0, dtype=bool
        )  # scored on single rows, if not on a split
        self.path: list[int] = []
        self.races: list[RaceEntry] = []
        self._rows: dict[int, int] = {}
        self.admit([0], np.inf)

    def row_of(self, key: int) -> int | None:
        """Give the row of the subset with these bits, if it has been met."""
        return self._rows.get(key)

    def admit(self, keys: Sequence[int], limit: float) -> np.ndarray:
        """Give the keys' rows, adding new ones; stop short at row number ``limit``."""
        known, first_new = self._rows, len(self.keys)
        rows = []
        for key in keys:
            row = known.get(key)
            if row is None:
                row = len(self.keys)
                if row > limit:
                    break
                known[key] = row
                self.keys.append(key)
            rows.append(row)
        if len(self.keys) > first_new:
            self._reserve(len(self.keys))
            new_sizes = [key.bit_count() for key in self.keys[first_new:]]
            self.sizes[first_new : len(self.keys)] = new_sizes
        return np.array(rows, dtype=np.intp)

    def _reserve(self, n_rows: int) -> None:
        if n_rows <= len(self.sizes):
            return
        for name in ("bounds", "done", "sizes", "fits", "touched"):
            old = getattr(self, name)
            new = np.zeros((2 * n_rows, *old.shape[1:]), dtype=old.dtype)
            new[: len(old)] = old
            setattr(self, name, new)

    def means(self, rows: np.ndarray) -> np.ndarray:
        """Give the mean estimate, low and high over the splits done: (len(rows), 3).

        The sum runs as in ``cross_val_score(...).mean()``, so that ties fall alike.
        """
        totals = self.bounds[rows, :, : self.n_counted].sum(axis=2)
        counts = self.done[rows, : self.n_counted].sum(axis=1)
        return totals / np.maximum(counts, 1)[:, None]

    def started_rows(self) -> np.ndarray:
        """Give the non-empty subsets on which any work has been done."""
        return np.flatnonzero((self.done.any(axis=1) | self.touched)[1:]) + 1

    def complete_rows(self) -> np.ndarray:
        """Give the non-empty subsets that have a real score on every fold."""
        rows = np.flatnonzero(self.done[:, : self.n_folds].all(axis=1))
        failed = np.isnan(self.bounds[rows, ESTIMATE, : self.n_counted]).any(axis=1)
        return rows[~failed & (rows != EMPTY_ROW)]
