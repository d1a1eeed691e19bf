"""How much a row stands to gain by going on.

That is its *continue score*, on a log scale. A row stops once its score is no longer
above a threshold, and the cost curve says which threshold meets which limit.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...storage import record
from ..network import Batch, bounded_exp
from ._prices import SLACK
from ._states import States

if TYPE_CHECKING:
    from ._policy import Policy

LEAST = 1e-12  # keeps logarithms finite


class Situation(NamedTuple):
    """Rows, and the action that each would take. Amounts are in mean prices."""

    states: States
    observation: Batch
    answer: np.ndarray  # the belief that the stop judges
    action: np.ndarray  # which may still lack prerequisites
    cost: np.ndarray
    gain: np.ndarray  # the action's own
    outlook: np.ndarray  # its gain with the largest allowance that Q was asked about
    rate: np.ndarray  # gain for cost, as the buying rule rates it
    left: np.ndarray


@record("acquisition.Stopping")
@dataclass(frozen=True, eq=False)
class Stopping:
    """A continue score: the logarithm of one ``measure``.

    Attributes
    ----------
    measure : str
        - "gain": the best gain for its cost over ``horizons`` of further purchases. So
          a row goes on where one purchase would change nothing but several would.
        - "rate": the next purchase's gain for its cost, straight from Q.
        - "uncertainty": the loss that the belief still expects, for that cost.
        - "doubt": one less the top class probability.
        - "spend": one over the sum spent, so that all rows spend about the same.
        - "place": falls along the fixed order, so that all rows buy the same subset.
    network : Network or None
        Gives, as logarithms, each horizon's gain and its cost beyond the next purchase.
    reads_answer : bool
        Whether it judges the estimator's answer, or the belief that the policy plans
        with.
    """

    measure: str
    network: Any = None
    horizons: Any = None
    reads_answer: bool = False

    def score(self, situation: Situation, policy: "Policy") -> np.ndarray:
        task, answer, cost = policy.task, situation.answer, situation.cost
        match self.measure:
            case "place":
                return -policy.ranks[situation.action].astype(float)
            case "spend":
                value = 1 / (policy.prices.scaled(situation.states.spent) + cost)
            case "doubt":
                value = 1 - answer.max(axis=1)
            case "uncertainty":
                value = task.uncertainty(answer) / cost * task.importance(answer)
            case "rate":
                value = situation.rate * task.importance(answer)
            case _:
                value = self._best_rate(situation, policy) * task.importance(answer)
        return np.log(np.maximum(value, LEAST)) + policy.tie_breaker(situation)

    def inputs(self, situation: Situation, policy: "Policy") -> Batch:
        """Add to the observation the depth, the next action's values and the answer."""
        if policy.observation != "full" and not self.reads_answer:
            return situation.observation
        states, scales = situation.states, policy.scales(situation.states.belief)
        depth = states.held[:, policy.prices.actions].sum(axis=1)
        gain, outlook = np.maximum([situation.gain, situation.outlook], 0) / scales
        logs = np.log([depth + 1, gain + 0.01, situation.cost + 0.01, outlook + 0.01]).T
        blocks = [situation.observation.extra, logs[:, :3] / 2]
        if self.reads_answer:
            blocks += [logs[:, 3:] / 2, policy.task.summary(situation.answer)]
        extra = np.concatenate(blocks, axis=1, dtype=np.float32)
        return situation.observation._replace(extra=extra)

    def link(self, outputs: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Turn outputs into each horizon's gain, and then each one's further cost."""
        values = bounded_exp(outputs)
        values[:, : len(self.horizons)] *= scales[:, None]
        values[:, len(self.horizons) :] *= self.horizons - 1
        return values

    def _best_rate(self, situation: Situation, policy: "Policy") -> np.ndarray:
        outputs = self.network.predict(self.inputs(situation, policy))
        values, count = (
            self.link(outputs, policy.scales(situation.answer)),
            len(self.horizons),
        )
        gains, costs = values[:, :count], situation.cost[:, None] + values[:, count:]
        # The first horizon is within the budget, or the action would not be allowed.
        rates = gains / costs * (costs <= situation.left[:, None] + SLACK)
        return np.maximum(rates.max(axis=1), gains[:, 0] / costs[:, 0])
