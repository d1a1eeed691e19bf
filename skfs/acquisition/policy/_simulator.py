"""Purchases played out on rows whose cells are all at hand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ...features import FeatureLayout
from ..data import Inputs, Requirements
from ._rollout import Decision, Step, rollout
from ._states import DONE, GIVEN, States


class Predictor(Protocol):
    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        """Give beliefs, reading only the cells that ``states`` hold."""


@dataclass(frozen=True)
class Simulator:
    """The environment that answers a rollout's requests in training and calibration.

    Attributes
    ----------
    available : ndarray of shape (n_rows, n_groups)
    opening : ndarray of int
        The groups that every row starts with.
    planner, answerer : Predictor
        As in ``Agent``.
    """

    layout: FeatureLayout
    requirements: Requirements
    prior: np.ndarray
    inputs: Inputs
    available: np.ndarray
    opening: np.ndarray
    planner: Predictor
    answerer: Predictor | None = None

    def start(self, rows: np.ndarray, budget: Any = np.inf) -> States:
        """Give rows their opening groups. Beliefs wait for ``believe``."""
        states = States.empty(rows, self.layout.n_groups, self.prior, budget)
        states.asked[:, self.opening] = True
        states.when[states.asked & self.available[rows]] = GIVEN
        return states

    def believe(self, states: States) -> np.ndarray:
        return self.planner.predict(self.inputs, states)

    def answer(self, states: States) -> np.ndarray:
        return (self.answerer or self.planner).predict(self.inputs, states)

    def request(self, states: States, groups: np.ndarray, which: Any = None) -> None:
        """Buy a group for each row, or each of ``which``, where it is to be had."""
        which = np.arange(len(states)) if which is None else which
        which, groups = which[groups != DONE], groups[groups != DONE]
        states.asked[which, groups] = True
        served = self.available[states.rows[which], groups]
        states.buy(which[served], groups[served], self.layout)

    def after(self, states: States, which: np.ndarray, groups: np.ndarray) -> States:
        """Give ``states[which]`` once they have ``groups`` and their prerequisites."""
        after, waiting = states[which], np.arange(len(which))
        while len(waiting):
            wanted = groups[waiting]
            steps = self.requirements.first_steps(after.held[waiting], wanted)
            self.request(after, steps, waiting)
            waiting = waiting[(steps != wanted) & (after.when[waiting, steps] != 0)]
        after.belief = self.believe(after)
        return after

    def play(
        self, states: States, choose: Callable[[States], Decision]
    ) -> Iterator[Step]:
        """Run the rollout. Each step is given once its requests are answered."""
        for step in rollout(states, self.believe, choose):
            for groups in step.decision.groups.T:
                self.request(states, groups, step.which)
            yield step
