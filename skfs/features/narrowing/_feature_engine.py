"""feature-engine's steps, which work on the columns that they name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from .._clone import clone
from .._estimators import comes_from, is_a
from ._kept import Kept
from ._rules import Library

_CAPS = ("max_capping_dict", "min_capping_dict")
_LISTS = ("variables", "reference", "features_to_drop")
_MAPPINGS = ("imputer_dict", "binning_dict", *_CAPS)
# With fewer columns these would compute something else, so they need them all.
_COMBINING = ("MathFeatures", "DecisionTreeFeatures")
_COMPARING = (
    "DropCorrelatedFeatures",
    "DropDuplicateFeatures",
    "SmartCorrelatedSelection",
)
_FOR_NUMBERS = ("discretisation", "outliers", "scaling", "transformation")
_NUMBER_IMPUTERS = ("MeanMedianImputer", "EndTailImputer", "ArbitraryNumberImputer")
_WIDENING = (
    "OneHotEncoder",
    "StringSimilarityEncoder",
    "AddMissingIndicator",
    "DatetimeFeatures",
)
_KINDS = {**dict.fromkeys("iuf", "numbers"), "b": "flags", "M": "dates"}


def _moved(name: Any, kept: Kept, setting: str) -> Any:
    """feature-engine calls an array's columns x0, x1 and so on."""
    in_array = kept.mask is not None and kept.names is None
    if in_array and str(name).startswith("x") and name[1:].isdigit():
        position = kept.moved(int(name[1:]), setting)
        return None if position is None else f"x{position}"
    return None if name in kept.lost else name


def _named(value: Any, kept: Kept, setting: str) -> Any:
    names = [value] if np.isscalar(value) else value
    pairs = [(old, _moved(old, kept, setting)) for old in names]
    if isinstance(value, Mapping):
        return {new: value[old] for old, new in pairs if new is not None} or None
    return [new for _, new in pairs if new is not None] or None


def _is_in(step: Any, *modules: str) -> bool:
    return comes_from(step, *(f"feature_engine.{module}" for module in modules))


class FeatureEngine(Library):
    package = "feature_engine"
    rules: ClassVar = dict.fromkeys(_LISTS + _MAPPINGS, _named)

    def settings(self, step: Any) -> dict[str, Any]:
        if is_a(step, *_COMBINING):
            return {}
        # With no names it finds its columns by dtype, and fails if there are none.
        return super().settings(step) or ({"variables": None} if _finds(step) else {})

    def narrow(self, step: Any, kept: Kept) -> Any:
        if is_a(step, *_COMBINING) or not super().settings(step):
            return "passthrough" if _finds_none(step, kept) else step
        changes = self.changes(step, kept)
        needed = [changes[name] for name in changes if name not in _CAPS]
        least = 2 if is_a(step, *_COMPARING) else 1
        if not any(changes.values()) or any(len(v or ()) < least for v in needed):
            return "passthrough"  # no list is allowed to be empty
        return clone(step).set_params(**changes)

    def output(self, step: Any, kept: Kept) -> Kept:
        if is_a(step, *_WIDENING):
            return replace(kept.unplaced(), kinds=_kinds_after(step, kept))
        if _is_in(step, "imputation") or is_a(step, "RareLabelEncoder"):
            return kept
        if _is_in(step, "encoding", *_FOR_NUMBERS):
            return replace(kept.untyped(), kinds=_kinds_after(step, kept))
        return kept.unplaced()


def _kinds(kept: Kept) -> dict[str, str] | None:
    if kept.schema is None:
        return kept.kinds
    return {
        name: _KINDS.get(dtype.kind, "categories")
        for name, dtype in kept.schema.dtypes.items()
    }


def _kinds_after(step: Any, kept: Kept) -> dict[str, str] | None:
    """Give the kinds once a step has turned its columns into numbers, or into bins."""
    kinds = _kinds(kept)
    if kinds is None or not (_finds(step) and getattr(step, "drop_original", True)):
        return None
    names = getattr(step, "variables", None) or [
        n for n in kinds if kinds[n] == _finds(step)
    ]
    bins = getattr(step, "return_object", 0) or getattr(step, "return_boundaries", 0)
    return kinds | dict.fromkeys(np.ravel(names), "categories" if bins else "numbers")


def _finds(step: Any) -> str | None:
    """Say what the step looks for when it is given no names."""
    if _is_in(step, "encoding") or is_a(step, "CategoricalImputer"):
        return None if getattr(step, "ignore_format", False) else "categories"
    if is_a(step, *_COMPARING):
        return "two columns"
    if is_a(step, "DatetimeFeatures"):
        return "dates"
    if _is_in(step, *_FOR_NUMBERS) or is_a(step, *_NUMBER_IMPUTERS):
        return "numbers"
    return None


def _finds_none(step: Any, kept: Kept) -> bool:
    if _finds(step) == "two columns":
        return kept.mask is not None and kept.mask.sum() < 2
    kinds = _kinds(kept) or {}
    found = {name for name, kind in kinds.items() if kind == _finds(step)}
    return bool(found) and found <= kept.lost
