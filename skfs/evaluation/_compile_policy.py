"""When an exact engine's kernels are worth loading or compiling.

Compiling takes longer than many a whole search by refitting. So until the work done
or in sight would repay it, kernels run as plain Python, and where even that is slower
than real fits, subsets are refitted. Work is counted in cells: a subset on a split.
"""

from collections import defaultdict
from functools import cache
from time import thread_time
from timeit import repeat

from .._jit import POLICY, KernelPolicy, NotCompiled, compiles_at_once

# Times are those of a machine on which the loop in _slowness takes this long.
_LOOP_SECONDS = 2.8e-4
_LOAD_SECONDS = 0.5  # to import numba and read an engine's kernels from disk
_COMPILE_SECONDS = 5.0
_SLOW_TO_COMPILE = {"logistic": 8.0, "glm": 8.0, "linear_svc": 8.0, "neighbors": 9.0}
_PATIENCE = 3  # so compiling late in a search adds at most a third to its time
_BATCHES_ASSUMED = 4  # still to come, where a search does not tell its length
# About the least that a real fit and its score take: a fixed part, and one a row.
_FIT_SECONDS, _ROW_SECONDS = 1.5e-3, 3e-7
_MOST_OVERHEAD = 4  # times that, behind a pipeline or on a slow machine
_HEAD_START = 0.1  # seconds that plain Python gets, for preparing the folds

# By engine: what this process's searches took, or would have, without compiled code.
_SPENT: dict[str, float] = defaultdict(float)


@cache
def _slowness() -> float:
    """Time plain Python here, since most of a compilation is spent in it."""
    times = repeat("sum(i * i for i in range(5_000))", repeat=5, number=1)
    return min(times) / _LOOP_SECONDS


class CompilePolicy(KernelPolicy):
    """The choice for one search.

    Attributes
    ----------
    fit_seconds : float
        The time of a real fit and its score, which may be set once it is measured.
    uncompiled : bool
        Whether a kernel has been found without its code since the latest decision.
    """

    def __init__(self, engine: str, n_rows: int, interprets: bool) -> None:
        super().__init__(loads=compiles_at_once(), compiles=compiles_at_once())
        self._given, self._interprets = POLICY.get(), interprets
        self._engine, self._earlier = engine, _SPENT[engine]
        self._least_cost = _FIT_SECONDS + _ROW_SECONDS * n_rows
        self.fit_seconds = _MOST_OVERHEAD * self._least_cost
        self.uncompiled = False
        self._since = self._allowed = self._spent = 0.0
        self._n_done = self._n_slow = self._n_latest = self._n_expected = 0

    def expect(self, n_cells: int) -> None:
        """Note that the search is sure to ask for so many more cells."""
        self._n_expected = self._n_done + n_cells

    def decide(self, n_cells: int) -> None:
        """Choose for a batch of so many cells."""
        if self.uncompiled:
            self._spent += (thread_time() - self._since) / _slowness()
            self._n_slow += self._n_latest
        n_ahead = self._n_expected - self._n_done
        if n_ahead < n_cells:
            n_ahead = _BATCHES_ASSUMED * n_cells
        measured = (self._spent - _HEAD_START) / max(self._n_slow, 1)
        cost = max(measured, self._least_cost)
        stake = self._earlier + n_ahead * cost
        _SPENT[self._engine] += n_cells * cost
        self.loads |= stake + self._spent > _LOAD_SECONDS
        price = _SLOW_TO_COMPILE.get(self._engine, _COMPILE_SECONDS)
        self.compiles |= max(stake, self._spent / _PATIENCE) > price
        self._n_done += n_cells
        self._n_latest, self._allowed, self.uncompiled = n_cells, _HEAD_START, False

    def allow(self, n_cells: int) -> None:
        """Give plain Python the time that refitting these cells would take."""
        self._allowed += n_cells * self.fit_seconds

    def before_compiling(self) -> None:
        self._given.before_compiling()

    def before_interpreting(self) -> None:
        now = thread_time()
        if not self.uncompiled:
            self.uncompiled, self._since = True, now
        self._interprets &= now - self._since < self._allowed
        if not self._interprets:
            raise NotCompiled
