"""The rollout, paused between rounds. Batch, lazy and live use all go through it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..._warn import warn
from ...features import Label
from ...storage import record
from ..data import Inputs
from ..policy import (
    DONE,
    GIVEN,
    Agent,
    Limits,
    Plan,
    States,
    Stop,
    purchase_order,
    rollout,
)

_STOP_REASONS = np.array([stop.name.lower() if stop else None for stop in Stop])


@record("run")
@dataclass
class Run:
    """Rows being served in step with each other.

    A run is never shown X. It names groups in ``pending``, and is told their values,
    so it cannot read a cell that it did not ask for.

    Attributes
    ----------
    limits : Limits or None
        What ``plan`` was made from; None if an earlier release made it.
    due : ndarray of shape (n_rows, n_groups)
        For each open request, the step at which it will count as bought; else 0.
        So the order in which answers come changes nothing.
    labels : ndarray or None
        The true classes, for the paper's stop.
    """

    agent: Agent
    limits: Limits | None
    plan: Plan
    inputs: Inputs
    states: States
    due: np.ndarray
    labels: np.ndarray | None = None

    @classmethod
    def start(
        cls, agent: Agent, limits: Limits, n_rows: int, labels: np.ndarray | None = None
    ) -> "Run":
        plan = agent.plan(limits)
        inputs, states = agent.start(plan, n_rows)
        due = np.zeros_like(states.when)
        return cls(agent, limits, plan, inputs, states, due, labels)

    def copy(self) -> "Run":
        """Give an independent run that shares the fitted agent."""
        cells = self.inputs.cells.blank(len(self.states))
        cells.values[:] = self.inputs.cells.values
        return replace(
            self,
            inputs=Inputs(
                cells, self.inputs.encoded.copy(), self.inputs.informative_gaps
            ),
            states=self.states[self.states.rows],
            due=self.due.copy(),
        )

    def advance(self) -> None:
        """Open the next round's requests, if this round's are all answered."""
        if self.due.any() or self._request_opening():
            return
        run = replace(self, states=self.states[self.states.rows], due=self.due.copy())
        believe = partial(self.agent.believe, self.inputs)
        choose = partial(self.agent.choose, self.plan, self.inputs, labels=self.labels)
        if step := next(rollout(run.states, believe, choose), None):
            for groups in step.decision.groups.T:
                asking = groups != DONE
                run.request(step.which[asking], groups[asking])
        # In one call, so that Ctrl-C cannot come between a decision and its requests.
        vars(self).update(states=run.states, due=run.due)

    def pending(self) -> list[tuple[int, np.ndarray]]:
        """Give this round's unanswered groups with their rows, deciding if need be."""
        self.advance()
        return [
            (int(group), np.flatnonzero(self.due[:, group]))
            for group in np.flatnonzero(self.due.any(axis=0))
        ]

    def request(self, rows: np.ndarray, groups: np.ndarray | int) -> None:
        """Open one more request for each of ``rows``."""
        steps = np.maximum(self.states.when[rows], self.due[rows])
        self.due[rows, groups] = steps.max(axis=1) + 1

    def answer(
        self, group: int, rows: np.ndarray, columns: list[np.ndarray] | None
    ) -> None:
        """Take a group's values, one array per column; None if it is not to be had.

        A group that is fixed, or that was not requested, is free. The request is
        closed last, so an answer that is interrupted is asked for again.
        """
        layout = self.agent.layout
        if columns is not None:
            pairs = zip(layout.groups[group], columns, strict=True)
            values = np.column_stack([self.inputs.cells.convert(*p) for p in pairs])
            served = self.agent.keeps_nan | ~np.isnan(values).all(axis=1)
            steps = self.due[rows[served], group]
            free = (steps == 0) | (group in layout.fixed)
            self.hold(group, rows[served], values[served], np.where(free, GIVEN, steps))
        self.states.asked[rows, group] = True
        self.due[rows, group] = 0

    def hold(
        self, group: int, rows: np.ndarray, values: np.ndarray, steps: np.ndarray | int
    ) -> None:
        """Record converted values, and pay for them unless their step is GIVEN."""
        layout, cells, states = self.agent.layout, self.inputs.cells, self.states
        values = values.astype(cells.values.dtype)
        for position, column in zip(layout.groups[group], values.T, strict=True):
            cells.values[rows, position] = column
            self.agent.encoder.write(self.inputs.encoded, rows, position, column)
        states.when[rows, group], states.asked[rows, group] = steps, True
        states.spent[rows] = layout.cost_of_masks(states.when[rows] > 0)

    def cost_with(self, groups: np.ndarray) -> np.ndarray:
        """Give what each row will have spent once it has the masked ``groups`` too."""
        layout = self.agent.layout
        bought = (self.states.when > 0) | groups
        bought[:, list(layout.fixed)] = False
        return layout.cost_of_masks(bought)

    def beliefs(self) -> np.ndarray:
        """Give the answers to report. This calls the user's estimator."""
        unread = self._answerer.unread(self.states).any(axis=0)
        if unread.any():
            names = [self.agent.layout.requests[at] for at in np.flatnonzero(unread)]
            warn(
                f"The answer ignores the values of {names}, which some rows hold. "
                "An earlier release fitted this policy, and it has no model for what "
                "those rows hold. Refit it, and every value will count."
            )
        return self.agent.answer(self.inputs, self.states)

    def std(self) -> np.ndarray | None:
        """Give the error to expect of each prediction; None for classes."""
        task: Any = self.agent.task
        if task.proba(self.states.belief) is not None:
            return None
        return task.unscaled(self._answerer.std(self.inputs, self.states))

    def stop_reasons(self) -> np.ndarray:
        return _STOP_REASONS[self.states.stop]

    @property
    def _answerer(self) -> Any:
        return self.agent.answerer or self.agent.planner

    @property
    def costs(self) -> np.ndarray:
        # A sum that fits the budget may pass it by a rounding error.
        return np.minimum(self.states.spent, self.budget)

    @property
    def budget(self) -> float:
        """The user's own. The plan may keep to a lower one, which nobody else must."""
        return (self.limits or self.plan).budget

    def orders(self) -> list[list[Label]]:
        names = self.agent.layout.requests
        bought = purchase_order(np.maximum(self.states.when, 0))
        return [
            [names[group] for group in row if group >= 0] for row in bought.tolist()
        ]

    def _request_opening(self) -> bool:
        """Ask for the fixed and the free groups: with panels, all at once."""
        agent, states = self.agent, self.states
        if not len(agent.opening):
            return False
        unasked = ~states.asked[:, agent.opening] & (states.stop == Stop.GOING)[:, None]
        for place in np.flatnonzero(unasked.any(axis=0)):
            group, able = agent.opening[place], unasked[:, place]
            able &= ~agent.requirements.unmet(states.held, group).any(axis=1)
            self.request(np.flatnonzero(able), group)
            if able.any() and agent.max_rounds is None:
                break
        return bool(self.due.any())
