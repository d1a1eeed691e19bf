"""What keeps the keys of release 0.1.0's folders, wherever its scores still hold."""

import copyreg
import re
from typing import Any

from ...features import column_settings, comes_from, holds_columns, is_a
from .._problem import Problem

# Classes whose fits give the scores that they gave then, by the modules they were in.
_SEARCHES = (
    "Annealing Beam BestFirst Bidirectional BranchAndBound Exhaustive Floating Genetic "
    "HillClimb Palo PlusMinus"
)
_MODULES = {
    "LWPRRegressor": "lwpr._regressor",
    "SequentialFeatureSelector": "selectors._sequential",
    "BestFirstSelector": "selectors._best_first",
    "ProbabilisticWrapperSelector": "selectors._probabilistic",
    **{
        name: "search." + re.sub("[A-Z]", r"_\g<0>", name).lower()
        for name in _SEARCHES.split()
    },
}
_LATER_ARGUMENTS = ("narrow", "screen", "patience", "requires")  # nothing when None

# The settings that it narrowed as they are narrowed now.
_SAME_SETTINGS = (
    *("transformers", "interaction_cst", "monotonic_cst", "monotone_constraints"),
    *("categories", "drop", "min_categories", "n_bins", "knots", "init"),
    *("min_value", "max_value"),
)


def released_name(kind: Any) -> str | None:
    """Name one of skfs's classes as the release did, if it still scores the same."""
    if kind.__module__.partition(".")[0] == "skfs" and kind.__name__ in _MODULES:
        return f"skfs.{_MODULES[kind.__name__]}.{kind.__name__} 0.1.0"
    return None


def released_form(estimator: Any) -> tuple[Any, ...]:
    """Reduce an instance of such a class for pickle as the release did."""
    state = {
        name: value
        for name, value in vars(estimator).items()
        if value is not None or name not in _LATER_ARGUMENTS
    }
    rebuild = copyreg.__newobj__  # type: ignore[attr-defined]
    return rebuild, (type(estimator),), {**state, "_skfs_format": 1}


def narrows_as_released(problem: Problem) -> bool:
    """Tell whether each subset gets the estimator and arguments that it got then."""
    return (
        problem.narrow is None
        and not any(map(holds_columns, problem.fit_params))
        and all(_is_same(*found) for found in column_settings(problem.estimator))
    )


def _is_same(step: Any, name: str, value: Any) -> bool:
    if name == "categorical_features":
        return is_a(step, "BaseHistGradientBoosting") or step is None
    if name.startswith("monoton") and isinstance(value, str):
        return False
    return name in _SAME_SETTINGS and not comes_from(step, "catboost")
