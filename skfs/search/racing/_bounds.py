"""Tests that one candidate's mean loss is above the leader's, from a part of the rows.

Each takes the losses seen so far, of shape (n_candidates, t), and the leader's, of
shape (t,). It marks the candidates shown to have ``mean - leader's mean > shift``,
the means being over all ``total`` samples. The first three are wrong with probability
at most ``alpha`` per candidate over a whole race, if the rows come in random order.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

_MAX_STAKE = 0.75  # the share of its capital that one bet may risk


class BoundSettings(NamedTuple):
    """What is fixed before a race starts."""

    alpha: float
    total: int  # samples there are
    width: float  # their range
    looks: int  # times that the test may be made


Test = Callable[[np.ndarray, np.ndarray, float, BoundSettings], np.ndarray]


def hoeffding(
    losses: np.ndarray, leader: np.ndarray, shift: float, settings: BoundSettings
) -> np.ndarray:
    """Maron and Moore's rule: two intervals, one for each mean, do not overlap."""
    log_odds = np.log(2 * settings.looks / settings.alpha)
    radius = settings.width * np.sqrt(log_odds / (2 * len(leader)))
    return losses.mean(axis=1) - leader.mean() - 2 * radius > shift


def bernstein(
    losses: np.ndarray, leader: np.ndarray, shift: float, settings: BoundSettings
) -> np.ndarray:
    """The empirical Bernstein-Serfling bound (Bardenet and Maillard), on pairs."""
    gaps, t, n = losses - leader, len(leader), settings.total
    unseen = 1 - (t - 1) / n if t <= n / 2 else (1 - t / n) * (1 + 1 / t)
    log_odds = np.log(5 * settings.looks / settings.alpha)
    radius = np.sqrt(2 * unseen * gaps.var(axis=1) * log_odds / t)
    radius += (7 / 3 + 3 / np.sqrt(2)) * 2 * settings.width * log_odds / t
    return gaps.mean(axis=1) - radius > shift


def betting(
    losses: np.ndarray, leader: np.ndarray, shift: float, settings: BoundSettings
) -> np.ndarray:
    """Waudby-Smith and Ramdas's test by betting, on pairs, without replacement."""
    if settings.width == np.inf:
        return np.zeros(len(losses), dtype=bool)
    capital = log_capital(
        (losses - leader) / settings.width, shift / settings.width, settings.total
    )
    return capital.max(axis=1) >= -np.log(settings.alpha)


def log_capital(gaps: np.ndarray, shift: float, total: int) -> np.ndarray:
    """Bet, row by row, against ``mean(gaps) <= shift``; the gaps lie in [-1, 1]."""
    outcome = (gaps + 1) / 2
    t = np.arange(1, gaps.shape[1] + 1)
    sums = outcome.cumsum(axis=1)
    mean = (0.5 + sums) / (t + 1)
    variance = (0.25 + ((outcome - mean) ** 2).cumsum(axis=1)) / (t + 1)
    # A bet may use only what came before its row.
    fair = (total * (1 + shift) / 2 - _before(sums, 0.0)) / (total - t + 1)
    edge = _before(mean, 0.5) - fair
    possible = (fair > 0) & (fair < 1)
    limit = _MAX_STAKE / np.where(possible, fair, np.inf)
    stake = np.clip(edge / (_before(variance, 0.25) + edge**2), 0, limit)
    return np.log1p(stake * (outcome - fair)).cumsum(axis=1)


def _before(running: np.ndarray, first: float) -> np.ndarray:
    return np.insert(running[:, :-1], 0, first, axis=1)


def normal(
    losses: np.ndarray, leader: np.ndarray, shift: float, settings: BoundSettings
) -> np.ndarray:
    """Moore and Lee's RACE: Welch's test, not corrected for repeated looks."""
    t = len(leader)
    if t < 2:
        return np.zeros(len(losses), dtype=bool)
    own, others = _variance(losses, settings) / t, _variance(leader, settings) / t
    with np.errstate(invalid="ignore", divide="ignore"):
        freedom = (t - 1) * (own + others) ** 2 / (own**2 + others**2)
    gap = losses.mean(axis=1) - leader.mean() - shift
    return significant(gap, own + others, freedom, settings.alpha)


def brace(
    losses: np.ndarray, leader: np.ndarray, shift: float, settings: BoundSettings
) -> np.ndarray:
    """Moore and Lee's blocked race: a paired t-test, not corrected either."""
    gaps, t = losses - leader, len(leader)
    if t < 2:
        return np.zeros(len(losses), dtype=bool)
    variance = _variance(gaps, settings) / t
    return significant(gaps.mean(axis=1) - shift, variance, t - 1, settings.alpha)


def _variance(values: np.ndarray, settings: BoundSettings) -> np.ndarray:
    # Under 0/1 loss, agreeing so far is weak evidence: count one disagreement more.
    floor = 0.0 if settings.width == np.inf else settings.width**2 / values.shape[-1]
    return values.var(axis=-1, ddof=1) + floor


def significant(
    gap: np.ndarray, variance: np.ndarray, freedom: np.ndarray | int, alpha: float
) -> np.ndarray:
    """Mark the gaps that Student's t puts above zero, at the level ``alpha``."""
    with np.errstate(invalid="ignore", divide="ignore"):
        unlikely = stdtr(freedom, -gap / np.sqrt(variance)) < alpha
    return np.where(variance > 0, unlikely, gap > 0)


GUARANTEED: dict[str, Test] = {
    "hoeffding": hoeffding,
    "bernstein": bernstein,
    "betting": betting,
}
HEURISTIC: dict[str, Test] = {"normal": normal, "brace": brace}


def keep_racing(
    bound: str,
    losses: np.ndarray,
    leader: int,
    margin: float,
    settings: BoundSettings,
    n_started: int,
) -> np.ndarray:
    """Mark the candidates that stay in the race.

    ``settings.alpha`` is the risk for the whole race, and ``n_started`` its candidates.
    """
    if bound in HEURISTIC:
        keep = ~HEURISTIC[bound](losses, losses[leader], -margin, settings)
    else:
        # Only the tests between the true best and each of the others can do harm.
        settings = settings._replace(
            alpha=settings.alpha / (n_started - 1) / (2 if margin else 1)
        )
        test, losses = GUARANTEED[bound], np.minimum(losses, settings.width)
        keep = ~test(losses, losses[leader], 0.0, settings)
        keep[leader] = False
        # The margin ends a race but drops nobody, or margins would add up.
        if margin and test(losses[keep], losses[leader], -margin, settings).all():
            keep[:] = False
    keep[leader] = True
    return keep
