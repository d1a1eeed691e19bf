"""Rows followed with no stop, so that any threshold's outcome can be read off after."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...features import within_budget
from ...storage import record
from ._policy import Policy
from ._rollout import Decision, Stop
from ._simulator import Simulator
from ._states import DONE, States
from ._stopping import Situation

ANSWERED_TOGETHER = 20_000
# Answers change little after so many requests, so only every tenth is worked out.
DENSE_STEPS = 15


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
    requests : ndarray of shape (n_steps, n_rows) or None
        As ``groups``, with those made in vain.
    """

    opening: np.ndarray
    groups: np.ndarray
    scores: np.ndarray
    spent: np.ndarray
    beliefs: np.ndarray
    requests: Any = None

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

    def asked(self, steps: np.ndarray) -> np.ndarray:
        """Mark the groups that each row has requested after its number of steps."""
        requests = self.groups if self.requests is None else self.requests
        made = (requests != DONE) & (np.arange(len(requests))[:, None] < steps)
        asked, (step, row) = np.zeros(self.opening.shape, dtype=bool), np.nonzero(made)
        asked[row, requests[step, row]] = True
        return asked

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


class Walk(NamedTuple):
    """A trace that no stop has scored yet, and what a stop weighs.

    ``seen`` has the step, the rows' positions and their situation, batch by batch.
    """

    path: Trace
    seen: list[tuple[int, np.ndarray, Situation]]

    def scored(self, policy: Policy) -> Trace:
        going = np.isfinite(self.path.scores)
        scores, running = self.path.scores.copy(), np.full(going.shape[1], np.inf)
        for step, which, situation in self.seen:
            running[which] = policy.running_score(situation, running[which])
            scores[step, which] = running[which]
        return replace(self.path, scores=np.where(going, scores, -np.inf))

    def answered(self, simulator: Simulator, rows: np.ndarray) -> "Walk":
        """Put the estimator's answers in place of the planner's beliefs."""
        if simulator.answerer is None:
            return self
        path = replay(simulator, rows, self.path.requests, self.path.scores)
        seen = [
            (step, which, situation._replace(answer=path.beliefs[step, which]))
            for step, which, situation in self.seen
        ]
        return Walk(path, seen)


def walk(
    simulator: Simulator,
    policy: Policy,
    rows: np.ndarray,
    depth: float = np.inf,
    budget: float = np.inf,
) -> Walk:
    """Buy one at a time for up to ``depth`` requests, with the planner's beliefs."""
    states = simulator.start(rows, budget)
    n_rows, opening, spent = len(rows), states.when.copy(), [states.spent.copy()]
    situations, seen, requests, groups, beliefs = [], [], [], [], []

    def choose(current: States) -> Decision:
        if current.rounds[0] >= min(depth, len(policy.ranks)):
            ends = np.full(len(current), Stop.MAX_ROUNDS)
            return Decision.of(current.rows, ends, current.score)
        wanted, stop, situation = policy.propose(simulator.inputs, current)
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
        spent.append(states.spent.copy())
    bought, wanted = np.array([groups, requests], np.int32).reshape(2, -1, n_rows)
    scores = np.where(wanted == DONE, -np.inf, 0).astype(np.float32)
    path = Trace(opening, bought, scores, np.array(spent), np.array(beliefs), wanted)
    return Walk(path, seen)


def is_answered(counts: np.ndarray) -> np.ndarray:
    """Tell after which numbers of requests a trace has a fresh answer."""
    return (counts <= DENSE_STEPS) | (counts % 10 == 0)


def replay(
    simulator: Simulator, rows: np.ndarray, requests: np.ndarray, scores: np.ndarray
) -> Trace:
    """Make ``requests`` one by one, and note the answer after each."""
    states, every = simulator.start(rows), np.arange(len(rows))
    opening, spent, groups = states.when.copy(), [states.spent.copy()], requests.copy()
    # The estimator is given many steps at once, since each call has a large fixed cost.
    waiting, answers = [states[every]], []
    counts = np.arange(len(requests) + 1)[:, None]
    lengths = np.count_nonzero(requests != DONE, axis=0)
    noted = (counts == lengths) | (counts < lengths) & is_answered(counts)
    for wanted, bought, own in zip(requests, groups, noted[1:], strict=True):
        if sum(map(len, waiting)) > ANSWERED_TOGETHER:
            answers.append(simulator.answer(States.join(waiting)))
            waiting = []
        simulator.request(states, wanted)
        bought[states.when[every, wanted] <= 0] = DONE
        waiting.append(states[own])
        spent.append(states.spent.copy())
    answers.append(simulator.answer(States.join(waiting)))
    latest = np.maximum.accumulate((noted.cumsum().reshape(noted.shape) - 1) * noted)
    beliefs = np.concatenate(answers, dtype=np.float32)[latest]
    return Trace(opening, groups, scores, np.array(spent), beliefs, requests)


def trace(
    simulator: Simulator, policy: Policy, rows: np.ndarray, depth: float = np.inf
) -> Trace:
    """Follow the policy with no threshold, and lay each row's requests out in turn."""
    if (panels := policy.panels) is None:
        walked = walk(simulator, policy, rows, depth)
        return walked.answered(simulator, rows).scored(policy)
    shape = (simulator.layout.n_groups, len(rows))
    requests = np.full(shape, DONE, dtype=np.int32)
    scores = np.full(shape, -np.inf, dtype=np.float32)
    counts, chunks = np.zeros(len(rows), dtype=np.intp), []

    def choose(states: States) -> Decision:
        decision, own = panels.decide(
            policy, -np.inf, simulator.inputs, states, simulator.answerer
        )
        chunks.append(own[decision.groups != DONE])
        return decision

    for which, _, decision in simulator.play(simulator.start(rows), choose):
        row, place = np.nonzero(decision.groups != DONE)
        cells = counts[which[row]] + place, which[row]
        requests[cells], scores[cells] = decision.groups[row, place], np.hstack(chunks)
        counts[which] += np.count_nonzero(decision.groups != DONE, axis=1)
        chunks.clear()
    n_steps = int(min(int(counts.max()), depth))
    return replay(simulator, rows, requests[:n_steps], scores[:n_steps])
