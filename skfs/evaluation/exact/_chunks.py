"""Long work in parts, so that arrays stay small and a search can be stopped."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from itertools import pairwise

import numpy as np

from ..._jit import setting
from ._protocol import Changes

_CHECK: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


def checkpoint() -> None:
    """Let the search end here, by raising, if it has to."""
    _CHECK.get()()


def checked_by(check: Callable[[], None]) -> AbstractContextManager[None]:
    """Have ``checkpoint`` call ``check``, in this thread."""
    return setting(_CHECK, check)


def cut(changes: Changes, start: int, stop: int) -> Changes:
    """Give the changes from ``start`` up to ``stop``."""
    offsets = changes.offsets[start : stop + 1]
    columns = changes.columns[offsets[0] : offsets[-1]]
    return Changes(columns, offsets - offsets[0], changes.adds[start:stop])


def in_chunks(
    answer: Callable[[Changes], np.ndarray], changes: Changes, most: int
) -> np.ndarray:
    """Join the answers for even parts of at most ``most`` changes, and at least one."""
    n_changes = len(changes.adds)
    n_parts = -(-n_changes // max(most, 1))
    if n_parts <= 1:
        return answer(changes)
    parts = []
    for start, stop in pairwise(at * n_changes // n_parts for at in range(n_parts + 1)):
        checkpoint()
        parts.append(answer(cut(changes, start, stop)))
    return np.concatenate(parts, axis=1)
