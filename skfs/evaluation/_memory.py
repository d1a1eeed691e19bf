"""Refusing work that cannot fit in this machine's memory."""

import math
import os
from decimal import Decimal

_BYTES_A_SCORE = 25  # an estimate, two bounds and a flag
_BYTES_A_SUBSET = 200  # its key, its entry in a dict, and some counts


def machine_memory() -> float:
    """Give the bytes of physical memory. Windows does not say, and gets no limit."""
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def refuse_oversized(n_bytes: int, what: str, way_out: str) -> None:
    """Raise MemoryError if ``what`` needs more than the machine has."""
    if n_bytes > (limit := machine_memory()):
        raise MemoryError(
            f"{what} would take {_spelled(n_bytes // 10**9)} GB of memory, and this "
            f"machine has {limit / 1e9:,.0f} GB. {way_out}"
        )


def refuse_oversized_archive(n_subsets: int, n_splits: int) -> None:
    """Raise MemoryError if the scores of that many subsets cannot be kept."""
    refuse_oversized(
        n_subsets * (_BYTES_A_SUBSET + _BYTES_A_SCORE * n_splits),
        f"The scores of {_spelled(n_subsets)} subsets on {_spelled(n_splits)} splits",
        "Use a cv with fewer splits, search forward, drop columns with a filter such "
        "as SelectKBest first, or set max_evaluations.",
    )


def _spelled(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.2e}"
