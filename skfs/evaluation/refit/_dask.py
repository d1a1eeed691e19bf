"""Keeping a fit's data on every Dask worker.

A worker plugin reaches each worker once, those that join or restart included.
Scattered data would be sent again for every batch, and die with its worker.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import WorkerPlugin

from ._engine import RefitEngine

_ENGINES: dict[str, RefitEngine] = {}  # of this process, by plugin name


class _Resident(WorkerPlugin):
    def __init__(self, name: str, engine: RefitEngine) -> None:
        self.name = name
        self.engine = RefitEngine(engine.problem, engine.folds)  # without its caches

    def setup(self, worker: Any) -> None:
        _ENGINES[self.name] = self.engine

    def teardown(self, worker: Any) -> None:
        _ENGINES.pop(self.name, None)


def _fetch(name: str) -> RefitEngine:
    return _ENGINES[name]


@contextmanager
def resident_on_workers(
    client: Any, engine: RefitEngine
) -> Iterator[Callable[[], RefitEngine]]:
    """Send the engine out, and yield a small callable that finds it on a worker."""
    plugin = _Resident(f"skfs-{uuid.uuid4().hex}", engine)
    client.register_plugin(plugin)
    plugin.setup(None)  # joblib runs jobs here when a single core is left
    try:
        yield partial(_fetch, plugin.name)
    finally:
        plugin.teardown(None)
        client.unregister_worker_plugin(plugin.name)
