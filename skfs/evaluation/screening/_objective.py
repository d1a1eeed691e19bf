"""Which loss the user cares about, read from the estimator and from ``scoring``."""

from typing import Any, Literal, NamedTuple

from sklearn import metrics
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from ...features import (
    comes_from,
    family,
    final_estimator,
    is_a,
    nested_estimators,
    survival_events,
)
from .._problem import Problem
from ..exact import Declined
from ..exact.metrics._scorers import read_scorer

Kind = Literal["usual", "pinball", "relative", "log", "tweedie", "cox", "unknown"]


class Objective(NamedTuple):
    """A loss. "usual" is log loss for classes and squared error for numbers."""

    kind: Kind
    setting: float = 0.5  # the quantile, or the power of a Tweedie deviance


_USUAL, _MEDIAN = Objective("usual"), Objective("pinball")
_UNKNOWN = Objective("unknown")
# Parts of the names that libraries give to objectives, metrics and models, without
# case or underscores. The first match counts.
_NAMES = {
    ("cox",): Objective("cox"),
    ("survival", "rank", "pairwise", "ndcg", "query"): _UNKNOWN,
    ("squaredlog", "msle"): Objective("log"),
    ("mape", "percentage"): Objective("relative"),
    ("quantile", "pinball"): _MEDIAN,
    ("poisson",): Objective("tweedie", 1),
    ("gamma",): Objective("tweedie", 2),
    ("tweedie",): Objective("tweedie", 1.5),
    ("square", "mse", "l2", "logistic", "logloss", "entropy", "multiclass"): _USUAL,
    (
        "absolute",
        "mae",
        "l1",
        "huber",
        "fair",
        "epsilon",
        "theilsen",
        "ransac",
    ): _MEDIAN,
    ("regression", "linear", "exponential", "binary", "aic", "bic"): _USUAL,
}
_SETTINGS = {
    "pinball": ("quantile", "quantile_alpha", "alpha"),
    "tweedie": ("power", "tweedie_variance_power", "variance_power"),
}
_LOSS_ARGUMENTS = ("objective", "loss_function", "loss", "criterion")
# Behind these steps, a linear model is no longer linear in the columns of X.
_BENDING = (
    *("PolynomialFeatures", "SplineTransformer", "KBinsDiscretizer"),
    *("FunctionTransformer", "Nystroem", "RBFSampler"),
)


def objective(problem: Problem) -> Objective:
    """Give the loss that the estimator is fitted by; if the usual one, the score's."""
    if survival_events(problem.y) is not None:
        return Objective("cox")
    if is_classifier(problem.estimator):
        return _USUAL
    own = _of_estimator(problem.estimator)
    # An offset is on the scale of the estimator's own link.
    if own != _USUAL or problem.offset is not None:
        return own
    return _of_scoring(problem.scoring)


def is_linear(estimator: Any) -> bool:
    """Tell whether the estimator is linear in the columns of X."""
    model = _inner_model(estimator)
    settings = _settings(model)
    linear = (
        family(model) == "linear"
        or comes_from(model, "sksurv.linear_model", "sklearn.cross_decomposition")
        or is_a(model, "LinearSVC", "LinearSVR", "LinearDiscriminantAnalysis")
        or "linear" in (settings.get("kernel"),)
        or settings.get("booster") == "gblinear"
    )
    parts = nested_estimators(estimator)
    return linear and not any(is_a(part, *_BENDING) for part in parts)


def _inner_model(estimator: Any) -> Any:
    """Give the final model, from inside a parameter search or the like too."""
    model = final_estimator(estimator)
    if is_a(model, "BaseSearchCV", "CalibratedClassifierCV", "_MultiOutputEstimator"):
        return model if model.estimator is None else _inner_model(model.estimator)
    return model


def _settings(model: Any) -> dict[str, Any]:
    return model.get_params(deep=False) if hasattr(model, "get_params") else {}


def _of_estimator(estimator: Any) -> Objective:
    model = _inner_model(estimator)
    settings = _settings(model)
    predicts_y = get_tags(estimator).estimator_type in ("regressor", None)
    if not (predicts_y and hasattr(estimator, "predict")):
        return _UNKNOWN
    if is_a(model, "TransformedTargetRegressor"):
        scaled = is_a(model.transformer, "StandardScaler", "MinMaxScaler")
        if getattr(model.func, "__name__", "") in ("log", "log1p", "log2", "log10"):
            return Objective("log")
        return _USUAL if scaled else _UNKNOWN
    given = next(filter(None, map(settings.get, _LOSS_ARGUMENTS)), None)
    if given is None:
        named = comes_from(model, "sklearn.linear_model") or family(model) == "boosting"
        name = type(model).__name__
        return (named and _by_name(name, settings)) or _USUAL
    if not isinstance(given, str):
        return _UNKNOWN
    if comes_from(model, "catboost"):  # as in "Quantile:alpha=0.9"
        given, _, listed = given.partition(":")
        settings = dict(one.partition("=")[::2] for one in listed.split(";"))
    elif comes_from(model, "lightgbm"):
        settings = {"alpha": 0.9, **settings}
    return _by_name(given, settings) or _UNKNOWN


def _of_scoring(scoring: Any) -> Objective:
    if not callable(scoring):
        return _by_name(scoring or "", {}) or _USUAL
    try:
        function, _, arguments, _ = read_scorer(scoring)
    except Declined:
        return _USUAL  # the shortlist is then judged by the score itself
    name = getattr(function, "__name__", "")
    known = getattr(metrics, name, None) is function
    return (known and _by_name(name, {"power": 0, **arguments})) or _USUAL


def _by_name(name: str, settings: dict[str, Any]) -> Objective | None:
    name = name.lower().replace("_", "")
    matches = (one for parts, one in _NAMES.items() if any(p in name for p in parts))
    found = next(matches, None)
    if found is None or not any(word in name for word in ("quantile", *_SETTINGS)):
        return found
    values = (settings.get(key) for key in _SETTINGS.get(found.kind, ()))
    try:
        setting = float(next((one for one in values if one is not None), found.setting))
    except (TypeError, ValueError):  # several quantiles at once
        return _UNKNOWN
    if found.kind == "tweedie" and setting < 1:
        return _USUAL
    return found._replace(setting=setting)
