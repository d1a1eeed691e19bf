"""Purchases played out on training rows, with beliefs from models that skip them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ._beliefs import Predictor, outputs_of
from ._states import GIVEN, States
from ._tasks import Classification
from ._training_set import TrainingSet


@dataclass
class Simulator:
    """The environment: one predictor per fold, which may be swapped for others."""

    data: TrainingSet
    encoded: np.ndarray
    ordered: bool  # whether beliefs depend on the order of purchases
    predictors: Sequence[Predictor] = ()
    calibration: np.ndarray | None = None
    fold_of_row: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.fold_of_row = np.zeros(len(self.data.y), dtype=np.intp)
        for fold, (_, test) in enumerate(self.data.folds):
            self.fold_of_row[test] = fold

    def start(self, rows: np.ndarray) -> States:
        """Give rows their opening groups. Beliefs wait for ``update``."""
        data = self.data
        states = States.empty(rows, data.layout.n_groups, data.task.prior)
        states.asked[:, data.opening] = True
        states.when[states.asked & data.available[rows]] = GIVEN
        return states

    def request(self, states: States, groups: np.ndarray) -> None:
        """Buy one group per row where it is to be had. Beliefs wait for ``update``."""
        states.asked[np.arange(len(states)), groups] = True
        served = np.flatnonzero(self.data.available[states.rows, groups])
        states.buy(served, groups[served], self.data.layout)

    def update(self, states: States) -> States:
        states.belief = self.beliefs(states.rows, states.when)
        return states

    def beliefs(self, rows: np.ndarray, when: np.ndarray) -> np.ndarray:
        task, sizes = self.data.task, np.count_nonzero(when, axis=1)
        beliefs = np.tile(task.prior, (len(rows), 1))
        some = sizes > 0
        if some.any():
            outputs = self._outputs(rows[some], when[some])
            beliefs[some] = task.belief(outputs, sizes[some], self.calibration)
        return beliefs

    def calibrate(self, rows: np.ndarray, held: np.ndarray) -> None:
        """Make probabilities honest on these held-out states."""
        task, some = self.data.task, held.any(axis=1)
        if isinstance(task, Classification) and some.any():
            rows, held = rows[some], held[some]
            outputs = self._outputs(rows, held.astype(np.int16))
            truth = self.data.truth[rows]
            self.calibration = task.calibrate(outputs, held.sum(axis=1), truth)

    def _outputs(self, rows: np.ndarray, when: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(rows), len(self.data.task.prior)))
        folds = self.fold_of_row[rows] % len(self.predictors)
        for fold in np.unique(folds):
            own, predictor = folds == fold, self.predictors[fold]
            outputs[own] = outputs_of(predictor, self.data.cells, rows[own], when[own])
        return outputs
