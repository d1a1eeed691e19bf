"""What every stage of a fit is given, and the first stage, which makes it."""

from dataclasses import dataclass

import numpy as np

from .._tuning import TUNING
from ..data import (
    MAX_FOR_SALE,
    Encoder,
    Inputs,
    TrainingSet,
    find_cuts,
    fit_encoder,
    impute_unmeasured,
)
from ..masking import MASKINGS, Masking
from ..policy import Policy, Predictor, Prices, Simulator
from ._effort import with_folds_for
from ._learner import Learner
from ._least_squares import LeastSquares
from ._order import screen, with_order
from ._settings import Settings

# Rows that ranks and levels are learned from.
ENCODING_ROWS = 10_000


@dataclass(frozen=True)
class Training:
    """What every stage is given.

    ``data`` has the folds of the networks. ``masking.data`` has those of the estimator,
    which may be fewer or be repeated, and whose held-out rows judge the contest.
    """

    data: TrainingSet
    inputs: Inputs
    encoder: Encoder
    settings: Settings
    masking: Masking
    learner: Learner
    linear: LeastSquares
    rng: np.random.Generator

    def simulator(
        self, planner: Predictor, answerer: Predictor | None = None
    ) -> Simulator:
        data = self.data
        setting = data.layout, data.requirements, data.task.prior, self.inputs
        return Simulator(*setting, data.available, data.opening, planner, answerer)


def prepare(
    data: TrainingSet, settings: Settings, rng: np.random.Generator
) -> tuple[Training, Policy]:
    """Settle what is for sale, encode it, and give a policy with a rough order."""
    masking_kind = MASKINGS[settings.masking]
    offered = np.flatnonzero(data.available[data.usable].any(axis=0))
    order = masking_kind.groups_read(
        settings.setup, data, np.setdiff1d(offered, data.opening)
    )
    screens = settings.masking == "augment" or len(order) > MAX_FOR_SALE
    if screens:
        order = screen(data, order, rng)[:MAX_FOR_SALE]
    order = data.requirements.with_prerequisites(order)
    order = order[~np.isin(order, data.opening)]
    seen = np.union1d(order, data.opening)
    if settings.imputes:
        data = impute_unmeasured(data, seen, rng)
    data = with_folds_for(data, TUNING.planning_rows).with_copies()

    rows = rng.permutation(data.usable)[:ENCODING_ROWS]
    observes_cells = settings.observation == "full"
    needs_cells = observes_cells or masking_kind.learns_from_masks or settings.blend
    encoded = seen if needs_cells else seen[:0]
    cuts = find_cuts(data, encoded, rng)
    encoder = fit_encoder(data.cells, data.layout, encoded, rows, cuts=cuts)
    inputs = Inputs(
        data.cells, encoder.transform(data.cells.values), data.informative_gaps
    )

    tested = (
        data if settings.tests_widely else with_folds_for(data, TUNING.contest_rows)
    )
    masking, data = masking_kind(settings.setup, tested, inputs), data.without_repeats()
    learner = settings.learner(data, encoder, settings.learning, rng)

    prices = Prices.of(
        data.layout, data.requirements, np.sort(order), learner.n_allowances
    )
    spans, none = encoder.spans if observes_cells else encoder.spans[:1], np.empty(0)
    policy = Policy(data.task, prices, settings.observation, spans, none, none)
    linear = LeastSquares(data, prices, rows)
    training = Training(data, inputs, encoder, settings, masking, learner, linear, rng)
    return training, with_order(policy, order if screens else linear.forward(), none)
