"""Taking a batch of changes apart."""

from collections.abc import Iterator

import numpy as np

from .._protocol import Changes


def change_sizes(changes: Changes) -> np.ndarray:
    """Count the columns that each change moves."""
    return changes.offsets[1:] - changes.offsets[:-1]


def subset_sizes(base: np.ndarray, changes: Changes) -> np.ndarray:
    """Count the columns of each changed subset."""
    return len(base) + np.where(changes.adds, 1, -1) * change_sizes(changes)


def select(changes: Changes, mask: np.ndarray) -> Changes:
    """Keep the changes that ``mask`` marks."""
    if mask.all():
        return changes
    sizes = change_sizes(changes)
    columns = changes.columns[changes.offsets[0] : changes.offsets[-1]]
    offsets = np.append(0, sizes[mask].cumsum())
    return Changes(columns[np.repeat(mask, sizes)], offsets, changes.adds[mask])


def changed_subsets(base: np.ndarray, changes: Changes) -> Iterator[np.ndarray]:
    """Yield the sorted columns of each changed subset."""
    columns, offsets, adds = changes
    for c, added in enumerate(adds):
        moved = columns[offsets[c] : offsets[c + 1]]
        yield np.sort(np.append(base, moved)) if added else np.setdiff1d(base, moved)
