"""A fit, from the features for sale to the fitted agent."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from ..data import TrainingSet
from ..masking import Masks, Predictors, Prior, blend
from ..policy import Agent, Policy, Strategy, trace
from ._contest import Contest
from ._entrants import enter_learned, enter_rivals
from ._learner import Report
from ._networks import PlanningNetworks
from ._notices import warn_if_little_is_bought
from ._order import aim_at_recall, forward_order, interleave, with_order
from ._rivals import Rivals
from ._rules import choose_rule
from ._scoring import whole_row_beliefs
from ._settings import Settings
from ._training import Training, prepare

# The share of the networks' training that comes before their fixed order is found.
WARM_UP = 0.3


def fit_agent(
    data: TrainingSet, settings: Settings, rng: np.random.Generator
) -> tuple[Agent, list[Report]]:
    """Give the agent, and each round's figures."""
    from tqdm.auto import tqdm

    training, policy = prepare(data, settings, rng)
    learner = training.learner
    temperatures = settings.temperatures if len(policy.ranks) else []
    n_early = len(temperatures) - settings.n_late_rounds
    early, late = temperatures[:n_early], temperatures[n_early:]
    with tqdm(total=len(temperatures) + 2, disable=not settings.verbose) as bar:
        bar.set_description("fitted Q")
        policy, networks = plan_with_networks(training, policy, early, bar)

        bar.set_description("fitting the estimator")
        policy = settle_order(training, policy, networks)
        rivals = Rivals(training, policy)
        policy, estimator = fit_estimator(training, policy, networks, rivals)
        planner = estimator if settings.estimator_plans else networks or estimator
        bar.update()
        simulator = training.simulator(planner.held_out)
        for temperature in late:
            policy = learner.round(simulator, policy, temperature)
            bar.update()
        if planner is estimator:
            policy = choose_rule(training, planner.held_out, policy)

        bar.set_description("contest")
        contest = Contest(training, policy, planner, estimator, rivals.budgets)
        if len(policy.ranks):
            enter_rivals(contest, training, policy, rivals)
            enter_learned(contest, training, policy)
            strategies = contest.strategies()
        else:
            path = trace(contest.simulator, policy, contest.scorer.rows)
            strategies = [Strategy("learned", policy, None, *contest.paths(path))]
        bar.update()

    agent = Agent(
        cells=data.cells.blank(0),
        encoder=training.encoder,
        opening=data.opening,
        keeps_nan=settings.setup.keeps_nan,
        planner=planner.final,
        answerer=None if planner is estimator else estimator.final,
        strategies=strategies,
        max_rounds=settings.max_rounds,
        stamp=stamp(training, estimator, strategies),
        informative_gaps=data.informative_gaps,
    )
    warn_if_little_is_bought(agent, settings.limits)
    return agent, learner.history


def plan_with_networks(
    training: Training, policy: Policy, temperatures: list[float], bar: Any
) -> tuple[Policy, Predictors | None]:
    """Train the networks on masks near their own fixed order, and run these rounds."""
    data, learner, rng = training.data, training.learner, training.rng
    guides = training.masking.learns_from_masks and len(policy.ranks)
    if not (guides or training.settings.blend) or not training.encoder.spans[-1]:
        return policy, None
    networks = PlanningNetworks(data, training.inputs, training.encoder.spans, rng)
    fitted = networks.learn(Masks(data, policy.order), WARM_UP)
    simulator = training.simulator(fitted.held_out)
    policy = aim_at_recall(simulator, data, policy, rng)
    if learner.uses_order:
        policy = forward_order(simulator, data, policy, rng)
    fitted = networks.learn(Masks(data, policy.order, learner.uses_order), 1 - WARM_UP)
    simulator = training.simulator(fitted.held_out)
    for temperature in temperatures:
        policy = learner.round(simulator, policy, temperature)
        bar.update()
    return policy, fitted


def settle_order(
    training: Training, policy: Policy, networks: Predictors | None
) -> Policy:
    """Search the fixed order again, with the estimator itself if that comes cheaply."""
    data, masking, rng = training.data, training.masking, training.rng
    if not (training.learner.uses_order and len(policy.ranks)):
        return policy
    if (preview := masking.preview(Masks(masking.data, policy.order), rng)) is None:
        assert networks is not None
        return forward_order(training.simulator(networks.held_out), data, policy, rng)
    simulator, refits = training.simulator(preview), masking.learns_from_masks
    policy = aim_at_recall(simulator, masking.data, policy, rng)
    order = interleave(policy.order, training.linear.forward())
    policy = with_order(policy, order, np.empty(0))
    return forward_order(simulator, masking.data, policy, rng, refits=refits)


def fit_estimator(
    training: Training, policy: Policy, networks: Predictors | None, rivals: Rivals
) -> tuple[Policy, Predictors]:
    """Fit the estimator for the rivals' subsets, and for the states that Q leads to."""
    data, masking, rng = training.data, training.masking, training.rng
    if not len(policy.ranks) + len(data.opening):
        prior = Prior(data.task)
        return policy, Predictors(prior, prior, prior, in_sample_share=0.0)
    settled = training.learner.uses_order
    masks = Masks(masking.data, policy.order, settled, subsets=rivals.subsets)
    if networks is not None and policy.q is not None:
        if not training.settings.estimator_plans:
            policy = choose_rule(training, networks.held_out, policy)
        rows = data.draw(data.usable, masking.n_masks() // 6 + 1, rng)
        simulator = training.simulator(networks.held_out)
        masks = replace(masks, visited=training.learner.visit(simulator, policy, rows))
    fitted = masking.fit(masks, rng)
    if training.settings.blend and networks is not None:
        fitted = blend(fitted, networks)
    return replace(policy, subsets=fitted.subsets), fitted


def stamp(training: Training, estimator: Predictors, strategies: list[Strategy]) -> int:
    """Sum up a fit by its prices, its thresholds and its answers for a few rows."""
    data, rows = training.data, training.data.usable[:20]
    answers = whole_row_beliefs(training.simulator(estimator.final), rows).round(6)
    parts = [data.cells.values[rows], data.layout.costs, answers]
    for strategy in strategies:
        parts += [strategy.paths.trace.scores, strategy.paths.trace.spent]
    salt = training.settings.max_rounds or 0, training.rng.integers(2**31)
    parts.append(np.array(salt))
    return zlib.crc32(b"".join(part.tobytes() for part in parts))
