"""Buying policies that were stored in format 1."""

from typing import Any

# From each module that format 1 names to the one that now has its classes.
MOVED: dict[str, str] = {}


def migrate(loaded: Any) -> None:
    """Bring a format-1 object of acquisition up to date; leave any other alone."""
