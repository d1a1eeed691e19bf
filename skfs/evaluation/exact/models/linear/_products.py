"""Weighted products of centred columns, from dense or sparse rows."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ....._jit import kernel
from .._blocks import Columns, centred_blocks


class Cut(NamedTuple):
    """Columns are a base, and then groups, of which only one is added at a time.

    A cut matrix of products has a row for each column: its products with the base,
    and then those with its own group.
    """

    n_base: int
    offsets: np.ndarray  # where each group starts, after the base, and the last ends

    def partners(self) -> np.ndarray:
        """Give the column that each added one meets in each place of its group."""
        sizes = np.diff(self.offsets)
        starts, ends = (
            np.repeat(at, sizes) for at in (self.offsets[:-1], self.offsets[1:])
        )
        places = starts[:, None] + np.arange(sizes.max())
        return self.n_base + np.minimum(places, ends[:, None] - 1)


def products(block: np.ndarray, cut: Cut | None) -> np.ndarray:
    """Give ``block.T @ block``, or the parts of it that ``cut`` keeps."""
    if cut is None:
        return block.T @ block
    n_base, most = cut.n_base, np.diff(cut.offsets).max()
    table = np.zeros((block.shape[1], n_base + most))
    table[:, :n_base] = block.T @ block[:, :n_base]
    if most == 1:
        table[:, n_base] = np.einsum("ij,ij->j", block, block)
    else:
        for start, end in pairwise(n_base + cut.offsets):
            group = block[:, start:end]
            table[start:end, n_base : n_base + end - start] = group.T @ group
    return table


def squares_of(table: np.ndarray, cut: Cut | None) -> np.ndarray:
    """Give each column's product with itself."""
    places = np.arange(len(table))
    if cut is not None:
        places[cut.n_base :] -= np.repeat(cut.offsets[:-1], np.diff(cut.offsets))
    return table[np.arange(len(table)), places]


def centred_products(
    X: Any,
    columns: Columns,
    mean: np.ndarray,
    weight: np.ndarray | None,
    targets: np.ndarray,
    cut: Cut | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With Z = X - mean, give Z' W Z, ``targets`` W Z, and bounds on Z's norms."""
    if sparse.issparse(X):
        weight = np.ones(X.shape[0]) if weight is None else weight
        return _sparse_products(X[:, columns], mean, weight, targets, cut)
    targets = targets if weight is None else targets * np.sqrt(weight)
    table: Any = 0.0
    crosses: Any = 0.0
    for rows, block in centred_blocks(X, columns, mean, weight):
        table += products(block, cut)
        crosses += targets[:, rows] @ block
    return table, crosses, np.sqrt(squares_of(table, cut))


def _sparse_products(
    X: Any, mean: np.ndarray, weight: np.ndarray, targets: np.ndarray, cut: Cut | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre the products rather than the columns, except where they would cancel."""
    total = weight.sum()
    full = 2 * total * mean**2 > weight @ X.power(2)
    if full.any():
        ones = sparse.csc_array(np.ones((X.shape[0], 1)))
        X = X - ones @ sparse.csc_array(np.where(full, mean, 0)[None])
    X, mean = X.tocsr(), np.where(full, 0, mean)
    n_base, offsets = cut or (X.shape[1], np.zeros(2, np.intp))
    sizes = np.diff(offsets)
    starts = np.append(
        np.zeros(n_base, np.intp), n_base + np.repeat(offsets[:-1], sizes)
    )
    table = np.zeros((X.shape[1], n_base + sizes.max()))
    indices = X.indices.astype(np.intp), X.indptr.astype(np.intp)
    _add_products(X.data, *indices, weight, n_base, starts, table)
    _centre(mean, weight @ X, total, n_base, starts, table)
    crosses = (targets * weight) @ X - np.outer(targets @ weight, mean)
    return table, crosses, np.sqrt(np.abs(squares_of(table, cut)) + total * mean**2)


@kernel
def _add_products(
    values: np.ndarray,
    columns: np.ndarray,
    row_starts: np.ndarray,
    weight: np.ndarray,
    n_base: int,
    group_starts: np.ndarray,
    table: np.ndarray,
) -> None:
    """Add the products within each row of a CSR matrix with sorted columns."""
    for i in range(len(weight)):
        first, end = row_starts[i], row_starts[i + 1]
        own = first  # the first cell of the present column's group
        for at in range(first, end):
            j, x = columns[at], weight[i] * values[at]
            for other in range(first, end):
                if columns[other] >= n_base:
                    break
                table[j, columns[other]] += x * values[other]
            start = group_starts[j]
            while columns[own] < start:
                own += 1
            for other in range(own, end if j >= n_base else own):
                if group_starts[columns[other]] != start:
                    break
                table[j, n_base + columns[other] - start] += x * values[other]


@kernel
def _centre(
    mean: np.ndarray,
    sums: np.ndarray,
    total: float,
    n_base: int,
    group_starts: np.ndarray,
    table: np.ndarray,
) -> None:
    for j in range(len(table)):
        own, excess, row = mean[j], sums[j] - total * mean[j], table[j]
        for m in range(n_base):
            row[m] -= own * sums[m] + excess * mean[m]
        row, start = row[n_base:], group_starts[j]
        group_sums, group_mean = sums[start:], mean[start:]
        for m in range(min(len(row), len(group_sums))):
            row[m] -= own * group_sums[m] + excess * group_mean[m]
