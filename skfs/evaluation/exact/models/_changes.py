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


def list_members(base: np.ndarray, changes: Changes) -> tuple[np.ndarray, np.ndarray]:
    """Give each changed subset's sorted columns, padded with zeros, and their count."""
    (columns, offsets, adds), n_moved = changes, change_sizes(changes)
    sizes, absent = subset_sizes(base, changes), np.iinfo(np.intp).max
    table = np.full((len(adds), max(sizes.max(), len(base))), absent)
    table[:, : len(base)] = base
    owners = np.repeat(np.arange(len(adds)), n_moved)
    appended = len(base) + np.arange(len(columns)) - offsets[owners]
    places = np.where(adds[owners], appended, np.searchsorted(base, columns))
    table[owners, places] = np.where(adds[owners], columns, absent)
    members = np.sort(table, axis=1)[:, : sizes.max()]
    return np.where(members == absent, 0, members), sizes


def changed_subsets(base: np.ndarray, changes: Changes) -> Iterator[np.ndarray]:
    """Yield the sorted columns of each changed subset."""
    columns, offsets, adds = changes
    for c, added in enumerate(adds):
        moved = columns[offsets[c] : offsets[c + 1]]
        yield np.sort(np.append(base, moved)) if added else np.setdiff1d(base, moved)


def sum_by_change(per_column: np.ndarray, changes: Changes) -> np.ndarray:
    """Add up a number for each column that each change moves."""
    owners = np.repeat(np.arange(len(changes.adds)), change_sizes(changes))
    return np.bincount(owners, per_column[changes.columns], len(changes.adds))
