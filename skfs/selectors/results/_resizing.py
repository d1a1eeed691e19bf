"""Choosing another size from the results of a finished search."""

import math
from itertools import takewhile
from typing import Any

import numpy as np

from ...features import within_budget
from ._results import subset_groups, subset_sizes


def best_of_size(selector: Any, size: int) -> tuple[list[int], float]:
    """Give the groups and the score of the best allowed subset of that size."""
    results, layout = selector._results, selector._layout
    mean, error, sizes = results["mean"], results["error"], subset_sizes(results)
    budget = math.inf if selector.budget is None else selector.budget
    scored = results["complete"] & np.isfinite(mean)

    def allowed(size: int) -> list[int]:
        rows = np.flatnonzero(scored & (sizes == size))
        return [
            int(row)
            for row, groups in zip(rows, subset_groups(results, rows), strict=True)
            if layout.fixed.issubset(groups)
            and (budget == math.inf or within_budget(layout.cost(groups), budget))
        ]

    if selector.stop_reason_ == "held_out":
        # Held-out rows chose this path, and a better score on all rows says less.
        held = set(layout.fixed)
        for move in takewhile(lambda move: not move["removed"], selector.path_):
            held |= set(map(layout.labels.index, move["added"]))
            if len(held) == move["n_features"] == size:
                return sorted(held), move["score"]
    rows = allowed(size)
    if not rows:
        others = [int(other) for other in np.unique(sizes[scored]) if allowed(other)]
        raise ValueError(
            f"with_size got n={size}, but the search scored no allowed subset of that "
            f"size. Take one of {others}, or fit with n_features_to_select={size}."
        )
    best = max(rows, key=lambda row: mean[row])
    # An exact engine may have left scores too close to call. The search settled such
    # ties by refitting, so the subset that it moved to stands.
    visited = {move["score"] for move in selector.path_ if move["n_features"] == size}
    settled = [
        row
        for row in rows
        if mean[row] in visited and mean[row] + error[row] >= mean[best] - error[best]
    ]
    best = max(settled or [best], key=lambda row: mean[row])
    return next(subset_groups(results, np.array([best]))), float(mean[best])
