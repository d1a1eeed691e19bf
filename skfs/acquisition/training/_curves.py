"""What each threshold earns on held-out rows, with the noise smoothed out.

The best point of a noisy curve is a lottery. But beliefs say by themselves what a
purchase gains, with no label and so with little noise. Labels then only have to correct
that curve, and the correction, which varies slowly, can be smoothed.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._tuning import TUNING
from ..policy import Trace
from ._scoring import HeldOutScorer, standard_error

# Buying has stopped helping within this share of the score's whole rise, if this much
# of what beliefs claim is added. In doubt, a budget that the user has allowed is used.
HELPFUL_SLACK, BENEFIT_OF_DOUBT = 0.001, 0.2
# Standard errors by which buying must lead buying nothing.
SIGNIFICANT = 1.5


class ScoreCurve(NamedTuple):
    """The arrays have an entry for each threshold."""

    scores: np.ndarray
    merits: np.ndarray  # smoothed
    goal: np.ndarray  # what the user judges by: the scorer's scores, or else the merits
    last_helpful: int
    error: float  # of the best goal
    beats_nothing: bool
    score_per_value: float  # for converting standard errors, where there is a scorer
    merit_per_score: float


def score_curve(
    path: Trace, thresholds: np.ndarray, outlays: np.ndarray, scorer: HeldOutScorer
) -> ScoreCurve:
    """Score some of the thresholds, and interpolate between them by cost."""
    count = TUNING.scored_points // (1 if scorer.scorer is None else 2)
    marks = np.linspace(0, len(thresholds) - 1, count).round().astype(int)
    marks = np.union1d(
        marks,
        np.arange(min(len(thresholds), 3 if len(thresholds) > 100 else count // 2)),
    )
    steps = [path.steps(threshold) for threshold in thresholds[marks]]
    beliefs = [path.at(own)[0] for own in steps]
    places = np.log1p([scorer.mean(own) for own in steps])

    values, merits = (
        np.array(list(map(f, beliefs))) for f in (scorer.values, scorer.merits)
    )

    def smoothed(
        measure: Callable[..., np.ndarray], by_row: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the curve, and the part of it that beliefs claim."""
        gains = [
            (measure(b, b) - measure(a, b)) @ scorer.shares
            for a, b in pairwise(beliefs)
        ]
        claimed = np.cumsum([0.0, *gains]) * (scorer.task.min_recall is None)
        raw = by_row @ scorer.shares
        noise = np.array(
            [0, *(standard_error(own, scorer.shares) for own in by_row[1:])]
        )
        curve = claimed + _local_linear(places, raw - claimed)
        return np.clip(curve, raw - noise, raw + noise), claimed

    scores = values @ scorer.shares
    smooth, claimed = smoothed(scorer.values, values)
    rise, best = np.ptp(scores) or 1.0, int(smooth.argmax())
    judged = [(values, SIGNIFICANT), (merits, 1.0)]
    if scorer.scorer is not None:
        smooth = scores = np.array([scorer.score(belief) for belief in beliefs])
        judged, best = judged[:1], int(smooth.argmax())
    score_per_value = float(np.ptp(scores) / rise)
    leads = [(own[best] - own[0], needed) for own, needed in judged]
    beats = all(
        d @ scorer.shares > z * standard_error(d, scorer.shares) + 1e-12
        for d, z in leads
    )
    helpful = smooth + BENEFIT_OF_DOUBT * claimed * score_per_value
    last = np.argmax(
        helpful >= helpful.max() - HELPFUL_SLACK * (helpful.max() - helpful[0])
    )
    earned = smoothed(scorer.merits, merits)[0] * scorer.mean_weight

    def everywhere(at_marks: np.ndarray) -> np.ndarray:
        along = outlays + 1e-9 * np.arange(len(outlays))  # equal costs keep their order
        return np.interp(along, along[marks], at_marks)

    goal, error = (
        earned,
        standard_error(merits[best], scorer.shares) * scorer.mean_weight,
    )
    if scorer.scorer is not None:
        goal, error = (
            scores,
            standard_error(values[best], scorer.shares) * score_per_value,
        )
    return ScoreCurve(
        everywhere(scores),
        everywhere(earned),
        everywhere(goal),
        int(marks[last]),
        error,
        beats,
        score_per_value,
        float(np.ptp(earned) / (np.ptp(scores) or 1.0)),
    )


def _local_linear(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Fit a line around each point, with Gaussian weights."""
    offsets = x - x[:, None]
    weights = np.exp(-0.5 * (offsets / TUNING.bandwidth) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * offsets).sum(axis=1)
    offsets = offsets - centre[:, None]
    slopes = (weights * offsets) @ y / ((weights * offsets**2).sum(axis=1) + 1e-12)
    return weights @ y - slopes * centre
