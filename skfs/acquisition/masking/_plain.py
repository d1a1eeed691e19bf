"""The plain estimator on a few fixed subsets, beside one that is trained on masks.

A model that spends itself on many masks is a little worse on any one subset than the
estimator fitted on that subset alone.
"""

import numpy as np

from ..data import Classification
from ._masks import Masks, distinct_rows
from ._predictors import CALIBRATION_ROWS, Predictors, calibrate, gather, with_whole
from ._refit import Refit

# Held-out rows on which the two are compared, for each subset.
COMPARED_ROWS = 3000


def with_plain_models(
    refit: Refit, masked: Predictors, masks: Masks, rng: np.random.Generator
) -> Predictors:
    """Add a model for each fixed subset, unless held-out rows favour ``masked``."""
    data, inputs = refit.data, refit.inputs
    everything = np.isin(np.arange(data.layout.n_groups), masks.groups)
    subsets = distinct_rows(np.vstack([everything, *masks.subsets]))[0]
    by_fold = refit.by_fold(subsets, masks)
    count = min(len(subsets) * len(data.held_out), CALIBRATION_ROWS)
    rows = data.draw(data.held_out, count, rng)
    states = masks.states(rows, subsets[rng.integers(len(subsets), size=count)])
    gaps = data.informative_gaps if isinstance(data.task, Classification) else False
    calibration = calibrate(by_fold, inputs, masks, rng, gaps=gaps, states=states)

    plain = gather(data, by_fold[0], by_fold, calibration)
    rows, stands_for = data.sample(data.held_out, COMPARED_ROWS, rng)

    def loss(predictors: Predictors, subset: np.ndarray) -> float:
        beliefs = predictors.held_out.predict(inputs, masks.states(rows, subset))
        losses = data.task.loss(beliefs, data.truth[rows])
        return losses @ (stands_for * data.weights[rows])

    kept = subsets[[loss(plain, own) <= loss(masked, own) for own in subsets]]
    if not len(kept):
        return masked
    plain = gather(data, refit.on_rows(kept, data.usable), by_fold, calibration)
    return with_whole(masks, masked, plain, kept)
