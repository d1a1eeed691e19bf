"""Reading the code that is loaded: which globals it uses, and what it reaches."""

import dis
import sys
from collections.abc import Iterable, Iterator
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..._origins import is_installed
from ._sources import source_digest


def is_own(value: Any) -> bool:
    """Tell whether this is a module, class or function of the user's own."""
    is_code = isinstance(value, ModuleType | type | FunctionType)
    return is_code and not is_installed(_module_name(value))


def describe_own_code(roots: Iterable[Any]) -> list[Any]:
    """List the source, code and constants that the user's own objects can reach.

    Source files alone would miss a notebook's code, and would claim an edit that a
    running program has not loaded yet.
    """
    reached: dict[int, tuple[Any, dict[str, Any]]] = {}
    pending = list(roots)
    while pending:
        if id(scope := pending.pop()) not in reached:
            members = _members(scope)
            reached[id(scope)] = scope, members
            inner = [*members.values(), *functions(members.values())]
            pending += filter(is_own, inner)

    found = functions(scope for scope, _ in reached.values())
    steps = [step for one in found for step in _instructions(one.__code__)]
    modules = [_module_name(scope) for scope, _ in reached.values()]
    files = [getattr(sys.modules.get(name), "__file__", None) for name in modules]
    files += [one.__globals__.get("__file__") for one in found]
    modules += [step.argval for step in steps if step.opname == "IMPORT_NAME"]
    parts: list[Any] = [source_digest(files, modules), *(f.__code__ for f in found)]

    # What the code itself sets is state, not a setting. So may a list be, which
    # counts only where no file shows how it began.
    state = {s.argval for s in steps if s.opname in ("STORE_ATTR", "STORE_GLOBAL")}
    for scope, members in reached.values():
        in_file = hasattr(sys.modules.get(_module_name(scope)), "__file__")
        parts += [
            (scope.__name__, name, value)
            for name, value in members.items()
            if not name.startswith("__")
            and name not in state
            and _is_data(value, mutable=not in_file)
        ]
    return parts


def functions(members: Iterable[Any]) -> list[FunctionType]:
    """Pick the functions, methods and property getters among some members."""
    return [one for one in map(_unwrapped, members) if isinstance(one, FunctionType)]


def inputs(function: FunctionType) -> dict[str, Any]:
    """Give the enclosed and global values that a function reads and never sets."""
    code = function.__code__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    values = {name: cell.cell_contents for name, cell in cells} | _members(function)
    stores = ("STORE_GLOBAL", "STORE_DEREF")
    assigned = {step.argval for step in _instructions(code) if step.opname in stores}
    return {name: value for name, value in values.items() if name not in assigned}


def _module_name(scope: Any) -> str:
    return scope.__name__ if isinstance(scope, ModuleType) else str(scope.__module__)


def _members(scope: Any) -> dict[str, Any]:
    """Give what a module or a class holds, or the globals that a function reads."""
    if not isinstance(scope, FunctionType):
        return dict(vars(scope))
    return {
        step.argval: scope.__globals__[step.argval]
        for step in _instructions(scope.__code__)
        if step.opname == "LOAD_GLOBAL" and step.argval in scope.__globals__
    }


def _unwrapped(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for const in reversed(code.co_consts):
        if isinstance(const, CodeType):
            yield from _instructions(const)


def _is_data(value: Any, *, mutable: bool) -> bool:
    """Tell whether a value is plain data, which can always be pickled."""
    if type(value) in (tuple, frozenset) or (mutable and type(value) in (list, set)):
        return all(_is_data(item, mutable=mutable) for item in value)
    if mutable and type(value) is dict:
        return _is_data(tuple(value.items()), mutable=True)
    return value is None or isinstance(value, Number | str | bytes | np.ndarray)
