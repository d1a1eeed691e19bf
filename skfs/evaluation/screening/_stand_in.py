"""A tiny boosted model that judges subsets in place of the user's estimator."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from .._problem import Problem, Split
from . import _kernels
from ._bins import N_BINS, bin_table
from ._target import class_codes, encode_target, sample_rows


class Settings(NamedTuple):
    """The stand-in's trees."""

    n_trees: int = 10
    depth: int = 4
    rate: float = 0.4
    penalty: float = 1.0
    least_rows: int = 20
    longest_step: float = 2.0


T = dict(n_trees=10, depth=5, rate=0.4, cells=6, gp=5.0, least=10)
_MOST_ROWS = 30_000  # enough to rank columns; the real estimator sees all
_MOST_CELLS = 2**28  # bytes of binned table
_MOST_HISTOGRAMS = 6000  # columns times statistics, in one fit: about 50 MB


class Fit(NamedTuple):
    """The stand-in, cross-validated on one subset."""

    loss: float
    raw: np.ndarray  # out-of-fold predictions, before the link
    gains: np.ndarray  # by group: the summed gain of its splits


class StandIn:
    """Cross-validates small boosted trees on a binned sample of the rows.

    Its loss is log loss, or squared error on standardised targets.
    """

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        rng = np.random.default_rng(0)  # not every selector has a random_state
        self._layout = layout = problem.layout
        self._group_of_column = layout.group_of_column()
        classes = class_codes(problem)
        used = np.unique(np.concatenate([part for one in splits for part in one]))
        size = min(_MOST_ROWS, _MOST_CELLS // layout.n_columns)
        rows = sample_rows(used, classes, size, rng)
        self._splits = [
            Split(*(np.flatnonzero(np.isin(rows, part)) for part in one))
            for one in splits
        ]
        self._target = target = encode_target(problem, classes, rows, rng)
        self._bins, unreadable = bin_table(problem.X, rows, target.values, self._splits)
        self.unreadable = self._by_group(unreadable) > 0
        self._test_weights = np.zeros(len(rows))
        for _, test in self._splits:
            self._test_weights[test] = target.weights[test] / len(rows)

        n_outputs = target.values.shape[1]
        self.most_columns = _MOST_HISTOGRAMS // (2 * n_outputs + 1)
        mean = (target.weights @ target.values + 0.5) / (target.weights.sum() + 1)
        if target.classes is None:
            self._link, self._start = _kernels.SQUARED, mean
        elif n_outputs == 1:
            self._link, self._start = _kernels.LOGISTIC, np.log(mean / (1 - mean))
        else:
            self._link, self._start = _kernels.SOFTMAX, np.log(mean)
        # A hessian is 1 under squared error, and at most 1/4 under log loss.
        self._scale = 4.0 if target.classes is None else 1.0
        self._settings = Settings(
            T["n_trees"],
            T["depth"],
            T["rate"],
            penalty=self._scale,
            least_rows=int(np.clip(len(rows) // 20, 1, T["least"])),
        )
        self.fit = lru_cache(64)(self._fit)
        self.loss = lru_cache(None)(lambda groups: self.fit(groups).loss)
        self.split_gains = lru_cache(64)(self._split_gains)

    def _fit(self, groups: frozenset[int]) -> Fit:
        target, columns = self._target, self._layout.columns(groups)
        if len(columns) > self.most_columns:
            alone = self._column_gains(frozenset())[columns]
            columns = columns[np.argsort(-alone, kind="stable")[: self.most_columns]]
        bins = np.ascontiguousarray(self._bins[columns].T)
        start = np.tile(self._start, (len(bins), 1))
        out_of_fold, gains = start, np.zeros(len(columns))
        for train, test in self._splits if groups else ():
            raw = start.copy()
            _kernels.boost(
                bins,
                N_BINS,
                self._link,
                target.values,
                target.weights,
                train,
                raw,
                gains,
                tuple(self._settings),
            )
            # Rows that no split tests keep the first model's predictions.
            out_of_fold = raw if out_of_fold is start else out_of_fold
            out_of_fold[test] = raw[test]
        loss = float(self._test_weights @ self._row_losses(out_of_fold))
        return Fit(loss, out_of_fold, self._by_group(gains, columns))

    def _row_losses(self, raw: np.ndarray) -> np.ndarray:
        values = self._target.values
        if self._link == _kernels.SQUARED:
            return ((raw - values) ** 2).sum(axis=1)
        if self._link == _kernels.LOGISTIC:
            return (np.logaddexp(0, raw) - raw * values)[:, 0]
        return logsumexp(raw, axis=1) - (raw * values).sum(axis=1)

    def _split_gains(self, groups: frozenset[int]) -> np.ndarray:
        """Give, by group, what one more split gains on the errors of ``groups``."""
        best = np.zeros(self._layout.n_groups)
        # A sum would favour large groups, whose columns each gain a little by chance.
        np.maximum.at(best, self._group_of_column, self._column_gains(groups))
        return best

    def _column_gains(self, groups: frozenset[int]) -> np.ndarray:
        """Sum each column's best gain over the cells of several partitions of the rows.

        Cells cut by the predictions and by the held columns reveal interactions.
        """
        target, fit = self._target, self.fit(groups)
        n_rows, n_outputs = target.values.shape
        statistics = np.zeros((n_rows, 2 * n_outputs + 1))
        _kernels.fill_statistics(
            self._link,
            fit.raw,
            target.values,
            target.weights,
            np.arange(n_rows),
            statistics,
        )
        partitions = [np.zeros(n_rows, dtype=np.uint8)]
        if groups:
            several = n_outputs > 1
            partitions.append(fit.raw.argmax(1) if several else _cut(fit.raw[:, 0], 4))
            strongest = sorted(groups, key=lambda group: (-fit.gains[group], group))
            columns = [one for at in strongest for one in self._layout.groups[at]]
            partitions += [_cut(self._bins[one], 3) for one in columns[: T["cells"]]]
        gains = np.zeros(len(self._bins))
        for cells in partitions:
            totals = np.column_stack([np.bincount(cells, one) for one in statistics.T])
            _kernels.add_split_gains(
                self._bins,
                N_BINS,
                statistics,
                cells.astype(np.uint8),
                totals,
                T["gp"] * self._scale,
                self._settings.least_rows // 2 + 1,
                gains,
            )
        return gains

    def _by_group(
        self, values: np.ndarray, columns: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        owners = self._group_of_column[columns]
        return np.bincount(owners, values, self._layout.n_groups)


def _cut(values: np.ndarray, n_cells: int) -> np.ndarray:
    """Number about equal cells by value; a value that fills one gets its own."""
    edges = np.unique(np.sort(values)[np.arange(1, n_cells) * len(values) // n_cells])
    side = "left" if edges[0] == values.min() else "right"
    return np.searchsorted(edges, values, side=side)
