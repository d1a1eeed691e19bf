"""The user's limits, and the plan that they come to."""

from typing import Any, NamedTuple

import numpy as np

from ..._checks import check_number, reject
from ...storage import record

KINDS = ("auto", "budget", "mean_budget", "reward")


@record("acquisition.Limits")
class Limits(NamedTuple):
    """The user's limits. Infinity means none; ``reward`` is None for "auto"."""

    budget: float
    mean_budget: float
    reward: float | None
    confidence: float

    @property
    def kind(self) -> str:
        """The kind of limit under which strategies are compared; one of ``KINDS``."""
        if self.reward not in (None, np.inf):
            return "reward"
        if self.mean_budget < self.budget:
            return "mean_budget"
        return "auto" if self.reward is None and self.budget == np.inf else "budget"


@record("acquisition.Plan")
class Plan(NamedTuple):
    """All that a rollout needs to know about the limits."""

    strategy: int
    threshold: float
    budget: float = np.inf
    confidence: float = np.inf
    class_bias: tuple[float, ...] | None = None


def check_limits(budget: Any, mean_budget: Any, reward: Any, confidence: Any) -> Limits:
    check_number("budget", budget, low=0, ends="[]", optional=True)
    check_number("mean_budget", mean_budget, low=0, ends="[]", optional=True)
    check_number("confidence", confidence, low=0, high=1, ends="(]", optional=True)
    automatic = isinstance(reward, str) and reward == "auto"
    if not automatic:
        try:
            check_number("reward", reward, low=0, ends="[]")
        except ValueError:
            raise reject("reward", reward, "'auto' or a number from 0 to inf") from None
    return Limits(
        np.inf if budget is None else float(budget),
        np.inf if mean_budget is None else float(mean_budget),
        None if automatic else float(reward),
        np.inf if confidence is None else float(confidence),
    )
