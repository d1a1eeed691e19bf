"""Scores that depend on the order of bounded responses.

``bounds`` has shape (3, n_changes, n_rows), and ``positive`` marks rows.
Overlapping bounds leave the order of two rows open, unless they are ``twins``: rows
known to get the same response, such as equal rows of discrete data.
"""

import numpy as np

from ...._jit import kernel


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


def find_twins(keys: np.ndarray) -> np.ndarray | None:
    """Give each row one row with its key, as a flat position; None if all differ."""
    ordered = np.sort(keys, axis=1)
    starts = np.ones(keys.shape, bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    if starts.all():
        return None
    order = np.argsort(keys, axis=1) + keys.shape[1] * np.arange(len(keys))[:, None]
    twins = np.empty(keys.size, np.intp)
    twins[order.ravel()] = order[starts][np.cumsum(starts) - 1]
    return twins.reshape(keys.shape)


def _split(
    bounds: np.ndarray,
    positive: np.ndarray,
    weight: np.ndarray,
    twins: np.ndarray | None,
) -> tuple[_Side, _Side, np.ndarray, np.ndarray]:
    """Give both sides, and each positive row's positive and negative twins' weight.

    A row is its own twin. Twins whose bounds have no width are seen to tie anyway,
    and weigh nothing here.
    """
    if twins is None:
        tied = [weight[positive], 0.0]
    else:
        bounds = bounds.reshape(3, -1)[:, twins]
        tied = [
            np.bincount(twins.ravel(), np.tile(weight * side, len(twins)))[twins]
            for side in (positive, ~positive)
        ]
        tied = [np.compress(positive, mass, axis=-1) for mass in tied]
    good, bad = _Side(bounds, positive, weight), _Side(bounds, ~positive, weight)
    wide = good.bounds[1] < good.bounds[2]
    return good, bad, wide * tied[0], wide * tied[1]


def roc_auc(
    bounds: np.ndarray,
    positive: np.ndarray,
    weight: np.ndarray,
    twins: np.ndarray | None,
) -> np.ndarray:
    """Bound the area, which rises with positives' responses and falls with others'."""
    good, bad, _, bad_twins = _split(bounds, positive, weight, twins)
    outranked = np.stack(
        [
            bad.weigh(0, good, 0).sum(axis=0),
            bad.weigh(2, good, 1).sum(axis=0) - bad_twins,
            bad.weigh(1, good, 2).sum(axis=0) + bad_twins,
        ]
    )
    return 1 - outranked @ good.weight / (2 * good.weight.sum() * bad.weight.sum())


def average_precision(
    bounds: np.ndarray,
    positive: np.ndarray,
    weight: np.ndarray,
    twins: np.ndarray | None,
) -> np.ndarray:
    """Bound the precision at each positive row's own response, and average."""
    good, bad, good_twins, bad_twins = _split(bounds, positive, weight, twins)
    sides = ((0, 0), (1, 2), (2, 1))
    right = np.stack([good.weigh(own, good, other)[0] for own, other in sides])
    wrong = np.stack([bad.weigh(other, good, own)[0] for own, other in sides])
    right[1] += good_twins
    wrong[2] += bad_twins
    precision = right / np.where(right > 0, right + wrong, 1)
    return precision @ good.weight / good.weight.sum()
