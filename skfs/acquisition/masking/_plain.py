"""The plain estimator on a few fixed subsets, mixed with one that is trained on masks.

A model that spends itself on many masks is worse on a large subset than the estimator
fitted on that subset alone. On small ones their mean is better than either.
"""

from dataclasses import dataclass

import numpy as np

from ...storage import record
from ..data import Inputs
from ..policy import States
from ._masks import Masks, distinct_rows
from ._predictors import ByFold, MaskedModel
from ._refit import Refit
from ._subsets import Supersets

# Held-out rows on which each plain model's weight is chosen, and the weights tried.
COMPARED_ROWS, WEIGHTS = 3000, np.linspace(0, 1, 5)
# A whole row gets the plain estimator's own answer, unless the masked model leads by so
# many standard errors. The folds have fewer rows, which favours the masked one.
CLEARLY = 2.0


@record("acquisition.PlainMix")
@dataclass(frozen=True, eq=False)
class PlainMix:
    """``masked(S) + weight * (plain(P) - masked(P))``, for a row that holds ``S``.

    ``P`` is the largest of ``plain.subsets`` that the row has asked for in full.

    Attributes
    ----------
    needed : ndarray of bool
        The groups that had no gaps in training, so that a plain model must have them.
    least_share : float
        The share of ``S`` that ``P`` must make up. Below it, it tells little of ``S``.
    """

    masked: MaskedModel
    plain: Supersets
    weights: np.ndarray
    needed: np.ndarray
    least_share: float = 0.6

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        output, subsets = self.masked.output(inputs, states), self.plain.subsets
        lacks = ~(states.held | states.asked & ~self.needed)
        sizes = subsets.sum(axis=1) * (lacks.astype(np.float32) @ subsets.T == 0)
        n_asked, largest = states.asked.sum(axis=1), sizes.max(axis=1)
        own = np.flatnonzero((largest > 0) & (largest >= self.least_share * n_asked))
        if not len(own):
            return output
        chosen, fewer, before = sizes[own].argmax(axis=1), states[own], output[own]
        fewer.asked &= subsets[chosen]
        fewer.when *= subsets[chosen]
        if (differs := largest[own] < n_asked[own]).any():
            before[differs] = self.masked.output(inputs, fewer[differs])
        change = self.plain.output(inputs, fewer) - before
        output[own] += self.weights[chosen, None] * change
        return output


def with_plain_models(
    refit: Refit, masked: list[MaskedModel], masks: Masks, rng: np.random.Generator
) -> list[MaskedModel]:
    """Mix each fold's masked model, and last the final one, with plain models."""
    data, inputs, task = refit.data, refit.inputs, refit.data.task
    everything = np.isin(np.arange(data.layout.n_groups), masks.groups)
    subsets = distinct_rows(np.vstack([everything, *masks.subsets]))[0]
    rows, stands_for = data.sample(data.held_out, COMPARED_ROWS, rng)
    shares, truth = stands_for * data.weights[rows], data.truth[rows]
    shares /= shares.sum()
    models = masked[:-1], refit.by_fold(subsets, masks)

    def best_weight(subset: np.ndarray) -> float:
        states = masks.states(rows, subset)
        start, end = (
            ByFold(own, data.outside_fold).output(inputs, states) for own in models
        )
        beliefs = (task.belief(start + weight * (end - start)) for weight in WEIGHTS)
        losses = np.array([task.loss(belief, truth) for belief in beliefs])
        if (subset != everything).any():
            return WEIGHTS[np.argmin(losses @ shares)]
        leads = losses[-1] - losses[0]
        return float(leads @ shares <= CLEARLY * data.error(rows, shares, leads))

    weights = np.array([best_weight(subset) for subset in subsets])
    if not weights.any():
        return masked
    kept, needed = subsets[weights > 0], data.available[data.usable].all(axis=0)
    plain = [*refit.by_fold(kept, masks), refit.on_rows(kept, data.usable)]
    return [
        PlainMix(*pair, weights[weights > 0], needed)
        for pair in zip(masked, plain, strict=True)
    ]
