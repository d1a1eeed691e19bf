"""Answer a long batch of changes in parts, so that work arrays stay small."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ._protocol import Changes


def in_chunks(
    answer: Callable[[Changes], np.ndarray], changes: Changes, most: int
) -> np.ndarray:
    """Join the answers for even parts of at most ``most`` changes, and at least one."""
    n_changes = len(changes.adds)
    n_parts = -(-n_changes // max(most, 1))
    if n_parts <= 1:
        return answer(changes)
    parts = []
    for start, stop in pairwise(np.arange(n_parts + 1) * n_changes // n_parts):
        offsets = changes.offsets[start : stop + 1]
        columns = changes.columns[offsets[0] : offsets[-1]]
        part = Changes(columns, offsets - offsets[0], changes.adds[start:stop])
        parts.append(answer(part))
    return np.concatenate(parts, axis=1)
