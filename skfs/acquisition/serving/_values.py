"""From the values that users give for a feature or group to one array per column."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...features import (
    FeatureLayout,
    column_labels,
    is_frame,
    is_pandas,
    read_column,
    resolve_groups,
)


def fetched_columns(
    values: Any, layout: FeatureLayout, group: int, rows: np.ndarray
) -> list[np.ndarray]:
    """Split what ``fetch`` gave, unless its own labels contradict its positions."""
    name, own = layout.requests[group], _keys(layout, group)
    for part in values.values() if isinstance(values, Mapping) else [values]:
        index = list(part.index) if is_pandas(part) else []
        if index != rows.tolist() and set(index) == set(rows.tolist()):
            raise ValueError(
                f"The index of the values for {name!r} lists the rows in another order "
                "than they were asked for. If it holds the row positions, return "
                "values.loc[rows]. If the values are in the order of rows already, "
                "return values.to_numpy()."
            )
    labels = column_labels(values) or [getattr(values, "name", None)]
    if (
        len(labels) == 1
        and _are_labels(labels, layout)
        and labels[0] not in (name, *own)
    ):
        raise ValueError(
            f"The values for {name!r} are labelled {labels[0]!r}, which is another "
            "feature. Return the right column, or rename this one."
        )
    return as_columns(values, layout, group, len(rows))


def _keys(layout: FeatureLayout, group: int) -> list[Any]:
    return [layout.column_labels[at] for at in layout.groups[group]]


def _are_labels(labels: Any, layout: FeatureLayout) -> bool:
    """Tell whether these name columns of X, and are not just pandas's own numbering."""
    numbering = list(labels) == list(range(len(labels)))
    return not numbering and any(label in layout.column_labels for label in labels)


def as_columns(
    values: Any, layout: FeatureLayout, group: int, n_rows: int
) -> list[np.ndarray]:
    """Check the values given for a group, and split them by column."""
    keys = _keys(layout, group)
    if is_frame(values):
        found = column_labels(values) or ()
        columns = [read_column(values, at) for at in range(values.shape[1])]
        texts = layout.column_names and found and isinstance(found[0], str)
        by_name = texts or set(found) == set(keys) or _are_labels(found, layout)
        values = (
            dict(zip(found, columns, strict=True))
            if by_name and max(len(keys), len(found)) > 1
            else np.column_stack([column.astype(object) for column in columns])
        )
    if isinstance(values, Mapping):
        if absent := [key for key in keys if key not in values]:
            raise ValueError(
                f"The values for {layout.requests[group]!r} lack the columns {absent}."
            )
        values = np.column_stack(
            [_as_array(values[key]).astype(object) for key in keys]
        )
    table = _as_array(values)
    if table.shape == (n_rows,) and len(keys) == 1:
        return [table]
    if table.shape != (n_rows, len(keys)):
        raise ValueError(
            f"The values for {layout.requests[group]!r} have the shape {table.shape}. "
            f"Give {n_rows} rows of the {len(keys)} columns {keys[:10]}."
        )
    return list(table.T)


def _as_array(values: Any) -> np.ndarray:
    if np.ma.isMaskedArray(values):
        return np.where(
            np.ma.getmaskarray(values), np.array(None), _as_array(values.data)
        )
    if isinstance(values, np.ndarray) and values.dtype.kind not in "mM":
        return values
    # As objects, numbers beside strings stay numbers, and dates stay dates.
    if isinstance(values, np.ndarray):
        return values.astype(f"{values.dtype.kind}8[us]").astype(object)
    cells = np.array(values.to_list() if hasattr(values, "to_list") else values, object)
    masked = [at for at, cell in enumerate(cells.flat) if cell is np.ma.masked]
    cells.flat[masked] = None
    return cells


def row_as_columns(value: Any, layout: FeatureLayout, group: int) -> list[np.ndarray]:
    """Do the same for one row's scalar, sequence or mapping."""
    if hasattr(value, "items"):  # a mapping or a pandas Series
        labels = [label for label, _ in value.items()]
        named = set(labels) == set(_keys(layout, group)) or _are_labels(labels, layout)
        named = named and bool(layout.column_names or len(labels) > 1)
        if named or isinstance(value, Mapping):
            cells = {key: [cell] for key, cell in value.items()}
            return as_columns(cells, layout, group, 1)
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = np.array([value])
    return as_columns(_as_array(value).reshape(1, -1), layout, group, 1)


def known_by_group(known: Any, layout: FeatureLayout) -> dict[int, Any]:
    """Gather ``known``, keyed by request or by column, into whole groups."""
    if known is None:
        return {}
    if not hasattr(known, "items"):
        raise ValueError(
            f"known must map feature names or positions to values. Got {known!r}."
        )
    found: dict[int, Any] = {}
    for key, value in known.items():
        if key in layout.requests:
            group = layout.requests.index(key)
            lone = len(layout.groups[group]) == 1
            if lone or np.ndim(value) or hasattr(value, "items"):
                found[group] = value
                continue
        (group,) = resolve_groups(layout, [key], "known")
        names = layout.column_names
        key = names[key] if names and not isinstance(key, str) else key
        found.setdefault(group, {})[key] = value
    return found
