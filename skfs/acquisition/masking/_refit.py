"""Fitting the estimator once per subset, for a bounded number of subsets."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from ...features import (
    NarrowingError,
    clone,
    family,
    is_quick,
    needs_narrowing,
    nested_estimators,
    sklearn_name,
    split_pipeline,
)
from ..data import Classification, Inputs, TrainingSet
from ..policy import Predictor, States
from ._base import Masking
from ._imputer import MAX_CELLS, Imputer, fit_imputer
from ._masks import Masks, distinct_rows
from ._models import Masker, Model, Setup, constant_model, fit_model
from ._predictors import ByFold, Calibrated, MaskedModel, Predictors, calibrate, gather
from ._shared_steps import Prepared, prepare, remembering
from ._subsets import BeyondShortlist, Supersets

# Subsets beyond the fixed ones that get a model, for quick and slow estimators.
QUICK_SUBSETS, SLOW_SUBSETS = 200, 30
# Draws of a row's absent cells, likewise. Each costs a prediction.
QUICK_DRAWS, SLOW_DRAWS = 16, 8
# One opposite pair gives a linear model's mean. A classifier needs the spread too.
LINEAR_DRAWS = 6
# Rows for a fold's models, of which there can be hundreds.
MAX_FOLD_ROWS = 20_000


class Sample(NamedTuple):
    """Rows to fit on, with what all subsets' models share."""

    rows: np.ndarray
    weights: np.ndarray
    prepared: Prepared | None
    columns: np.ndarray
    imputer: Imputer | None


class Refit(Masking):
    """Keeps each subset's fold models, so that the order's search is not lost.

    Given ``masker``, it fits plain models beside another masking, and imputes nothing.
    """

    def __init__(
        self,
        setup: Setup,
        data: TrainingSet,
        inputs: Inputs,
        masker: Masker | None = None,
    ) -> None:
        super().__init__(setup, data, inputs)
        estimator, self.imputes = setup.estimator, masker is None
        fill = "nan" if get_tags(estimator).input_tags.allow_nan else "typical"
        self.masker = masker or setup.masker(
            data, fill if setup.fill == "auto" else setup.fill
        )
        bare = sklearn_name(estimator) and len(nested_estimators(estimator)) == 1
        if bare and not (
            needs_narrowing(estimator) or setup.narrow or data.cells.levels
        ):
            self.masker = replace(self.masker, arrays=True)
        # Shared steps see stand-ins outside a subset too, so those must suit any step.
        self.may_share = self.imputes and setup.fill == "auto" and fill == "typical"
        self.fold_models: dict[bytes, list[Model]] = {}
        self.fold_samples: list[Sample] = []

    def preview(self, masks: Masks, rng: np.random.Generator) -> Predictor:
        return _OnDemand(self, masks)

    def fit(self, masks: Masks, rng: np.random.Generator) -> Predictors:
        data, subsets = self.data, self._choose(masks)
        by_fold = self.by_fold(subsets, masks)
        final = self.on_rows(subsets, data.usable)
        calibration = calibrate(
            by_fold, self.inputs, masks, rng, gaps=data.informative_gaps
        )
        fitted = gather(data, extended(final, self, masks, rng), by_fold, calibration)
        return fitted._replace(subsets=subsets)

    def by_fold(self, subsets: np.ndarray, masks: Masks) -> list[Supersets]:
        """Give each fold's models for these subsets, fitting those that are new."""
        data, known = self.data, self.fold_models
        new = [subset for subset in subsets if subset.tobytes() not in known]
        if not self.fold_samples:
            rng = np.random.default_rng(0)
            most = MAX_FOLD_ROWS if self.imputes else len(data.y)
            drawn = [data.sample(rows, most, rng) for rows, _ in data.folds]
            for sample in (self._sample(masks.listed, *rows) for rows in drawn):
                prepared = sample.prepared and remembering(sample.prepared, data)
                self.fold_samples.append(sample._replace(prepared=prepared))
        fitted = self._fit(new, self.fold_samples)
        known.update(zip((subset.tobytes() for subset in new), fitted, strict=True))
        return [
            self._join(sample, subsets, [known[s.tobytes()][fold] for s in subsets])
            for fold, sample in enumerate(self.fold_samples)
        ]

    def on_rows(
        self, subsets: np.ndarray, rows: np.ndarray, stands_for: Any = 1.0
    ) -> Supersets:
        sample = self._sample(subsets.any(axis=0), rows, stands_for)
        return self._join(sample, subsets, [m for (m,) in self._fit(subsets, [sample])])

    def _join(
        self, sample: Sample, subsets: np.ndarray, models: list[Model]
    ) -> Supersets:
        shared = None if sample.prepared is None else sample.prepared.shared
        common = self.data.task, self.masker, sample.columns, shared, sample.imputer
        return Supersets(*common, subsets, models)

    def _sample(self, groups: np.ndarray, rows: np.ndarray, stands_for: Any) -> Sample:
        data, estimator = self.data, self.setup.estimator
        weights = data.weights[rows] * stands_for
        columns, prepared = data.layout.columns(np.flatnonzero(groups)), None
        if self.may_share:
            prepared = prepare(self.setup, data, self.masker, columns, rows)
        if not self.imputes:
            return Sample(rows, weights, prepared, columns, None)
        if prepared is None:
            table = data.cells.values[np.ix_(rows, columns)]
            labelled = [at for at, c in enumerate(columns) if c in data.cells.levels]
        else:
            table, labelled = prepared.table, []
        # Only a linear model that is given the numbers themselves takes any value.
        direct = prepared is not None or split_pipeline(estimator)[0] is None
        linear = direct and family(estimator) == "linear"
        n_draws = QUICK_DRAWS if is_quick(estimator) else SLOW_DRAWS
        if linear and not labelled:
            n_draws = LINEAR_DRAWS if isinstance(data.task, Classification) else 2
        imputer = fit_imputer(table, weights, labelled, n_draws, rounds=not linear)
        return Sample(rows, weights, prepared, columns, imputer)

    def _choose(self, masks: Masks) -> np.ndarray:
        """Give all the groups, the fixed subsets, and those that rows reach most."""
        data, subsets = self.data, [masks.listed, *masks.subsets]
        if masks.visited is not None:
            most = QUICK_SUBSETS if is_quick(self.setup.estimator) else SLOW_SUBSETS
            room = int(np.clip(len(data.usable) // 50, 8, most))
            held = masks.visited.held.copy()
            held[:, data.opening] = True
            reached, counts = distinct_rows(held)
            subsets += list(reached[np.argsort(-counts, kind="stable")[:room]])
        return distinct_rows(np.array(subsets))[0]

    def _fit(self, subsets: object, samples: list[Sample]) -> list[list[Model]]:
        return Parallel(n_jobs=self.setup.n_jobs)(
            delayed(_fit_subset)(self.setup, self.data, self.masker, subset, samples)
            for subset in np.asarray(subsets)
        )


def extended(
    model: MaskedModel, masking: Masking, masks: Masks, rng: np.random.Generator
) -> MaskedModel:
    """Add a model of all columns, if the policy has only a shortlist for sale."""
    data = masking.data
    if masks.listed.all():
        return model
    # Nobody may ever give such a cell, so this fit is kept small.
    most = max(MAX_CELLS // data.layout.n_columns, 1000)
    refit = Refit(masking.setup, data, masking.inputs)
    everything = np.ones((1, data.layout.n_groups), dtype=bool)
    whole = refit.on_rows(everything, *data.sample(data.usable, most, rng))
    return BeyondShortlist(model, whole, masks.listed)


@dataclass(frozen=True)
class _OnDemand:
    """Held-out beliefs from models fitted for just the subsets that are asked about."""

    refit: Refit
    masks: Masks

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        data = self.refit.data
        models = self.refit.by_fold(distinct_rows(states.asked)[0], self.masks)
        held_out = Calibrated(data.task, ByFold(models, data.outside_fold))
        return held_out.predict(inputs, states)


def _fit_subset(
    setup: Setup,
    data: TrainingSet,
    masker: Masker,
    subset: np.ndarray,
    samples: list[Sample],
) -> list[Model]:
    """Fit the estimator on one subset's columns, for each sample."""

    def fit(sample: Sample, wide: bool) -> Model:
        rows, weights, prepared = sample[:3]
        if prepared is None:
            columns = data.layout.columns(np.flatnonzero(subset | wide))
            estimator = setup.narrowed(columns, data)
            show: Any = partial(masker.table, held=subset[None], columns=columns)
        else:
            inside = np.append(subset, False)[prepared.shared.sources]
            if not inside.any():
                return constant_model(data, rows, weights)
            table = prepared.table * inside if wide else prepared.table[:, inside]
            estimator, show = clone(prepared.final), lambda *_: table
        return replace(fit_model(estimator, data, rows, weights, show), wide=wide)

    try:
        return [fit(sample, wide=False) for sample in samples]
    except Exception as error:
        # Some pipelines need their columns: PCA(5), or a function that takes them by
        # name. Any other fault comes up again below.
        if subset.all() or isinstance(error, NarrowingError) or setup.narrow:
            raise
    return [fit(sample, wide=True) for sample in samples]
