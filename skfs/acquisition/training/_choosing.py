"""The stage that chooses the rules, and measures what each limit will give."""

from dataclasses import replace

import numpy as np

from .._tuning import TUNING
from ..data import (
    Classification,
)
from ..masking import (
    Predictors,
)
from ..policy import (
    Agent,
    BestRate,
    Doubt,
    Policy,
    SameSpend,
    Simulator,
    StopRule,
    Trace,
    Uncertainty,
    trace,
    walk,
)
from ._calibrating import keep_paths, measure_cost_curve
from ._contest import best, choose_buy_rules, curve_scores, margin
from ._scoring import HeldOutScorer
from ._settings import Settings
from ._stopping import learn_stop
from ._training import Training


def calibrate(training: Training, planner: Predictors, policy: Policy) -> Agent:
    """Choose the rules, learn the stop, and measure what each threshold gives."""
    data, settings = training.data, training.settings
    learner, rng = training.learner, training.rng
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
        learned = learn_stop(simulator, policy, rule, deep, scorer, learner.trust, rng)
        stop_tiers.append([learned])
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
