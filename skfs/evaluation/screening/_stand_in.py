"""What a stand-in is: a quick model that judges subsets in the estimator's place."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._problem import Problem, Split
from ._columns import is_text, mean_targets, number_levels, read_blocks
from ._losses import Logistic
from ._splits import rows_of
from ._target import Target, class_codes, encode_target, sample_rows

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
    rows : ndarray
        The sample, in order.
    n_minority_rows : int
        Those outside the largest class; for a regression, half of all.
    unreadable : ndarray of bool
        The groups that hold free text or the like, of which a stand-in knows nothing.
    """

    _most_columns: int  # in one fit; beyond, those that are weakest alone are left out

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        self._problem, self._layout = problem, problem.layout
        self._owners = problem.layout.group_of_column()
        classes = class_codes(problem)
        size = min(_MOST_ROWS, _MOST_CELLS // problem.layout.n_columns)
        self.rows = rows = sample_rows(rows_of(splits), classes, size)
        self._splits = [
            Split(*(np.flatnonzero(np.isin(rows, part)) for part in one))
            for one in splits
        ]
        loss, weights = encode_target(problem, rows)
        if isinstance(loss, Logistic) and classes is not None and not problem.offset:
            # Halfway to balanced classes: rare ones count for more in AUC and F1.
            lift = np.bincount(classes[rows])[classes[rows]] ** -0.5
            weights = weights * lift / lift.mean()
        self._target = Target(loss, weights)
        usual = len(rows) // 2 if classes is None else np.bincount(classes[rows]).max()
        self.n_minority_rows = int(len(rows) - usual)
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

    def _blocks(self) -> Iterator[np.ndarray]:
        """Yield the sample as floats, a row for each column, with NaN for a gap."""
        at, residuals = 0, self._target.residuals()[0]
        for block in read_blocks(self._problem, self.rows):
            if block.dtype == object:
                levels = number_levels(block[0])
                if is_text(levels):
                    self.unreadable[self._owners[at]] = True
                    levels = np.zeros_like(levels)
                block = mean_targets(levels, residuals, self._splits)[None]
            at += len(block)
            yield block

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
