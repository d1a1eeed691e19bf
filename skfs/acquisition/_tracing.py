"""Running rules greedily on held-out rows, so that any stop can be read off after."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from ._fitted_q import Learner
from ._policy import lasting_urge
from ._states import States


@dataclass
class Trace:
    """One rule's path for each row.

    Entry ``t`` of each list is for the rows after ``t`` requests. A row that can
    buy no more stays as it is.
    """

    rule: str
    budget: float = np.inf
    urge_kinds: tuple[str, ...] = ()
    beliefs: list[np.ndarray] = field(default_factory=list)
    costs: list[np.ndarray] = field(default_factory=list)
    urges: list[dict[str, np.ndarray]] = field(default_factory=list)

    def sweep(self, kind: str, n_points: int) -> "Sweep":
        return Sweep(self, kind, n_points)


class Sweep:
    """Thresholds on one urge, falling from "buy nothing", and where rows stop."""

    def __init__(self, trace: Trace, kind: str, n_points: int) -> None:
        self._beliefs, self._costs = np.array(trace.beliefs), np.array(trace.costs)
        urges = np.array([step[kind] for step in trace.urges])[:-1]
        start = np.full(urges.shape[1], np.inf)
        self._lowest = np.array([*accumulate(urges, lasting_urge, initial=start)])[1:]
        # Purchases enter in the order of their urge, so marks in that order are
        # marks in the mean number of purchases. They are denser where it is low.
        events = np.sort(self._lowest[np.isfinite(self._lowest)])[::-1]
        n_rows = urges.shape[1]
        marks = np.geomspace(n_rows, len(events) + n_rows, n_points) - n_rows
        marks = np.minimum(marks.astype(int), len(events) - 1) if len(events) else []
        found = np.floor(events[marks] * 1e4 - 0.01) / 1e4  # clear of rounding noise
        self.thresholds = np.unique(np.append(found, np.inf))[::-1]

    def stopped(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's belief and cost."""
        steps = np.count_nonzero(self._lowest > threshold, axis=0)
        rows = np.arange(len(steps))
        return self._beliefs[steps, rows], self._costs[steps, rows]


def run_traces(
    learner: Learner,
    traces: Sequence[Trace],
    rows: np.ndarray,
    n_steps: int,
) -> None:
    """Fill in ``traces`` side by side, working out each distinct state once."""
    simulator, policy = learner.simulator, learner.policy
    start = simulator.update(simulator.start(rows))
    lanes = [(trace, start, np.arange(len(rows))) for trace in traces]
    for trace in traces:
        trace.beliefs.append(start.belief.astype(np.float32))
        trace.costs.append(start.spent)
    needs_q = any(
        trace.rule != "fixed" or {"step", "ahead"} & set(trace.urge_kinds)
        for trace in traces
    )
    for step in range(n_steps + 1):
        joined = States.join([states for _, states, _ in lanes])
        first, copies = _distinct(joined, ordered=simulator.ordered)
        distinct = simulator.update(joined[first])
        values = learner.evaluate(distinct) if needs_q else None
        going, at = [], 0
        for trace, states, places in lanes:
            own, at = copies[at : at + len(states)], at + len(states)
            states.belief = distinct.belief[own]
            q = None if values is None else values[own]
            options = policy.options(states, trace.budget, trace.rule != "fixed")
            if step:
                _record(trace, states, places)
            urges = {kind: np.full(len(rows), -np.inf) for kind in trace.urge_kinds}
            for kind, urge in urges.items():
                urge[places] = policy.urge(kind, q, options, states, simulator.encoded)
            trace.urges.append(urges)
            able = np.flatnonzero(options.allowed.any(axis=1))
            if len(able) and step < n_steps:
                after = states[able]
                simulator.request(after, policy.choose(trace.rule, q, options)[able])
                going.append((trace, after, places[able]))
        lanes = going
        if not lanes:
            break


def _record(trace: Trace, states: States, places: np.ndarray) -> None:
    beliefs, costs = trace.beliefs[-1].copy(), trace.costs[-1].copy()
    beliefs[places], costs[places] = states.belief, states.spent
    if not trace.urge_kinds:  # with no stop to choose, only the end matters
        trace.beliefs.clear()
        trace.costs.clear()
    trace.beliefs.append(beliefs)
    trace.costs.append(costs)


def _distinct(states: States, ordered: bool) -> tuple[np.ndarray, np.ndarray]:
    marks = states.when if ordered else np.packbits(states.held, axis=1)
    blocks = [states.rows[:, None], marks]
    keys = np.hstack([np.ascontiguousarray(block).view(np.uint8) for block in blocks])
    keys = keys.view(f"V{keys.shape[1]}")[:, 0]
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return first, copies
