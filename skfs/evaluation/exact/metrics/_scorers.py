"""Telling which metric a name, a scorer or an estimator's own ``score`` stands for."""

from collections.abc import Callable
from inspect import signature
from math import inf, isfinite
from typing import Any, NamedTuple

from sklearn import metrics
from sklearn.base import is_classifier

from .._protocol import Declined

LABEL_METRICS = frozenset(
    ["accuracy", "balanced_accuracy", "fbeta", "matthews_corrcoef"]
)
RANK_METRICS = frozenset(["roc_auc", "roc_auc_ovr", "average_precision"])
# Each is a loss for every row, and then their mean, its root, or 1 - mean / null.
REGRESSION_METRICS = {
    "r2": ("squared", "explained"),
    "neg_mean_squared_error": ("squared", "mean"),
    "neg_root_mean_squared_error": ("squared", "root"),
    "neg_mean_squared_log_error": ("squared_log", "mean"),
    "neg_root_mean_squared_log_error": ("squared_log", "root"),
    "neg_mean_absolute_error": ("absolute", "mean"),
    "neg_mean_absolute_percentage_error": ("relative", "mean"),
    "neg_mean_tweedie_deviance": ("deviance", "mean"),
    "d2_tweedie_score": ("deviance", "explained"),
}


class Scoring(NamedTuple):
    """A metric with its arguments, which mean what they mean in scikit-learn."""

    name: str
    average: str | None = None
    pos_label: Any = None
    beta: float = 1.0  # 0 is precision, and infinity is recall
    power: float = 0.0
    needs_proba: bool = False
    source: Any = None  # the name or the scorer that it was recognised from


# By the name of scikit-learn's function: the metric, and the arguments it follows.
_AVERAGED = "average pos_label"
_FUNCTIONS = {
    "accuracy_score": (Scoring("accuracy"), ""),
    "balanced_accuracy_score": (Scoring("balanced_accuracy"), ""),
    "matthews_corrcoef": (Scoring("matthews_corrcoef"), ""),
    "f1_score": (Scoring("fbeta", "binary", 1), _AVERAGED),
    "fbeta_score": (Scoring("fbeta", "binary", 1), f"{_AVERAGED} beta"),
    "precision_score": (Scoring("fbeta", "binary", 1, beta=0.0), _AVERAGED),
    "recall_score": (Scoring("fbeta", "binary", 1, beta=inf), _AVERAGED),
    "roc_auc_score": (Scoring("roc_auc", "macro"), "average"),
    "average_precision_score": (Scoring("average_precision", "macro", 1), _AVERAGED),
    "log_loss": (Scoring("neg_log_loss", needs_proba=True), ""),
    "d2_log_loss_score": (Scoring("d2_log_loss_score", needs_proba=True), ""),
    "brier_score_loss": (Scoring("neg_brier_score", needs_proba=True), "pos_label"),
    "d2_brier_score": (Scoring("d2_brier_score", needs_proba=True), "pos_label"),
    "r2_score": (Scoring("r2"), ""),
    "mean_poisson_deviance": (Scoring("neg_mean_tweedie_deviance", power=1.0), ""),
    "mean_gamma_deviance": (Scoring("neg_mean_tweedie_deviance", power=2.0), ""),
    "mean_tweedie_deviance": (Scoring("neg_mean_tweedie_deviance"), "power"),
    "d2_tweedie_score": (Scoring("d2_tweedie_score"), "power"),
} | {
    name.removeprefix("neg_"): (Scoring(name), "")
    for name in REGRESSION_METRICS
    if name.endswith("_error")
}
_AVERAGES = ("binary", "macro", "micro", "weighted")
_NAMES = {
    **{scoring.name: scoring for scoring, _ in _FUNCTIONS.values()},
    **{
        f"{name}_{average}".removesuffix("_binary"): Scoring(
            "fbeta", average, 1 if average == "binary" else None, beta
        )
        for name, beta in (("f1", 1.0), ("precision", 0.0), ("recall", inf))
        for average in _AVERAGES
    },
    "roc_auc_ovr": Scoring("roc_auc_ovr", "macro", needs_proba=True),
    "roc_auc_ovr_weighted": Scoring("roc_auc_ovr", "weighted", needs_proba=True),
    "neg_mean_poisson_deviance": _FUNCTIONS["mean_poisson_deviance"][0],
    "neg_mean_gamma_deviance": _FUNCTIONS["mean_gamma_deviance"][0],
    "decision": Scoring("decision"),  # no score: it shows a model's decision values
    "concordance": Scoring("concordance"),
}
_POWERS = {"PoissonRegressor": 1.0, "GammaRegressor": 2.0}
_WAY_OUT = "The manual's page on exact engines lists the scores that have one."


def find_metric(scoring: Any, estimator: Any) -> Scoring:
    """Recognise ``scoring``, where None stands for ``estimator.score``."""
    if scoring is None:
        return _default_metric(estimator)
    if isinstance(scoring, str | Scoring):
        return as_scoring(scoring)
    function, sign, arguments, methods = read_scorer(scoring)
    name = getattr(function, "__name__", "")
    if name not in _FUNCTIONS or function is not getattr(metrics, name, None):
        raise Declined(f"scoring={scoring!r} has no exact form. {_WAY_OUT}")
    metric = _with_arguments(getattr(metrics, name), arguments)
    if (sign < 0) != metric.name.startswith("neg_"):
        raise Declined(
            f"scoring={scoring!r} rewards the worse model. Set "
            f"greater_is_better={sign < 0}."
        )

    method = next((method for method in methods if hasattr(estimator, method)), None)
    if metric.needs_proba:
        expected = ["predict_proba"]
    elif metric.name in RANK_METRICS:
        expected = ["predict_proba", "decision_function"]
    else:
        expected = ["predict"]
    if method not in expected:
        raise Declined(
            f"scoring={scoring!r} has an exact form only with a response_method of "
            f"{' or '.join(map(repr, expected))} that the estimator has."
        )
    return metric._replace(needs_proba=method == "predict_proba", source=scoring)


def as_scoring(scoring: str | Scoring) -> Scoring:
    """Look up a name; pass on what has been recognised already."""
    if isinstance(scoring, Scoring):
        return scoring
    if scoring not in _NAMES:
        raise Declined(f"scoring={scoring!r} has no exact form. {_WAY_OUT}")
    return _NAMES[scoring]._replace(source=scoring)


def _default_metric(estimator: Any) -> Scoring:
    if is_classifier(estimator):
        return _NAMES["accuracy"]
    kind = type(estimator).__name__
    if kind == "CoxPHSurvivalAnalysis":
        return _NAMES["concordance"]
    power = estimator.power if kind == "TweedieRegressor" else _POWERS.get(kind)
    return _NAMES["r2"] if power is None else Scoring("d2_tweedie_score", power=power)


def read_scorer(scorer: Any) -> tuple[Any, int, dict[str, Any], list[str]]:
    """Give what ``make_scorer`` was called with.

    No public attribute tells, so this alone reads a scorer's private fields. It
    declines anything unexpected there, and a real score later checks the result.
    """
    fields = ("_score_func", "_sign", "_kwargs", "_response_method")
    function, sign, arguments, methods = (getattr(scorer, at, None) for at in fields)
    methods = [methods] if isinstance(methods, str) else methods
    if (
        type(scorer) is type(metrics.make_scorer(metrics.r2_score))
        and sign in (1, -1)
        and isinstance(arguments, dict)
        and isinstance(methods, list | tuple)
    ):
        return function, sign, dict(arguments), list(methods)
    raise Declined(
        "Exact engines cannot see into a scoring function. Give scoring by its name, "
        "such as 'roc_auc', or as make_scorer of one of scikit-learn's metrics."
    )


def _with_arguments(function: Callable[..., Any], arguments: dict[str, Any]) -> Scoring:
    metric, followed = _FUNCTIONS[function.__name__]
    defaults = {name: p.default for name, p in signature(function).parameters.items()}
    if function is metrics.fbeta_score:
        arguments.setdefault("beta", None)  # it has no default
    for name, value in arguments.items():
        plain = value is None or isinstance(value, str | int | float)
        if name in followed.split() and _is_covered(metric, name, value):
            metric = metric._replace(**{name: value})
        elif plain and (name, value) == ("multi_class", "ovr") and name in defaults:
            metric = metric._replace(name="roc_auc_ovr", needs_proba=True)
        elif not (plain and name in defaults) or (
            value != defaults[name] and (name, value) != ("zero_division", 0)
        ):
            raise Declined(
                f"{function.__name__} has no exact form with {name}={value!r}. "
                "Leave that argument out."
            )
    return metric


def _is_covered(metric: Scoring, name: str, value: Any) -> bool:
    if name == "average":
        return value in (_AVERAGES if metric.name == "fbeta" else ("macro", "weighted"))
    if name == "pos_label":
        return True  # each fold looks for it among its classes
    if not isinstance(value, int | float):
        return False
    return value >= 0 if name == "beta" else isfinite(value) and not 0 < value < 1
