"""The one sentence that a report ends with."""

from typing import Any

import numpy as np

from ....features import within_budget
from .._text import amount

NUMBERS = [
    "no",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
]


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
    if "fixed_subset" not in table["strategy"]:
        return (
            "There is no fixed subset to compare with: this policy has nothing to buy, "
            "or was fitted by an earlier release. If so, refit it."
        )
    size = sorted(map(len, subsets))[len(subsets) // 2]
    count = NUMBERS[size] if size < len(NUMBERS) else size
    names = {  # from the simplest up
        "nothing": "buying nothing",
        "fixed_subset": f"a fixed subset of {count} feature{'s' * (size != 1)}",
        "everything": "buying everything",
        "cascade": "a cascade",
    }
    place = {name: at for at, name in enumerate(table["strategy"])}
    in_money, limits = not np.isnan(table["loss"][0]), model._limits()
    if "everything" in place:
        allowed = limits.mean_budget if in_money else table["cost"][0]
        if not (
            within_budget(table["cost"][place["everything"]], allowed)
            and within_budget(dearest, limits.budget)
        ):
            del place["everything"]
    rivals = [name for name in names if name in place]
    gap, low, high = (
        {name: table[key][place[name]] for name in rivals}
        for key in ("difference", "low", "high")
    )
    best = min(rivals, key=gap.__getitem__)
    measure = "a row" if in_money else "in score"
    if worse := [name for name in rivals if high[name] < 0]:
        best = min(worse, key=gap.__getitem__)
        loss = f"{amount(-gap[best], 3)} {measure}"
        return f"The policy is clearly worse than {names[best]}, by {loss}."
    if unbeaten := [name for name in rivals if not low[name] > 0]:
        though = f"beats {names['fixed_subset']}, but " * (unbeaten == ["cascade"])
        return f"The policy {though}shows no clear gain over {names[unbeaten[0]]}."
    return (
        f"The policy shows a clear gain over every simple rival: "
        f"{amount(gap[best], 3)} {measure} over the best of them, {names[best]}."
    )
