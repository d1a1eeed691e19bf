"""Fitting an estimator's per-column settings to a subset of the columns.

The walk follows the columns through the estimator. Each function takes what is
kept of a step's input, and gives the narrowed step and what is kept of its output.
The user's estimator is never changed: whatever differs is a copy.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import FeatureUnion

from .._clone import clone, with_attributes
from .._estimators import comes_from, is_a, is_pipeline
from ._kept import Kept, cannot_narrow, is_by_name
from ._libraries import SETTING_NAMES, library_of
from ._present import PresentColumns

# Where wrappers keep an estimator, or a kernel, that gets X as they got it.
_INNER = (
    *("estimator", "regressor", "classifier", "base_estimator", "init", "sampler"),
    *("kernel", "k1", "k2", "k_neighbors", "smote"),
)
_GRIDS = ("param_grid", "param_distributions")
_ENSEMBLES = (
    "VotingClassifier",
    "VotingRegressor",
    "StackingClassifier",
    "StackingRegressor",
)
_NOTHING = Kept.of(np.zeros(0, dtype=bool), ())


def column_settings(value: Any) -> Iterator[tuple[Any, str, Any]]:
    """Yield (step, name, value) for each setting inside that points at columns.

    The step is None for the values of a parameter grid.
    """
    if isinstance(value, list | tuple):
        for item in value:
            yield from column_settings(item)
    elif isinstance(value, dict):
        for key, values in value.items():
            if isinstance(key, str) and isinstance(values, list | tuple):
                if (name := key.rpartition("__")[2]) in SETTING_NAMES:
                    yield from ((None, name, option) for option in values)
                yield from column_settings(values)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        if is_a(value, "ColumnTransformer"):
            yield value, "transformers", value.transformers
        for name, setting in library_of(value).settings(value).items():
            yield value, name, setting
        yield from column_settings(list(value.get_params(deep=False).values()))


def needs_narrowing(estimator: Any) -> bool:
    """Tell whether narrowing could give anything but a plain clone."""
    return next(column_settings(estimator), None) is not None


def narrow_step(step: Any, kept: Kept | None) -> tuple[Any, Kept | None]:
    """Narrow any step. ``kept`` is None where its input is the same for any subset."""
    if kept is None or step is None or isinstance(step, str):
        return step, _NOTHING if step == "drop" else kept
    if is_a(step, "FrozenEstimator"):
        return step, kept.unplaced()
    if is_pipeline(step):
        steps = []
        for name, inner in step.steps:
            inner, kept = narrow_step(inner, kept)
            steps.append((name, inner))
        return with_attributes(step, steps=steps), kept
    if isinstance(step, FeatureUnion):
        branches, outputs = _narrow_branches(step.transformer_list, kept)
        return with_attributes(step, transformer_list=branches), _join(step, outputs)
    if is_a(step, "ColumnTransformer"):
        return _narrow_column_transformer(step, kept)
    if is_a(step, *_ENSEMBLES):
        return _narrow_ensemble(step, kept), None
    library = library_of(step)
    narrowed = _narrow_inside(library.narrow(step, kept), kept)
    return narrowed, library.output(step, kept)


def input_branches(step: Any) -> list[Any]:
    """List the estimators inside a wrapper or an ensemble that get X as it did."""
    if is_a(step, *_ENSEMBLES):
        return [member for _, member in step.estimators if member != "drop"]
    own = getattr(step, "__dict__", {})
    return [own[name] for name in _INNER if hasattr(own.get(name), "fit")]


def _narrow_inside(step: Any, kept: Kept) -> Any:
    """Narrow the estimators and grids that a step holds."""
    if is_a(step, "IterativeImputer"):  # its estimator gets other columns
        return step
    own, changes = getattr(step, "__dict__", {}), {}
    for name, value in own.items():
        if name.startswith("_") or name.endswith("_") or not needs_narrowing(value):
            continue
        if name in _INNER:
            changes[name] = narrow_step(value, kept)[0]
        elif name in _GRIDS:
            changes[name] = _narrow_grid(value, step.estimator, kept)
        elif not comes_from(step, "sklearn.compose", "skrub", "feature_engine"):
            changes[name] = _narrow_unknown(value, kept)
    return with_attributes(step, **changes) if changes else step


def _narrow_unknown(value: Any, kept: Kept) -> Any:
    """Narrow what a wrapper may feed in any way: names still hold, positions do not."""
    if type(value) in (list, tuple):
        return type(value)(_narrow_unknown(item, kept) for item in value)
    known = hasattr(value, "get_params") and needs_narrowing(value)
    return narrow_step(value, kept.unplaced())[0] if known else value


def _narrow_ensemble(step: Any, kept: Kept) -> Any:
    if getattr(step, "passthrough", False) and needs_narrowing(step.final_estimator):
        raise cannot_narrow(
            f"The final_estimator of {type(step).__name__} has settings that point at "
            "columns, and with passthrough=True it gets X after the predictions."
        )
    return with_attributes(step, estimators=_narrow_branches(step.estimators, kept)[0])


def _narrow_branches(branches: Any, kept: Kept) -> tuple[list[Any], list[Any]]:
    """Narrow estimators that all get the same input, and drop any left with none."""
    narrowed, outputs = [], []
    for name, branch in branches:
        branch, output = narrow_step(branch, kept)
        narrowed.append((name, "drop" if output and output.empty else branch))
        outputs.append((name, output))
    return narrowed, outputs


def _narrow_column_transformer(step: Any, kept: Kept) -> tuple[Any, Kept]:
    transformers, outputs = [], []
    unused = None if kept.mask is None else np.ones(len(kept.mask), dtype=bool)
    for name, branch, key in step.transformers:
        setting = f"The column list of the ColumnTransformer's {name!r}"
        if is_a(key, "make_column_selector") and kept.schema is not None:
            positions = kept.positions(key(kept.schema), setting)
            given = kept.take(positions)
            if unused is not None:
                unused[positions] = False
        elif callable(key):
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
        narrowed, output = narrow_step(branch, given)
        if given.empty:  # it is skipped, yet a grid can still set its parameters
            narrowed = branch
        elif output and output.empty:
            narrowed = "drop"
        transformers.append((name, narrowed, key))
        outputs.append((name, output))

    given = kept.unplaced() if unused is None else kept.take(np.flatnonzero(unused))
    if kept.flags:  # no list names them
        given = replace(given, flags=((),) * len(kept.flags), empty=False)
    remainder, output = narrow_step(step.remainder, given)
    if output and output.empty and not given.empty:
        remainder = "drop"
    if given.mask is None or len(given.mask) or given.flags:
        outputs.append(("remainder", output))
    return (
        with_attributes(step, transformers=transformers, remainder=remainder),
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
    masks = [np.zeros(0, dtype=bool)]
    for at, (_, part) in enumerate(parts, start=1):
        if part.mask is None or (part.flags and at < len(parts)):
            lost = {rename(branch, name) for branch, one in parts for name in one.lost}
            empty = all(one.empty for _, one in parts)
            return Kept(None, None, frozenset(lost), empty, np.concatenate(masks))
        masks.append(part.mask)
    mask = np.concatenate(masks)
    names = tuple(
        rename(branch, name) for branch, part in parts for name in part.names or ()
    )
    joined = Kept.of(mask, names if len(names) == len(mask) else None)
    origins = [part.origins for _, part in parts if part.origins is not None]
    return replace(
        joined,
        flags=parts[-1][1].flags if parts else (),
        origins=np.concatenate(origins) if origins else None,
    )


def _narrow_grid(grid: Any, estimator: Any, kept: Kept) -> Any:
    """Narrow each value that a parameter search may set, in the place it would go."""
    if not isinstance(grid, dict):
        return [_narrow_grid(part, estimator, kept) for part in grid]

    def narrow_value(key: str, value: Any) -> Any:
        # The grid may also choose the steps that this parameter belongs to.
        owners = {k: grid[k][0] for k in grid if key.startswith(f"{k}__")}
        settings = {k: clone(v, safe=False) for k, v in owners.items()}
        trial = clone(estimator).set_params(**settings, **{key: value})
        return narrow_step(trial, kept)[0].get_params().get(key, value)

    return {
        key: [narrow_value(key, value) for value in values]
        if needs_narrowing({key: values})
        else values
        for key, values in grid.items()
    }
