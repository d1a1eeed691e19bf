"""Weighted products of centred columns, from dense or sparse rows."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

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


def products(block: Any, cut: Cut | None) -> np.ndarray:
    """Give ``block.T @ block``, or the parts of it that ``cut`` keeps."""

    def product(one: Any, other: Any) -> np.ndarray:
        return (one.T @ other).toarray() if sparse.issparse(one) else one.T @ other

    if cut is None:
        return product(block, block)
    n_base, sizes = cut.n_base, np.diff(cut.offsets)
    table = np.zeros((block.shape[1], n_base + sizes.max()))
    table[:, :n_base] = product(block, block[:, :n_base])
    if sparse.issparse(block):
        table[:, n_base] = block.power(2).sum(axis=0)
    else:
        table[:, n_base] = np.einsum("ij,ij->j", block, block)
    for start, size in zip(n_base + cut.offsets, sizes, strict=False):
        if size > 1:
            group = block[:, start : start + size]
            table[start : start + size, n_base : n_base + size] = product(group, group)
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
    X, mean = sparse.csc_array(X, copy=True), np.where(full, 0, mean)
    sums = weight @ X
    crosses = (targets * weight) @ X - np.outer(targets @ weight, mean)
    X.data *= np.sqrt(weight)[X.indices]
    table, n_base = products(X, cut), len(mean) if cut is None else cut.n_base
    factors = np.column_stack([mean, sums - total * mean])
    terms = np.stack([sums, mean])
    table[:, :n_base] -= factors @ terms[:, :n_base]
    if cut is not None:
        table[n_base:, n_base:] -= np.einsum(
            "js,sjm->jm", factors[n_base:], terms[:, cut.partners()]
        )
    return table, crosses, np.sqrt(np.abs(squares_of(table, cut)) + total * mean**2)
