"""Any table's columns as numbers, which is all that a stand-in reads."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ...features import (
    as_floats,
    category_columns,
    number_columns,
    read_floats,
    take_columns,
    take_rows,
)
from .._problem import Problem, Split

_BLOCK_CELLS = 2**22  # so that a sparse table is never dense all at once
_PRIOR_ROWS = 10  # a category's mean target is shrunk as if by so many average rows
_FEW_LEVELS = 31  # these can each have a bin in the trees
_MOST_DISTINCT = 0.5  # strings that differ in more of the rows are text, not categories


def read_blocks(problem: Problem, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Yield ``rows`` of X in order of its columns, with a row for each column.

    Numbers and times come as floats, with NaN for a gap. A column of categories or
    text comes alone, as objects.
    """
    X, layout = problem.X, problem.layout
    X = X if len(rows) == X.shape[0] else take_rows(X, rows)
    # Numbers that a booster's settings make categories.
    coded = category_columns(problem.estimator, layout.n_columns, layout.column_names)
    plain = np.zeros(layout.n_columns, dtype=bool)
    plain[np.setdiff1d(number_columns(X), coded)] = True
    width = max(_BLOCK_CELLS // len(rows), 1)
    cuts = np.flatnonzero(~(plain[1:] & plain[:-1])) + 1
    cuts = np.union1d(cuts, np.arange(width, len(plain), width))
    for run in np.split(np.arange(len(plain)), cuts):
        if plain[run[0]]:
            block = take_columns(X, run)
            yield as_floats(block.toarray() if issparse(block) else block).T
        else:
            cells = read_floats(X, int(run[0]))[None]
            yield cells.astype(object) if run[0] in coded else cells


def is_text(levels: np.ndarray) -> bool:
    """Tell free text or an id from categories, by the numbered cells."""
    return levels.max() > max(_MOST_DISTINCT * len(levels), _FEW_LEVELS)


def number_levels(cells: np.ndarray) -> np.ndarray:
    """Number the distinct cells, by their text, since not all can be hashed."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(str(cell), len(numbers)) for cell in cells])


def mean_targets(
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
