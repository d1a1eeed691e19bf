"""Making the strategies that compete: the simple rivals, and the learned policy."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from ..data import Classification
from ..policy import (
    FIXED_ORDER,
    KINDS,
    USE_BUDGET,
    Panels,
    Policy,
    Stopping,
    trace,
    walk,
)
from ._contest import Contest
from ._order import with_order
from ._panels import learn_panels, offset, widths
from ._rivals import Rivals
from ._stopping import learn_stop
from ._training import Training

# Hard budgets get a policy of their own up to so many purchases.
PLANNED_PURCHASES = 6


def enter_rivals(
    contest: Contest, training: Training, policy: Policy, rivals: Rivals
) -> None:
    """Enter fixed subsets, and cascades that stop a row once the estimator is sure."""
    settings, simulator = training.settings, contest.simulator
    rows, learns = contest.scorer.rows, settings.stopping == "learned"
    plain = replace(policy, q=None, first_values=None, subsets=None, rule=FIXED_ORDER)
    when_sure = Stopping("uncertainty" if learns else "doubt", reads_answer=True)
    if not isinstance(policy.task, Classification):  # a prediction has no confidence
        when_sure = Stopping("spend")
    walks = {}

    def enter(
        name: str, orders: list[np.ndarray], stop: Stopping, serves: tuple[str, ...]
    ) -> None:
        for key, order in {order.tobytes(): order for order in orders}.items():
            own = plain if order is orders[0] else with_order(plain, order, np.empty(0))
            own = replace(own, stop=stop)
            if settings.max_rounds is not None:
                shift = offset(simulator, own, rows) if name == "cascade" else 0.0
                own = replace(own, panels=Panels(None, settings.max_rounds, shift))
                path = trace(simulator, own, rows)
            else:
                if key not in walks:
                    walks[key] = walk(simulator, own, rows).answered(simulator, rows)
                path = walks[key].scored(own)
            contest.enter(name, own, path, serves)

    for_subsets: tuple[str, ...]
    if learns:
        # Under a hard budget alone, stopping short of the subset can only lead by luck.
        for_subsets, for_cascades = KINDS, tuple(k for k in KINDS if k != "budget")
    else:
        for_subsets, for_cascades = (), () if settings.stopping == "oracle" else KINDS
    enter("fixed_subset", rivals.subset_orders, Stopping("place"), for_subsets)
    enter("cascade", rivals.cascade_orders, when_sure, for_cascades)


def enter_learned(contest: Contest, training: Training, policy: Policy) -> None:
    """Enter the policy with its stop: at each width, or also for each small budget."""
    settings, simulator = training.settings, contest.simulator
    rows, learns = contest.scorer.rows, settings.stopping == "learned"
    policy = replace(policy, stop=Stopping("doubt", reads_answer=True))
    if learns:
        policy = replace(policy, stop=Stopping("uncertainty", reads_answer=True))
    walked = walk(simulator, policy, rows).answered(simulator, rows)
    if learns and walked.seen:
        stop = learn_stop(
            policy, walked, contest.scorer, training.learner.trust, training.rng
        )
        policy = replace(policy, stop=stop)
    if settings.max_rounds is not None:
        panels = learn_panels(training, simulator, policy, settings.max_rounds)
        panels = replace(panels, offset=offset(simulator, policy, rows))
        for width in widths(simulator, policy, panels, rows):
            own = replace(policy, panels=width)
            contest.enter("learned", own, trace(simulator, own, rows), KINDS)
        return
    contest.enter("learned", policy, walked.scored(policy), KINDS)
    if learns and policy.task.min_recall is None:
        enter_for_budgets(contest, policy)


def enter_for_budgets(contest: Contest, policy: Policy) -> None:
    """Enter policies that are made for one small hard budget each.

    A trace only shows where a budget cuts a row short. At unequal prices the row would
    go on to what still fits, and with look-ahead it would plan for the budget.
    """
    prices, rules = policy.prices, []
    if policy.q is not None and len(prices.allowances) > 1:
        rules.append(USE_BUDGET)
    if np.ptp(prices.alone) > 0 or prices.layout.shared_costs:
        rules.append(policy.rule)
    leading = prices.alone[policy.ranks < PLANNED_PURCHASES - 1]
    most = prices.scaled(prices.alone.max() + leading.sum())
    for (low, high), rule in product(pairwise(contest.budgets[1:]), rules):
        if low <= most:
            own = replace(policy, rule=rule, stop=Stopping("spend"))
            contest.enter_for_budget(own, low, high)
