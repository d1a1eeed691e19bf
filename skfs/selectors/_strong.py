"""Estimating which features are strongly relevant."""

import numpy as np
from scipy.special import stdtrit

from ..evaluation import Evaluator, Subset
from ..search import SearchSpace


def strongly_relevant(evaluator: Evaluator, space: SearchSpace) -> Subset:
    """Give the fixed groups, and those that the full set clearly cannot spare."""
    everything = Subset(range(space.n_groups))
    free = list(everything - space.fixed)
    subsets = [everything, *(everything - {group} for group in free)]
    scores = evaluator.fold_scores(subsets, range(evaluator.n_folds))
    with np.errstate(invalid="ignore"):
        losses = scores[0] - scores[1:]
        error = losses.std(axis=1) / np.sqrt(max(evaluator.n_folds - 1, 1))
        quantile = stdtrit(max(evaluator.n_folds - 1, 1), 1 - evaluator.delta)
        hurts = losses.mean(axis=1) > quantile * error
    return space.fixed | np.compress(hurts, free)
