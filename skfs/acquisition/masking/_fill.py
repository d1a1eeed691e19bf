"""One model, trained on whole rows or frozen, that gets stand-ins for absent cells."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from ..._persistence import record
from ...features import clone
from ..data import Classification, Inputs, Task, TrainingSet
from ..policy import Predictor, States, purchase_order
from ._base import Masking
from ._masks import Masks
from ._models import FLOOR, Masker, Model, fit_model, has_memory
from ._predictors import Predictors, calibrate, gather, whole_or_partial


@record("acquisition.Filled")
@dataclass(frozen=True, eq=False)
class Filled:
    """``offset`` has the class weights, for a model that was not fitted with them."""

    task: Task
    masker: Masker
    model: Model
    columns: np.ndarray
    floor: float = FLOOR
    offset: Any = 0.0

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        table = self.masker.table(inputs.cells, states.rows, states.held, self.columns)
        table, final = self.model.prepare(table), self.model.final
        if has_memory(final) and isinstance(self.task, Classification):
            proba = final.predict_proba_sequence(table, purchase_order(states.when))
            return self.task.log_proba(proba, final.classes_, self.floor) + self.offset
        return self.task.output(final, table, self.floor) + self.offset


def fit_on_whole_rows(
    estimator: Any,
    data: TrainingSet,
    masker: Masker,
    columns: np.ndarray,
    rows: np.ndarray,
) -> Filled:
    show = partial(masker.table, held=None, columns=columns)
    model = fit_model(clone(estimator), data, rows, data.weights[rows], show)
    return Filled(data.task, masker, model, columns)


class Fill(Masking):
    """Fits once per fold and once on all rows; a frozen model not at all."""

    learns_from_masks = False

    def preview(self, masks: Masks, rng: np.random.Generator) -> Predictor:
        return self.fit(masks, rng, folds=True).held_out

    def fit(self, masks: Masks, rng: np.random.Generator, *, folds: bool) -> Predictors:
        data, estimator = self.data, self.setup.estimator
        *by_fold, final = self._models
        as_it_is = gather(data, final, by_fold, None)
        frozen = isinstance(estimator, FrozenEstimator)
        speaks = hasattr(estimator, "predict_proba") or has_memory(estimator)
        if frozen and speaks and self.setup.verbatim:
            return as_it_is._replace(familiarity=0.0)
        if self.setup.verbatim:  # a temperature alone changes no decision
            calibration = calibrate(by_fold, self.inputs, masks, rng, biased=False)
        else:  # each stand-in misleads in its own way, so each gets its own terms
            groups = np.append(masks.order, data.opening)
            calibration = calibrate(by_fold, self.inputs, masks, rng, groups=groups)
        fitted = gather(data, final, by_fold, calibration)
        decides = data.task.in_money or data.task.min_recall is not None
        if frozen and speaks and not decides:
            fitted = whole_or_partial(masks, fitted, as_it_is)
        return fitted._replace(familiarity=float(not frozen))

    @cached_property
    def _models(self) -> list[Filled]:
        """One for each fold, and last the one for all rows."""
        data, setup, task = self.data, self.setup, self.data.task
        masker = setup.masker(data, "typical" if setup.fill == "auto" else setup.fill)
        columns = np.arange(data.layout.n_columns)
        if isinstance(setup.estimator, FrozenEstimator):
            weights = task.class_weights if isinstance(task, Classification) else 1.0
            tilt = np.log(weights + 1e-300)
            floor = 1e-300 if setup.verbatim else 1e-9
            model = Model(None, setup.estimator)
            return [Filled(task, masker, model, columns, floor, tilt)] * 2
        return [
            fit_on_whole_rows(setup.estimator, data, masker, columns, rows)
            for rows in [*(train for train, _ in data.folds), data.usable]
        ]
