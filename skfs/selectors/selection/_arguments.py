"""Checks of the arguments that all selectors take."""

import math
from decimal import Decimal
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer_names

from ..._checks import check_number, check_option, is_integer, reject
from ...evaluation.criteria import is_criterion
from ...features import nested_estimators
from ._sizes import check_size


def check_common_arguments(selector: Any, directions: tuple[str, ...]) -> None:
    """Raise for the first argument that is wrong whatever the data."""
    _check_estimator(selector.estimator)
    check_size(selector.n_features_to_select)
    check_number("tol", selector.tol, ends="()", optional=True)
    check_option("direction", selector.direction, directions)
    scoring = selector.scoring
    known = isinstance(scoring, str) and scoring in get_scorer_names()
    if not (scoring is None or known or is_criterion(scoring) or callable(scoring)):
        expected = (
            "None, a callable, 'neg_aic', 'neg_bic' or one of "
            "sklearn.metrics.get_scorer_names()"
        )
        raise reject("scoring", scoring, expected)
    n_jobs = selector.n_jobs
    if not (n_jobs is None or (is_integer(n_jobs) and n_jobs != 0)):
        raise reject("n_jobs", n_jobs, "None or an int other than 0")
    for name in ("budget", "max_time"):
        value = getattr(selector, name)
        value = (
            float(value) if name == "budget" and isinstance(value, Decimal) else value
        )
        check_number(name, value, low=0, high=math.inf, ends="[]", optional=True)
    limit = selector.max_evaluations
    check_number("max_evaluations", limit, low=1, integer=True, optional=True)
    check_option("refit", selector.refit, (True, False))
    check_option("engine", selector.engine, ("auto", "refit", "exact"))
    if not (selector.narrow is None or callable(selector.narrow)):
        expected = "None or a function of an estimator and a subset's columns"
        raise reject("narrow", selector.narrow, expected)
    screen = selector.screen
    if not (screen >= 1 if is_integer(screen) else screen is None or screen == "auto"):
        raise reject("screen", screen, "None, 'auto' or an int of at least 1")
    if not isinstance(selector.verbose, bool):
        check_number("verbose", selector.verbose, low=0, integer=True)


def _check_estimator(estimator: Any) -> None:
    is_instance = not isinstance(estimator, type)
    if not (
        is_instance and hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    ):
        raise reject("estimator", estimator, "an estimator instance implementing 'fit'")
    if any(isinstance(part, FrozenEstimator) for part in nested_estimators(estimator)):
        raise ValueError(
            f"estimator={estimator!r} is or holds a FrozenEstimator, which cannot be "
            "refitted on a subset of the columns. Pass the unfrozen estimator."
        )
