"""The stages of a fit, from the features for sale to the fitted agent."""

import zlib
from dataclasses import replace

import numpy as np

from ..data import (
    TrainingSet,
)
from ..masking import (
    Masks,
    Predictors,
    blend,
)
from ..policy import (
    Agent,
    Predictor,
    Simulator,
)
from ._calibrating import stopping_states
from ._choosing import calibrate
from ._learner import Report
from ._panels import add_rounds, final_panels
from ._planning import plan_with_estimator, plan_with_networks, play_round, split_rounds
from ._scoring import whole_row_beliefs
from ._settings import Settings
from ._training import Training, prepare


def fit_agent(
    data: TrainingSet, settings: Settings, rng: np.random.Generator
) -> tuple[Agent, list[Report]]:
    """Give the agent, and each round's figures."""
    from tqdm.auto import tqdm

    n_stages = len(settings.temperatures) + 3
    with tqdm(total=n_stages, disable=not settings.verbose) as bar:
        bar.set_description("starting order")
        training, policy = prepare(data, settings, rng, bar)
        early, late = split_rounds(training, policy)
        policy, masks, networks, history = plan_with_networks(training, policy, early)
        bar.update()

        if settings.networks_plan and networks is not None:
            planner = networks
        else:
            policy, planner = plan_with_estimator(
                training, policy, masks, networks, late
            )
        simulator = training.simulator(planner.held_out)
        for temperature in late:
            policy, _, report = play_round(training, simulator, policy, temperature)
            history.append(report)

        bar.set_description("calibrating")
        agent = calibrate(training, planner, policy)
        if settings.max_rounds is not None and agent.curve is not None:
            agent = add_rounds(training, planner, agent)
        bar.update()

        if planner is networks:
            answerer = fit_estimator_last(training, simulator, agent, networks)
            agent = replace(agent, answerer=answerer)
        bar.update()
    return replace(agent, stamp=stamp(training, agent)), history


def fit_estimator_last(
    training: Training,
    simulator: Simulator,
    agent: Agent,
    networks: Predictors,
) -> Predictor:
    """Fit the estimator on the states in which rows stop, where it will be asked."""
    data, masking, rng = training.data, training.masking, training.rng
    training.progress.set_description("fitting the estimator")
    policy, count, visited = agent.policy, masking.n_masks(), None
    if agent.curve is not None and agent.max_rounds is not None:
        visited = final_panels(training, simulator, agent, count)
    elif agent.curve is not None:
        visited = stopping_states(simulator, data, policy, agent.curve, count, rng)
    masks = Masks(data, policy.order, settled=True, visited=visited)
    fitted = masking.fit(masks, rng, folds=False)
    return (blend(fitted, networks) if training.settings.blend else fitted).final


def stamp(training: Training, agent: Agent) -> int:
    """Sum up a fit by its prices, its thresholds and its answers for a few rows."""
    data, rows = training.data, training.data.usable[:20]
    simulator = training.simulator(agent.answerer or agent.planner)
    answers = whole_row_beliefs(simulator, rows).round(6)
    curve = [] if agent.curve is None else [agent.curve.thresholds, agent.curve.merits]
    parts = [
        data.cells.values[rows],
        data.layout.costs,
        answers,
        agent.paths.trace.spent,
    ]
    rounds = np.array([agent.max_rounds or 0, training.rng.integers(2**31)])
    return zlib.crc32(b"".join(part.tobytes() for part in [*parts, *curve, rounds]))
