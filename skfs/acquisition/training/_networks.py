"""Small masked networks that stand in for the estimator while the policy is learned.

The estimator should train on the masks that the policy will produce, and the policy
needs beliefs to learn from. Networks break that circle: they do as well on masks near
a fixed order as on the policy's own, and answer in microseconds.
"""

import numpy as np

from .._tuning import TUNING
from ..data import Classification, Inputs, TrainingSet
from ..masking import Masks, Networks, Predictors, calibrate, gather
from ..network import Batch, Network, Trainer
from ._effort import hidden_layers


class PlanningNetworks:
    """One network per fold, from masked cells to a belief. New rows get their mean."""

    def __init__(
        self,
        data: TrainingSet,
        inputs: Inputs,
        spans: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.inputs, self.rng, prior = data, inputs, rng, data.task.prior
        self.trainers = [
            Trainer(
                Network.random(spans, 0, hidden_layers(data), len(prior), rng),
                TUNING.learning_rate,
                TUNING.weight_decay * min(4000 / len(train), 1),
            )
            for train, _ in data.folds
        ]
        # Outputs start at the prior. Leaving the boost out again weighs classes back.
        classifies = isinstance(data.task, Classification)
        self.offset = np.log(prior + 1e-9) if classifies else prior
        self.boosted = (self.offset + np.log(data.boost)).astype(np.float32)

    def learn(self, masks: Masks, share: float) -> Predictors:
        """Do this share of the training. Later training changes the result too."""
        data, size, rng = self.data, TUNING.batch_size, self.rng
        for trainer, (train, _) in zip(self.trainers, data.folds, strict=True):
            per_pass = max(len(train), min(600, 4 * len(train)))
            per_pass = min(
                per_pass, (4000 * min(per_pass, 100_000)) ** 0.5 * 3 / len(data.folds)
            )
            n_steps = max(4, int(share * TUNING.passes * per_pass / size))
            rows, held = masks.draw(train, n_steps * size, rng)
            batch = Batch(
                self.inputs.encoded, rows, held, np.empty((len(rows), 0), np.float32)
            )
            truth = data.truth[rows].astype(np.float32)
            for at in range(0, len(rows), size):
                own = slice(at, at + size)
                output = trainer.forward(batch.take(own)) + self.boosted
                trainer.step(data.task.error(output, truth[own], TUNING.huber))
        networks = [trainer.network for trainer in self.trainers]
        folds = [Networks([network], self.offset) for network in networks]
        calibration = None
        if isinstance(data.task, Classification):
            calibration = calibrate(
                folds, self.inputs, masks, rng, limit=TUNING.sample_rows
            )
        predictors = gather(data, Networks(networks, self.offset), folds, calibration)
        known = np.mean([np.isin(data.held_out, train) for train, _ in data.folds])
        return predictors._replace(in_sample_share=float(known))
