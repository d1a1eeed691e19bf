"""LightGBM's settings, under all their aliases. Any list may be written as text."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ._kept import Kept, cannot_narrow
from ._rules import (
    EARLIER_MODEL,
    Library,
    Rule,
    column_groups,
    entries,
    listed_columns,
)

_CATEGORICAL = (
    "categorical_feature",
    "categorical_features",
    "categorical_column",
    "cat_feature",
    "cat_column",
)
_MONOTONE = ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc")
_GAIN_FACTORS = ("feature_contri", "feature_contrib", "feature_penalty", "fc", "fp")
_FILES = (
    "forcedbins_filename",
    "forcedsplits_filename",
    "forced_splits_filename",
    "forced_splits_file",
    "forced_splits",
    "fs",
)
_BY_NAME = "name:"


def _items(value: Any) -> list[Any]:
    """Read ``"0,1"`` as LightGBM does; a lone number is a list of one."""
    if isinstance(value, str):
        value = [part for part in re.split(r"[\s,\[\]()]+", value) if part]
    items = list(value) if np.iterable(value) else [value]
    return [_number(item) if isinstance(item, str) else item for item in items]


def _number(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _entries(value: Any, kept: Kept, setting: str, neutral: float) -> Any:
    items = _items(value)
    return entries(items, kept, setting, neutral=neutral) if items else value


def _categorical_columns(value: Any) -> list[Any]:
    if isinstance(value, str) and value.startswith(_BY_NAME):
        return value.removeprefix(_BY_NAME).split(",")
    return _items(value)


def _categorical(value: Any, kept: Kept, setting: str) -> Any:
    if isinstance(value, str) and value == "auto":
        return value
    left = listed_columns(_categorical_columns(value), kept, setting)
    if left and isinstance(value, str) and value.startswith(_BY_NAME):
        return _BY_NAME + ",".join(left)
    return left or None


def _groups(value: Any) -> list[list[Any]]:
    if isinstance(value, str):
        value = re.findall(r"\[([^\[\]]*)\]", value)
    return [group for group in map(_items, value) if group]


def _interactions(value: Any, kept: Kept, setting: str) -> Any:
    groups = _groups(value)
    if any(isinstance(column, str) for group in groups for column in group):
        raise cannot_narrow(
            f"{setting} is {value!r}, but LightGBM reads every name there as column 0. "
            "Give positions."
        )
    return column_groups(groups, kept, setting) or None


def _file(value: Any, kept: Kept, setting: str) -> Any:
    """A JSON file, which holds only while its columns stay where they are."""
    if not str(value):
        return value
    columns = sorted(set(_features_in(json.loads(Path(value).read_bytes()))))
    if listed_columns(columns, kept, setting) != columns:
        raise cannot_narrow(
            f"{setting} is a file that points at the columns {columns} by position, "
            "and they are not at those positions in every subset of X."
        )
    return value


def _features_in(node: Any) -> Iterator[int]:
    if isinstance(node, dict):
        if "feature" in node:
            yield node["feature"]
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _features_in(child)


def _fit_categorical(value: Any, kept: Kept, setting: str) -> Any:
    # It stays a list when empty, as None or "auto" would bring in the dtypes.
    return value if isinstance(value, str) else listed_columns(value, kept, setting)


def _fit_names(value: Any, kept: Kept, setting: str) -> Any:
    return value if isinstance(value, str) else entries(list(value), kept, setting)


def _under(names: tuple[str, ...], rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names, rule)


class LightGBM(Library):
    package = "lightgbm"
    rules: ClassVar = {
        **_under(_CATEGORICAL, _categorical),
        **_under(_MONOTONE, partial(_entries, neutral=0)),
        **_under(_GAIN_FACTORS, partial(_entries, neutral=1)),
        **_under(_FILES, _file),
        "interaction_constraints": _interactions,
        "max_bin_by_feature": partial(_entries, neutral=255),
        "cegb_penalty_feature_lazy": partial(_entries, neutral=0),
        "cegb_penalty_feature_coupled": partial(_entries, neutral=0),
    }
    fit_rules: ClassVar = {
        "categorical_feature": _fit_categorical,
        "feature_name": _fit_names,
        "init_model": EARLIER_MODEL,
    }

    def changes(self, step: Any, kept: Kept) -> dict[str, Any]:
        changes = super().changes(step, kept)
        name = "interaction_constraints"
        if changes.get(name, ()) is None and _groups(step.get_params()[name]):
            # A column in no group may not be used, yet with no groups all would be.
            width = kept.required_mask(f"{name} of {type(step).__name__}").sum()
            changes |= dict.fromkeys(changes.keys() & _GAIN_FACTORS)
            changes["feature_contri"] = [0] * width
        return changes

    def categories(self, step: Any) -> list[Any]:
        settings = self.settings(step)
        listed = (settings[name] for name in _CATEGORICAL if name in settings)
        return [c for key in listed for c in _categorical_columns(key) if c != "auto"]
