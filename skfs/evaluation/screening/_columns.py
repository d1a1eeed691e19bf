"""Any table's columns as floats, which is all that a stand-in reads."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from ...features import category_columns, is_frame
from .._problem import Problem, Split

_PRIOR_ROWS = 10  # a category's mean target is shrunk as if by so many average rows
_FEW_LEVELS = 31  # these can each have a bin in the trees
_MOST_DISTINCT = 0.5  # strings that differ in more of the rows are text, not categories


def read_columns(
    problem: Problem, rows: np.ndarray, targets: np.ndarray, splits: list[Split]
) -> Iterator[np.ndarray | None]:
    """Yield ``rows`` of each column, with NaN for a gap; None for free text.

    ``targets`` and ``splits`` are those of ``rows``. They turn categories into numbers.
    """
    estimator, layout = problem.estimator, problem.layout
    # Numbers that a booster's settings make categories.
    coded = set(category_columns(estimator, layout.n_columns, layout.column_names))
    for at, cells in enumerate(_columns(problem.X, rows)):
        if cells.dtype.kind == "f" and at not in coded:
            yield cells
            continue
        levels = _levels(cells)
        is_text = levels.max() > max(_MOST_DISTINCT * len(rows), _FEW_LEVELS)
        yield None if is_text else _mean_targets(levels, targets, splits)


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
    if n_levels <= _FEW_LEVELS:
        return (overall @ direction)[levels]
    # Among many small categories a row's own target would show through.
    encoded = np.zeros(len(levels))
    for train, test in splits:
        encoded[test] = (means(train) @ direction)[levels[test]]
    return encoded
