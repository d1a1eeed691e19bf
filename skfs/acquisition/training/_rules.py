"""How far to trust Q over the fixed order."""

from dataclasses import replace

import numpy as np

from .._tuning import TUNING
from ..policy import Policy, Predictor, walk
from ._effort import margin
from ._scoring import standard_error
from ._training import Training

# Rules are compared over so many purchases. Later ones matter little.
DEPTH = 10


def choose_rule(training: Training, planner: Predictor, policy: Policy) -> Policy:
    """Take the rule with the least held-out loss, averaged over hard budgets.

    The rules come from the simplest, and each must beat the one that holds so far.
    """
    data, simulator = training.data, training.simulator(planner)
    policy = training.learner.finish(simulator, policy)
    holder, *challengers = training.learner.rules(policy)
    if not challengers:
        return replace(policy, rule=holder)
    rows, stands_for = data.sample(data.held_out, TUNING.sample_rows, training.rng)
    shares = data.weights[rows] * stands_for / (data.weights[rows] @ stands_for)
    paths = {
        rule: walk(simulator, replace(policy, rule=rule), rows, DEPTH).path
        for rule in [holder, *challengers]
    }
    budgets = 1.001 * np.unique(paths[holder].spent[1:].mean(axis=1))
    losses = {
        rule: np.mean(
            [
                policy.task.loss(path.at(path.steps(-np.inf, b))[0], data.truth[rows])
                for b in budgets
            ],
            axis=0,
        )
        for rule, path in paths.items()
    }
    needed = max(margin(len(data.held_out)), 0.5)
    for rule in challengers:
        leads = losses[holder] - losses[rule]
        if leads @ shares > needed * standard_error(leads, shares) + 1e-9:
            holder = rule
    return replace(policy, rule=holder)
