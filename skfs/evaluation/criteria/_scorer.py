"""The scorer behind ``scoring="neg_aic"`` and ``scoring="neg_bic"``."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import check_scoring, log_loss, mean_poisson_deviance
from sklearn.utils import check_array
from sklearn.utils.metadata_routing import MetadataRequest

from ...features import clone, is_a, is_sampler, pipeline_steps
from .._problem import Problem, Split
from .._survival import RiskSets, as_survival
from ..splits._folds import Folds
from ._likelihoods import (
    drops_columns,
    follows_from_loss,
    from_mean_loss,
    is_cox,
    lack_of_likelihood,
    variance_power,
    with_dispersion,
)
from ._parameters import (
    COLLINEAR,
    MOST_COLUMNS,
    Design,
    count_parameters,
    needs_good_columns,
)
from ._steps import find_supervised
from ._weights import Rows, read_weights

_RELEASED_CUTOFF = 1e-5  # earlier releases counted no smaller singular value for sure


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


def criterion(name: str, likelihood: Any, n_parameters: Any, n: float) -> Any:
    """Give minus the AIC, 2 log L - 2 k, or minus the BIC, 2 log L - k log n."""
    return 2 * likelihood - (2 if name == "neg_aic" else np.log(n)) * n_parameters


class CriterionScorer:
    """Scores a model on the rows that it was fitted to.

    As in statsmodels, a variance or dispersion is not counted as a parameter, and
    dispersions are Pearson's. Behind a ``TransformedTargetRegressor``, the likelihood
    is that of the transformed target. A Cox model's n is its number of events.
    """

    def __init__(self, name: str, estimator: Any) -> None:
        self._name = name
        steps, self._target_wrappers, self._model = _unwrap(estimator)
        self._power = variance_power(self._model)
        reason = lack_of_likelihood(self._model)
        if any(map(is_sampler, steps)):
            reason = "a sampler changes the rows that it would be of"
        if reason:
            raise ValueError(
                f"scoring={name!r} needs a model with a likelihood, and {reason}. Use "
                "a linear, logistic, Poisson, gamma, Tweedie or Cox regression, or a "
                "scoring that is cross-validated."
            )

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask for the weights."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __call__(
        self,
        fitted: Any,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> float:
        y = np.asarray(y)
        if y.size != len(y):
            raise ValueError(
                f"scoring={self._name!r} needs a single target, but y has the shape "
                f"{y.shape}. Select for one column of y at a time."
            )
        describe = self._describe_fit if X.shape[1] else self._describe_constant
        rows, response, n_parameters = describe(
            fitted, X, y.ravel(), sample_weight, exposure
        )
        if n_parameters >= rows.n:
            raise ValueError(
                f"scoring={self._name!r} needs more rows than parameters, but a subset "
                f"has {n_parameters} parameters for {rows.n:g} rows. Search forward, "
                "to fewer features."
            )
        if (survival := as_survival(y)) is not None:
            sets = RiskSets(survival, self._model.ties)
            likelihood = sets.log_likelihood(response[sets.order])
            n = float(len(sets.events))
        else:
            likelihood, n = self._likelihood(rows, response, n_parameters), rows.n
        return float(criterion(self._name, likelihood, n_parameters, n))

    def _describe_fit(
        self, fitted: Any, X: Any, y: np.ndarray, *weights: Any
    ) -> tuple[Rows, np.ndarray, int]:
        """Give the final model's target and response, and count its parameters."""
        model, X, y = _final_inputs(fitted, X, y)
        rows = read_weights(self._power, y, *weights)
        values, better = _examine(model, X, rows)
        if better is not None:  # without a penalty, the likelihood is the same on them
            model, X = clone(model).fit(better, y, sample_weight=weights[0]), better
        if not is_classifier(model):
            n_parameters = count_parameters(len(values), model, None)
            return rows, model.predict(X).ravel(), n_parameters
        n_parameters = count_parameters(len(values), model, len(model.classes_))
        return rows, model.predict_proba(X), n_parameters

    def _describe_constant(
        self, fitted: Any, X: Any, y: np.ndarray, *weights: Any
    ) -> tuple[Rows, np.ndarray, int]:
        """Do the same for the empty subset, whose model is an intercept."""
        for wrapper in self._target_wrappers:
            constant = clone(wrapper).set_params(regressor=clone(fitted))
            y = _transformed(y, [constant.fit(X, y)])
        rows = read_weights(self._power, y, *weights)
        if is_cox(self._model):
            return rows, np.zeros(len(y)), 0
        if is_classifier(self._model):
            response = fitted.predict_proba(X)
            return rows, response, response.shape[1] - 1
        return rows, np.full(len(y), np.average(y, weights=rows.weight)), 1

    def _likelihood(self, rows: Rows, response: np.ndarray, n_parameters: int) -> Any:
        power, weight = self._power, rows.weight
        if power is None:
            loss = log_loss(rows.y, response, sample_weight=weight)
            return from_mean_loss(power, loss, rows)
        rows, mu = rows._replace(y=rows.y.astype(float)), response.astype(float)
        if power == 1:
            loss = mean_poisson_deviance(rows.y, mu, sample_weight=weight)
            return from_mean_loss(power, loss, rows)
        pearson = weight @ ((rows.y - mu) ** 2 / mu**power)
        if follows_from_loss(self._model):
            return from_mean_loss(power, pearson / weight.sum(), rows)
        return with_dispersion(power, mu, pearson / (rows.n - n_parameters), rows)


def refuse_supervised_steps(problem: Problem) -> None:
    """Raise if a criterion is to judge a model behind a step that learns from y."""
    if not is_criterion(problem.scoring):
        return
    step = find_supervised(_unwrap(problem.estimator)[0], problem.X, problem.y)
    if step is not None:
        raise ValueError(
            f"scoring={problem.scoring!r} cannot count the parameters of "
            f"{type(step).__name__}, which learns from y. Use a step that does not, "
            "such as OneHotEncoder, or a scoring that is cross-validated."
        )


def criterion_as_released(problem: Problem) -> bool:
    """Tell whether a criterion, if any, has the values that ``memory`` may hold.

    Ill-conditioned subsets have changed, and show in a fit to all columns.
    """
    if not is_criterion(problem.scoring) or problem.survival is not None:
        return True
    if problem.layout.n_columns > MOST_COLUMNS:
        return False
    model = _unwrap(problem.estimator)[2]
    power, weight = variance_power(model), problem.score_weight
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the search did not ask for this fit
            fitted = clone(problem.estimator)
            fitted.fit(problem.X, problem.y, **problem.fit_params)
            model, X, y = _final_inputs(fitted, problem.X, np.ravel(problem.y))
            rows = read_weights(power, y, weight)
            values, better = _examine(model, X, rows)
    except Exception:  # then nothing vouches for the subsets
        return False
    return (
        (weight is None or np.allclose(rows.repeats, weight, rtol=1e-12, atol=0))
        and (power != 0 or follows_from_loss(model))
        and better is None
        and values.min(initial=1) > _RELEASED_CUTOFF
        and len(values) < rows.n - 1
    )


def _final_inputs(fitted: Any, X: Any, y: np.ndarray) -> tuple[Any, Any, np.ndarray]:
    """Give the fitted final model, with X and y as it got them."""
    steps, target_wrappers, model = _unwrap(fitted)
    for step in steps:
        X = step.transform(X)
    return model, X, _transformed(y, target_wrappers)


def _examine(model: Any, X: Any, rows: Rows) -> tuple[np.ndarray, np.ndarray | None]:
    """Give a singular value for each column that counts, and any better columns.

    Those stand in for X where it keeps the model from the maximum likelihood.
    """
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
    if drops_columns(model):
        X = X[:, np.atleast_2d(model.coef_).any(axis=0)]
    design = Design(X, rows.weight, model)
    values = design.singular_values()
    values = values[values > design.rounding(X.dtype == np.float32)]
    solved = needs_good_columns(model)
    truncated = getattr(model, "rank_", len(values)) < len(values)
    if truncated or (solved and values.min(initial=1) < COLLINEAR):
        return values, design.whitened(X, len(values))
    return values, design.standardised(X) if solved and design.off_scale.any() else None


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
