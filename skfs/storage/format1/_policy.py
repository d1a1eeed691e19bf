"""Which group to buy next, and how much a row wants to go on.

``Q[k, a]`` is the loss that buying ``a`` is expected to remove, if up to
``allowances[k]`` more is then spent as well as possible. No price or budget enters
into it, which is why limits can change without a refit.

A *rule* ranks the actions:

- "fixed": the starting order;
- "step": the next purchase's gain for its cost;
- "guided": that, marked down for groups late in the starting order;
- "ahead": the best gain for the cost over any allowance;
- "plan": the whole gain that the budget left can buy, plus half the next
  purchase's own, which settles near ties between orders of the same things;
- "oracle": the paper's return, up to the first right answer.

A row goes on while its *urge* is above a threshold. That is "step" or "ahead" as
above, "doubt" (one less the confidence), or "thrift", which falls with the sum
spent and so treats all rows alike.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...acquisition.policy import States
from ...features import FeatureLayout, within_budget
from .._pickling import record
from ._tasks import Task
from ._values import Encoder

# Urges are logarithms; this one is above any that is computed.
CERTAIN = 50.0
SLACK = 1e-6


class Options(NamedTuple):
    """What rows may buy next. Amounts are in units of the mean price."""

    allowed: np.ndarray
    costs: np.ndarray
    left: np.ndarray


@record("format 1 prices")
@dataclass
class Prices:
    layout: FeatureLayout
    actions: np.ndarray
    unit: float
    allowances: np.ndarray

    def scaled(self, amounts: Any) -> np.ndarray:
        # Rounding makes a change of currency exact.
        return np.round(np.divide(amounts, self.unit), 9)

    def options(self, states: States, budget: Any) -> Options:
        costs = self._costs(states.when > 0)
        allowed = ~states.asked[:, self.actions]
        if np.isfinite(budget).any():
            totals = states.spent[:, None] + costs
            allowed &= within_budget(totals, np.reshape(budget, (-1, 1)))
        return Options(allowed, self.scaled(costs), self.scaled(budget - states.spent))

    def _costs(self, bought: np.ndarray) -> np.ndarray:
        costs = self.layout.costs[None, self.actions]
        for shared in self.layout.shared_costs:
            members = list(shared.groups)
            unpaid = ~bought[:, members].any(axis=1, keepdims=True)
            costs = costs + shared.amount * (unpaid & np.isin(self.actions, members))
        return costs


@record("format 1 policy")
@dataclass
class Policy:
    task: Task
    prices: Prices
    encoder: Encoder
    seen: np.ndarray
    observation: str
    ranks: np.ndarray
    values: list[Any]
    first_values: np.ndarray | None
    subsets: np.ndarray | None

    def observe(self, states: States, encoded: np.ndarray) -> np.ndarray:
        belief = states.belief
        if self.observation == "one_of_k":
            belief = np.eye(belief.shape[1])[belief.argmax(axis=1)]
            belief[~states.held.any(axis=1)] = 0
        if self.observation != "full":
            return belief.astype(np.float32)
        held = states.held
        cells = encoded[states.rows] * held[:, self.encoder.owners]
        blocks = [cells, held[:, self.seen], self.task.summary(belief)]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def consult(
        self, states: States, encoded: np.ndarray, rule: str, urge: str
    ) -> np.ndarray | None:
        """Give as much of Q as this rule and urge need, averaged over the functions."""
        if rule == "fixed" and urge not in ("step", "ahead"):
            return None
        plans = rule in ("ahead", "plan") or urge == "ahead"
        n_levels = len(self.prices.allowances) if plans else 1
        q: np.ndarray = np.zeros((len(states), n_levels, len(self.ranks)))
        begun = states.held.any(axis=1) | (self.first_values is None)
        if begun.any():
            observations = self.observe(states, encoded).astype(float)
            scales = self.scales(states, rule == "oracle")
            for values in self.values:
                q += values.predict(observations, scales, n_levels)
            q /= len(self.values)
        if self.first_values is not None:
            q[~begun] = self.first_values[:n_levels]
        return q

    def scales(self, states: States, oracle: bool) -> np.ndarray:
        return np.full(len(states), 3.0) if oracle else self.task.risk(states.belief)

    def options(self, states: States, budget: object, learned: bool) -> Options:
        options = self.prices.options(states, budget)
        if self.subsets is None or not learned:
            return options
        # Head for the smallest modelled subsets that hold all that was asked for.
        asked = states.asked[:, self.prices.actions].astype(np.float32)
        subsets = self.subsets.astype(np.float32)
        lacking = subsets.sum(axis=1) - asked.sum(axis=1, keepdims=True)
        lacking[(asked @ (1 - subsets).T > 0) | (lacking <= 0)] = np.inf
        nearest = lacking == lacking.min(axis=1, keepdims=True)
        onward = options.allowed & (nearest.astype(np.float32) @ subsets > 0)
        stuck = ~onward.any(axis=1, keepdims=True)
        return options._replace(allowed=np.where(stuck, options.allowed, onward))

    def scores(self, rule: str, q: np.ndarray | None, options: Options) -> np.ndarray:
        """Rank the actions, with minus infinity for those not allowed."""
        costs = np.maximum(options.costs, 1e-4)
        divisors = costs.astype(float if q is None else q.dtype)
        if rule == "fixed" or q is None:
            scores = -self.ranks[None].astype(float)
        elif rule == "oracle":
            scores = q[:, 0] - options.costs
        elif rule == "guided":
            places = np.cumsum(options.allowed[:, np.argsort(self.ranks)], axis=1)
            scores = q[:, 0] / divisors / np.sqrt(np.maximum(places[:, self.ranks], 1))
        elif rule == "step":
            scores = q[:, 0] / divisors
        else:
            by_rate = rule == "ahead"
            scores = q[:, 0] / (divisors if by_rate else 1.0)
            for level, allowance in enumerate(self.prices.allowances.tolist()[1:], 1):
                plans = q[:, level] / (divisors + allowance if by_rate else 1.0)
                if np.isfinite(options.left).any():
                    fits = costs <= options.left[:, None] - allowance + SLACK
                    plans = np.where(fits, plans, scores)
                np.maximum(scores, plans, out=scores)
            if not by_rate:
                scores += 0.5 * q[:, 0]
        return np.where(options.allowed, scores, -np.inf)

    def choose(self, rule: str, q: np.ndarray | None, options: Options) -> np.ndarray:
        """Give each row's next group; meaningless where nothing is allowed."""
        scores = self.scores(rule, q, options)
        scores[options.allowed & (options.costs == 0)] = np.inf
        return self.prices.actions[scores.argmax(axis=1)]

    def urge(
        self,
        kind: str,
        q: np.ndarray | None,
        options: Options,
        states: States,
        encoded: np.ndarray,
    ) -> np.ndarray:
        """Give each row's wish to go on; minus infinity if it cannot."""
        if kind == "doubt":
            urge = np.log(np.maximum(1 - states.belief.max(axis=1), 1e-12))
        elif kind == "thrift":
            urge = -np.log1p(100 * self.prices.scaled(states.spent))
        else:
            best = self.scores(kind, q, options).max(axis=1)
            urge = np.log(np.maximum(best * self.task.stake(states.belief), 1e-12))
        # Deep in an episode little is gained and values are least sure. A few rows
        # that never stop would make the mean cost hard to foresee.
        urge -= 2 * np.log1p(self.prices.scaled(states.spent) / 20)
        # Rows that tie would all stop or all go on, and the mean cost would jump
        # past its target. The cells they have bought tell them apart.
        held = states.held
        cells = encoded[states.rows] * held[:, self.encoder.owners]
        urge += 0.004 * np.sin(7 * cells.sum(axis=1, dtype=float))
        # Whether to start at all is the same question for every row, so it is
        # left to the threshold.
        free = (options.allowed & (options.costs == 0)).any(axis=1)
        urge[~held.any(axis=1) | free] = CERTAIN
        urge[~options.allowed.any(axis=1)] = -np.inf
        return urge


def lasting_urge(so_far: np.ndarray, urge: np.ndarray) -> np.ndarray:
    """Give what is held against the threshold: a little under the least urge yet.

    With the least itself, rows that tie at one step would take that purchase and
    all the keener ones after it together, and the mean cost would leap.
    """
    with np.errstate(invalid="ignore"):  # a row that has stopped is at minus infinity
        wear = 0.02 / (1 + np.fmax(urge - so_far, 0))
    return np.minimum(so_far, urge) - np.where(urge == CERTAIN, 0, wear)
