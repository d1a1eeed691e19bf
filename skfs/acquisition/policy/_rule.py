"""The one formula that ranks what a row may buy next."""

from typing import NamedTuple

import numpy as np

from ...storage import record
from ._prices import SLACK, Options


@record("acquisition.Rule")
class Rule(NamedTuple):
    """Settings of an action's score, of which the highest is bought::

        (max_k Q[k, a] / spend[k, a] + own * Q[0, a] - charge * cost[a])
        / place[a] ** pull

    Attributes
    ----------
    ahead : bool
        Whether ``k`` ranges over the allowances that the budget leaves, or is 0.
    per_cost : bool
        Whether ``spend`` is the action's cost plus the allowance, or 1.
    own, charge : float
    pull : float
        How far Q is held to the fixed order, in whose rest ``place`` counts from 1.
        Infinity follows that order alone.
    """

    ahead: bool = False
    per_cost: bool = True
    own: float = 0.0
    charge: float = 0.0
    pull: float = 0.0

    @property
    def learned(self) -> bool:
        return self.pull < np.inf

    @property
    def name(self) -> str:
        """What ``policy_`` calls it."""
        if not self.learned:
            return "fixed_order"
        return "multi_step" if self.ahead or self.charge else "one_step"

    def scores(
        self, q: np.ndarray, options: Options, allowances: np.ndarray, ranks: np.ndarray
    ) -> np.ndarray:
        if not self.learned:
            return -ranks[None].astype(np.float32)
        scores = q[:, 0] / options.divisors if self.per_cost else q[:, 0].copy()
        for level in range(1, len(allowances) if self.ahead else 1):
            spend = options.divisors + np.float32(allowances[level])
            fits = options.costs <= options.left[:, None] - allowances[level] + SLACK
            values = q[:, level] / spend if self.per_cost else q[:, level]
            np.maximum(scores, values, out=scores, where=fits)
        if self.own:
            scores += self.own * q[:, 0]
        if self.charge:
            scores = scores - self.charge * options.costs
        if self.pull:
            in_order = options.allowed[:, np.argsort(ranks)]
            places = np.cumsum(in_order, axis=1, dtype=np.float32)[:, ranks]
            scores /= np.maximum(places, 1) ** self.pull
        return scores


FIXED_ORDER = Rule(pull=np.inf)
ONE_STEP = Rule()
# Noise in Q cannot promote a feature from far down the order.
GUIDED = Rule(pull=0.5)
# The best rate of any plan.
LOOK_AHEAD = Rule(ahead=True)
# The most that the budget left can gain. Of equal plans, the one that gains sooner.
USE_BUDGET = Rule(ahead=True, per_cost=False, own=0.5)
# The 2011 paper's return, up to the first right answer.
PAPER_RETURN = Rule(per_cost=False, charge=1.0)
