"""What a model takes its target to be: the link, and how the variance grows."""

import re
from typing import Any, Literal

from sklearn.base import is_classifier

from ._estimators import final_estimator, is_a

Link = Literal["identity", "log", "logit"]

_GLM_POWERS = {"PoissonRegressor": 1.0, "GammaRegressor": 2.0}
# Where the boosters and scikit-learn's trees name their loss.
_LOSS_SETTINGS = (
    *("objective_type", "app", "application", "objective"),
    *("loss_function", "loss", "criterion"),
)
_OF_SHARES = re.compile("logistic|binary|entropy")


def inner_model(estimator: Any) -> Any:
    """Give the model inside pipelines and parameter searches, fitted if they are."""
    model = final_estimator(estimator)
    if is_a(model, "BaseSearchCV"):
        return inner_model(getattr(model, "best_estimator_", model.estimator))
    return model


def tweedie_power(estimator: Any) -> float | None:
    """Give p for a Poisson (1), gamma (2) or Tweedie model; else None."""
    model = inner_model(estimator)
    if is_a(model, "TweedieRegressor"):
        return model.power
    for name, power in _GLM_POWERS.items():
        if is_a(model, name):
            return power
    loss = _loss_name(model)
    if "tweedie" not in loss:
        return 1.0 if "poisson" in loss else 2.0 if "gamma" in loss else None
    if stated := re.search(r"variance_power=([\d.]+)", loss):  # CatBoost's way
        return float(stated[1])
    return float(model.get_params().get("tweedie_variance_power") or 1.5)


def booster_link(estimator: Any) -> Link:
    """Name the scale on which a booster adds up its trees."""
    model = inner_model(estimator)
    if is_classifier(model) or _OF_SHARES.search(_loss_name(model)):
        return "logit"
    return "identity" if tweedie_power(model) is None else "log"


def _loss_name(model: Any) -> str:
    settings = model.get_params() if hasattr(model, "get_params") else {}
    names = (settings.get(name) for name in _LOSS_SETTINGS)
    return next((name.lower() for name in names if isinstance(name, str)), "")
