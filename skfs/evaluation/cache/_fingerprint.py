"""A digest of everything that a stored score depends on, the user's code included."""

import hashlib
import io
import pickle
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np

from ...features import is_frame
from .._problem import Problem
from ._code import describe_own_code, functions, inputs, is_own
from ._released import narrows_as_released, released_form, released_name

_NARROWING_VERSION = 2  # raise it when a subset would get another estimator


def problem_fingerprint(problem: Problem) -> str:
    """Digest the data, the estimator, the scoring and the metadata."""
    recipe: tuple[Any, ...] = (
        problem.estimator,
        problem.scoring,
        problem.fit_params,
        problem.score_params,
    )
    if not narrows_as_released(problem):
        recipe += (_NARROWING_VERSION, problem.narrow)
    try:
        own: list[Any] = []
        digest = _digest(recipe, set(), own)
        if own:
            parts = (_digest(part, set(), []) for part in describe_own_code(own))
            digest += "".join(sorted(parts))
        return joblib.hash((problem.X, problem.y, digest), "sha1")
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(
            "memory= needs an estimator and a scoring that can be pickled, to tell "
            f"when stored scores apply, but: {error}. Use memory=None."
        ) from error


def _digest(value: Any, open_code: set[int], own: list[Any]) -> str:
    buffer = io.BytesIO()
    _Describer(buffer, open_code, own).dump(value)
    return hashlib.sha256(buffer.getvalue()).hexdigest()


class _Describer(pickle.Pickler):
    """Pickles by content where pickle goes by name, by identity or by hash order.

    The user's own modules, classes and functions that it meets are added to ``own``.
    """

    def __init__(self, buffer: io.BytesIO, open_code: set[int], own: list[Any]) -> None:
        super().__init__(buffer, protocol=5)
        self.fast = True  # no memo, so equal values give equal bytes
        self.open_code = open_code
        self.own = own

    def reducer_override(self, obj: Any) -> Any:
        return released_form(obj) if released_name(type(obj)) else NotImplemented

    def persistent_id(self, obj: Any) -> str | None:
        if is_own(obj):
            self.own.append(obj)
        if isinstance(obj, np.ndarray) or (not isinstance(obj, type) and is_frame(obj)):
            return joblib.hash(obj, "sha1")
        if isinstance(obj, set | frozenset):
            return "".join(sorted(map(self._digest, obj)))
        if isinstance(obj, ModuleType):
            return obj.__name__
        if isinstance(obj, CodeType):
            return self._digest((obj.co_code, obj.co_consts, obj.co_names))
        if isinstance(obj, type | FunctionType):
            return released_name(obj) or self._describe_code(obj)
        if callable(obj) and is_own(inner := getattr(obj, "__wrapped__", None)):
            return self.persistent_id(inner)  # it is cached, or compiled
        return None

    def _digest(self, value: Any, *opened: int) -> str:
        return _digest(value, self.open_code.union(opened), self.own)

    def _describe_code(self, obj: type | FunctionType) -> str:
        name = f"{obj.__module__}.{obj.__qualname__}"
        package = str(obj.__module__).partition(".")[0]
        version = getattr(sys.modules.get(package), "__version__", None)
        # The user's own code with a version goes by name here too; `own` has the rest.
        released = version is not None or package in sys.stdlib_module_names
        made_at_run_time = "<" in name or hasattr(obj, "__wrapped__")
        if id(obj) in self.open_code or (released and not made_at_run_time):
            return f"{name} {version}"
        if isinstance(obj, type):
            parts = [obj.__bases__, *_methods(obj)]
        elif released and hasattr(obj, "__wrapped__"):
            parts = [version, obj.__wrapped__]
        else:
            parts = [obj.__code__, obj.__defaults__, obj.__kwdefaults__, inputs(obj)]
        return name + self._digest(parts, id(obj))


def _methods(kind: type) -> list[Any]:
    """List a class's code. Its settings are parameters, and are pickled as such."""
    parts: list[Any] = []
    for method in functions(member for _, member in sorted(vars(kind).items())):
        helpers = [v for v in inputs(method).values() if isinstance(v, FunctionType)]
        parts += [method.__code__, method.__defaults__, helpers]
    return parts
