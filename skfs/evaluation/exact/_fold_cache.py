"""Prepared folds, kept within a number of bytes."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

_SCALARS = {bool, int, float, str, type(None), np.float64}


class FoldCache:
    """What was prepared for each split, by the split's identity."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._n_bytes = 0
        # An entry holds on to its split, whose id could otherwise be reused.
        self._entries: dict[int, tuple[Any, Any, int]] = {}
        self._lock = Lock()

    def get(self, split: Any, prepare: Callable[[Any], Any]) -> Any:
        """Give ``prepare(split)``, calling it only if the result is not kept."""
        entry = self._entries.get(id(split))
        if entry is not None:
            return entry[1]
        prepared = prepare(split)
        size = _array_bytes(prepared)
        with self._lock:
            # Splits come round in turn, so dropping the oldest would never give a
            # hit. The newest goes instead.
            while self._entries and self._n_bytes + size > self._max_bytes:
                self._n_bytes -= self._entries.popitem()[1][2]
            if id(split) not in self._entries:
                self._entries[id(split)] = (split, prepared, size)
                self._n_bytes += size
        return prepared


def _array_bytes(prepared: Any) -> int:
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
