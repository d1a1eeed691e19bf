"""Filling the archive: from disk, by algebra, or by refitting, in that order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np

from .._interrupts import raise_if_interrupted
from ._archive import EMPTY_ROW, ESTIMATE, FAILED, HIGH, LOW, Archive
from ._baseline import constant_scores, left_out_constant_scores
from ._batches import GroupColumns
from ._exact_runner import ExactRunner
from ._limits import Limits, SearchStopped
from ._losses import RowMetric, close_enough, fit_for_score_and_losses, row_metric
from ._problem import Problem
from ._subset import Subset
from .cache._store import ScoreStore
from .exact import ExactEngine
from .refit._engine import RefitEngine, fit_and_score
from .refit._workers import Failure, Job, Task, Workers
from .splits._folds import Folds
from .splits._lazy import EachRow

Cell = tuple[int, int]  # an archive row and a split's number

_REFITS_WORTH_WORKERS = 100  # beside an exact engine, fewer do not repay starting them
# With more folds than this, as in leave-one-out, even one subset can take long.
MANY_FOLDS = 100
# Scorings whose value on a single test row is that row's loss, up to sign.
_ONE_ROW_SCORINGS = ("accuracy", "neg_mean_squared_error", "neg_mean_absolute_error")


class Backend:
    """The engines, workers and store of one fit, writing to its archive.

    With an exact engine, any method may raise Declined: the archive is then not to
    be trusted, and the search has to start again without the engine.
    """

    def __init__(
        self,
        problem: Problem,
        folds: Folds,
        limits: Limits,
        exact: ExactEngine | None,
        store: ScoreStore | None,
        n_jobs: int | None,
    ) -> None:
        self.problem = problem
        self.folds, self.splits = folds, folds.splits
        self.archive = Archive(folds.n_folds, folds.n_counted)
        self.limits = limits
        self.exact = exact
        self.store = store
        self.group_columns = GroupColumns(problem.layout)
        self.workers = Workers(RefitEngine(problem, folds), n_jobs)
        self.exact_answered = False
        self.failures: dict[int, tuple[int, str]] = {}  # row: (split, message)
        self.on_progress: Callable[[], None] = lambda: None
        self.on_move: Callable[[], None] = lambda: None
        self._runner = None
        if exact is not None:
            self._runner = ExactRunner(
                exact,
                problem,
                folds,
                self.archive,
                self.group_columns,
                limits,
                self.check_time,
                self.workers.count,
            )
        metric = row_metric(problem) if isinstance(self.splits, EachRow) else None
        self._one_row = metric if metric and metric.name in _ONE_ROW_SCORINGS else None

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

    def columns(self, row: int) -> np.ndarray:
        """Give the columns of an archived subset."""
        return self.group_columns.columns(self.archive.subset(row).bits)

    def check_time(self) -> None:
        """Stop at ``max_time``, though not before anything has been scored."""
        raise_if_interrupted()
        if self._must_stop():
            self._stop()

    def _must_stop(self) -> bool:
        return self.limits.out_of_time and self._has_started

    @property
    def _has_started(self) -> bool:
        return len(self.archive.started_rows()) > 0

    def _stop(self) -> NoReturn:
        archive = self.archive
        if archive.n_folds > MANY_FOLDS and not len(archive.complete_rows()):
            rows = np.setdiff1d(archive.started_rows(), list(self.failures))
            met = archive.done[rows, : archive.n_folds].argmin(axis=1)
            archive.n_required = int(met.max(initial=1))
        raise SearchStopped("max_time")

    def fill(self, rows: np.ndarray, splits: np.ndarray) -> None:
        """See that these subsets have an estimate on these splits."""
        rows = self._unfinished(np.unique(rows), splits)
        if len(rows) and rows[0] == EMPTY_ROW:
            self._score_empty(splits[~self.archive.done[EMPTY_ROW, splits]])
            rows = rows[1:]
        if self.limits.timed and len(rows) > 1 and not self._has_started:
            self.fill(rows[:1], splits)  # until something is scored, nothing may stop
        runner = self._runner
        if runner is not None and runner.leaves_one_out and self._one_row:
            self._bound_left_out(runner, self._one_row, rows, splits)
            runner = None
        elif len(splits) > MANY_FOLDS:  # one fold shows what would fail on all
            self._fill(runner, rows, splits[:1])
        self._fill(runner, rows, splits)
        self.on_progress()

    def _fill(
        self, runner: ExactRunner | None, rows: np.ndarray, splits: np.ndarray
    ) -> None:
        if runner is not None and len(rows):
            for start in range(0, len(splits), MANY_FOLDS):
                some = splits[start : start + MANY_FOLDS]
                if self.store is not None:
                    self._recall_bounds(runner, self.store, rows, some)
                self._bound(runner, self._unfinished(rows, some), some)
        if len(rows := self._unfinished(rows, splits)):
            self.refit(self._open_cells(rows, splits))

    def _unfinished(self, rows: np.ndarray, splits: np.ndarray) -> np.ndarray:
        return rows[~self.archive.done[rows[:, None], splits].all(axis=1)]

    def _open_cells(self, rows: np.ndarray, splits: np.ndarray) -> list[Cell]:
        at_row, at_split = np.nonzero(~self.archive.done[rows[:, None], splits])
        return list(zip(rows[at_row].tolist(), splits[at_split].tolist(), strict=True))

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

    def _recall_bounds(
        self,
        runner: ExactRunner,
        store: ScoreStore,
        rows: np.ndarray,
        splits: np.ndarray,
    ) -> None:
        store.refresh()
        cells = self._open_cells(rows, splits)
        for row, columns, split in self._jobs(cells):
            self.check_time()
            if (found := store.get(store.key("bounds", columns, split))) is not None:
                runner.confirm(row, split, found)
                self.exact_answered = True
                self.archive.bounds[row, :, split] = found
                self.archive.done[row, split] = True

    def _bound(self, runner: ExactRunner, rows: np.ndarray, splits: np.ndarray) -> None:
        archive = self.archive
        for places, base, changes in runner.batches(rows, len(splits)):
            needed = splits[~archive.done[rows[places, None], splits].all(axis=0)]
            found = runner.scores(rows[places], needed, base, changes)
            cells = self._record_bounds(rows[places], needed, found)
            if self.store is not None:
                self.store.put(
                    (
                        self.store.key("bounds", job.columns, job.split),
                        archive.bounds[job.row, :, job.split],
                    )
                    for job in self._jobs(zip(*cells, strict=True))
                )

    def _bound_left_out(
        self,
        runner: ExactRunner,
        metric: RowMetric,
        rows: np.ndarray,
        splits: np.ndarray,
    ) -> None:
        """Fill leave-one-out splits from one preparation of all rows."""
        for places, base, changes in runner.batches(rows, len(splits)):
            losses = runner.left_out_losses(rows[places], splits, base, changes)
            found = metric.top - losses[[ESTIMATE, HIGH, LOW]]
            self._record_bounds(rows[places], splits, found)

    def _record_bounds(
        self, rows: np.ndarray, splits: np.ndarray, found: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Archive what is finite in (3, n_rows, n_splits); give the cells filled."""
        archive = self.archive
        sure = np.isfinite(found).all(axis=0) & ~archive.done[rows[:, None], splits]
        at_row, at_split = np.nonzero(sure)
        cells = rows[at_row], splits[at_split]
        archive.bounds[cells[0], :, cells[1]] = found[:, at_row, at_split].T
        archive.done[cells] = True
        self.exact_answered |= len(at_row) > 0
        return cells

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

    def recall_or_run(
        self, kind: str, task: Task, cells: Sequence[Cell]
    ) -> Iterator[tuple[int, int, Any]]:
        """Yield each cell's result, from disk or from a task that fits once.

        Failures are archived instead.
        """
        store = self.store
        if store is None:
            yield from self._run(task, cells)
            return
        store.refresh()
        keys = {}
        for row, columns, split in self._jobs(cells):
            key = store.key(kind, columns, split)
            if (found := store.get(key)) is None:
                keys[row, split] = key
            else:
                yield row, split, found
        for row, split, result in self._run(task, list(keys)):
            store.put([(keys[row, split], result)])
            yield row, split, result

    def _run(self, task: Task, cells: Sequence[Cell]) -> Iterator[tuple[int, int, Any]]:
        if not cells:
            return
        few = self.exact is not None and len(cells) < _REFITS_WORTH_WORKERS
        doomed = self.failures if self.archive.n_folds > MANY_FOLDS else ()
        stopped = False

        def due() -> Iterator[Cell]:
            nonlocal stopped
            for cell in cells:
                if cell[0] not in doomed:
                    if stopped := self._must_stop():
                        return
                    yield cell

        for row, split, result in self.workers.run(task, self._jobs(due()), here=few):
            self.archive.fits[row] += 1
            if isinstance(result, Failure):
                self._record_failure(row, split, result.message)
            else:
                yield row, split, result
            self.on_progress()
        if stopped:
            self._stop()

    def _record_failure(self, row: int, split: int, message: str) -> None:
        self.record(row, split, FAILED)
        self.failures.setdefault(row, (split, message))
        self._give_up_on(row)

    def _give_up_on(self, row: int) -> bool:
        """Count a failure for all remaining splits too, if there are many."""
        archive = self.archive
        if many := archive.n_folds > MANY_FOLDS:
            archive.bounds[row, :, ~archive.done[row]] = FAILED
            archive.done[row] = True
        return many

    def _jobs(self, cells: Iterable[Cell]) -> Iterator[Job]:
        latest, columns = -1, np.empty(0, dtype=np.intp)
        for row, split in cells:
            if row != latest:
                latest, columns = row, self.columns(row)
            yield Job(row, columns, split)

    def tighten(self, row: int) -> None:
        """Refit the split on which this subset's score is least certain."""
        bounds = self.archive.bounds[row]
        is_open = np.flatnonzero(bounds[LOW] < bounds[HIGH])
        widths = bounds[HIGH, is_open] - bounds[LOW, is_open]
        self.refit([(row, int(is_open[widths.argmax()]))])

    def settle_on_estimates(self) -> None:
        """Take every estimate as exact, for when no more fits may be made."""
        bounds = self.archive.bounds
        estimate = np.where(np.isnan(bounds[:, ESTIMATE]), -np.inf, bounds[:, ESTIMATE])
        bounds[:, LOW] = bounds[:, HIGH] = estimate

    def raise_latest_failure(self) -> NoReturn:
        """Repeat the latest failed fit here, so that its own error is raised."""
        row, (split, message) = next(reversed(self.failures.items()))
        self.workers.required.repeat(self.columns(row), split)
        raise ValueError(f"Every candidate failed. The last error was {message}")
