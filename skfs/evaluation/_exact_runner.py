"""Putting batches of archived subsets to an exact engine."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import repeat
from threading import Event

import numpy as np

from .._jit import POLICY, NotCompiled, setting
from ._archive import HIGH, LOW, Archive
from ._batches import GroupColumns
from ._compile_policy import CompilePolicy
from ._confirmation import Confirmation
from ._limits import SearchLimits, SearchStopped
from ._problem import Problem
from .exact import Changes, ExactEngine, checked_by, cut, no_answer
from .splits._folds import Folds
from .splits._lazy import EachRow

_SECONDS_WORTH_THREADS = 0.002  # below this, starting them costs more than it saves
_MOST_CELLS = 2**21  # in one answer, which has three numbers for each
_GROWTH = 4
_CONFIRMING_CELLS = 1000  # the time that plain Python gets for confirming
_NOT_COMPILED = (
    "For so small a job, that is quicker than compiling the exact engine. "
    "`python -m skfs --compile` compiles it ahead of time."
)


class ExactRunner:
    """Cuts batches to size, spreads splits over threads, and lets a search stop.

    No answer leaves it before a real fit has confirmed the engine.
    """

    def __init__(
        self,
        exact: ExactEngine,
        problem: Problem,
        folds: Folds,
        archive: Archive,
        group_columns: GroupColumns,
        limits: SearchLimits,
        check_time: Callable[[], None],
        n_threads: int,
    ) -> None:
        self._exact, self._archive, self._group_columns = exact, archive, group_columns
        self._limits, self._check_time = limits, check_time
        self._splits, self._n_threads = folds.splits, n_threads
        self.confirmation = Confirmation(problem, exact)
        each_row = isinstance(folds.splits, EachRow)
        self.leaves_one_out = each_row and exact.can_leave_one_out
        # A batch that is stopped is lost. So under max_time the first are small, and
        # a search with little time still compares some subsets.
        self._batch_size = 1 if limits.timed else _MOST_CELLS
        self._policy = CompilePolicy(exact.name, problem.X.shape[0], exact.interprets)

    def expect(self, n_subsets: int) -> None:
        """Note that the search is sure to score so many more subsets."""
        n_subsets = int(min(n_subsets, self._limits.max_evaluations))
        self._policy.expect(n_subsets * self._archive.n_folds)

    @contextmanager
    def _asking(self, check: Callable[[], None], n_cells: int) -> Iterator[None]:
        """Let the search stop within; skip the rest if a kernel is not compiled."""
        policy = self._policy
        policy.fit_seconds = self.confirmation.fit_seconds or policy.fit_seconds
        policy.allow(n_cells)
        try:
            with checked_by(check), setting(POLICY, policy):
                yield
        except NotCompiled:
            self._exact.fallback_reason = _NOT_COMPILED

    def batches(
        self, rows: np.ndarray, cells_each: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, Changes]]:
        """Yield places in ``rows``, with the base and the changes that make them."""
        # Otherwise the cells are test rows, which one real fit would serve together.
        n_fits = (
            cells_each if self.leaves_one_out else min(cells_each, len(self._splits))
        )
        self._policy.decide(len(rows) * n_fits)
        for places, base, changes in self._group_columns.runs(self._archive, rows):
            start = 0
            while start < len(places):
                self._check_time()
                stop = start + max(min(self._batch_size, _MOST_CELLS // cells_each), 1)
                whole = start == 0 and stop >= len(places)
                part = changes if whole else cut(changes, start, stop)
                yield places[start:stop], base, part
                self._batch_size = min(_GROWTH * self._batch_size, _MOST_CELLS)
                start = stop
                if self._limits.out_of_time:  # if nothing is scored, a refit will be
                    return self._check_time()

    def confirm(self, row: int, number: int | None, score: np.ndarray | None) -> None:
        """See that the engine is confirmed, if need be on a subset that it answered.

        ``number`` is that of the split, or None for a fit to all rows.
        """
        if not self.confirmation.done:
            split = self._exact.all_rows if number is None else self._splits[number]
            arguments = split, number, self._columns(row), score
            with self._asking(lambda: None, _CONFIRMING_CELLS):
                self.confirmation.on_sample(split, number)
                if not self.confirmation.done:
                    self.confirmation.on_subset(*arguments)
            if not self.confirmation.done:  # it is worth compiling for
                self.confirmation.on_subset(*arguments)

    def confirm_again(self, row: int) -> None:
        """Confirm the engine on this subset as well, unless that would be felt."""
        if self._limits.past_deadline or not self.confirmation.affords_another:
            return
        columns = self._columns(row)
        # A real score has been checked already, and a random solver's may not repeat.
        score = self._archive.bounds[row, :, 0]
        bounded = score if score[LOW] < score[HIGH] else None
        with self._asking(lambda: None, 0):
            if self.leaves_one_out:
                self.confirmation.on_subset(self._exact.all_rows, None, columns)
            else:
                self.confirmation.on_subset(self._splits[0], 0, columns, bounded)

    def _columns(self, row: int) -> np.ndarray:
        return self._group_columns.columns(self._archive.subset(row).bits)

    def _confirm_losses(
        self, rows: np.ndarray, number: int | None, losses: np.ndarray
    ) -> np.ndarray:
        if not self.confirmation.done:
            for row in rows[np.isfinite(losses).all(axis=0).any(axis=1)][:1].tolist():
                self.confirm(row, number, None)
        return losses

    def row_losses(
        self, rows: np.ndarray, number: int, base: np.ndarray, changes: Changes
    ) -> np.ndarray:
        """Give a batch's losses on a split's test rows: (3, n_changes, n_test)."""
        split = self._splits[number]
        losses = no_answer(len(rows), len(split.test))
        with self._asking(self._check_time, len(rows)):
            losses = self._exact.row_losses(split, base, changes, number)
        return self._confirm_losses(rows, number, losses)

    def left_out_losses(
        self, rows: np.ndarray, left_out: np.ndarray, base: np.ndarray, changes: Changes
    ) -> np.ndarray:
        """Give a batch's losses on rows of X left out: (3, n_changes, n_left_out)."""
        losses = no_answer(len(rows), len(left_out))
        with self._asking(self._check_time, losses[0].size):
            losses = self._exact.left_out_losses(base, changes, left_out)
        return self._confirm_losses(rows, None, losses)

    def scores(
        self, rows: np.ndarray, numbers: np.ndarray, base: np.ndarray, changes: Changes
    ) -> np.ndarray:
        """Give a batch's scores on the numbered splits: (3, n_changes, n_splits)."""

        def answer(number: int, check: Callable[[], None]) -> np.ndarray:
            with self._asking(check, len(rows)):
                return self._exact.scores(self._splits[number], base, changes, number)
            return no_answer(len(rows))

        first, *others = numbers.tolist()
        started = time.perf_counter()
        answers = [answer(first, self._check_time)]
        slow = time.perf_counter() - started > _SECONDS_WORTH_THREADS
        if slow and self._n_threads > 1 and not self._policy.uncompiled:
            answers += self._on_threads(answer, others)
        else:
            answers += (answer(number, self._check_time) for number in others)
        found = np.stack(answers, axis=2)
        if not self.confirmation.done:
            for at, at_split in np.argwhere(np.isfinite(found).all(axis=0))[:1]:
                self.confirm(rows[at], int(numbers[at_split]), found[:, at, at_split])
        return found

    def _on_threads(
        self, answer: Callable[..., np.ndarray], numbers: list[int]
    ) -> list[np.ndarray]:
        abandoned = Event()  # Ctrl-C reaches the main thread alone

        def check() -> None:
            if abandoned.is_set():
                raise SearchStopped("interrupted")
            self._check_time()

        with ThreadPoolExecutor(self._n_threads) as pool:
            try:
                return list(pool.map(answer, numbers, repeat(check)))
            finally:
                abandoned.set()
