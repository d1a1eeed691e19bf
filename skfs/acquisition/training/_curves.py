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
from ._scoring import HeldOutScorer

# Buying has stopped helping within this share of the score's whole rise, if this much
# of what beliefs claim is added. In doubt, a budget that the user has allowed is used.
HELPFUL_SLACK, BENEFIT_OF_DOUBT = 0.001, 0.2
# Standard errors by which buying must lead buying nothing.
SIGNIFICANT = 1.5
# The share of the loss that it must remove, times the number of rows. That product is
# about 1 for a useless feature, and several for the best of many.
ABOVE_CHANCE = 8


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
    marks = _marks(len(thresholds), slow=scorer.scorer is not None)
    steps = [path.steps(threshold) for threshold in thresholds[marks]]
    beliefs = [path.at(own)[0] for own in steps]
    places = np.log1p([scorer.mean(own) for own in steps])
    values = _measure(scorer.values, beliefs, scorer)
    merits = _measure(scorer.merits, beliefs, scorer)

    correction = merits.raw - merits.claimed
    if scorer.task.in_money:
        # Which few dear mistakes a fold's model makes is luck. The smooth loss shows
        # the same overconfidence with far less noise.
        raw, claimed = values.raw - merits.raw, values.claimed - merits.claimed
        came_true = (raw - raw[0] + 1e-12) / (claimed + 1e-12)
        correction = merits.raw[0] + (came_true - 1) * merits.claimed
    earned = merits.smoothed(places, correction) * scorer.mean_weight

    if scorer.scorer is None:
        scores, goal = values.raw, earned
        smooth = values.smoothed(places, values.raw - values.claimed)
    else:
        scores = goal = smooth = np.array([scorer.score(belief) for belief in beliefs])
    best = int(smooth.argmax())
    score_per_value = float(np.ptp(scores) / (np.ptp(values.raw) or 1.0))
    # Some point of some curve always has a lucky accuracy. The smooth loss is steady.
    losses = np.array([scorer.task.loss(belief, scorer.truth) for belief in beliefs])
    beats_nothing = scorer.leads(losses[0] - losses[best], SIGNIFICANT)
    removed = 1 - (losses[best] @ scorer.shares) / (losses[0] @ scorer.shares + 1e-12)
    beats_nothing &= bool(removed > ABOVE_CHANCE / scorer.n_rows)
    if scorer.scorer is None:
        beats_nothing &= scorer.leads(merits.by_row[best] - merits.by_row[0], 1.0)
        error = merits.errors[best] * scorer.mean_weight
    else:
        error = values.errors[best] * score_per_value
    helpful = smooth + BENEFIT_OF_DOUBT * values.claimed * score_per_value
    enough = helpful.max() - HELPFUL_SLACK * (helpful.max() - helpful[0])

    along = outlays + 1e-9 * np.arange(len(outlays))  # equal costs keep their order
    return ScoreCurve(
        scores=np.interp(along, along[marks], scores),
        merits=np.interp(along, along[marks], earned),
        goal=np.interp(along, along[marks], goal),
        last_helpful=int(marks[np.argmax(helpful >= enough)]),
        error=error,
        beats_nothing=beats_nothing,
        score_per_value=score_per_value,
        merit_per_score=float(np.ptp(earned) / (np.ptp(scores) or 1.0)),
    )


def _marks(n_points: int, slow: bool) -> np.ndarray:
    """Pick points to score. Where there are few, each of the first is a large step."""
    count = TUNING.scored_points // (1 + slow)
    n_first = 3 if n_points > TUNING.curve_points / 2 else count // 2
    spread = np.linspace(0, n_points - 1, count).round().astype(int)
    return np.union1d(spread, np.arange(min(n_points, n_first)))


class _Measured(NamedTuple):
    """One measure at each mark: by the labels, and the rise that beliefs claim."""

    by_row: np.ndarray
    raw: np.ndarray
    errors: np.ndarray
    claimed: np.ndarray

    def smoothed(self, places: np.ndarray, correction: np.ndarray) -> np.ndarray:
        """Give a curve that starts where the raw one does, and stays near it."""
        curve = self.claimed + _local_linear(places, correction)
        curve += (self.raw[0] - curve[0]) * np.exp(-places / TUNING.bandwidth)
        return np.clip(curve, self.raw - self.errors, self.raw + self.errors)


def _measure(
    measure: Callable[..., np.ndarray], beliefs: list[np.ndarray], scorer: HeldOutScorer
) -> _Measured:
    gains = [
        measure(later, later) - measure(own, later) for own, later in pairwise(beliefs)
    ]
    claimed = np.cumsum([0.0, *(gain @ scorer.shares for gain in gains)])
    if scorer.task.min_recall is not None:  # its decision is not the belief's own
        claimed[:] = 0
    by_row = np.array([measure(belief) for belief in beliefs])
    errors = np.array([scorer.error(values) for values in by_row])
    return _Measured(by_row, by_row @ scorer.shares, errors, claimed)


def _local_linear(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Fit a line around each point, with Gaussian weights."""
    offsets = x - x[:, None]
    weights = np.exp(-0.5 * (offsets / TUNING.bandwidth) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * offsets).sum(axis=1)
    offsets = offsets - centre[:, None]
    slopes = (weights * offsets) @ y / ((weights * offsets**2).sum(axis=1) + 1e-12)
    return weights @ y - slopes * centre
