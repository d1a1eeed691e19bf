"""Engines that replace refitting with algebra."""

from ._engine import ExactEngine
from ._protocol import Declined

__all__ = ["Declined", "ExactEngine"]
