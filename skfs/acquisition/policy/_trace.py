"""Rows followed with no stop, so that any threshold's outcome can be read off after."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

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

    def head(self, n_steps: int) -> "Trace":
        """Give the first ``n_steps`` requests."""
        requests = self.groups[:n_steps], self.scores[:n_steps]
        states = self.spent[: n_steps + 1], self.beliefs[: n_steps + 1]
        return Trace(self.opening, *requests, *states)

    def compact(self) -> "Trace":
        """Keep of the beliefs only the top probability, which ``confidence`` reads."""
        return replace(self, beliefs=self.beliefs.max(axis=2, keepdims=True))


class Walk(NamedTuple):
    """A trace that no stopping rule has scored yet, and what such rules weigh.

    ``seen`` has the step, the rows' positions and their situation, batch by batch.
    """

    path: Trace
    seen: list[tuple[int, np.ndarray, Situation]]
    requests: np.ndarray  # as ``path.groups``, with those made in vain

    def scored(self, policy: Policy, stop: StopRule) -> Trace:
        going = np.isfinite(self.path.scores)
        scores, running = self.path.scores.copy(), np.full(going.shape[1], np.inf)
        for step, which, situation in self.seen:
            running[which] = policy.running_score(stop, situation, running[which])
            scores[step, which] = running[which]
        return replace(self.path, scores=np.where(going, scores, -np.inf))


def walk(
    simulator: Simulator,
    policy: Policy,
    rule: BuyRule,
    rows: np.ndarray,
    *,
    depth: float = np.inf,
    budget: float = np.inf,
    states: States | None = None,
) -> Walk:
    """Follow ``rule`` for up to ``depth`` requests, from ``states`` if given."""
    states = simulator.start(rows, budget) if states is None else states
    n_rows, opening, spent = len(rows), states.when.copy(), [states.spent.copy()]
    situations, seen, requests, groups, going, beliefs = [], [], [], [], [], []

    def choose(current: States) -> Decision:
        if current.rounds[0] >= min(depth, len(policy.ranks)):
            ends = np.full(len(current), Stop.MAX_ROUNDS)
            return Decision.of(current.rows, ends, current.score)
        wanted, stop, situation = policy.propose(rule, simulator.inputs, current)
        situations.append(situation)
        return Decision.of(wanted, stop, current.score)

    for step, (which, _, decision) in enumerate(simulator.play(states, choose)):
        beliefs.append(states.belief.astype(np.float32))
        if decision.stop.all():
            break
        ends = np.cumsum([len(situation.cost) for situation in situations])
        chunks = zip(np.split(which, ends[:-1]), situations, strict=True)
        seen += [(step, own, situation) for own, situation in chunks]
        situations.clear()
        asked = decision.groups[:, 0]
        requests.append(np.full(n_rows, DONE))
        requests[-1][which] = asked
        groups.append(np.full(n_rows, DONE))
        groups[-1][which] = np.where(states.when[which, asked] > 0, asked, DONE)
        going.append(states.stop == Stop.GOING)
        spent.append(states.spent.copy())
    bought, wanted = np.array([groups, requests], np.int32).reshape(2, -1, n_rows)
    scores = np.where(going, 0, -np.inf).astype(np.float32).reshape(-1, n_rows)
    path = Trace(opening, bought, scores, np.array(spent), np.array(beliefs))
    return Walk(path, seen, wanted)


def trace(
    simulator: Simulator,
    policy: Policy,
    rule: BuyRule,
    rows: np.ndarray,
    **limits: Any,
) -> Trace:
    """Walk, and score by the policy's own stopping rule."""
    return walk(simulator, policy, rule, rows, **limits).scored(policy, policy.stop)
