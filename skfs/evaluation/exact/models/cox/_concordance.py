"""Harrell's concordance, bounded, from risk scores that are known within errors."""

import numpy as np

from ...._survival import RiskSets

_TIED = 1e-8  # scikit-survival takes scores this close for equal
_BLOCK = 128  # rows that are compared pair by pair; earlier ones are searched


def concordance(
    risks: np.ndarray, errors: np.ndarray, keys: np.ndarray, sets: RiskSets
) -> np.ndarray:
    """Give (estimate, low, high) for each row of ``risks``, in the order of ``sets``.

    Rows with equal ``keys`` are equal in X, and so tie whatever the error.
    """
    lows, highs = risks - errors, risks + errors
    own_low, own_high = lows[:, sets.events], highs[:, sets.events]
    # A pair counts once if the event's score is not lower, and again if it is higher.
    low = _below(highs, own_low - _TIED, sets) + _below(highs, own_low + _TIED, sets)
    high = _below(lows, own_high - _TIED, sets) + _below(lows, own_high + _TIED, sets)
    if (np.diff(np.sort(keys, axis=1), axis=1) == 0).any():
        own = keys[:, sets.events]
        equal = _below(keys, np.nextafter(own, np.inf), sets) - _below(keys, own, sets)
        low += equal * ~(own_high < own_low + _TIED)
        high -= equal * (own_low < own_high - _TIED)
    low, high = low.sum(axis=1), high.sum(axis=1)
    return np.stack([(low + high) / 2, low, high]) / 2 / sets.outlived.sum()


def _below(values: np.ndarray, limits: np.ndarray, sets: RiskSets) -> np.ndarray:
    """Count, for each event, the rows that outlived it and lie below its limit."""
    counts, outlived = np.zeros(limits.shape, dtype=np.intp), sets.outlived
    for start in range(0, outlived[-1] + 1, _BLOCK):
        some = slice(*np.searchsorted(outlived, [start, start + _BLOCK]))
        near = values[:, None, start : start + _BLOCK] < limits[:, some, None]
        near &= np.arange(near.shape[2]) < outlived[some, None] - start
        counts[:, some] = np.count_nonzero(near, axis=2)
        if start:
            for at, earlier in enumerate(np.sort(values[:, :start], axis=1)):
                counts[at, some] += np.searchsorted(earlier, limits[at, some])
    return counts
