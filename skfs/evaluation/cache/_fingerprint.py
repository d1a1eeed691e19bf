"""A digest of everything that a stored score depends on, the user's code included."""

import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np

from ..._origins import is_installed
from ...features import is_frame
from .._problem import Problem
from ..criteria import criterion_as_released
from ._released import narrows_as_released, released_form, released_name
from ._sources import source_digest

_NARROWING_VERSION = 2  # raise it when a subset would get another estimator
_SCORING_VERSION = 2  # likewise, when the same fit would get another score
_UNPICKLABLE = (pickle.PicklingError, TypeError, ValueError, RecursionError)
# A recipe's digest after a fit, and what it was before the fit.
_DIGEST_BEFORE: dict[str, str] = {}


def problem_fingerprint(problem: Problem) -> str:
    """Digest the data, the estimator, the scoring and the metadata."""
    recipe = _Recipe(problem)
    digest = _DIGEST_BEFORE.get(recipe.digest, recipe.digest)
    if recipe.own_modules:
        digest += source_digest(recipe.own_files, recipe.own_modules)
    if problem.offset is not None or not criterion_as_released(problem):
        digest += f" scoring {_SCORING_VERSION}"
    return joblib.hash((problem.X, problem.y, digest), "sha1")


@contextmanager
def ignoring_own_changes(problem: Problem) -> Iterator[None]:
    """Let what the user's code changes as it runs, such as a counter, leave its key."""
    before = _Recipe(problem)
    try:
        yield
    finally:
        if before.own_modules:
            first = _DIGEST_BEFORE.get(before.digest, before.digest)
            _DIGEST_BEFORE[_Recipe(problem).digest] = first


class _Recipe:
    """Digests all that decides a score but the data. It notes the user's own code.

    A library's code counts by its name and version. Other code counts as it is
    loaded, with the values that it names: source files alone would miss a notebook,
    and would claim an edit that the running program has not loaded.
    """

    def __init__(self, problem: Problem) -> None:
        self.own_files: set[str | None] = set()
        self.own_modules: set[str] = set()
        self._described: dict[Any, str] = {}
        parts = (
            problem.estimator,
            problem.scoring,
            problem.fit_params,
            problem.score_params,
        )
        narrowing = (
            () if narrows_as_released(problem) else (_NARROWING_VERSION, problem.narrow)
        )
        try:
            self.digest = self._digest((*parts, *narrowing))
        except _UNPICKLABLE as error:
            raise ValueError(
                "memory= needs an estimator and a scoring that can be pickled, to tell "
                f"when stored scores apply, but: {error}. Use memory=None."
            ) from error

    def _digest(self, value: Any) -> str:
        buffer = io.BytesIO()
        pickler = _Pickler(buffer, protocol=5)
        pickler.fast = True  # no memo, so equal values give equal bytes
        pickler.recipe = self
        pickler.dump(value)
        return hashlib.sha256(buffer.getvalue()).hexdigest()

    def describe(self, obj: Any) -> str | None:
        """Give by content what pickle would give by name, identity or hash order."""
        if isinstance(obj, np.ndarray) or (not isinstance(obj, type) and is_frame(obj)):
            return joblib.hash(obj, "sha1")
        if isinstance(obj, set | frozenset):
            return "".join(sorted(map(self._digest, obj)))
        if isinstance(obj, ModuleType):
            self._note(obj.__name__)
            return obj.__name__
        if isinstance(obj, CodeType):
            return self._digest((obj.co_code, obj.co_consts, obj.co_names))
        if isinstance(obj, type | FunctionType):
            return released_name(obj) or self._describe_code(obj)
        if isinstance(obj, property):
            return self.describe(obj.fget)
        inner = getattr(obj, "__wrapped__", None)  # it is cached, compiled or static
        if isinstance(inner, FunctionType) and not is_installed(str(inner.__module__)):
            return self.describe(inner)
        return None

    def _note(self, module: str) -> bool:
        """Tell whether a module is the user's own, and if so note it."""
        if own := not is_installed(module):
            self.own_modules.add(module)
            self.own_files.add(getattr(sys.modules.get(module), "__file__", None))
        return own

    def _describe_code(self, obj: type | FunctionType) -> str:
        if obj in self._described:
            return self._described[obj]
        name, module = f"{obj.__module__}.{obj.__qualname__}", str(obj.__module__)
        package = module.partition(".")[0]
        version = getattr(sys.modules.get(package), "__version__", None)
        versioned = version is not None or package in sys.stdlib_module_names
        released = not self._note(module) and versioned
        if released and "<" not in name and not hasattr(obj, "__wrapped__"):
            return f"{name} {version}"
        self._described[obj] = name  # for code that names itself
        parts: list[Any]
        if isinstance(obj, type):
            parts = [obj.__bases__, self._digest_each(vars(obj))]
        elif released and hasattr(obj, "__wrapped__"):
            parts = [version, obj.__wrapped__]
        else:
            names = _names_in(obj.__code__)
            if not released:
                self.own_files.add(file := obj.__globals__.get("__file__"))
                if file is None:  # in a notebook, no source shows what it imports
                    self.own_modules |= names
            cells = [cell.cell_contents for cell in obj.__closure__ or ()]
            values = dict(zip(obj.__code__.co_freevars, cells, strict=True))
            values |= {
                name: obj.__globals__[name]
                for name in sorted(names & obj.__globals__.keys())
            }
            read = self._digest_each(_with_members(values, names))
            parts = [obj.__code__, obj.__defaults__, obj.__kwdefaults__, read]
        self._described[obj] = name + self._digest(parts)
        return self._described[obj]

    def _digest_each(self, values: Any) -> list[tuple[str, str]]:
        return [
            (name, self._digest_if_possible(value))
            for name, value in sorted(values.items())
            if callable(value) or not name.startswith("__")
        ]

    def _digest_if_possible(self, value: Any) -> str:
        with suppress(*_UNPICKLABLE):
            return self._digest(value)
        with suppress(*_UNPICKLABLE):
            return joblib.hash(value, "sha1")  # this can follow a cycle
        return type(value).__name__  # such as a lock or a connection


class _Pickler(pickle.Pickler):
    recipe: _Recipe

    def reducer_override(self, obj: Any) -> Any:
        return released_form(obj) if released_name(type(obj)) else NotImplemented

    def persistent_id(self, obj: Any) -> str | None:
        return self.recipe.describe(obj)


def _names_in(code: CodeType) -> set[str]:
    """Give the names of the globals, attributes and imports that code may use."""
    inner = (const for const in code.co_consts if isinstance(const, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _with_members(values: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """Add what ``names`` stand for in the user's own modules among ``values``."""
    pending, seen = list(values.values()), set()
    while pending:
        module = pending.pop()
        if (
            isinstance(module, ModuleType)
            and module not in seen
            and not is_installed(module.__name__)
        ):
            seen.add(module)
            for name in names & vars(module).keys():
                pending.append(vars(module)[name])
                values[f"{module.__name__}.{name}"] = pending[-1]
    return values
