"""The stand-in for models that can bend: a few boosted trees on binned columns."""

from typing import Literal, NamedTuple

import numpy as np

from .._problem import Problem, Split
from . import _kernels
from ._losses import Logistic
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
    """Gradient boosting, by the loss of the target."""

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        super().__init__(problem, splits)
        loss, weights = self._target
        n_rows, n_outputs = loss.values.shape
        self._most_columns = _MOST_HISTOGRAMS // (2 * n_outputs + 1)
        columns = (values for block in self._blocks() for values in block)
        self._bins = np.array([_binned(values).astype(np.uint8) for values in columns])
        self._test_weights = np.zeros(n_rows)
        for _, test in self._splits:
            self._test_weights[test] = weights[test] / n_rows
        self._start = loss.start(weights)
        usual = Settings()
        self._settings = usual._replace(
            # A row's curvature is at most 1/4 under log loss, and else about 1.
            penalty=usual.penalty * (1 if isinstance(loss, Logistic) else 4),
            least_rows=min(usual.least_rows, n_rows // 20 + 1),
        )

    def _cross_validate(self, columns: np.ndarray) -> Fit:
        bins = np.ascontiguousarray(self._bins[columns].T)
        out_of_fold, gains = self._start, np.zeros(len(columns))
        for train, test in self._splits if len(columns) else ():
            raw = self._boost(bins, train, gains)
            # Rows that no split tests keep the first model's predictions.
            out_of_fold = raw if out_of_fold is self._start else out_of_fold
            out_of_fold[test] = raw[test]
        loss = self._target.loss.total(out_of_fold, self._test_weights)
        return Fit(loss, out_of_fold, gains)

    def _boost(
        self, bins: np.ndarray, train: np.ndarray, gains: np.ndarray
    ) -> np.ndarray:
        """Fit on the rows ``train``, add to ``gains``, and predict all rows."""
        n_trees, depth, *growth = self._settings
        raw, rows, weights = self._start.copy(), train.copy(), np.zeros(len(bins))
        weights[train] = self._target.weights[train]
        statistics = np.ones((len(raw), 2 * raw.shape[1] + 1))
        histograms = np.zeros((2**depth, bins.shape[1], _N_BINS, statistics.shape[1]))
        for _ in range(n_trees if weights.any() else 0):
            self._fill(statistics, raw, weights)
            nodes = np.zeros((2 * len(histograms), 4), dtype=np.intp)
            totals = np.zeros((len(nodes), statistics.shape[1]))
            _kernels.add_tree(
                bins,
                statistics,
                rows,
                histograms,
                nodes,
                totals,
                (*growth,),
                raw,
                gains,
            )
        return raw

    def _fill(
        self, statistics: np.ndarray, raw: np.ndarray, weights: np.ndarray
    ) -> None:
        k = raw.shape[1]
        found = self._target.loss.derivatives(raw, weights)
        statistics[:, :k], statistics[:, k:-1] = found

    def _column_gains(self, groups: frozenset[int]) -> np.ndarray:
        """Sum each column's best split gain over the cells of several partitions.

        Cells cut by the predictions and by the held columns reveal interactions.
        """
        fit = self.fit(groups)
        raw, (n_rows, n_outputs) = fit.predictions, fit.predictions.shape
        statistics = np.ones((n_rows, 2 * n_outputs + 1))
        self._fill(statistics, raw, self._target.weights)
        partitions = [np.zeros(n_rows, dtype=np.intp)]
        if groups:
            partitions.append(raw.argmax(1) if n_outputs > 1 else _cut(raw[:, 0], 4))
            ranked = sorted(groups, key=lambda group: (-fit.importances[group], group))
            held = [column for group in ranked for column in self._layout.groups[group]]
            partitions += [_cut(self._bins[at], 3) for at in held[:_N_CUTTING_COLUMNS]]
        gains = np.zeros(len(self._bins))
        for cells in partitions:
            totals = np.column_stack([np.bincount(cells, one) for one in statistics.T])
            _kernels.add_split_gains(
                self._bins,
                statistics,
                cells.astype(np.uint8),
                totals,
                np.empty((len(totals), _N_BINS, totals.shape[1])),
                np.empty(totals.shape[1]),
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
