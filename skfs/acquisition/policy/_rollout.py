"""The one step loop, for training, calibration and serving."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ._states import DONE, States

# Rows decided at a time. Each has a value per action and allowance.
CHUNK = 4096


class Stop(IntEnum):
    """Why a row has stopped. The numbers are stored."""

    GOING = 0
    LOW_GAIN = 1
    CONFIDENCE = 2
    BUDGET = 3
    EXHAUSTED = 4
    MAX_ROUNDS = 5
    CORRECT = 6


class Decision(NamedTuple):
    """What ``n`` rows do next."""

    groups: np.ndarray  # (n, width): this round's requests, padded with DONE
    stop: np.ndarray
    score: np.ndarray

    @classmethod
    def of(cls, groups: np.ndarray, stop: np.ndarray, score: np.ndarray) -> "Decision":
        """Have each row that does not stop request one group."""
        return cls(np.where(stop, DONE, groups)[:, None], stop, score)

    def stopping(self, rows: np.ndarray, reason: Stop) -> "Decision":
        """Stop the rows in this mask too."""
        groups = np.where(rows[:, None], DONE, self.groups)
        return Decision(groups, np.where(rows, reason, self.stop), self.score)


class Step(NamedTuple):
    """The rows at positions ``which``, as they were when they decided."""

    which: np.ndarray
    states: States
    decision: Decision


def rollout(
    states: States,
    believe: Callable[[States], np.ndarray],
    choose: Callable[[States], Decision],
) -> Iterator[Step]:
    """Decide round by round, until every row has stopped.

    The caller answers each step's requests, in ``states``, before taking the next
    step. All memory is in ``states``, so a new rollout goes on where one left off.
    """
    while len(which := np.flatnonzero(states.stop == Stop.GOING)):
        current, decisions = states[which], []
        for at in range(0, len(which), CHUNK):
            chunk = current[at : at + CHUNK]
            chunk.belief[:] = believe(chunk)
            decisions.append(choose(chunk))
        decision = _join(decisions)
        states.belief[which] = current.belief
        states.score[which], states.stop[which] = decision.score, decision.stop
        states.rounds[which] += decision.stop == Stop.GOING
        yield Step(which, current, decision)


def _join(decisions: list[Decision]) -> Decision:
    if len(decisions) == 1:
        return decisions[0]
    groups, stops, scores = zip(*decisions, strict=True)
    width = max(part.shape[1] for part in groups)
    padded = [
        np.pad(part, [(0, 0), (0, width - part.shape[1])], constant_values=DONE)
        for part in groups
    ]
    return Decision(*map(np.concatenate, (padded, stops, scores)))
