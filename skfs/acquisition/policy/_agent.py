"""All that a fit leaves behind for predicting."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...features import FeatureLayout
from ...storage import record
from ..data import (
    Cells,
    Encoder,
    Inputs,
    Requirements,
    Task,
    available_groups,
    opening_groups,
)
from ._cost_curve import CostCurve
from ._limits import KINDS, Limits, Plan
from ._policy import Policy
from ._rollout import Decision, Stop
from ._simulator import Predictor, Simulator
from ._states import States
from ._strategy import Strategy

# A strategy competes for a mean budget if it spends this share of the most that any
# does. The budget is a sum to aim for, and a fixed subset can fall far short of it.
NEARLY_AS_MUCH = 0.8


class Ranking(NamedTuple):
    """Each row's options, in the user's units."""

    groups: np.ndarray
    allowed: np.ndarray
    costs: np.ndarray
    gains: np.ndarray
    scores: np.ndarray


class Expected(NamedTuple):
    """How held-out rows ended under a plan. The first two are as in ``States``."""

    when: np.ndarray
    asked: np.ndarray
    cost: np.ndarray
    beliefs: np.ndarray | None  # None if only the top probability was stored
    weights: np.ndarray


@record("acquisition.Agent")
@dataclass(frozen=True, eq=False)
class Agent:
    """A fitted policy with its models. It holds no training rows.

    Attributes
    ----------
    cells : Cells
        With no rows.
    opening : ndarray of int
        The groups that are asked for before any decision: fixed, then free.
    planner : Predictor
        Gives the beliefs that the policy plans with.
    answerer : Predictor or None
        Gives the reported beliefs, where those are not the planner's.
    strategies : list of Strategy
        The learned one first, and then those that may serve in its place.
    stamp : int
        Tells this fit, at these prices, from others.
    informative_gaps : ndarray or False
        See ``Inputs``.
    """

    cells: Cells
    encoder: Encoder
    opening: np.ndarray
    keeps_nan: bool
    planner: Predictor
    answerer: Predictor | None
    strategies: list[Strategy]
    max_rounds: int | None
    stamp: int
    informative_gaps: np.ndarray | bool

    @property
    def policy(self) -> Policy:
        return self.strategies[0].policy

    @property
    def curve(self) -> CostCurve | None:
        return self.strategies[0].curve

    @property
    def layout(self) -> FeatureLayout:
        return self.policy.prices.layout

    @property
    def requirements(self) -> Requirements:
        return self.policy.prices.requirements

    @property
    def actions(self) -> np.ndarray:
        """The groups that are for sale."""
        return self.policy.prices.actions

    @property
    def task(self) -> Task:
        return self.policy.task

    def plan(self, limits: Limits) -> Plan:
        limits = self.as_served(limits)
        chosen = 0 if self.curve is None else self.choose_strategy(limits)
        return self.strategies[chosen].plan(chosen, limits)

    def as_served(self, limits: Limits) -> Limits:
        """Give every row the mean budget as a hard one, if held-out rows favoured that.

        Where many rows look alike, a stop's mean cost can leap past the mean budget.
        """
        contested = any(s.name == "fixed_subset" and s.serves for s in self.strategies)
        if limits.kind != "mean_budget" or not contested:
            return limits
        hard = limits._replace(budget=limits.mean_budget, mean_budget=np.inf)
        one, other = (self.strategies[self.choose_strategy(x)] for x in (hard, limits))
        spends = one.mean_cost(hard) >= NEARLY_AS_MUCH * other.mean_cost(limits)
        return (
            hard if spends and one.worth(hard) > other.worth(limits) + 1e-9 else limits
        )

    def mean_cost(self, limits: Limits) -> float:
        """Give the mean cost to expect under these limits."""
        limits = self.as_served(limits)
        return self.strategies[self.choose_strategy(limits)].mean_cost(limits)

    def choose_strategy(self, limits: Limits) -> int:
        """Give the position of the strategy that held-out rows favoured."""
        entrants = [
            at for at, s in enumerate(self.strategies) if limits.kind in s.serves
        ]
        if limits.kind == "mean_budget" and limits.reward is None:
            costs = {at: self.strategies[at].mean_cost(limits) for at in entrants}
            least = NEARLY_AS_MUCH * max(costs.values())
            entrants = [at for at in entrants if costs[at] >= least]
        return max(entrants, key=lambda at: self.strategies[at].worth(limits))

    def rival(self, name: str, limits: Limits) -> "tuple[Agent, Limits] | None":
        """Give the agent and the limits that run a simple rival; None if it has none.

        The names are "nothing", "fixed_subset", "cascade" and "everything". Without
        stakes, a subset and a cascade get the mean cost to expect under ``limits``.
        """
        if name == "nothing" or self.curve is None:
            return self, Limits(0.0, np.inf, None, np.inf)
        wanted = "cascade" if name == "cascade" else "fixed_subset"
        own = [replace(s, serves=KINDS) for s in self.strategies if s.name == wanted]
        if not own:
            return None
        if name == "everything":
            own, limits = (
                own[:1],
                Limits(np.inf, np.finfo(np.float32).max.item(), None, np.inf),
            )
        elif limits.kind != "reward":
            cost = self.mean_cost(limits)
            reward = None if name == "cascade" else np.inf  # no more than helps
            binds = limits.kind == "budget" and limits.budget < np.inf
            limits = Limits(limits.budget, np.inf if binds else cost, reward, np.inf)
        return replace(self, strategies=own), limits

    def start(self, plan: Plan, n_rows: int) -> tuple[Inputs, States]:
        """Give rows of which nothing is known yet."""
        inputs = Inputs(
            self.cells.blank(n_rows), self.encoder.blank(n_rows), self.informative_gaps
        )
        n_groups, prior = self.layout.n_groups, self.task.prior
        return inputs, States.empty(np.arange(n_rows), n_groups, prior, plan.budget)

    def believe(self, inputs: Inputs, states: States) -> np.ndarray:
        return self.planner.predict(inputs, states)

    def answer(self, inputs: Inputs, states: States) -> np.ndarray:
        """Give the beliefs that are reported and decided on."""
        return (self.answerer or self.planner).predict(inputs, states)

    def decide(self, plan: Plan, beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the predictions, and which rows are handed over."""
        return self.task.decide(beliefs, plan.class_bias)

    def choose(
        self, plan: Plan, inputs: Inputs, states: States, labels: Any = None
    ) -> Decision:
        """Give the next requests. ``labels`` are for the paper's stop alone."""
        policy = self.strategies[plan.strategy].policy
        if not len(policy.ranks):
            stop = np.full(len(states), Stop.EXHAUSTED, dtype=np.int8)
            return Decision.of(states.rows, stop, states.score)
        if labels is not None:
            groups, stop, _ = policy.propose(inputs, states)
            right = self.decide(plan, states.belief)[0] == labels[states.rows]
            begun = (states.when > 0).any(axis=1)
            decision = Decision.of(groups, stop, states.score)
            return decision.stopping(right & begun, Stop.CORRECT)
        decision = policy.decide(plan.threshold, inputs, states, self.answerer)
        if plan.confidence > 1:
            return decision
        reported = self.answer(inputs, states) if self.answerer else states.belief
        return decision.stopping(
            reported.max(axis=1) >= plan.confidence, Stop.CONFIDENCE
        )

    def options(self, plan: Plan, inputs: Inputs, states: States) -> Ranking:
        """Rank the actions as ``choose`` does, given up-to-date beliefs."""
        policy = self.strategies[plan.strategy].policy
        options, observation = (
            policy.prices.options(states),
            policy.observe(inputs, states),
        )
        q = self.policy.values(states, observation, policy.rule.ahead)
        scores = policy.rank(policy.rule, q, options)
        if scores.size:  # subsets without a model come last
            modelled = policy.modelled(states, options).allowed
            span = np.ptp(
                np.where(np.isfinite(scores), scores, 0), axis=1, keepdims=True
            )
            scores = np.where(modelled, scores, scores - 2 * span - 1)
        costs = np.broadcast_to(policy.prices.costs(states)[0], scores.shape)
        gains = q[:, 0].astype(float) * self.task.loss_unit
        return Ranking(policy.prices.actions, options.allowed, costs, gains, scores)

    def expected(self, plan: Plan) -> Expected:
        path, weights, _ = self.strategies[plan.strategy].paths
        steps = path.steps(plan.threshold, plan.budget, plan.confidence)
        (beliefs, cost), asked = path.at(steps), path.asked(steps)
        asked[:, self.opening] = True
        kept = None if path.requests is None else beliefs.astype(float)
        return Expected(path.when(steps), asked, cost, kept, weights / weights.sum())

    def with_prices(self, layout: FeatureLayout) -> "Agent":
        """Give the agent at new prices. A threshold still means a gain for money."""
        stays = np.isin(self.opening, opening_groups(layout, self.requirements))
        strategies = [
            s.with_prices(layout, self.opening[~stays]) for s in self.strategies
        ]
        if self.curve is not None and not strategies[0].curve.measured:
            strategies[0] = replace(strategies[0], serves=KINDS)
        prices = np.append(layout.costs, [cost.amount for cost in layout.shared_costs])
        stamp = zlib.crc32(prices.tobytes(), self.stamp)
        return replace(
            self, opening=self.opening[stays], strategies=strategies, stamp=stamp
        )

    def read(self, cells: Cells) -> tuple[Inputs, np.ndarray]:
        """Give whole rows' inputs, and which groups each row has."""
        inputs = Inputs(
            cells, self.encoder.transform(cells.values), self.informative_gaps
        )
        chains = self.requirements.chains
        return inputs, available_groups(cells, self.layout, chains, self.keeps_nan)

    def recalibrated(self, inputs: Inputs, available: np.ndarray) -> "Agent":
        """Measure the mean costs and the purchases to expect again, on new rows."""
        if self.curve is None:
            return self
        setting = self.layout, self.requirements, self.task.prior, inputs, available
        simulator = Simulator(*setting, self.opening, self.planner, self.answerer)
        strategies = [strategy.recalibrated(simulator) for strategy in self.strategies]
        costs = strategies[0].curve.costs
        stamp = zlib.crc32(costs.tobytes(), self.stamp)
        return replace(self, strategies=strategies, stamp=stamp)
