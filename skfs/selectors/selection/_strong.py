"""Estimating which features are strongly relevant."""

import numpy as np
from scipy.special import stdtrit

from ...evaluation import Evaluator, Subset
from ...search import SearchSpace


def strongly_relevant(evaluator: Evaluator, space: SearchSpace) -> Subset:
    """Give the fixed groups, and those that the full set clearly cannot spare."""
    everything = Subset(range(space.n_groups))
    free = list(everything - space.fixed)
    subsets = [everything, *(everything - {group} for group in free)]
    scores = evaluator.fold_scores(subsets, range(evaluator.n_folds))
    hurts = clearly_above(scores[:1], scores[1:], evaluator.n_folds, evaluator.delta)
    return space.fixed | np.compress(hurts, free)


def clearly_above(
    one: np.ndarray, other: np.ndarray, n_folds: int, risk: float
) -> np.ndarray:
    """Test, row by row, whether one's scores on the same splits exceed the other's.

    Training sets overlap, so the t-test has the correction of Nadeau and Bengio (2003).
    A failed fit shows nothing either way.
    """
    n_splits = one.shape[1]
    freedom = max(n_splits - 1, 1)
    with np.errstate(invalid="ignore"):
        gains = one - other
        variance = gains.var(axis=1) * n_splits / freedom
        error = np.sqrt(variance * (1 / n_splits + 1 / max(n_folds - 1, 1)))
        return gains.mean(axis=1) > stdtrit(freedom, 1 - risk) * error
