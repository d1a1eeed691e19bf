"""Scores that depend on the predicted labels alone.

A batch of predictions is a boolean array ``chosen`` of shape (3, n_changes,
n_classes, n_rows): whether the class is predicted by estimate, surely, possibly.
"""

import numpy as np

from ...._jit import kernel

COUNTED = frozenset(
    ["accuracy", "balanced_accuracy"]
    + [
        score + average
        for score in ("f1", "precision", "recall")
        for average in ("", "_macro", "_micro", "_weighted")
    ]
)


@kernel
def choose(bounds: np.ndarray) -> np.ndarray:
    """Find the largest of bounded class scores. As in argmax, the first wins a tie."""
    _, n_changes, n_classes, n_rows = bounds.shape
    chosen = np.empty(bounds.shape, np.bool_)
    rival = np.empty(n_rows)
    for own, other in ((0, 0), (1, 2), (2, 1)):
        for c in range(n_changes):
            rival[:] = -np.inf
            for k in range(n_classes):
                for i in range(n_rows):
                    chosen[own, c, k, i] = bounds[own, c, k, i] > rival[i]
                    rival[i] = max(rival[i], bounds[other, c, k, i])
            rival[:] = -np.inf
            for k in range(n_classes - 1, -1, -1):
                for i in range(n_rows):
                    chosen[own, c, k, i] &= bounds[own, c, k, i] >= rival[i]
                    rival[i] = max(rival[i], bounds[other, c, k, i])
    return chosen


def choose_by_sign(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Choose the second of two classes where the decision value is positive."""
    chosen = np.empty((3, len(values), 2, values.shape[1]), bool)
    np.greater(values, 0.0, out=chosen[0, :, 1])
    np.greater(values, errors, out=chosen[1, :, 1])
    np.greater(values, -errors, out=chosen[2, :, 1])
    for own, other in ((0, 0), (1, 2), (2, 1)):
        np.logical_not(chosen[other, :, 1], out=chosen[own, :, 0])
    return chosen


@kernel
def tally(chosen: np.ndarray, truth: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Weigh each class's right and wrong predictions: (2, 3, n_changes, n_classes).

    ``truth`` is (n_classes, n_rows). An empty ``weight`` asks for counts.
    """
    _, n_changes, n_classes, n_rows = chosen.shape
    totals = np.empty((2, 3, n_changes, n_classes))
    for side in range(3):
        for c in range(n_changes):
            for k in range(n_classes):
                if len(weight):
                    right = wrong = 0.0
                    for i in range(n_rows):
                        mass = weight[i] * chosen[side, c, k, i]
                        right += mass * truth[k, i]
                        wrong += mass * (not truth[k, i])
                else:
                    n_chosen = n_right = 0
                    for i in range(n_rows):
                        n_chosen += chosen[side, c, k, i]
                        n_right += chosen[side, c, k, i] & truth[k, i]
                    right, wrong = n_right, n_chosen - n_right
                totals[0, side, c, k] = right
                totals[1, side, c, k] = wrong
    return totals


def counted_scores(
    scoring: str, totals: np.ndarray, support: np.ndarray, positive: int
) -> np.ndarray:
    """Turn a tally into scores, in scikit-learn's order of operations.

    ``support`` weighs the test rows of each class. Classes that were never trained
    on come last in it, and have no place in ``totals``.
    """
    name, _, average = scoring.partition("_")
    if name == "accuracy" or average == "micro":
        return totals[0].sum(axis=-1) / support.sum()

    n_untrained = len(support) - totals.shape[-1]
    if n_untrained:
        totals = np.pad(totals, [(0, 0)] * 3 + [(0, n_untrained)])
    right, wrong = totals[0], totals[1, [0, 2, 1]]
    tested = support > 0
    if name == "balanced":
        return np.ascontiguousarray(right[..., tested] / support[tested]).mean(axis=-1)

    if name == "f1":
        right, whole = 2 * right, support + right + wrong
    else:
        whole = right + wrong if name == "precision" else support
    per_class = np.divide(right, whole, out=np.zeros(right.shape), where=whole > 0)
    if average == "weighted":
        return (per_class * support).sum(axis=-1) / support.sum()
    if average == "macro":  # over the classes that are tested or predicted
        return per_class.sum(axis=-1) / (tested | (wrong > 0)).sum(axis=-1)
    return per_class[..., positive].copy()
