"""Small masked networks that stand in for the estimator while the policy is learned.

The estimator should train on the masks that the policy will produce, and the policy
needs beliefs to learn from. Networks break that circle: they follow the policy round
by round, and answer in microseconds.
"""

from dataclasses import dataclass

import numpy as np

from ..._persistence import record
from .._tuning import TUNING
from ..data import Classification, Inputs, TrainingSet
from ..network import Batch, Network, Trainer
from ..policy import States
from ._masks import Masks
from ._predictors import Predictors, calibrate, gather


@record("acquisition.Networks")
@dataclass(frozen=True, eq=False)
class Networks:
    """The mean output of some networks, plus an offset."""

    networks: list[Network]
    offset: np.ndarray

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        batch = _batch(inputs, states.rows, inputs.known(states))
        total = sum(network.predict(batch).astype(float) for network in self.networks)
        return total / len(self.networks) + self.offset


class PlanningNetworks:
    """One network per fold, from masked cells to a belief. New rows get their mean."""

    def __init__(
        self,
        data: TrainingSet,
        inputs: Inputs,
        spans: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.inputs, prior = data, inputs, data.task.prior
        self.trainers = [
            Trainer(
                Network.random(spans, 0, TUNING.belief_layers, len(prior), rng),
                TUNING.learning_rate,
                TUNING.weight_decay,
            )
            for _ in data.folds
        ]
        # Outputs start at the prior. Leaving the boost out again weighs classes back.
        classifies = isinstance(data.task, Classification)
        self.offset = np.log(prior + 1e-9) if classifies else prior
        self.boosted = (self.offset + np.log(data.boost)).astype(np.float32)

    def learn(
        self, masks: Masks, n_passes: float, rng: np.random.Generator
    ) -> Predictors:
        """Train on, and give the calibrated result, which later training changes."""
        data, size = self.data, TUNING.batch_size
        least, most = TUNING.pass_rows
        for trainer, (train, _) in zip(self.trainers, data.folds, strict=True):
            per_pass = np.clip(len(train), min(least, 4 * len(train)), most)
            n_steps = max(4, int(n_passes * per_pass / size))
            rows, held = masks.draw(train, n_steps * size, rng)
            batch = _batch(self.inputs, rows, held)
            truth = data.truth[rows].astype(np.float32)
            for at in range(0, len(rows), size):
                own = slice(at, at + size)
                output = trainer.forward(batch.take(own)) + self.boosted
                trainer.step(data.task.error(output, truth[own], TUNING.huber))
        networks = [trainer.network for trainer in self.trainers]
        folds = [Networks([network], self.offset) for network in networks]
        limit = TUNING.network_calibration_rows
        calibration = None
        if isinstance(data.task, Classification):
            calibration = calibrate(folds, self.inputs, masks, rng, limit=limit)
        predictors = gather(data, Networks(networks, self.offset), folds, calibration)
        known = np.mean([np.isin(data.held_out, train) for train, _ in data.folds])
        return predictors._replace(familiarity=float(known))


def _batch(inputs: Inputs, rows: np.ndarray, held: np.ndarray) -> Batch:
    return Batch(inputs.encoded, rows, held, np.empty((len(rows), 0), np.float32))
