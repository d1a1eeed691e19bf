"""The table of strategies, with each one's paired difference from the policy."""

from typing import Any

import numpy as np

from .._stakes import has_stakes
from ._intervals import noise_of_mean, noise_of_score, with_refits
from ._outcomes import Judge, Outcome

COLUMNS = ("cost", "score", "loss", "difference", "low", "high")


def compare(
    judge: Judge,
    outcomes: dict[str, Outcome],
    stakes: dict[str, Any],
    units: np.ndarray,
    folds: np.ndarray,
) -> dict[str, np.ndarray]:
    """Give an entry for each strategy. ``units`` and ``folds`` have one a row."""
    policy, entries = outcomes["policy"], []
    for rival in outcomes.values():
        gap = margin = 0.0
        if not rival.equals(policy):
            gap, margin = _difference(judge, policy, rival, stakes, units, folds)
        own = judge.mean(rival.cost), judge.score(rival), judge.mean(rival.loss)
        entries.append((*own, gap, gap - margin, gap + margin))
    columns = dict(zip(COLUMNS, np.transpose(entries), strict=True))
    return {"strategy": np.array(list(outcomes), dtype=object), **columns}


def _difference(
    judge: Judge,
    policy: Outcome,
    rival: Outcome,
    stakes: dict[str, Any],
    units: np.ndarray,
    folds: np.ndarray,
) -> tuple[float, float]:
    """Give how much worse the rival is, and half the width of its interval."""
    excess, worst = None, 0.0
    if has_stakes(stakes):
        excess = rival.loss - policy.loss
        if stakes["error_costs"] is not None:
            worst = np.ptp(stakes["error_costs"], axis=1).max()
        elif judge.classes is not None:
            worst = stakes["reward"] * max(stakes["class_weights"])
    elif judge.classes is not None and judge.scorer is None:
        right = [(outcome.prediction == judge.y) * 1.0 for outcome in (policy, rival)]
        excess, worst = right[0] - right[1], 1.0

    def gap(which: Any) -> float:
        if excess is not None:
            return judge.mean(excess, which)
        return judge.score_of_part(policy, which) - judge.score_of_part(rival, which)

    if excess is None:
        noise = noise_of_score(gap, units)
    else:
        noise = noise_of_mean(excess, judge.weights, units, worst)
    by_fold = [gap(folds == fold) for fold in np.unique(folds)]
    return gap(slice(None)), with_refits(noise, by_fold).margin
