"""What only pickles of format 1 need. No other code depends on it.

Those pickles name classes by private modules, many of which are gone. An import that
finds no such file is answered here, from the module that now has the classes.
"""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import acquisition

_SELECTORS = "assess best_first probabilistic race relevance sequential"
_SEARCHES = (
    "annealing base beam best_first bidirectional branch_and_bound exhaustive floating "
    "genetic hill_climb palo plus_minus race schemata"
)
_MOVED = {
    **{f"skfs.selectors._{name}": "skfs" for name in _SELECTORS.split()},
    **{f"skfs.search._{name}": "skfs.search" for name in _SEARCHES.split()},
    "skfs.evaluation._subset": "skfs.search",
    "skfs.features._layout": "skfs.features",
    "skfs.features._narrow": "skfs",
    "skfs.lwpr._regressor": "skfs",
    **acquisition.MOVED,
}

# Attributes that came later, with the values that keep the old behaviour.
_NEW_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "BaseSelector": {"narrow": None, "screen": None, "_start_score": float("nan")},
    "SequentialFeatureSelector": {"patience": None},
}


def migrate(loaded: Any) -> None:
    """Bring an object that has just been given format-1 state up to date."""
    for kind in type(loaded).__mro__:
        for name, value in _NEW_ATTRIBUTES.get(kind.__name__, {}).items():
            vars(loaded).setdefault(name, value)
    acquisition.migrate(loaded)


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        names = vars(import_module(_MOVED[module.__name__]))
        vars(module).update({k: v for k, v in names.items() if not k.startswith("__")})


def answer_old_imports() -> None:
    """Let pickle find the modules that are gone. Real files come first."""
    sys.meta_path.append(_MovedModules())
