"""Failed fits that a search must not pass over.

A candidate that fails is skipped. If all those without some column fail, skipping them
would force that column into the answer, so a few more fits look for that case.
"""

import re
from typing import Any

import numpy as np

from ..._interrupts import raise_if_interrupted
from ...features import (
    NarrowingError,
    cannot_narrow,
    is_a,
    nested_estimators,
    sklearn_name,
)
from ._engine import RefitEngine, fit_and_score

# How libraries say that a subset held nothing to learn from, which any column mends.
_NOTHING_LEFT = re.compile(
    r"0 feature\(s\)|constant or ignored|No feature in X meets|at least one array"
    r"|All estimators are dropped|num_features?\(?\)?\)? > \(?0"
)
_MOST_WAITING = 100  # failures kept until enough has worked to judge them
_MOST_NAMED = 5  # each further column to name takes more fits


def is_fatal(error: Exception) -> bool:
    """Tell whether an error lies in the estimator's settings, and not in the subset."""
    return is_a(error, "NarrowingError", "InvalidParameterError")


class RequiredColumns:
    """Watches the fits of one search for columns that none can do without.

    Sets of groups are boolean masks. A suspect is a group that every fit so far that
    worked has held.
    """

    def __init__(self, engine: RefitEngine) -> None:
        self._engine = engine
        self._layout = layout = engine.problem.layout
        self._owner = layout.group_of_column()
        self._suspects = np.ones(layout.n_groups, dtype=bool)
        self._suspects[list(layout.fixed)] = False
        self._worked = np.zeros(layout.n_groups, dtype=bool)
        self._fewest = layout.n_groups  # groups in a fit that worked
        self._failures: dict[bytes, tuple[np.ndarray, int, str]] = {}
        self._good_split: dict[bytes, int | None] = {}

    def note(self, columns: np.ndarray, split: int, failure: str | None) -> None:
        """Take in the outcome of one fit."""
        if not self._suspects.any():
            return
        held = np.zeros_like(self._worked)
        held[self._owner[columns]] = True
        if failure is None:
            self._suspects &= held
            self._worked |= held
            self._fewest = min(self._fewest, int(held.sum()))
        elif not _NOTHING_LEFT.search(failure):
            self._failures.setdefault(held.tobytes(), (held, split, failure))

    def check(self) -> None:
        """Raise if the latest failures come from the lack of some column."""
        failures, self._failures = self._failures, {}
        for held, split, message in failures.values():
            if not (self._suspects & ~held).any():
                continue
            # Some other column may fail every fit, that of all columns too.
            base = np.ones_like(held)
            if self._split_for(base, split) is None:
                base = self._worked.copy()
                if (held & ~base).any() or base.sum() <= self._fewest:
                    if len(self._failures) < _MOST_WAITING:
                        self._failures[held.tobytes()] = held, split, message
                    continue
            if (good := self._split_for(base, split)) is not None:
                suspects = np.flatnonzero(self._suspects & base & ~held)
                if needed := self._needed(base, suspects, good):
                    others = np.flatnonzero(self._suspects & held)
                    needed += self._needed(base, others, good)
                    raise self._error(sorted(needed), message)

    def repeat(self, columns: np.ndarray, split: int) -> None:
        """Repeat a failed fit here to raise its error, when every candidate failed."""
        try:
            fit_and_score(self._engine, columns, split)
        except Exception as error:
            if self._split_for(np.ones_like(self._worked), split) is None:
                raise
            raise cannot_narrow(
                "Every candidate subset failed, though all of X can be fitted. The "
                f"last had the columns {self._labels(np.unique(self._owner[columns]))} "
                f"and gave {type(error).__name__}: {str(error).rstrip('.')}."
                f"{self._sized_settings()}"
            ) from error

    def _works(self, groups: np.ndarray, split: int, scored: bool = True) -> bool:
        columns = np.flatnonzero(groups[self._owner])
        try:
            model, X, y = self._engine.fit(columns, split)
            if scored or not hasattr(model, "predict"):
                self._engine.score_fitted(model, X, y, split)
            else:
                model.predict(X)
        except Exception as error:
            raise_if_interrupted(error)
            if is_fatal(error):
                raise
            return False
        self.note(columns, split, None)
        return True

    def _split_for(self, groups: np.ndarray, split: int) -> int | None:
        """Give a split on which these groups can be fitted, trying only once."""
        key = groups.tobytes()
        if key not in self._good_split:
            self._good_split[key] = split if self._works(groups, split) else None
        return self._good_split[key]

    def _needed(self, base: np.ndarray, suspects: np.ndarray, split: int) -> list[int]:
        """Find the suspects that ``base`` fails without, by halving."""
        # A metric reads no column. It may refuse predictions, as a deviance does.
        scoring = self._engine.problem.scoring
        is_metric = isinstance(scoring, str) or sklearn_name(scoring) is not None
        needed: list[int] = []
        pending = [suspects] if len(suspects) else []
        while pending and len(needed) < _MOST_NAMED:
            part, rest = pending.pop(), base.copy()
            rest[part] = False
            if self._works(rest, split, scored=not is_metric):
                continue
            if len(part) == 1:
                needed.append(int(part[0]))
            else:
                pending += reversed(np.array_split(part, 2))
        return needed

    def _error(self, needed: list[int], message: str) -> NarrowingError:
        name = type(self._engine.problem.estimator).__name__
        more = ", and perhaps others" if len(needed) >= _MOST_NAMED else ""
        return cannot_narrow(
            f"{name} cannot be fitted and scored without the columns "
            f"{self._labels(needed)}{more}, so they would be selected whatever their "
            f"worth. A subset gave {message.rstrip('.')}.{self._sized_settings()}"
        )

    def _labels(self, groups: Any) -> list[Any]:
        return [self._layout.labels[group] for group in groups]

    def _sized_settings(self) -> str:
        """Name the settings that look as if they were written for all columns."""
        problem, n_columns = self._engine.problem, self._layout.n_columns
        settings = dict(problem.fit_params)
        for step in nested_estimators(problem.estimator):
            for name, value in step.get_params(deep=False).items():
                settings[f"{name} of {type(step).__name__}"] = value
        names = [name for name, v in settings.items() if n_columns in _sizes(v)]
        text = f" There is an entry for each of X's {n_columns} columns in "
        return text + " and ".join(names) + "." if names else ""


def _sizes(value: Any) -> tuple[int, ...]:
    if isinstance(value, list | tuple | dict):
        is_steps = any(isinstance(item, tuple) for item in value)
        return () if is_steps else (len(value),)
    return tuple(getattr(value, "shape", ()))
