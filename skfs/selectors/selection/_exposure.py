"""``exposure=``: a model of totals is fitted as a weighted model of their rates.

A total with the mean ``t * rate`` and a variance in step with that mean to the power
p has the likelihood of ``total / t`` with the weight ``t ** (2 - p)``.
"""

from inspect import signature
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object

from ...features import check_weights, nested_estimators
from ...features._objectives import inner_model, tweedie_power


def takes_exposure(estimator: Any) -> bool:
    """Tell whether the estimator's own ``fit`` deals with an exposure."""
    if get_config()["enable_metadata_routing"]:
        return bool(get_routing_for_object(estimator).consumes("fit", ["exposure"]))
    parameters = signature(estimator.fit).parameters
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    own_code = not type(estimator).__module__.startswith(("sklearn.", "imblearn."))
    return "exposure" in parameters or (takes_any and own_code)


def as_rates(
    estimator: Any, y: Any, params: dict[str, Any]
) -> tuple[Any, dict[str, Any], np.ndarray | None]:
    """Give y as rates, the arguments with the exposure as weights, and the exposure."""
    if "exposure" not in params or takes_exposure(estimator):
        return y, params, None
    params = dict(params)
    if (given := params.pop("exposure")) is None:
        return y, params, None
    if (power := tweedie_power(estimator)) is None:
        raise ValueError(
            "exposure needs a Poisson, gamma or Tweedie model, and "
            f"{type(inner_model(estimator)).__name__} is not set up as one. Give it "
            "such a loss, or pass y / exposure as y and the exposure as sample_weight."
        )
    totals = np.asarray(y)
    if totals.ndim == 0 or totals.size != len(totals):
        raise ValueError(
            f"exposure needs one total a row as y, which has the shape {totals.shape}."
        )
    exposure = check_weights(given, len(totals), "exposure")
    if not exposure.all():
        raise ValueError(
            f"exposure is 0 in row {exposure.argmin()}, which then has no rate. Drop "
            "the rows without exposure."
        )
    weights = exposure ** (2 - power)
    if params.get("sample_weight") is not None:
        weights = weights * check_weights(params["sample_weight"], len(totals))
    rates = totals.astype(np.float64).ravel() / exposure
    return rates, params | {"sample_weight": weights}, exposure


def request_weights(estimator: Any) -> None:
    """Have metadata routing bring weights to the final model, and to no other step."""
    model = inner_model(estimator)
    for part in nested_estimators(estimator):
        for method in ("fit", "score"):
            setter = getattr(part, f"set_{method}_request", None)
            if setter is not None and "sample_weight" in signature(setter).parameters:
                setter(sample_weight=part is model or method == "score")
