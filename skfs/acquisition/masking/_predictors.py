"""From masked models' raw outputs to calibrated beliefs, for new and held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._persistence import record
from .._tuning import TUNING
from ..data import Classification, Inputs, Task, TrainingSet
from ..policy import Predictor, States
from ._calibration import Calibration, fit_calibration
from ._masks import Masks

# Masked copies of the rows stay under this many cells.
CHUNK_CELLS = 4_000_000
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


@record("acquisition.Calibrated")
@dataclass(frozen=True)
class Calibrated:
    """A masked model's beliefs. A row that holds nothing gets the prior."""

    task: Task
    model: MaskedModel
    calibration: Calibration | None = None

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        held, size = states.held, max(500, CHUNK_CELLS // inputs.cells.values.shape[1])
        beliefs = np.tile(self.task.prior, (len(states), 1))
        some = np.flatnonzero(inputs.known(states).any(axis=1))
        for at in range(0, len(some), size):
            own: Any = some[at : at + size]
            own = slice(None) if len(own) == len(states) else own
            output = self.model.output(inputs, states[own])
            if self.calibration is not None:
                output = self.calibration.apply(output, held[own])
            beliefs[own] = self.task.belief(output)
        return beliefs


@record("acquisition.WholeOrPartial")
@dataclass(frozen=True, eq=False)
class WholeOrPartial:
    """One predictor for rows that have bought everything, and one for the rest.

    A row is whole if it has asked for all of ``groups``, and holds those marked
    ``needed``, which had no gaps in training.
    """

    partial: Predictor
    whole: Predictor
    groups: np.ndarray
    needed: np.ndarray

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        asked, held = states.asked[:, self.groups], states.held[:, self.groups]
        whole = np.where(self.needed, held, asked).all(axis=1)
        if not whole.any():
            return self.partial.predict(inputs, states)
        beliefs = np.empty(states.belief.shape)
        beliefs[whole] = self.whole.predict(inputs, states[whole])
        beliefs[~whole] = self.partial.predict(inputs, states[~whole])
        return beliefs


@record("acquisition.Blend")
@dataclass(frozen=True)
class Blend:
    """The mean of two predictors' beliefs."""

    first: Predictor
    second: Predictor

    def predict(self, inputs: Inputs, states: States) -> np.ndarray:
        first, second = (p.predict(inputs, states) for p in (self.first, self.second))
        return (first + second) / 2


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
    held_out, insider : Predictor
        For training rows, from folds' models that have not met them, and that have.
    familiarity : float
        The share of ``final``'s models that have met a training row.
    subsets : ndarray of bool or None
        The sets of groups with a model of their own, if not all sets are alike.
    """

    final: Predictor
    held_out: Predictor
    insider: Predictor
    familiarity: float = 1.0
    subsets: np.ndarray | None = None


def gather(
    data: TrainingSet,
    final: MaskedModel,
    folds: Sequence[MaskedModel],
    calibration: Calibration | None,
) -> Predictors:
    models = final, ByFold(folds, data.outside_fold), ByFold(folds, data.inside_fold)
    new, held_out, insider = (Calibrated(data.task, m, calibration) for m in models)
    return Predictors(new, held_out, insider)


def calibrate(
    folds: Sequence[MaskedModel],
    inputs: Inputs,
    masks: Masks,
    rng: np.random.Generator,
    *,
    groups: np.ndarray = NO_GROUPS,
    whole: bool = False,
    biased: bool = True,
    limit: int = TUNING.calibration_rows,
) -> Calibration | None:
    """Calibrate on rows that these first folds hold out: masked, or ``whole``."""
    data = masks.data
    if not isinstance(data.task, Classification):
        return None
    tested = np.concatenate([test for _, test in data.folds[: len(folds)]])
    count = min((1 if whole else 8) * len(tested), limit)
    rows, held = masks.draw(tested, count, rng)
    held = data.answered[rows] if whole else held
    rows, held = rows[held.any(axis=1)], held[held.any(axis=1)]
    if not len(rows):
        return None
    model, states = ByFold(folds, data.outside_fold), masks.states(rows, held)
    output = model.output(inputs, states)
    weights, n_rows = 1 / data.boost[data.codes[rows]], len(tested)
    truth = data.truth[rows]
    return fit_calibration(output, states.held, truth, weights, n_rows, groups, biased)


def combine(make: Any, first: Predictors, second: Predictors) -> Predictors:
    """Join two sets of predictors, role by role."""
    final, held_out, insider = map(make, first[:3], second[:3])
    return first._replace(final=final, held_out=held_out, insider=insider)


def blend(estimator: Predictors, networks: Predictors) -> Predictors:
    return combine(Blend, estimator, networks)


def whole_or_partial(
    masks: Masks, partial: Predictors, whole: Predictors
) -> Predictors:
    groups = np.append(masks.order, masks.data.opening)
    needed = masks.data.available[np.ix_(masks.data.usable, groups)].all(axis=0)
    return combine(lambda a, b: WholeOrPartial(a, b, groups, needed), partial, whole)
