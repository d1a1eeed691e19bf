"""Fitting a Q-function to targets."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...features import clone
from .._tuning import TUNING
from ..data import Encoder, TrainingSet, draw_rows
from ..network import Batch, Network, Trainer, batches
from ..policy import NetworkQ, Policy, RegressorQ
from ._effort import gain_decay, hidden_layers

# An action with fewer targets than this keeps its last regressor.
FEWEST_TARGETS = 10


class Samples(NamedTuple):
    """Targets for a few actions in each of ``n`` states."""

    observations: Batch
    scales: np.ndarray  # (n,): a typical gain in each state
    weights: np.ndarray  # (n,)
    actions: np.ndarray  # (n, n_probes), distinct within a state
    targets: np.ndarray  # (n, n_probes, n_allowances)
    valid: np.ndarray  # (n, n_probes)

    @classmethod
    def join(cls, parts: "list[Samples]") -> "Samples":
        observations, *fields = zip(*parts, strict=True)
        return cls(Batch.join(list(observations)), *map(np.concatenate, fields))


class NetworkFitter:
    """Trains one network on, round after round.

    The gradient at an action's sum is its value less its target. That is the squared
    error's for a linear link, and the Poisson deviance's for a logarithmic one.
    """

    def __init__(
        self,
        policy: Policy,
        samples: Samples,
        rng: np.random.Generator,
        *,
        hidden: tuple[int, int],
        rate: float,
        decay: float,
        logarithmic: bool,
    ) -> None:
        n_actions, n_extra = len(policy.ranks), samples.observations.extra.shape[1]
        n_outputs = len(policy.prices.allowances) * (n_actions + 1)
        network = Network.random(policy.spans, n_extra, hidden, n_outputs, rng)
        self.q = NetworkQ(network, n_actions, logarithmic)
        self.trainer = Trainer(network, rate, decay)

    def fit(self, samples: Samples, rng: np.random.Generator) -> NetworkQ:
        for batch in batches(len(samples.scales), 2, TUNING.batch_size // 2, rng):
            state = np.arange(len(batch))[:, None]
            outputs = self.trainer.forward(samples.observations.take(batch))
            outputs = outputs.reshape(len(batch), -1, self.q.n_actions + 1)
            actions, valid = samples.actions[batch], samples.valid[batch, :, None]
            sums = outputs[state, :, actions] + outputs[:, None, :, -1]
            errors = self.q.link(sums, samples.scales[batch]) - samples.targets[batch]
            errors *= valid * samples.weights[batch, None, None]
            gradient = np.zeros_like(outputs)
            gradient[state, :, actions] = errors
            gradient[:, :, -1] = errors.sum(axis=1)
            self.trainer.step(gradient.reshape(len(batch), -1))
        return self.q


def gain_fitter(
    data: TrainingSet, policy: Policy, samples: Samples, rng: np.random.Generator
) -> NetworkFitter:
    """Give a fitter of gains, with a network of the size that the data earn."""
    hidden, rate = hidden_layers(data), TUNING.q_learning_rate
    return NetworkFitter(
        policy,
        samples,
        rng,
        hidden=hidden,
        rate=rate,
        decay=gain_decay(data),
        logarithmic=True,
    )


class RegressorFitter:
    """Fits clones of the user's regressor afresh in each round."""

    def __init__(self, regressor: Any, policy: Policy, encoder: Encoder) -> None:
        columns = encoder.essentials()
        columns = columns[columns < policy.spans[-1]]
        models, n_allowances = [None] * len(policy.ranks), len(policy.prices.allowances)
        self.q = RegressorQ(models, n_allowances, columns, encoder.owners[columns])
        self.regressor = regressor

    def fit(self, samples: Samples, rng: np.random.Generator) -> RegressorQ:
        # The regressor may take no weights, and online ones are misled by sorted data.
        rows = draw_rows(samples.weights, len(samples.weights), rng)
        models = list(self.q.models)
        for action in range(len(models)):
            tried = (samples.actions[rows] == action) & samples.valid[rows]
            states, probes = np.nonzero(tried)
            if len(states) >= FEWEST_TARGETS:
                count = self.q.n_allowances
                levels = np.tile(np.arange(count), len(states))
                states, probes = rows[states].repeat(count), probes.repeat(count)
                models[action] = clone(self.regressor).fit(
                    self.q.table(samples.observations.take(states), levels),
                    samples.targets[states, probes, levels].astype(float),
                )
        self.q = replace(self.q, models=models)
        return self.q
