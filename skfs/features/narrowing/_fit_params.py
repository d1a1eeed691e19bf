"""Arguments of ``fit`` that hold columns: validation tables, and lists of columns."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn import get_config

from .._estimators import is_pipeline
from .._table import column_names, is_frame, take_columns
from ._kept import Kept, NarrowingError
from ._libraries import FIT_NAMES, library_of
from ._rules import Rule
from ._walk import input_branches, narrow_step

_TABLES = ("X_val", "X_valid", "X_validation", "x_val", "x_valid", "eval_X")
_PAIRS = ("eval_set", "validation_data", "validation_set")
# These go with the validation rows, however many those are.
_OF_VALIDATION_ROWS = (
    *("y_val", "y_valid", "y_validation", "Y_val", "eval_y"),
    *("sample_weight_val", "val_sample_weight", "eval_group", "eval_qid"),
)


def holds_columns(key: str) -> bool:
    """Tell whether a fit argument of this name, with any prefix, may hold columns."""
    name = key.rpartition("__")[2]
    return name in FIT_NAMES or holds_tables(name)


def holds_tables(name: str) -> bool:
    """Tell whether a fit argument of this name holds validation rows."""
    return name in _TABLES + _PAIRS


def is_per_row(key: str) -> bool:
    """Tell whether a fit argument of this name can have an entry for each row of X."""
    return not (holds_columns(key) or key.rpartition("__")[2] in _OF_VALIDATION_ROWS)


def fit_argument(model: Any, params: dict[str, Any], name: str) -> Any:
    """Give what a final model's ``fit`` gets as ``name``, by any prefix or alias."""
    routing = get_config()["enable_metadata_routing"]
    for key, value in params.items():
        aliased = routing and name in _requested_as(model, key)
        if aliased or key.rpartition("__")[2] == name:
            return value
    return None


class _Receiver(NamedTuple):
    """A step whose ``fit`` gets an argument, and the columns that it is in."""

    step: Any
    name: str
    kept: Kept | None


def narrow_fit_params(
    estimator: Any,
    params: dict[str, Any],
    columns: np.ndarray,
    names: tuple[str, ...] | None,
    X: Any,
) -> dict[str, Any]:
    """Give new values, for these columns of X, of the arguments that hold columns."""
    if not params or len(columns) == X.shape[1]:
        return {}
    kept = Kept.subset(columns, X.shape[1], names, X)
    routing = get_config()["enable_metadata_routing"]  # under which any may be an alias
    changes = {}
    for key, value in params.items():
        if value is None or not (routing or holds_columns(key)):
            continue
        default = _Receiver(estimator, key.rpartition("__")[2], kept)
        for step, name, given in list(_receivers(estimator, key, kept)) or [default]:
            if (rule := _rule(step, name)) is None:
                continue
            renamed = params.get(key.removesuffix(name) + "feature_name")
            if name == "categorical_feature" and isinstance(renamed, list) and given:
                given = Kept.of(given.required_mask(key), tuple(renamed))
            if given is not None or holds_tables(name):
                changes[key] = rule(value, given or Kept(None), f"{key} of fit")
    return changes


def _rule(step: Any, name: str) -> Rule | None:
    def cut(value: Any, kept: Kept, setting: str) -> Any:
        return map_tables(name, value, lambda table: _table(table, kept, setting))

    return cut if holds_tables(name) else library_of(step).fit_rules.get(name)


def _receivers(step: Any, key: str, kept: Kept | None) -> Iterator[_Receiver]:
    """Follow an argument as scikit-learn passes it on: by prefix, or by request."""
    routing = get_config()["enable_metadata_routing"]
    if is_pipeline(step):
        raw = key in (getattr(step, "transform_input", None) or ())
        for at, (label, inner) in enumerate(step.steps):
            inner_key = key if routing else key.removeprefix(f"{label}__")
            if (routing or inner_key != key) and any(
                _receivers(inner, inner_key, None)
            ):
                given = kept
                for _, earlier in () if raw else step.steps[:at]:
                    given = narrow_step(earlier, given)[1]
                yield from _receivers(inner, inner_key, given)
    elif branches := input_branches(step):
        for branch in branches:
            yield from _receivers(branch, key, kept)
    else:
        for name in _requested_as(step, key) if routing else [key]:
            if _rule(step, name) is not None:
                yield _Receiver(step, name, kept)


def _requested_as(step: Any, key: str) -> list[str]:
    """Name the arguments of the step's ``fit`` that routing fills from ``key``."""
    if not hasattr(step, "get_metadata_routing"):
        return []
    requests = getattr(
        getattr(step.get_metadata_routing(), "fit", None), "requests", {}
    )
    return [n for n, to in requests.items() if to == key or (to is True and n == key)]


def _table(table: Any, kept: Kept, setting: str) -> Any:
    if kept.mask is None:
        raise NarrowingError(
            f"{setting} goes to a step whose input columns cannot be told in advance, "
            "so it cannot be cut to a subset of X. Give it with the columns of X, as "
            "X_val or eval_X, and name it in the pipeline's transform_input, with "
            "metadata routing on."
        )
    if issparse(table):
        table = table.tocsr()
    elif isinstance(table, list):
        table = np.asarray(table)
    if not (is_frame(table) or issparse(table) or isinstance(table, np.ndarray)):
        raise NarrowingError(
            f"{setting} holds a {type(table).__name__}, which cannot be cut to a "
            "subset of the columns. Give the validation rows as an array or a frame."
        )
    if table.shape[1:] != kept.mask.shape:
        raise NarrowingError(
            f"{setting} holds a table of the shape {table.shape}, but it needs all "
            f"{len(kept.mask)} columns that the estimator is written for. It is cut to "
            "each subset."
        )
    columns, names = np.flatnonzero(kept.mask), column_names(table)
    if names and kept.names and names != kept.names and set(names) == set(kept.names):
        columns = np.array([names.index(kept.names[at]) for at in columns])
    return take_columns(table, columns)


def map_tables(name: str, value: Any, function: Callable[[Any], Any]) -> Any:
    """Apply ``function`` to each validation table in the fit argument ``name``."""
    if value is None or not holds_tables(name):
        return value
    if name in _TABLES:  # a table, or a tuple of them
        return tuple(map(function, value)) if type(value) is tuple else function(value)
    if not isinstance(value, list | tuple):
        return function(value)
    if isinstance(value, tuple) and value and not isinstance(value[0], tuple):
        return (function(value[0]), *value[1:])  # an (X, y) pair
    pairs = (tuple(pair) if isinstance(pair, list) else pair for pair in value)
    return type(value)(map_tables(name, pair, function) for pair in pairs)
