"""Any table as small integers, which is all that the stand-in reads."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from ...features import is_frame
from .._problem import Split

N_BINS = 32  # bin 0 holds the missing values, and bin 1 the lowest value
_PRIOR_ROWS = 10  # a category's mean target is shrunk as if by so many average rows
_MOST_DISTINCT = 0.5  # strings that differ in more of the rows are text, not categories


def bin_table(
    X: Any, rows: np.ndarray, targets: np.ndarray, splits: list[Split]
) -> tuple[np.ndarray, np.ndarray]:
    """Bin ``rows`` of X. Give a row for each column, and mark the unreadable columns.

    ``targets`` and ``splits`` are those of ``rows``; they put categories in order.
    """
    bins = np.zeros((X.shape[1], len(rows)), dtype=np.uint8)
    unreadable = np.zeros(X.shape[1], dtype=bool)
    for at, cells in enumerate(_columns(X, rows)):
        if cells.dtype.kind != "f":
            levels = _levels(cells)
            unreadable[at] = levels.max() > max(_MOST_DISTINCT * len(rows), N_BINS)
            cells = _mean_targets(levels, targets, splits)
        bins[at] = _bin_numbers(cells)
    return bins, unreadable


def _columns(X: Any, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Yield each column: as floats if it holds numbers or times, else as objects."""
    if issparse(X):
        X = X.tocsc()[rows]
        for start, stop in zip(X.indptr, X.indptr[1:], strict=False):
            yield (
                np.bincount(X.indices[start:stop], X.data[start:stop], len(rows)) * 1.0
            )
    elif not is_frame(X):
        for at in range(X.shape[1]):
            yield _floats_if_numbers(X[rows, at])
    else:
        for column in nw.from_native(X, eager_only=True).iter_columns():
            column = column if len(rows) == len(column) else column[rows]
            yield _frame_column(column)


def _frame_column(column: Any) -> np.ndarray:
    present = ~column.is_null().to_numpy().astype(bool)
    known = column.drop_nulls()
    if column.dtype in (nw.Datetime, nw.Date):
        known = known.dt.timestamp("ms")
    if known.dtype.is_numeric() or known.dtype in (nw.Boolean, nw.Duration):
        cells = np.full(len(column), np.nan)
        cells[present] = known.to_numpy().astype(float)
        return cells
    cells = np.full(len(column), None)
    cells[present] = np.fromiter(known.to_list(), dtype=object)
    return _floats_if_numbers(cells) if column.dtype == nw.Object else cells


def _floats_if_numbers(cells: np.ndarray) -> np.ndarray:
    try:
        return cells.astype(float)
    except (TypeError, ValueError):
        return cells


def _levels(cells: np.ndarray) -> np.ndarray:
    """Number the distinct cells, by their text, since not all can be hashed."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(str(cell), len(numbers)) for cell in cells])


def _mean_targets(
    levels: np.ndarray, targets: np.ndarray, splits: list[Split]
) -> np.ndarray:
    """Replace each category by its mean target, so that one cut can divide them."""
    n_levels, centred = levels.max() + 1, targets - targets.mean(axis=0)

    def means(rows: Any) -> np.ndarray:
        sums = [np.bincount(levels[rows], one, n_levels) for one in centred[rows].T]
        return np.transpose(
            sums / (np.bincount(levels[rows], None, n_levels) + _PRIOR_ROWS)
        )

    overall = means(slice(None))
    # With several outputs, go by the direction in which the categories differ most.
    direction = np.linalg.eigh(overall[levels].T @ overall[levels])[1][:, -1]
    if n_levels < N_BINS:
        order = np.argsort(overall @ direction, kind="stable")
        return np.argsort(order).astype(float)[levels]
    # Among many small categories a row's own target would show through.
    encoded = np.zeros(len(levels))
    for train, test in splits:
        encoded[test] = (means(train) @ direction)[levels[test]]
    return encoded


def _bin_numbers(values: np.ndarray) -> np.ndarray:
    present = ~np.isnan(values)
    ordered = np.sort(values[present])
    if not len(ordered):
        return present
    edges = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(edges) >= N_BINS:
        # Leaving out the lowest value gives a column of mostly zeros all its bins.
        above = ordered[np.searchsorted(ordered, ordered[0], side="right") :]
        quantiles = above[np.arange(N_BINS - 2) * len(above) // (N_BINS - 2)]
        edges = np.append(ordered[0], quantiles)
    return np.searchsorted(edges, values, side="right") * present
