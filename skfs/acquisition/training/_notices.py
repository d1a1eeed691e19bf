"""Saying why a fitted policy buys nothing, or far less than it may."""

import numpy as np

from ..._warn import warn
from ..data import Classification
from ..policy import Agent, Limits

# A class is rare if another has this many times its rows.
RARE = 3
# A policy that spends at most this share of its mean budget has missed it.
UNSPENT = 0.5


def warn_if_little_is_bought(agent: Agent, limits: Limits) -> None:
    """Warn where that is no plain consequence of a budget or of the stakes."""
    if agent.curve is None:
        return
    if 0 < limits.mean_budget < limits.budget and limits.reward != 0:
        _warn_of_mean_budget(agent, limits)
    if limits.kind != "auto" or agent.plan(limits).threshold < np.inf:
        return
    task, advice = agent.task, "Set budget or mean_budget to buy all the same."
    if isinstance(task, Classification) and task.min_recall is None:
        shares = task.prior[task.prior > 0]
        if shares.max() > RARE * shares.min():
            advice = (
                f"The rarest class is {shares.min():.1%} of the rows. Say what a miss "
                "costs with error_costs, or set min_recall, or a scoring such as "
                "'average_precision'."
            )
    warn(
        "The policy buys nothing: on held-out rows, no purchases raised the score by "
        f"more than chance would. {advice}"
    )


def _warn_of_mean_budget(agent: Agent, limits: Limits) -> None:
    """Name the next mean cost, if a leap in the costs leaves the budget unspent."""
    spent, wanted = agent.mean_cost(limits), limits.mean_budget
    unlimited = limits._replace(mean_budget=np.inf, reward=limits.reward or np.inf)
    if spent > UNSPENT * wanted or agent.mean_cost(unlimited) <= wanted:
        return
    curves = [s.curve for s in agent.strategies if "mean_budget" in s.serves]
    costs = np.concatenate([c.costs_under(limits.budget) * c.unit for c in curves])
    least = np.ceil(costs[costs > wanted].min(initial=np.inf) * 1e3) / 1e3
    what, more = (
        (f"spends only {spent:.3g}", "more") if spent else ("buys nothing", "something")
    )
    warn(
        f"mean_budget={wanted:g} {what}: rows that look alike must all make a purchase "
        f"or all go without. The least mean_budget that buys {more} is {least:g}."
    )
