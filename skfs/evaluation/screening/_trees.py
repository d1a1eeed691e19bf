"""The stand-in for models that can bend: a few boosted trees on binned columns."""

from typing import Literal, NamedTuple

import numpy as np

from .._problem import Problem, Split
from . import _kernels
from ._stand_in import Fit, StandIn

_N_BINS = 32  # bin 0 holds the missing values, and bin 1 the lowest value
_MOST_HISTOGRAMS = 6000  # columns times statistics in one fit: about 50 MB
_N_CUTTING_COLUMNS = 6  # of those held; each costs a pass over the whole table
_GAIN_PENALTY = 5  # times the trees' own: the best of many columns' splits is lucky


class Settings(NamedTuple):
    """The trees. More or deeper ones cost more, and chose no better subsets."""

    n_trees: int = 10
    depth: int = 5
    rate: float = 0.4
    penalty: float = 1.0  # L2, on the leaves' values
    least_rows: int = 10  # in a leaf
    longest_step: float = 2.0  # Newton's step overshoots on a leaf of a rare class


class TreeStandIn(StandIn):
    """Gradient boosting, by log loss or by squared error on standardised targets."""

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        super().__init__(problem, splits)
        targets, classes, weights = self._target
        n_rows, n_outputs = targets.shape
        self._most_columns = _MOST_HISTOGRAMS // (2 * n_outputs + 1)
        self._bins = np.empty((problem.layout.n_columns, n_rows), dtype=np.uint8)
        for out, values in zip(self._bins, self._columns(), strict=True):
            out[:] = _binned(values)
        self._test_weights = np.zeros(n_rows)
        for _, test in self._splits:
            self._test_weights[test] = weights[test] / n_rows
        mean = (weights @ targets + 0.5) / (weights.sum() + 1)
        if classes is None:
            self._link, self._start = _kernels.SQUARED, mean
        elif n_outputs == 1:
            self._link, self._start = _kernels.LOGISTIC, np.log(mean / (1 - mean))
        else:
            self._link, self._start = _kernels.SOFTMAX, np.log(mean)
        usual = Settings()
        self._settings = usual._replace(
            # A hessian is 1 under squared error, and at most 1/4 under log loss.
            penalty=usual.penalty * (4 if classes is None else 1),
            least_rows=min(usual.least_rows, n_rows // 20 + 1),
        )

    def _cross_validate(self, columns: np.ndarray) -> Fit:
        targets, _, weights = self._target
        bins = np.ascontiguousarray(self._bins[columns].T)
        start = np.tile(self._start, (len(bins), 1))
        out_of_fold, gains = start, np.zeros(len(columns))
        for train, test in self._splits if len(columns) else ():
            raw = start.copy()
            _kernels.boost(
                bins,
                _N_BINS,
                self._link,
                targets,
                weights,
                train,
                raw,
                gains,
                tuple(self._settings),
            )
            # Rows that no split tests keep the first model's predictions.
            out_of_fold = raw if out_of_fold is start else out_of_fold
            out_of_fold[test] = raw[test]
        loss = self._test_weights @ self._row_losses(out_of_fold)
        return Fit(float(loss), out_of_fold, gains)

    def _row_losses(self, raw: np.ndarray) -> np.ndarray:
        targets = self._target.values
        if self._link == _kernels.SQUARED:
            return ((raw - targets) ** 2).sum(axis=1)
        if self._link == _kernels.LOGISTIC:
            return (np.logaddexp(0, raw) - raw * targets)[:, 0]
        return np.log(np.exp(raw).sum(axis=1)) - (raw * targets).sum(axis=1)

    def _column_gains(self, groups: frozenset[int]) -> np.ndarray:
        """Sum each column's best split gain over the cells of several partitions.

        Cells cut by the predictions and by the held columns reveal interactions.
        """
        (targets, _, weights), fit = self._target, self.fit(groups)
        raw, (n_rows, n_outputs) = fit.predictions, targets.shape
        statistics, rows = np.zeros((n_rows, 2 * n_outputs + 1)), np.arange(n_rows)
        _kernels.fill_statistics(self._link, raw, targets, weights, rows, statistics)
        partitions = [np.zeros(n_rows, dtype=np.intp)]
        if groups:
            partitions.append(raw.argmax(1) if n_outputs > 1 else _cut(raw[:, 0], 4))
            ranked = sorted(groups, key=lambda group: (-fit.importances[group], group))
            held = [column for group in ranked for column in self._layout.groups[group]]
            partitions += [_cut(self._bins[at], 3) for at in held[:_N_CUTTING_COLUMNS]]
        gains = np.zeros(len(self._bins))
        for cells in partitions:
            _kernels.add_split_gains(
                self._bins,
                _N_BINS,
                statistics,
                cells.astype(np.uint8),
                np.column_stack([np.bincount(cells, one) for one in statistics.T]),
                _GAIN_PENALTY * self._settings.penalty,
                self._settings.least_rows // 2 + 1,
                gains,
            )
        return gains


def _binned(values: np.ndarray) -> np.ndarray:
    present = ~np.isnan(values)
    ordered = np.sort(values[present])
    if not len(ordered):
        return present
    edges = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(edges) >= _N_BINS:
        # Leaving out the lowest value gives a column of mostly zeros all its bins.
        above = ordered[np.searchsorted(ordered, ordered[0], side="right") :]
        quantiles = above[np.arange(_N_BINS - 2) * len(above) // (_N_BINS - 2)]
        edges = np.append(ordered[0], quantiles)
    return np.searchsorted(edges, values, side="right") * present


def _cut(values: np.ndarray, n_cells: int) -> np.ndarray:
    """Number cells of about equal size, by value. Two values make two cells."""
    edges = np.unique(np.sort(values)[np.arange(1, n_cells) * len(values) // n_cells])
    side: Literal["left", "right"] = "left" if edges[0] == values.min() else "right"
    return np.searchsorted(edges, values, side=side)
