"""Finding copies of rows, and telling them from rows that are equal by chance.

Oversampling and joins make copies, and a model that is tested on a copy of a training
row looks better than it is. But a table of a few discrete columns has equal rows by
chance, as its future rows will, and those must stay free to fall in different folds.

Chance makes near misses along with equal rows, and copying makes none. So the columns
are cut into blocks, and the pairs of rows that differ in one or two blocks alone
predict how many pairs chance would make equal in all of them.
"""

from collections.abc import Iterable
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from ...features import as_floats, number_columns, read_column, take_columns, take_rows

_N_BLOCKS = 4
# Equal pairs are copies if they are this many times more than chance predicts. The
# prediction is low where columns are correlated, which this leaves room for.
_EXCESS = 2
_FEW_PAIRS = 5  # so many more are no evidence, and too few to matter
# A few distinct rows of discrete columns are all the cases that there are. The test by
# blocks misjudges them where columns determine each other, as one-hot columns do.
_FEW_ROWS, _FEW_LEVELS = 100, 20
_TRUTH_TABLE_ROWS = 40  # a smaller table is repeated so that every fold has all of it
# A row that makes up more of the table than this is a common value, such as all zeros.
_COMMON_SHARE = 0.1
_CELLS_AT_ONCE = 2**20
_FIRST_COLUMNS = 16  # in most tables these already tell all rows apart


def find_copies(X: Any, y: Any = None) -> np.ndarray | None:
    """Number the rows so that copies, in X and y, share a number; None if none do.

    Numbers run from 0 in the order of first appearance.
    """
    n_rows, n_columns = X.shape
    target = _hash_target(y, n_rows)
    if not _equal_pairs(target + _hash(X, 0, min(_FIRST_COLUMNS, n_columns))):
        return None
    edges = np.linspace(0, n_columns, min(_N_BLOCKS, n_columns) + 1).astype(int)
    blocks = np.array([_hash(X, start, stop) for start, stop in pairwise(edges)])
    whole = target + blocks.sum(axis=0)
    _, first, which, counts = np.unique(
        whole, return_index=True, return_inverse=True, return_counts=True
    )
    rare = counts[which] <= _COMMON_SHARE * n_rows
    exhaustive = len(first) <= _FEW_ROWS and _is_discrete(X, first)
    if not exhaustive and _exceed_chance(target[rare], blocks[:, rare]):
        originals = np.where(rare, first[which], np.arange(n_rows))
    elif (times := np.gcd.reduce(counts)) > 1 and len(first) > _TRUTH_TABLE_ROWS:
        # The whole table is repeated. Rows that were equal before that stay apart.
        order = np.argsort(which, kind="stable")
        originals = np.repeat(order[::times], times)[np.argsort(order)]
    else:
        return None
    return np.unique(originals, return_inverse=True)[1]


def _exceed_chance(target: np.ndarray, blocks: np.ndarray) -> bool:
    """Test with y as one block against X, and among X's own blocks.

    The second leaves y out, since it may change with every near miss, as a parity does.
    """
    cells = blocks.sum(axis=0)
    tests = [(cells + target, [(cells, target)]), (cells, combinations(blocks, 2))]
    return all(
        _equal_pairs(whole) > _EXCESS * _pairs_by_chance(whole, pairs) + _FEW_PAIRS
        for whole, pairs in tests
    )


def _is_discrete(X: Any, rows: np.ndarray) -> bool:
    few = X.tocsr()[rows].toarray() if sparse.issparse(X) else take_rows(X, rows)
    cells = np.sort(_bits(few), axis=0)
    return (cells[1:] != cells[:-1]).sum(axis=0).max() < _FEW_LEVELS


def _pairs_by_chance(whole: np.ndarray, pairs: Iterable[Any]) -> float:
    """Predict the equal pairs, if two blocks agree independently given the rest."""
    equal, products, but_both = _equal_pairs(whole), 0, 1
    for one, other in pairs:
        but_one = _equal_pairs(whole - one) - equal
        but_other = _equal_pairs(whole - other) - equal
        products += but_one * but_other
        but_both += _equal_pairs(whole - one - other) - but_one - but_other - equal
    return products / but_both


def _equal_pairs(hashes: np.ndarray) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())


def _hash_target(y: Any, n_rows: int) -> np.ndarray:
    if not sparse.issparse(y):
        y = np.zeros(n_rows) if y is None else np.asarray(y)
        y = y.reshape(n_rows, -1)
    return _scramble(_hash(y, 0, y.shape[1]))


def _hash(X: Any, start: int, stop: int) -> np.ndarray:
    """Hash each row's cells in a range of columns. The hashes of ranges add up."""
    total = np.zeros(X.shape[0], dtype=np.uint64)
    salts = _scramble(np.arange(start, stop, dtype=np.uint64) + np.uint64(1))
    if sparse.issparse(X):
        cells = X.tocsc()[:, start:stop].tocoo()
        hashes = _scramble(_bits(cells.data[:, None])[:, 0] + salts[cells.col])
        np.add.at(total, cells.row, hashes * (cells.data != 0))
        return total
    width = max(_CELLS_AT_ONCE // X.shape[0], 1)
    for at in range(0, len(salts), width):
        part = take_columns(X, np.arange(start, stop)[at : at + width])
        total += _scramble(_bits(part) + salts[at : at + width]).sum(axis=1)
    return total


def _bits(X: Any) -> np.ndarray:
    """Give 64 bits for each cell, the same for equal cells."""
    bits, numbers = np.empty(X.shape, dtype=np.uint64), number_columns(X)
    if len(numbers):
        cells = as_floats(take_columns(X, numbers))
        bits[:, numbers] = np.where(np.isnan(cells), np.nan, cells + 0.0).view("u8")
    for column in np.setdiff1d(np.arange(X.shape[1]), numbers).tolist():
        # By their text, since not every cell can be hashed, and NaN is unequal to NaN.
        texts = map(str, read_column(X, column).tolist())
        bits[:, column] = np.fromiter(map(hash, texts), "i8").view("u8")
    return bits


def _scramble(bits: np.ndarray) -> np.ndarray:
    """Spread each bit over all 64, as the SplitMix64 generator does."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
