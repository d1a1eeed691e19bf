"""Measuring what each threshold on the continue score costs and earns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._tuning import TUNING
from ..data import TrainingSet
from ..masking import Predictors, Visited
from ..policy import (
    BuyRule,
    CostCurve,
    Paths,
    Policy,
    Simulator,
    Trace,
    mean_costs,
    walk,
)
from ._scoring import HeldOutScorer

# Hard budgets, in mean prices, under which mean costs are measured too.
CAPS = np.append(np.union1d(np.arange(1.0, 11), np.geomspace(0.05, 100, 20)), np.inf)


def measure_cost_curve(
    simulator: Simulator,
    predictors: Predictors,
    policy: Policy,
    rule: BuyRule,
    budget_rules: dict[float, BuyRule],
    follow: Callable[[Simulator, np.ndarray], Trace],
    held_out: Trace,
    scorer: HeldOutScorer,
    rng: np.random.Generator,
) -> CostCurve:
    """Measure scores on held-out rows, and foresee the final models' mean costs.

    The folds' models alone foresee costs badly: many rows can share a state, and the
    final models may put it on the other side of a threshold. So costs are measured
    with the final models. These know the rows and need less for them, by a factor that
    the folds' models show::

        final cost * (folds' cost on new rows / on known rows) ** familiarity

    ``follow`` may end early. Later requests then cost what they did on held-out rows.
    """
    data, rows, weights = scorer.data, scorer.rows, scorer.frequencies
    thresholds, unit = held_out.thresholds(TUNING.curve_points), policy.prices.unit
    if predictors.familiarity:
        final = follow(replace(simulator, predictor=predictors.final), rows)
        thresholds = np.union1d(thresholds, final.thresholds(TUNING.curve_points))[::-1]
    costs = outlays = mean_costs(held_out, weights, thresholds, CAPS, unit)
    if predictors.familiarity:
        known, known_weights = rows, weights
        if (data.inside_fold[rows] < 0).any():
            known = np.flatnonzero(data.inside_fold >= 0)
            known, stands_for = data.sample(known, len(rows), rng)
            known_weights = data.frequencies[known] * stands_for
        insider = follow(replace(simulator, predictor=predictors.insider), known)
        flattered = mean_costs(insider, known_weights, thresholds, CAPS, unit)
        early = held_out.head(len(final.groups))
        fresh = mean_costs(early, weights, thresholds, CAPS, unit)
        factors = np.clip((fresh + 1e-9) / (flattered + 1e-9), *TUNING.cost_correction)
        costs = mean_costs(final, weights, thresholds, CAPS, unit)
        costs = costs * factors**predictors.familiarity + outlays - fresh
        costs = np.minimum(costs, CAPS[:, None])
        costs = np.maximum.accumulate(costs, axis=1).round(9)
    merits = [scorer.merit(held_out.at(held_out.steps(at))[0]) for at in thresholds]
    return CostCurve(
        unit,
        rule,
        budget_rules,
        thresholds,
        np.array(merits),
        outlays[-1],
        CAPS,
        costs,
        *_landmarks(scorer, held_out, thresholds),
    )


def _landmarks(
    scorer: HeldOutScorer, path: Trace, thresholds: np.ndarray
) -> tuple[int, int]:
    """Find the cheapest good point, and the last that helps."""
    # Scores are noisy from one point to the next, and a scorer is slow.
    marks = np.linspace(0, len(thresholds) - 1, TUNING.scored_points).round()
    points = np.union1d(marks.astype(int), np.arange(min(3, len(thresholds))))
    beliefs = [path.at(path.steps(thresholds[point]))[0] for point in points]
    scores = np.array(
        [scorer.scores(b, smooth=False, halves=False)[0] for b in beliefs]
    )
    smooth = scores
    if scorer.scorer is None:
        smooth = np.array([scorer.scores(b, smooth=True)[0] for b in beliefs])
    error = scorer.standard_error(beliefs[scores.argmax()])
    cheapest_good = points[np.argmax(scores >= scores.max() - error - 1e-12)]
    slack = TUNING.helpful_slack * (smooth.max() - smooth[0])
    last_helpful = points[np.argmax(smooth >= smooth.max() - slack)]
    return int(cheapest_good), int(max(last_helpful, cheapest_good))


def stopping_states(
    simulator: Simulator,
    data: TrainingSet,
    policy: Policy,
    curve: CostCurve,
    count: int,
    rng: np.random.Generator,
) -> Visited:
    """Give about ``count`` states in which rows stop, under all sorts of limits."""
    n_rows = min(max(len(data.usable), count // TUNING.copies), count // 4)
    rows = data.draw(data.usable, max(n_rows, 1), rng)
    walked = walk(simulator, policy, curve.rule, rows, depth=TUNING.stop_lengths[1])
    path = replace(walked.scored(policy, policy.stop), groups=walked.requests)
    scores = np.sort(path.scores.ravel())[::-1]
    shortest, longest = TUNING.stop_lengths
    longest = min(longest, len(policy.ranks))
    shortest = min(shortest, longest) / (5 if len(data.opening) else 1)
    held = []
    for _ in range(-(-count // len(rows))):
        lengths = np.exp(rng.uniform(np.log(shortest), np.log(longest), len(rows)))
        marks = np.minimum(lengths * len(rows), len(scores) - 1).astype(int)
        steps = np.count_nonzero(path.scores >= scores[marks], axis=0)
        held.append(path.when(steps) != 0)
    return Visited(np.tile(rows, len(held)), np.concatenate(held))


def keep_paths(
    path: Trace,
    scorer: HeldOutScorer,
    under_budget: Callable[[np.ndarray], Trace] | None,
    rng: np.random.Generator,
) -> tuple[Paths, Paths | None]:
    """Give a sample of ``path`` for ``summary``, and what ``min_recall`` needs.

    A budget may change what is bought, so with one, ``under_budget`` traces the sample.
    """
    recall_paths = None
    if scorer.task.min_recall is not None:
        own = np.flatnonzero(scorer.task.min_recall[scorer.codes])
        recall_paths = Paths(path.take(own), scorer.frequencies[own], scorer.codes[own])
    depth = max(len(path.groups), 1)
    count = np.clip(TUNING.record_states // depth, *TUNING.record_rows)
    kept = rng.permutation(len(scorer.rows))[:count]
    sample = (
        path.take(kept) if under_budget is None else under_budget(scorer.rows[kept])
    )
    return Paths(sample.compact(), scorer.frequencies[kept]), recall_paths
