"""What a stand-in is: a quick model that judges subsets in the estimator's place."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._problem import Problem, Split
from ._columns import read_columns
from ._target import class_codes, encode_target, sample_rows

_MOST_ROWS = 30_000  # enough to rank columns; the real estimator sees all
_MOST_CELLS = 2**26  # of the sample, so that a wide table gets fewer rows
_FITS_KEPT = 64


class Fit(NamedTuple):
    """A stand-in, cross-validated on some columns."""

    loss: float
    predictions: np.ndarray
    importances: np.ndarray  # in units of loss: by column, and by group once summed


class StandIn(ABC):
    """Cross-validates a small model on a sample of the rows.

    Attributes
    ----------
    fit, loss, gains : callable
        Of a frozenset of groups: the Fit, its loss alone, and for every group a rough
        figure of what adding it would gain.
    n_telling_rows : int
        Those outside the largest class; for a regression, half of all.
    unreadable : ndarray of bool
        The groups that hold free text or the like, of which a stand-in knows nothing.
    """

    _most_columns: int  # in one fit; beyond, those that are weakest alone are left out

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        rng = np.random.default_rng(0)  # not every selector has a random_state
        self._problem, self._layout = problem, problem.layout
        self._owners = problem.layout.group_of_column()
        classes = class_codes(problem)
        used = np.unique(np.concatenate([part for one in splits for part in one]))
        size = min(_MOST_ROWS, _MOST_CELLS // problem.layout.n_columns)
        self._rows = rows = sample_rows(used, classes, size, rng)
        self._splits = [
            Split(*(np.flatnonzero(np.isin(rows, part)) for part in one))
            for one in splits
        ]
        self._target = encode_target(problem, classes, rows, rng)
        usual = len(rows) // 2 if classes is None else np.bincount(classes[rows]).max()
        self.n_telling_rows = int(len(rows) - usual)
        self.unreadable = np.zeros(problem.layout.n_groups, dtype=bool)
        self.fit = lru_cache(_FITS_KEPT)(self._fit)
        self.loss = lru_cache(None)(lambda groups: self.fit(groups).loss)
        self.gains = lru_cache(_FITS_KEPT)(self._gains)

    @abstractmethod
    def _cross_validate(self, columns: np.ndarray) -> Fit:
        """Fit on these columns, which may be none."""

    @abstractmethod
    def _column_gains(self, groups: frozenset[int]) -> np.ndarray:
        """Give what each column would gain on the errors that ``groups`` leave."""

    def _columns(self) -> Iterator[np.ndarray]:
        """Yield each column of the sample as floats, with NaN for a gap."""
        found = read_columns(
            self._problem, self._rows, self._target.values, self._splits
        )
        for owner, values in zip(self._owners, found, strict=True):
            self.unreadable[owner] |= values is None
            yield np.zeros(len(self._rows)) if values is None else values

    def _fit(self, groups: frozenset[int]) -> Fit:
        columns = self._layout.columns(groups)
        if len(columns) > self._most_columns:
            alone = self._column_gains(frozenset())[columns]
            columns = columns[np.argsort(-alone, kind="stable")[: self._most_columns]]
        fit = self._cross_validate(columns)
        owners, n_groups = self._owners[columns], self._layout.n_groups
        return fit._replace(importances=np.bincount(owners, fit.importances, n_groups))

    def _gains(self, groups: frozenset[int]) -> np.ndarray:
        best = np.zeros(self._layout.n_groups)
        # A sum would favour large groups, whose columns each gain a little by chance.
        np.maximum.at(best, self._owners, self._column_gains(groups))
        return best
