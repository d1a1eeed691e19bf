"""The orders and subsets of the simple rivals: fixed subsets, and cascades."""

from collections.abc import Sequence

import numpy as np

from ...features import is_quick, within_budget
from ..data import TrainingSet
from ..policy import Policy, is_answered
from ._training import Training

# The sizes of the subsets that get a model of their own: budgets that people choose.
# Masked models answer well between them. Imputing for those between is slower than
# refitting a quick estimator, which therefore gets every size that a trace answers for.
SIZES = (1, 2, 3, 5, 8, 10, 15, 20, 30, 50)
# Where a leading feature costs so many times what others do, so many of those may
# come before it. More would use up the budget.
DEAR, N_CHEAP = 3, 2


class Rivals:
    """What the rivals buy.

    Attributes
    ----------
    subset_orders : list of ndarray
        Each prefix is a fixed subset. The policy's forward order comes first. The
        other is from backward elimination, which keeps features that work together.
    cascade_orders : list of ndarray
        The forward order; and one that starts with a few cheap features, so that they
        can decide who gets the dear ones where the mean budget is small.
    subsets : ndarray of bool
        The sets of groups that the estimator is to be fitted on.
    budgets : ndarray
        Hard budgets to compare at, in mean prices: 0, and what those subsets cost.
    """

    def __init__(self, training: Training, policy: Policy) -> None:
        data, prices, order = training.data, policy.prices, policy.order
        self.subset_orders, self.cascade_orders = [order], [order]
        settings = training.settings
        refits = settings.masking != "augment"
        if refits and len(order) > 2 and training.learner.uses_order:
            self.subset_orders.append(training.linear.backward(order))
        leading = prices.alone[policy.ranks <= N_CHEAP].max(initial=0)
        cheap = prices.actions[DEAR * prices.alone < leading]
        if len(cheap):
            ranked = training.linear.forward(power=3)
            ranked = ranked[np.isin(ranked, cheap)]
            # Codes alone leave many rows alike, and those all go on or all stop.
            graded = [
                g
                for g in ranked
                if not all(map(data.cells.is_discrete, data.layout.groups[g]))
            ]
            for more in [], graded[:1]:
                first = ranked[np.isin(ranked, [*ranked[:N_CHEAP], *more])]
                self.cascade_orders.append(
                    np.append(first, order[~np.isin(order, first)])
                )
        sizes = np.arange(1, len(order))
        every = refits and is_quick(settings.setup.estimator)
        sizes = sizes[is_answered(sizes) if every else np.isin(sizes, SIZES)]
        if settings.limits.budget < np.inf:
            costs = data.layout.cost_of_masks(
                _masks(data, order, range(len(order) + 1))
            )
            sizes = np.append(
                sizes, within_budget(costs, settings.limits.budget).sum() - 1
            )
        subsets = np.vstack(
            [_masks(data, own, [0, *sizes, len(order)]) for own in self.subset_orders]
        )
        costs = data.layout.cost_of_masks(subsets)
        self.budgets = np.unique(
            prices.scaled(np.append(costs, prices.alone[policy.ranks < 3]))
        )
        subsets[:, data.opening] = True
        self.subsets = np.unique(subsets[subsets.any(axis=1)], axis=0)


def _masks(data: TrainingSet, order: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """Mark what each of these prefixes buys."""
    masks = np.zeros((len(sizes), data.layout.n_groups), dtype=bool)
    for mask, size in zip(masks, sizes, strict=True):
        mask[data.requirements.with_prerequisites(order[:size])] = True
    masks[:, data.opening] = False
    return masks
