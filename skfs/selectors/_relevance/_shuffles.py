"""Shuffles of the target that keep what ties its rows together.

Arrays here have a column for each row of the table.
"""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

_MOST_LAGS, _ROWS_PER_LAG = 10, 20
# Taking all of a group's mean away would leave nothing of a target that is constant
# within groups.
_MOST_CORRELATION = 0.9
_FEW_GROUPS = 20  # fewer have too few arrangements, so their rows are rotated as well


class Shuffles:
    """For independent rows: any permutation."""

    def whiten(self, values: np.ndarray) -> np.ndarray:
        """Filter columns or the target, so that the target's rows are uncorrelated."""
        return values

    def draw(self, values: np.ndarray, rng: Generator, count: int) -> np.ndarray:
        """Shuffle a whitened target; the shape is (outputs, count, rows)."""
        rows = [rng.permutation(values.shape[1]) for _ in range(count)]
        return values.take(rows, axis=1)

    def mean_squares(self, table: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Give each column's mean squared product with a shuffled target."""
        return (table**2).sum(axis=1) * (target**2).sum() / (table.shape[1] - 1)

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        """Sum values over the rows that move together."""
        return values


class TimeShuffles(Shuffles):
    """For rows in time order: an autoregression whitens, and a shuffle rotates."""

    def __init__(self, target: np.ndarray) -> None:
        n_lags = min(_MOST_LAGS, target.shape[1] // _ROWS_PER_LAG + 1)
        windows = np.lib.stride_tricks.sliding_window_view(target, n_lags + 1, axis=1)
        now, *past = windows.reshape(-1, n_lags + 1).T[::-1]
        self._filter = np.append(1, -np.linalg.lstsq(np.transpose(past), now)[0])

    def whiten(self, values: np.ndarray) -> np.ndarray:
        filtered = lfilter(self._filter, 1, values)
        filtered[:, : len(self._filter) - 1] = 0  # these lack a past
        return filtered

    def draw(self, values: np.ndarray, rng: Generator, count: int) -> np.ndarray:
        shifts = (rng.random((count, 1)) * values.shape[1]).astype(np.intp)
        return values.take(np.arange(values.shape[1]) - shifts, axis=1)

    def mean_squares(self, table: np.ndarray, target: np.ndarray) -> np.ndarray:
        return _spectrum(table) @ _spectrum(target).sum(axis=0)


class GroupShuffles(Shuffles):
    """For groups of rows: whole groups trade places.

    Whitening is that of a random intercept, and gives the scaled means of all groups
    one variance, so that any two can be traded. The deviations from a group's mean go
    to a group of the same size. They go backwards half the time, or else a feature
    that is the same in every group, such as the number of a visit, would never move.
    """

    def __init__(self, target: np.ndarray, groups: np.ndarray) -> None:
        self._groups = groups = np.unique(groups, return_inverse=True)[1]
        self._sizes = sizes = np.bincount(groups)
        self._order = np.argsort(groups, kind="stable")
        self._starts = np.cumsum(sizes) - sizes
        self._places = np.argsort(self._order) - self._starts[groups]
        deviations = target - self._means(target)[:, groups]
        within = (deviations**2).sum() / max(len(groups) - len(sizes), 1)
        total = max((target**2).sum() / len(groups), np.finfo(float).tiny)
        shared = np.clip(1 - within / total, 0, _MOST_CORRELATION)
        self._removed = 1 - (1 + sizes * shared / (1 - shared)) ** -0.5

    def _means(self, values: np.ndarray) -> np.ndarray:
        return self.by_unit(values) / self._sizes

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[..., self._order], self._starts, axis=-1)

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return values - (self._removed * self._means(values))[:, self._groups]

    def draw(self, values: np.ndarray, rng: Generator, count: int) -> np.ndarray:
        groups, sizes, means = self._groups, self._sizes, self._means(values)
        keys, turns, flips, shifts = rng.random((count, 4, len(sizes))).swapaxes(0, 1)
        donors = keys.argsort(axis=1)
        between = (means * np.sqrt(sizes))[:, donors] / np.sqrt(sizes)
        peers = np.empty_like(donors)  # equal to the donors if all sizes are equal
        peers[:, np.argsort(sizes, kind="stable")] = (sizes + keys).argsort(axis=1)
        places = np.where((turns < 0.5)[:, groups], -1 - self._places, self._places)
        if len(sizes) < _FEW_GROUPS:
            places += (shifts * sizes).astype(np.intp)[:, groups]
        sources = self._starts[peers][:, groups] + places % sizes[groups]
        # A group that has no peer keeps its deviations, with either sign.
        negated = (flips < 0.5) & (peers == np.arange(len(sizes)))
        within = (values - means[:, groups])[:, self._order].take(sources, axis=1)
        return between[..., groups] + np.where(negated[:, groups], -within, within)

    def mean_squares(self, table: np.ndarray, target: np.ndarray) -> np.ndarray:
        sizes, means, target_means = self._sizes, *map(self._means, (table, target))
        total = means**2 @ sizes * (target_means**2 @ sizes).sum() / (len(sizes) - 1)
        for size in np.unique(sizes[sizes > 1]).tolist():
            peers = np.flatnonzero(sizes == size)
            rows = self._order[self._starts[peers, None] + np.arange(size)]
            own = table[:, rows] - means[:, peers, None]
            given = (target[:, rows] - target_means[:, peers, None]).reshape(-1, size)
            if len(sizes) < _FEW_GROUPS:
                squares = _spectrum(own) @ _spectrum(given).sum(axis=0)
            else:
                root = np.linalg.qr(np.vstack([given, given[:, ::-1]]))[1]
                squares = ((own @ root.T) ** 2).sum(axis=2) / 2
            total += squares.sum(axis=1) / len(peers)
        return total


def _spectrum(values: np.ndarray) -> np.ndarray:
    """Give powers whose product is the mean squared product over all rotations."""
    return np.abs(np.fft.fft(values, norm="ortho")) ** 2
