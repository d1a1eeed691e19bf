"""Real fits for an archive: from disk or from the workers, with failures noted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn

from .._archive import MANY_FOLDS, Archive, Cell
from .._batches import GroupColumns
from .._deadline import Deadline
from ..cache._store import ScoreStore
from ._workers import Failure, Job, Measurement, Workers


class Refitter:
    """Runs tasks that each fit one archived subset on one split.

    Attributes
    ----------
    failures : dict
        For each row whose fit failed, the first such split and its error.
    least_for_workers : int
        Fewer fits than this are run in this process.
    """

    def __init__(
        self,
        workers: Workers,
        archive: Archive,
        group_columns: GroupColumns,
        store: ScoreStore | None,
        deadline: Deadline,
        on_fit: Callable[[Cell, bool], None],
    ) -> None:
        """``on_fit`` is told of each fit, and whether it failed."""
        self._workers, self._archive, self._store = workers, archive, store
        self._group_columns = group_columns
        self._deadline, self._on_fit = deadline, on_fit
        self.failures: dict[int, tuple[int, str]] = {}
        self.least_for_workers = 0

    def recall_or_run(
        self, kind: str, measure: Measurement, cells: Sequence[Cell]
    ) -> Iterator[tuple[int, int, Any]]:
        """Yield (row, split, result) for each cell whose fit does not fail."""
        store, keys = self._store, {}
        if store is not None:
            store.refresh()
            for row, columns, split in self._jobs(cells):
                key = store.key(kind, columns, split)
                if (found := store.get(key)) is None:
                    keys[row, split] = key
                else:
                    yield row, split, found
            cells = list(keys)
        for row, split, result in self._run(measure, cells) if cells else ():
            if store is not None:
                store.put([(keys[row, split], result)])
            yield row, split, result

    def raise_latest_failure(self) -> NoReturn:
        """Repeat the latest failed fit here, so that its own error is raised."""
        row, (split, message) = next(reversed(self.failures.items()))
        self._workers.required.repeat(next(self._jobs([(row, split)])).columns, split)
        raise ValueError(f"Every candidate failed. The last error was {message}")

    def _run(
        self, measure: Measurement, cells: Sequence[Cell]
    ) -> Iterator[tuple[int, int, Any]]:
        doomed = self.failures if self._archive.n_folds > MANY_FOLDS else ()
        stopped = False

        def due() -> Iterator[Cell]:
            nonlocal stopped
            for cell in cells:
                if cell[0] not in doomed:
                    if stopped := self._deadline.is_due:
                        return
                    yield cell

        few = len(cells) < self.least_for_workers
        for row, split, result in self._workers.run(
            measure, self._jobs(due()), here=few
        ):
            self._archive.fits[row] += 1
            if failed := isinstance(result, Failure):
                self.failures.setdefault(row, (split, result.message))
            else:
                yield row, split, result
            self._on_fit((row, split), failed)
        if stopped:
            self._deadline.stop()

    def _jobs(self, cells: Iterable[Cell]) -> Iterator[Job]:
        for row, columns, split in self._group_columns.of_cells(self._archive, cells):
            yield Job(row, columns, split)
