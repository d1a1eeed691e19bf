"""Shuffles of the target that keep what ties its rows together.

Arrays here have a column for each row of the table.
"""

import numpy as np
from scipy.signal import lfilter

_MOST_LAGS, _ROWS_PER_LAG = 10, 20
# Taking all of a group's mean away would leave nothing of a target that is constant
# within groups.
_MOST_CORRELATION = 0.9
_FEW_GROUPS = 20  # fewer have too few arrangements, so their rows are rotated as well


class Shuffles:
    """For independent rows: any permutation."""

    independent = True

    def whiten(self, values: np.ndarray) -> np.ndarray:
        """Filter columns or the target, so that the target's rows are uncorrelated."""
        return values

    def draw(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Shuffle a whitened target."""
        return values.take(rng.permutation(values.shape[1]), axis=1)


class TimeShuffles(Shuffles):
    """For rows in time order: an autoregression whitens, and a shuffle rotates."""

    independent = False

    def __init__(self, target: np.ndarray) -> None:
        n_lags = min(_MOST_LAGS, target.shape[1] // _ROWS_PER_LAG + 1)
        windows = np.lib.stride_tricks.sliding_window_view(target, n_lags + 1, axis=1)
        now, *past = windows.reshape(-1, n_lags + 1).T[::-1]
        self._filter = np.append(1, -np.linalg.lstsq(np.transpose(past), now)[0])

    def whiten(self, values: np.ndarray) -> np.ndarray:
        filtered = lfilter(self._filter, 1, values)
        filtered[:, : len(self._filter) - 1] = 0  # these lack a past
        return filtered

    def draw(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.roll(values, rng.integers(values.shape[1]), axis=1)


class GroupShuffles(Shuffles):
    """For groups of rows: whole groups trade places.

    Whitening is that of a random intercept, and gives the scaled means of all groups
    one variance, so that any two can be traded. The deviations from a group's mean go
    to a group of the same size. They go backwards half the time, or else a feature
    that is the same in every group, such as the number of a visit, would never move.
    """

    independent = False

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
        return np.add.reduceat(values[:, self._order], self._starts, 1) / self._sizes

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return values - (self._removed * self._means(values))[:, self._groups]

    def draw(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        groups, sizes, means = self._groups, self._sizes, self._means(values)
        donors = rng.permutation(len(sizes))
        between = (means * np.sqrt(sizes))[:, donors] / np.sqrt(sizes)
        peers = np.empty_like(donors)  # equal to the donors if all sizes are equal
        peers[np.argsort(sizes, kind="stable")] = donors[
            np.argsort(sizes[donors], kind="stable")
        ]
        backwards, negated = rng.random((2, len(sizes))) < 0.5
        places = np.where(backwards[groups], -1 - self._places, self._places)
        if len(sizes) < _FEW_GROUPS:
            places = places + rng.integers(sizes)[groups]
        sources = self._order[self._starts[peers][groups] + places % sizes[groups]]
        # A group that has no peer keeps its deviations, with either sign.
        signs = np.where(negated & (peers == np.arange(len(sizes))), -1, 1)[groups]
        return between[:, groups] + signs * (values - means[:, groups])[:, sources]
