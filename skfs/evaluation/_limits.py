"""The limits on a search's effort."""

import math
import time


class SearchStopped(BaseException):
    """A limit was reached; the argument names it.

    Like KeyboardInterrupt it is no Exception, so that no search swallows it.
    """


class SearchLimits:
    """``max_time`` and ``max_evaluations``, with the clock started."""

    def __init__(self, max_time: float | None, max_evaluations: int | None) -> None:
        self.timed = max_time is not None
        self.given = self.timed or max_evaluations is not None
        self.max_evaluations = math.inf if max_evaluations is None else max_evaluations
        self._deadline = math.inf if max_time is None else time.monotonic() + max_time
        self._lifted = False
        self.n_evaluations = 0

    @property
    def evaluations_left(self) -> float:
        return math.inf if self._lifted else self.max_evaluations - self.n_evaluations

    @property
    def past_deadline(self) -> bool:
        return time.monotonic() >= self._deadline

    @property
    def out_of_time(self) -> bool:
        return not self._lifted and self.past_deadline

    def lift(self) -> None:
        """Let work go on past the limits, so that a winner can be chosen."""
        self._lifted = True

    def impose(self) -> None:
        """Undo ``lift`` and count from zero, for a search that starts again."""
        self._lifted, self.n_evaluations = False, 0
