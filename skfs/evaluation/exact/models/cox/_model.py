"""``CoxPHSurvivalAnalysis`` without calling its ``fit``."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ...._survival import RiskSets, as_survival
from ..._protocol import Changes, Declined, Fold
from .._changes import subset_sizes
from ._concordance import concordance
from ._optimum import minimise, skewness

_EPS = float(np.finfo(np.float64).eps)
_BATCH_CELLS = 2**16  # so that a batch's arrays stay in the processor's cache
_LEAST_TOL = 1e-13  # below this, rounding decides when the estimator stops
_OVERFLOWS = 300.0  # the estimator takes exp of uncentred log risks, and multiplies
_SINGULAR = 100.0  # as the standard error of a standardised coefficient
_MOST_DOUBT = 0.1  # of the Hessian's change over the last step, for the bound to hold
_SAFETY = 1.25  # for that change
_MOST_SKEWED = 32  # columns; the third derivative takes their number cubed


class _Fits(NamedTuple):
    """For each subset: the optimum, and how far from it the estimator may stop."""

    columns: np.ndarray
    coef: np.ndarray
    inverse: np.ndarray
    radius: np.ndarray  # in the Hessian's norm; NaN where there is no bound
    reach: np.ndarray
    last: np.ndarray  # the greatest length of the estimator's last step
    may_fail: np.ndarray

    def take(self, which: np.ndarray) -> "_Fits":
        return _Fits(*(values[which] for values in self))


class CoxModel:
    """The Cox model on one fold, with either treatment of ties and a ridge penalty.

    The estimator minimises ``L = -log(partial likelihood) + alpha |w|^2 / 2``. It stops
    after a Newton step that gains less than ``tol * L``, so that step has a squared
    length of at most ``2 tol L`` in the Hessian's norm. With ``reach`` the most that a
    unit step changes a row's log risk, it ends within ``reach * 2 tol L`` of the
    optimum.

    Where a step overshoots, the estimator may overflow before it turns back. Such a
    subset has no lower bound, so it is refitted if it could win. That the estimator
    does turn back within ``n_iter`` steps is assumed.
    """

    name = "cox"
    takes_survival = True

    @staticmethod
    def check(estimator: Any, scoring: Any, *, weighted: bool, sparse: bool) -> None:
        if scoring.name not in ("concordance", "partial_likelihood"):
            raise Declined(
                "A Cox model has an exact form with its own score, the concordance, "
                "and with scoring='neg_aic' or 'neg_bic'."
            )
        if weighted or sparse:
            raise Declined(
                "CoxPHSurvivalAnalysis takes neither weights nor sparse input. Use "
                "dense X, and sparse_output=False in encoders."
            )
        if not isinstance(estimator.alpha, Real):
            raise Declined("alpha has an entry for each column. Give one number.")
        if estimator.tol < _LEAST_TOL:
            raise Declined(f"tol={estimator.tol} is lost in rounding. Raise it.")

    def __init__(self, estimator: Any, scoring: Any, fold: Fold) -> None:
        train, test = as_survival(fold.y_train), as_survival(fold.y_test)
        assert train is not None
        assert test is not None
        self._train, self._test = RiskSets(train, estimator.ties), RiskSets(test)
        self._ranks = scoring.name == "concordance"
        if not train.event.any() or (self._ranks and not self._test.outlived.any()):
            raise Declined("A fold has no event that another row outlives. Use fewer.")
        self._tol, self._n_iter = float(estimator.tol), estimator.n_iter
        mean, scale = fold.X_train.mean(axis=0), fold.X_train.std(axis=0)
        scale[scale == 0] = 1
        self._Z, self._Z_test = (
            np.ascontiguousarray(((X[sets.order] - mean) / scale).T)
            for X, sets in ((fold.X_train, self._train), (fold.X_test, self._test))
        )
        self._offset, self._ridge = mean / scale, estimator.alpha / scale**2
        self._size = np.abs(self._offset) + np.abs(self._Z).max(axis=1)
        # Columns made in single precision may differ that much in a real fit.
        self._eps = _EPS if fold.inexact is None or not fold.inexact.any() else fold.eps

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        score = self._concordance if self._ranks else self._likelihood
        return self._for_each(score, base, changes, ())

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        """Give the test rows' risk scores."""
        return self._for_each(self._risk_scores, base, changes, self._test.order.shape)

    def _for_each(
        self,
        answer: Callable[[_Fits], np.ndarray],
        base: np.ndarray,
        changes: Changes,
        shape: tuple[int, ...],
    ) -> np.ndarray:
        """Fit the subsets in batches of one size, and join the answers."""
        sizes = subset_sizes(base, changes)
        found = np.empty((3, len(sizes), *shape))
        found[0], found[1], found[2] = np.nan, -np.inf, np.inf
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            n_batches = -(-len(alike) * size * self._Z.shape[1] // _BATCH_CELLS)
            for batch in np.array_split(alike, min(n_batches, len(alike))):
                with np.errstate(all="ignore"):
                    fits = self._fit(_columns(base, changes, batch, size))
                if (sure := np.isfinite(fits.radius)).any():
                    found[:, batch[sure]] = answer(fits.take(sure))
                found[1, batch[fits.may_fail]] = -np.inf
        return found

    def _fit(self, columns: np.ndarray) -> _Fits:
        Z, size = self._Z[columns], self._size[columns]
        best = minimise(
            Z, self._offset[columns], self._ridge[columns], self._train, self._tol / 100
        )
        reach = _lengths(Z, best.inverse).max(axis=1)
        last = np.sqrt(2 * self._tol * best.loss)
        # The estimator's sums are of uncentred columns, and round in step with those.
        spread = np.sqrt(np.abs(np.einsum("bii->bi", best.inverse)))
        n_events, n_rows = len(self._train.events), Z.shape[2]
        uncentred = (spread * (np.abs(self._offset[columns]) + 1)).sum(axis=1)
        log_risk = (best.farthest * size).sum(axis=1)
        rounding = (_EPS * np.sqrt(n_rows) + self._eps * (1 + log_risk)) * n_events
        change = reach * last + rounding * uncentred**2
        radius = change * last + reach * best.decrement + rounding * uncentred
        sure = (
            (change < _MOST_DOUBT)
            & (spread.max(axis=1) < _SINGULAR)
            & ((best.farthest * np.abs(self._offset[columns])).sum(axis=1) < _OVERFLOWS)
            & (
                best.n_steps <= self._n_iter // 4
            )  # its way back from overshoots is slow
        )
        radius = np.where(sure, _SAFETY * radius, np.nan)
        may_fail = ~(best.astray < _OVERFLOWS)
        return _Fits(columns, best.coef, best.inverse, radius, reach, last, may_fail)

    def _test_risks(
        self, fits: _Fits, offset: Any = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        Z = self._Z_test[fits.columns] + offset
        terms = np.abs(fits.coef[:, None]) @ (
            np.abs(Z) + np.abs(self._offset[fits.columns, None])
        )
        errors = fits.radius[:, None] * _lengths(Z, fits.inverse)
        return (fits.coef[:, None] @ Z)[:, 0], errors + 8 * self._eps * terms[:, 0]

    def _risk_scores(self, fits: _Fits) -> np.ndarray:
        risks, errors = self._test_risks(fits, self._offset[fits.columns, None])
        bounds = np.stack([risks, risks - errors, risks + errors])
        return bounds[..., np.argsort(self._test.order)]

    def _concordance(self, fits: _Fits) -> np.ndarray:
        mixing = np.random.default_rng(0).normal(size=(fits.columns.shape[1], 1))
        keys = (self._Z_test[fits.columns] * mixing).sum(axis=1)
        found = concordance(*self._test_risks(fits), keys, self._test)
        unsure = found[1] < found[2]
        if unsure.any() and fits.columns.shape[1] <= _MOST_SKEWED:
            closer = self._sharpened(fits.take(unsure))
            found[:, unsure] = concordance(
                *self._test_risks(closer), keys[unsure], self._test
            )
        return found

    def _sharpened(self, fits: _Fits) -> _Fits:
        """Put half the third derivative in place of ``reach``, which bounds it."""
        each = zip(self._Z[fits.columns], fits.coef, fits.inverse, strict=True)
        half = np.array([skewness(*one, self._train) for one in each]) / 2
        half += 4 * fits.reach**2 * fits.last  # for its own change over the step
        spared = np.maximum(fits.reach - half, 0) * fits.last**2
        return fits._replace(radius=fits.radius - _SAFETY * spared)

    def _likelihood(self, fits: _Fits) -> np.ndarray:
        """Give the partial log-likelihood of the training rows, per row."""
        Z = self._Z[fits.columns]
        value = self._train.log_likelihood((fits.coef[:, None] @ Z)[:, 0])
        # The penalty's slope is also the likelihood's, at the optimum.
        slope = (self._ridge[fits.columns] * fits.coef)[..., None]
        error = fits.radius * (_lengths(slope, fits.inverse)[:, 0] + fits.radius)
        log_risk = (np.abs(fits.coef) * self._size[fits.columns]).sum(axis=1)
        error += 8 * self._eps * (log_risk * len(self._train.events) + np.abs(value))
        return np.stack([value, value - error, value + error]) / Z.shape[2]


def _lengths(Z: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """Give how far a unit step, in the Hessian's norm, can move each row's log risk."""
    return np.sqrt(np.abs(np.einsum("bkn,bkn->bn", inverse @ Z, Z)))


def _columns(
    base: np.ndarray, changes: Changes, batch: np.ndarray, size: int
) -> np.ndarray:
    """Give the columns of some changed subsets, all of this size, one to a row."""
    places = changes.offsets[batch, None] + np.arange(abs(size - len(base)))
    moved, bases = changes.columns[places], np.tile(base, (len(batch), 1))
    if size >= len(base):
        return np.hstack([bases, moved])
    return bases[(bases[:, None] != moved[..., None]).all(axis=1)].reshape(-1, size)
