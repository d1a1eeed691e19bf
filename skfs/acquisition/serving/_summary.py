"""The purchase rates that a policy showed on held-out rows."""

import numpy as np

from ..policy import Agent, Plan


def purchase_rates(agent: Agent, plan: Plan) -> dict[str, np.ndarray]:
    layout = agent.layout
    expected = agent.expected(plan)
    when, weights = expected.when, expected.weights
    held, fixed = when != 0, np.isin(np.arange(layout.n_groups), list(layout.fixed))
    # A row's order starts with the free groups, and leaves out the fixed ones.
    keys = np.where(held & ~fixed, when, np.inf)
    steps = keys.argsort(axis=1, kind="stable").argsort(axis=1) + 1
    shares = weights @ held
    with np.errstate(invalid="ignore"):
        mean_steps = weights @ (steps * (held & ~fixed)) / shares
    return {
        "feature": np.fromiter(layout.requests, dtype=object),
        "price": np.where(fixed, 0.0, layout.costs),
        "share": np.minimum(shares, 1.0),
        "mean_step": mean_steps,
    }
