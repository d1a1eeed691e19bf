"""Fitting an estimator's per-column settings to a subset of the columns.

The walk follows the columns through the estimator. Each function takes what is
kept of a step's input, and gives the narrowed step and what is kept of its output.
The user's estimator is never changed: whatever differs is a copy.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.pipeline import FeatureUnion, Pipeline

from ._kept import Kept, is_by_name
from ._per_column import PER_COLUMN, is_a, narrow_parameters, per_column_parameters
from ._table import column_names

# Where meta-estimators keep an estimator that gets X as they got it.
_INNER = ("estimator", "regressor", "classifier", "base_estimator")
_GRIDS = ("param_grid", "param_distributions")
_ENSEMBLES = (
    "VotingClassifier",
    "VotingRegressor",
    "StackingClassifier",
    "StackingRegressor",
)
_NOTHING = Kept.of(np.zeros(0, dtype=bool), ())


def needs_narrowing(estimator: Any) -> bool:
    """Tell whether ``narrow_estimator`` could give anything but a plain clone."""
    if isinstance(estimator, list | tuple):
        return any(map(needs_narrowing, estimator))
    if isinstance(estimator, dict):
        return any(_grid_needs_narrowing(*entry) for entry in estimator.items())
    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        return False
    return (
        is_a(estimator, "ColumnTransformer")
        or bool(per_column_parameters(estimator))
        or needs_narrowing(list(estimator.get_params(deep=False).values()))
    )


def narrow_estimator(
    estimator: Any, columns: np.ndarray, n_columns: int, names: tuple[str, ...] | None
) -> Any:
    """Give an unfitted clone that works on ``take_columns(X, columns)``.

    ``columns`` are sorted positions among X's ``n_columns``, called ``names``.
    """
    if len(columns) < n_columns:
        mask = np.zeros(n_columns, dtype=bool)
        mask[columns] = True
        estimator = _narrow(estimator, Kept.of(mask, names))[0]
    return clone(estimator)


@dataclass(frozen=True)
class PresentColumns:
    """A user's column selector, less any names it gives that the subset lacks."""

    selector: Callable[[Any], Any]
    lost: frozenset[str]

    def __call__(self, X: Any) -> Any:
        key = self.selector(X)
        if not is_by_name(key):
            return key
        absent = self.lost.difference(column_names(X) or ())
        return Kept(None, lost=absent).narrow_key(key, "A column selector's slice")


def _narrow(step: Any, kept: Kept | None) -> tuple[Any, Kept | None]:
    """Narrow any step. ``kept`` is None where its input is the same for any subset."""
    if kept is None or step is None or isinstance(step, str):
        return step, _NOTHING if step == "drop" else kept
    if is_a(step, "FrozenEstimator"):
        return step, kept.unplaced()
    if isinstance(step, Pipeline):
        steps = []
        for name, inner in step.steps:
            inner, kept = _narrow(inner, kept)
            steps.append((name, inner))
        return _with(step, steps=steps), kept
    if isinstance(step, FeatureUnion):
        branches, outputs = _narrow_branches(step.transformer_list, kept)
        return _with(step, transformer_list=branches), _join(step, outputs)
    if is_a(step, "ColumnTransformer"):
        return _narrow_column_transformer(step, kept)
    if is_a(step, *_ENSEMBLES):
        branches, _ = _narrow_branches(step.estimators, kept)
        return _with(step, estimators=branches), None
    return _narrow_single(step, kept), _kept_after(step, kept)


def _with(estimator: Any, /, **parameters: Any) -> Any:
    changed = copy(estimator)
    vars(changed).update(parameters)
    return changed


def _narrow_single(step: Any, kept: Kept) -> Any:
    if parameters := narrow_parameters(step, kept):
        step = clone(step).set_params(**parameters)
    if is_a(step, "IterativeImputer"):  # its estimator gets other columns
        return step
    own = getattr(step, "__dict__", {})
    changes = {
        name: _narrow(own[name], kept)[0]
        for name in _INNER
        if needs_narrowing(own.get(name))
    }
    for name in _GRIDS:
        if needs_narrowing(own.get(name)):
            changes[name] = _narrow_grid(own[name], step.estimator, kept)
    return _with(step, **changes) if changes else step


def _kept_after(step: Any, kept: Kept) -> Kept | None:
    if is_a(step, "FunctionTransformer"):
        same = (
            step.func is None
            or isinstance(step.func, np.ufunc)
            or step.feature_names_out == "one-to-one"
        )
    elif is_a(step, "SimpleImputer", "KNNImputer", "IterativeImputer"):
        same = not step.add_indicator
    else:
        same = isinstance(step, OneToOneFeatureMixin) or hasattr(step, "fit_resample")
    if same:
        return kept
    if hasattr(step, "n_components") and not kept.empty:
        return None  # components stand for no column in particular
    return kept.unplaced()


def _narrow_branches(branches: Any, kept: Kept) -> tuple[list[Any], list[Any]]:
    """Narrow estimators that all get the same input, and drop any left with none."""
    narrowed, outputs = [], []
    for name, branch in branches:
        branch, output = _narrow(branch, kept)
        narrowed.append((name, "drop" if output and output.empty else branch))
        outputs.append((name, output))
    return narrowed, outputs


def _narrow_column_transformer(step: Any, kept: Kept) -> tuple[Any, Kept]:
    transformers, outputs = [], []
    unused = None if kept.mask is None else np.ones(len(kept.mask), dtype=bool)
    for name, branch, key in step.transformers:
        setting = f"The column list of the ColumnTransformer's {name!r}"
        if callable(key):
            given, unused = kept.unplaced(), None
            if kept.lost and not is_a(key, "make_column_selector"):
                key = PresentColumns(key, kept.lost)
        elif kept.mask is None or (kept.names is None and is_by_name(key)):
            key = kept.narrow_key(key, setting)
            given, unused = replace(kept.unplaced(), empty=key == []), None
        else:
            positions = kept.positions(key, setting)
            given, key = kept.take(positions), kept.narrow_key(key, setting)
            if unused is not None:
                unused[positions] = False
        narrowed, output = _narrow(branch, given)
        if given.empty:  # it is skipped, yet a grid can still set its parameters
            narrowed = branch
        elif output and output.empty:
            narrowed = "drop"
        transformers.append((name, narrowed, key))
        outputs.append((name, output))

    given = kept.unplaced() if unused is None else kept.take(np.flatnonzero(unused))
    remainder, output = _narrow(step.remainder, given)
    if output and output.empty and not given.empty:
        remainder = "drop"
    if given.mask is None or len(given.mask):
        outputs.append(("remainder", output))
    return (
        _with(step, transformers=transformers, remainder=remainder),
        _join(step, outputs),
    )


def _join(step: Any, outputs: list[tuple[str, Kept | None]]) -> Kept:
    """Set branches' outputs side by side, under the names that ``step`` gives them."""
    style = getattr(step, "verbose_feature_names_out", True)

    def rename(branch: str, name: str) -> str:
        if callable(style):
            return style(branch, name)
        if isinstance(style, str):
            return style.format(transformer_name=branch, feature_name=name)
        return f"{branch}__{name}" if style else name

    parts = [(branch, output or Kept(None)) for branch, output in outputs]
    masks = [part.mask for _, part in parts if part.mask is not None]
    if len(masks) < len(parts):
        lost = {rename(branch, name) for branch, part in parts for name in part.lost}
        return Kept(None, None, frozenset(lost), all(part.empty for _, part in parts))
    mask = np.concatenate([np.zeros(0, dtype=bool), *masks])
    names = tuple(
        rename(branch, name) for branch, part in parts for name in part.names or ()
    )
    return Kept.of(mask, names if len(names) == len(mask) else None)


def _grid_needs_narrowing(key: Any, values: Any) -> bool:
    if not (isinstance(values, list | tuple) and isinstance(key, str)):
        return False
    return key.rpartition("__")[2] in PER_COLUMN or needs_narrowing(values)


def _narrow_grid(grid: Any, estimator: Any, kept: Kept) -> Any:
    """Narrow each value that a parameter search may set, in the place it would go."""
    if not isinstance(grid, dict):
        return [_narrow_grid(part, estimator, kept) for part in grid]

    def narrow_value(key: str, value: Any) -> Any:
        # The grid may also choose the steps that this parameter belongs to.
        owners = {k: grid[k][0] for k in grid if key.startswith(f"{k}__")}
        settings = {k: clone(v, safe=False) for k, v in owners.items()}
        trial = clone(estimator).set_params(**settings, **{key: value})
        return _narrow(trial, kept)[0].get_params().get(key, value)

    return {
        key: [narrow_value(key, value) for value in values]
        if _grid_needs_narrowing(key, values)
        else values
        for key, values in grid.items()
    }
