"""From the values that users give for a feature or group to one array per column."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...features import FeatureLayout, column_names, is_frame, resolve_groups
from ..data import read_column


def as_columns(
    values: Any, layout: FeatureLayout, group: int, n_rows: int
) -> list[np.ndarray]:
    """Check the values given for a group, and split them by column."""
    positions, names = layout.groups[group], layout.column_names
    keys = [names[at] if names else at for at in positions]
    if is_frame(values):
        found = column_names(values)
        columns = [read_column(values, at) for at in range(values.shape[1])]
        values = (
            dict(zip(found, columns, strict=True))
            if names and found and (len(keys) > 1 or len(found) > 1)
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
    if isinstance(values, np.ndarray) and values.dtype.kind not in "mM":
        return values
    # As objects, numbers beside strings stay numbers, and dates stay dates.
    if isinstance(values, np.ndarray):
        return values.astype(f"{values.dtype.kind}8[us]").astype(object)
    return np.array(values.to_list() if hasattr(values, "to_list") else values, object)


def row_as_columns(value: Any, layout: FeatureLayout, group: int) -> list[np.ndarray]:
    """Do the same for one row's scalar, sequence or mapping."""
    if hasattr(value, "items"):  # a mapping or a pandas Series
        by_name = isinstance(value, Mapping) or any(
            name in value.index for name in layout.column_names or ()
        )
        if by_name:
            cells = {key: [cell] for key, cell in value.items()}
            return as_columns(cells, layout, group, 1)
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = _as_array(np.array([value]))
    return as_columns(np.array(value, dtype=object).reshape(1, -1), layout, group, 1)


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
