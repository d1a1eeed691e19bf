"""From a selector's arguments and data to the problem that evaluation solves."""

from dataclasses import replace
from inspect import signature
from types import FunctionType
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from ...evaluation import Problem
from ...evaluation.criteria import get_scorer, refuse_supervised_steps
from ...features import (
    check_table,
    clone,
    column_labels,
    column_names,
    refuse_non_finite,
    refuse_unusable,
    resolve_layout,
    take_columns,
    takes_nan,
)
from . import _inputs
from ._exposure import as_rates
from ._metadata import resolve_scoring, route, splits_by_group


def build_problem(
    selector: Any, X: Any, y: Any, params: dict[str, Any]
) -> tuple[Any, Problem, dict[str, Any]]:
    """Give X as checked, the problem, and the arguments for the splitter."""
    X = check_table(selector, X, reset=True, accept_sparse="csc")
    layout = resolve_layout(
        X.shape[1],
        column_labels(X),
        feature_groups=selector.feature_groups,
        fixed_features=selector.fixed_features,
        costs=selector.costs,
        shared_costs=selector.shared_costs,
    )
    estimator = clone(selector.estimator)
    y, params, exposure = as_rates(estimator, y, params)
    scoring = resolve_scoring(selector, params)
    scorer = get_scorer(estimator, scoring)
    metadata = route(selector, estimator, scorer, params, X.shape[0], exposure)
    fit_params = metadata.problem_fields["fit_params"]
    problem = Problem(
        estimator,
        _inputs.prepare_table(X, estimator, scoring, selector.narrow, fit_params),
        _inputs.prepare_target(y, X, estimator, scoring),
        layout,
        scoring,
        scorer,
        narrow=selector.narrow,
        **metadata.problem_fields,
    )
    _ = problem.offset  # a wrong one is refused here, and not in each fit
    refuse_supervised_steps(problem)
    split_params = metadata.split_params
    if problem.queries is not None and splits_by_group(selector.cv):
        split_params = {"groups": problem.queries} | split_params
    return X, _with_queries(problem), split_params


def _with_queries(problem: Problem) -> Problem:
    """Tell a ranker's scoring function each row's query, if it asks by name."""
    if problem.queries is None or not isinstance(problem.scoring, FunctionType):
        return problem
    asked = signature(problem.scoring).parameters.keys() & {"qid", "group_id"}
    given = dict.fromkeys(sorted(asked), problem.queries)
    return replace(problem, score_params=given | problem.score_params)


def check_cells(X: Any, problem: Problem) -> tuple[str, int]:
    """Give what ``transform`` is to let through, and the fits spent on asking."""
    estimator = problem.estimator
    missing = np.empty(0, dtype=np.intp)
    non_finite = "all"
    if not get_tags(estimator).input_tags.allow_nan:
        numbers = problem.X if getattr(X, "dtype", None) == "O" else X
        missing = refuse_non_finite(numbers, allow_nan=True)
        expected = takes_nan(estimator)
        non_finite = "nan" if expected or len(missing) else "none"
        missing = missing[:0] if expected else missing
    if problem.narrows:  # the estimator as given may not fit a part of X
        return non_finite, 0
    table = X if column_names(X) and len(missing) else problem.X
    return non_finite, refuse_unusable(table, problem.y, estimator, missing)


def fit_final_model(problem: Problem, X: Any, y: Any, columns: np.ndarray) -> Any:
    """Fit the estimator on these columns of all rows, as the user gave them."""
    model, params = problem.narrowed(columns), problem.narrowed_fit_params(columns)
    y = y if problem.exposure is None else problem.y
    return model.fit(take_columns(X, columns), y, **params)
