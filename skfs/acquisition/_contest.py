"""Choosing among the rules on held-out rows. A simpler rule wins unless beaten."""

from typing import TypeVar

import numpy as np

from ._fitted_q import Learner
from ._judging import Judge, beats
from ._tasks import Classification
from ._tracing import Trace, run_traces

Key = TypeVar("Key")

MAX_STEPS = 20
MARGIN = 0.5
# The rules that need no budget, with the learned urge that suits each.
URGES = {"fixed": "step", "guided": "step", "step": "step", "ahead": "ahead"}


def hold_contest(
    learner: Learner, judge: Judge, stopping: str
) -> tuple[tuple[str, str], dict[float, str]]:
    """Give the best rule and urge, and the best rule at each of a few budgets."""
    prices = learner.policy.prices
    classifies = isinstance(learner.policy.task, Classification)
    plain = ("doubt",) if classifies else ("thrift",)
    if learner.oracle:
        return ("oracle" if learner.trained else "fixed", "doubt"), {}
    if not learner.trained:
        return ("fixed", plain[0]), {}

    tiers = [["fixed"], ["guided", "step"]]
    if len(prices.allowances) > 1:
        tiers.append(["ahead", "plan"])
    traces = []
    for rule, urge in URGES.items():
        if any(rule in tier for tier in tiers):
            learned = (urge,) if stopping == "learned" else ()
            traces.append(Trace(rule, urge_kinds=plain + learned))
    budgets = _budgets(prices.first)
    capped = {
        (budget, rule): Trace(rule, budget * prices.unit * (1 + 1e-7))
        for budget in budgets
        for tier in tiers
        for rule in tier
    }
    run_traces(learner, [*traces, *capped.values()], judge.rows, MAX_STEPS)

    areas = _areas(traces, judge)
    winner = _best([[key for key in areas if key[0] in tier] for tier in tiers], areas)
    scores = {
        key: judge.scores(t.beliefs[-1], smooth=True) for key, t in capped.items()
    }
    by_budget = {}
    for at, budget in enumerate(budgets):
        # A rule that is good at one budget is mostly good at the next.
        shares = 0.3 ** np.abs(np.arange(len(budgets)) - at)
        pooled = {
            rule: shares @ np.array([scores[other, rule] for other in budgets])
            for tier in tiers
            for rule in tier
        }
        by_budget[float(budget)] = _best(tiers, pooled)
    return winner, by_budget


def _budgets(prices: np.ndarray) -> np.ndarray:
    budgets = np.array([1.0, 2, 3, 5, 8])
    if np.ptp(prices) > 0:
        budgets = np.union1d(budgets[1:], [np.median(prices), prices.max()])
    return budgets[: np.searchsorted(budgets, prices.sum() - 1e-6) + 1]


def _best(tiers: list[list[Key]], scores: dict[Key, np.ndarray]) -> Key:
    """Pick among the fixed, one-step and multi-step tiers."""
    leaders = [max(tier, key=lambda key: scores[key][0]) for tier in tiers]
    learned = leaders[1]
    if len(leaders) > 2 and beats(scores[leaders[2]], scores[learned], MARGIN):
        learned = leaders[2]
    return learned if beats(scores[learned], scores[leaders[0]], MARGIN) else leaders[0]


def _areas(traces: list[Trace], judge: Judge) -> dict[tuple[str, str], np.ndarray]:
    """Average each cost curve over the costs at which scores still rise."""
    curves = {}
    for trace in traces:
        for kind in trace.urge_kinds:
            sweep = trace.sweep(kind, 30 if judge.scorer is None else 12)
            points = [sweep.stopped(threshold) for threshold in sweep.thresholds]
            curves[trace.rule, kind] = (
                np.array([judge.mean_cost(costs) for _, costs in points]),
                np.array([judge.scores(belief, smooth=True) for belief, _ in points]),
            )
    costs = np.concatenate([costs for costs, _ in curves.values()])
    scores = np.concatenate([scores[:, 0] for _, scores in curves.values()])
    nearly_best = scores >= scores.max() - 0.02 * (scores.max() - scores[0])
    grid = np.linspace(0, 1.2 * costs[nearly_best].min(), 25)[1:]
    return {
        key: np.array([np.interp(grid, costs, sample).mean() for sample in scores.T])
        for key, (costs, scores) in curves.items()
    }
