"""A digest of everything that a stored score depends on, the user's code included."""

import dis
import hashlib
import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np

from ..._origins import is_installed
from ...features import is_frame
from .._problem import Problem
from ._released import narrows_as_released, released_form, released_name
from ._sources import source_digest

_STORES = ("STORE_ATTR", "STORE_GLOBAL")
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
        return joblib.hash((problem.X, problem.y, _digest(recipe, set())), "sha1")
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(
            "memory= needs an estimator and a scoring that can be pickled, to tell "
            f"when stored scores apply, but: {error}. Use memory=None."
        ) from error


def _digest(value: Any, open_code: set[int]) -> str:
    buffer = io.BytesIO()
    _Describer(buffer, open_code).dump(value)
    return hashlib.sha256(buffer.getvalue()).hexdigest()


class _Describer(pickle.Pickler):
    """Pickles by content where pickle goes by name, by identity or by hash order."""

    def __init__(self, buffer: io.BytesIO, open_code: set[int]) -> None:
        super().__init__(buffer, protocol=5)
        self.fast = True  # no memo, so equal values give equal bytes
        self.open_code = open_code

    def reducer_override(self, obj: Any) -> Any:
        return released_form(obj) if released_name(type(obj)) else NotImplemented

    def persistent_id(self, obj: Any) -> str | None:
        if isinstance(obj, np.ndarray) or (not isinstance(obj, type) and is_frame(obj)):
            return joblib.hash(obj, "sha1")
        if isinstance(obj, set | frozenset):
            return "".join(sorted(_digest(item, self.open_code) for item in obj))
        if isinstance(obj, ModuleType):
            return obj.__name__ + ("" if is_installed(obj.__name__) else self._own(obj))
        if isinstance(obj, CodeType):
            return _digest((obj.co_code, obj.co_consts, obj.co_names), self.open_code)
        if isinstance(obj, type | FunctionType):
            return released_name(obj) or self._describe_code(obj)
        inner = getattr(obj, "__wrapped__", None) if callable(obj) else None
        if isinstance(inner, FunctionType) and not is_installed(str(inner.__module__)):
            return self._describe_code(inner)  # it is cached, or compiled
        return None

    def _describe_code(self, obj: type | FunctionType) -> str:
        name = f"{obj.__module__}.{obj.__qualname__}"
        package = str(obj.__module__).partition(".")[0]
        version = getattr(sys.modules.get(package), "__version__", None)
        installed = is_installed(str(obj.__module__))
        released = installed and (
            version is not None or package in sys.stdlib_module_names
        )
        made_at_run_time = "<" in name or hasattr(obj, "__wrapped__")
        if id(obj) in self.open_code or (released and not made_at_run_time):
            return f"{name} {version}"
        if isinstance(obj, type):
            parts = [obj.__bases__, *_methods(obj)]
        elif released and hasattr(obj, "__wrapped__"):
            parts = [version, obj.__wrapped__]
        else:
            parts = [obj.__code__, obj.__defaults__, obj.__kwdefaults__, _inputs(obj)]
        own = "" if installed else self._own(obj)
        return name + _digest(parts, self.open_code | {id(obj)}) + own

    def _own(self, obj: type | FunctionType | ModuleType) -> str:
        """Describe the user's own code by its source files, and by what is loaded.

        The two differ in a notebook, and after an edit to a file already imported.
        """
        if id(obj) in self.open_code:
            return ""
        members = {"": obj} if isinstance(obj, FunctionType) else dict(vars(obj))
        functions = _functions(members.values())
        module = obj.__name__ if isinstance(obj, ModuleType) else str(obj.__module__)
        files = [getattr(sys.modules.get(module), "__file__", None)]
        functions = [f for f in functions if not is_installed(str(f.__module__))]
        files += [f.__globals__.get("__file__") for f in functions]
        steps = [step for f in functions for step in _instructions(f.__code__)]
        imported = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
        source = source_digest(files, [module, *imported])

        if isinstance(obj, type):
            for function in functions:
                members |= {f"global {k}": v for k, v in _inputs(function).items()}
        # What the code itself sets, or may append to, is state and not a setting.
        state = {step.argval for step in steps if step.opname in _STORES}
        loaded = {
            name: value
            for name, value in sorted(members.items())
            if not name.startswith("__")
            and name not in state
            and (_is_data(value, mutable=not source) or _is_own_scope(value))
        }
        code = [function.__code__ for function in functions]
        return _digest((source, code, loaded), self.open_code | {id(obj)})


def _functions(members: Iterable[Any]) -> list[FunctionType]:
    """Pick the functions, methods and property getters among some members."""
    found = (
        member.fget
        if isinstance(member, property)
        else member.__func__
        if isinstance(member, staticmethod | classmethod)
        else member
        for member in members
    )
    return [member for member in found if isinstance(member, FunctionType)]


def _methods(kind: type) -> list[Any]:
    """List a class's code. Its settings are parameters, and are pickled as such."""
    parts: list[Any] = []
    for method in _functions(member for _, member in sorted(vars(kind).items())):
        inputs = _inputs(method).values()
        helpers = [value for value in inputs if isinstance(value, FunctionType)]
        parts += [method.__code__, method.__defaults__, helpers]
    return parts


def _is_data(value: Any, *, mutable: bool) -> bool:
    """Tell whether a value is plain data, which can always be pickled."""
    if isinstance(value, tuple | frozenset) or (mutable and type(value) in (list, set)):
        return all(_is_data(item, mutable=mutable) for item in value)
    if mutable and type(value) is dict:
        return _is_data(tuple(value.items()), mutable=True)
    return value is None or isinstance(value, Number | str | bytes | np.ndarray)


def _is_own_scope(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return not is_installed(value.__name__)
    return isinstance(value, type) and not is_installed(str(value.__module__))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for const in reversed(code.co_consts):
        if isinstance(const, CodeType):
            yield from _instructions(const)


def _inputs(function: FunctionType) -> dict[str, Any]:
    """Give the enclosed and global values that a function reads and never sets."""
    code = function.__code__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    values = {name: cell.cell_contents for name, cell in cells}
    assigned = set()
    for step in _instructions(code):
        if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__:
            values[step.argval] = function.__globals__[step.argval]
        elif step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
            assigned.add(step.argval)
    return {name: value for name, value in values.items() if name not in assigned}
