"""Saying why a fitted policy buys nothing."""

import numpy as np

from ..._warn import warn
from ..data import Classification
from ..policy import Agent, Limits

# A class is rare if another has this many times its rows.
RARE = 3


def warn_if_nothing_is_bought(agent: Agent, limits: Limits) -> None:
    """Warn where that is no plain consequence of a budget or of the stakes."""
    if agent.curve is None or agent.plan(limits).threshold < np.inf:
        return
    if 0 < limits.mean_budget < limits.budget and limits.reward != 0:
        _warn_of_mean_budget(agent, limits)
    task, advice = agent.task, "Set budget or mean_budget to buy all the same."
    if isinstance(task, Classification) and task.min_recall is None:
        shares = task.prior[task.prior > 0]
        if shares.max() > RARE * shares.min():
            advice = (
                f"The rarest class is {shares.min():.1%} of the rows. Say what a miss "
                "costs with error_costs, or set min_recall, or a scoring such as "
                "'average_precision'."
            )
    if limits.kind == "auto":
        warn(
            "The policy buys nothing: on held-out rows, no purchases raised the score "
            f"by more than chance would. {advice}"
        )


def _warn_of_mean_budget(agent: Agent, limits: Limits) -> None:
    """Name the least mean cost that buys something, if ``mean_budget`` is below it."""
    curves = [s.curve for s in agent.strategies if "mean_budget" in s.serves]
    costs = np.concatenate(
        [own.costs_under(limits.budget) * own.unit for own in curves]
    )
    if limits.mean_budget < (least := costs[costs > 0].min(initial=np.inf)) < np.inf:
        warn(
            f"mean_budget={limits.mean_budget:g} buys nothing: before the first "
            "purchase all rows look alike, so all must make it. The least mean_budget "
            f"that buys something is {np.ceil(least * 1e3) / 1e3:g}."
        )
