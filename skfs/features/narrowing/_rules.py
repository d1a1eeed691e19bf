"""The forms that settings take in any library, and what a library has to tell."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from .._clone import clone
from .._estimators import comes_from
from ._kept import Kept, cannot_narrow

# From a value, what is kept and the setting's name for messages, to the new value.
Rule = Callable[[Any, Kept, str], Any]


def entries(value: Any, kept: Kept, setting: str, *, neutral: Any = None) -> Any:
    """One entry for each column, or a mapping from names to entries.

    An appended column gets ``neutral``.
    """
    if isinstance(value, Mapping):
        return {name: entry for name, entry in value.items() if name not in kept.lost}
    mask = kept.required_mask(setting)
    if len(value) != len(mask):
        raise cannot_narrow(
            f"{setting} has {len(value)} entries for {len(mask)} columns. Write the "
            "estimator for all columns of X; it is narrowed to each subset."
        )
    if kept.flags and neutral is None:
        raise cannot_narrow(f"{setting} has no entries for the appended flag columns.")
    extra = [neutral] * len(kept.flags)
    if isinstance(value, np.ndarray):
        return np.append(value[mask], extra, axis=0) if extra else value[mask]
    left = [entry for entry, keep in zip(value, mask, strict=True) if keep] + extra
    return tuple(left) if isinstance(value, tuple) else left


def first_entries(value: Any, kept: Kept, setting: str) -> list[Any]:
    """Entries for the first columns, the others having the library's default."""
    mask = kept.leading
    if mask is None or len(mask) < len(value):
        mask = kept.required_mask(setting)
    return entries(list(value), Kept.of(mask[: len(value)], None), setting)


def listed_columns(value: Any, kept: Kept, setting: str) -> Any:
    """Names or positions, which may be mixed. A tuple stays one."""
    moved = (kept.moved(column, setting) for column in value)
    left = [column for column in moved if column is not None]
    return tuple(left) if isinstance(value, tuple) else left


def column_groups(value: Any, kept: Kept, setting: str) -> list[list[Any]]:
    """Groups of columns that may interact. A flag joins those of its columns."""
    if kept.flags:
        width = int(kept.required_mask(setting).sum())
        value = [kept.positions(list(group), setting).tolist() for group in value]
    groups = []
    for group in value:
        left = listed_columns(list(group), kept, setting)
        left += [
            width + at
            for at, sources in enumerate(kept.flags)
            if not sources or set(sources) & set(group)
        ]
        groups.append(left)
    return [group for group in groups if group]


def square(value: Any, kept: Kept, setting: str) -> np.ndarray:
    """One entry for each column, or a matrix with a row and a column for each."""
    matrix = np.asarray(value, dtype=np.float64)
    if matrix.ndim == 1:
        return entries(matrix, kept, setting, neutral=1.0)
    without_flags = replace(kept, flags=())
    left = entries(entries(matrix, without_flags, setting).T, without_flags, setting).T
    whole = np.eye(len(left) + len(kept.flags))
    whole[: len(left), : len(left)] = left
    return whole


def refuse(reason: str) -> Rule:
    """Make the rule for something that holds columns, but cannot be rewritten."""

    def rule(value: Any, kept: Kept, setting: str) -> Any:
        if kept.mask is None or not kept.mask.all():
            raise cannot_narrow(
                f"{setting} {reason}, so it cannot be fitted to a subset of X."
            )
        return value

    return rule


EARLIER_MODEL = refuse("continues a model that was trained on all the columns")


class Library:
    """What one library's estimators hold about columns."""

    package: ClassVar[str]
    rules: ClassVar[Mapping[str, Rule]] = {}
    fit_rules: ClassVar[Mapping[str, Rule]] = {}

    def owns(self, step: Any) -> bool:
        """Tell whether the step is this library's."""
        return comes_from(step, self.package)

    def settings(self, step: Any) -> dict[str, Any]:
        """Give the step's own settings that point at columns."""
        return {
            name: value
            for name, value in step.get_params(deep=False).items()
            if name in self.rules and value is not None
        }

    def changes(self, step: Any, kept: Kept) -> dict[str, Any]:
        """Give new values for those settings."""
        return {
            name: self.rules[name](value, kept, f"{name} of {type(step).__name__}")
            for name, value in self.settings(step).items()
        }

    def narrow(self, step: Any, kept: Kept) -> Any:
        """Give the step for the columns that are kept; a copy if it differs."""
        changes = self.changes(step, kept)
        return clone(step).set_params(**changes) if changes else step

    def output(self, step: Any, kept: Kept) -> Kept | None:
        """Say what is kept of the step's output; None if any subset gives the same."""
        return kept.unplaced()

    def categories(self, step: Any) -> list[Any]:
        """List the names or positions that settings declare as categories or text."""
        return []
