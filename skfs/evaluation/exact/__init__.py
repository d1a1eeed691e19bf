"""Engines that replace refitting with algebra."""

from ._chunks import checked_by, checkpoint, cut
from ._engine import ExactEngine, adding
from ._protocol import Changes, Declined, Mismatch

__all__ = [
    "Changes",
    "Declined",
    "ExactEngine",
    "Mismatch",
    "adding",
    "checked_by",
    "checkpoint",
    "cut",
]
