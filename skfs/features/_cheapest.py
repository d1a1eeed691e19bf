"""The cheapest way to hold a number of groups, shared costs included."""

from itertools import product

import numpy as np

from ._layout import FeatureLayout, within_budget

# Every combination of shared costs is tried up to this many; beyond, greed must do.
_MAX_SHARED_ENUMERATED = 10


def cheapest_completion(
    layout: FeatureLayout,
    held: np.ndarray,
    pool: np.ndarray,
    size: int,
    good_enough: float = 0.0,
) -> np.ndarray:
    """Fill the mask ``held`` up to ``size`` groups from ``pool``, at the least cost.

    The first completion that costs no more than ``good_enough`` is taken at once.
    """
    pool = pool & ~held
    if not layout.shared_costs:
        return _take_cheapest(layout.costs, held, pool, size)
    members = np.zeros((len(layout.shared_costs), layout.n_groups), dtype=bool)
    for row, shared in zip(members, layout.shared_costs, strict=True):
        row[list(shared.groups)] = True
    best = _greedy(layout, members, held, pool, size)
    unpaid = members[~members[:, held].any(axis=1)]
    if len(unpaid) > _MAX_SHARED_ENUMERATED:
        return best
    for avoided in product([False, True], repeat=len(unpaid)):
        if within_budget(layout.cost_of_masks(best), good_enough):
            break
        open_pool = pool & ~unpaid[np.array(avoided, dtype=bool)].any(axis=0)
        other = _take_cheapest(layout.costs, held, open_pool, size)
        cheaper = layout.cost_of_masks(other) < layout.cost_of_masks(best)
        if cheaper and other.sum() == best.sum():
            best = other
    return best


def cheapest_with_prerequisites(
    layout: FeatureLayout,
    held: np.ndarray,
    pool: np.ndarray,
    size: int,
    bundles: np.ndarray,
) -> np.ndarray:
    """Do as ``cheapest_completion``, where group g comes with the mask ``bundles[g]``.

    The exact problem is NP-hard. This is the cheaper of two greedy completions: one
    group at a time, and by whole bundles at the least cost for each group.
    """
    completions = []
    for widest in (1, size):
        filled = held
        while (room := min(size - filled.sum(), widest)) > 0:
            options = bundles[pool & ~filled] | filled
            growth = options.sum(axis=1) - filled.sum()
            options, growth = options[growth <= room], growth[growth <= room]
            if not len(options):
                break
            added = layout.cost_of_masks(options) - layout.cost_of_masks(filled)
            filled = options[(added / growth).argmin()]
        completions.append(filled)
    return min(completions, key=layout.cost_of_masks)


def _take_cheapest(
    prices: np.ndarray, held: np.ndarray, pool: np.ndarray, size: int
) -> np.ndarray:
    options = np.flatnonzero(pool)
    by_price = options[np.argsort(prices[options], kind="stable")]
    filled = held.copy()
    filled[by_price[: max(size - int(held.sum()), 0)]] = True
    return filled


def _greedy(
    layout: FeatureLayout,
    members: np.ndarray,
    held: np.ndarray,
    pool: np.ndarray,
    size: int,
) -> np.ndarray:
    amounts = np.array([shared.amount for shared in layout.shared_costs])
    for count in range(int(held.sum()) + 1, size + 1):
        due = amounts * ~members[:, held].any(axis=1)
        held = _take_cheapest(layout.costs + due @ members, held, pool & ~held, count)
    return held
