"""Measuring the chosen rule's cost curve on held-out rows."""

import numpy as np

from ._fitted_q import Learner
from ._judging import Judge
from ._limits import Tariff
from ._tracing import Trace, run_traces

N_POINTS = 400
N_SCORED = 50


def measure_tariff(
    learner: Learner, judge: Judge, rule: str, urge: str, rules: dict[float, str]
) -> Tariff:
    prices = learner.policy.prices
    trace = Trace(rule, urge_kinds=(urge,))
    run_traces(learner, [trace], judge.rows, len(prices.actions))
    sweep = trace.sweep(urge, N_POINTS)
    thresholds = sweep.thresholds
    caps = np.union1d(np.arange(1.0, 11), np.geomspace(0.05, 100, 30))
    caps = np.append(caps, np.inf)

    # Scores are noisy from one point to the next, and a scorer is slow.
    scored = np.unique(
        np.linspace(0, len(thresholds) - 1, N_SCORED).round().astype(int)
    )
    scored = np.union1d(scored, np.arange(min(3, len(thresholds))))
    merits, costs, scores, smooth = [], [], [], []
    for point, threshold in enumerate(thresholds):
        belief, spent = sweep.stopped(threshold)
        merits.append(judge.merit(belief))
        costs.append(
            np.minimum(prices.scaled(spent), caps[:, None]) @ judge.frequencies
        )
        if point in scored:
            scores.append(judge.scores(belief, smooth=False, halves=False)[0])
            smooth.append(judge.scores(belief, smooth=True, halves=False)[0])

    best, _ = sweep.stopped(thresholds[scored[np.argmax(scores)]])
    error = judge.scores(best, smooth=False)[1:].std()
    cheapest_good = scored[np.argmax(scores >= np.max(scores) - error - 1e-12)]
    slack = 0.001 * (np.max(smooth) - smooth[0])
    last_helpful = scored[np.argmax(smooth >= np.max(smooth) - slack)]
    return Tariff(
        prices.unit,
        rule,
        urge,
        rules,
        thresholds,
        np.array(merits),
        caps,
        np.array(costs, dtype=float).T,
        int(cheapest_good),
        int(max(last_helpful, cheapest_good)),
    )
