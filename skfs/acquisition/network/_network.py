"""A network on partial rows, which learns from whatever gradient it is given.

scikit-learn's cannot serve: it would multiply by all the absent cells, and most of a
Q-function's outputs have no target in any one sample.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...storage import record


class Batch(NamedTuple):
    """Inputs for ``n`` states: the held groups' part of ``encoded[rows]``, and more."""

    encoded: np.ndarray  # (n_rows, n_encoded), float32
    rows: np.ndarray  # (n,)
    held: np.ndarray  # (n, n_groups), bool
    extra: np.ndarray  # (n, n_extra), float32

    def take(self, which: Any) -> "Batch":
        return Batch(
            self.encoded, self.rows[which], self.held[which], self.extra[which]
        )

    @classmethod
    def join(cls, parts: "list[Batch]") -> "Batch":
        _, *fields = zip(*parts, strict=True)
        return cls(parts[0].encoded, *map(np.concatenate, fields))


@record("acquisition.Network")
@dataclass
class Network:
    """Two hidden layers of rectifiers, with all weights in one flat array.

    Attributes
    ----------
    spans : ndarray
        Where each group's inputs start, and the last one's end. ``[0]`` reads none.
    sizes : tuple
        The numbers of inputs, of units in each hidden layer, and of outputs.
    """

    spans: np.ndarray
    sizes: tuple[int, ...]
    weights: np.ndarray

    @classmethod
    def random(
        cls,
        spans: np.ndarray,
        n_extra: int,
        hidden: tuple[int, int],
        n_outputs: int,
        rng: np.random.Generator,
    ) -> "Network":
        """Give a network whose outputs start at zero."""
        sizes = (int(spans[-1]) + n_extra, *hidden, n_outputs)
        total = sum((rows + 1) * columns for rows, columns in pairwise(sizes))
        network = cls(spans, sizes, np.zeros(total, dtype=np.float32))
        for matrix in network.layers(network.weights)[:-1]:
            matrix[:-1] = rng.normal(0, np.sqrt(1.5 / len(matrix)), matrix[:-1].shape)
        return network

    def layers(self, flat: np.ndarray) -> list[np.ndarray]:
        """View a flat array as each layer's matrix, with its bias as the last row."""
        views, start = [], 0
        for rows, columns in pairwise(self.sizes):
            views.append(
                flat[start : start + (rows + 1) * columns].reshape(-1, columns)
            )
            start += views[-1].size
        return views

    def predict(self, batch: Batch, n_outputs: int | None = None) -> np.ndarray:
        """Give the first ``n_outputs``. A row's do not depend on the other rows."""
        from . import _kernels

        out = np.empty((len(batch.rows), n_outputs or self.sizes[-1]), np.float32)
        _kernels.forward(*self.arguments(batch), *self.layers(self.weights), out)
        return out

    def arguments(self, batch: Batch) -> tuple[np.ndarray, ...]:
        """Give the kernels' first arguments, always of the same types."""
        return (
            batch.encoded,
            np.ascontiguousarray(batch.rows, np.intp),
            np.ascontiguousarray(batch.held),
            self.spans,
            np.ascontiguousarray(batch.extra, np.float32),
        )


class Trainer:
    """Adam with decoupled weight decay. The network gets the weights' running mean."""

    def __init__(self, network: Network, rate: float, decay: float) -> None:
        self.network, self.rate, self.decay = network, rate, decay
        self.weights = network.weights.copy()
        self.gradient, self.momentum, self.energy = np.zeros(
            (3, len(self.weights)), dtype=np.float32
        )
        self.layers = network.layers(self.weights)
        self.slopes = network.layers(self.gradient)
        self.n_steps = 0

    def forward(self, batch: Batch) -> np.ndarray:
        """Give the outputs of the weights in training."""
        from . import _kernels

        self.inputs = self.network.arguments(batch)
        sums = np.empty((len(batch.rows), self.network.sizes[1]), dtype=np.float32)
        _kernels.first_layer(*self.inputs, self.layers[0], sums)
        self.activations = []
        for matrix in self.layers[1:]:
            self.activations.append(np.maximum(sums, 0, out=sums))
            sums = sums @ matrix[:-1]
            sums += matrix[-1]
        return sums

    def backward(self, errors: np.ndarray) -> None:
        """Fill ``gradient``, given the summed loss's gradient at the last outputs."""
        from . import _kernels

        errors = errors.astype(np.float32, copy=False)
        for depth in (2, 1):
            inputs, slope = self.activations[depth - 1], self.slopes[depth]
            np.matmul(inputs.T, errors, out=slope[:-1])
            np.einsum("ij->j", errors, out=slope[-1])
            errors = errors @ self.layers[depth][:-1].T
            errors *= inputs > 0
        self.slopes[0][:] = 0
        _kernels.add_first_gradient(*self.inputs, errors, self.slopes[0])

    def step(self, errors: np.ndarray) -> None:
        """Learn from the gradient at the last outputs."""
        from . import _kernels

        self.backward(errors)
        self.n_steps += 1
        unbias = (1 - 0.995**self.n_steps) ** 0.5 / (1 - 0.9**self.n_steps)
        share = max(0.01, 8 / (self.n_steps + 7))  # the mean covers the last eighth
        factors = self.rate * unbias, 1 - self.rate * self.decay, share
        _kernels.adam(
            self.weights,
            self.gradient,
            self.momentum,
            self.energy,
            self.network.weights,
            *map(np.float32, factors),
        )


def batches(
    n_samples: int, n_passes: int, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Give the positions in each batch. Few samples get extra passes, to be learned."""
    n_steps = max(n_passes * n_samples // size, min(40, 2 + n_samples // 20))
    return np.resize(rng.permutation(n_samples), (n_steps, min(size, n_samples)))


def bounded_exp(outputs: np.ndarray) -> np.ndarray:
    """Exponentiate, short of overflow and of slow subnormal numbers."""
    bounded = np.minimum(outputs, 6)
    return np.exp(np.maximum(bounded, -25, out=bounded), out=bounded)
