"""Scores that depend on the order of bounded responses.

``bounds`` has shape (3, n_changes, n_rows), and ``positive`` marks rows.
"""

import numpy as np

from ..._jit import kernel


@kernel
def _merge(
    values: np.ndarray,
    value_order: np.ndarray,
    weight: np.ndarray,
    thresholds: np.ndarray,
    threshold_order: np.ndarray,
) -> np.ndarray:
    masses = np.empty((2, thresholds.shape[0], thresholds.shape[1]))
    for c in range(len(values)):
        above = reached = values.shape[1] - 1
        mass_above = mass_reached = 0.0
        for rank in range(thresholds.shape[1] - 1, -1, -1):
            i = threshold_order[c, rank]
            level = thresholds[c, i]
            while reached >= 0 and values[c, value_order[c, reached]] >= level:
                mass_reached += weight[value_order[c, reached]]
                reached -= 1
            while above > reached and values[c, value_order[c, above]] > level:
                mass_above += weight[value_order[c, above]]
                above -= 1
            masses[0, c, i] = mass_reached
            masses[1, c, i] = mass_above
    return masses


class _Side:
    """The positive rows or the negative rows, sorted by each of their bounds."""

    def __init__(self, bounds: np.ndarray, rows: np.ndarray, weight: np.ndarray):
        self.bounds = np.compress(rows, bounds, axis=-1)
        self.order = np.argsort(self.bounds, axis=-1)
        self.weight = weight[rows]

    def weigh(self, own: int, marks: "_Side", theirs: int) -> np.ndarray:
        """Give the weight at or above, and strictly above, each row of ``marks``."""
        return _merge(
            self.bounds[own],
            self.order[own],
            self.weight,
            marks.bounds[theirs],
            marks.order[theirs],
        )


def roc_auc(bounds: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Bound the area, which rises with positives' responses and falls with others'."""
    good, bad = _Side(bounds, positive, weight), _Side(bounds, ~positive, weight)
    outranked = np.stack(
        [
            bad.weigh(other, good, own).sum(axis=0) @ good.weight
            for own, other in ((0, 0), (1, 2), (2, 1))
        ]
    )
    return 1 - outranked / (2 * good.weight.sum() * bad.weight.sum())


def average_precision(
    bounds: np.ndarray, positive: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Bound the precision at each positive row's own response, and average."""
    good, bad = _Side(bounds, positive, weight), _Side(bounds, ~positive, weight)
    scores = np.empty(bounds.shape[:2])
    for own, other in ((0, 0), (1, 2), (2, 1)):
        right = good.weigh(own, good, other)[0]
        right += good.weight * (good.bounds[own] < good.bounds[other])  # itself
        whole = right + bad.weigh(other, good, own)[0]
        scores[own] = (right / np.where(whole > 0, whole, 1)) @ good.weight
    return scores / good.weight.sum()
