"""What every stage of a fit is given, and the first stage, which makes it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._tuning import TUNING
from ..data import (
    Encoder,
    Inputs,
    TrainingSet,
    find_cuts,
    fit_encoder,
    impute_unmeasured,
)
from ..masking import (
    MASKINGS,
    Masking,
)
from ..policy import (
    Policy,
    Predictor,
    Prices,
    Simulator,
)
from ._learner import Learner
from ._order import screen, with_order
from ._settings import Settings


@dataclass(frozen=True)
class Training:
    """What every stage is given."""

    data: TrainingSet
    inputs: Inputs
    encoder: Encoder
    settings: Settings
    masking: Masking
    learner: Learner
    rng: np.random.Generator
    progress: Any

    def simulator(self, predictor: Predictor) -> Simulator:
        data = self.data
        return Simulator(
            data.layout,
            data.requirements,
            data.task.prior,
            self.inputs,
            data.available,
            data.opening,
            predictor,
        )


def prepare(
    data: TrainingSet, settings: Settings, rng: np.random.Generator, progress: Any
) -> tuple[Training, Policy]:
    """Settle what is for sale, encode it, and give a policy with a rough order."""
    masking_kind = MASKINGS[settings.masking]
    offered = np.flatnonzero(data.available[data.usable].any(axis=0))
    groups = masking_kind.groups_read(
        settings.setup, data, np.setdiff1d(offered, data.opening)
    )
    order = data.requirements.with_prerequisites(
        screen(data, groups, rng)[: TUNING.max_actions]
    )
    order = order[~np.isin(order, data.opening)]
    seen = np.union1d(order, data.opening)
    if settings.imputes:
        data = impute_unmeasured(data, seen, rng)
    elif masking_kind.follows_networks:
        data = replace(data, telling=data.often_missing())

    rows = rng.permutation(data.usable)[: TUNING.encoding_rows]
    observes_cells = settings.observation == "full"
    needs_cells = observes_cells or masking_kind.learns_from_masks or settings.blend
    encoded = seen if needs_cells else seen[:0]
    cuts = find_cuts(data, encoded, rng)
    encoder = fit_encoder(data.cells, data.layout, encoded, rows, cuts=cuts)
    inputs = Inputs(data.cells, encoder.transform(data.cells.values), data.telling)
    masking = masking_kind(settings.setup, data, inputs)
    learner = settings.learner(data, encoder, settings.learning, rng)

    prices = Prices.of(
        data.layout, data.requirements, np.sort(order), learner.n_allowances
    )
    spans, none = encoder.spans if observes_cells else encoder.spans[:1], np.empty(0)
    policy = Policy(data.task, prices, settings.observation, spans, none, none)
    if settings.networks_plan:  # their beliefs differ whenever the cells do
        policy = replace(policy, breaks_ties=False)
    training = Training(
        data, inputs, encoder, settings, masking, learner, rng, progress
    )
    return training, with_order(policy, order, none)
