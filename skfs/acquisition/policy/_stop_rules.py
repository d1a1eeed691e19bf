"""Rules that say how much a row stands to gain by going on.

Each gives a *continue score*, on a log scale. A row stops once its score is no longer
above a threshold, and the cost curve says which threshold meets which limit.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ..._persistence import record
from ..network import Batch, Network, bounded_exp
from ._prices import SLACK
from ._states import States

if TYPE_CHECKING:
    from ._policy import Policy

LEAST = 1e-12  # keeps logarithms finite


class Situation(NamedTuple):
    """Rows, and the action that each would take. Amounts are in mean prices."""

    states: States
    observation: Batch
    cost: np.ndarray
    gain: np.ndarray  # the action's own
    rate: np.ndarray  # gain for cost, as the buying rule rates it
    left: np.ndarray
    group: np.ndarray  # which may still lack prerequisites
    scales: np.ndarray  # a typical gain in each state


class StopRule(Protocol):
    def score(self, situation: Situation, policy: "Policy") -> np.ndarray:
        """Give each row's continue score."""


@record("acquisition.Doubt")
@dataclass(frozen=True)
class Doubt:
    """``1 - max(belief)``: stop on the top class probability."""

    def score(self, situation: Situation, policy: "Policy") -> np.ndarray:
        doubt = 1 - situation.states.belief.max(axis=1)
        return np.log(np.maximum(doubt, LEAST)) + policy.tie_breaker(situation)


@record("acquisition.Uncertainty")
@dataclass(frozen=True)
class Uncertainty:
    """The loss that the belief still expects, for the next purchase's cost."""

    def score(self, situation: Situation, policy: "Policy") -> np.ndarray:
        uncertainty = policy.task.uncertainty(situation.states.belief)
        return _log_rate(uncertainty / situation.cost, situation, policy)


@record("acquisition.BestRate")
@dataclass(frozen=True)
class BestRate:
    """The chosen action's gain for its cost, straight from the Q-function."""

    def score(self, situation: Situation, policy: "Policy") -> np.ndarray:
        return _log_rate(situation.rate, situation, policy)


@record("acquisition.SameSpend")
@dataclass(frozen=True)
class SameSpend:
    """Falls with the sum spent, so that all rows spend about the same."""

    def score(self, situation: Situation, policy: "Policy") -> np.ndarray:
        spent = policy.prices.scaled(situation.states.spent) + situation.cost
        return -np.log(spent) + policy.tie_breaker(situation)


@record("acquisition.ExpectedGain")
@dataclass(frozen=True, eq=False)
class ExpectedGain:
    """``max_h gain[h] / cost[h]``, over horizons of ``h`` more purchases.

    The network gives, as logarithms, each horizon's gain and what it costs beyond the
    next purchase, whose present price is added. So a row goes on where one purchase
    would change nothing but several would.
    """

    network: Network
    horizons: np.ndarray

    def score(self, situation: Situation, policy: "Policy") -> np.ndarray:
        outputs = self.network.predict(self.inputs(situation, policy))
        values, count = self.link(outputs, situation.scales), len(self.horizons)
        gains, costs = values[:, :count], situation.cost[:, None] + values[:, count:]
        # The first horizon is within the budget, or the action would not be allowed.
        rates = gains / costs * (costs <= situation.left[:, None] + SLACK)
        best = np.maximum(rates.max(axis=1), gains[:, 0] / costs[:, 0])
        return _log_rate(best, situation, policy)

    def link(self, outputs: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Turn outputs into each horizon's gain, and then each one's further cost."""
        values = bounded_exp(outputs)
        values[:, : len(self.horizons)] *= scales[:, None]
        values[:, len(self.horizons) :] *= self.horizons - 1
        return values

    @staticmethod
    def inputs(situation: Situation, policy: "Policy") -> Batch:
        """Add the depth, and the next action's gain and cost, to the observation."""
        if policy.observation != "full":
            return situation.observation
        depth = situation.states.held[:, policy.prices.actions].sum(axis=1)
        gain = np.maximum(situation.gain, 0) / situation.scales
        more = np.log([depth + 1, gain + 0.01, situation.cost + 0.01]).T
        blocks = [situation.observation.extra, more / 2]
        extra = np.concatenate(blocks, axis=1, dtype=np.float32)
        return situation.observation._replace(extra=extra)


def _log_rate(rate: np.ndarray, situation: Situation, policy: "Policy") -> np.ndarray:
    rate = rate * policy.task.importance(situation.states.belief)
    return np.log(np.maximum(rate, LEAST)) + policy.tie_breaker(situation)
