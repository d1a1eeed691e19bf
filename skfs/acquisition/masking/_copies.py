"""Fitting on several copies of each row, so that none gives another's label away.

A model that holds some of its rows out, or encodes a category by the labels of the
other rows, takes a row's copies for other rows. It then learns to trust what cannot
work on a new row.
"""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ..._checks import is_integer
from ...evaluation.exact import is_column_wise
from ...features import (
    category_columns,
    clone,
    column_names,
    comes_from,
    is_a,
    is_frame,
    nested_estimators,
    read_column,
    take_rows,
)

# Least sizes of a leaf or a category, in rows or their weight, under all their aliases.
ROW_COUNTS = (
    "min_samples_leaf",
    "min_samples_split",
    "min_child_samples",
    "min_data_in_leaf",
    "min_data_per_leaf",
    "min_data",
    "min_data_per_group",
)
WEIGHT_SUMS = (
    "min_child_weight",
    "min_sum_hessian_in_leaf",
    "min_sum_hessian_per_leaf",
    "min_sum_hessian",
    "min_hessian",
)
# Histogram boosting's early_stopping="auto" is on above this many rows.
STOPS_EARLY_ABOVE = 10_000
# Settings with which a model looks at other rows' labels in a way that cannot be
# steered.
_UNSTEERED = ("eval_fraction", "text_features", "embedding_features")


class CrossFitted:
    """Preprocessing, fitted on whole rows, that can transform masked copies of them.

    A step such as ``TargetEncoder`` gives a row one output in ``fit_transform``, made
    without that row's label, and another in ``transform``. Wherever a copy gets the
    second, it is given the first.
    """

    def __init__(self, steps: Pipeline, table: Any, y: Any, rows: np.ndarray) -> None:
        self.steps, self.places = clone(steps), np.zeros(rows.max() + 1, dtype=np.intp)
        self.places[rows] = np.arange(len(rows))
        self.swaps = []
        for _, step in self.steps.steps:
            fitted = step.fit_transform(table, y)
            self.swaps.append(_differences(step.transform(table), fitted))
            table = fitted

    def transform(self, table: Any, rows: np.ndarray) -> Any:
        for (_, step), swaps in zip(self.steps.steps, self.swaps, strict=True):
            table, places = step.transform(table), self.places[rows]
            columns = {}
            for column, (leaky, safe) in swaps.items():
                values = _column(table, column).astype(float)
                own = np.isclose(values, leaky[places], rtol=1e-9, atol=0)
                columns[column] = np.where(own, safe[places], values)
            table = _with_columns(table, columns)
        return table


def mixes_target_encodings(estimator: Any) -> bool:
    """Tell whether a branch mixes a target encoder's outputs with other columns.

    ``CrossFitted`` sees only what leaves the branch, and cannot know them there.
    """
    branches = [
        part for part in nested_estimators(estimator)[1:] if is_a(part, "Pipeline")
    ]
    return any(
        is_a(step, "TargetEncoder") and not is_column_wise(later, n_rows=0)
        for branch in branches
        if hasattr(branch, "transform")
        for at, (_, step) in enumerate(branch.steps)
        for _, later in branch.steps[at + 1 :]
        if hasattr(later, "get_params")
    )


def _differences(first: Any, second: Any) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """Give the two versions of each column of floats in which the tables differ."""
    if sparse.issparse(first):
        suspects: Any = np.unique((first != second).nonzero()[1])
    else:
        suspects = range(first.shape[1])
    found = {}
    for column in suspects:
        one, other = _column(first, column), _column(second, column)
        if isinstance(one[0], float | np.floating):
            try:
                one, other = one.astype(float), other.astype(float)
            except (TypeError, ValueError):  # labels, of which the first is missing
                continue
            if not np.allclose(one, other, equal_nan=True):
                found[int(column)] = one, other
    return found


def _column(table: Any, column: int) -> np.ndarray:
    if sparse.issparse(table):
        return table.tocsr()[:, [column]].toarray()[:, 0]
    return read_column(table, column)


def _with_columns(table: Any, columns: dict[int, np.ndarray]) -> Any:
    if not columns:
        return table
    if is_frame(table):
        frame = nw.from_native(table, eager_only=True)
        names = frame.columns
        for at, values in columns.items():
            listed = values.tolist()
            new = nw.new_series(names[at], listed, backend=frame.implementation)
            frame = frame.with_columns(new)
        return frame.to_native()
    if sparse.issparse(table):
        table = table.tolil()
        table[:, list(columns)] = np.column_stack(list(columns.values()))
        return table.tocsr()
    table = table.astype(np.result_type(table, *columns.values()))
    table[:, list(columns)] = np.column_stack(list(columns.values()))
    return table


def takes_copies(
    model: Any, n_rows: int, params: dict[str, Any], wrapped: bool
) -> bool:
    """Tell whether ``fit_on_copies`` can keep the copies' labels from each other.

    It steers only the outermost model, which this is not if it will be ``wrapped``.
    """
    for part in nested_estimators(model):
        settings, inner = part.get_params(deep=False), wrapped or part is not model
        steered = not inner and has_fit_parameter(part, "X_val")
        if _stops_early(settings, n_rows) and not (steered or "X_val" in params):
            return False
        if inner and ("cv" in settings or settings.get("cat_features")):
            return False
        if any(map(settings.get, _UNSTEERED)) or settings.get("probability") is True:
            return False
    return True


def _stops_early(settings: dict[str, Any], n_rows: int) -> bool:
    """Tell whether a model with these settings would hold out some of so many rows."""
    stops = settings.get("early_stopping", settings.get("n_iter_no_change"))
    stops = n_rows > STOPS_EARLY_ABOVE if stops == "auto" else stops
    return bool(stops and settings.get("validation_fraction"))


def widen_leaves(model: Any, copies: float) -> None:
    """Keep a least leaf size meaning rows, or one row's copies could fill a leaf.

    About half of a row's copies hold any one of the leading features.
    """
    factor = max(copies / 2, 1)
    for part in nested_estimators(model):
        for name, value in part.get_params(deep=False).items():
            if name in ROW_COUNTS and is_integer(value):
                part.set_params(**{name: round(value * factor)})
            elif name in WEIGHT_SUMS:  # None is XGBoost's default of 1
                part.set_params(**{name: (1 if value is None else value) * factor})


def fit_on_copies(
    model: Any, table: Any, y: np.ndarray, rows: np.ndarray, params: dict[str, Any]
) -> Any:
    """Fit ``model`` itself, on a table whose lines are copies of these ``rows``."""
    distinct, first, units = np.unique(rows, return_index=True, return_inverse=True)
    # In order of the target, so that every k-th row makes a stratified sample.
    targets = np.unique(y[first].reshape(len(first), -1)[:, 0], return_inverse=True)[1]
    ties = np.random.default_rng(0).random(len(first))
    places = np.lexsort((ties, targets)).argsort()[units]
    for part in nested_estimators(model):
        if part.get_params(deep=False).get("early_stopping") == "auto":
            part.set_params(early_stopping=len(distinct) > STOPS_EARLY_ABOVE)
    settings = model.get_params(deep=False)
    if comes_from(model, "catboost"):
        table = _in_separate_vocabularies(model, table, units)
    can_be_given = has_fit_parameter(model, "X_val") and "X_val" not in params
    if _stops_early(settings, len(distinct)) and can_be_given:
        size = settings["validation_fraction"]
        share = size / len(distinct) if is_integer(size) else size
        aside = np.ceil(places * share) != np.ceil((places + 1) * share)
        held_out = take_rows(table, np.flatnonzero(aside))
        params = params | {"X_val": held_out, "y_val": y[aside]}
        table, y = take_rows(table, np.flatnonzero(~aside)), y[~aside]
    if "cv" not in settings or isinstance(cv := settings["cv"], str):
        return model.fit(table, y, **params)
    n_folds = cv if is_integer(cv) else max(getattr(cv, "n_splits", 5), 2)
    model.set_params(cv=PredefinedSplit(places % n_folds)).fit(table, y, **params)
    return model.set_params(cv=cv)


def _in_separate_vocabularies(model: Any, table: Any, units: np.ndarray) -> Any:
    """Rename a level in a row's second copy, again in its third, and so on.

    CatBoost replaces a level by the mean label of earlier lines that have it. Those are
    then other rows alone, and the means are alike under every name.
    """
    columns = {}
    for column in category_columns(model, table.shape[1], column_names(table)):
        labels = read_column(table, column).astype(str)
        levels, codes = np.unique(labels, return_inverse=True)
        if len(levels) <= model.get_params().get("one_hot_max_size", 2):
            continue
        keys = units * len(levels) + codes
        order = np.argsort(keys, kind="stable")
        repeats = np.empty(len(keys), dtype=np.intp)
        repeats[order] = np.arange(len(keys)) - np.searchsorted(
            keys[order], keys[order]
        )
        renamed = np.char.add(labels, np.char.mod(" (copy %d)", repeats))
        columns[int(column)] = np.where(repeats > 0, renamed, labels).astype(object)
    return _with_columns(table, columns)
