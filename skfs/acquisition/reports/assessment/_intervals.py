"""Standard errors of means and scores over rows that may come in related sets.

``units`` gives each row a number, shared by the rows that are not independent.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

# A score that is no mean over rows is computed again without each of so many blocks.
N_BLOCKS = 40
# A rare and costly mistake may not be in the sample at all. So the variance is that
# of a sample with one more in each direction, as in Bonett and Price's interval.
UNSEEN_MISTAKES = 2


class Noise(NamedTuple):
    """The variance of an estimate, and its degrees of freedom."""

    variance: float
    freedom: int

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return float(stdtrit(self.freedom, 0.975) * np.sqrt(self.variance))


def noise_of_mean(
    values: np.ndarray, weights: np.ndarray, units: np.ndarray, worst: float = 0.0
) -> Noise:
    """``worst`` is what one mistake can add to a row's value, if there is a limit."""
    shares = weights / weights.sum()
    units = np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(units, shares)
    if len(sizes) < 2:
        return Noise(np.nan, 0)
    # The jackknife: by so much does the mean move when a unit is left out.
    moves = np.bincount(units, shares * (values - shares @ values)) / (1 - sizes)
    unseen = UNSEEN_MISTAKES * (worst * (shares @ shares)) ** 2
    return Noise((len(moves) - 1) * moves.var() + unseen, len(moves) - 1)


def noise_of_score(score: Callable[[np.ndarray], float], units: np.ndarray) -> Noise:
    """Apply the jackknife to ``score``, which takes a mask of rows."""
    units = np.unique(units, return_inverse=True)[1]
    blocks = np.random.default_rng(0).permutation(units.max() + 1)[units] % N_BLOCKS
    if not blocks.any():
        return Noise(np.nan, 0)
    scores = [score(blocks != block) for block in range(blocks.max() + 1)]
    return Noise((len(scores) - 1) * float(np.var(scores)), len(scores) - 1)


def with_refits(noise: Noise, by_fold: list[float]) -> Noise:
    """Widen the noise where the folds differ by more than their rows explain."""
    if len(by_fold) < 2:
        return noise
    between = float(np.var(by_fold, ddof=1)) / len(by_fold)
    return noise._replace(
        variance=noise.variance + np.fmax(between - noise.variance, 0)
    )
