"""A quick stand-in for the estimator, used while the first policy is found.

The estimator should train on the masks that the policy will produce, and the policy
needs beliefs to learn from. A small network breaks that circle: it can follow the
policy round by round, where refitting the estimator each time would take too long.
It plays no part in prediction.
"""

import numpy as np

from ._cells import Cells
from ._masks import Masks
from ._network import BATCH, Network, Trainer
from ._policy import Policy
from ._simulator import Simulator
from ._tasks import Classification


class Scout:
    """One fold's network, from masked cells to a belief."""

    def __init__(
        self,
        simulator: Simulator,
        policy: Policy,
        rows: np.ndarray,
        width: int,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.encoded, self.rows = simulator.data, simulator.encoded, rows
        self.owners, self.seen = policy.encoder.owners, policy.seen
        n_inputs = len(self.owners) + len(self.seen)
        self.network = Network(n_inputs, width, len(self.data.task.prior), rng)
        self.trainer = Trainer(self.network, rate=3e-3, decay=0.1)
        self.classifies = isinstance(self.data.task, Classification)
        prior = self.data.task.prior.astype(np.float32)
        self.offset = np.log(prior + 1e-6) if self.classifies else prior

    def output(self, cells: Cells, rows: np.ndarray, when: np.ndarray) -> np.ndarray:
        return self.network.predict(self._inputs(rows, when != 0)) + self.offset

    def learn(self, masks: Masks, count: int, rng: np.random.Generator) -> None:
        """Train on about ``count`` masked rows."""
        n_steps = max(8, count // BATCH)
        rows, held = masks.draw(self.rows, n_steps * BATCH, rng)
        truth = self.data.truth[rows].astype(np.float32)
        for step in range(n_steps):
            batch = slice(step * BATCH, (step + 1) * BATCH)
            outputs = self.trainer.forward(self._inputs(rows[batch], held[batch]))
            outputs = outputs + self.offset
            if self.classifies:
                outputs = np.exp(outputs - outputs.max(axis=1, keepdims=True))
                outputs /= outputs.sum(axis=1, keepdims=True)
            self.trainer.backward(outputs - truth[batch])

    def _inputs(self, rows: np.ndarray, held: np.ndarray) -> np.ndarray:
        cells = self.encoded[rows] * held[:, self.owners]
        return np.concatenate([cells, held[:, self.seen]], axis=1, dtype=np.float32)
