"""Filling the archive: from disk, by algebra, or by refitting, in that order."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import numpy as np

from ._archive import EMPTY_ROW, ESTIMATE, FAILED, HIGH, LOW, Archive
from ._baseline import constant_scores
from ._batches import GroupColumns
from ._limits import Limits, SearchStopped
from ._problem import Problem
from .cache._store import ScoreStore
from .exact import ExactEngine
from .refit._engine import RefitEngine, fit_and_score
from .refit._workers import Failure, Job, Task, Workers
from .splits._folds import Folds

Cell = tuple[int, int]  # an archive row and a split's number

# Below these, starting threads or processes costs more than it saves.
_SECONDS_WORTH_THREADS = 0.002
_CONFIRMATIONS_WORTH_WORKERS = 100


class Backend:
    """The engines, workers and store of one fit, writing to its archive."""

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
        self.splits = folds.splits
        n_archived = folds.n_counted if folds.left_out else len(folds.splits)
        self.archive = Archive(n_archived, folds.n_folds, folds.n_counted)
        self.limits = limits
        self.exact = exact
        self.store = store
        self.group_columns = GroupColumns(problem.layout)
        self.workers = Workers(RefitEngine(problem, folds), n_jobs)
        self.exact_answered = False
        self.failures: dict[int, tuple[int, str]] = {}  # row: (split, message)
        self.on_progress: Callable[[], None] = lambda: None
        self.on_move: Callable[[], None] = lambda: None

    def columns(self, row: int) -> np.ndarray:
        """Give the columns of an archived subset."""
        return self.group_columns.columns(self.archive.keys[row])

    def check_time(self) -> None:
        """Stop at ``max_time``, though not before anything has been scored."""
        if self._must_stop():
            raise SearchStopped("max_time")

    def _must_stop(self) -> bool:
        return self.limits.out_of_time and len(self.archive.started_rows()) > 0

    def fill(self, rows: np.ndarray, splits: np.ndarray) -> None:
        """See that these subsets have an estimate on these splits."""
        archive = self.archive
        rows = self._unfinished(np.unique(rows), splits)
        if len(rows) and rows[0] == EMPTY_ROW:
            self._score_empty(splits[~archive.done[EMPTY_ROW, splits]])
            rows = rows[1:]
        if len(rows) and self.exact is not None:
            if self.store is not None:
                self._recall_bounds(self.store, rows, splits)
                rows = self._unfinished(rows, splits)
            self._screen(self.exact, rows, splits)
            rows = self._unfinished(rows, splits)
        if len(rows):
            self.refit(self._open_cells(rows, splits))
        self.on_progress()

    def _unfinished(self, rows: np.ndarray, splits: np.ndarray) -> np.ndarray:
        return rows[~self.archive.done[rows[:, None], splits].all(axis=1)]

    def _open_cells(self, rows: np.ndarray, splits: np.ndarray) -> list[Cell]:
        at_row, at_split = np.nonzero(~self.archive.done[rows[:, None], splits])
        return list(zip(rows[at_row].tolist(), splits[at_split].tolist(), strict=True))

    def record(self, row: int, split: int, bounds: Any) -> None:
        """Archive a score, or its estimate with both bounds."""
        self.archive.bounds[row, :, split] = bounds
        self.archive.done[row, split] = True

    def _score_empty(self, splits: np.ndarray) -> None:
        scores = constant_scores(self.problem, [self.splits[at] for at in splits])
        for split, score in zip(splits, scores, strict=True):
            self.record(EMPTY_ROW, split, FAILED if np.isnan(score) else score)

    def _recall_bounds(
        self, store: ScoreStore, rows: np.ndarray, splits: np.ndarray
    ) -> None:
        store.refresh()
        for row, columns, split in self._jobs(self._open_cells(rows, splits)):
            if (found := store.get(store.key("bounds", columns, split))) is not None:
                self.exact_answered = True
                self.record(row, split, found)

    def _screen(self, exact: ExactEngine, rows: np.ndarray, splits: np.ndarray) -> None:
        archive = self.archive
        keys = [archive.keys[row] for row in rows.tolist()]
        for run, base, changes in self.group_columns.runs(keys):
            self.check_time()
            is_open = ~archive.done[rows[run, None], splits]
            needed = is_open.any(axis=0)
            answers = self._over_splits(exact.scores, splits[needed], base, changes)
            found = np.array(answers).transpose(2, 0, 1)  # candidate, split, bound
            sure = np.isfinite(found).all(axis=2)
            at_row, at_split = np.nonzero(sure & is_open[:, needed])
            cells = rows[run][at_row], splits[needed][at_split]
            archive.bounds[cells[0], :, cells[1]] = found[at_row, at_split]
            archive.done[cells] = True
            self.exact_answered |= len(at_row) > 0
            if self.store is not None:
                self.store.put(
                    (
                        self.store.key("bounds", job.columns, job.split),
                        archive.bounds[job.row, :, job.split],
                    )
                    for job in self._jobs(zip(*cells, strict=True))
                )

    def _over_splits(
        self, method: Callable[..., np.ndarray], splits: np.ndarray, *batch: Any
    ) -> list[np.ndarray]:
        """Call an exact engine's method for each split, on threads if that pays."""
        first, *others = (self.splits[at] for at in splits.tolist())
        started = time.perf_counter()
        answers = [method(first, *batch)]
        slow = time.perf_counter() - started > _SECONDS_WORTH_THREADS
        if not slow or self.workers.count == 1:
            return answers + [method(split, *batch) for split in others]
        with ThreadPoolExecutor(self.workers.count) as pool:
            return answers + list(pool.map(lambda split: method(split, *batch), others))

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
        few = self.exact is not None and len(cells) < _CONFIRMATIONS_WORTH_WORKERS
        n_finished = 0
        jobs = self._until_time(self._jobs(cells))
        for row, split, result in self.workers.run(task, jobs, here=few):
            n_finished += 1
            self.archive.fits[row] += 1
            if isinstance(result, Failure):
                self._record_failure(row, split, result.message)
            else:
                yield row, split, result
            self.on_progress()
        if n_finished < len(cells):
            raise SearchStopped("max_time")

    def _record_failure(self, row: int, split: int, message: str) -> None:
        if split < self.archive.n_counted:  # a trial may fail for its few rows alone
            self.failures.setdefault(row, (split, message))
        self.record(row, split, FAILED)

    def _jobs(self, cells: Iterable[Cell]) -> Iterator[Job]:
        latest, columns = -1, np.empty(0, dtype=np.intp)
        for row, split in cells:
            if row != latest:
                latest, columns = row, self.columns(row)
            yield Job(row, columns, split)

    def _until_time(self, jobs: Iterator[Job]) -> Iterator[Job]:
        for job in jobs:
            if self._must_stop():
                return
            yield job

    def narrow(self, row: int) -> None:
        """Refit the split on which this subset's score is least certain."""
        bounds = self.archive.bounds[row, :, : self.archive.n_counted]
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
        fit_and_score(self.workers.engine, self.columns(row), split)
        raise ValueError(f"Every candidate failed. The last error was {message}")
