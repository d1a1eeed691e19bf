"""Inner loops of naive Bayes on counts, which touch no cell that is zero."""

from typing import NamedTuple

import numpy as np

from ....._jit import kernel, vector_kernel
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
def add_cells(
    cells: Cells, logs: np.ndarray, columns: np.ndarray, sign: float, sums: np.ndarray
) -> None:
    """Add to each row's sums: x[j] logs[j, k] for each class k, then x[j], then 1."""
    n_classes = logs.shape[1]
    for j in columns:
        for at in range(cells.starts[j], cells.starts[j + 1]):
            i, x = cells.rows[at], sign * cells.values[at]
            for k in range(n_classes):
                sums[k, i] += x * logs[j, k]
            sums[n_classes, i] += x
            sums[n_classes + 1, i] += sign


@kernel
def _restore(
    cells: Cells, columns: np.ndarray, sums: np.ndarray, own: np.ndarray
) -> None:
    for j in columns:
        for at in range(cells.starts[j], cells.starts[j + 1]):
            for k in range(len(sums)):
                own[k, cells.rows[at]] = sums[k, cells.rows[at]]


@vector_kernel
def tally_two_classes(
    cells: Cells,
    logs: np.ndarray,
    sums: np.ndarray,
    changes: Changes,
    terms: Terms,
    weights: np.ndarray,
) -> np.ndarray:
    """Give the metrics' tally for ``log_joint``, without ever storing its values.

    ``weights`` holds each row's weight if it is of the first class, and likewise of
    the second.
    """
    (columns, offsets, adds), own = changes, sums.copy()
    totals, leads = np.empty((2, 3, len(adds), 2)), np.empty((3, cells.n_rows))
    for c in range(len(adds)):
        moved = columns[offsets[c] : offsets[c + 1]]
        add_cells(cells, logs, moved, 1.0 if adds[c] else -1.0, own)
        rounded = own[2] if adds[c] else sums[2]
        offset = terms.offset[c, 1] - terms.offset[c, 0]
        slope = terms.slope[c, 1] - terms.slope[c, 0]
        first, second = terms.scale[c, 0], terms.scale[c, 1]
        error = terms.error[c, 0] + terms.error[c, 1]
        error_slope = terms.error_slope[c, 0] + terms.error_slope[c, 1]
        empty_error = terms.empty_error[c, 0] + terms.empty_error[c, 1]
        for i in range(cells.n_rows):
            lead = slope * own[2, i] + second * own[1, i] - first * own[0, i]
            doubt = error + error_slope * rounded[i]
            lead = offset + (lead if own[3, i] else 0.0)
            doubt = doubt if own[3, i] else empty_error
            leads[0, i], leads[1, i], leads[2, i] = lead, lead - doubt, lead + doubt
        for side in range(3):
            true_ones = false_ones = true_zeros = false_zeros = 0.0
            for i in range(cells.n_rows):
                one = 1.0 if leads[side, i] > 0 else 0.0
                true_ones += weights[1, i] * one
                false_ones += weights[0, i] * one
                true_zeros += weights[0, i] * (1 - one)
                false_zeros += weights[1, i] * (1 - one)
            opposite = (3 - side) % 3  # surely the first is not possibly the second
            totals[0, side, c, 1], totals[1, side, c, 1] = true_ones, false_ones
            totals[0, opposite, c, 0] = true_zeros
            totals[1, opposite, c, 0] = false_zeros
        _restore(cells, moved, sums, own)
    return totals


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
        moved = columns[offsets[c] : offsets[c + 1]]
        add_cells(cells, logs, moved, 1.0 if adds[c] else -1.0, own)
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
        _restore(cells, moved, sums, own)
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
