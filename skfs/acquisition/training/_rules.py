"""How far to trust Q over the fixed order."""

from dataclasses import replace

import numpy as np

from .._tuning import TUNING
from ..policy import GUIDED, Policy, Predictor, walk
from ._effort import margin
from ._scoring import HeldOutScorer
from ._training import Training

# Rules are compared over so many purchases. Later ones matter little.
DEPTH = 10
# Standard errors by which Q must lead to be set free of the fixed order.
CLEAR_LEAD = 1.5


def choose_rule(training: Training, planner: Predictor, policy: Policy) -> Policy:
    """Take the rule with the least held-out loss, averaged over hard budgets.

    The rules come from the simplest, and each must beat the one that holds so far.
    With enough rows a tie goes to the guided rule, or the seed would decide it.
    """
    data, simulator = training.data, training.simulator(planner)
    policy = training.learner.finish(simulator, policy)
    holder, *challengers = training.learner.rules(policy)
    if not challengers:
        return replace(policy, rule=holder)
    scorer = HeldOutScorer(data, policy.task, None, TUNING.sample_rows, training.rng)
    paths = {
        rule: walk(simulator, replace(policy, rule=rule), scorer.rows, DEPTH).path
        for rule in [holder, *challengers]
    }
    budgets = 1.001 * np.unique(paths[holder].spent[1:].mean(axis=1))
    losses = {}
    for rule, path in paths.items():
        ends = [path.at(path.steps(-np.inf, budget))[0] for budget in budgets]
        losses[rule] = np.mean(
            [policy.task.loss(b, scorer.truth) for b in ends], axis=0
        )
    for rule in challengers:
        needed = margin(len(data.held_out)) - 1 if rule == GUIDED else CLEAR_LEAD
        if scorer.leads(losses[holder] - losses[rule], needed):
            holder = rule
    return replace(policy, rule=holder)
