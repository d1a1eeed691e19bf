"""The record of every subset met in one fit."""

from collections.abc import Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from ._memory import refuse_oversized_archive
from ._subset import Subset, assemble, from_bits, key_of

ESTIMATE, LOW, HIGH = range(3)
FAILED = (np.nan, -np.inf, -np.inf)  # certain, and below every real score
EMPTY_ROW = 0
# With more folds than this, as in leave-one-out, even one subset can take long.
MANY_FOLDS = 100

Cell = tuple[int, int]  # an archive row and a split's number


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

    Attributes
    ----------
    bases : list of int
        The bits of subsets, which rows share.
    base_of, steps : ndarray
        Each row's place in ``bases``, and its step from there, as Subset numbers it.
    n_required : int
        The folds that a subset needs in order to win: all, unless ``max_time`` ended
        a search before any subset had met them all.
    touched : ndarray of bool
        Whether a row was scored on single rows of X, if not on a split.
    """

    def __init__(self, n_folds: int, n_counted: int) -> None:
        self.n_folds = self.n_required = n_folds
        self.n_counted = n_counted
        self.bases: list[int] = []
        self.base_of = np.zeros(0, dtype=np.intp)
        self.steps = np.zeros(0, dtype=np.intp)
        self.bounds = np.zeros((0, 3, n_counted))
        self.done = np.zeros((0, n_counted), dtype=bool)
        self.sizes = np.zeros(0, dtype=np.intp)
        self.fits = np.zeros(0, dtype=np.intp)
        self.touched = np.zeros(0, dtype=bool)
        self.path: list[int] = []
        self.races: list[RaceEntry] = []
        self._keys: list[int] = []
        self._rows: dict[int, int] = {}
        self.admit([Subset()], np.inf)

    def __len__(self) -> int:
        return len(self._keys)

    def subset(self, row: int) -> Subset:
        """Give the subset in a row."""
        base = self.bases[self.base_of[row]]
        return assemble(base, int(self.steps[row]), self._keys[row])

    def subsets(self, rows: np.ndarray) -> list[Subset]:
        """Give the subsets in these rows."""
        parts = self.base_of[rows].tolist(), self.steps[rows].tolist(), rows.tolist()
        return [
            assemble(self.bases[base], step, self._keys[row])
            for base, step, row in zip(*parts, strict=True)
        ]

    def row_of(self, bits: int) -> int | None:
        """Give the row of the subset with these bits, if it has been met."""
        return self._rows.get(key_of(from_bits(bits)))

    def admit(self, subsets: Sequence[Subset], limit: float) -> np.ndarray:
        """Give the subsets' rows, adding new ones; stop short at row ``limit``."""
        known, first = self._rows, len(self)
        keys = [subset._key for subset in subsets]
        pairs = zip(keys, subsets, strict=True)
        new = {key: subset for key, subset in pairs if key not in known}
        if new and first + len(new) > limit + 1:
            room = max(int(limit) + 1 - first, 0)
            keys = keys[: keys.index(list(new)[room])]
            new = dict(islice(new.items(), room))
        if new:
            self._append(list(new.values()))
            self._keys += new
            known.update(zip(new, range(first, len(self)), strict=True))
        return np.fromiter(map(known.__getitem__, keys), np.intp, len(keys))

    def _append(self, subsets: list[Subset]) -> None:
        rows = slice(len(self), len(self) + len(subsets))
        self._reserve(rows.stop)
        places, sizes = [], []
        for _, run in groupby(subsets, key=lambda subset: id(subset._base)):
            first, *others = run
            places += [len(self.bases)] * (1 + len(others))
            sizes += [first._base.bit_count()] * (1 + len(others))
            self.bases.append(first._base)
        self.base_of[rows] = places
        self.steps[rows] = [subset._step for subset in subsets]
        self.sizes[rows] = sizes + np.sign(self.steps[rows])

    def _reserve(self, n_rows: int) -> None:
        if n_rows <= len(self.sizes):
            return
        refuse_oversized_archive(n_rows, self.done.shape[1])
        for name in ("base_of", "steps", "bounds", "done", "sizes", "fits", "touched"):
            old = getattr(self, name)
            new = np.zeros((n_rows + n_rows // 2, *old.shape[1:]), dtype=old.dtype)
            new[: len(self)] = old[: len(self)]
            setattr(self, name, new)

    def means(self, rows: np.ndarray) -> np.ndarray:
        """Give the mean estimate, low and high over the splits done: (len(rows), 3).

        The sum runs as in ``cross_val_score(...).mean()``, so that ties fall alike.
        """
        totals = self.bounds[rows].sum(axis=2)
        counts = self.done[rows].sum(axis=1)
        return totals / np.maximum(counts, 1)[:, None]

    def unfinished(self, rows: np.ndarray, splits: np.ndarray) -> np.ndarray:
        """Give those of ``rows`` that lack a score on any of ``splits``."""
        return rows[~self.done[rows[:, None], splits].all(axis=1)]

    def open_cells(self, rows: np.ndarray, splits: np.ndarray) -> list[Cell]:
        """List the cells that lack a score, row by row."""
        at_row, at_split = np.nonzero(~self.done[rows[:, None], splits])
        return list(zip(rows[at_row].tolist(), splits[at_split].tolist(), strict=True))

    def settle_on_estimates(self) -> None:
        """Take every estimate as exact, for when no more fits may be made."""
        estimate = self.bounds[:, ESTIMATE]
        estimate = np.where(np.isnan(estimate), -np.inf, estimate)
        self.bounds[:, LOW] = self.bounds[:, HIGH] = estimate

    def started_rows(self) -> np.ndarray:
        """Give the non-empty subsets on which any work has been done."""
        return np.flatnonzero((self.done.any(axis=1) | self.touched)[1:]) + 1

    def complete_rows(self) -> np.ndarray:
        """Give the non-empty subsets that have a real score on every required fold."""
        rows = np.flatnonzero(self.done[:, : self.n_required].all(axis=1))
        failed = np.isnan(self.bounds[rows, ESTIMATE]).any(axis=1)
        return rows[~failed & (rows != EMPTY_ROW)]
