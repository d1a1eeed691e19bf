"""Buying for new rows. Batch, lazy and live use all go through ``Run``."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from ..features import FeatureLayout, Label
from ._beliefs import Predictor, outputs_of, purchase_order
from ._cells import Cells
from ._limits import Limits, Plan, Tariff
from ._policy import Policy, lasting_urge
from ._states import GIVEN, States

DONE = -1
CHUNK = 2048


@dataclass
class Agent:
    """All that a fit leaves behind for predicting. It holds no training rows."""

    cells: Cells
    opening: np.ndarray
    keeps_nan: bool
    predictor: Predictor | None
    calibration: np.ndarray | None
    policy: Policy
    tariff: Tariff | None
    stamp: int  # tells this fit from others

    @property
    def layout(self) -> FeatureLayout:
        return self.policy.prices.layout

    def plan(self, limits: Limits) -> Plan:
        if self.tariff is None:  # nothing is for sale
            return Plan("fixed", "thrift", np.inf, limits.budget, limits.confidence)
        return self.tariff.plan(limits)


class Run:
    """Rows being served in step with each other.

    A run is never shown X. It names a group for each row in ``requests``, and is
    told the values, so it cannot read a cell that it did not ask for.

    ``labels`` are the true classes, for the paper's stop.
    """

    def __init__(
        self, agent: Agent, plan: Plan, n_rows: int, labels: np.ndarray | None = None
    ) -> None:
        self.agent, self.plan, self.labels = agent, plan, labels
        self.cells = agent.cells.blank(n_rows)
        self.encoded = agent.policy.encoder.blank(n_rows)
        prior = agent.policy.task.prior
        self.states = States.empty(np.arange(n_rows), agent.layout.n_groups, prior)
        self.requests = np.full(n_rows, DONE)
        self.undecided = np.ones(n_rows, dtype=bool)
        self.urges = np.full(n_rows, np.inf)
        self.stale = np.zeros(n_rows, dtype=bool)

    def copy(self) -> "Run":
        """Give an independent run that shares the fitted agent."""
        shared = {
            id(self.agent): self.agent,
            id(self.cells.template): self.cells.template,
        }
        for known in self.cells.levels.values():
            shared[id(known)] = list(known)
        return copy.deepcopy(self, shared)

    def pending(self) -> list[tuple[int, np.ndarray]]:
        """Give this step's unanswered groups with their rows, deciding if need be."""
        if not (self.requests != DONE).any():
            self._decide()
        return [
            (int(group), np.flatnonzero(self.requests == group))
            for group in np.unique(self.requests[self.requests != DONE])
        ]

    def answer(
        self,
        group: int,
        rows: np.ndarray,
        columns: list[np.ndarray] | None,
        *,
        free: bool = False,
    ) -> None:
        """Take a group's values, one array per column; None if it is not to be had."""
        agent, states, layout = self.agent, self.states, self.agent.layout
        if columns is not None:
            positions = layout.groups[group]
            pairs = zip(positions, columns, strict=True)
            values = np.column_stack([self.cells.convert(*pair) for pair in pairs])
            served = agent.keeps_nan | ~np.isnan(values).all(axis=1)
            values, taken = values[served].astype(self.cells.values.dtype), rows[served]
            self.cells.values[np.ix_(taken, positions)] = values
            for position, column in zip(positions, values.T, strict=True):
                agent.policy.encoder.write(self.encoded, taken, position, column)
            if free or group in layout.fixed:
                states.when[taken, group] = GIVEN
            else:
                states.buy(taken, group, layout)
            self.stale[taken] = True
        states.asked[rows, group] = True
        self.requests[rows] = DONE
        self.undecided[rows] = True

    @property
    def beliefs(self) -> np.ndarray:
        agent, rows = self.agent, np.flatnonzero(self.stale)
        if len(rows) and agent.predictor is not None:
            when = self.states.when[rows]
            outputs = outputs_of(agent.predictor, self.cells, rows, when)
            sizes = np.count_nonzero(when, axis=1)
            belief = agent.policy.task.belief(outputs, sizes, agent.calibration)
            self.states.belief[rows] = belief
            self.stale[rows] = False
        return self.states.belief

    @property
    def costs(self) -> np.ndarray:
        # A sum that fits the budget may pass it by a rounding error.
        return np.minimum(self.states.spent, self.plan.budget)

    def orders(self) -> list[list[Label]]:
        names = self.agent.layout.requests
        bought = purchase_order(np.maximum(self.states.when, 0))
        return [
            [names[group] for group in row if group >= 0] for row in bought.tolist()
        ]

    def _decide(self) -> None:
        rows = np.flatnonzero(self.undecided)
        if not len(rows):
            return
        opening = self.agent.opening
        unasked = ~self.states.asked[np.ix_(rows, opening)]
        if unasked.any():  # all rows start alike, so they get through these together
            self.requests[rows] = opening[unasked.argmax(axis=1)]
        elif self.agent.tariff is not None:
            states = replace(self.states, belief=self.beliefs)
            chunks = np.array_split(rows, -(-len(rows) // CHUNK))
            self.requests[rows] = np.concatenate(
                [self._choose(states[c]) for c in chunks]
            )
        self.undecided[rows] = False

    def _choose(self, states: States) -> np.ndarray:
        policy, plan = self.agent.policy, self.plan
        options = policy.options(states, plan.budget, plan.rule != "fixed")
        q = policy.consult(states, self.encoded, plan.rule, plan.urge)
        if self.labels is not None:
            right = policy.task.prediction(states.belief) == self.labels[states.rows]
            going = ~(right & (states.when > 0).any(axis=1)) & options.allowed.any(
                axis=1
            )
        else:
            urge = policy.urge(plan.urge, q, options, states, self.encoded)
            urge = self.urges[states.rows] = lasting_urge(self.urges[states.rows], urge)
            going = urge > plan.threshold
            if plan.confidence <= 1:
                going &= states.belief.max(axis=1) < plan.confidence
        return np.where(going, policy.choose(plan.rule, q, options), DONE)
