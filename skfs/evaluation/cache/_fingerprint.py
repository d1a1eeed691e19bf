"""A digest of everything that a stored score depends on, the user's code included."""

import dis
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


def problem_fingerprint(problem: Problem) -> str:
    """Digest the data, the estimator, the scoring and the metadata."""
    recipe = (
        problem.estimator,
        problem.scoring,
        problem.fit_params,
        problem.score_params,
    )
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

    def persistent_id(self, obj: Any) -> str | None:
        if isinstance(obj, np.ndarray) or (not isinstance(obj, type) and is_frame(obj)):
            return joblib.hash(obj, "sha1")
        if isinstance(obj, set | frozenset):
            return "".join(sorted(_digest(item, self.open_code) for item in obj))
        if isinstance(obj, ModuleType):
            return obj.__name__
        if isinstance(obj, CodeType):
            return _digest((obj.co_code, obj.co_consts, obj.co_names), self.open_code)
        if isinstance(obj, type | FunctionType):
            return self._describe_code(obj)
        return None

    def _describe_code(self, obj: type | FunctionType) -> str:
        name = f"{obj.__module__}.{obj.__qualname__}"
        package = str(obj.__module__).partition(".")[0]
        version = getattr(sys.modules.get(package), "__version__", None)
        released = version is not None or package in sys.stdlib_module_names
        made_at_run_time = "<" in name or hasattr(obj, "__wrapped__")
        if id(obj) in self.open_code or (released and not made_at_run_time):
            return f"{name} {version}"
        if isinstance(obj, type):
            parts = [obj.__bases__, *_methods(obj)]
        elif released and hasattr(obj, "__wrapped__"):
            parts = [version, obj.__wrapped__]
        else:
            parts = [obj.__code__, obj.__defaults__, obj.__kwdefaults__, _inputs(obj)]
        return name + _digest(parts, self.open_code | {id(obj)})


def _methods(kind: type) -> list[Any]:
    """List a class's code. Its settings are parameters, and are pickled as such."""
    parts: list[Any] = []
    for _, member in sorted(vars(kind).items()):
        member = getattr(member, "__func__", getattr(member, "fget", member))
        if isinstance(member, FunctionType):
            inputs = _inputs(member).values()
            helpers = [value for value in inputs if isinstance(value, FunctionType)]
            parts += [member.__code__, member.__defaults__, helpers]
    return parts


def _inputs(function: FunctionType) -> dict[str, Any]:
    """Give the enclosed and global values that a function reads and never sets."""
    code = function.__code__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    values = {name: cell.cell_contents for name, cell in cells}
    assigned = set()
    pending = [code]
    while pending:
        code = pending.pop()
        pending += [const for const in code.co_consts if isinstance(const, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__:
                values[step.argval] = function.__globals__[step.argval]
            elif step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
                assigned.add(step.argval)
    return {name: value for name, value in values.items() if name not in assigned}
