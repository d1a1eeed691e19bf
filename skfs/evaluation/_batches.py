"""From subsets of groups to what engines take: columns, and changes to a base."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..features import FeatureLayout
from ._subset import pack, unpack
from .exact._protocol import Changes


class GroupColumns:
    """Turns subsets, given as bits, into positions in X."""

    def __init__(self, layout: FeatureLayout) -> None:
        self._n_groups = layout.n_groups
        self._owner = layout.group_of_column()
        # The last entry serves the change that changes nothing.
        self._members = [*(sorted(group) for group in layout.groups), []]

    def columns(self, key: int) -> np.ndarray:
        """Give a subset's columns, in X's order."""
        held = unpack(pack([key], self._n_groups)[0], self._n_groups)
        return held[self._owner].nonzero()[0]

    def runs(self, keys: Sequence[int]) -> Iterator[tuple[slice, np.ndarray, Changes]]:
        """Cut ``keys`` into runs that are each within one group of a base.

        Yields the run's place in ``keys``, the base's columns and the changes.
        """
        start = 0
        while start < len(keys):
            base = _likely_parent(keys[start : start + 3])
            columns: list[int] = []
            offsets, adds = [0], []
            for at in range(start, len(keys)):
                flipped = keys[at] ^ base
                if flipped & (flipped - 1):
                    break
                columns += self._members[flipped.bit_length() - 1]
                offsets.append(len(columns))
                adds.append(not flipped & base)
            changes = Changes(
                np.array(columns, dtype=np.intp),
                np.array(offsets, dtype=np.intp),
                np.array(adds, dtype=bool),
            )
            yield slice(start, start + len(adds)), self.columns(base), changes
            start += len(adds)


def _likely_parent(keys: Sequence[int]) -> int:
    """Find a base within one flip of the first key, and of the others if possible."""
    guesses = []
    if len(keys) == 3:  # three neighbours of a subset outvote each other's flips
        a, b, c = keys
        guesses.append(a & b | a & c | b & c)
    if len(keys) >= 2:
        guesses += [keys[0] & keys[1], keys[0] | keys[1]]
    for guess in guesses:
        if all((key ^ guess).bit_count() <= 1 for key in keys[:2]):
            return guess
    return keys[0]
