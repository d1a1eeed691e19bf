"""Steps of skrub and of other installed packages that list columns by name."""

from typing import Any, ClassVar

import numpy as np

from ..._origins import is_installed
from .._estimators import comes_from
from ._kept import Kept, is_by_name
from ._rules import Library
from ._sklearn import ScikitLearn


def _names(value: Any, kept: Kept, setting: str) -> Any:
    if comes_from(value, "skrub"):  # a selector, which may insist on its columns
        return value - sorted(kept.lost)
    return kept.narrow_key(value, setting) if is_by_name(value) else value


def _specific_transformers(value: Any, kept: Kept, setting: str) -> Any:
    pairs = [(step, kept.narrow_key(list(names), setting)) for step, names in value]
    return [(step, names) for step, names in pairs if names]


class Skrub(Library):
    package = "skrub"
    rules: ClassVar = {
        "cols": _names,
        "exclude_cols": _names,
        "specific_transformers": _specific_transformers,
    }

    def settings(self, step: Any) -> dict[str, Any]:
        if hasattr(step, "aux_table") or hasattr(step, "aux_tables"):
            return {}  # a joiner's cols are those of the other table
        return super().settings(step)


class OtherPackages(ScikitLearn):
    """As scikit-learn, and the names that other packages give to lists of columns.

    The user's own classes are left out: what their lists mean cannot be known.
    """

    _lists = ("cols", "columns", "variables")
    rules: ClassVar = {**ScikitLearn.rules, **dict.fromkeys(_lists, _names)}

    def settings(self, step: Any) -> dict[str, Any]:
        own = getattr(step, "__dict__", {})
        lists = {name: own[name] for name in self._lists if is_by_name(own.get(name))}
        categories = own.get("categorical_features")
        if np.iterable(categories) and not isinstance(categories, str):
            lists["categorical_features"] = categories
        if lists and is_installed(type(step).__module__):
            return super().settings(step) | lists
        return super().settings(step)
