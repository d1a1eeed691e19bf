"""A fitted policy at other prices."""

from typing import Any

import numpy as np

from ...features import reprice_layout, take_rows
from ..policy import Agent

# These measure a mean cost to within a percent or two.
CALIBRATION_ROWS = 3000


def repriced(agent: Agent, costs: Any, shared_costs: Any, X: Any) -> Agent:
    """Give the agent new prices, and measure its mean costs on X, if there is one."""
    agent = agent.with_prices(reprice_layout(agent.layout, costs, shared_costs))
    if X is None:
        return agent
    rows = np.random.default_rng(0).permutation(X.shape[0])[:CALIBRATION_ROWS]
    return agent.recalibrated(*agent.read(agent.cells.like(take_rows(X, rows))))
