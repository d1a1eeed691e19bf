"""The limits on a search's effort."""

import math
import time


class SearchStopped(BaseException):
    """A limit was reached; the argument names it.

    Like KeyboardInterrupt it is no Exception, so that no search swallows it.
    """


class Limits:
    """``max_time`` and ``max_evaluations``, with the clock started."""

    def __init__(self, max_time: float | None, max_evaluations: int | None) -> None:
        self.given = max_time is not None or max_evaluations is not None
        self.timed = max_time is not None
        self.was_reached = False  # the time ran out before the clock was stopped
        self.max_evaluations = math.inf if max_evaluations is None else max_evaluations
        self._deadline = math.inf if max_time is None else time.monotonic() + max_time

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def lift(self) -> None:
        """Stop the clock, so that a winner can be chosen."""
        self.was_reached |= self.out_of_time
        self._deadline = math.inf
