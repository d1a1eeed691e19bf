"""Rows followed with no stop, so that any threshold's outcome can be read off after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._persistence import record
from ...features import within_budget
from ._buy_rules import BuyRule
from ._policy import Policy
from ._rollout import Decision, Stop
from ._simulator import Simulator
from ._states import DONE, States
from ._stop_rules import Situation, StopRule


@record("acquisition.Trace")
@dataclass(frozen=True, eq=False)
class Trace:
    """Each row's path. A row that can buy no more stays as it is.

    Attributes
    ----------
    opening : ndarray of shape (n_rows, n_groups)
        ``when`` at the start.
    groups : ndarray of shape (n_steps, n_rows)
        What each request bought; ``DONE`` if nothing.
    scores : ndarray of shape (n_steps, n_rows)
        The running continue score before each request. It never rises.
    spent : ndarray of shape (n_steps + 1, n_rows)
    beliefs : ndarray of shape (n_steps + 1, n_rows, n_outputs)
        Entry ``t`` of these two is for the rows after ``t`` requests.
    """

    opening: np.ndarray
    groups: np.ndarray
    scores: np.ndarray
    spent: np.ndarray
    beliefs: np.ndarray

    def steps(
        self, threshold: Any, budget: float = np.inf, confidence: float = np.inf
    ) -> np.ndarray:
        """Give the number of requests that each row makes under these limits."""
        going = self.scores > np.float64(threshold)
        if budget < np.inf:
            going &= within_budget(self.spent[1:], budget)
        if confidence <= 1:
            going &= np.logical_and.accumulate(
                self.beliefs[:-1].max(axis=2) < confidence
            )
        return np.count_nonzero(going, axis=0)

    def at(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's belief and cost after its number of steps."""
        rows = np.arange(len(steps))
        return self.beliefs[steps, rows], self.spent[steps, rows]

    def when(self, steps: np.ndarray) -> np.ndarray:
        """Give ``States.when`` after each row's number of steps."""
        bought = (self.groups != DONE) & (np.arange(len(self.groups))[:, None] < steps)
        when, (step, row) = self.opening.copy(), np.nonzero(bought)
        when[row, self.groups[step, row]] = np.cumsum(bought, axis=0)[step, row]
        return when

    def thresholds(self, count: int) -> np.ndarray:
        """Give thresholds that fall from "buy nothing", denser where little is bought.

        Purchases enter in the order of their scores, so marks in that order are marks
        in the mean number of purchases.
        """
        events = np.sort(self.scores[np.isfinite(self.scores)])[::-1].astype(float)
        n_rows = self.scores.shape[1]
        marks = np.geomspace(n_rows, len(events) + n_rows, count) - n_rows
        marks = np.minimum(marks.astype(int), len(events) - 1) if len(events) else []
        found = np.floor(events[marks] * 1e4 - 0.1) / 1e4  # clear of rounding noise
        return np.unique(np.append(found, np.inf))[::-1]

    def take(self, rows: np.ndarray) -> "Trace":
        _, *by_step = vars(self).values()
        return Trace(self.opening[rows], *(field[:, rows] for field in by_step))

    def compact(self) -> "Trace":
        """Keep of the beliefs only the top probability, which ``confidence`` reads."""
        return replace(self, beliefs=self.beliefs.max(axis=2, keepdims=True))


def trace(
    simulator: Simulator,
    policy: Policy,
    rule: BuyRule,
    rows: np.ndarray,
    *,
    stops: Sequence[StopRule] | None = None,
    depth: float = np.inf,
    budget: float = np.inf,
    situations: list[Situation] | None = None,
) -> list[Trace]:
    """Follow ``rule`` for up to ``depth`` requests; give a trace per stopping rule.

    ``situations``, if given, receives what the stopping rules saw at each request.
    """
    stops = [policy.stop] if stops is None else stops
    states, seen = simulator.start(rows, budget), []
    if not len(policy.ranks):
        beliefs = simulator.believe(states)[None].astype(np.float32)
        none = np.empty((0, len(rows)), dtype=np.int32)
        still = Trace(
            states.when, none, none.astype(np.float32), states.spent[None], beliefs
        )
        return [still] * len(stops)

    def choose(current: States) -> Decision:
        groups, stop, situation = policy.propose(rule, simulator.inputs, current)
        stop[current.rounds >= depth] = Stop.MAX_ROUNDS
        seen.append(situation)
        return Decision.of(groups, stop, current.score)

    opening, running = states.when.copy(), np.full((len(stops), len(rows)), np.inf)
    groups, scores, spent, beliefs = [], [], [states.spent.copy()], []
    for which, _, decision in simulator.play(states, choose):
        for scored, stop in zip(running, stops, strict=True):
            ends = np.cumsum([len(situation.cost) for situation in seen])
            for situation, own in zip(seen, np.split(which, ends[:-1]), strict=True):
                scored[own] = policy.running_score(stop, situation, scored[own])
        running[:, states.stop != Stop.GOING] = -np.inf
        asked = decision.groups[:, 0]
        groups.append(np.full(len(rows), DONE, dtype=np.int32))
        groups[-1][which] = np.where(states.when[which, asked] > 0, asked, DONE)
        scores.append(running.astype(np.float32))
        spent.append(states.spent.copy())
        beliefs.append(states.belief.astype(np.float32))
        if situations is not None:
            situations += seen
        seen.clear()
    shared = np.array(spent[:-1]), np.array(beliefs)
    return [
        Trace(opening, np.array(groups)[:-1], own[:-1], *shared)
        for own in np.swapaxes(scores, 0, 1)
    ]
