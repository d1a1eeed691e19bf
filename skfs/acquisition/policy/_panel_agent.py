"""The agent of a fit with ``max_rounds``."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._persistence import record
from ...features import FeatureLayout
from ..data import Inputs
from ._agent import Agent
from ._buy_rules import BuyRule
from ._limits import Limits, Plan
from ._panels import Panels
from ._policy import Policy
from ._rollout import Decision
from ._simulator import Simulator
from ._states import DONE, States
from ._trace import Trace


@record("acquisition.PanelAgent")
@dataclass(frozen=True, eq=False)
class PanelAgent(Agent):
    """An agent whose rounds before the last ask for one action each.

    Attributes
    ----------
    wider : list of (float, PanelAgent)
        Agents that ask for more in those rounds, each with the mean cost, in mean
        prices, from which held-out rows favoured it. ``Plan.level`` counts along
        them, and is 0 for this agent.
    """

    panels: Panels
    wider: list[tuple[float, Any]]

    def plan(self, limits: Limits) -> Plan:
        plan, curve = super().plan(limits), self.curve
        assert curve is not None
        if self.wider and min(limits.budget, limits.mean_budget) == np.inf:
            agents: list[Any] = [self, *(agent for _, agent in self.wider)]
            level = int(np.argmax([agent.curve.worth(limits) for agent in agents]))
            return Agent.plan(agents[level], limits)._replace(level=level)
        point = np.count_nonzero(curve.thresholds >= plan.threshold) - 1
        cost = curve.costs[np.searchsorted(curve.caps, plan.budget / curve.unit), point]
        for level, (start, agent) in reversed(list(enumerate(self.wider, 1))):
            # After a rise in price, its first panel alone may be over the mean budget.
            if start <= cost and (wider := agent.plan(limits)).threshold < np.inf:
                return wider._replace(level=level)
        return plan

    def next_round(self, plan: Plan, inputs: Inputs, states: States) -> Decision:
        return self._at(plan).panels.decide(self.policy, plan, inputs, states)[0]

    def purchases(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        return Agent.purchases(self._at(plan), plan)

    def follow(self, simulator: Simulator, rows: np.ndarray) -> Trace:
        assert self.curve is not None
        return trace_panels(simulator, self.policy, self.panels, self.curve.rule, rows)

    def with_prices(self, layout: FeatureLayout) -> Any:
        wider = [(start, agent.with_prices(layout)) for start, agent in self.wider]
        return Agent.with_prices(replace(self, wider=wider), layout)

    def recalibrated(self, inputs: Inputs, available: np.ndarray) -> Any:
        wider = [
            (at, agent.recalibrated(inputs, available)) for at, agent in self.wider
        ]
        return Agent.recalibrated(replace(self, wider=wider), inputs, available)

    def _at(self, plan: Plan) -> "PanelAgent":
        return self.wider[plan.level - 1][1] if plan.level else self


def trace_panels(
    simulator: Simulator,
    policy: Policy,
    panels: Panels,
    rule: BuyRule,
    rows: np.ndarray,
    budget: float = np.inf,
) -> Trace:
    """Follow the rounds with no stop, and lay each row's requests out one by one."""
    shape = (simulator.layout.n_groups, len(rows))
    requests, scores = np.full(shape, DONE), np.full(shape, -np.inf, dtype=np.float32)
    counts, chunks = np.zeros(len(rows), dtype=np.intp), []

    def choose(states: States) -> Decision:
        plan = Plan(rule, -np.inf, budget)
        decision, own = panels.decide(policy, plan, simulator.inputs, states)
        chunks.append(own[decision.groups != DONE])
        return decision

    for which, _, decision in simulator.play(simulator.start(rows, budget), choose):
        row, place = np.nonzero(decision.groups != DONE)
        cells = counts[which[row]] + place, which[row]
        requests[cells], scores[cells] = decision.groups[row, place], np.hstack(chunks)
        counts[which] += np.count_nonzero(decision.groups != DONE, axis=1)
        chunks.clear()

    states, depth = simulator.start(rows), counts.max()
    opening, spent = states.when.copy(), [states.spent.copy()]
    beliefs = [simulator.believe(states).astype(np.float32)]
    for groups in requests[:depth]:
        simulator.request(states, groups)
        groups[states.when[np.arange(len(rows)), groups] <= 0] = DONE
        beliefs.append(beliefs[-1].copy())
        beliefs[-1][groups != DONE] = simulator.believe(states[groups != DONE])
        spent.append(states.spent.copy())
    bought = requests[:depth].astype(np.int32)
    return Trace(opening, bought, scores[:depth], np.array(spent), np.array(beliefs))
