"""The Q-functions, and the encoding of cells that they read."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .._pickling import record


@record("format 1 code")
@dataclass
class Code:
    """One column: one-hot over ``knots``, or, given ``ranks``, its rank."""

    start: int
    knots: np.ndarray
    ranks: np.ndarray | None
    flags_missing: bool

    @property
    def width(self) -> int:
        return (len(self.knots) if self.ranks is None else 1) + self.flags_missing

    def write(self, out: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
        missing = np.isnan(values)
        if self.ranks is None:
            stop = self.start + len(self.knots)
            out[rows, self.start : stop] = 1.5 * (values[:, None] == self.knots)
        else:
            ranks = np.interp(values, self.knots, self.ranks)
            out[rows, self.start] = np.where(missing, 0, ranks)
        if self.flags_missing:
            out[rows, self.start + self.width - 1] = missing


@record("format 1 encoder")
@dataclass
class Encoder:
    codes: dict[int, Code]
    owners: np.ndarray  # the group behind each encoded column

    def write(
        self, out: np.ndarray, rows: np.ndarray, column: int, values: np.ndarray
    ) -> None:
        """Encode one column's ``values`` into ``out[rows]``."""
        if column in self.codes:
            self.codes[column].write(out, rows, values)


@record("format 1 network")
@dataclass
class Network:
    """Layers of rectifiers, with all weights in one flat array."""

    sizes: tuple[int, ...]
    weights: np.ndarray

    def predict(self, inputs: np.ndarray, n_outputs: int) -> np.ndarray:
        start = 0
        for rows, columns in pairwise(self.sizes):
            block = self.weights[start:][: (rows + 1) * columns].reshape(-1, columns)
            start += block.size
            if start == len(self.weights):
                break
            inputs = np.maximum(inputs @ block[:-1] + block[-1], 0)
        return inputs @ block[:-1, :n_outputs] + block[-1, :n_outputs]


@record("format 1 network values")
@dataclass
class NetworkValues:
    """A term for the state plus each action's own; with ``gains``, a logarithm."""

    shape: tuple[int, int]
    gains: bool
    network: Network

    def predict(
        self, observations: np.ndarray, scales: np.ndarray, n_levels: int
    ) -> np.ndarray:
        """Give the values of all actions, for the first ``n_levels`` allowances."""
        outputs = self.network.predict(observations, n_levels * (self.shape[1] + 1))
        outputs = outputs.reshape(len(outputs), n_levels, -1)
        return self._values(outputs[:, :, :-1] + outputs[:, :, -1:], scales)

    def _values(self, sums: np.ndarray, scales: np.ndarray) -> np.ndarray:
        if self.gains:
            np.exp(np.clip(sums, -25, 6, out=sums), out=sums)
            scales = 0.1 * scales
        sums *= scales[:, None, None].astype(sums.dtype)
        return sums


@record("format 1 regressor values")
@dataclass
class RegressorValues:
    """A clone of the user's regressor per action, with the allowance as an input."""

    shape: tuple[int, int]
    models: list[Any]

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

    def _inputs(self, observations: np.ndarray, levels: np.ndarray) -> np.ndarray:
        if self.shape[0] == 1:
            return observations.astype(float)
        return np.column_stack([observations, levels / (self.shape[0] - 1)])
