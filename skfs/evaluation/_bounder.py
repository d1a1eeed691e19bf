"""An exact engine's intervals for an archive: from disk, or by algebra."""

import numpy as np

from ._archive import ESTIMATE, HIGH, LOW, Archive
from ._batches import GroupColumns
from ._deadline import Deadline
from ._exact_runner import ExactRunner
from ._losses import RowMetric
from .cache._store import ScoreStore


class Bounder:
    """Fills the cells that the engine can bound, and leaves the others open.

    Attributes
    ----------
    answered : bool
        Whether the engine has bounded anything.
    """

    def __init__(
        self,
        runner: ExactRunner,
        archive: Archive,
        group_columns: GroupColumns,
        store: ScoreStore | None,
        deadline: Deadline,
    ) -> None:
        self.runner, self._archive, self._store = runner, archive, store
        self._group_columns, self._deadline = group_columns, deadline
        self.answered = False

    def bound(self, rows: np.ndarray, splits: np.ndarray) -> None:
        """Bound these subsets' scores on these splits."""
        archive, runner, store = self._archive, self.runner, self._store
        if store is not None:
            self._recall(store, rows, splits)
        rows = archive.unfinished(rows, splits)
        for places, base, changes in runner.batches(rows, len(splits)):
            needed = splits[~archive.done[rows[places, None], splits].all(axis=0)]
            found = runner.scores(rows[places], needed, base, changes)
            filled = zip(*self._record(rows[places], needed, found), strict=True)
            if store is not None:
                store.put(
                    (store.key("bounds", columns, split), archive.bounds[row, :, split])
                    for row, columns, split in self._group_columns.of_cells(
                        archive, filled
                    )
                )

    def bound_left_out(
        self, metric: RowMetric, rows: np.ndarray, splits: np.ndarray
    ) -> None:
        """Fill leave-one-out splits from one preparation of all rows."""
        for places, base, changes in self.runner.batches(rows, len(splits)):
            losses = self.runner.left_out_losses(rows[places], splits, base, changes)
            self._record(
                rows[places], splits, metric.top - losses[[ESTIMATE, HIGH, LOW]]
            )

    def _recall(self, store: ScoreStore, rows: np.ndarray, splits: np.ndarray) -> None:
        store.refresh()
        archive = self._archive
        cells = archive.open_cells(rows, splits)
        for row, columns, split in self._group_columns.of_cells(archive, cells):
            self._deadline.check()
            if (found := store.get(store.key("bounds", columns, split))) is not None:
                self.runner.confirm(row, split, found)
                self.answered = True
                archive.bounds[row, :, split], archive.done[row, split] = found, True

    def _record(
        self, rows: np.ndarray, splits: np.ndarray, found: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Archive what is bounded in (3, n_rows, n_splits); give the cells filled.

        A low end of -inf says that the real fit may fail.
        """
        archive = self._archive
        sure = np.isfinite(found[[ESTIMATE, HIGH]]).all(axis=0) & (found[LOW] < np.inf)
        sure &= ~archive.done[rows[:, None], splits]
        at_row, at_split = np.nonzero(sure)
        cells = rows[at_row], splits[at_split]
        archive.bounds[cells[0], :, cells[1]] = found[:, at_row, at_split].T
        archive.done[cells] = True
        self.answered |= len(at_row) > 0
        return cells
