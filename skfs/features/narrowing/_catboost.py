"""CatBoost's settings. In most of them, text made of digits is a position."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from ._kept import Kept, cannot_narrow
from ._rules import EARLIER_MODEL, Library, first_entries, listed_columns, refuse

_TYPED = ("cat_features", "text_features", "embedding_features")


def _are_positions(columns: Any) -> bool:
    return all(str(column).isdigit() for column in columns)


def _moved(columns: list[Any], kept: Kept, setting: str) -> list[Any]:
    """Give each column as it is in the subset, or None."""
    if _are_positions(columns):
        return [kept.moved(int(column), setting) for column in columns]
    moved = [kept.moved(str(column), setting) for column in columns]
    left = [name for name in moved if name is not None]
    if left and _are_positions(left):  # those names would now pass for positions
        return _moved(kept.positions(columns, setting).tolist(), kept, setting)
    return moved


def _per_feature(value: Any, kept: Kept, setting: str) -> Any:
    """A list that may stop short, or a mapping; as text, "(1,0)" or "0:1,3:-1"."""
    if isinstance(value, str) and value.startswith("("):
        value = [_number(part) for part in value.strip("()").split(",") if part]
    elif isinstance(value, str):
        parts = (part.rpartition(":") for part in value.split(",") if part)
        value = {column: _number(entry) for column, _, entry in parts}
    if not isinstance(value, Mapping):
        return first_entries(value, kept, setting)
    pairs = zip(_moved(list(value), kept, setting), value.values(), strict=True)
    return {column: entry for column, entry in pairs if column is not None}


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _ignored(value: Any, kept: Kept, setting: str) -> Any:
    """Positions, names, or ranges of either, such as "2-5"."""
    if all(re.fullmatch(r"\d+(-\d+)?", str(item)) for item in value):
        ends = ([int(end) for end in str(item).split("-")] for item in value)
        columns: list[Any] = [at for end in ends for at in range(end[0], end[-1] + 1)]
        if kept.mask is not None:  # CatBoost passes over positions that X lacks
            columns = [at for at in columns if at < len(kept.mask)]
    else:
        columns = [name for item in value for name in _names(item, kept, setting)]
    return [column for column in _moved(columns, kept, setting) if column is not None]


def _names(item: str, kept: Kept, setting: str) -> list[str]:
    if kept.names is None or item in kept.names or "-" not in item:
        return [item]
    first, _, last = item.partition("-")
    return [kept.names[at] for at in kept.positions(slice(first, last), setting)]


def _descriptions(value: Any, kept: Kept, setting: str) -> Any:
    """Texts that each begin with a position, such as "2:border_count=32"."""
    parts = [
        text.split(":", 1) for text in ([value] if isinstance(value, str) else value)
    ]
    moved = _moved([part[0] for part in parts], kept, setting)
    return [
        ":".join([str(column), *part[1:]])
        for column, part in zip(moved, parts, strict=True)
        if column is not None
    ]


def _text_processing(value: Any, kept: Kept, setting: str) -> Any:
    if set(value.get("feature_processing", ())) - {"default"}:
        raise cannot_narrow(
            f"{setting} has entries for single columns in its feature_processing, so "
            "it cannot be fitted to a subset of X. Use the entry 'default' alone."
        )
    return value


_IN_A_FILE = refuse("is a file that points at columns by position")


class CatBoost(Library):
    package = "catboost"
    rules: ClassVar = {
        **dict.fromkeys(_TYPED, listed_columns),
        "monotone_constraints": _per_feature,
        "feature_weights": _per_feature,
        "first_feature_use_penalties": _per_feature,
        "per_object_feature_penalties": _per_feature,
        "ignored_features": _ignored,
        "fixed_binary_splits": listed_columns,
        "per_float_feature_quantization": _descriptions,
        "per_feature_ctr": _descriptions,
        "text_processing": _text_processing,
        "input_borders": _IN_A_FILE,
    }
    fit_rules: ClassVar = {
        **dict.fromkeys(_TYPED, listed_columns),
        "column_description": _IN_A_FILE,
        "init_model": EARLIER_MODEL,
    }

    def categories(self, step: Any) -> list[Any]:
        settings = self.settings(step)
        return [*settings.get("cat_features", ()), *settings.get("text_features", ())]
