"""From subsets of groups to what engines take: columns, and changes to a base."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from ..features import FeatureLayout
from ._archive import Archive, Cell
from ._subset import pack, unpack
from .exact import Changes

# Fewer subsets with one stored base are sorted by their bits, which may join others.
_MANY_NEIGHBORS = 32

Run = tuple[np.ndarray, np.ndarray, Changes]


class GroupColumns:
    """Turns subsets of groups into positions in X."""

    def __init__(self, layout: FeatureLayout) -> None:
        self._n_groups = layout.n_groups
        self._owner = layout.group_of_column()
        self._members = np.argsort(self._owner, kind="stable")
        # By the size of a step; the first entry serves the step that changes nothing.
        self._widths = np.bincount(self._owner + 1)
        self._starts = np.cumsum(self._widths) - self._widths

    def columns(self, bits: int) -> np.ndarray:
        """Give a subset's columns, in X's order."""
        held = unpack(pack([bits], self._n_groups)[0], self._n_groups)
        return held[self._owner].nonzero()[0]

    def of_cells(
        self, archive: Archive, cells: Iterable[Cell]
    ) -> Iterator[tuple[int, np.ndarray, int]]:
        """Yield each cell's row, that row's columns, and the cell's split."""
        for row, run in groupby(cells, key=itemgetter(0)):
            columns = self.columns(archive.subset(row).bits)
            yield from ((row, columns, split) for _, split in run)

    def changes(self, steps: np.ndarray) -> Changes:
        """Give the changes that make these steps, as Subset numbers them."""
        moved = np.abs(steps)
        widths = self._widths[moved]
        offsets = np.zeros(len(steps) + 1, dtype=np.intp)
        np.cumsum(widths, out=offsets[1:])
        shifts = (self._starts[moved] - offsets[:-1]).repeat(widths)
        return Changes(
            self._members[shifts + np.arange(len(shifts))], offsets, steps >= 0
        )

    def runs(self, archive: Archive, rows: np.ndarray) -> Iterator[Run]:
        """Sort ``rows`` into runs that are each within one group of a base.

        Yields the run's places in ``rows``, the base's columns and the changes.
        """
        rest = np.ones(len(rows), dtype=bool)
        if len(rows) >= _MANY_NEIGHBORS:
            base_of = archive.base_of[rows]
            bases, counts = np.unique(base_of, return_counts=True)
            for base in bases[counts >= _MANY_NEIGHBORS].tolist():
                places = np.flatnonzero(base_of == base)
                rest[places] = False
                changes = self.changes(archive.steps[rows[places]])
                yield places, self.columns(archive.bases[base]), changes
        places = np.flatnonzero(rest)
        all_bits = [subset.bits for subset in archive.subsets(rows[places])]
        start = 0
        while start < len(all_bits):
            base, steps = _likely_parent(all_bits[start : start + 3]), []
            for at in range(start, len(all_bits)):
                flipped = all_bits[at] ^ base
                if flipped & (flipped - 1):
                    break
                steps.append(flipped.bit_length() * (-1 if flipped & base else 1))
            run, start = places[start : start + len(steps)], start + len(steps)
            yield run, self.columns(base), self.changes(np.array(steps, dtype=np.intp))


def _likely_parent(all_bits: Sequence[int]) -> int:
    """Find a base within one flip of the first subset, and if possible the rest."""
    guesses = []
    if len(all_bits) == 3:  # three neighbours of a subset outvote each other's flips
        a, b, c = all_bits
        guesses.append(a & b | a & c | b & c)
    if len(all_bits) >= 2:
        guesses += [all_bits[0] & all_bits[1], all_bits[0] | all_bits[1]]
    for guess in guesses:
        if all((bits ^ guess).bit_count() <= 1 for bits in all_bits[:2]):
            return guess
    return all_bits[0]
