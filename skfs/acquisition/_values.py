"""Q-functions: from an observation to a value for each allowance and action."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from ._network import BATCH, Network, Trainer


class Samples(NamedTuple):
    """Targets for a few actions in each of ``n`` states."""

    observations: np.ndarray  # (n, n_inputs)
    scales: np.ndarray  # (n,): about how large the state's values can be
    actions: np.ndarray  # (n, n_probes), distinct within a state
    targets: np.ndarray  # (n, n_probes, n_allowances)
    valid: np.ndarray  # (n, n_probes)
    parts: np.ndarray  # (n,): the Q-function that must not learn from this state


class NetworkValues:
    """One network for all actions: a term for the state, plus each action's own.

    With ``gains`` the sum is a logarithm. Gains span orders of magnitude, and an
    error that is small beside the best would otherwise swamp all the rest.
    """

    def __init__(
        self,
        n_inputs: int,
        shape: tuple[int, int],
        width: int,
        gains: bool,
        rng: np.random.Generator,
    ) -> None:
        self.shape, self.gains = shape, gains
        self.network = Network(n_inputs, width, shape[0] * (shape[1] + 1), rng)
        self.trainer: Trainer | None = Trainer(self.network, rate=3e-3, decay=0.1)

    def predict(
        self, observations: np.ndarray, scales: np.ndarray, n_levels: int
    ) -> np.ndarray:
        """Give the values of all actions, for the first ``n_levels`` allowances."""
        outputs = self.network.predict(observations, n_levels * (self.shape[1] + 1))
        outputs = outputs.reshape(len(outputs), n_levels, -1)
        return self._values(outputs[:, :, :-1] + outputs[:, :, -1:], scales)

    def fit(self, samples: Samples, rows: np.ndarray, rng: np.random.Generator) -> None:
        """Go on learning from ``samples[rows]``."""
        assert self.trainer is not None
        n_steps = max(2 * len(rows) // BATCH, min(40, 2 + len(rows) // 20))
        state = np.arange(BATCH)[:, None]
        for batch in np.resize(rng.permutation(rows), (n_steps, BATCH)):
            outputs = self.trainer.forward(samples.observations[batch])
            outputs = outputs.reshape(BATCH, self.shape[0], -1)
            actions, valid = samples.actions[batch], samples.valid[batch, :, None]
            sums = outputs[state, :, actions] + outputs[:, None, :, -1]
            errors = self._values(sums, samples.scales[batch]) - samples.targets[batch]
            errors *= valid
            # Luck that a row brings to all its actions says nothing about which is
            # best, so most of it is taken out.
            shared = errors.sum(axis=1) / valid.sum(axis=1, dtype=np.float32)
            errors -= 0.8 * shared[:, None] * valid
            gradient = np.zeros_like(outputs)
            gradient[state, :, actions] = errors
            gradient[:, :, -1] = errors.sum(axis=1)
            self.trainer.backward(gradient.reshape(BATCH, -1))

    def _values(self, sums: np.ndarray, scales: np.ndarray) -> np.ndarray:
        if self.gains:
            np.exp(np.clip(sums, -25, 6, out=sums), out=sums)
            scales = 0.1 * scales
        sums *= scales[:, None, None].astype(sums.dtype)
        return sums

    def finish(self) -> None:
        """Drop what only training needs."""
        self.trainer = None


class RegressorValues:
    """A clone of the user's regressor per action, with the allowance as an input."""

    def __init__(self, regressor: Any, shape: tuple[int, int]) -> None:
        self.regressor, self.shape = regressor, shape
        self.models: list[Any] = [None] * shape[1]

    def predict(
        self, observations: np.ndarray, scales: np.ndarray, n_levels: int
    ) -> np.ndarray:
        n_rows = len(observations)
        levels = np.tile(np.arange(n_levels), n_rows)
        inputs = self._inputs(np.repeat(observations, n_levels, axis=0), levels)
        values = np.zeros((n_rows, n_levels, self.shape[1]))
        for action, model in enumerate(self.models):
            if model is not None:
                values[:, :, action] = model.predict(inputs).reshape(n_rows, n_levels)
        return values

    def fit(self, samples: Samples, rows: np.ndarray, rng: np.random.Generator) -> None:
        """Learn afresh; an action with too few samples keeps its last model."""
        rows = rng.permutation(rows)  # online learners are misled by sorted data
        for action in range(self.shape[1]):
            tried = (samples.actions[rows] == action) & samples.valid[rows]
            states, probes = np.nonzero(tried)
            if len(states) < 10:
                continue
            states = rows[states]
            levels = rng.integers(self.shape[0], size=len(states))
            self.models[action] = clone(self.regressor).fit(
                self._inputs(samples.observations[states], levels),
                samples.targets[states, probes, levels].astype(float),
            )

    def finish(self) -> None:
        self.regressor = None

    def _inputs(self, observations: np.ndarray, levels: np.ndarray) -> np.ndarray:
        if self.shape[0] == 1:
            return observations.astype(float)
        return np.column_stack([observations, levels / (self.shape[0] - 1)])


Values = NetworkValues | RegressorValues
