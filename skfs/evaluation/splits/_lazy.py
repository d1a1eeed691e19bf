"""Splits that are made as they are needed, where all together would be too large."""

from collections.abc import Iterator, Sequence
from threading import Lock
from typing import Any

import numpy as np

from .._memory import refuse_oversized
from .._problem import Split


class EachRow(Sequence[Split]):
    """Leave-one-out: split i tests on row i."""

    def __init__(self, n_rows: int) -> None:
        self._rows = np.arange(n_rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: Any) -> Any:
        return Split(np.delete(self._rows, row), self._rows[[row]])


class DrawnSplits(Sequence[Split]):
    """A splitter's splits, drawn in turn and kept in little room.

    Training rows are not kept where they are simply all the rows not tested on.
    """

    def __init__(self, splits: Iterator[Split], n_splits: int, n_rows: int) -> None:
        self._waiting, self._n_splits, self._n_rows = splits, n_splits, n_rows
        self._kept: list[tuple[np.ndarray | None, np.ndarray]] = []
        self._lock = Lock()
        self._draw(0)
        refuse_oversized(
            n_splits * sum(rows.nbytes for rows in self._kept[0] if rows is not None),
            f"The rows of {n_splits:,} splits",
            "Use a cv with fewer splits.",
        )

    def __len__(self) -> int:
        return self._n_splits

    def __getitem__(self, number: Any) -> Any:
        number = range(self._n_splits)[number]
        self._draw(number)
        train, test = self._kept[number]
        train = self._others(test) if train is None else train.astype(np.intp)
        return Split(train, test.astype(np.intp))

    def _others(self, test: np.ndarray) -> np.ndarray:
        return np.delete(np.arange(self._n_rows), test)

    def _draw(self, number: int) -> None:
        small = np.min_scalar_type(self._n_rows)
        with self._lock:
            while len(self._kept) <= number:
                train, test = next(self._waiting)
                implied = np.array_equal(train, self._others(test))
                kept = None if implied else train.astype(small)
                self._kept.append((kept, test.astype(small)))

    def __getstate__(self) -> dict[str, Any]:
        self._draw(self._n_splits - 1)  # a generator cannot be sent to a worker
        return {**vars(self), "_waiting": iter(()), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=Lock())
