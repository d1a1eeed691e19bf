"""The points of a cost curve's plot, with the noise in their heights."""

from typing import Any, NamedTuple

import numpy as np

from ....evaluation import DefaultFolds
from ....features import check_table, check_weights
from ...policy import check_limits
from ...serving import Acquisition, acquire_from_table
from ...training import check_scorer
from .._inputs import checked_targets
from .._stakes import has_stakes, stakes_of
from ._intervals import noise_of_mean, noise_of_score
from ._outcomes import Judge, Outcome, rivals_of


class Point(NamedTuple):
    """Means over the rows. ``errors`` is NaN where only the score is of interest."""

    cost: float
    score: float
    errors: float
    height: float
    margin: float


class Curve(NamedTuple):
    points: list[Point]
    in_use: Point
    rivals: dict[str, Point]
    in_money: bool


def measure_curve(
    policy: Any, X: Any, y: Any, mean_budgets: Any, sample_weight: Any
) -> Curve:
    """Measure what ``cost_curve`` does, and the policy in use, and its rivals."""
    limits, agent = policy._limits_in_force(), policy._agent
    X = check_table(policy, X, reset=False)
    y, classes = checked_targets(policy, X, y), getattr(policy, "classes_", None)
    weights = check_weights(1.0 if sample_weight is None else sample_weight, len(y))
    rows, in_money = np.arange(len(y)), has_stakes(stakes_of(policy))
    judge = Judge(X, rows, y, weights, classes, check_scorer(policy.scoring))
    units = DefaultFolds(X, y, classifies=classes is not None).units
    units = rows if units is None else units

    def point(result: Acquisition) -> Point:
        outcome = Outcome.of(policy, result, y, classes)
        heights, errors = None, outcome.loss - outcome.cost
        if in_money:
            heights = outcome.loss
        elif agent.task.has_stakes:  # class weights alone
            heights = errors = agent.task.losses(y, result.prediction, result.abstained)
        elif classes is not None and judge.scorer is None:
            heights = result.prediction == y
        score = height = judge.score(outcome)
        if heights is None:
            noise = noise_of_score(
                lambda kept: judge.score_of_part(outcome, kept), units
            )
        else:
            height, noise = judge.mean(heights), noise_of_mean(heights, weights, units)
        return Point(
            judge.mean(result.cost), score, judge.mean(errors), height, noise.margin
        )

    if mean_budgets is None:
        curve = agent.curve
        mean_budgets = [0.0] if curve is None else curve.mean_budgets(limits.budget)
    along = [check_limits(limits.budget, mean, "auto", None) for mean in mean_budgets]
    return Curve(
        sorted(point(acquire_from_table(agent, own, X)) for own in along),
        point(acquire_from_table(agent, limits, X)),
        {name: point(result) for name, result in rivals_of(policy, X).items()},
        in_money,
    )
