"""Choosing among rules on held-out rows. A simpler rule wins unless it is beaten."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from .._tuning import TUNING
from ..policy import (
    BudgetPlan,
    BuyRule,
    LookAhead,
    Policy,
    Simulator,
    StopRule,
    Trace,
    walk,
)
from ._scoring import HeldOutScorer, beats

Key = TypeVar("Key")

# Thresholds at which a curve is scored, without a scorer and with one.
N_POINTS, N_SCORER_POINTS = 30, 12


def choose_buy_rules(
    simulator: Simulator,
    policy: Policy,
    tiers: list[list[BuyRule]],
    stops: list[StopRule],
    scorer: HeldOutScorer,
) -> tuple[BuyRule, dict[float, BuyRule]]:
    """Give the best rule when rows stop by themselves, and at a few hard budgets."""
    if len(tiers) == 1:
        return tiers[0][0], {}
    # One multi-step rule plans for a rate, and the other for a sum.
    free = [[rule for rule in tier if rule != BudgetPlan()] for tier in tiers]
    capped = [[rule for rule in tier if rule != LookAhead()] for tier in tiers]
    depth = TUNING.contest_depth
    walks = {
        rule: walk(simulator, policy, rule, scorer.rows, depth=depth)
        for tier in free
        for rule in tier
    }
    paths = {(r, stop): walks[r].scored(policy, stop) for r in walks for stop in stops}
    keys = [[key for key in paths if key[0] in tier] for tier in free]
    winner, _ = best(keys, curve_scores(paths, scorer), margin(scorer))
    if policy.task.min_recall is not None:  # its decision is set on the winner's paths
        return winner, {}

    prices, budgets = policy.prices, _budgets(policy)
    alike = np.ptp(prices.alone) == 0 and not prices.layout.shared_costs

    def score(rule: BuyRule, budget: float) -> np.ndarray:
        limit = budget * prices.unit * (1 + 1e-7)
        if alike and rule in walks:  # a budget only cuts its walk short
            path = walks[rule].path
        else:
            rows = scorer.rows
            path = walk(simulator, policy, rule, rows, depth=depth, budget=limit).path
        return scorer.scores(path.at(path.steps(-np.inf, limit))[0], smooth=True)

    by_budget = {}
    for budget in budgets:
        scores = {rule: score(rule, budget) for tier in capped for rule in tier}
        by_budget[float(budget)] = best(capped, scores, margin(scorer))
    return winner, by_budget


def margin(scorer: HeldOutScorer) -> float:
    few = len(scorer.rows) < TUNING.few_rows
    return TUNING.few_rows_margin if few else TUNING.margin


def best(
    tiers: list[list[Key]], scores: Mapping[Key, np.ndarray], margin: float
) -> Key:
    """Take each tier's leader, and keep the simpler unless it is beaten."""
    *simpler, winner = (max(tier, key=lambda key: scores[key][0]) for tier in tiers)
    for holder in reversed(simpler):
        if not beats(scores[winner], scores[holder], margin):
            winner = holder
    return winner


def curve_scores(
    paths: Mapping[Key, Trace], scorer: HeldOutScorer
) -> dict[Key, np.ndarray]:
    """Sum up each cost curve in one score, on all rows and on halves.

    In money that is the least spend plus errors. Otherwise it is the mean score over
    the costs at which scores still rise.
    """
    curves = {}
    for key, path in paths.items():
        thresholds = path.thresholds(
            N_POINTS if scorer.scorer is None else N_SCORER_POINTS
        )
        points = [path.at(path.steps(threshold)) for threshold in thresholds]
        curves[key] = (
            np.array([scorer.mean_cost(costs) for _, costs in points]),
            np.array([scorer.scores(belief, smooth=True) for belief, _ in points]),
        )
    if scorer.task.in_money:
        nets = {key: scores - costs[:, None] for key, (costs, scores) in curves.items()}
        return {key: net[net[:, 0].argmax()] for key, net in nets.items()}
    costs = np.concatenate([costs for costs, _ in curves.values()])
    scores = np.concatenate([scores[:, 0] for _, scores in curves.values()])
    nearly_best = scores >= scores.max() - TUNING.contest_slack * (
        scores.max() - scores[0]
    )
    grid = np.linspace(0, TUNING.contest_reach * costs[nearly_best].min(), 25)[1:]
    return {
        key: np.array([np.interp(grid, costs, sample).mean() for sample in scores.T])
        for key, (costs, scores) in curves.items()
    }


def _budgets(policy: Policy) -> np.ndarray:
    prices = policy.prices.scaled(policy.prices.alone)
    budgets = np.array(TUNING.contest_budgets, dtype=float)
    if np.ptp(prices) > 0:
        budgets = np.union1d(budgets[1:], [np.median(prices), prices.max()])
    return budgets[: np.searchsorted(budgets, prices.sum() - 1e-6) + 1]
