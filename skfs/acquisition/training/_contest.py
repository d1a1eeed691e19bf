"""Measuring strategies on the same held-out rows, as the estimator answers them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._tuning import TUNING
from ..masking import Predictors
from ..policy import (
    CostCurve,
    Paths,
    Policy,
    Simulator,
    Strategy,
    Trace,
    mean_costs,
    trace,
    walk,
)
from ._curves import ScoreCurve, score_curve
from ._effort import margin
from ._scoring import HeldOutScorer
from ._training import Training

# Hard budgets, in mean prices, under which mean costs are measured too.
CAPS = np.append(np.union1d(np.arange(1.0, 11), np.geomspace(0.05, 100, 20)), np.inf)
# Requests over which costs are corrected for what the models remember.
CORRECTION_DEPTH = 14
# Rows times purchases in a trace, and times outputs too in one that is stored.
TRACED_STATES, STORED_STATES = 100_000, 60_000


class Entry(NamedTuple):
    strategy: Strategy
    measured: ScoreCurve


class Contest:
    """Collects strategies, with the scores by which an agent chooses among them.

    The first entry is the yardstick: learned strategies must lead by a margin, in
    standard errors of their difference from it.
    """

    def __init__(
        self,
        training: Training,
        policy: Policy,
        planner: Predictors,
        estimator: Predictors,
        budgets: np.ndarray,
    ) -> None:
        def simulator(role: str) -> Simulator:
            answerer = None if planner is estimator else getattr(estimator, role)
            return training.simulator(getattr(planner, role), answerer)

        self.simulator = simulator("held_out")
        self.in_sample, self.final = simulator("in_sample"), simulator("final")
        self.in_sample_share = estimator.in_sample_share
        self.budgets, self.rng = budgets, training.rng
        self.unit, data = policy.prices.unit, training.masking.data
        limit = int(np.clip(TRACED_STATES // max(len(policy.ranks), 1), 2000, 8000))
        self.scorer = HeldOutScorer(
            data, policy.task, training.settings.scorer, limit, self.rng
        )
        self.margin = margin(len(training.data.held_out))
        self.entries: list[Entry] = []
        self.for_budgets: list[Strategy] = []
        self.yardstick: list[np.ndarray] = []

    def enter(
        self, name: str, policy: Policy, path: Trace, serves: tuple[str, ...]
    ) -> None:
        """Measure a policy from ``path``, its trace of the scorer's rows."""
        scorer = self.scorer
        thresholds, costs, outlays = self._costs(policy, path)
        measured = score_curve(path, thresholds, outlays, scorer)
        last = measured.last_helpful
        curve = CostCurve(
            self.unit, thresholds, measured.merits, outlays, CAPS, costs, last, last
        )
        ends = [
            path.at(path.steps(thresholds[last], b * self.unit))[0]
            for b in self.budgets
        ]
        values = [scorer.values(belief) for belief in ends]
        self.yardstick = self.yardstick or values
        margins = np.array([self._margin(own, at) for at, own in enumerate(values)])
        margins *= name == "learned"
        handicap = np.interp(outlays, self.budgets, margins)
        in_goal = measured.merit_per_score if scorer.scorer is None else 1.0
        doubt = np.minimum(in_goal * handicap, measured.error)  # none if never wrong
        measured = measured._replace(goal=measured.goal - doubt)
        strategy = Strategy(
            name,
            policy,
            curve,
            *self.paths(path),
            serves,
            measured.scores - handicap,
            self.budgets,
            np.array([scorer.score(belief) for belief in ends]) - margins,
            float(margins.mean() * measured.merit_per_score),
        )
        self.entries.append(Entry(strategy, measured))

    def enter_for_budget(self, policy: Policy, low: float, high: float) -> None:
        """Enter a policy for hard budgets in this range, if it would serve there."""
        at, rows = int(np.searchsorted(self.budgets, low)), self.scorer.rows
        walked = walk(self.simulator, policy, rows, budget=low * self.unit)
        ends, n_steps = self.simulator.start(rows), walked.path.steps(-np.inf)
        ends.when = walked.path.when(n_steps)
        ends.asked |= walked.path.asked(n_steps)
        belief = self.simulator.answer(ends)
        score = self.scorer.score(belief) - self._margin(self.scorer.values(belief), at)
        others = [s.budget_scores[at] for s, _ in self.entries if s.serves]
        others += [s.budget_scores[1] for s in self.for_budgets if s.budgets[1] == low]
        if score <= max(others) + 1e-9:
            return
        path = walked.answered(self.simulator, rows).path
        cost = self.scorer.mean(path.spent[-1]) / self.unit
        costs = np.minimum([0, cost], CAPS[:, None])
        all_or_none = np.array([np.inf, -np.inf])
        curve = CostCurve(
            self.unit, all_or_none, np.zeros(2), costs[-1], CAPS, costs, 1, 1
        )
        strategy = Strategy(
            "budget",
            policy,
            curve,
            *self.paths(path),
            serves=("budget",),
            scores=np.zeros(2),
            budgets=np.array([0, low, high]),
            budget_scores=np.array([-np.inf, score, -np.inf]),
        )
        self.for_budgets.append(strategy)

    def strategies(self) -> list[Strategy]:
        """Give all entries, the learned first, and settle what serves with no limit.

        That is the cheapest point with nearly all of the best one's lead on buying
        nothing; or nothing, if that lead may be chance.
        """
        serving = [measured for strategy, measured in self.entries if strategy.serves]
        best = max(serving, key=lambda measured: measured.goal.max())
        least, most = np.multiply(TUNING.good_enough, best.goal.max() - best.goal[0])
        wanted = best.goal.max() - np.clip(best.error, least, most)
        strategies, keys = [], []
        for strategy, measured in self.entries:
            goal = measured.goal
            point = int(np.argmax(goal >= min(wanted, goal.max()) - 1e-9))
            point *= best.beats_nothing
            last = max(point, strategy.curve.last_helpful)
            curve = replace(strategy.curve, cheapest_good=point, last_helpful=last)
            strategies.append(replace(strategy, curve=curve))
            shortfall = max(wanted - goal[point] - 1e-9, 0) * best.beats_nothing
            keys.append((not strategy.serves, shortfall, curve.outlays[point]))
        winner = keys.index(min(keys))
        for at, strategy in enumerate(strategies):
            serves = [
                kind for kind in strategy.serves if kind != "auto" or at == winner
            ]
            strategies[at] = replace(strategy, serves=tuple(serves))
        strategies.sort(key=lambda strategy: strategy.name != "learned")
        return strategies + self.for_budgets

    def paths(self, path: Trace) -> tuple[Paths, Paths | None]:
        """Give a sample of ``path`` to store, and what ``min_recall`` needs."""
        scorer, recall_paths = self.scorer, None
        distinct = np.flatnonzero(scorer.rows == scorer.originals)
        if scorer.task.min_recall is not None:
            own = distinct[scorer.task.min_recall[scorer.codes[distinct]] > 0]
            recall_paths = Paths(
                path.take(own), scorer.frequencies[own], scorer.codes[own]
            )
        count = np.clip(STORED_STATES // path.beliefs[:, 0].size, 300, 3000)
        kept = np.unique(distinct[np.linspace(0, len(distinct) - 1, count).astype(int)])
        return Paths(path.take(kept), scorer.frequencies[kept]), recall_paths

    def _margin(self, values: np.ndarray, budget: int) -> float:
        if not self.entries:
            return 0.0
        error = self.scorer.error(values - self.yardstick[budget])
        return self.margin * error * self.entries[0].measured.score_per_value

    def _costs(self, policy: Policy, held_out: Trace) -> tuple[np.ndarray, ...]:
        """Give thresholds, the mean costs to expect, and those of the held-out rows.

        The folds' models alone foresee costs badly: many rows can share a state, and
        the final models may put it on the other side of a threshold. So costs are
        measured with the final models. These know the rows and need less for them, by
        a factor that the folds' models show::

            final cost * (folds' cost on new rows / on known rows) ** in_sample_share
        """
        data, rows = self.scorer.data, self.scorer.rows
        weights = self.scorer.frequencies
        thresholds = held_out.thresholds(TUNING.curve_points)
        if not self.in_sample_share or not policy.stop.reads_answer:
            costs = mean_costs(held_out, weights, thresholds, CAPS, self.unit)
            return thresholds, costs, costs[-1]
        final = trace(self.final, policy, rows, CORRECTION_DEPTH)
        thresholds = np.union1d(thresholds, final.thresholds(TUNING.curve_points))[::-1]
        known, known_weights = rows, weights
        if (data.inside_fold[rows] < 0).any():
            known = np.flatnonzero(data.inside_fold >= 0)
            known, stands_for = data.sample(known, len(rows), self.rng)
            known_weights = data.frequencies[known] * stands_for
        outlays, early, expected, in_sample = (
            mean_costs(path, shares, thresholds, CAPS, self.unit)
            for path, shares in [
                (held_out, weights),
                (held_out.head(CORRECTION_DEPTH), weights),
                (final, weights),
                (trace(self.in_sample, policy, known, CORRECTION_DEPTH), known_weights),
            ]
        )
        optimism = np.clip((early + 1e-9) / (in_sample + 1e-9), 0.5, 10)
        costs = np.minimum(
            expected * optimism**self.in_sample_share + outlays - early, CAPS[:, None]
        )
        return thresholds, np.maximum.accumulate(costs, axis=1).round(9), outlays[-1]
