"""The private modules by which pickles of format 1 name their classes.

Many are gone. An import that finds no such file is answered here, from the module
that now has the classes.
"""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_SELECTORS = "assess best_first probabilistic race relevance sequential"
_SEARCHES = (
    "annealing base beam best_first bidirectional branch_and_bound exhaustive floating "
    "genetic hill_climb palo plus_minus race schemata"
)
_BUYING = (
    "beliefs cells encoding episode fetching limits models network policy run scorers "
    "states tasks values"
)
_MOVED = {
    **{f"skfs.selectors._{name}": "skfs" for name in _SELECTORS.split()},
    **{f"skfs.search._{name}": "skfs.search" for name in _SEARCHES.split()},
    **{f"skfs.acquisition._{name}": "skfs.storage.format1" for name in _BUYING.split()},
    "skfs.evaluation._subset": "skfs.search",
    "skfs.features._layout": "skfs.features",
    "skfs.features._narrow": "skfs",
    "skfs.lwpr._regressor": "skfs",
}


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        names = vars(import_module(_MOVED[module.__name__]))
        vars(module).update({k: v for k, v in names.items() if not k.startswith("__")})


def answer_old_imports() -> None:
    """Let pickle find the modules that are gone. Real files come first."""
    sys.meta_path.append(_MovedModules())
