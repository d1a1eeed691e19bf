"""The rules of ``requires``, as operations on subsets."""

from collections.abc import Iterable, Mapping

from ._subset import Subset, as_subset, bits_of, from_bits


class Prerequisites:
    """What each group needs beside it. It is false if there are no rules.

    Parameters
    ----------
    chains : mapping
        For each group that needs others, all that it needs, directly or not.
    """

    def __init__(self, chains: Mapping[int, Iterable[int]] | None = None) -> None:
        self._needs = {group: bits_of(chain) for group, chain in (chains or {}).items()}
        self._dependent = bits_of(self._needs)

    def __bool__(self) -> bool:
        return bool(self._needs)

    def needed_by(self, groups: Iterable[int]) -> Subset:
        """Give all that any of ``groups`` needs."""
        needed = 0
        for group in from_bits(bits_of(groups) & self._dependent):
            needed |= self._needs[group]
        return from_bits(needed)

    def completed(self, groups: Iterable[int]) -> Subset:
        """Give ``groups`` with all that they need."""
        subset = as_subset(groups)
        lacking = self.needed_by(subset) - subset if self._needs else None
        return subset | lacking if lacking else subset

    def are_met(self, subset: Subset) -> bool:
        """Tell whether ``subset`` breaks no rule."""
        return not (self._needs and self.needed_by(subset) - subset)
