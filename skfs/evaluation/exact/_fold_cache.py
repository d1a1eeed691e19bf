"""Prepared folds, kept within a number of bytes."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any

import numpy as np

_SCALARS = {bool, int, float, str, type(None), np.float64}


class FoldCache:
    """What was prepared for each split, by its key or else by its identity."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._n_bytes = self._latest_bytes = 0
        self._entries: dict[Hashable, tuple[Any, Any, int]] = {}
        self._lock = Lock()

    def get(self, split: Any, key: Hashable, prepare: Callable[[Any], Any]) -> Any:
        """Give ``prepare(split)``, calling it only if the result is not kept."""
        # Such an entry holds on to its split, whose id could otherwise be reused.
        key, held = (("id", id(split)), split) if key is None else (key, None)
        entry = self._entries.get(key)
        if entry is not None:
            return entry[1]
        self._make_room(self._latest_bytes)  # first, or two large folds would meet
        prepared = prepare(split)
        size = self._latest_bytes = array_bytes(prepared)
        self._make_room(size)
        with self._lock:
            if key not in self._entries:
                self._entries[key] = (held, prepared, size)
                self._n_bytes += size
        return prepared

    def _make_room(self, size: int) -> None:
        # Splits come round in turn, so dropping the oldest would never give a hit.
        # The newest goes instead.
        with self._lock:
            while self._entries and self._n_bytes + size > self._max_bytes:
                self._n_bytes -= self._entries.popitem()[1][2]


def array_bytes(prepared: Any) -> int:
    """Add up the arrays that ``prepared`` keeps alive."""
    total, seen, waiting = 0, set(), [prepared]
    while waiting:
        value = waiting.pop()
        if isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
            value = value.base
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            total += value.nbytes
        elif not callable(value):
            listed = isinstance(value, (tuple, list))
            parts = value if listed else getattr(value, "__dict__", {}).values()
            waiting += [part for part in parts if type(part) not in _SCALARS]
    return total
