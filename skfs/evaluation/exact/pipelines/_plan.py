"""A pipeline read as column-wise preprocessing and a final estimator."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.utils.validation import has_fit_parameter

from ....features import (
    column_positions,
    is_by_name,
    is_frame,
    narrow_estimator,
    needs_narrowing,
    take_columns,
)
from ..._problem import Problem
from .._protocol import Declined
from .._registry import check_fit, sklearn_name
from ._transformers import Trait, find_traits, makes_sparse, takes_sparse

_ONE_CELL = np.zeros((1, 1))


class Step(NamedTuple):
    """One transformer."""

    transformer: Any
    traits: Trait
    columns: np.ndarray | None  # X's own behind its input, if one to one
    raw: bool  # it gets them untransformed


class Branch(NamedTuple):
    """Stages that get ``columns`` of X, or for None all that reaches them."""

    columns: np.ndarray | None
    stages: "list[Stage]"


class Fork(NamedTuple):
    """Branches whose outputs are set side by side."""

    branches: list[Branch]
    needs_frame: bool = False


Stage = Step | Fork


@dataclass(frozen=True)
class _Input:
    """What a stage gets, as far as it can be told before fitting."""

    columns: np.ndarray | None  # X's own, if one to one
    sparse: bool  # for some subsets
    raw: bool = True  # nothing has transformed it
    joined: bool = False


def final_estimator(estimator: Any) -> Any:
    """Give the last step of a pipeline, however nested; else the estimator."""
    while sklearn_name(estimator) == "Pipeline" and estimator.steps:
        estimator = estimator.steps[-1][1]
    return estimator


def plan_preprocessing(problem: Problem) -> tuple[list[Stage], bool]:
    """Give the stages before the final estimator, and whether it may get sparse X."""
    estimator, layout = problem.estimator, problem.layout
    given = _Input(np.arange(layout.n_columns), sparse.issparse(problem.X))
    if sklearn_name(estimator) != "Pipeline":
        return [], given.sparse
    try:
        stages, output = _Planner(problem).read(estimator, given, has_model=True)
        if needs_narrowing(estimator):  # what refitting cannot do has no exact answer
            first = np.zeros(1, dtype=np.intp)
            narrow_estimator(estimator, first, layout.n_columns, layout.column_names)
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise Declined(f"The pipeline does not fit X's columns: {error!r}") from error
    return stages, output.sparse


class _Planner:
    def __init__(self, problem: Problem) -> None:
        self._X = problem.X
        self._names = problem.layout.column_names
        self._routes = (
            bool(problem.fit_params) and get_config()["enable_metadata_routing"]
        )

    def read(
        self, step: Any, given: _Input, has_model: bool = False
    ) -> tuple[list[Stage], _Input]:
        name = sklearn_name(step)
        if name == "Pipeline":
            _check_shell(step, steps=[(key, "passthrough") for key, _ in step.steps])
            stages = []
            for i, (_, inner) in enumerate(step.steps, start=1):
                more, given = self.read(
                    inner, given, has_model and i == len(step.steps)
                )
                stages += more
            return stages, given
        if has_model or step is None or step == "passthrough":
            return [], given
        if name == "FunctionTransformer" and step.func is None and not step.validate:
            return [], given
        if getattr(step, "transformer_weights", None):
            raise Declined(f"{name} has transformer_weights.")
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
            raise Declined(f"{name} has per-column settings, after columns were moved.")
        if self._routes and has_fit_parameter(step, "sample_weight"):
            requests = step.get_metadata_routing().fit.requests
            if requests.get("sample_weight") is not False:
                raise Declined(f"{name} has not turned down the routed sample_weight.")
        output = replace(
            given,
            columns=None if Trait.WIDENS in traits else given.columns,
            sparse=given.sparse or makes_sparse(step),
            raw=False,
        )
        if given.sparse:  # sparse arithmetic rounds in its own way
            traits |= Trait.ROUNDS
        return [Step(step, traits, given.columns, given.raw)], output

    def _read_column_transformer(
        self, step: Any, given: _Input
    ) -> tuple[list[Stage], _Input]:
        if given.columns is None or given.sparse:
            raise Declined(
                "A ColumnTransformer gets columns that are no longer X's own."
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
                    raise Declined("A column selector needs columns named by strings.")
            if callable(key) or np.isscalar(key):
                raise Declined(
                    "A ColumnTransformer must pick a list, slice or mask of columns, "
                    "or use make_column_selector on X itself."
                )
            positions = column_positions(key, len(given.columns), names)
            if len(set(positions)) < len(positions):
                raise Declined(f"A ColumnTransformer lists a column twice in {key!r}.")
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
                raise Declined(f"{type(step).__name__} has None for a transformer.")
            if inner != "drop" and (columns is None or len(columns)):
                own = given if columns is None else replace(given, columns=columns)
                stages, output = self.read(inner, own)
                branches.append(Branch(columns, stages))
                any_sparse |= output.sparse
        if step.verbose_feature_names_out is not True and _overlap(branches):
            raise Declined(f"{type(step).__name__} may give two columns the same name.")
        return [Fork(branches, needs_frame)], _Input(None, any_sparse, False, True)


def _overlap(branches: list[Branch]) -> bool:
    lists = [branch.columns for branch in branches if branch.columns is not None]
    if len(lists) < len(branches):
        return len(branches) > 1
    return sum(map(len, lists)) > len(set().union(*lists))


def _check_shell(composite: Any, **emptied: Any) -> Any:
    """Have a composite check its own parameters, with nothing in it to fit."""
    shell = copy(composite)
    vars(shell).update(emptied, verbose=False)
    check_fit(shell, _ONE_CELL, None)
    return shell
