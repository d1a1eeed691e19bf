"""A pipeline read as column-wise preprocessing and a final estimator."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config

from ....features import (
    column_positions,
    is_by_name,
    is_frame,
    is_pipeline,
    needs_narrowing,
    nested_estimators,
    pipeline_steps,
    sklearn_name,
    take_columns,
)
from ..._problem import Problem
from .._protocol import Declined
from .._registry import check_fit, decline_unknown
from ._transformers import Trait, check_known, find_traits, makes_sparse, takes_sparse

_ONE_CELL = np.zeros((1, 1))
_JOINING = "n_jobs transformer_weights verbose verbose_feature_names_out"
# Any other parameter that is set away from its default is declined.
_KNOWN = {
    "Pipeline": "memory steps transform_input verbose",
    "FeatureUnion": f"{_JOINING} transformer_list",
    "ColumnTransformer": (
        f"{_JOINING} force_int_remainder_cols remainder sparse_threshold transformers"
    ),
    "TransformedTargetRegressor": (
        "check_inverse func inverse_func regressor transformer"
    ),
}


class ColumnStep(NamedTuple):
    """One transformer."""

    transformer: Any
    traits: Trait
    columns: np.ndarray | None  # X's own behind its input, if one to one
    raw: bool  # it gets them untransformed
    last: bool = False  # no other transformer gets its output


class Branch(NamedTuple):
    """Stages that get ``columns`` of X, or for None all that reaches them."""

    columns: np.ndarray | None
    stages: "list[Stage]"


class Fork(NamedTuple):
    """Branches whose outputs are set side by side."""

    branches: list[Branch]
    needs_frame: bool = False


Stage = ColumnStep | Fork


@dataclass(frozen=True)
class _Input:
    """What a stage gets, as far as it can be told before fitting."""

    columns: np.ndarray | None  # X's own, if one to one
    sparse: bool  # for some subsets
    raw: bool = True  # nothing has transformed it
    joined: bool = False


class EstimatorParts(NamedTuple):
    """An estimator, taken apart."""

    stages: list[Stage]
    final: Any
    target_wrapper: Any  # the TransformedTargetRegressor around it, or None
    sparse: bool  # whether ``final`` may get sparse X

    @property
    def scored(self) -> Any:
        """The estimator whose ``score`` is the default."""
        return self.final if self.target_wrapper is None else self.target_wrapper

    @property
    def branches(self) -> list[np.ndarray]:
        """The columns of X that each part of a ColumnTransformer gets."""
        forks = [stage for stage in self.stages if isinstance(stage, Fork)]
        lists = (branch.columns for fork in forks for branch in fork.branches)
        return [columns for columns in lists if columns is not None]


def plan_estimator(
    problem: Problem, check_final: Callable[[Any], Any]
) -> EstimatorParts:
    """Take the estimator apart, or decline it.

    ``check_final`` may decline the final estimator, before any step is looked at.
    """
    estimator, layout = problem.estimator, problem.layout
    steps, final, target_wrapper = _take_apart(estimator)
    check_final(final)
    if problem.narrow is not None:
        raise Declined(
            "narrow may change the estimator for each subset. Leave it at None, "
            "unless a setting points at columns."
        )
    if problem.other_params:
        raise Declined(
            "Exact engines take no arguments of fit but sample_weight and groups. "
            "Leave the others out."
        )
    given = _Input(np.arange(layout.n_columns), sparse.issparse(problem.X))
    try:
        _check_pipelines(estimator)
        stages, output = _Planner(problem).read_all(steps, given)
        if steps and needs_narrowing(estimator):
            # What refitting cannot do has no exact answer.
            problem.narrowed(np.zeros(1, dtype=np.intp))
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise Declined(
            f"The pipeline does not fit X's columns: {error!r}. Write it for all of X."
        ) from error
    return EstimatorParts(_marking_last(stages), final, target_wrapper, output.sparse)


def _marking_last(stages: list[Stage]) -> list[Stage]:
    if not stages:
        return stages
    *earlier, last = stages
    if isinstance(last, ColumnStep):
        return [*earlier, last._replace(last=True)]
    marked = [Branch(columns, _marking_last(own)) for columns, own in last.branches]
    return [*earlier, last._replace(branches=marked)]


def _take_apart(estimator: Any) -> tuple[list[Any], Any, Any]:
    """Give the steps, the final estimator, and any wrapper that transforms y."""
    *steps, wrapper = _flat_steps(estimator)
    if sklearn_name(wrapper) != "TransformedTargetRegressor":
        return steps, wrapper, None
    from sklearn.linear_model import LinearRegression

    decline_unknown(wrapper, _KNOWN["TransformedTargetRegressor"])
    regressor = LinearRegression() if wrapper.regressor is None else wrapper.regressor
    *inner, final = _flat_steps(regressor)
    if any(map(_learns_from_y, inner)):
        raise Declined(
            "A TargetEncoder would learn from the transformed target. Put it before "
            "the TransformedTargetRegressor."
        )
    return steps + inner, final, wrapper


def _flat_steps(estimator: Any) -> list[Any]:
    return [step for _, step in pipeline_steps(estimator, exact=True)]


def _check_pipelines(estimator: Any) -> None:
    for part in nested_estimators(estimator):
        if is_pipeline(part, exact=True):
            _check_shell(part, steps=[(key, "passthrough") for key, _ in part.steps])


def _learns_from_y(step: Any) -> bool:
    parts = nested_estimators(step) if hasattr(step, "get_params") else []
    return any(sklearn_name(part) == "TargetEncoder" for part in parts)


class _Planner:
    def __init__(self, problem: Problem) -> None:
        self._X = problem.X
        self._names = problem.layout.column_names
        routes = get_config()["enable_metadata_routing"]
        self._routed = list(problem.fit_params) if routes else []

    def read_all(self, steps: list[Any], given: _Input) -> tuple[list[Stage], _Input]:
        stages = []
        for step in steps:
            more, given = self.read(step, given)
            stages += more
        return stages, given

    def read(self, step: Any, given: _Input) -> tuple[list[Stage], _Input]:
        name = sklearn_name(step)
        if name == "Pipeline":
            return self.read_all(_flat_steps(step), given)
        if step is None or step == "passthrough":
            return [], given
        if name == "FunctionTransformer" and step.func is None and not step.validate:
            check_known(step)
            return [], given
        if getattr(step, "transformer_weights", None):
            raise Declined(f"{name} has transformer_weights. Leave them at None.")
        if name == "ColumnTransformer":
            return self._read_column_transformer(step, given)
        if name == "FeatureUnion":
            parts = step.transformer_list
            _check_shell(step, transformer_list=[(key, "drop") for key, _ in parts])
            return self._fork(step, [(inner, None) for _, inner in parts], given)
        return self._read_transformer(step, given)

    def _read_transformer(self, step: Any, given: _Input) -> tuple[list[Stage], _Input]:
        traits, name = find_traits(step, self._X.shape[0]), type(step).__name__
        if given.sparse and not takes_sparse(step):
            raise Declined(
                f"{name} may get sparse matrices, which it refuses or treats "
                "differently. Use dense X, and sparse_output=False in encoders."
            )
        if given.joined and Trait.KEEPS_DTYPE in traits:
            raise Declined(
                f"{name} follows a ColumnTransformer or FeatureUnion, whose output "
                "dtype varies with the subset. Move it inside."
            )
        if given.columns is None and needs_narrowing(step):
            raise Declined(
                f"{name} has a setting for each column, after columns were moved. Put "
                "it inside the ColumnTransformer, or give one value for all."
            )
        if self._routed and step.get_metadata_routing().consumes("fit", self._routed):
            raise Declined(
                f"{name} takes the routed sample_weight. Turn it down with "
                "set_fit_request(sample_weight=False)."
            )
        output = replace(
            given,
            columns=None if Trait.WIDENS in traits else given.columns,
            sparse=given.sparse or makes_sparse(step),
            raw=False,
        )
        if given.sparse:  # sparse arithmetic rounds in its own way
            traits |= Trait.ROUNDS
        return [ColumnStep(step, traits, given.columns, given.raw)], output

    def _read_column_transformer(
        self, step: Any, given: _Input
    ) -> tuple[list[Stage], _Input]:
        if given.columns is None or given.sparse:
            raise Declined(
                "A ColumnTransformer gets columns that are no longer X's own, or "
                "are sparse. Make it the first step, on dense X."
            )
        shell = _check_shell(
            step,
            transformers=[(key, "drop", []) for key, _, _ in step.transformers],
            remainder="drop",
        )
        if not is_frame(self._X) and is_frame(shell.transform(_ONE_CELL)):
            raise Declined(
                "A ColumnTransformer that makes frames of an array fails on some "
                "subsets, over the names it makes up. Give X as a frame."
            )
        names = self._names and [self._names[column] for column in given.columns]
        unused = np.ones(len(given.columns), dtype=bool)
        parts, needs_frame = [], False
        for _, inner, key in step.transformers:
            if sklearn_name(key) == "make_column_selector" and given.raw:
                key = key(take_columns(self._X, given.columns))
                if is_frame(self._X) and names is None:
                    raise Declined(
                        "A column selector needs columns named by strings. Rename them."
                    )
            if callable(key) or np.isscalar(key):
                raise Declined(
                    "A ColumnTransformer must pick a list, slice or mask of columns, "
                    "or use make_column_selector on X itself."
                )
            positions = column_positions(key, len(given.columns), names)
            if len(set(positions)) < len(positions):
                raise Declined(
                    f"A ColumnTransformer lists a column twice in {key!r}. "
                    "List it once."
                )
            needs_frame |= is_by_name(key)
            unused[positions] = False
            parts.append((inner, given.columns[positions]))
        parts.append((step.remainder, given.columns[unused]))
        stages, output = self._fork(step, parts, given, needs_frame)
        return stages, replace(
            output, sparse=output.sparse and step.sparse_threshold > 0
        )

    def _fork(
        self,
        step: Any,
        parts: list[tuple[Any, np.ndarray | None]],
        given: _Input,
        needs_frame: bool = False,
    ) -> tuple[list[Stage], _Input]:
        branches, any_sparse = [], False
        for inner, columns in parts:
            if inner is None:
                raise Declined(
                    f"{type(step).__name__} has None for a transformer. Write "
                    "'drop' or 'passthrough'."
                )
            if inner != "drop" and (columns is None or len(columns)):
                own = given if columns is None else replace(given, columns=columns)
                stages, output = self.read(inner, own)
                branches.append(Branch(columns, stages))
                any_sparse |= output.sparse
        if step.verbose_feature_names_out is not True and _overlap(branches):
            raise Declined(
                f"{type(step).__name__} may give two columns the same name. "
                "Leave verbose_feature_names_out at True."
            )
        return [Fork(branches, needs_frame)], _Input(None, any_sparse, False, True)


def _overlap(branches: list[Branch]) -> bool:
    lists = [branch.columns for branch in branches if branch.columns is not None]
    if len(lists) < len(branches):
        return len(branches) > 1
    return sum(map(len, lists)) > len(set().union(*lists))


def _check_shell(composite: Any, **emptied: Any) -> Any:
    """Have a composite check its own parameters, with nothing in it to fit."""
    decline_unknown(composite, _KNOWN[type(composite).__name__])
    shell = copy(composite)
    vars(shell).update(emptied, verbose=False)
    check_fit(shell, _ONE_CELL, None)
    return shell
