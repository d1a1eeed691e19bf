"""Inner loops of naive Bayes on counts, which touch only the cells that are not zero."""

from typing import NamedTuple

import numpy as np

from ....._jit import kernel
from ..._protocol import Changes


class Cells(NamedTuple):
    """The test rows, column by column, as in a CSC matrix with no stored zeros."""

    values: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    n_rows: int


class Terms(NamedTuple):
    """What each changed subset makes of a row's sums. All are (n_changes, n_classes).

    With N = sum(x[j]), class k scores ``offset + slope N + scale sum(x[j] logs[j, k])``
    to within ``error + error_slope N``. A row of zeros scores ``offset``, to within
    ``empty_error``.
    """

    offset: np.ndarray
    slope: np.ndarray
    scale: np.ndarray
    error: np.ndarray
    error_slope: np.ndarray
    empty_error: np.ndarray


@kernel
def row_sums(cells: Cells, logs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Sum x[j] logs[j, k] for each class k, then x[j], then whether it is not zero."""
    n_classes = logs.shape[1]
    sums = np.zeros((n_classes + 2, cells.n_rows))
    for j in columns:
        for at in range(cells.starts[j], cells.starts[j + 1]):
            i, x = cells.rows[at], cells.values[at]
            for k in range(n_classes):
                sums[k, i] += x * logs[j, k]
            sums[n_classes, i] += x
            sums[n_classes + 1, i] += 1
    return sums


@kernel
def log_joint(
    cells: Cells, logs: np.ndarray, sums: np.ndarray, changes: Changes, terms: Terms
) -> np.ndarray:
    """Give values and errors, (2, n_changes, n_classes, n_rows), from a base's sums."""
    (columns, offsets, adds), n_classes = changes, logs.shape[1]
    out = np.empty((2, len(adds), n_classes, cells.n_rows))
    own = sums.copy()
    total, n_used = own[n_classes], own[n_classes + 1]
    for c in range(len(adds)):
        sign = 1.0 if adds[c] else -1.0
        for j in columns[offsets[c] : offsets[c + 1]]:
            for at in range(cells.starts[j], cells.starts[j + 1]):
                i, x = cells.rows[at], sign * cells.values[at]
                for k in range(n_classes):
                    own[k, i] += x * logs[j, k]
                total[i] += x
                n_used[i] += sign
        # What is removed has been rounded too, so it still counts in the error.
        rounded = total if adds[c] else sums[n_classes]
        for k in range(n_classes):
            offset, slope = terms.offset[c, k], terms.slope[c, k]
            scale, empty_error = terms.scale[c, k], terms.empty_error[c, k]
            error, error_slope = terms.error[c, k], terms.error_slope[c, k]
            for i in range(cells.n_rows):
                value = offset + (slope * total[i] + scale * own[k, i])
                out[0, c, k, i] = value if n_used[i] else offset
            for i in range(cells.n_rows):
                bound = error + error_slope * rounded[i]
                out[1, c, k, i] = bound if n_used[i] else empty_error
        for j in columns[offsets[c] : offsets[c + 1]]:
            for at in range(cells.starts[j], cells.starts[j + 1]):
                for k in range(n_classes + 2):
                    own[k, cells.rows[at]] = sums[k, cells.rows[at]]
    return out


@kernel
def sum_cells(
    cells: Cells, marks: np.ndarray, base: np.ndarray, changes: Changes
) -> np.ndarray:
    """Sum integers, one for each cell, over changed subsets: (n_changes, n_rows)."""
    columns, offsets, adds = changes
    start = np.zeros(cells.n_rows, np.int64)
    for j in base:
        for at in range(cells.starts[j], cells.starts[j + 1]):
            start[cells.rows[at]] += marks[at]
    sums = np.empty((len(adds), cells.n_rows), np.int64)
    for c in range(len(adds)):
        for i in range(cells.n_rows):
            sums[c, i] = start[i]
        for j in columns[offsets[c] : offsets[c + 1]]:
            for at in range(cells.starts[j], cells.starts[j + 1]):
                sums[c, cells.rows[at]] += marks[at] if adds[c] else -marks[at]
    return sums
