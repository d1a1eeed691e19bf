"""Random subsets that may be the answer."""

from dataclasses import replace

import numpy as np

from ..evaluation import Subset
from ._space import SearchSpace


def random_answer(space: SearchSpace, rng: np.random.RandomState) -> Subset:
    """Draw a size, and then a subset of that size, or smaller if the budget says so."""
    size = rng.randint(space.min_size, space.max_size + 1)
    free = np.setdiff1d(np.arange(space.n_groups), list(space.fixed))
    drawn = rng.permutation(free)[: size - len(space.fixed)]
    return repair(space, space.fixed | drawn, rng)


def repair(space: SearchSpace, subset: Subset, rng: np.random.RandomState) -> Subset:
    """Drop and add groups at random, no more than ``subset`` needs to be allowed."""
    if space.allows(subset):
        return subset
    growing = replace(space, direction="forward", start=space.fixed)
    shuffled = rng.permutation(space.n_groups).tolist()
    repaired = space.fixed
    for group in sorted(shuffled, key=lambda group: group not in subset):
        is_wanted = group in subset or len(repaired) < space.min_size
        if is_wanted and growing.admits(grown := space.grown(repaired, group)):
            repaired = grown
    return repaired
