"""Bounds on a likelihood that has Pearson's dispersion, from bounds on the means."""

import numpy as np
from numpy.polynomial import Chebyshev

from ._likelihoods import with_dispersion
from ._weights import Rows

_WIDTH, _DEGREE = 0.5, 7  # of the pieces in log dispersion; eight digits or more hold


class DispersedLikelihood:
    """Computes ``log L = saturated(dispersion) - deviance / (2 dispersion)``.

    The first term is slow for a Tweedie model, but is one smooth curve for all
    subsets. So it is interpolated, a piece at a time.
    """

    def __init__(self, power: float, rows: Rows) -> None:
        self._power, self._rows = power, rows
        self._pieces: dict[float, Chebyshev] = {}
        # The likelihood is at its highest for these means; a zero is approached.
        self._best = rows.y if power == 0 else np.maximum(rows.y, 1e-9 * rows.y.max())

    def bounds(self, means: np.ndarray, n_parameters: np.ndarray) -> np.ndarray:
        """Give (estimate, low, high) for each subset, from those of each row's mean."""
        rows, power, (estimate, low, high) = self._rows, self._power, means
        # Each row's terms fall until its mean reaches y, and then rise or level off.
        means = np.stack([estimate, np.clip(rows.y, low, high), low, high])
        pearson = _in_order((rows.y - means) ** 2 / means**power) @ rows.weight
        halves = _in_order(self._half_deviance(means)) @ rows.weight
        halves -= self._half_deviance(self._best) @ rows.weight
        dispersion = pearson / (rows.n - n_parameters)
        saturated, error = np.vectorize(self._saturated)(np.log(dispersion))
        spent = halves[:, None] / dispersion
        lowest = saturated.min(axis=0) - spent.max(axis=(0, 1)) - error.max(axis=0)
        highest = saturated.max(axis=0) - spent.min(axis=(0, 1)) + error.max(axis=0)
        return np.stack([saturated[0] - spent[0, 0], lowest, highest])

    def _half_deviance(self, mu: np.ndarray) -> np.ndarray:
        """Give it for each row, up to a term in y alone."""
        y, p = self._rows.y, self._power
        if p == 2:
            return y / mu + np.log(mu)
        return mu ** (1 - p) * (mu / (2 - p) - y / (1 - p))

    def _saturated(self, log_dispersion: float) -> tuple[float, float]:
        """Give the log-likelihood of the best means, and a bound on its error."""
        if not np.isfinite(log_dispersion):
            return np.nan, np.nan
        start = log_dispersion // _WIDTH * _WIDTH
        if start not in self._pieces:
            curve = np.vectorize(
                lambda at: with_dispersion(
                    self._power, self._best, np.exp(at), self._rows
                )
            )
            domain = start, start + _WIDTH
            self._pieces[start] = Chebyshev.interpolate(curve, _DEGREE, domain)
        piece = self._pieces[start]
        return piece(log_dispersion), np.abs(piece.coef[-2:]).sum()


def _in_order(terms: np.ndarray) -> np.ndarray:
    """Give (estimate, low, high) from the values at the estimate and at some means."""
    return np.stack([terms[0], terms.min(axis=0), terms.max(axis=0)])
