"""Opening an object that was stored in an earlier format."""

from inspect import signature
from typing import Any

from . import _nearest_subset, format1  # noqa: F401  (they register their records)
from ._format2 import upgrade
from ._pickling import from_plain


def open_earlier(loaded: Any, state: dict[str, Any], version: int) -> None:
    """Give ``loaded`` the state that it had in that format."""
    for name, value in state.items():
        if name.startswith("_"):
            value = from_plain(upgrade(value) if version == 2 else value)
        vars(loaded)[name] = value
    for name, default in _defaults(loaded).items():
        vars(loaded).setdefault(name, default)
    if version == 1:
        format1.migrate(loaded)


def _defaults(loaded: Any) -> dict[str, Any]:
    """Give an estimator's default arguments, of which it may lack the later ones."""
    if not hasattr(loaded, "get_params"):
        return {}
    own = next(k for k in type(loaded).__mro__ if k.__module__.split(".")[0] == "skfs")
    parameters = signature(own).parameters.values()
    return {one.name: one.default for one in parameters if one.default is not one.empty}
