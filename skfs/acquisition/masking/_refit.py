"""Fitting the estimator once per subset, for a bounded number of subsets."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from ..._persistence import record
from ...features import FeatureLayout, NarrowingError, clone, is_quick
from .._tuning import TUNING
from ..data import Inputs, Task, TrainingSet
from ..policy import Predictor, States
from ._base import Masking
from ._masks import Masks
from ._models import FLOOR, Masker, Model, Setup, fit_model
from ._predictors import ByFold, Calibrated, Predictors, calibrate, gather
from ._shared_steps import Prepared, SharedSteps, prepare

EVERY_PREFIX_UP_TO = 20
# So that a rise in price can be met, this many leading groups are each left out of
# the prefixes up to this size.
DISPENSABLE, DISPENSABLE_UP_TO = 3, 8


class Sample(NamedTuple):
    """Rows to fit on."""

    rows: np.ndarray
    weights: np.ndarray
    prepared: Prepared | None

    @property
    def shared(self) -> SharedSteps | None:
        return None if self.prepared is None else self.prepared.shared


@record("acquisition.SubsetModels")
@dataclass(frozen=True, eq=False)
class SubsetModels:
    """A model for each of some subsets; any other subset uses the nearest.

    Given ``shared``, a model with no preprocessing of its own reads those outputs.
    """

    task: Task
    masker: Masker
    layout: FeatureLayout
    importance: np.ndarray  # whole numbers per group, so that distances are exact
    subsets: np.ndarray
    models: list[Model]
    shared: SharedSteps | None = None
    floor: float = FLOOR

    @cached_property
    def _distances(self) -> tuple[np.ndarray, np.ndarray]:
        """The distance to each subset, as a linear function of what is held.

        Ignoring a cell loses its information. Faking one misleads, which is worse.
        """
        ignored = 2 * self.importance * ~self.subsets
        faked = 3 * self.importance * self.subsets
        return (ignored - faked).T, faked.sum(axis=1)

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        held = states.held
        slopes, at_nothing = self._distances
        nearest = (held @ slopes + at_nothing).argmin(axis=1)
        result, shown = np.empty(states.belief.shape), held & self.subsets[nearest]
        if self.shared is not None and len(states):
            outputs = self.shared.table(inputs.cells, states.rows, shown)
        for index in np.unique(nearest):
            own = np.flatnonzero(nearest == index)
            model, subset = self.models[index], self.subsets[index]
            if self.shared is not None and model.preprocessing is None:
                table = outputs[np.ix_(own, self.shared.outputs(subset))]
            else:
                columns = self.layout.columns(np.flatnonzero(subset | model.wide))
                given = inputs.cells, states.rows[own], shown[own], columns
                table = model.prepare(self.masker.table(*given))
            result[own] = self.task.output(model.final, table, self.floor)
        return result


class Refit(Masking):
    """Keeps each subset's fold models, so that the order's search is not lost."""

    order_search = TUNING.refit_order_steps, TUNING.refit_order_width, False

    def __init__(self, setup: Setup, data: TrainingSet, inputs: Inputs) -> None:
        super().__init__(setup, data, inputs)
        fill = "nan" if get_tags(setup.estimator).input_tags.allow_nan else "typical"
        self.masker = setup.masker(data, fill if setup.fill == "auto" else setup.fill)
        # Shared steps see stand-ins outside a subset too, so those must suit any step.
        self.may_share = setup.fill == "auto" and fill == "typical"
        self.fold_models: dict[bytes, list[Model]] = {}
        self.fold_samples: list[Sample] = []

    def preview(self, masks: Masks, rng: np.random.Generator) -> Predictor:
        return _OnDemand(self, masks.order)

    def fit(self, masks: Masks, rng: np.random.Generator, *, folds: bool) -> Predictors:
        data, subsets = self.data, self._choose(masks)
        by_fold = self.by_fold(subsets, masks.order)
        whole = self._sample(data.usable, 1.0, masks.order)
        models = [fitted[0] for fitted in self._fit(subsets, [whole])]
        final = replace(by_fold[0], models=models, shared=whole.shared)
        calibration = calibrate(by_fold, self.inputs, masks, rng)
        fitted = gather(data, final, by_fold, calibration)
        return fitted._replace(subsets=subsets)

    def by_fold(self, subsets: np.ndarray, order: np.ndarray) -> list[SubsetModels]:
        """Give each fold's models for these subsets, fitting those that are new."""
        data, known = self.data, self.fold_models
        new = [subset for subset in subsets if subset.tobytes() not in known]
        if not self.fold_samples:
            rng, most = np.random.default_rng(0), TUNING.max_fold_rows
            drawn = [data.sample(rows, most, rng) for rows, _ in data.folds]
            self.fold_samples = [self._sample(*rows, order) for rows in drawn]
        fitted = self._fit(new, self.fold_samples)
        known.update(zip((subset.tobytes() for subset in new), fitted, strict=True))
        importance = np.zeros(data.layout.n_groups)
        importance[data.opening] = 500
        importance[order] = 1000 // (np.arange(len(order)) + 2)
        common = data.task, self.masker, data.layout, importance, subsets
        models = zip(*(known[subset.tobytes()] for subset in subsets), strict=True)
        return [
            SubsetModels(*common, list(own), sample.shared)
            for own, sample in zip(models, self.fold_samples, strict=False)
        ]

    def _sample(self, rows: np.ndarray, stands_for: Any, order: np.ndarray) -> Sample:
        data, groups = self.data, np.union1d(order, self.data.opening)
        weights = data.weights[rows] * stands_for
        prepared = None
        if self.may_share:
            prepared = prepare(self.setup, data, self.masker, groups, rows)
        return Sample(rows, weights, prepared)

    def _choose(self, masks: Masks) -> np.ndarray:
        """Give the fixed order's prefixes, and the subsets that rows reach most."""
        data, order, quick = self.data, masks.order, is_quick(self.setup.estimator)
        order = data.requirements.with_prerequisites(order)
        order = order[~np.isin(order, data.opening)]
        lists = [
            order[:size]
            for size in range(not len(data.opening), len(order) + 1)
            if size <= EVERY_PREFIX_UP_TO
            or size % (size // 8) == 0
            or size == len(order)
        ]
        lists += [
            np.delete(order[:size], place)
            for place in range(DISPENSABLE if quick else 1)
            for size in range(place + 2, min(DISPENSABLE_UP_TO, len(order)) + 1)
        ]
        subsets = np.zeros((len(lists), data.layout.n_groups), dtype=bool)
        for subset, groups in zip(subsets, lists, strict=True):
            subset[np.append(groups, data.opening)] = True
        if masks.visited is not None:
            most = TUNING.quick_subsets if quick else TUNING.slow_subsets
            room = int(np.clip(len(data.usable) // 25, 8, most))
            held = masks.visited.held.copy()
            held[:, data.opening] = True
            reached, counts = distinct_rows(held[held.any(axis=1)])
            popular = reached[np.argsort(-counts, kind="stable")[:room]]
            subsets = np.concatenate([subsets, popular])
        return distinct_rows(subsets)[0]

    def _fit(self, subsets: object, samples: list[Sample]) -> list[list[Model]]:
        return Parallel(n_jobs=self.setup.n_jobs)(
            delayed(_fit_subset)(self.setup, self.data, self.masker, subset, samples)
            for subset in np.asarray(subsets)
        )


@dataclass(frozen=True)
class _OnDemand:
    """Held-out beliefs from models fitted for just the subsets that are asked about."""

    refit: Refit
    order: np.ndarray

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        data, (subsets, _) = self.refit.data, distinct_rows(states.asked)
        models = self.refit.by_fold(subsets[subsets.any(axis=1)], self.order)
        return Calibrated(data.task, ByFold(models, data.outside_fold)).predict(
            inputs, states
        )


def distinct_rows(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Do as ``np.unique`` along rows with counts, many times sooner."""
    packed = np.ascontiguousarray(np.packbits(masks, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return masks[first], counts


def _fit_subset(
    setup: Setup,
    data: TrainingSet,
    masker: Masker,
    subset: np.ndarray,
    samples: list[Sample],
) -> list[Model]:
    layout = data.layout

    def fit(sample: Sample, wide: bool) -> Model:
        rows, weights, prepared = sample
        if prepared and not wide and len(own := prepared.shared.outputs(subset)):
            final, table = clone(prepared.final), prepared.table[:, own]
            return fit_model(final, data, rows, weights, lambda *_: table)
        columns = layout.columns(np.flatnonzero(subset | wide))
        show = partial(masker.table, held=subset[None], columns=columns)
        model = fit_model(setup.narrowed(columns, data), data, rows, weights, show)
        return replace(model, wide=wide)

    try:
        return [fit(sample, wide=False) for sample in samples]
    except Exception as error:
        # Some pipelines need their columns: PCA(5), or a function that takes them by
        # name. Any other fault comes up again below.
        if subset.all() or isinstance(error, NarrowingError) or setup.narrow:
            raise
    return [fit(sample, wide=True) for sample in samples]
