"""A small neural network that learns from whatever gradient it is given.

scikit-learn's cannot: most of a Q-function's outputs have no target in any one
sample.
"""

from itertools import pairwise

import numpy as np

BATCH = 128


class Network:
    """Two hidden layers of rectifiers, with all weights in one flat array."""

    def __init__(
        self, n_inputs: int, width: int, n_outputs: int, rng: np.random.Generator
    ) -> None:
        self.sizes = (n_inputs, width, width, n_outputs)
        total = sum((rows + 1) * columns for rows, columns in pairwise(self.sizes))
        self.weights = np.zeros(total, dtype=np.float32)
        for matrix, _ in self.layers(self.weights)[:-1]:
            matrix[:] = rng.normal(0, np.sqrt(1.5 / len(matrix)), matrix.shape)

    def layers(self, flat: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """View a flat array as each layer's matrix and bias."""
        views, start = [], 0
        for rows, columns in pairwise(self.sizes):
            block = flat[start : start + (rows + 1) * columns].reshape(-1, columns)
            views.append((block[:-1], block[-1]))
            start += block.size
        return views

    def predict(self, inputs: np.ndarray, n_outputs: int | None = None) -> np.ndarray:
        """Give the first ``n_outputs``, computed in the precision of ``inputs``."""
        *hidden, (matrix, bias) = self.layers(self.weights)
        last = (matrix[:, :n_outputs], bias[:n_outputs])
        return _forward([*hidden, last], inputs)[-1]


def _forward(
    layers: list[tuple[np.ndarray, np.ndarray]], inputs: np.ndarray
) -> list[np.ndarray]:
    activations = [inputs]
    for depth, (matrix, bias) in enumerate(layers, 1):
        outputs = activations[-1] @ matrix
        outputs += bias
        if depth < len(layers):
            np.maximum(outputs, 0, out=outputs)
        activations.append(outputs)
    return activations


class Trainer:
    """Adam with weight decay. The network gets a running average of the weights."""

    def __init__(self, network: Network, rate: float, decay: float) -> None:
        self.network, self.rate, self.decay = network, rate, decay
        self.weights = network.weights.copy()
        self.gradient, self.momentum, self.energy, self.work = np.zeros(
            (4, len(self.weights)), dtype=np.float32
        )
        self.layers = network.layers(self.weights)
        self.slopes = network.layers(self.gradient)
        self.n_steps = 0

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        self.activations = _forward(self.layers, inputs)
        return self.activations[-1]

    def backward(self, error: np.ndarray) -> None:
        """Take a step, given the loss's gradient at the last outputs."""
        for depth in reversed(range(len(self.layers))):
            inputs, (matrix, bias) = self.activations[depth], self.slopes[depth]
            np.matmul(inputs.T, error, out=matrix)
            error.sum(axis=0, out=bias)
            if depth:
                error = error @ self.layers[depth][0].T
                error *= inputs > 0
        self._step()

    def _step(self) -> None:
        self.n_steps += 1
        gradient, work = self.gradient, self.work
        gradient += 1e-12  # keeps idle weights' averages clear of slow subnormals
        self.momentum *= 0.9
        self.momentum += gradient
        self.energy *= 0.995
        self.energy += np.square(gradient, out=work)
        np.sqrt(self.energy, out=work)
        work += 1e-2
        np.divide(self.momentum, work, out=work)
        unbias = ((1 - 0.995**self.n_steps) / 0.005) ** 0.5 / (1 - 0.9**self.n_steps)
        work *= 0.1 * self.rate * unbias
        self.weights -= work
        if self.n_steps % 4 == 0:
            self.weights *= 1 - 4 * self.rate * self.decay
            share = max(0.02, 24 / (self.n_steps + 20))
            self.network.weights += share * (self.weights - self.network.weights)
