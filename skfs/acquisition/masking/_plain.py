"""The plain estimator on a few fixed subsets, beside one that is trained on masks.

A model that spends itself on many masks is a little worse on any one subset than the
estimator fitted on that subset alone.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from ..._persistence import record
from ..data import Classification, Inputs, Task
from ..policy import States
from ._base import Masking
from ._masks import Masks, distinct_rows, places
from ._models import FLOOR, Masker, Model
from ._predictors import (
    CALIBRATION_ROWS,
    Predictors,
    calibrate,
    gather,
    whole_or_partial,
)
from ._refit import Sample, fit_subset

# Held-out rows on which the two are compared, for each subset.
COMPARED_ROWS = 3000


@record("acquisition.ExactSubsets")
@dataclass(frozen=True, eq=False)
class ExactSubsets:
    """A model for each of ``subsets``, for rows that have asked for just that one."""

    task: Task
    masker: Masker
    subsets: np.ndarray
    models: list[Model]
    floor: float = FLOOR

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        chosen, result = (
            places(states.asked, self.subsets),
            np.empty(states.belief.shape),
        )
        for index in np.unique(chosen):
            own, model = states[chosen == index], self.models[index]
            columns = np.flatnonzero(
                self.subsets[index][self.masker.owners] | model.wide
            )
            table = model.prepare(
                self.masker.table(inputs.cells, own.rows, own.held, columns)
            )
            result[chosen == index] = model.output(self.task, table, self.floor)
        return result


def with_plain_models(
    masking: Masking,
    masked: Predictors,
    masker: Masker,
    masks: Masks,
    rng: np.random.Generator,
) -> Predictors:
    """Add a model for each fixed subset, unless held-out rows favour ``masked``."""
    data, inputs, setup = masking.data, masking.inputs, masking.setup

    def fit(subsets: np.ndarray, samples: list[np.ndarray]) -> list[ExactSubsets]:
        given = [Sample(rows, data.weights[rows]) for rows in samples]
        models = Parallel(n_jobs=setup.n_jobs)(
            delayed(fit_subset)(setup, data, masker, subset, given)
            for subset in subsets
        )
        return [
            ExactSubsets(data.task, masker, subsets, list(m))
            for m in zip(*models, strict=True)
        ]

    def holding(rows: np.ndarray, subsets: np.ndarray) -> States:
        return masks.states(
            rows, np.broadcast_to(subsets, (len(rows), data.layout.n_groups))
        )

    everything = np.isin(np.arange(data.layout.n_groups), [*masks.order, *data.opening])
    subsets = np.vstack([everything, *([] if masks.subsets is None else masks.subsets)])
    subsets = distinct_rows(subsets[subsets.any(axis=1)])[0]
    trains, tests = zip(*data.folds, strict=True)
    by_fold, tested = fit(subsets, list(trains)), np.concatenate(tests)
    rows = data.draw(tested, min(len(subsets) * len(tested), CALIBRATION_ROWS), rng)
    states = holding(rows, subsets[rng.integers(len(subsets), size=len(rows))])
    gaps = data.informative_gaps if isinstance(data.task, Classification) else False
    calibration = calibrate(by_fold, inputs, masks, rng, gaps=gaps, states=states)

    plain = gather(data, by_fold[0], by_fold, calibration)
    rows, stands_for = data.sample(tested, COMPARED_ROWS, rng)
    kept = np.empty(len(subsets), dtype=bool)
    for at, subset in enumerate(subsets):
        its, ours = (
            data.task.loss(
                p.held_out.predict(inputs, holding(rows, subset)), data.truth[rows]
            )
            for p in (plain, masked)
        )
        kept[at] = (its - ours) @ (stands_for * data.weights[rows]) <= 0
    if not kept.any():
        return masked
    (final,) = fit(subsets[kept], [data.usable])
    plain = gather(data, final, by_fold, calibration)
    return whole_or_partial(masks, masked, plain, subsets[kept])
