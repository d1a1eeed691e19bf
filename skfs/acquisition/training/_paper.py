"""Fitted Q iteration as Rückstieß, Osendorfer and van der Smagt (2011) have it.

An episode ends at the first right answer, which earns the reward, and each purchase
costs its price. With ``s'`` the state after buying ``a``, the return is::

    -cost(a) + (reward if s' is right else discount * max_b return(s', b))

``Q[0, a]`` is that return without the reward and the action's own cost. Nearly every
episode earns the reward in the end, so leaving it out keeps the targets small, and
starts the iteration from a sensible value.
"""

from typing import ClassVar

import numpy as np

from ..policy import FIXED_ORDER, PAPER_RETURN, Options, Policy, Rule, Simulator, States
from ._learner import Learner
from ._q_regression import NetworkFitter, Samples

# Its episodes are short and its targets noisy, so it gets more episodes and probes.
EPISODES, PROBES = (100, 5000), 16


class PaperFittedQ(Learner):
    """The first round is in random order, and the learned policy is always kept."""

    uses_order = False
    n_probes = PROBES
    exploring_rule: ClassVar[Rule] = PAPER_RETURN

    @property
    def n_allowances(self) -> int:
        return 0

    def rules(self, policy: Policy) -> list[Rule]:
        return [FIXED_ORDER if policy.q is None else PAPER_RETURN]

    def _n_episodes(self, n_rows: int) -> int:
        return int(np.clip(2 * n_rows, *EPISODES))

    def _network_fitter(self, policy: Policy, samples: Samples) -> NetworkFitter:
        return NetworkFitter(
            policy,
            samples,
            self.rng,
            hidden=(128, 128),
            rate=0.003,
            decay=0.1,
            logarithmic=False,
        )

    def _start(self, simulator: Simulator, policy: Policy, rows: np.ndarray) -> States:
        return simulator.start(rows)

    def _is_over(self, policy: Policy, states: States) -> np.ndarray:
        return policy.task.decide(states.belief)[0] == self.data.y[states.rows]

    def _preferences(
        self, policy: Policy, rule: Rule, q: np.ndarray, options: Options
    ) -> np.ndarray:
        scores = (
            0.0
            if policy.q is None
            else PAPER_RETURN.scores(q, options, policy.prices.allowances, policy.ranks)
        )
        return np.where(options.allowed, scores, -np.inf)

    def _targets(
        self,
        simulator: Simulator,
        policy: Policy,
        states: States,
        which: np.ndarray,
        actions: np.ndarray,
    ) -> np.ndarray:
        after = simulator.after(states, which, policy.prices.actions[actions])
        wrong, reward = ~self._is_over(policy, after), policy.prices.scaled(self.reward)
        after = after[wrong]
        options = self._options(policy, after)
        q = self._values(simulator, policy, after) * (policy.q is not None)
        returns = PAPER_RETURN.scores(
            q, options, policy.prices.allowances, policy.ranks
        )
        best = np.where(options.allowed, returns, -np.inf).max(axis=1)
        onward = np.where(np.isfinite(best), np.minimum(best, 0) + reward, 0)
        targets = np.zeros((len(which), 1))
        targets[wrong, 0] = self.settings.discount * onward - reward
        return targets
