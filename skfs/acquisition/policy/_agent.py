"""All that a fit leaves behind for predicting."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..._persistence import record
from ...features import FeatureLayout
from ..data import (
    Cells,
    Encoder,
    Inputs,
    Requirements,
    Task,
    available_groups,
    opening_groups,
)
from ._buy_rules import BuyRule, FixedOrder, Guided
from ._cost_curve import CostCurve, mean_costs
from ._limits import Limits, Plan
from ._policy import Policy
from ._rollout import Decision, Stop
from ._simulator import Predictor, Simulator
from ._states import DONE, States
from ._trace import Trace, trace

# Rows that new prices are calibrated on; more would barely move a mean.
RECALIBRATION_ROWS = 3000


class Ranking(NamedTuple):
    """Each row's options, in the user's units."""

    groups: np.ndarray
    allowed: np.ndarray
    costs: np.ndarray
    gains: np.ndarray
    scores: np.ndarray


@record("acquisition.Paths")
class Paths(NamedTuple):
    """What some held-out rows bought and believed, without their cells."""

    trace: Trace
    weights: np.ndarray
    codes: Any = None  # their classes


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
    curve : CostCurve or None
        None if nothing is for sale.
    paths, recall_paths : Paths or None
        For ``summary``, and for the decision under ``min_recall``.
    stamp : int
        Tells this fit, at these prices, from others.
    telling : ndarray or False
        See ``Inputs``.
    """

    cells: Cells
    encoder: Encoder
    opening: np.ndarray
    keeps_nan: bool
    policy: Policy
    planner: Predictor
    answerer: Predictor | None
    curve: CostCurve | None
    paths: Paths
    recall_paths: Paths | None
    max_rounds: int | None
    stamp: int
    telling: np.ndarray | bool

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
        if self.curve is None:
            plan = Plan(FixedOrder(), -np.inf, limits.budget, limits.confidence)
        else:
            plan = self.curve.plan(limits)
        if self.recall_paths is None:
            return plan
        path, weights, codes = self.recall_paths
        beliefs, _ = path.at(path.steps(plan.threshold, plan.budget, plan.confidence))
        return plan._replace(class_bias=self.task.class_bias(beliefs, codes, weights))

    def start(self, plan: Plan, n_rows: int) -> tuple[Inputs, States]:
        """Give rows of which nothing is known yet."""
        inputs = Inputs(
            self.cells.blank(n_rows), self.encoder.blank(n_rows), self.telling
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
        if not len(self.policy.ranks):
            stop = np.full(len(states), Stop.EXHAUSTED, dtype=np.int8)
            return Decision.of(states.rows, stop, states.score)
        if labels is not None:
            groups, stop, _ = self.policy.propose(plan.rule, inputs, states)
            right = self.decide(plan, states.belief)[0] == labels[states.rows]
            begun = (states.when > 0).any(axis=1)
            decision = Decision.of(groups, stop, states.score)
            return decision.stopping(right & begun, Stop.CORRECT)
        decision = self.next_round(plan, inputs, states)
        if plan.confidence > 1:
            return decision
        reported = self.answer(inputs, states) if self.answerer else states.belief
        return decision.stopping(
            reported.max(axis=1) >= plan.confidence, Stop.CONFIDENCE
        )

    def next_round(self, plan: Plan, inputs: Inputs, states: States) -> Decision:
        """Give the policy's own decision, which ``confidence`` may overrule."""
        return self.policy.decide(plan, inputs, states)

    def options(self, plan: Plan, inputs: Inputs, states: States) -> Ranking:
        """Rank the actions as ``choose`` does, given up-to-date beliefs."""
        policy, rule = self.policy, plan.rule
        options = policy.prices.options(states)
        q = policy.values(states, policy.observe(inputs, states), rule.looks_ahead)
        scores = policy.rank(rule, q, options)
        if rule.learned and scores.size:  # subsets without a model come last
            modelled = policy.modelled(states, options).allowed
            span = np.ptp(
                np.where(np.isfinite(scores), scores, 0), axis=1, keepdims=True
            )
            scores = np.where(modelled, scores, scores - 2 * span - 1)
        costs = np.broadcast_to(policy.prices.costs(states)[0], scores.shape)
        gains = q[:, 0].astype(float) * self.task.loss_unit
        return Ranking(policy.prices.actions, options.allowed, costs, gains, scores)

    def purchases(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        """Give ``States.when`` of held-out rows under this plan, and their weights."""
        path, weights, _ = self.paths
        steps = path.steps(plan.threshold, plan.budget, plan.confidence)
        return path.when(steps), weights / weights.sum()

    def with_prices(self, layout: FeatureLayout) -> "Agent":
        """Give the agent at new prices. A threshold still means a gain for money."""
        free = opening_groups(layout, self.requirements)
        stays = np.isin(self.opening, free)
        policy, curve = (
            self.policy.with_prices(layout, self.opening[~stays]),
            self.curve,
        )
        scaled = [
            (p.scaled(p.alone).tolist(), p.scaled(p.layout.costs[p.actions]).tolist())
            for p in (self.policy.prices, policy.prices)
        ]
        if curve is not None:
            curve = replace(curve, unit=policy.prices.unit)
        if curve is not None and scaled[0] != scaled[1]:
            # The order's gains say nothing of what can stand in for a dear feature.
            swap: dict[BuyRule, BuyRule] = (
                {FixedOrder(): Guided()} if policy.q is not None else {}
            )
            rules = {at: swap.get(r, r) for at, r in curve.budget_rules.items()}
            rule = swap.get(curve.rule, curve.rule)
            curve = replace(curve, rule=rule, budget_rules=rules, measured=False)
        prices = np.append(layout.costs, [cost.amount for cost in layout.shared_costs])
        return replace(
            self,
            opening=self.opening[stays],
            policy=policy,
            curve=curve,
            paths=_repriced(self.paths, layout),
            recall_paths=self.recall_paths and _repriced(self.recall_paths, layout),
            stamp=zlib.crc32(prices.tobytes(), self.stamp),
        )

    def read(self, cells: Cells) -> tuple[Inputs, np.ndarray]:
        """Give whole rows' inputs, and which groups each row has."""
        inputs = Inputs(cells, self.encoder.transform(cells.values), self.telling)
        chains = self.requirements.chains
        return inputs, available_groups(cells, self.layout, chains, self.keeps_nan)

    def follow(self, simulator: Simulator, rows: np.ndarray) -> Trace:
        """Trace the rule that the cost curve is for."""
        assert self.curve is not None
        return trace(simulator, self.policy, self.curve.rule, rows)

    def recalibrated(self, inputs: Inputs, available: np.ndarray) -> "Agent":
        """Measure the mean costs and the purchase record again, on new rows."""
        if self.curve is None:
            return self
        simulator = Simulator(
            self.layout,
            self.requirements,
            self.task.prior,
            inputs,
            available,
            self.opening,
            self.planner,
        )
        count = min(len(available), RECALIBRATION_ROWS)
        rows = np.linspace(0, len(available) - 1, count).round().astype(np.intp)
        old, weights = self.curve, np.ones(count)
        path = self.follow(simulator, rows)
        thresholds = np.union1d(old.thresholds, path.thresholds(len(old.thresholds)))[
            ::-1
        ]
        costs = mean_costs(path, weights, thresholds, old.caps, old.unit)
        # A new threshold takes over the held-out figures of the last old one above it.
        above = np.searchsorted(-old.thresholds, -thresholds, "right") - 1
        first = np.searchsorted(above, [old.cheapest_good, old.last_helpful])
        curve = replace(
            old,
            thresholds=thresholds,
            merits=old.merits[above],
            outlays=old.outlays[above],
            costs=costs,
            cheapest_good=int(first[0]),
            last_helpful=int(first[1]),
            measured=True,
        )
        kept = np.arange(count)[:: max(count // len(self.paths.weights), 1)]
        paths = Paths(path.take(kept).compact(), weights[kept])
        stamp = zlib.crc32(costs.tobytes(), self.stamp)
        return replace(self, curve=curve, paths=paths, stamp=stamp)


def _repriced(paths: Paths, layout: FeatureLayout) -> Paths:
    path = paths.trace
    bought, spent = path.opening > 0, [path.spent[0]]
    for groups in path.groups:
        rows = np.flatnonzero(groups != DONE)
        bought[rows, groups[rows]] = True
        spent.append(layout.cost_of_masks(bought))
    return paths._replace(trace=replace(path, spent=np.array(spent)))
