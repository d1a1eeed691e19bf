"""From the user's names, groups and costs to a FeatureLayout."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from decimal import Decimal
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from .._checks import is_integer, reject
from ._layout import FeatureLayout, Label, SharedCost

_NUMBER = re.compile(r"[-+.\deE\s]*\d[.\s]*")


def resolve_layout(
    n_columns: int,
    names: Sequence[Any] | None,
    *,
    feature_groups: Any = None,
    fixed_features: Any = None,
    costs: Any = None,
    shared_costs: Any = None,
) -> FeatureLayout:
    """Check the arguments that describe features, and turn them into positions.

    ``names`` are X's ``column_labels``. If they are integers, integers are names.
    """
    layout = FeatureLayout(n_columns, None, (), (), (), np.empty(0))
    if names is not None and isinstance(names[0], str):
        layout = replace(layout, column_names=tuple(names))
    elif names is not None and list(names) != list(range(n_columns)):
        layout = replace(layout, integer_names=tuple(names))
    layout = _group(layout, feature_groups)
    layout = reprice_layout(layout, costs, shared_costs)
    fixed = resolve_groups(layout, fixed_features, "fixed_features")
    return replace(layout, fixed=fixed)


def reprice_layout(
    layout: FeatureLayout, costs: Any, shared_costs: Any
) -> FeatureLayout:
    """Give the same groups at other prices. None keeps the present ones."""
    if costs is not None:
        layout = replace(layout, costs=_group_costs(layout, costs))
    if shared_costs is not None:
        layout = replace(layout, shared_costs=_shared_costs(layout, shared_costs))
    return layout


def resolve_groups(layout: FeatureLayout, keys: Any, argument: str) -> frozenset[int]:
    """Find the groups that ``keys`` name; a column stands for its whole group."""
    if keys is None:
        return frozenset()
    owner = layout.group_of_column()
    named = _named_groups(layout)
    finder = _ColumnFinder(layout, named)
    found = set()
    for key in _as_list(keys, argument):
        # A tuple is how results list an unnamed group.
        for part in key if isinstance(key, tuple) else [key]:
            if isinstance(part, str) and part in named:
                found.add(named[part])
            else:
                found.add(int(owner[finder.find(part, argument)]))
    return frozenset(found)


class _ColumnFinder:
    def __init__(self, layout: FeatureLayout, others: Iterable[str] = ()) -> None:
        self.n_columns = layout.n_columns
        self.positions = {name: at for at, name in enumerate(layout.column_names or ())}
        self.numbered = {name: at for at, name in enumerate(layout.integer_names or ())}
        self.others = others

    def find(self, key: Any, argument: str) -> int:
        if is_integer(key) and self.numbered:
            if key in self.numbered:
                return self.numbered[key]
            raise ValueError(
                f"{argument} has {key}, but X has no column of that name. Its columns "
                f"are named by integers, starting {list(self.numbered)[:5]}, so an "
                "integer is a name here, and not a position."
            )
        if is_integer(key):
            if -self.n_columns <= key < self.n_columns:
                return int(key) % self.n_columns
            raise ValueError(
                f"{argument} has the position {key}, but X has {self.n_columns} "
                f"columns. Use positions from 0 to {self.n_columns - 1}."
            )
        if not isinstance(key, str):
            raise ValueError(
                f"{argument} has {key!r}, which is not a feature. Use a name (a "
                "string) or a position (an integer)."
            )
        if key in self.positions:
            return self.positions[key]
        close = difflib.get_close_matches(key, [*self.positions, *self.others], n=1)
        if close:
            way_out = f"Did you mean {close[0]!r}?"
        elif self.positions:
            way_out = f"The columns start with {list(self.positions)[:5]}."
        else:
            way_out = "X has no string column names: use positions, or name them."
        raise ValueError(f"{argument} has the unknown name {key!r}. {way_out}")


def _as_list(keys: Any, argument: str) -> list[Any]:
    if isinstance(keys, str) or is_integer(keys):
        return [keys]
    if not isinstance(keys, Iterable):
        raise reject(argument, keys, "a list of feature names or positions")
    return list(keys)


def _named_groups(layout: FeatureLayout) -> dict[str, int]:
    return {name: at for at, name in enumerate(layout.labels) if isinstance(name, str)}


def _group(layout: FeatureLayout, feature_groups: Any) -> FeatureLayout:
    n_columns, column_labels = layout.n_columns, layout.column_labels
    listed = _listed_groups(layout, feature_groups)
    taken = {column for columns in listed.values() for column in columns}
    lone = {column_labels[c]: c for c in range(n_columns) if c not in taken}
    positions_clash = any(key in lone for key in listed)

    entries: list[tuple[tuple[int, ...], Label, Label]] = [
        ((column,), label, label) for label, column in lone.items()
    ]
    for key, columns in listed.items():
        spelled = tuple(column_labels[column] for column in columns)
        unnamed = spelled if len(spelled) > 1 else spelled[0]
        label = key if isinstance(key, str) else unnamed
        entries.append((columns, label, label if positions_clash else key))
    if listed:
        entries.sort(key=lambda entry: min(entry[0]))
    groups, labels, requests = zip(*entries, strict=True)
    costs = np.array([len(columns) for columns in groups], dtype=float)
    return replace(layout, groups=groups, labels=labels, requests=requests, costs=costs)


def _listed_groups(
    layout: FeatureLayout, feature_groups: Any
) -> dict[str | int, tuple[int, ...]]:
    """Give the user's groups, by name or by position in the list."""
    if feature_groups is None:
        return {}
    expected = "a list of column lists, or a dict from names (strings) to columns"
    if isinstance(feature_groups, Mapping):
        if not all(isinstance(name, str) for name in feature_groups):
            raise reject("feature_groups", feature_groups, expected)
        given = dict(feature_groups)
    elif isinstance(feature_groups, Iterable) and not isinstance(feature_groups, str):
        given = dict(enumerate(feature_groups))
    else:
        raise reject("feature_groups", feature_groups, expected)

    finder = _ColumnFinder(layout)
    owners: dict[int, Any] = {}
    listed = {}
    for key, members in given.items():
        argument = f"feature_groups[{key!r}]"
        columns = tuple(finder.find(m, argument) for m in _as_list(members, argument))
        if not columns:
            raise ValueError(f"{argument} is empty. Give it a column, or remove it.")
        if key in finder.positions and finder.positions[key] not in columns:
            raise ValueError(
                f"feature_groups has a group named {key!r}, which is the name of "
                "a column outside that group. Rename the group."
            )
        for column in columns:
            if column in owners:
                raise ValueError(
                    f"feature_groups overlap: column "
                    f"{layout.column_labels[column]!r} is in group "
                    f"{owners[column]!r} and again in group {key!r}. List each "
                    "column once; shared_costs describes a charge that features share."
                )
            owners[column] = key
        listed[key] = columns
    return listed


def _amount(value: Any, argument: str) -> float:
    if isinstance(value, Real | Decimal) and 0 <= float(value) < math.inf:
        return float(value)
    shown = value.item() if isinstance(value, np.generic) else value
    raise ValueError(
        f"{argument} is {shown!r}, but a cost must be a finite number that is not "
        "negative. Use 0 for a free feature."
    )


def _group_costs(layout: FeatureLayout, costs: Any) -> np.ndarray:
    if hasattr(costs, "items"):  # a mapping or a pandas Series
        return _costs_by_key(layout, list(costs.items()))
    if isinstance(costs, str | Set) or not isinstance(costs, Iterable):
        expected = "one number per column, in their order, or a mapping by name"
        raise reject("costs", costs, expected)
    values = list(costs)
    if len(values) != layout.n_columns:
        raise ValueError(
            f"costs has {len(values)} entries, but X has {layout.n_columns} columns. "
            "Give one cost per column, or a mapping by column or group name."
        )
    return _costs_by_key(
        layout,
        list(zip(layout.integer_names or range(len(values)), values, strict=True)),
    )


def _refuse_text(items: list[tuple[Any, Any]]) -> None:
    """Blame the cell that turned a file's whole column of costs into text."""
    texts = [(key, str(value)) for key, value in items if isinstance(value, str)]
    if texts:
        key, value = min(texts, key=lambda item: bool(_NUMBER.fullmatch(item[1])))
        raise ValueError(
            f"costs holds text, not numbers: costs[{key!r}] is {value!r}. One such "
            "cell in a file makes its whole column text. Convert the costs to numbers."
        )


def _costs_by_key(layout: FeatureLayout, items: list[tuple[Any, Any]]) -> np.ndarray:
    _refuse_text(items)
    named = _named_groups(layout)
    finder = _ColumnFinder(layout, named)
    by_column = np.full(layout.n_columns, np.nan)
    for key, value in items:
        if isinstance(key, str) and key in named:
            columns = list(layout.groups[named[key]])
        else:
            columns = [finder.find(key, "costs")]
        if not np.isnan(by_column[columns]).all():
            raise ValueError(
                f"costs prices {key!r} twice. Price a group or its columns, not both."
            )
        by_column[columns] = 0.0
        by_column[columns[0]] = _amount(value, f"costs[{key!r}]")
    missing = list(compress(layout.column_labels, np.isnan(by_column)))
    if missing:
        raise ValueError(
            f"costs has no entry for {missing}. Give each column or group a cost; "
            "use 0 for free ones."
        )
    return np.array([math.fsum(by_column[list(group)]) for group in layout.groups])


def _shared_costs(layout: FeatureLayout, shared_costs: Any) -> tuple[SharedCost, ...]:
    if shared_costs is None:
        return ()
    expected = "a dict such as {'blood draw': (2.1, ['TSH', 'T3'])}"
    if not isinstance(shared_costs, Mapping):
        raise reject("shared_costs", shared_costs, expected)
    resolved = []
    for name, entry in shared_costs.items():
        if not isinstance(entry, tuple | list) or len(entry) != 2:
            raise reject("shared_costs", shared_costs, expected)
        argument = f"shared_costs[{name!r}]"
        groups = resolve_groups(layout, entry[1], argument)
        resolved.append(SharedCost(str(name), _amount(entry[0], argument), groups))
    return tuple(resolved)
