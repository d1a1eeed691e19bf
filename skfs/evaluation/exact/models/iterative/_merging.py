"""Rows that are equal on a subset's columns, merged into one of their joint weight.

That leaves the objective as it is. On a few columns of counts, flags or rounded
measurements, it spares most of the work.
"""

import numpy as np

from ....._jit import kernel
from ._objective import TWEEDIE, Objective, Subsets

_MOST_COLUMNS = 8  # on more, few rows are equal
_MOST_CELLS = 2**22
_PROBE = 8  # one row in so many is looked at first
# The share of repeats among those at which merging pays, for one response and more.
_LEAST_REPEATS = 1 / 4, 1 / 100


def merge_rows(
    objective: Objective, subsets: Subsets
) -> tuple[Objective, Subsets, np.ndarray]:
    """Give each subset blocks of its own if that pays, and tell which have them."""
    n_subsets, width = subsets.members.shape
    n_blocks, length = objective.y.shape
    if width > _MOST_COLUMNS or n_blocks < 4:
        return objective, subsets, np.zeros(n_subsets, dtype=bool)
    room = min(n_subsets * n_blocks, _MOST_CELLS // (length * (width + 2)))
    blocks, (y, shares) = np.empty((room, width, length)), np.empty((2, room, length))
    unit = objective.shares.max()  # sums of equal shares would drift; those of 1 do not
    spans = _merge(
        subsets,
        objective.y,
        objective.shares / unit,
        unit,
        objective.loss == TWEEDIE,  # it is linear in y, so targets may be averaged
        _LEAST_REPEATS[objective.n_responses > 1],
        blocks,
        y,
        shares,
    )
    members = np.tile(np.arange(width), (n_subsets, 1))
    merged = Subsets(blocks, members, subsets.sizes, spans)
    return objective._replace(y=y, shares=shares), merged, spans[:, 0] < spans[:, 1]


@kernel
def _group_rows(
    X: np.ndarray,
    used: np.ndarray,
    y: np.ndarray,
    shares: np.ndarray,
    average: bool,
    least_repeats: float,
    firsts: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Count the distinct rows, or give 0 if the first have too few repeats.

    Note where each first stands, and sum its shares and its shares times y. Rows are
    told apart by 64-bit hashes.
    """
    n_blocks, length = y.shape
    bits = int(np.log2(y.size)) + 2
    slots, keys = np.zeros(1 << bits, np.uint32), np.empty(y.size + 1, np.uint64)
    hashes, half = np.empty(length, np.uint64), np.uint64(32)
    n_groups, mixer = 0, np.uint64(0x9E3779B97F4A7C15)
    for b in range(n_blocks):
        for i in range(length):
            label = np.float64(0.0 if average else y[b, i]).view(np.uint64)
            hashes[i] = (label ^ (label >> half)) * mixer
        for column in used:
            for i in range(length):
                mixed = hashes[i] ^ np.float64(X[b, column, i]).view(np.uint64)
                mixed = (mixed ^ (mixed >> half)) * mixer
                hashes[i] = mixed ^ (mixed >> np.uint64(29))
        for i in range(length):
            slot = hashes[i] >> np.uint64(64 - bits)
            while slots[slot] and keys[slots[slot]] != hashes[i]:
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            g = slots[slot]
            if not g:
                n_groups += 1
                slots[slot] = g = np.uint32(n_groups)
                keys[g], firsts[g, 0], firsts[g, 1] = hashes[i], b, i
                sums[g, 0] = sums[g, 1] = 0.0
            sums[g, 0] += shares[b, i]
            sums[g, 1] += shares[b, i] * y[b, i]
        repeats = 1 - n_groups / ((b + 1) * length)
        if b == n_blocks // _PROBE and repeats < least_repeats:
            return 0
    return n_groups


@kernel
def _merge(
    subsets: Subsets,
    y: np.ndarray,
    shares: np.ndarray,
    unit: float,
    average: bool,
    least_repeats: float,
    new_X: np.ndarray,
    new_y: np.ndarray,
    new_shares: np.ndarray,
) -> np.ndarray:
    """Fill in the new blocks, and give each subset's span of them."""
    X, length, start = subsets.blocks, y.shape[1], 0
    spans = np.zeros((len(subsets.sizes), 2), np.intp)
    firsts, sums = np.empty((y.size + 1, 2), np.uint32), np.empty((y.size + 1, 2))
    for c in range(len(spans)):
        used = subsets.members[c, : subsets.sizes[c]]
        n_groups = _group_rows(X, used, y, shares, average, least_repeats, firsts, sums)
        stop = start + (n_groups + length - 1) // length
        if not start < stop <= len(new_X):
            continue
        for b in range(start, stop):
            for i in range(length):
                place = (b - start) * length + i + 1
                g = min(place, n_groups)  # the last pads its block, with no share
                block, row, share = firsts[g, 0], firsts[g, 1], sums[g, 0]
                for j in range(len(used)):
                    new_X[b, j, i] = X[block, used[j], row]
                new_y[b, i] = sums[g, 1] / share if average and share else y[block, row]
                new_shares[b, i] = share * unit if place == g else 0.0
        spans[c, 0], spans[c, 1], start = start, stop, stop
    return spans
