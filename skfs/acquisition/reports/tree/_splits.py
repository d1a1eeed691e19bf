"""The tests that a node may ask, and what each would gain."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

# Ranges of a number, or labels, that are told apart while the tree's shape is sought.
# Thresholds are placed exactly afterwards.
N_BINS = 48
# A branch with fewer rows would follow their noise.
MIN_ROWS = 5


class Test(NamedTuple):
    """A question about one column, to which a missing value answers no."""

    column: int
    operator: str  # "<=", ">", "in" or "known"
    value: Any = None  # a threshold, or a tuple of levels

    def passes(self, values: np.ndarray) -> np.ndarray:
        if self.operator == "in":
            return np.isin(values, self.value)
        if self.operator == "known":
            return ~np.isnan(values)
        return values <= self.value if self.operator == "<=" else values > self.value


class Bins:
    """Columns cut into bins. Bin 0 holds what is missing, and the rare labels."""

    def __init__(
        self, values: np.ndarray, labelled: np.ndarray, weights: np.ndarray
    ) -> None:
        self.labelled, self.edges = labelled, []
        self.codes = np.zeros(values.shape, dtype=np.int32)
        for column, cells in enumerate(values.T):
            known = ~np.isnan(cells)
            levels, at = np.unique(cells[known], return_inverse=True)
            if labelled[column]:
                counts = np.bincount(at)
                kept = np.argsort(-counts, kind="stable")[:N_BINS]
                kept = kept[counts[kept] >= MIN_ROWS]
                place: np.ndarray = np.zeros(len(levels), dtype=np.int32)
                place[kept] = 1 + np.arange(len(kept))
            else:
                kept = np.arange(len(levels))
                if len(levels) > N_BINS:
                    mass = np.bincount(at, weights[known]).cumsum()
                    marks = np.linspace(0, mass[-1], N_BINS + 1)[1:-1]
                    kept = np.union1d(np.searchsorted(mass, marks), kept[-1:])
                place = 1 + np.searchsorted(kept, np.arange(len(levels)))
            self.edges.append(levels[kept])
            self.codes[known, column] = place[at]
        self.codes += np.arange(values.shape[1], dtype=np.int32) * (N_BINS + 1)

    def totals(self, rows: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Sum the rows' amounts by bin: (n_amounts, n_columns, N_BINS + 1)."""
        codes, n_columns = self.codes[rows].ravel(), len(self.edges)
        members = sparse.csc_array(
            (np.ones(len(codes)), codes, np.arange(0, len(codes) + 1, n_columns)),
            shape=(n_columns * (N_BINS + 1), len(rows)),
        )
        return np.ascontiguousarray((members @ amounts).T).reshape(
            -1, n_columns, N_BINS + 1
        )


class Cuts:
    """Every way to cut some rows in two by one column.

    Parameters
    ----------
    amounts : ndarray
        For every row: a 1, a weight, and then targets times that weight.

    Attributes
    ----------
    gains : ndarray of shape (n_columns,)
        By how much each column's best cut lowers the targets' squared error.
    """

    def __init__(self, bins: Bins, rows: np.ndarray, amounts: np.ndarray) -> None:
        totals = bins.totals(rows, amounts[rows])
        self.bins, self.counts = bins, totals[0]
        self.order = np.tile(np.arange(1, N_BINS + 1), (len(bins.edges), 1))
        known = totals[:, :, 1:].copy()
        for column in np.flatnonzero(bins.labelled):
            self.order[column] = 1 + _by_target(known[1:, column])
            known[:, column] = totals[:, column, self.order[column]]
        below = known.cumsum(axis=2)
        # The side that answers yes has no missing value: it is below the cut, or above.
        yes = np.concatenate([below, below[:, :, -1:] - below], axis=2)
        whole = totals[:, :1].sum(axis=2, keepdims=True)
        no = whole - yes
        gains = _explained(yes) + _explained(no) - _explained(whole)
        gains[np.minimum(yes[0], no[0]) < MIN_ROWS] = -np.inf
        # With no missing value to learn from, those to come go with the larger side.
        gains[(self.counts[:, :1] == 0) & (yes[0] > no[0])] = -np.inf
        self.places, self.gains = gains.argmax(axis=1), gains.max(axis=1)

    def best(self, column: int) -> Test:
        above, cut = divmod(int(self.places[column]), N_BINS)
        order, edges = self.order[column], self.bins.edges[column]
        if self.bins.labelled[column]:
            side = order[cut + 1 :] if above else order[: cut + 1]
            labels = edges[side[self.counts[column, side] > 0] - 1]
            return Test(column, "in", tuple(sorted(map(int, labels))))
        if not self.counts[
            column, order[: cut + 1] if above else order[cut + 1 :]
        ].any():
            return Test(column, "known")
        return Test(column, ">" if above else "<=", float(edges[cut]))


def _explained(totals: np.ndarray) -> np.ndarray:
    return np.einsum("ijk,ijk->jk", totals[2:], totals[2:]) / (totals[1] + 1e-12)


def _by_target(totals: np.ndarray) -> np.ndarray:
    """Order labels by the target whose mean differs most between them."""
    weights, sums = totals[0] + 1e-12, totals[1:]
    excess = sums - sums.sum(axis=1, keepdims=True) * weights / weights.sum()
    target = (excess**2 / weights).sum(axis=1).argmax()
    return np.argsort(excess[target] / weights, kind="stable")
