"""feature-engine's steps, which work on the columns that they name."""

from collections.abc import Mapping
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
_WIDENING = ("OneHotEncoder", "StringSimilarityEncoder", "AddMissingIndicator")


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
            return kept.unplaced()
        if _is_in(step, "imputation") or is_a(step, "RareLabelEncoder"):
            return kept
        same = _is_in(step, "encoding", *_FOR_NUMBERS)
        return kept.untyped() if same else kept.unplaced()


def _finds(step: Any) -> str | None:
    """Say what the step looks for when it is given no names."""
    if _is_in(step, "encoding") or is_a(step, "CategoricalImputer"):
        return None if getattr(step, "ignore_format", False) else "categories"
    if is_a(step, *_COMPARING):
        return "two columns"
    if _is_in(step, *_FOR_NUMBERS) or is_a(step, *_NUMBER_IMPUTERS):
        return "numbers"
    return None


def _finds_none(step: Any, kept: Kept) -> bool:
    if _finds(step) == "two columns":
        return kept.mask is not None and kept.mask.sum() < 2
    if kept.schema is None or _finds(step) is None:
        return False
    left = kept.schema.loc[:, kept.mask]
    if _finds(step) == "numbers":
        return left.select_dtypes("number").columns.empty
    return left.select_dtypes(exclude=["number", "bool", "datetime"]).columns.empty
