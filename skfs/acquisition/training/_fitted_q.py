"""Fitted Q iteration on the gains of purchases.

With ``s'`` the state after buying ``a`` in ``s``, the target of ``Q[k, a]`` is::

    gain(s, s') + discount * max_b Q(s')[k', b]

where ``b`` ranges over the actions that allowance ``k`` can pay for, and ``k'`` is the
largest allowance that is then left. Allowance 0 pays for nothing, so ``Q[0]`` is the
purchase's own gain.
"""

from typing import ClassVar

import numpy as np

from .._tuning import TUNING
from ..data import gain
from ..policy import (
    FIXED_ORDER,
    GUIDED,
    LOOK_AHEAD,
    ONE_STEP,
    SLACK,
    USE_BUDGET,
    Options,
    Policy,
    Rule,
    Simulator,
    States,
)
from ._learner import Learner
from ._q_regression import NetworkFitter, Samples, gain_fitter


class FittedQ(Learner):
    """Episodes vary in budget, length and start, to cover any later limit or price."""

    uses_order = True
    n_probes = TUNING.probes
    exploring_rule: ClassVar[Rule] = LOOK_AHEAD

    @property
    def n_allowances(self) -> int:
        return TUNING.max_allowances if self.settings.discount else 0

    def rules(self, policy: Policy) -> list[Rule]:
        if policy.q is None:
            return [FIXED_ORDER]
        return [FIXED_ORDER, GUIDED, ONE_STEP, LOOK_AHEAD][
            : 3 + (len(policy.prices.allowances) > 1)
        ]

    def _n_episodes(self, n_rows: int) -> int:
        least, most = TUNING.episodes
        return int(
            np.clip(TUNING.episodes_per_row * n_rows, min(least, 2 * n_rows), most)
        )

    def _network_fitter(self, policy: Policy, samples: Samples) -> NetworkFitter:
        return gain_fitter(self.data, policy, samples, self.rng)

    def _start(self, simulator: Simulator, policy: Policy, rows: np.ndarray) -> States:
        prices, rng, count = policy.prices, self.rng, len(rows)
        span = prices.unit * (TUNING.max_allowances + 1)
        budgets = prices.alone.min() + span * rng.random(count)
        budgets[rng.random(count) >= TUNING.budgeted_share] = np.inf
        states = simulator.start(rows, budgets)
        deprived = np.flatnonzero(rng.random(count) < TUNING.deprived_share)
        places = np.minimum(rng.geometric(0.4, len(deprived)), len(policy.ranks)) - 1
        groups = policy.order[places]
        # Marking a group with informative gaps as asked for would show its value.
        states.asked[deprived, groups] |= ~np.isin(
            groups, np.flatnonzero(self.data.informative_gaps)
        )
        return states

    def _is_over(self, policy: Policy, states: States) -> np.ndarray:
        shortest, longest = TUNING.episode_lengths
        depth = np.clip(states.rounds, shortest, longest).astype(float)
        # The chance of ending here that makes lengths log-uniform.
        hazard = np.log((depth + 1) / depth) / np.log((longest + 1) / depth)
        ends = (states.rounds >= shortest) & (self.rng.random(len(states)) < hazard)
        low, high = np.log(TUNING.settled)
        settled = np.exp(self.rng.uniform(low, high, len(states)))
        return ends | (policy.task.uncertainty(states.belief) < settled)

    def _preferences(
        self, policy: Policy, rule: Rule, q: np.ndarray, options: Options
    ) -> np.ndarray:
        if policy.q is None:
            by_rank = -np.log(policy.ranks + 2) / 3
            return np.where(options.allowed, by_rank, -np.inf)
        scores, limited = np.empty(options.allowed.shape), np.isfinite(options.left)
        for used, own in (USE_BUDGET, limited), (rule, ~limited):
            scores[own] = used.scores(
                q[own], options.take(own), policy.prices.allowances, policy.ranks
            )
        scores[~options.allowed] = -np.inf
        scores -= scores.max(axis=1, keepdims=True)
        # Gains shrink by orders of magnitude along an episode; their spread is the
        # only scale that suits every step.
        spread = -np.mean(scores, axis=1, where=options.allowed, keepdims=True)
        return scores / (spread + 1e-12)

    def _targets(
        self,
        simulator: Simulator,
        policy: Policy,
        states: States,
        which: np.ndarray,
        actions: np.ndarray,
    ) -> np.ndarray:
        groups = policy.prices.actions[actions]
        after = simulator.after(states, which, groups)
        before, truth = states.belief[which], self.data.truth[after.rows]
        gains = gain(policy.task.loss, before, after.belief, truth, self.trust)
        limit = TUNING.max_gain / self._weights(after)
        gains = np.clip(gains, -limit, limit) / self.data.paid_share[groups]
        targets = np.tile(gains[:, None], len(policy.prices.allowances))
        if policy.q is not None and targets.shape[1] > 1:
            onward = self._next_values(simulator, policy, after)
            targets += self.settings.discount * onward
        return targets

    def _next_values(
        self, simulator: Simulator, policy: Policy, states: States
    ) -> np.ndarray:
        """Give the most that each allowance can still gain."""
        allowances = policy.prices.allowances
        q = self._values(simulator, policy, states)
        options = self._options(policy, states, limited=False)
        values = np.zeros((len(states), len(allowances)))
        rows, columns = np.arange(len(states))[:, None], np.arange(q.shape[2])
        for level, allowance in enumerate(allowances[1:], 1):
            rest = np.searchsorted(allowances, allowance - options.costs + SLACK) - 1
            if rest.min() == rest.max():
                onward = q[:, rest[0, 0]]
            else:
                onward = (
                    q[:, rest[0], columns] if len(rest) == 1 else q[rows, rest, columns]
                )
            values[:, level] = (onward * (options.allowed & (rest >= 0))).max(axis=1)
        return np.maximum(values, 0)
