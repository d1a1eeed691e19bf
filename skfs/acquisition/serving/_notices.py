"""Warnings that a fitted policy is not doing what its settings say."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._warn import warn
from ..policy import Agent, Limits

PRICES = ("costs", "shared_costs")
# The limits can be set after fit, so users expect as much of these.
BUILT_IN = (
    "feature_groups",
    "fixed_features",
    "requires",
    "max_rounds",
    "error_costs",
    "abstain_cost",
    "min_recall",
    "class_weight",
)
# Calibration on a few hundred rows can miss by a quarter, so only more is news.
FAR_OVER = 1.3
LARGE_BATCH = 100


def settings_of(estimator: Any) -> dict[str, Any]:
    """Give a copy, fit for comparing, of the settings that a fit builds in."""
    return {name: _listed(getattr(estimator, name, None)) for name in PRICES + BUILT_IN}


def warn_of_changes(fitted: dict[str, Any], now: dict[str, Any]) -> None:
    for name in PRICES + BUILT_IN:
        if now[name] != fitted[name]:
            way_out = "Call with_costs for new prices" if name in PRICES else "Refit"
            warn(
                f"{name} has changed since fit, and the fitted policy still uses the "
                f"old value. {way_out}."
            )


def warn_if_uncalibrated(agent: Agent, limits: Limits) -> None:
    stale = agent.curve is not None and not agent.curve.measured
    if stale and 0 < limits.mean_budget < limits.budget:
        warn(
            f"mean_budget={limits.mean_budget:g} has not been calibrated at the new "
            "prices, so the mean cost may miss it. Give with_costs some rows as X; "
            "they need no labels."
        )


def warn_if_overspent(costs: np.ndarray, limits: Limits) -> None:
    if len(costs) < LARGE_BATCH:
        return
    noise = 3 * costs.std() / np.sqrt(len(costs))
    if costs.mean() > max(FAR_OVER * limits.mean_budget, limits.mean_budget + noise):
        warn(
            f"These {len(costs)} rows cost {costs.mean():.3g} on average, far above "
            f"mean_budget={limits.mean_budget:g}. They differ from the training rows. "
            "If those had gaps that can now be filled, fit with missing='unmeasured'. "
            "Else recalibrate with with_costs(None, X), or cap each row with budget."
        )


def _listed(value: Any) -> Any:
    if hasattr(value, "items"):
        return {key: _listed(member) for key, member in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_listed(member) for member in value]
    return value
