"""One model, trained on whole rows or frozen, that gets stand-ins for absent cells."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import assert_all_finite

from ...features import clone
from ...storage import record
from ..data import Classification, Inputs, Task, TrainingSet
from ..policy import Predictor, States, purchase_order
from ._base import Masking
from ._calibration import no_groups
from ._masks import Masks
from ._models import FLOOR, Masker, Model, fit_model, has_memory
from ._predictors import Predictors, calibrate, gather, with_whole


@record("acquisition.Filled")
@dataclass(frozen=True, eq=False)
class Filled:
    """``offset`` has the class weights, for a model that was not fitted with them.

    The columns in ``gaps`` are shown as missing once they were asked for in vain.
    """

    task: Task
    masker: Masker
    model: Model
    columns: np.ndarray
    floor: float = FLOOR
    offset: Any = 0.0
    gaps: np.ndarray = field(default_factory=no_groups)

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        values = self.masker.values(
            inputs.cells, states.rows, states.held, self.columns
        )
        if len(self.gaps):
            in_vain = (states.asked & ~states.held)[:, self.masker.owners]
            values[:, self.gaps] = np.where(in_vain, np.nan, values)[:, self.gaps]
        table = self.masker.show(inputs.cells, values, self.columns)
        table, final = self.model.prepare(table), self.model.final
        if has_memory(final) and isinstance(self.task, Classification):
            proba = final.predict_proba_sequence(table, purchase_order(states.when))
            return self.task.log_proba(proba, final.classes_, self.floor) + self.offset
        return self.model.output(self.task, table, self.floor) + self.offset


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
        return self.fit(masks, rng).held_out

    def fit(self, masks: Masks, rng: np.random.Generator) -> Predictors:
        data, estimator = self.data, self.setup.estimator
        *by_fold, final = self._models
        as_it_is = gather(data, final, by_fold, None)
        frozen = isinstance(estimator, FrozenEstimator)
        speaks = hasattr(estimator, "predict_proba") or has_memory(estimator)
        if frozen and speaks and self.setup.uncalibrated:
            return as_it_is._replace(in_sample_share=0.0)
        on_folds = partial(calibrate, by_fold, self.inputs, masks, rng)
        if self.setup.uncalibrated:  # a temperature alone changes no decision
            calibration = on_folds(biased=False)
        elif len(final.gaps) and not isinstance(data.task, Classification):
            calibration = on_folds()  # the model has made its own use of the gaps
        else:  # each stand-in misleads in its own way, so each gets its own terms
            calibration = on_folds(groups=masks.groups, gaps=data.informative_gaps)
        fitted = gather(data, final, by_fold, calibration)
        decides = data.task.in_money or data.task.min_recall is not None
        if frozen and speaks and not decides:
            fitted = with_whole(masks, fitted, as_it_is)
        return fitted._replace(in_sample_share=float(not frozen))

    @cached_property
    def _models(self) -> list[Filled]:
        """One for each fold, and last the one for all rows."""
        data, setup = self.data, self.setup
        gappy = np.isnan(data.cells.values[data.usable]).any(axis=0)
        if setup.fill == "auto" and gappy.any():
            # No tag tells whether a pipeline takes NaN in these columns, so try.
            with suppress(ValueError, TypeError):
                return self._fit_models(setup.masker(data, "typical", gappy), gappy)
        masker = setup.masker(data, "typical" if setup.fill == "auto" else setup.fill)
        return self._fit_models(masker, np.zeros_like(gappy))

    def _fit_models(self, masker: Masker, gappy: np.ndarray) -> list[Filled]:
        data, setup, task = self.data, self.setup, self.data.task
        columns = np.arange(data.layout.n_columns)
        if isinstance(setup.estimator, FrozenEstimator):
            weights = task.class_weights if isinstance(task, Classification) else 1.0
            tilt = np.log(weights + 1e-300)
            floor = 1e-300 if setup.uncalibrated else 1e-9
            model = Model(None, setup.estimator)
            models = [Filled(task, masker, model, columns, floor, tilt)] * 2
        else:
            models = [
                fit_on_whole_rows(setup.estimator, data, masker, columns, rows)
                for rows in [*(train for train, _ in data.folds), data.usable]
            ]
        if not gappy.any():
            return models
        gaps = np.flatnonzero(gappy & masker.keeps_nan)
        models = [replace(model, gaps=gaps) for model in models]
        rows = np.unique(np.isnan(data.cells.values[:, gappy]).argmax(axis=0))
        states = States.empty(rows, data.layout.n_groups, task.prior)
        states.when[:] = states.asked[:] = True
        for filled in models:
            assert_all_finite(filled.output(self.inputs, states) - filled.offset)
        return models
