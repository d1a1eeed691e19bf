"""How skfs's objects are pickled: format 3.

A pickle names public classes alone, by their public module. Private attributes hold
arrays, numbers, strings, lists, tuples, dicts and the user's own estimators. Inside
the package they may also hold records, which are stored as dicts.
"""

import dataclasses
from collections.abc import Callable
from importlib import import_module
from typing import Any, SupportsIndex, TypeVar

from sklearn.base import BaseEstimator

# Raise this, and add a migration, when stored state changes its meaning.
FORMAT_VERSION = 3

_CLASS_OF_RECORD: dict[str, Any] = {}
_NAME_OF_RECORD: dict[type, str] = {}

Class = TypeVar("Class", bound=type)


def publish(namespace: dict[str, Any]) -> None:
    """Have a package's public names say that they live there, so files can move."""
    for name in namespace["__all__"]:
        if callable(namespace[name]):
            namespace[name].__module__ = namespace["__name__"]


def record(name: str) -> Callable[[Class], Class]:
    """Have a dataclass or named tuple stored as ``{"_record": name, **its fields}``.

    The name and the fields are part of the format; the class and its module are not.
    A field added later needs a default. Fields with ``init=False`` are not stored.
    """

    def register(kind: Class) -> Class:
        _CLASS_OF_RECORD[name], _NAME_OF_RECORD[kind] = kind, name
        return kind

    return register


def to_plain(value: Any) -> Any:
    """Turn the records in ``value`` into dicts."""
    kind = type(value)
    if kind in _NAME_OF_RECORD:
        names = getattr(value, "_fields", None) or [
            field.name for field in dataclasses.fields(value) if field.init
        ]
        fields = {name: to_plain(getattr(value, name)) for name in names}
        return {"_record": _NAME_OF_RECORD[kind], **fields}
    if kind is frozenset:
        return {"_frozenset": list(value)}
    return map_members(to_plain, value)


def from_plain(value: Any) -> Any:
    """Undo ``to_plain``."""
    value = map_members(from_plain, value)
    if type(value) is dict and "_record" in value:
        if value["_record"] not in _CLASS_OF_RECORD:  # one that only earlier fits have
            import_module("skfs.storage._migration")
        return _CLASS_OF_RECORD[value.pop("_record")](**value)
    if type(value) is dict and "_frozenset" in value:
        return frozenset(value["_frozenset"])
    return value


def map_members(function: Callable[[Any], Any], value: Any) -> Any:
    """Give a new dict, list or tuple of the members' results; else ``value``."""
    if type(value) is dict:
        return {key: function(member) for key, member in value.items()}
    return type(value)(map(function, value)) if type(value) in (list, tuple) else value


class Versioned:
    """An object whose pickles hold plain data, and say which format they are in."""

    def __getstate__(self) -> dict[str, Any]:
        state = {
            name: to_plain(value) if name.startswith("_") else value
            for name, value in vars(self).items()
        }
        return {**state, "_skfs_format": FORMAT_VERSION}

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        reduced: Any = super().__reduce_ex__(protocol)
        rebuild, arguments, state, *_ = reduced
        own = [kind for kind in type(self).__mro__ if kind.__module__ == "skfs"]
        if own and vars(self):
            # An empty instance is opened before the rest, so a newer format is refused
            # before pickle looks for a class that this release may not have.
            state = {"_skfs_first": object.__new__(own[0]), **state}
        return rebuild, arguments, state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {name: value for name, value in state.items() if name != "_skfs_first"}
        version = state.pop("_skfs_format", 1)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, and "
                f"this skfs reads formats up to {FORMAT_VERSION}. Upgrade skfs."
            )
        if version < FORMAT_VERSION:
            from ._migration import open_earlier

            open_earlier(self, state, version)
            return
        for name, value in state.items():
            vars(self)[name] = from_plain(value) if name.startswith("_") else value


class VersionedEstimator(Versioned, BaseEstimator):
    """The base of every estimator of skfs."""
