"""Scores that depend on the predicted labels alone.

A batch of predictions is a boolean array ``chosen`` of shape (3, n_changes,
n_classes, n_rows): whether the class is predicted by estimate, surely, possibly.
"""

import numpy as np

from ...._jit import kernel
from ._scorers import Scoring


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
    scoring: Scoring, totals: np.ndarray, support: np.ndarray, positive: int
) -> np.ndarray:
    """Turn a tally into scores, in scikit-learn's order of operations.

    ``support`` weighs the test rows of each class. Classes that were never trained
    on come last in it, and have no place in ``totals``.
    """
    name, average, beta = scoring.name, scoring.average, scoring.beta
    if name == "accuracy" or average == "micro":
        right, total = totals[0].sum(axis=-1), support.sum()
        return (
            right / total if name == "accuracy" else _fbeta(right, total, total, beta)
        )

    n_untrained = len(support) - totals.shape[-1]
    if n_untrained:
        totals = np.pad(totals, [(0, 0)] * 3 + [(0, n_untrained)])
    right, wrong = totals[0], totals[1, [0, 2, 1]]
    tested = support > 0
    if name == "balanced_accuracy":
        return np.ascontiguousarray(right[..., tested] / support[tested]).mean(axis=-1)

    per_class = _fbeta(right, right + wrong, support, beta)
    if average == "weighted":
        return (per_class * support).sum(axis=-1) / support.sum()
    if average == "macro":  # over the classes that are tested or predicted
        return per_class.sum(axis=-1) / (tested | (wrong > 0)).sum(axis=-1)
    return per_class[..., positive].copy()


def _fbeta(
    right: np.ndarray, predicted: np.ndarray, true: np.ndarray, beta: float
) -> np.ndarray:
    """Give (1 + beta^2) right / (beta^2 true + predicted), or 0 for 0 / 0."""
    whole = true
    if beta < np.inf:
        right, whole = (1 + beta**2) * right, beta**2 * true + predicted
    return np.divide(right, whole, out=np.zeros(right.shape), where=whole > 0)


def matthews(totals: np.ndarray, support: np.ndarray, rounding: float) -> np.ndarray:
    """Bound (n right - t . p) / sqrt((n^2 - p . p) (n^2 - t . t)).

    Of the weight n, t is in each class and p is predicted to be. ``rounding`` is
    the relative error of those sums.
    """
    total, predicted = support.sum(), totals.sum(axis=0)
    if total**2 > 2**53:  # the products are then no longer exact
        rounding = max(rounding, 2.0**-48)
    slack = rounding * total**2 * np.array([[0], [-1], [1]])
    opposite = predicted[[0, 2, 1]]
    covariance = totals[0].sum(axis=-1) * total + slack
    covariance -= opposite @ support[: predicted.shape[-1]]
    variances = np.maximum(total**2 - np.square(opposite).sum(axis=-1) + slack, 0)
    variances *= np.maximum(total**2 - support @ support + slack, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = covariance[1:, None] / np.sqrt(variances[1:])
        scores = np.stack(
            [
                covariance[0] / np.sqrt(variances[0]),
                ends[0].min(axis=0),
                ends[1].max(axis=0),
            ]
        )
    vague = variances[1] == 0
    scores[0, variances[0] == 0] = 0
    scores[1, vague], scores[2, vague] = -1 - rounding, 1 + rounding
    scores[:, np.count_nonzero(predicted[2], axis=-1) == 1] = 0  # a constant answer
    return scores
