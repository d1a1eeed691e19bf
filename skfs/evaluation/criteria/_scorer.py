"""The scorer behind ``scoring="neg_aic"`` and ``scoring="neg_bic"``."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import check_scoring, log_loss, mean_poisson_deviance
from sklearn.utils import check_array
from sklearn.utils.metadata_routing import MetadataRequest

from ...features import clone, is_a, is_sampler, pipeline_steps
from .._problem import Problem, Split
from ..splits._folds import Folds
from ._likelihoods import (
    drops_columns,
    from_mean_loss,
    lack_of_likelihood,
    log_densities,
    variance_power,
)
from ._parameters import LEAST_EIGENVALUE, correlations, count_parameters


def is_criterion(scoring: Any) -> bool:
    """Tell whether ``scoring`` names an information criterion."""
    return isinstance(scoring, str) and scoring in ("neg_aic", "neg_bic")


def get_scorer(estimator: Any, scoring: Any) -> Any:
    """Do as ``check_scoring``, which does not know the information criteria."""
    if is_criterion(scoring):
        return CriterionScorer(scoring, estimator)
    return check_scoring(estimator, scoring=scoring)


def all_rows_fold(problem: Problem) -> Folds:
    """Give what a criterion has in place of ``cv``: one fit, scored on its own rows."""
    rows = np.arange(problem.X.shape[0])
    return Folds([Split(rows, rows)], 1, 1)


def criterion(name: str, mean_likelihood: Any, n_parameters: Any, n_rows: float) -> Any:
    """Give minus the AIC, 2 log L - 2 k, or minus the BIC, 2 log L - k log n."""
    price = 2 if name == "neg_aic" else np.log(n_rows)
    return 2 * n_rows * mean_likelihood - price * n_parameters


class CriterionScorer:
    """Scores a model on the rows that it was fitted to.

    As in statsmodels, a variance or dispersion is not counted as a parameter, and
    dispersions are Pearson's. A weight counts as so many repeats of its row. Behind a
    ``TransformedTargetRegressor``, the likelihood is that of the transformed target.
    """

    def __init__(self, name: str, estimator: Any) -> None:
        self._name = name
        steps, self._target_wrappers, self._model = _unwrap(estimator)
        reason = lack_of_likelihood(self._model)
        if any(map(is_sampler, steps)):
            reason = "a sampler changes the rows that it would be of"
        if reason:
            raise ValueError(
                f"scoring={name!r} needs a model with a likelihood, and {reason}. Use "
                "a linear, logistic, Poisson, gamma or Tweedie regression of "
                "scikit-learn's, or a scoring that is cross-validated."
            )

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask for the weights."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __call__(self, fitted: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        y = np.asarray(y)
        if y.size != len(y):
            raise ValueError(
                f"scoring={self._name!r} needs a single target, but y has the shape "
                f"{y.shape}. Select for one column of y at a time."
            )
        weight = None if sample_weight is None else np.asarray(sample_weight, float)
        n_rows = len(y) if weight is None else float(weight.sum())
        describe = self._describe_fit if X.shape[1] else self._describe_constant
        y, response, n_parameters = describe(fitted, X, y.ravel(), weight)
        if n_parameters >= n_rows:
            raise ValueError(
                f"scoring={self._name!r} needs more rows than parameters, but a subset "
                f"has {n_parameters} parameters for {n_rows:g} rows (a sample_weight "
                "counts as that many rows). Search forward, to fewer features."
            )
        likelihood = self._mean_likelihood(y, response, weight, n_rows - n_parameters)
        return float(criterion(self._name, likelihood, n_parameters, n_rows))

    def _describe_fit(
        self, fitted: Any, X: Any, y: np.ndarray, weight: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Give the final model's target and response, and count its parameters."""
        steps, target_wrappers, model = _unwrap(fitted)
        for step in steps:
            X = step.transform(X)
        classifies = is_classifier(model)
        response = model.predict_proba(X) if classifies else model.predict(X).ravel()

        X = check_array(X, accept_sparse="csr")
        if drops_columns(model):
            X = X[:, np.atleast_2d(model.coef_).any(axis=0)]
        spectrum = np.linalg.eigvalsh(correlations(X, weight, model.fit_intercept))
        n_parameters = count_parameters(
            np.count_nonzero(spectrum > LEAST_EIGENVALUE),
            model.fit_intercept,
            response.shape[1] if classifies else None,
        )
        return _transformed(y, target_wrappers), response, n_parameters

    def _describe_constant(
        self, fitted: Any, X: Any, y: np.ndarray, weight: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Do the same for the empty subset, whose model is an intercept."""
        if is_classifier(self._model):
            response = fitted.predict_proba(X)
            return y, response, response.shape[1] - 1
        for wrapper in self._target_wrappers:
            constant = clone(wrapper).set_params(regressor=clone(fitted))
            y = _transformed(y, [constant.fit(X, y)])
        return y, np.full(len(y), np.average(y, weights=weight)), 1

    def _mean_likelihood(
        self, y: Any, response: Any, weight: np.ndarray | None, n_free: float
    ) -> float:
        power = variance_power(self._model)
        if power is None:
            return -log_loss(y, response, sample_weight=weight)
        y, mu = y.astype(np.float64), response.astype(np.float64)
        if power == 1:
            loss = mean_poisson_deviance(y, mu, sample_weight=weight)
            return from_mean_loss(power, loss, y, weight)
        pearson = np.average((y - mu) ** 2 / mu**power, weights=weight)
        if power == 0:
            return from_mean_loss(power, pearson, y, weight)
        dispersion = pearson * (len(y) if weight is None else weight.sum()) / n_free
        return np.average(log_densities(power, y, mu, dispersion), weights=weight)


def _unwrap(estimator: Any) -> tuple[list[Any], list[Any], Any]:
    """Give the steps that change X, the wrappers that change y, and the final model."""
    *steps, model = (step for _, step in pipeline_steps(estimator))
    if not is_a(model, "TransformedTargetRegressor"):
        return steps, [], model
    inner = getattr(model, "regressor_", model.regressor)
    more, wrappers, final = _unwrap(LinearRegression() if inner is None else inner)
    return steps + more, [model, *wrappers], final


def _transformed(y: np.ndarray, wrappers: list[Any]) -> np.ndarray:
    for wrapper in wrappers:
        y = np.ravel(wrapper.transformer_.transform(y[:, None]))
    return y
