"""The one sentence that a report ends with."""

from typing import Any

import numpy as np

from ....features import within_budget
from .._text import amount
from ._outcomes import RIVALS

NUMBERS = "no one two three four five six seven eight nine ten"


def verdict(
    table: dict[str, np.ndarray],
    dearest: float,
    subsets: list[tuple[Any, ...]],
    model: Any,
) -> str:
    """Judge the policy by the rivals that keep its limits.

    ``dearest`` is the most that any strategy spent on a row.
    """
    if model is None:
        return (
            "There is no rival to compare with, since a tree from from_dict has none. "
            "Assess the tree that distill gave."
        )
    if not set(RIVALS) <= set(table["strategy"]):
        return (
            "This policy was fitted by an earlier release, which kept no rivals to "
            "compare it with. Refit it, or assess it without FrozenEstimator."
        )
    size = sorted(map(len, subsets))[len(subsets) // 2]
    count = dict(enumerate(NUMBERS.split())).get(size, size)
    names = {  # from the simplest up
        "nothing": "buying nothing",
        "fixed_subset": f"a fixed subset of {count} feature{'s' * (size != 1)}",
        "everything": "buying everything",
        "cascade": "a cascade",
    }
    place = {name: at for at, name in enumerate(table["strategy"])}
    costs, gaps = table["cost"], table["difference"]
    in_money, limits = not np.isnan(table["loss"][0]), model._limits()
    allowed = limits.mean_budget if in_money else costs[0]
    affordable = within_budget(costs[place["everything"]], allowed)
    if not (affordable and within_budget(dearest, limits.budget)):
        del names["everything"]
    rivals = {place[name]: text for name, text in names.items()}
    worse = [at for at in rivals if table["high"][at] < 0]
    best = min(worse or rivals, key=gaps.__getitem__)
    gap = amount(abs(gaps[best]), 3) + (" a row" if in_money else " in score")
    if worse:
        return f"The policy is clearly worse than {rivals[best]}, by {gap}."
    if unbeaten := [text for at, text in rivals.items() if not table["low"][at] > 0]:
        though = f"beats {names['fixed_subset']}, but " * (unbeaten == ["a cascade"])
        return f"The policy {though}shows no clear gain over {unbeaten[0]}."
    return (
        f"The policy shows a clear gain over every simple rival: {gap} over the best "
        f"of them, {rivals[best]}."
    )
