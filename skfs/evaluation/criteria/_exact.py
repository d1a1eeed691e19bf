"""Information criteria from an exact model's mean loss on its own training rows."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._problem import Problem
from ..exact import ExactEngine
from ..exact._chunks import checkpoint, in_chunks
from ..exact._protocol import Changes, Declined, Fold
from ..exact.metrics import Scoring, find_metric
from ..exact.models._changes import changed_subsets, subset_sizes
from ._dispersion import DispersedLikelihood
from ._likelihoods import (
    drops_columns,
    follows_from_loss,
    from_mean_loss,
    is_cox,
    variance_power,
)
from ._parameters import (
    COLLINEAR,
    MOST_COLUMNS,
    Design,
    count_parameters,
    needs_good_columns,
)
from ._scorer import criterion, is_criterion
from ._weights import read_weights

_LOSSES: dict[float | None, str] = {
    None: "neg_log_loss",
    0: "neg_mean_squared_error",
    1: "neg_mean_poisson_deviance",
}
_NOTHING = 1e-300  # a gamma model takes no target of zero
_MOST_MEANS = 2**18
_DOUBLE_EPS = float(np.finfo(np.float64).eps)
# A singular value within this factor of a cut-off may fall on either side of it.
_DOUBT, _MARGIN = 10, 1.01
_ROUNDING = 1e-13  # relative, of the sums in a log-likelihood


def exact_engine(problem: Problem) -> ExactEngine:
    """Give the engine for the problem's kind of scoring, or raise Declined."""
    return (CriterionEngine if is_criterion(problem.scoring) else ExactEngine)(problem)


class CriterionEngine(ExactEngine):
    """Asks the estimator's exact model for a loss, and answers with a criterion."""

    def _find_metric(self, problem: Problem) -> Scoring:
        return _loss_metric(problem.scoring, self._plan.final)

    def _make_model(self, fold: Fold) -> "CriterionModel":
        fold = replace(fold, y_test=fold.y_train, inverse=None)
        return CriterionModel(
            self._problem, self._plan.final, fold, super()._make_model
        )


def _loss_metric(name: str, model: Any) -> Scoring:
    """Give the metric from which a final model's likelihood follows."""
    power = variance_power(model)
    if drops_columns(model):
        raise Declined(
            f"Under scoring={name!r}, only a real fit shows which coefficients an L1 "
            "penalty sets to zero. Use a model without that penalty."
        )
    if is_cox(model):
        return Scoring("partial_likelihood")
    # With a dispersion, the absolute errors from a target of nothing are the means.
    loss = _LOSSES[power] if follows_from_loss(model) else "neg_mean_absolute_error"
    return find_metric(loss, model)


class CriterionModel:
    """Wraps a FoldModel, on the fold that trains and tests on all rows."""

    def __init__(
        self, problem: Problem, estimator: Any, fold: Fold, make: Callable[[Fold], Any]
    ) -> None:
        if fold.y_train.ndim > 1:
            raise Declined(f"scoring={problem.scoring!r} needs a single target.")
        self._name, self._estimator = problem.scoring, estimator
        self._power, self._single = variance_power(estimator), fold.eps > _DOUBLE_EPS
        self._n_classes = np.ptp(fold.y_train) + 1 if is_classifier(estimator) else None
        self._rows = read_weights(
            self._power, fold.y_train, fold.test_weight, problem.exposure
        )
        self._survival, X = problem.survival, fold.X_train
        self._X, self._solved = X, needs_good_columns(estimator)
        self._design = (
            self._describe(slice(None)) if X.shape[1] <= MOST_COLUMNS else None
        )
        if self._solved and self._design and self._design.off_scale.any():
            X = self._design.standardised(X[:, :])  # as the scorer would do
            fold = replace(fold, X_train=X, X_test=X, inexact=None, alone=None)
        self._dispersed, self._most_changes = None, sys.maxsize
        if self._power is not None and not follows_from_loss(estimator):
            self._dispersed = DispersedLikelihood(self._power, self._rows)
            self._most_changes = _MOST_MEANS // len(fold.y_train)
            fold = replace(fold, y_test=np.full(len(fold.y_train), _NOTHING))
        self._model = make(fold)
        self._independent = self._design and self._rank(slice(None)) == X.shape[1]

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return in_chunks(partial(self._scores, base), changes, self._most_changes)

    def _scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        n = self._rows.n
        if self._independent:  # as then are the columns of every subset
            ranks = subset_sizes(base, changes)
        else:
            ranks = np.array(list(map(self._rank, changed_subsets(base, changes))))
        n_parameters = count_parameters(ranks, self._estimator, self._n_classes)
        size = n if self._survival is None else self._survival.event.sum()
        with np.errstate(all="ignore"):
            if self._dispersed is None:
                losses = -self._model.scores(base, changes)
                likelihoods = from_mean_loss(self._power, losses, self._rows)
            else:
                means = self._model.row_losses(base, changes)
                likelihoods = self._dispersed.bounds(means, n_parameters)
            scores = criterion(self._name, likelihoods, n_parameters, size)
            margin = _ROUNDING * (np.abs(scores[0]) + n)
            scores += np.array([[0], [-1], [1]]) * margin
        unsure = ~(np.isfinite(scores[::2]).all(axis=0) & (n_parameters < n))
        scores[:, unsure] = [[np.nan], [-np.inf], [np.inf]]
        return scores

    def _describe(self, columns: Any) -> Design:
        return Design(self._X[:, columns], self._rows.weight, self._estimator)

    def _rank(self, columns: Any) -> float:
        """Count the independent columns; NaN where only the scorer can tell."""
        checkpoint()
        if (design := self._design) is None:
            design, columns = self._describe(columns), slice(None)
            if self._solved and design.off_scale.any():
                return np.nan
        values = design.singular_values(columns)
        values = values[values > design.rounding(False, columns) / _DOUBT]
        clear = _DOUBT * design.rounding(self._single, columns)
        clear = max(clear, _MARGIN * COLLINEAR * self._solved)
        return len(values) if values.min(initial=np.inf) > clear else np.nan
