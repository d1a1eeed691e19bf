"""Choosing several features at once, before any of their values is known.

``G(s, P, a)`` is the loss that action ``a`` is expected to remove in state ``s``,
beyond what the groups ``P`` will remove, which are ordered but not yet seen. A panel
grows greedily by ``G / cost``, so a feature that repeats another stays out.

A row has another round only if the one-at-a-time policy would go on. Then:

- The last round takes all that is worth its price, by the threshold.
- An earlier round starts with that policy's own purchase, which may look ahead, and
  adds those whose rate is above ``bar``. A higher bar leaves more to be chosen in the
  light of this round's answers.

The threshold therefore only cuts a row's path short, and one trace serves all limits.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...storage import record
from ..data import Inputs, Requirements
from ..network import Batch
from ._policy import CERTAIN, Policy
from ._q_functions import NetworkQ
from ._rollout import Decision, Stop
from ._rule import ONE_STEP
from ._simulator import Predictor
from ._states import DONE, States, purchase_order
from ._stopping import LEAST


class Addition(NamedTuple):
    """One more action for the panels of the rows at positions ``which``."""

    which: np.ndarray
    groups: np.ndarray
    rates: np.ndarray  # a little under the least log(G / cost) of the panel so far


@record("acquisition.Panels")
@dataclass(frozen=True, eq=False)
class Panels:
    """The rule for rounds.

    Attributes
    ----------
    gains : NetworkQ or None
        ``G``. Without it, gains are those of the fixed order.
    offset : float
        Puts a log rate on the scale of the stopping rule's continue score.
    bar : float
        The log rate that earns a place in a round before the last.
    """

    gains: NetworkQ | None
    max_rounds: int
    offset: float = 0.0
    bar: float = np.inf

    def decide(
        self,
        policy: Policy,
        threshold: float,
        inputs: Inputs,
        states: States,
        answerer: Predictor | None,
    ) -> tuple[Decision, np.ndarray]:
        """Give the decision, and the continue score of each of its requests."""
        rounds_left = self.max_rounds - states.rounds.astype(int)
        draft = Draft(policy, inputs, states, rounds_left)
        _, stop, situation = policy.propose(inputs, draft.within_reach(), answerer)
        out_of_reach = (stop == Stop.EXHAUSTED) & draft.too_deep.any(axis=1)
        stop[out_of_reach | ((rounds_left == 0) & (stop == 0))] = Stop.MAX_ROUNDS
        score = policy.running_score(situation, states.score)
        going = (stop == Stop.GOING) & (score > threshold)
        # A fixed subset has no answers to wait for.
        last = going & ((rounds_left == 1) | (policy.stop.measure == "place"))
        early = going & ~last

        which = np.flatnonzero(early)
        wanted = policy.prices.actions[situation.action[which]]
        draft.add(which, self._aims(draft, which, wanted), score[which])
        # A round before the last leaves the later ones their share of the budget.
        shares = (states.budget - states.spent) / np.maximum(rounds_left, 1)
        draft.planned.budget[early] = (states.spent + shares)[early]

        shifts = np.full(len(states), self.offset) + policy.tie_breaker(situation)
        growing = early & (self.bar < np.inf) | last
        for which, groups, rates in self.additions(draft, growing):
            own = np.minimum(score[which], rates + shifts[which]) - policy.jitter
            # Whether to start at all is left to the cost curve, as without rounds.
            own = np.where(draft.planned.held[which].any(axis=1), own, score[which])
            joins = np.where(last[which], own > threshold, rates > self.bar)
            growing[which[~joins]] = False
            which, groups, own = which[joins], groups[joins], own[joins]
            score[which] = np.where(last[which], own, score[which])
            draft.add(which, groups, score[which])

        groups, scores = draft.requests()
        stop[(stop == Stop.GOING) & (groups[:, 0] == DONE)] = Stop.LOW_GAIN
        return Decision(groups, stop, score), scores

    def additions(
        self, draft: "Draft", growing: np.ndarray, noise: Any = None
    ) -> Iterator[Addition]:
        """Offer each row's best addition, while the caller keeps it ``growing``."""
        policy = draft.policy
        rule = ONE_STEP if policy.rule.ahead else policy.rule
        importance = policy.task.importance(draft.states.belief)
        lowest = np.full(len(growing), np.inf)
        while len(which := np.flatnonzero(growing)):
            planned = draft.planned[which]
            options = policy.prices.options(planned)
            options.allowed[draft.too_deep[which]] = False
            gains = self.values(draft, which)
            scores = policy.rank(rule, gains, policy.modelled(planned, options))
            best = np.arange(len(which)), (noise or np.asarray)(scores).argmax(axis=1)
            costs = np.broadcast_to(options.divisors, scores.shape)[best]
            rates = gains[:, 0][best] * importance[which] / costs
            rates = np.log(np.maximum(rates, LEAST))
            if policy.stop.measure == "place":
                rates = -policy.ranks[best[1]]
            rates = np.minimum(lowest[which], np.where(costs <= 1e-4, CERTAIN, rates))
            # Without the penalty, equal rates would let several features in at once.
            rates = lowest[which] = rates - policy.step_penalty
            growing[which] = able = options.allowed.any(axis=1)
            yield Addition(
                which[able], policy.prices.actions[best[1]][able], rates[able]
            )

    def values(self, draft: "Draft", which: np.ndarray) -> np.ndarray:
        """Give ``G``, of shape (n, 1, n_actions)."""
        policy, scales = draft.policy, draft.scales[which]
        gains = (10 * scales[:, None, None] * policy.order_gains).astype(np.float32)
        if self.gains is not None:  # groups that were free in training come last
            learned = self.gains.predict(draft.observe(which), scales, 1)
            gains[:, :, : learned.shape[2]] = learned
        return gains

    def _aims(
        self, draft: "Draft", which: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Replace a prerequisite by what it is for, if that has the better rate.

        One at a time, the other prerequisites can wait. Here they must come with it.
        """
        prices = draft.policy.prices
        if not prices.requirements.direct or not len(which):
            return groups
        options, own = prices.options(draft.states[which]), groups[:, None]
        leads_to = own == prices.actions
        for group, chain in prices.requirements.chains.items():
            leads_to |= np.isin(own, chain) & (prices.actions == group)
        leads_to &= options.allowed & ~draft.too_deep[which]
        rates = self.values(draft, which)[:, 0] / options.divisors
        return prices.actions[np.where(leads_to, rates, -np.inf).argmax(axis=1)]


class Draft:
    """Panels in the making.

    Attributes
    ----------
    planned : States
        The rows as if they had bought their panels, and all that those require.
    too_deep : ndarray of shape (n, n_actions)
        The actions whose prerequisites would take more rounds than are left.
    """

    def __init__(
        self, policy: Policy, inputs: Inputs, states: States, rounds_left: np.ndarray
    ) -> None:
        self.policy, self.states = policy, states
        self.planned = states[np.arange(len(states))]
        self.seen, self.scales = (
            policy.observe(inputs, states),
            policy.scales(states.belief),
        )
        self.depths = _rounds_to_reach(policy.prices.requirements, states.held)
        depths = self.depths[:, policy.prices.actions]
        self.too_deep = depths > np.maximum(rounds_left, 1)[:, None]
        self.scores = np.zeros(states.when.shape)

    def within_reach(self) -> States:
        """Give the states, with the actions that are too deep ruled out."""
        states = self.states[np.arange(len(self.states))]
        states.asked[:, self.policy.prices.actions] |= self.too_deep
        return states

    def observe(self, which: np.ndarray) -> Batch:
        """Add to the policy's observation a flag for each group that is on order."""
        seen = self.seen.take(which)
        ordered = self.planned.held[which] & ~seen.held
        size = np.log1p(ordered.sum(axis=1, keepdims=True))
        extra = np.hstack([seen.extra, ordered, size], dtype=np.float32)
        return seen._replace(extra=extra)

    def add(self, which: np.ndarray, groups: np.ndarray, scores: Any = 0.0) -> None:
        """Plan to buy ``groups``, each after the prerequisites that it lacks."""
        prices, scores = self.policy.prices, np.broadcast_to(scores, which.shape)
        while len(which):
            steps = prices.requirements.first_steps(self.planned.held[which], groups)
            self.planned.buy(which, steps, prices.layout)
            self.scores[which, steps] = scores
            more = steps != groups
            which, groups, scores = which[more], groups[more], scores[more]

    def requests(self) -> tuple[np.ndarray, np.ndarray]:
        """Give what is planned and can be bought now, in order, and its scores."""
        now = (self.depths == 1) & ~self.states.held
        when = np.where(now, self.planned.when, 0)
        groups = np.full((len(when), max((when != 0).sum(axis=1).max(), 1)), DONE)
        order = purchase_order(when)
        groups[:, : order.shape[1]] = order
        return groups, np.take_along_axis(self.scores, groups, axis=1)


def _rounds_to_reach(requirements: Requirements, held: np.ndarray) -> np.ndarray:
    """Give the rounds that each group takes: 1 if its prerequisites are held."""
    depths = np.ones(held.shape, dtype=int)
    for group in requirements.with_prerequisites(requirements.direct):
        if needed := requirements.direct.get(group):
            depths[:, group] += (depths[:, needed] * ~held[:, needed]).max(axis=1)
    return depths
