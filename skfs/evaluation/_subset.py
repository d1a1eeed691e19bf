"""A set of groups, held in one integer."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from operator import index
from typing import Any

import numpy as np

# A subset's key is its bits modulo this prime. Up to 126 groups that is the bits
# themselves; beyond, two of a billion subsets share a key with a chance of 1e-20.
# Python's own hash will not do: it gives 1 << g only 61 values.
_PRIME = 0x67A2B9F8611308282CF762D1306B97F3
_FEW_GROUPS = 128  # beyond this NumPy lists the members sooner than a loop


class Subset(Set[int]):
    """An immutable set of group numbers, which a search uses like a frozenset.

    It is held as bits. The neighbours of a subset share its bits, and each notes
    the one group in which it differs, so their size does not grow with X's width.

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

    __slots__ = ("_base", "_key", "_step")
    _base: int
    _step: int  # 0, or g + 1 if group g is added to the base, or minus that if removed
    _key: int

    def __init__(self, groups: Iterable[int] = ()) -> None:
        self.bits = bits_of(groups)

    @property
    def bits(self) -> int:
        """The integer whose set bits are the members."""
        return stepped(self._base, self._step)

    @bits.setter
    def bits(self, bits: int) -> None:
        self._base, self._step, self._key = bits, 0, bits % _PRIME

    def __reduce__(self) -> tuple[Any, ...]:
        return Subset, (list(self),)

    def __contains__(self, group: Any) -> bool:
        return bool(self.bits >> index(group) & 1)

    def __iter__(self) -> Iterator[int]:
        bits = self.bits
        if (width := bits.bit_length()) > _FEW_GROUPS:
            return iter(np.flatnonzero(unpack(pack([bits], width)[0], width)).tolist())
        digits = reversed(bin(bits))
        return (group for group, digit in enumerate(digits) if digit == "1")

    def __len__(self) -> int:
        return self._base.bit_count() + (self._step > 0) - (self._step < 0)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Subset):
            return self._key == other._key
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


def as_subset(groups: Iterable[int]) -> Subset:
    """Give ``groups`` as a Subset, with no copy if it is one."""
    return groups if type(groups) is Subset else Subset(groups)


def key_of(subset: Subset) -> int:
    """Give a small integer that stands for the subset in sets and dicts."""
    return subset._key


def stepped(base: int, step: int) -> int:
    """Give the bits that result from one step, as Subset numbers them."""
    return base ^ 1 << abs(step) - 1 if step else base


def assemble(base: int, step: int, key: int) -> Subset:
    """Make a subset from the parts that it is held as."""
    subset = object.__new__(Subset)
    subset._base, subset._step, subset._key = base, step, key
    return subset


def outside(subset: Iterable[int], n_groups: int) -> list[int]:
    """List the groups that are not in ``subset``."""
    return list(from_bits(bits_of(subset) ^ (1 << n_groups) - 1))


def with_each(subset: Iterable[int], groups: Iterable[int]) -> list[Subset]:
    """Give ``subset`` with each of ``groups`` in turn. It holds none of them."""
    return _neighbors(bits_of(subset), list(map(index, groups)), 1)


def without_each(subset: Iterable[int], groups: Iterable[int]) -> list[Subset]:
    """Give ``subset`` without each of ``groups`` in turn. It holds all of them."""
    return _neighbors(bits_of(subset), list(map(index, groups)), -1)


def _neighbors(base: int, groups: list[int], sign: int) -> list[Subset]:
    key, keys = base % _PRIME, _keys_of_groups(max(groups, default=0).bit_length())
    return [
        assemble(base, sign * (group + 1), (key + sign * keys[group]) % _PRIME)
        for group in groups
    ]


@cache
def _keys_of_groups(n_digits: int) -> list[int]:
    """Give the key of each single group, up to 2 ** n_digits."""
    keys = [1]
    while len(keys) < 2**n_digits:
        keys.append(2 * keys[-1] % _PRIME)
    return keys


def pack(all_bits: Sequence[int], n_groups: int) -> np.ndarray:
    """Give the subsets with these bits as rows of bytes."""
    width = (n_groups + 7) // 8
    data = b"".join([bits.to_bytes(width, "little") for bits in all_bits])
    return np.frombuffer(data, dtype=np.uint8).reshape(len(all_bits), width)


def unpack(packed: np.ndarray, n_groups: int) -> np.ndarray:
    """Give rows of bytes as boolean masks over the groups."""
    return np.unpackbits(packed, axis=-1, count=n_groups, bitorder="little").view(bool)
