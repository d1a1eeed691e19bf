"""The orders and subsets of the simple rivals: fixed subsets, and cascades."""

import numpy as np

from ..policy import Policy
from ._training import Training

# The sizes of the subsets that get a model of their own.
SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 28, 40, 60)
# Where the best first feature costs so many times what others do, so many of those may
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
        refits = training.settings.masking != "augment"
        if refits and len(order) > 2 and training.learner.uses_order:
            self.subset_orders.append(training.linear.backward(order))
        leading = prices.alone[policy.ranks == 0].sum()
        cheap = prices.actions[DEAR * prices.alone < leading]
        if len(cheap):
            ranked = training.linear.forward(power=3)
            first = ranked[np.isin(ranked, cheap)][:N_CHEAP]
            self.cascade_orders.append(np.append(first, order[~np.isin(order, first)]))
        sizes = np.array(SIZES)
        prefixes = [
            data.requirements.with_prerequisites(own[:size])
            for own in self.subset_orders
            for size in [0, *sizes[sizes < len(order)], len(order)]
        ]
        subsets = np.zeros((len(prefixes), data.layout.n_groups), dtype=bool)
        for subset, groups in zip(subsets, prefixes, strict=True):
            subset[groups] = True
        subsets[:, data.opening] = False
        costs = data.layout.cost_of_masks(subsets)
        self.budgets = np.unique(
            prices.scaled(np.append(costs, prices.alone[policy.ranks < 3]))
        )
        subsets[:, data.opening] = True
        self.subsets = np.unique(subsets[subsets.any(axis=1)], axis=0)
