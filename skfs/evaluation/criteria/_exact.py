"""Information criteria from an exact model's mean loss on its own training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._problem import Problem
from ..exact import ExactEngine
from ..exact._chunks import checkpoint
from ..exact._protocol import Changes, Declined, Fold
from ..exact.metrics import Scoring, find_metric
from ..exact.models._changes import changed_subsets, subset_sizes
from ._likelihoods import drops_columns, from_mean_loss, variance_power
from ._parameters import LEAST_EIGENVALUE, correlations, count_parameters
from ._scorer import criterion, is_criterion

_LOSSES: dict[float | None, str] = {
    None: "neg_log_loss",
    0: "neg_mean_squared_error",
    1: "neg_mean_poisson_deviance",
}
_MOST_CORRELATED = 1024  # more columns than this get no matrix of them all
_DOUBT = 10  # an eigenvalue within this factor of the cut-off may fall either side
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
        model = super()._make_model(fold)
        return CriterionModel(self._problem.scoring, self._plan.final, model, fold)


def _loss_metric(name: str, model: Any) -> Scoring:
    """Give the metric from which a final model's likelihood follows."""
    power = variance_power(model)
    if drops_columns(model):
        raise Declined(
            f"Under scoring={name!r}, only a real fit shows which coefficients an L1 "
            "penalty sets to zero. Use a model without that penalty."
        )
    if power not in _LOSSES:
        raise Declined(
            f"scoring={name!r} has an exact form for linear, logistic and Poisson "
            "regression only. Other models can have one with the default scoring."
        )
    return find_metric(_LOSSES[power], model)


class CriterionModel:
    """Wraps a FoldModel, on the fold that trains and tests on all rows."""

    def __init__(self, name: str, estimator: Any, model: Any, fold: Fold) -> None:
        if fold.y_train.ndim > 1:
            raise Declined(f"scoring={name!r} needs a single target.")
        self._name, self._model, self._fold = name, model, fold
        self._power = variance_power(estimator)
        self._intercept = bool(estimator.fit_intercept)
        self._n_classes = np.ptp(fold.y_train) + 1 if is_classifier(estimator) else None
        self._correlations, self._independent = None, False
        if fold.X_train.shape[1] <= _MOST_CORRELATED:
            self._correlations = correlations(
                fold.X_train, fold.test_weight, self._intercept
            )
            least = np.linalg.eigvalsh(self._correlations)[0]
            self._independent = least > _DOUBT * LEAST_EIGENVALUE

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        y, weight = self._fold.y_train, self._fold.test_weight
        n_rows = len(y) if weight is None else float(weight.sum())
        losses = -self._model.scores(base, changes)
        ranks = self._ranks(base, changes)
        n_parameters = count_parameters(ranks, self._intercept, self._n_classes)
        with np.errstate(invalid="ignore"):
            likelihoods = from_mean_loss(self._power, losses, y, weight)
            scores = criterion(self._name, likelihoods, n_parameters, n_rows)
            margin = _ROUNDING * (np.abs(scores[0]) + n_rows)
            scores += np.array([[0], [-1], [1]]) * margin
        unsure = ~(np.isfinite(scores).all(axis=0) & (n_parameters < n_rows))
        scores[:, unsure] = [[np.nan], [-np.inf], [np.inf]]
        return scores

    def _ranks(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        """Give each subset's number of independent columns, or NaN if in doubt."""
        if self._independent:  # as then are the columns of every subset
            return subset_sizes(base, changes)
        ranks, fold = np.empty(len(changes.adds)), self._fold
        for c, kept in enumerate(changed_subsets(base, changes)):
            checkpoint()
            if self._correlations is None:
                own = correlations(
                    fold.X_train, fold.test_weight, self._intercept, kept
                )
            else:
                own = self._correlations[kept[:, None], kept]
            spectrum = np.linalg.eigvalsh(own) / LEAST_EIGENVALUE
            rank = np.count_nonzero(spectrum > _DOUBT)
            sure = rank == np.count_nonzero(spectrum > 1 / _DOUBT)
            ranks[c] = rank if sure else np.nan
        return ranks
