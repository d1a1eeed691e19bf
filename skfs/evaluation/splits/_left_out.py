"""Leave-one-out that costs only the rows asked for, and no fits where algebra helps."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._archive import EMPTY_ROW, FAILED, MANY_FOLDS
from .._backend import Backend
from .._batches import GroupColumns
from .._bounder import Bounder
from .._losses import RowMetric, close_enough, fit_for_losses, row_losses, row_metric
from .._problem import Problem
from ..exact import ExactEngine
from ._folds import Folds
from ._lazy import EachRow

_N_BLOCKS = 10
_ROWS_PROBED = 64
_GROUPS_PROBED = 32


def left_out_folds(n_rows: int) -> Folds:
    """Give leave-one-out splits, to be archived as a few interleaved blocks of rows."""
    n_blocks = min(_N_BLOCKS, n_rows)
    return Folds(EachRow(n_rows), n_blocks, n_blocks, left_out=True)


def leaving_out_is_cheap(problem: Problem, exact: ExactEngine | None) -> bool:
    """Tell whether algebra gives nearly all left-out losses, by trying a few.

    Tied neighbours, for one, each cost a refit, and folds are then cheaper.
    """
    metric = row_metric(problem)
    if exact is None or metric is None or not exact.can_leave_one_out:
        return False
    n_rows, n_groups = problem.X.shape[0], problem.layout.n_groups
    rows = np.arange(0, n_rows, max(n_rows // _ROWS_PROBED, 1))
    groups = np.arange(0, n_groups, max(n_groups // _GROUPS_PROBED, 1))
    singles = GroupColumns(problem.layout).changes(groups + 1)
    sure = close_enough(exact.left_out_losses(groups[:0], singles, rows), metric)
    return bool((1 - sure.mean()) * n_rows <= _N_BLOCKS)


class LeftOutBackend(Backend):
    """Scores subsets by leave-one-out; a block's score stands in for a fold's."""

    def __init__(self, problem: Problem, *rest: Any) -> None:
        super().__init__(problem, *rest)
        metric = row_metric(problem)
        assert metric is not None
        self.metric: RowMetric = metric
        self._n_rows = problem.X.shape[0]
        self._losses: dict[int, np.ndarray] = {}

    def forget_losses(self) -> None:
        """Free the losses of the last race."""
        self._losses.clear()

    def losses(self, rows: np.ndarray, left_out: np.ndarray) -> np.ndarray:
        """Give subsets' unscaled losses on some rows of X; inf after a failure."""
        for row in rows.tolist():
            if row not in self._losses:
                self._losses[row] = np.full(self._n_rows, np.nan)
        if EMPTY_ROW in rows:
            self._losses[EMPTY_ROW] = self._constant_losses()
        found = np.array([self._losses[row][left_out] for row in rows.tolist()])
        too_wide: dict[tuple[int, int], np.ndarray] = {}
        if self._bounder is not None and self._bounder.runner.leaves_one_out:
            too_wide = self._by_algebra(self._bounder, rows, left_out, found)
        for row, values in zip(rows.tolist(), found, strict=True):
            self._losses[row][left_out] = np.inf if row in self.failures else values
            if row not in self.failures and np.isnan(values).any():
                self._by_refitting(row, left_out[np.isnan(values)].tolist(), too_wide)
            self.archive.touched[row] = True
        return np.array([self._losses[row][left_out] for row in rows.tolist()])

    def _by_algebra(
        self,
        bounder: Bounder,
        rows: np.ndarray,
        left_out: np.ndarray,
        found: np.ndarray,
    ) -> dict[tuple[int, int], np.ndarray]:
        """Fill ``found``, and give the bounds that are too wide to go in it."""
        runner, unknown, too_wide = bounder.runner, np.isnan(found), {}
        at_row, at = np.flatnonzero(unknown.any(axis=1)), unknown.any(axis=0)
        rows, left_out = rows[at_row], left_out[at]
        for places, base, changes in runner.batches(rows, len(left_out)):
            bounds = runner.left_out_losses(rows[places], left_out, base, changes)
            sure = close_enough(bounds, self.metric)
            cells = np.ix_(at_row[places], at)
            found[cells] = np.where(sure, bounds[0], found[cells])
            bounder.answered |= bool(sure.any())
            self.archive.touched[rows[places[sure.any(axis=1)]]] = True
            for i, j in np.argwhere(~sure & np.isfinite(bounds[0])).tolist():
                too_wide[int(rows[places[i]]), int(left_out[j])] = bounds[:, i, j]
        return too_wide

    def _by_refitting(
        self, row: int, left_out: list[int], too_wide: dict[tuple[int, int], np.ndarray]
    ) -> None:
        task = partial(fit_for_losses, self.metric.name)
        cells = [(row, position) for position in left_out]
        for _, position, loss in self.recall_or_run("left-out", task, cells):
            self._losses[row][position] = loss[0]
            self.archive.touched[row] = True
            if self._runner is not None and (row, position) in too_wide:
                bounds = too_wide[row, position]
                self._runner.confirmation.check(loss[0], bounds, "predictions")
        if row in self.failures:
            self._losses[row][:] = np.inf

    def _constant_losses(self) -> np.ndarray:
        from sklearn.dummy import DummyClassifier, DummyRegressor

        classifies = is_classifier(self.problem.estimator)
        model = DummyClassifier() if classifies else DummyRegressor()
        nothing, y = np.empty((self._n_rows, 0)), self.problem.y
        return row_losses(self.metric.name, model.fit(nothing, y), nothing, y)[0]

    def fill(self, rows: np.ndarray, splits: np.ndarray) -> None:
        rows = np.unique(rows)
        rows = rows[~self.archive.done[rows, : self.archive.n_required].all(axis=1)]
        if not len(rows):
            return
        n_blocks, everything = self.archive.n_folds, np.arange(self._n_rows)
        # Scaled so that the mean over blocks is that over rows, whatever their sizes.
        scale = self.metric.scale * n_blocks / self._n_rows
        for row, losses in zip(rows, self.losses(rows, everything), strict=True):
            if row not in self.failures:
                totals = np.bincount(everything % n_blocks, weights=losses)
                self.archive.bounds[row] = self.metric.top - scale * totals
                self.archive.done[row] = True
        self.on_progress()

    def _salvage(self) -> None:
        """With no whole score to be had soon, judge by the rows left out so far."""
        archive = self.archive
        soon = self.exact_answered or self._n_rows <= MANY_FOLDS
        if not (soon or len(archive.complete_rows())):
            met = {row: np.isfinite(one) for row, one in self._losses.items() if row}
            common = max(met.values(), key=np.sum, default=np.zeros(1, dtype=bool))
            for row in met:
                if common.any() and met[row][common].all():
                    loss = self._losses[row][common].mean()
                    self.record(row, 0, self.metric.top - self.metric.scale * loss)
                    archive.n_required = 1

    def _record_failure(self, row: int, split: int) -> None:
        self.archive.bounds[row] = np.array(FAILED)[:, None]
        self.archive.done[row] = True
