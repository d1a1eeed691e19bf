"""Ending a search at ``max_time``, or at Ctrl-C."""

from collections.abc import Callable
from typing import NoReturn

from .._interrupts import raise_if_interrupted
from ._archive import Archive
from ._limits import SearchLimits, SearchStopped


class Deadline:
    """Stops the work on one archive, though not before anything has been scored.

    ``salvage`` is called first, to make what it can of unfinished scores.
    """

    def __init__(
        self, limits: SearchLimits, archive: Archive, salvage: Callable[[], None]
    ) -> None:
        self._limits, self._archive, self._salvage = limits, archive, salvage

    @property
    def is_due(self) -> bool:
        return self._limits.out_of_time and len(self._archive.started_rows()) > 0

    def check(self) -> None:
        """Stop if it is time."""
        raise_if_interrupted()
        if self.is_due:
            self.stop()

    def stop(self) -> NoReturn:
        """End the search."""
        self._salvage()
        raise SearchStopped("max_time")
