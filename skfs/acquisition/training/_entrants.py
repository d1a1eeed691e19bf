"""Making the strategies that compete: the simple rivals, and the learned policy."""

from dataclasses import replace
from itertools import pairwise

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
    settings, simulator, rows = (
        training.settings,
        contest.simulator,
        contest.scorer.rows,
    )
    plain = replace(policy, q=None, first_values=None, subsets=None, rule=FIXED_ORDER)
    measure = "uncertainty" if settings.stopping == "learned" else "doubt"
    if not isinstance(policy.task, Classification):  # a prediction has no confidence
        measure = "spend"
    stops = {
        "fixed_subset": Stopping("place"),
        "cascade": Stopping(measure, reads_answer=measure != "spend"),
    }
    walks = {}
    for name, orders in (
        ("fixed_subset", rivals.subset_orders),
        ("cascade", rivals.cascade_orders),
    ):
        competes = settings.stopping == "learned" or (settings.stopping, name) == (
            "confidence",
            "cascade",
        )
        for order in {order.tobytes(): order for order in orders}.values():
            own = plain if order is orders[0] else with_order(plain, order, np.empty(0))
            own = replace(own, stop=stops[name])
            if settings.max_rounds is not None:
                panels = Panels(None, settings.max_rounds)
                if name == "cascade":
                    panels = replace(panels, offset=offset(simulator, own, rows))
                own = replace(own, panels=panels)
                path = trace(simulator, own, rows)
            else:
                if (key := order.tobytes()) not in walks:
                    walks[key] = walk(simulator, own, rows).answered(simulator, rows)
                path = walks[key].scored(own)
            contest.enter(name, own, path, KINDS * competes)


def enter_learned(contest: Contest, training: Training, policy: Policy) -> None:
    """Enter the policy with its stop: at each width, or also for each small budget."""
    settings, simulator, rows = (
        training.settings,
        contest.simulator,
        contest.scorer.rows,
    )
    learns = settings.stopping == "learned"
    policy = replace(
        policy, stop=Stopping("uncertainty" if learns else "doubt", reads_answer=True)
    )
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
    if not learns or policy.task.min_recall is not None:
        return

    # A trace only shows where a budget cuts a row short. At unequal prices the row
    # would go on to what still fits, and with look-ahead it would plan for the budget.
    prices, budgets = policy.prices, contest.budgets
    rules = [USE_BUDGET] * (policy.q is not None and len(prices.allowances) > 1)
    rules += [policy.rule] * bool(
        np.ptp(prices.alone) > 0 or prices.layout.shared_costs
    )
    most = prices.scaled(
        np.sort(prices.alone)[-1]
        + prices.alone[policy.ranks < PLANNED_PURCHASES - 1].sum()
    )
    for low, high in pairwise(budgets[1:]):
        for rule in rules * bool(low <= most):
            own = replace(policy, rule=rule, stop=Stopping("spend"))
            contest.enter_for_budget(own, low, high)
