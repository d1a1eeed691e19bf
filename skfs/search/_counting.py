"""How many subsets a complete search would have to consider."""

import math
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile

from ..evaluation import Evaluator
from ._space import SearchSpace


def sizes_to_cover(
    evaluator: Evaluator, space: SearchSpace, search: str, most: float
) -> list[int]:
    """Give the sizes that an answer can have; refuse if they hold too many subsets."""

    def is_affordable(size: int) -> bool:
        unlimited = space.budget == math.inf
        return unlimited or space.affords(replace(space, min_size=size).cheapest())

    sizes = list(takewhile(is_affordable, range(space.min_size, space.max_size + 1)))
    if evaluator.limited:
        return sizes
    n_fixed = len(space.fixed)
    count = sum(math.comb(space.n_groups - n_fixed, size - n_fixed) for size in sizes)
    if count > most:
        spelled = f"{count:,}" if count < 10**21 else f"{Decimal(count):.2e}"
        raise ValueError(
            f"{search} search over {space.n_groups} features may have to score "
            f"{spelled} subsets, and without a limit it takes on at most {most:,}. "
            "Set max_time or max_evaluations, narrow n_features_to_select, or use "
            "another search."
        )
    return sizes
