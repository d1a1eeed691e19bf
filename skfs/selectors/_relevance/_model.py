"""The working model: least squares on terms, for the gradient of the user's loss."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri

from ._bases import LEAST_NEW, beyond, each_beyond, orthonormal, sums_by_basis, to_basis
from ._shuffles import Shuffles

_LEAST_RESIDUAL = 1e-7  # of the target's sum of squares; less is rounding
_N_WEIGHT_BINS = 8
_CHUNK_CELLS = 2**21
# The core admits a term whose p-value, times the number of features, is below this.
# More would let chance members raise each other's evidence.
_ENTRY = 0.2
_N_TRIED = 5  # terms that get an exact test at each step, by their rough one
_MOST_STEPS, _MOST_COLUMNS, _ROWS_PER_COLUMN = 100, 600, 3


class Term(NamedTuple):
    """Shapes of one feature, or a product of one contrast of each of several."""

    features: tuple[int, ...]
    basis: np.ndarray
    contrasts: tuple[int, ...] = ()


class Tests(NamedTuple):
    """The share of a target that each of some bases explains, and chance's share.

    Under chance, ``share / expected`` is about chi-squared over its ``freedom``.
    """

    share: np.ndarray
    expected: np.ndarray
    freedom: np.ndarray
    shuffled: np.ndarray  # the expected share of a shuffled target

    def evidence(self, ratios: np.ndarray | None = None) -> np.ndarray:
        """Give standard normal scores, by Wilson and Hilferty's cube root."""
        ratios = self.share / self.expected if ratios is None else ratios
        variance = 2 / (9 * self.freedom)
        return (np.cbrt(ratios) - 1 + variance) / np.sqrt(variance)

    def share_for(self, evidence: np.ndarray | float) -> np.ndarray:
        """Give the share that would have this evidence."""
        variance = 2 / (9 * self.freedom)
        roots = evidence * np.sqrt(variance) + 1 - variance
        return self.expected * roots.clip(0) ** 3

    def p_values(self) -> np.ndarray:
        """Give approximate p-values."""
        return chdtrc(self.freedom, self.freedom * self.share / self.expected)

    def share_at(self, p_value: float) -> np.ndarray:
        """Give the share that would have this p-value."""
        return self.expected * chdtri(self.freedom, p_value) / self.freedom


class WorkingModel:
    """A core of terms that grows forward, and tests of other terms beside it.

    Attributes
    ----------
    target : ndarray
        Weighted, whitened and centred, with a sum of squares of 1.
    core : list of Term
    span : ndarray
        A basis of the core.
    residual : ndarray
        What the core leaves of the target.
    """

    def __init__(
        self, response: np.ndarray, weights: np.ndarray, shuffles: Shuffles, seed: int
    ) -> None:
        self.weights, self.shuffles, self._seed = weights, shuffles, seed
        self.n_rows = len(weights)
        self._constant = orthonormal(self._filtered(np.ones((1, self.n_rows))), 0)
        target = beyond(self._filtered(response), self._constant)
        size = np.linalg.norm(target)
        self.target = (target / size if size > 1e-9 else 0 * target).astype(np.float32)
        self.residual = self.target
        self.core: list[Term] = []
        self.span = np.empty((0, self.n_rows), dtype=np.float32)
        self._added: list[np.ndarray] = []  # of each term, what was new in the core
        edges = np.quantile(weights, np.linspace(0, 1, _N_WEIGHT_BINS + 1)[1:-1])
        # Both sides, so that a weight that many rows share has a bin of its own.
        bins = edges.searchsorted(weights) + edges.searchsorted(weights, "right")
        self._weight_bins = np.unique(bins, return_inverse=True)[1]

    def _filtered(self, table: np.ndarray) -> np.ndarray:
        return self.shuffles.whiten(table * np.sqrt(self.weights))

    def basis(self, table: np.ndarray) -> np.ndarray:
        """Give a basis of columns, weighted, whitened and centred like the target."""
        table = self._filtered(table)
        lengths = np.linalg.norm(table, axis=1, keepdims=True).clip(1e-150)
        return orthonormal(beyond(table / lengths, self._constant)).astype(np.float32)

    def core_features(self) -> list[int]:
        """Give the features in the core's terms."""
        return sorted({feature for term in self.core for feature in term.features})

    def spans_without(self) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each of the core's features, and a basis of what only its terms add."""
        if not self.core:
            return
        inverse = np.linalg.inv(np.vstack(self._added).astype(float) @ self.span.T).T
        inverse /= np.linalg.norm(inverse, axis=1, keepdims=True)
        widths = [len(one) for one in self._added]
        for feature in self.core_features():
            own = np.repeat([feature in term.features for term in self.core], widths)
            yield feature, np.linalg.qr(inverse[own].T)[0].T.astype("f4") @ self.span

    def test(
        self,
        bases: Sequence[np.ndarray],
        residual: np.ndarray,
        n_held: int = 0,
        errors: np.ndarray | None = None,
    ) -> Tests:
        """Test bases against a residual, both of which are beyond ``n_held`` columns.

        With ``errors``, allow for rows whose errors are larger where a basis is large.
        """
        n_rows, table = self.n_rows, np.vstack(bases)
        turn = to_basis(residual, _LEAST_RESIDUAL)
        target = turn @ residual
        share = sums_by_basis(((table @ target.T) ** 2).sum(axis=1), bases)
        width, n_outputs = np.array([len(one) or 1 for one in bases]), len(target) or 1
        squares, leverage = (target**2).sum(axis=0), sums_by_basis(table**2, bases)
        shuffled = sums_by_basis(self.shuffles.mean_squares(table, target), bases)
        # Weights give the rows different variances, which a shuffle would mix.
        bins, usual = self._weight_bins, width * n_outputs / n_rows
        per_weight = np.bincount(bins, squares) / np.bincount(bins, self.weights)
        ratio = leverage @ (self.weights * per_weight[bins]) / usual
        if errors is not None:
            units = self.shuffles.by_unit(((turn @ errors) ** 2).sum(axis=0))
            sandwich = self.shuffles.by_unit(leverage) @ units * len(units) / n_rows
            ratio = np.maximum(ratio, sandwich / usual)
        expected = shuffled * ratio * (n_rows - 1) / max(n_rows - 1 - n_held, 1)
        # A rare value beside a rare class has a long tail, like fewer degrees.
        kurtosis = n_rows * (leverage**2).sum(axis=1) / width**2 - 1 - 2 / width
        kurtosis *= n_rows * (squares**2).sum() / n_outputs**2 - 1 - 2 / n_outputs
        freedom = 2 / (2 / (width * n_outputs) + kurtosis.clip(0) / n_rows)
        return Tests(share, expected.clip(1e-30), freedom, shuffled.clip(1e-30))

    def shuffled_shares(
        self, bases: Sequence[np.ndarray], residual: np.ndarray, count: int
    ) -> Iterator[np.ndarray]:
        """Yield blocks of shares, a column for each shuffle: always the same."""
        rng = np.random.default_rng(self._seed)
        table, target = np.vstack(bases), orthonormal(residual, _LEAST_RESIDUAL)
        size = max(_CHUNK_CELLS // max(target.size, len(table), self.n_rows), 1)
        for start in range(0, count, size):
            drawn = self.shuffles.draw(target, rng, min(size, count - start))
            squares = np.zeros((len(table), drawn.shape[1]), dtype=np.float32)
            for output in drawn.astype(np.float32, copy=False):
                squares += (table @ output.T) ** 2
            yield sums_by_basis(squares, bases)

    def size(self, residual: np.ndarray) -> float:
        """Give a residual's sum of squares for each direction; 0 if it is rounding."""
        n_directions = len(to_basis(residual, _LEAST_RESIDUAL))
        return float((residual**2).sum()) / n_directions if n_directions else 0.0

    def grow(self, terms: Sequence[Term], n_features: int) -> None:
        """Add the most significant of ``terms`` to the core, for as long as any is."""
        bases = [term.basis for term in terms]
        table, widths = np.vstack(bases), np.array([len(one) for one in bases])
        left = 1 - ((table @ self.span.T) ** 2).sum(axis=1)
        rough = self.test(bases, self.residual)
        room = min(_MOST_COLUMNS, self.n_rows // _ROWS_PER_COLUMN)
        while len(self.core) < _MOST_STEPS and self.size(self.residual):
            residual, n_held = self.residual, len(self.span)
            squares = ((table @ orthonormal(residual, _LEAST_RESIDUAL).T) ** 2).sum(1)
            shares = sums_by_basis(squares / left.clip(LEAST_NEW), bases)
            order = np.argsort(-rough.evidence(shares / rough.expected), kind="stable")
            tried = order[n_held + widths[order] <= room][:_N_TRIED]
            if not len(tried):
                return
            parts = each_beyond([bases[at] for at in tried], self.span)
            turns = [to_basis(part, LEAST_NEW) for part in parts]
            new = [turn @ part for turn, part in zip(turns, parts, strict=True)]
            tests = self.test(new, residual, n_held)
            best = int(np.where(tests.share > 0, tests.evidence(), 0).argmax())
            if tests.p_values()[best] * n_features > _ENTRY:
                return
            self.core.append(terms[tried[best]])
            self._added.append(turns[best] @ bases[tried[best]])
            added = beyond(new[best], self.span)  # a second pass, against rounding
            self.span = np.vstack([self.span, added])
            self.residual = beyond(self.residual, added)
            left -= ((table @ added.T) ** 2).sum(axis=1)
