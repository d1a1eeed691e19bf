"""Checking an exact engine against the real estimator, in every fit.

Engines copy what scikit-learn does, and a later release may do something else.
"""

import time
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..features import final_estimator, split_pipeline, take_rows
from ._losses import row_losses
from ._problem import Problem, Split
from .exact import Declined, ExactEngine, Mismatch, adding
from .refit._engine import RefitEngine
from .splits._folds import Folds

_SLACK = 1e-12  # relative; a miss in the last few bits is no sign of other behaviour
# The winner is confirmed too if the search took this many times as long as that will.
_AFFORDABLE = 20


class Confirmation:
    """The real fits that confirm an engine. They are not counted among a search's.

    Every method raises Mismatch if the engine turns out to be wrong.

    Attributes
    ----------
    done : bool
        Whether a real fit has confirmed it.
    fit_seconds : float
        The CPU time of the latest such fit and its score, or 0 before the first.
    """

    def __init__(self, problem: Problem, exact: ExactEngine) -> None:
        self._problem, self._exact = problem, exact
        self._started = time.perf_counter()
        self._seconds = 0.0
        self._sampled = False
        self.done, self.fit_seconds = False, 0.0

    def on_sample(self, split: Split, key: Hashable) -> None:
        """Try once, on a few columns: one alone would not show how they combine."""
        if self._sampled:
            return
        self._sampled = True
        columns = self._exact.sample_columns(split, key)
        if len(columns):
            score = self._exact.scores(split, columns[:0], adding(columns), key)[:, 0]
            if np.isfinite(score).all():
                self.on_subset(split, key, columns, score)

    def on_subset(
        self, split: Split, key: Hashable, columns: np.ndarray, score: Any = None
    ) -> None:
        """Compare predictions on these columns and, if it is given, a bounded score."""
        started = time.perf_counter()
        places, expected = self._exact.responses(split, columns, key)
        refit = RefitEngine(self._problem, Folds([split], 1, 1))
        fit_started = time.thread_time()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the search did not ask for this fit
                model, X, y = refit.fit(columns, 0)
                steps, model = split_pipeline(model)
                X = X if steps is None else steps.transform(X)
                rows = take_rows(X, places), take_rows(y, places)
                real = {name: _responses(name, model, *rows) for name in expected}
                real_score = (
                    None if score is None else refit.score_fitted(model, X, y, 0)
                )
        except Exception as error:
            raise Declined(
                f"The fit that was to confirm the exact engine failed with "
                f"{type(error).__name__}: {str(error).rstrip('.')}."
            ) from error
        self.fit_seconds = time.thread_time() - fit_started
        for name, bounds in expected.items():
            self.check(real[name], bounds, "predictions")
        if score is not None:
            self.check(real_score, score, "score")
        self.done, self._seconds = True, time.perf_counter() - started

    @property
    def affords_another(self) -> bool:
        """Tell whether one more confirming fit would hardly be noticed."""
        return time.perf_counter() - self._started > _AFFORDABLE * self._seconds

    def check(self, real: Any, bounds: np.ndarray, what: str) -> None:
        """Compare real values, NaN for a failure, with (estimate, low, high)."""
        _, low, high = bounds
        with np.errstate(invalid="ignore"):
            slack = _SLACK * np.abs(real)
            held = (low - slack <= real) & (real <= high + slack)
        if not (held | ~np.isfinite(bounds).all(axis=0)).all():
            name = type(final_estimator(self._problem.estimator)).__name__
            found = "failed" if np.isnan(real).all() else f"differs in its {what}"
            raise Mismatch(
                f"The exact engine {self._exact.name!r} does not match {name}: a real "
                f"fit {found}. This scikit-learn may work in a way that skfs does not "
                "know. Upgrade skfs, or set engine='refit'."
            )


def _responses(name: str, model: Any, X: Any, y: Any) -> np.ndarray:
    """Give the real counterpart of ``FoldModel.row_losses``."""
    y = np.asarray(y)
    if name == "concordance":
        return model.predict(X)
    if name == "neg_mean_absolute_error":
        errors = np.subtract(np.reshape(model.predict(X), y.shape), y, dtype=np.float64)
        return np.abs(errors).reshape(len(y), -1).mean(axis=1)
    if name != "decision":
        return row_losses(name, model, X, y.ravel())[0]
    values = model.decision_function(X)
    own = np.searchsorted(model.classes_, y.ravel())
    return values if values.ndim == 1 else values[np.arange(len(y)), own]
