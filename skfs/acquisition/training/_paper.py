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

from .._tuning import TUNING
from ..policy import (
    BuyRule,
    FixedOrder,
    Options,
    PaperReturn,
    Policy,
    Simulator,
    States,
)
from ._learner import Learner
from ._q_regression import NetworkFitter, Samples


class PaperFittedQ(Learner):
    """The first round is in random order, and the learned policy is always kept."""

    uses_order = False
    n_probes = TUNING.paper_probes
    exploring_rule: ClassVar[BuyRule] = PaperReturn()

    @property
    def n_allowances(self) -> int:
        return 0

    def contenders(self, policy: Policy) -> list[list[BuyRule]]:
        return [[FixedOrder() if policy.q is None else PaperReturn()]]

    def _n_episodes(self, n_rows: int) -> int:
        return int(np.clip(2 * n_rows, *TUNING.paper_episodes))

    def _network_fitter(self, policy: Policy, samples: Samples) -> NetworkFitter:
        return NetworkFitter(
            policy,
            samples,
            self.rng,
            hidden=TUNING.paper_layers,
            rate=TUNING.paper_learning_rate,
            decay=min(TUNING.q_decay),
            batch_size=TUNING.q_batch_size,
            logarithmic=False,
        )

    def _start(self, simulator: Simulator, policy: Policy, rows: np.ndarray) -> States:
        return simulator.start(rows)

    def _is_over(self, policy: Policy, states: States) -> np.ndarray:
        return policy.task.decide(states.belief)[0] == self.data.y[states.rows]

    def _preferences(
        self, policy: Policy, states: States, q: np.ndarray, options: Options
    ) -> np.ndarray:
        scores = 0.0 if policy.q is None else PaperReturn().rank(q, options, policy)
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
        returns = PaperReturn().rank(q, options, policy)
        best = np.where(options.allowed, returns, -np.inf).max(axis=1)
        onward = np.where(np.isfinite(best), np.minimum(best, 0) + reward, 0)
        targets = np.zeros((len(which), 1))
        targets[wrong, 0] = self.settings.discount * onward - reward
        return targets
