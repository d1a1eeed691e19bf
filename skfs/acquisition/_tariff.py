"""Measuring what each threshold on the chosen rule's urge costs and earns."""

from dataclasses import replace

import numpy as np

from ._beliefs import Predictor
from ._fitted_q import Learner
from ._judging import Judge
from ._limits import Tariff
from ._tracing import Sweep, Trace, run_traces

N_POINTS = 250
N_SCORED = 50
CAPS = np.append(np.union1d(np.arange(1.0, 11), np.geomspace(0.05, 100, 20)), np.inf)


def measure_tariff(
    learner: Learner,
    judge: Judge,
    final: Predictor,
    rule: str,
    urge: str,
    rules: dict[float, str],
) -> Tariff:
    """Measure scores on held-out rows, and foresee the final models' mean costs.

    The folds' models alone foresee costs badly: many rows can share a state, and the
    final models may put it on the other side of a threshold. So costs are measured
    with the final models. These know the rows and need less for them, by a factor
    that the folds' models show: their cost on new rows over that on known ones.
    """
    prices, frequencies = learner.policy.prices, learner.simulator.data.frequencies

    def sweep(player: Learner, rows: np.ndarray) -> Sweep:
        trace = Trace(rule, urge_kinds=(urge,))
        run_traces(player, [trace], rows, len(prices.actions))
        return trace.sweep(urge, N_POINTS)

    def mean_costs(swept: Sweep, rows: np.ndarray) -> np.ndarray:
        shares = frequencies[rows] / frequencies[rows].sum()
        spent = (prices.scaled(swept.stopped(at)[1]) for at in thresholds)
        return np.column_stack([np.minimum(s, CAPS[:, None]) @ shares for s in spent])

    held_out = sweep(learner, judge.rows)
    thresholds = held_out.thresholds
    if learner.oracle:  # its real stop needs no threshold, and its Q can be slow
        costs = outlays = mean_costs(held_out, judge.rows)
    else:
        deployed = sweep(_deployed(learner, final), judge.rows)
        thresholds = np.union1d(thresholds, deployed.thresholds)[::-1]
        insider, rows = _insider(learner, judge.rows)
        outlays = mean_costs(held_out, judge.rows)
        factor = (outlays + 1e-9) / (mean_costs(sweep(insider, rows), rows) + 1e-9)
        costs = mean_costs(deployed, judge.rows) * np.clip(factor, 0.5, 10)
        costs = np.maximum.accumulate(np.minimum(costs, CAPS[:, None]), axis=1)
    merits = [judge.merit(held_out.stopped(at)[0]) for at in thresholds]
    return Tariff(
        prices.unit,
        rule,
        urge,
        rules,
        thresholds,
        np.array(merits),
        outlays[-1],
        CAPS,
        costs.round(9),
        *_landmarks(judge, held_out, thresholds),
    )


def _deployed(learner: Learner, final: Predictor) -> Learner:
    """Give the learner with the models that new rows will meet."""
    simulator = replace(learner.simulator, predictors=[final])
    return replace(learner, simulator=simulator, blind=False)


def _insider(learner: Learner, rows: np.ndarray) -> tuple[Learner, np.ndarray]:
    """Give the learner with each row sent to models that trained on it."""
    data = learner.simulator.data
    simulator = replace(learner.simulator, data=replace(data, parts=data.parts + 1))
    own, n_folds = learner.simulator.fold_of_row, len(data.folds)
    known = np.zeros(len(own), dtype=bool)
    for fold, (train, _) in enumerate(data.folds):
        # Preferring the next fold keeps the mix of models the same.
        sent = train[~known[train] | ((own[train] + 1) % n_folds == fold)]
        simulator.fold_of_row[sent], known[sent] = fold, True
    if not known[rows].all():
        rows = learner.rng.permutation(np.flatnonzero(known))[: len(rows)]
    return replace(learner, simulator=simulator), rows


def _landmarks(judge: Judge, sweep: Sweep, thresholds: np.ndarray) -> tuple[int, int]:
    """Find the cheapest good point, and the last that helps."""
    # Scores are noisy from one point to the next, and a scorer is slow.
    points = np.linspace(0, len(thresholds) - 1, N_SCORED).round().astype(int)
    points = np.union1d(points, np.arange(min(3, len(thresholds))))
    beliefs = [sweep.stopped(thresholds[point])[0] for point in points]
    scores = np.array([judge.scores(b, smooth=False, halves=False)[0] for b in beliefs])
    smooth = scores
    if judge.scorer is None:
        smooth = np.array([judge.scores(b, smooth=True)[0] for b in beliefs])
    error = judge.scores(beliefs[scores.argmax()], smooth=False)[1:].std()
    cheapest_good = points[np.argmax(scores >= scores.max() - error - 1e-12)]
    slack = 0.001 * (smooth.max() - smooth[0])
    last_helpful = points[np.argmax(smooth >= smooth.max() - slack)]
    return int(cheapest_good), int(max(last_helpful, cheapest_good))
