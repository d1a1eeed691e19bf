"""Noticing labels that are probably not what the user meant."""

import datetime
import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ..._warn import warn

# With more labels than this (postcodes, say), meeting a new one is ordinary.
FEW_LABELS = 50
# Text is taken for numbers if this share of its cells' distinct values are numbers.
# The rest may be marks for gaps, such as "?".
MOSTLY = 0.9


def is_number(value: Any) -> bool:
    is_duration = isinstance(value, np.timedelta64)  # which numpy calls an integer
    return isinstance(value, Real | Decimal | np.bool_) and not is_duration


def warn_of_numbers_as_text(labels: dict[Any, list[Any]]) -> None:
    """Name the columns whose ``labels`` spell numbers."""
    suspects = [
        name
        for name, levels in labels.items()
        if levels and np.mean([_spells_number(label) for label in levels]) >= MOSTLY
    ]
    if suspects:
        warn(
            f"The columns {suspects} hold numbers as text, and are read as labels "
            "with no order. If they are amounts, convert them to floats. If they are "
            "codes, give them a categorical dtype, which ends this warning."
        )


def check_new_labels(name: Any, known: list[Any], new: list[Any]) -> None:
    """Refuse labels of another type than those ``known``, and warn of other ones."""
    kinds = {_kind(label): label for label in known}
    for label in new:
        if kinds and _kind(label) not in kinds:
            kind, example = next(iter(kinds.items()))
            raise ValueError(
                f"Feature {name!r} held {kind} in fit, such as {_shown(example)}, but "
                f"now holds {_kind(label)}, such as {_shown(label)}. Convert the "
                "column to the type that it had in fit."
            )
    spellings = {_folded(label): label for label in known if isinstance(label, str)}
    for label in new:
        if isinstance(label, str) and _folded(label) in spellings:
            meant = spellings[_folded(label)]
            advice = f"If it means {str(meant)!r}, spell it so."
            return _warn_of_label(name, label, advice)
    if len(known) <= FEW_LABELS and _kind(new[0]) in ("text", "numbers"):
        examples = [_plain(label) for label in known[:5]]
        _warn_of_label(name, new[0], f"Its values in fit include {examples}.")
    return None


def _warn_of_label(name: Any, label: Any, advice: str) -> None:
    warn(
        f"Feature {name!r} has the value {_plain(label)!r}, which fit never saw. It "
        f"is paid for, and used as an unknown label. {advice}"
    )


def _kind(label: Any) -> str:
    if isinstance(label, str):
        return "text"
    if is_number(label):
        return "numbers"
    if isinstance(label, datetime.datetime | np.datetime64):
        return "dates with times"
    if isinstance(label, datetime.timedelta | np.timedelta64):
        return "durations"
    return f"{type(label).__name__} objects"


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _shown(label: Any) -> str:
    return f"{_plain(label)!r} ({type(_plain(label)).__name__})"


def _folded(text: str) -> str:
    return "".join(text.casefold().split())


def _spells_number(label: Any) -> bool:
    try:
        return math.isfinite(float(label))
    except (TypeError, ValueError):
        return False
