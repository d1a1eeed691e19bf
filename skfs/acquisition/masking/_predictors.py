"""From masked models' raw outputs to calibrated beliefs, for new and held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...storage import record
from ..data import Classification, Inputs, Task, TrainingSet, fit_encoder
from ..policy import Predictor, States
from ._calibration import Calibration, ErrorModel, fit_calibration, fit_error_model
from ._masks import Masks

# Masked copies of the rows stay under this many cells.
CHUNK_CELLS = 4_000_000
# Held-out masked rows to calibrate on, and the most copies of one row among them.
CALIBRATION_ROWS, CALIBRATION_COPIES = 12_000, 8
# The leading columns whose values may tell how large a regressor's error is.
MAX_VARIANCE_COLUMNS = 100
NO_GROUPS = np.empty(0, dtype=np.intp)


class MaskedModel(Protocol):
    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        """Give uncalibrated outputs, reading only the cells that are held."""


@record("acquisition.Prior")
@dataclass(frozen=True)
class Prior:
    """The beliefs of a fit in which no row had any feature."""

    task: Task

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        return np.tile(self.task.prior, (len(states), 1))

    def std(self, inputs: Inputs, states: States) -> np.ndarray:
        return np.ones(states.belief.shape)

    def unread(self, states: States) -> np.ndarray:
        return np.zeros_like(states.asked)


@record("acquisition.Calibrated")
@dataclass(frozen=True)
class Calibrated:
    """A masked model's beliefs. A row that holds nothing gets the prior."""

    task: Task
    model: MaskedModel
    calibration: Calibration | ErrorModel | None = None

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        size = max(500, CHUNK_CELLS // inputs.cells.values.shape[1])
        beliefs = np.tile(self.task.prior, (len(states), 1))
        some = np.flatnonzero(inputs.known(states).any(axis=1))
        for at in range(0, len(some), size):
            own: Any = some[at : at + size]
            own = slice(None) if len(own) == len(states) else own
            output = self.model.output(inputs, states[own])
            if self.calibration is not None:
                output = self.calibration.apply(output, states[own])
            beliefs[own] = self.task.belief(output)
        return beliefs

    def std(self, inputs: Inputs, states: States) -> np.ndarray:
        """Give a regressor's expected errors; NaN if its fit did not measure them."""
        if not isinstance(self.calibration, ErrorModel):
            return np.full(states.belief.shape, np.nan)
        std = self.calibration.std(inputs, states, self.predict(inputs, states))
        return np.where(inputs.known(states).any(axis=1, keepdims=True), std, 1.0)

    def unread(self, states: States) -> np.ndarray:
        """Mark held groups that have no effect. Only earlier formats have any."""
        unread = getattr(self.model, "unread", np.zeros_like)
        return unread(states.held)


@record("acquisition.WholeOrPartial")
@dataclass(frozen=True, eq=False)
class WholeOrPartial:
    """One predictor for rows that have asked for all ``groups``, and one for the rest.

    Such a row must hold those marked ``needed``, which had no gaps in training.
    """

    partial: Any
    whole: Any
    groups: np.ndarray
    needed: np.ndarray

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        return self._each("predict", inputs, states)

    def std(self, inputs: Inputs, states: States) -> np.ndarray:
        return self._each("std", inputs, states)

    def unread(self, states: States) -> np.ndarray:
        return self.partial.unread(states)

    def _each(self, method: str, inputs: Inputs, states: States) -> np.ndarray:
        asked, held = states.asked[:, self.groups], states.held[:, self.groups]
        whole = (asked & (held | ~self.needed)).all(axis=1)
        if not whole.any():
            return getattr(self.partial, method)(inputs, states)
        result = np.empty(states.belief.shape)
        result[whole] = getattr(self.whole, method)(inputs, states[whole])
        result[~whole] = getattr(self.partial, method)(inputs, states[~whole])
        return result


@record("acquisition.Blend")
@dataclass(frozen=True)
class Blend:
    """The mean of two predictors' beliefs."""

    first: Any
    second: Predictor

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        first, second = (p.predict(inputs, states) for p in (self.first, self.second))
        return (first + second) / 2

    def std(self, inputs: Inputs, states: States) -> np.ndarray:
        return self.first.std(inputs, states)

    def unread(self, states: States) -> np.ndarray:
        return self.first.unread(states)


@dataclass(frozen=True)
class ByFold:
    """Sends each training row to the model numbered in ``assignment``."""

    models: Sequence[MaskedModel]
    assignment: np.ndarray

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        folds = self.assignment[states.rows] % len(self.models)
        outputs = np.empty(states.belief.shape)
        for fold, model in enumerate(self.models):
            if len(own := np.flatnonzero(folds == fold)):
                outputs[own] = model.output(inputs, states[own])
        return outputs


class Predictors(NamedTuple):
    """What a masking gives.

    Attributes
    ----------
    final : Predictor
        For new rows.
    held_out, in_sample : Predictor
        For training rows, from folds' models that have not met them, and that have.
    in_sample_share : float
        The share of ``final``'s models that have met a training row.
    subsets : ndarray of bool or None
        The sets of groups with a model of their own, if not all sets are alike.
    """

    final: Predictor
    held_out: Predictor
    in_sample: Predictor
    in_sample_share: float = 1.0
    subsets: np.ndarray | None = None


def gather(
    data: TrainingSet,
    final: MaskedModel,
    folds: Sequence[MaskedModel],
    calibration: Calibration | ErrorModel | None,
) -> Predictors:
    models = final, ByFold(folds, data.outside_fold), ByFold(folds, data.inside_fold)
    new, held_out, in_sample = (Calibrated(data.task, m, calibration) for m in models)
    return Predictors(new, held_out, in_sample)


def calibrate(
    folds: Sequence[MaskedModel],
    inputs: Inputs,
    masks: Masks,
    rng: np.random.Generator,
    *,
    groups: np.ndarray = NO_GROUPS,
    gaps: Any = False,
    biased: bool = True,
    limit: int = CALIBRATION_ROWS,
) -> Calibration | ErrorModel | None:
    """Calibrate on masked rows that the folds hold out.

    Each of ``groups`` gets terms for being absent. ``gaps`` masks the groups whose
    absence is evidence that the models are not shown.
    """
    data = masks.data
    count = min(CALIBRATION_COPIES * len(data.held_out), limit)
    states = masks.states(*masks.draw(data.held_out, count, rng))
    if not len(states := states[inputs.known(states).any(axis=1)]):
        return None
    output = ByFold(folds, data.outside_fold).output(inputs, states)
    truth, weights = data.truth[states.rows], 1 / data.boost[data.codes[states.rows]]
    weights *= len(np.unique(data.original(states.rows))) / weights.sum()
    seen = masks.groups
    gaps = np.intersect1d(np.flatnonzero(gaps), seen)
    if isinstance(data.task, Classification):
        return fit_calibration(output, states, truth, weights, groups, gaps, biased)
    widths = np.cumsum([len(data.layout.groups[group]) for group in seen])
    seen = seen[widths <= MAX_VARIANCE_COLUMNS]
    encoder = fit_encoder(data.cells, data.layout, seen, states.rows, ranks_only=True)
    return fit_error_model(output, inputs, states, truth, weights, gaps, encoder)


def combine(make: Any, first: Predictors, second: Predictors) -> Predictors:
    """Join two sets of predictors, role by role."""
    final, held_out, in_sample = map(make, first[:3], second[:3])
    return first._replace(final=final, held_out=held_out, in_sample=in_sample)


def blend(estimator: Predictors, networks: Predictors) -> Predictors:
    return combine(Blend, estimator, networks)


def with_whole(masks: Masks, some: Predictors, whole: Predictors) -> Predictors:
    data, groups = masks.data, masks.groups
    needed = data.available[np.ix_(data.usable, groups)].all(axis=0)
    return combine(partial(WholeOrPartial, groups=groups, needed=needed), some, whole)
