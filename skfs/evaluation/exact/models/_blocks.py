"""Reading a fold's rows a block at a time, so that no large copy is made."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .._chunks import checkpoint

Columns = np.ndarray | slice
EVERY_COLUMN = slice(None)

_BLOCK_CELLS = 2**19
_LEAST_ROWS = 256  # matrix products of fewer are slow


def row_blocks(
    X: Any, columns: Columns = EVERY_COLUMN
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield rows' places with those rows of ``columns``, which must not be changed."""
    width = X.shape[1] if isinstance(columns, slice) else len(columns)
    if issparse(X):
        X, columns = X[:, columns].tocsr(), EVERY_COLUMN
    step = max(_BLOCK_CELLS // max(width, 1), _LEAST_ROWS)
    for start in range(0, X.shape[0], step):
        checkpoint()
        rows = slice(start, start + step)
        if isinstance(X, np.ndarray) and not isinstance(columns, slice):
            yield rows, X[rows].take(columns, axis=1)  # much quicker than indexing
            continue
        block = X[rows, columns]
        yield rows, block.toarray() if issparse(block) else block


def column_means(X: Any, columns: Columns, weight: np.ndarray | None) -> np.ndarray:
    """Give weighted means. That of a constant dense column is exactly its value."""
    if issparse(X):
        weight = np.ones(X.shape[0]) if weight is None else weight
        return weight @ X[:, columns] / weight.sum()
    heaviest = 0 if weight is None else int(weight.argmax())
    origin = X[heaviest, columns]
    total = np.zeros(len(origin))
    for rows, block in row_blocks(X, columns):
        mass = np.ones(len(block)) if weight is None else weight[rows]
        total += mass @ np.subtract(block, origin, dtype=np.float64)
    return origin + total / (X.shape[0] if weight is None else weight.sum())


def centred_blocks(
    X: Any, columns: Columns, mean: np.ndarray, weight: np.ndarray | None
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield fresh blocks of ``sqrt(weight) * (X - mean)``."""
    for rows, block in row_blocks(X, columns):
        block = block - mean
        if weight is not None:
            block *= np.sqrt(weight[rows])[:, None]
        yield rows, block


def transposed(X: Any, columns: Columns, centre: np.ndarray) -> np.ndarray:
    """Give ``X - centre`` with a row for each of ``columns``."""
    out = np.empty((len(centre), X.shape[0]))
    for rows, block in row_blocks(X, columns):
        np.subtract(block.T, centre[:, None], out=out[:, rows])
    return out
