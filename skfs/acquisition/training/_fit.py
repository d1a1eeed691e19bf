"""The stages of a fit, from the features for sale to the fitted agent."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._tuning import TUNING
from ..data import (
    Classification,
    Encoder,
    Inputs,
    TrainingSet,
    fit_encoder,
    impute_unmeasured,
)
from ..masking import (
    MASKINGS,
    Masking,
    Masks,
    PlanningNetworks,
    Predictors,
    Prior,
    blend,
)
from ..policy import (
    Agent,
    BestRate,
    Doubt,
    Policy,
    Predictor,
    Prices,
    SameSpend,
    Simulator,
    StopRule,
    Trace,
    Uncertainty,
    trace,
    walk,
)
from ._calibrating import measure_cost_curve, stopping_states
from ._contest import best, choose_buy_rules, curve_scores, margin
from ._learner import Learner, Report
from ._order import forward_order, screen, with_order
from ._panels import add_rounds, final_panels
from ._records import keep_paths
from ._scoring import HeldOutScorer, whole_row_beliefs
from ._settings import Settings
from ._stopping import learn_stop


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


def fit_agent(
    data: TrainingSet, settings: Settings, rng: np.random.Generator
) -> tuple[Agent, list[Report]]:
    """Give the agent, and each round's figures."""
    from tqdm.auto import tqdm

    with tqdm(
        total=len(settings.temperatures) + 3, disable=not settings.verbose
    ) as bar:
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
    encoder = fit_encoder(
        data.cells, data.layout, seen if needs_cells else seen[:0], rows
    )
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


def split_rounds(training: Training, policy: Policy) -> tuple[list[float], list[float]]:
    """Give the temperatures of the networks' rounds, and of the estimator's."""
    temperatures = training.settings.temperatures if len(policy.ranks) else []
    if training.settings.networks_plan:
        return temperatures, []
    if not training.masking.learns_from_masks:
        return [], temperatures
    n_late = max(1, int(TUNING.estimator_rounds * len(temperatures)))
    return temperatures[:-n_late], temperatures[-n_late:]


def plan_with_networks(
    training: Training, policy: Policy, temperatures: list[float]
) -> tuple[Policy, Masks, Predictors | None, list[Report]]:
    """Find an order and a policy, with networks that follow the policy's masks."""
    data, settings, rng = training.data, training.settings, training.rng
    masks, history = Masks(data, policy.order), []
    guides = training.masking.learns_from_masks and len(policy.ranks)
    if not (guides or settings.blend) or not training.encoder.spans[-1]:
        return policy, masks, None, history
    networks = PlanningNetworks(data, training.inputs, training.encoder.spans, rng)
    fitted = networks.learn(masks, TUNING.first_passes, rng)
    policy = find_order(training, fitted.held_out, policy)
    masks = Masks(data, policy.order, training.learner.uses_order)
    n_passes = TUNING.later_passes / max(len(settings.temperatures), 1)
    for at, temperature in enumerate(temperatures):
        simulator = training.simulator(fitted.held_out)
        policy, visited, report = play_round(training, simulator, policy, temperature)
        history.append(report)
        fitted = networks.learn(replace(masks, visited=visited), n_passes, rng)
        if at == len(temperatures) // 2 and settings.networks_plan:
            policy = find_order(training, fitted.held_out, policy)
            masks = replace(masks, order=policy.order)
    if not temperatures and (settings.networks_plan or settings.blend):
        fitted = networks.learn(masks, TUNING.later_passes, rng)
        policy = find_order(training, fitted.held_out, policy)
    return policy, replace(masks, order=policy.order), fitted, history


def plan_with_estimator(
    training: Training,
    policy: Policy,
    masks: Masks,
    networks: Predictors | None,
    temperatures: list[float],
) -> tuple[Policy, Predictors]:
    """Fit the estimator per fold, on the masks that the policy so far explores."""
    data, masking, rng = training.data, training.masking, training.rng
    training.progress.set_description("fitting the estimator")
    if not len(policy.ranks) + len(data.opening):
        return policy, Predictors(*[Prior(data.task)] * 3, familiarity=0.0)
    if networks is not None and policy.q is not None:
        rows = data.draw(data.usable, max(masking.n_masks() // TUNING.copies, 1), rng)
        simulator = training.simulator(networks.held_out)
        episodes = training.learner.play(simulator, policy, rows, temperatures[0])
        masks = replace(masks, visited=episodes.visited)
    if training.learner.uses_order and (preview := masking.preview(masks, rng)):
        policy = find_order(training, preview, policy, masking.order_search)
        masks = replace(masks, order=policy.order, settled=True)
    fitted = masking.fit(masks, rng, folds=True)
    if training.settings.blend and networks is not None:
        fitted = blend(fitted, networks)
    return replace(policy, subsets=fitted.subsets), fitted


def find_order(
    training: Training,
    predictor: Predictor,
    policy: Policy,
    search: tuple[int, int, bool] = Masking.order_search,
) -> Policy:
    """Find the fixed order with these beliefs, having first aimed at ``min_recall``."""
    data, simulator = training.data, training.simulator(predictor)
    if data.task.min_recall is not None and policy.task is data.task:
        rows, stands_for = data.sample(data.held_out, TUNING.order_rows, training.rng)
        beliefs, weights = whole_row_beliefs(simulator, rows), data.frequencies[rows]
        task = data.task.aimed_at_recall(
            beliefs, data.truth[rows], weights * stands_for
        )
        policy = replace(policy, task=task)
    if not training.learner.uses_order or not len(policy.ranks):
        return policy
    n_steps, width, thorough = search
    return forward_order(
        simulator, data, policy, training.rng, n_steps, width, thorough=thorough
    )


def play_round(
    training: Training, simulator: Simulator, policy: Policy, temperature: float
) -> Any:
    training.progress.set_description("fitted Q")
    result = training.learner.round(simulator, policy, temperature)
    training.progress.update()
    return result


def calibrate(training: Training, planner: Predictors, policy: Policy) -> Agent:
    """Choose the rules, learn the stop, and measure what each threshold gives."""
    data, settings, learner, rng = (
        training.data,
        training.settings,
        training.learner,
        training.rng,
    )
    simulator, depth = training.simulator(planner.held_out), max(len(policy.ranks), 1)

    def held_out(limit: float) -> HeldOutScorer:
        return HeldOutScorer(
            simulator, data, policy.task, settings.scorer, int(limit), rng
        )

    policy, stops = learner.finish(simulator, policy), simple_stops(settings, policy)
    tiers, contest = learner.contenders(policy), held_out(TUNING.contest_rows)
    rule, budget_rules = choose_buy_rules(simulator, policy, tiers, stops, contest)

    scorer = held_out(np.clip(TUNING.trace_states // depth, *TUNING.trace_rows))
    deep, stop_tiers = walk(simulator, policy, rule, scorer.rows), [stops]
    if settings.learns_stop and deep.path.spent.any():
        stop_tiers.append([learn_stop(deep, scorer, policy, learner.trust, rng)])
    traces = {stop: deep.scored(policy, stop) for tier in stop_tiers for stop in tier}
    scores = curve_scores(traces, scorer)
    chosen = best(stop_tiers, scores, margin(scorer) - TUNING.margin)
    policy, path, curve = replace(policy, stop=chosen), traces[chosen], None

    def follow(source: Simulator, rows: np.ndarray) -> Trace:
        return trace(source, policy, rule, rows, depth=TUNING.correction_depth)

    if len(policy.ranks):
        curve = measure_cost_curve(
            simulator, planner, policy, rule, budget_rules, follow, path, scorer, rng
        )

    def under_budget(rows: np.ndarray) -> Trace:
        own = rule if curve is None else curve.plan(settings.limits).rule
        return trace(simulator, policy, own, rows, budget=settings.limits.budget)

    capped = under_budget if settings.limits.budget < np.inf else None
    paths, recall_paths = keep_paths(path, scorer, capped, rng)
    return Agent(
        cells=data.cells.blank(0),
        encoder=training.encoder,
        opening=data.opening,
        keeps_nan=settings.setup.keeps_nan,
        policy=policy,
        planner=planner.final,
        answerer=None,
        curve=curve,
        paths=paths,
        recall_paths=recall_paths,
        max_rounds=settings.max_rounds,
        stamp=0,
        telling=data.telling,
    )


def simple_stops(settings: Settings, policy: Policy) -> list[StopRule]:
    """Give the stopping rules that need no training of their own."""
    if not settings.learns_stop:
        return [Doubt()]
    stops: list[StopRule] = [SameSpend()]
    if isinstance(policy.task, Classification):
        stops.insert(0, Uncertainty())
    return stops if policy.q is None else [*stops, BestRate()]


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
