"""Filling the archive: from disk, by algebra, or by refitting, in that order."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ._archive import EMPTY_ROW, ESTIMATE, FAILED, HIGH, LOW, MANY_FOLDS, Archive, Cell
from ._baseline import constant_scores, left_out_constant_scores
from ._batches import GroupColumns
from ._bounder import Bounder
from ._deadline import Deadline
from ._exact_runner import ExactRunner
from ._limits import SearchLimits
from ._losses import RowMetric, close_enough, fit_for_score_and_losses, row_metric
from ._problem import Problem
from ._subset import Subset
from .cache._store import ScoreStore
from .exact import ExactEngine
from .refit._engine import RefitEngine, fit_and_score
from .refit._refitter import Refitter
from .refit._workers import Workers
from .splits._folds import Folds
from .splits._lazy import EachRow

_REFITS_WORTH_WORKERS = 100  # beside an exact engine, fewer do not repay starting them
# Scorings whose value on a single test row is that row's loss, up to sign.
_ONE_ROW_SCORINGS = ("accuracy", "neg_mean_squared_error", "neg_mean_absolute_error")


class Backend:
    """Decides what fills each cell of an archive: the Bounder, or else the Refitter.

    With an exact engine, any method may raise Declined: the archive is then not to
    be trusted, and the search has to start again without the engine.
    """

    def __init__(
        self,
        problem: Problem,
        folds: Folds,
        limits: SearchLimits,
        exact: ExactEngine | None,
        store: ScoreStore | None,
        n_jobs: int | None,
    ) -> None:
        self.problem = problem
        self.folds, self.splits = folds, folds.splits
        self.archive = archive = Archive(folds.n_folds, folds.n_counted)
        self.limits, self.exact = limits, exact
        self.on_progress: Callable[[], None] = lambda: None
        self.on_move: Callable[[], None] = lambda: None
        self.workers = Workers(RefitEngine(problem, folds), n_jobs)
        columns = GroupColumns(problem.layout)
        deadline = Deadline(limits, archive, self._salvage)
        self.check_time = deadline.check
        self.refitter = Refitter(
            self.workers, archive, columns, store, deadline, self._after_fit
        )
        self.failures = self.refitter.failures
        self.recall_or_run = self.refitter.recall_or_run
        self._runner, self._bounder = None, None
        if exact is not None:
            self._runner = ExactRunner(
                exact,
                problem,
                folds,
                archive,
                columns,
                limits,
                deadline.check,
                self.workers.count,
            )
            self._bounder = Bounder(self._runner, archive, columns, store, deadline)
            self.refitter.least_for_workers = _REFITS_WORTH_WORKERS
        metric = row_metric(problem) if isinstance(self.splits, EachRow) else None
        self._one_row = metric if metric and metric.name in _ONE_ROW_SCORINGS else None

    @property
    def exact_answered(self) -> bool:
        """Whether an exact engine has bounded any score."""
        return self._bounder is not None and self._bounder.answered

    @property
    def fallback_reason(self) -> str | None:
        """Say why an exact engine left folds, columns or everything to refitting."""
        if self.exact is None:
            return None
        if self.exact.fallback_reason is None and not self.exact_answered:
            return (
                "The exact engine could not bound any score closely. Scaling the "
                "columns, and dropping constant or duplicate ones, often helps."
            )
        return self.exact.fallback_reason

    def expect(self, n_subsets: int) -> None:
        """Tell an exact engine of the work in sight, which may repay compiling it."""
        if self._runner is not None:
            self._runner.expect(n_subsets)

    def fill(self, rows: np.ndarray, splits: np.ndarray) -> None:
        """See that these subsets have an estimate on these splits."""
        archive, bounder = self.archive, self._bounder
        rows = archive.unfinished(np.unique(rows), splits)
        if len(rows) and rows[0] == EMPTY_ROW:
            self._score_empty(splits[~archive.done[EMPTY_ROW, splits]])
            rows = rows[1:]
        if self.limits.timed and len(rows) > 1 and not len(archive.started_rows()):
            self.fill(rows[:1], splits)  # until something is scored, nothing may stop
        if bounder is not None and bounder.runner.leaves_one_out and self._one_row:
            bounder.bound_left_out(self._one_row, rows, splits)
            bounder = None
        elif len(splits) > MANY_FOLDS:  # one fold shows what would fail on all
            self._fill(bounder, rows, splits[:1])
        self._fill(bounder, rows, splits)
        self.on_progress()

    def _fill(
        self, bounder: Bounder | None, rows: np.ndarray, splits: np.ndarray
    ) -> None:
        if bounder is not None and len(rows):
            for start in range(0, len(splits), MANY_FOLDS):
                bounder.bound(rows, splits[start : start + MANY_FOLDS])
        if len(rows := self.archive.unfinished(rows, splits)):
            self.refit(self.archive.open_cells(rows, splits))

    def record(self, row: int, split: int, bounds: Any) -> None:
        """Archive a real score or FAILED, and check any interval that it replaces."""
        known = self.archive.bounds[row, :, split]
        if self._runner is not None and known[LOW] < known[HIGH]:
            self._runner.confirmation.check(np.ravel(bounds)[0], known, "score")
        self.archive.bounds[row, :, split] = bounds
        self.archive.done[row, split] = True

    def _score_empty(self, splits: np.ndarray) -> None:
        if self._one_row:
            scores = left_out_constant_scores(self.problem, self._one_row.name)
            self.archive.bounds[EMPTY_ROW, :, splits] = scores[splits, None]
            self.archive.done[EMPTY_ROW, splits] = True
            return
        for start in range(0, len(splits), MANY_FOLDS):
            self.check_time()
            some = splits[start : start + MANY_FOLDS].tolist()
            found = constant_scores(self.problem, (self.splits[at] for at in some))
            for split, score in zip(some, found, strict=True):
                self.record(EMPTY_ROW, split, FAILED if np.isnan(score) else score)
            if np.isnan(found).any() and self._give_up_on(EMPTY_ROW):
                return

    def split_losses(
        self, metric: RowMetric, rows: np.ndarray, split: int
    ) -> np.ndarray:
        """Give subsets' unscaled losses on a split's test rows; inf after a failure."""
        runner, n_test = self._runner, len(self.splits[split].test)
        losses = np.full((len(rows), n_test), np.inf)
        known = np.zeros(len(rows), dtype=bool)
        too_wide = {}
        if runner is not None:
            for places, base, changes in runner.batches(rows, n_test):
                bounds = runner.row_losses(rows[places], split, base, changes)
                known[places] = sure = close_enough(bounds, metric).all(axis=1)
                losses[places[sure]] = bounds[ESTIMATE, sure]
                for at in np.flatnonzero(~sure).tolist():
                    too_wide[int(rows[places[at]])] = bounds[:, at]
                self.fill(rows[places[sure]], np.array([split]))
        place = {row: at for at, row in enumerate(rows.tolist())}
        task = partial(fit_for_score_and_losses, metric.name)
        cells = [(row, split) for row in rows[~known].tolist()]
        for row, _, found in self.recall_or_run("losses", task, cells):
            if runner is not None and row in too_wide:
                runner.confirmation.check(found[1:], too_wide[row], "predictions")
            self.record(row, split, found[0])
            losses[place[row]] = found[1:]
        return losses

    def confirm_winner(self, winner: Subset) -> None:
        """Check the engine on the answer too, if that adds little to the time."""
        row = self.archive.row_of(winner.bits)
        if self._runner is not None and self.exact_answered and row is not None:
            self._runner.confirm_again(row)

    def refit(self, cells: Sequence[Cell]) -> None:
        """Put the real estimator's score in these cells."""
        for row, split, score in self.recall_or_run("score", fit_and_score, cells):
            self.record(row, split, np.ravel(score))

    def _after_fit(self, cell: Cell, failed: bool) -> None:
        if failed:
            self._record_failure(*cell)
        self.on_progress()

    def _record_failure(self, row: int, split: int) -> None:
        self.record(row, split, FAILED)
        self._give_up_on(row)

    def _give_up_on(self, row: int) -> bool:
        """Count a failure for all remaining splits too, if there are many."""
        archive = self.archive
        if many := archive.n_folds > MANY_FOLDS:
            archive.bounds[row, :, ~archive.done[row]] = FAILED
            archive.done[row] = True
        return many

    def _salvage(self) -> None:
        """At the deadline, if no subset has met all of many folds, go by the first."""
        archive = self.archive
        if archive.n_folds > MANY_FOLDS and not len(archive.complete_rows()):
            rows = np.setdiff1d(archive.started_rows(), list(self.failures))
            met = archive.done[rows, : archive.n_folds].argmin(axis=1)
            archive.n_required = int(met.max(initial=1))

    def tighten(self, row: int) -> None:
        """Refit the split on which this subset's score is least certain."""
        bounds = self.archive.bounds[row]
        is_open = np.flatnonzero(bounds[LOW] < bounds[HIGH])
        widths = bounds[HIGH, is_open] - bounds[LOW, is_open]
        self.refit([(row, int(is_open[widths.argmax()]))])
