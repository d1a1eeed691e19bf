"""XGBoost's settings."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ._kept import Kept
from ._rules import EARLIER_MODEL, Library, column_groups, entries, first_entries


def _monotone(value: Any, kept: Kept, setting: str) -> Any:
    """A mapping by name; or a tuple, perhaps as text, that may stop short."""
    if isinstance(value, Mapping):
        return entries(value, kept, setting)
    if isinstance(value, str):
        value = [int(sign) for sign in re.findall(r"-?\d+", value)]
        return f"({','.join(map(str, first_entries(value, kept, setting)))})"
    return tuple(first_entries(value, kept, setting))


def _interactions(value: Any, kept: Kept, setting: str) -> Any:
    """Lists of names, or of positions as JSON.

    With no group left it stays set: a column in no group interacts with no other.
    """
    as_text = isinstance(value, str)
    if as_text and not value:
        return value
    groups = column_groups(json.loads(value) if as_text else value, kept, setting)
    return json.dumps(groups) if as_text or kept.flags else groups


def _weights(value: Any, kept: Kept, setting: str) -> Any:
    return entries(np.asarray(value), kept, setting, neutral=np.mean(value))


class XGBoost(Library):
    package = "xgboost"
    rules: ClassVar = {
        "monotone_constraints": _monotone,
        "interaction_constraints": _interactions,
        "feature_types": partial(entries, neutral="q"),
        "feature_weights": _weights,
    }
    fit_rules: ClassVar = {"feature_weights": _weights, "xgb_model": EARLIER_MODEL}

    def categories(self, step: Any) -> list[Any]:
        kinds = self.settings(step).get("feature_types", ())
        return [at for at, kind in enumerate(kinds) if kind == "c"]
