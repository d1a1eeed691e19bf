"""A set of groups, held in one integer."""

from collections.abc import Iterable, Iterator, Sequence, Set
from operator import index
from typing import Any

import numpy as np


class Subset(Set[int]):
    """An immutable set of group numbers, which a search uses like a frozenset.

    A backward step over 2,000 columns makes 2,000 subsets of 1,999. As bits they
    take half a megabyte; as frozensets, over a hundred.

    Parameters
    ----------
    groups : iterable of int, default=()
        The members.

    Examples
    --------
    >>> from skfs.search import Subset
    >>> Subset([3, 0]) | {5}
    Subset([0, 3, 5])
    """

    __slots__ = ("bits",)
    bits: int

    def __init__(self, groups: Iterable[int] = ()) -> None:
        self.bits = bits_of(groups)

    def __contains__(self, group: Any) -> bool:
        return bool(self.bits >> index(group) & 1)

    def __iter__(self) -> Iterator[int]:
        digits = reversed(bin(self.bits))
        return (group for group, digit in enumerate(digits) if digit == "1")

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Subset):
            return self.bits == other.bits
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self))  # it equals that frozenset, so must hash alike

    def __or__(self, other: Iterable[Any]) -> "Subset":
        return from_bits(self.bits | bits_of(other))

    def __and__(self, other: Iterable[Any]) -> "Subset":
        return from_bits(self.bits & bits_of(other))

    def __sub__(self, other: Iterable[Any]) -> "Subset":
        return from_bits(self.bits & ~bits_of(other))

    def __xor__(self, other: Iterable[Any]) -> "Subset":
        return from_bits(self.bits ^ bits_of(other))

    def __repr__(self) -> str:
        return f"Subset({list(self)})"


def bits_of(groups: Iterable[int]) -> int:
    """Give the integer whose set bits are ``groups``."""
    if type(groups) is Subset:
        return groups.bits
    bits = 0
    for group in groups:
        bits |= 1 << index(group)
    return bits


def from_bits(bits: int) -> Subset:
    """Wrap an integer as a subset."""
    subset = object.__new__(Subset)
    subset.bits = bits
    return subset


def pack(keys: Sequence[int], n_groups: int) -> np.ndarray:
    """Give the subsets with these bits as rows of bytes."""
    width = (n_groups + 7) // 8
    data = b"".join([key.to_bytes(width, "little") for key in keys])
    return np.frombuffer(data, dtype=np.uint8).reshape(len(keys), width)


def unpack(packed: np.ndarray, n_groups: int) -> np.ndarray:
    """Give rows of bytes as boolean masks over the groups."""
    return np.unpackbits(packed, axis=-1, count=n_groups, bitorder="little").view(bool)
