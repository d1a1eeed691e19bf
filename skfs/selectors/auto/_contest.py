"""Choosing a path and a size from their scores on held-out rows."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...evaluation import Evaluator, Subset
from ...search import SearchSpace
from ...search.paths import Path, take

# What a larger subset has to gain, in standard errors of its paired gain: so much for
# each doubling of (size + _FEW_GROUPS), and at least _LEAST_DOUBT. Scores rise steeply
# over the first few groups, so too small a subset costs more than too large a one.
_DOUBT_PER_DOUBLING, _FEW_GROUPS, _LEAST_DOUBT = 0.5, 8, 0.5
# What a path has to gain on a steadier one, likewise. It falls beyond _FEW_ROWS, where
# greed has less noise to fit. All were tuned on splits that no benchmark uses.
_DOUBT_OF_A_PATH, _FEW_ROWS = 1.0, 300


class Entry(NamedTuple):
    """A path, followed up to a size."""

    path: str
    size: int


EVERYTHING = Entry("all features", 0)


class Contest:
    """Entries with their subset and its score on each split.

    An entry's subset differs from split to split, since each split has paths of its
    own, which have not seen its test rows.
    """

    def __init__(self, judge: Evaluator, space: SearchSpace, size_rule: str) -> None:
        self._judge, self._space, self._size_rule = judge, space, size_rule
        self._splits = np.arange(judge.n_splits)
        n_rows = judge.backend.problem.X.shape[0]
        self._path_doubt = _DOUBT_OF_A_PATH * min(_FEW_ROWS / n_rows, 1)
        self.failed: list[Subset] = []
        self.subsets: dict[Entry, list[Subset]] = {}
        self._scores: dict[Entry, np.ndarray] = {}  # of those that never failed
        self._sizes: dict[Entry, float] = {}

    def enter(self, name: str, paths: Sequence[Path], sizes: Iterable[int]) -> bool:
        """Score each split's path at these sizes; tell whether any size was new."""
        new = {
            entry: [take(self._space, path.order, entry.size) for path in paths]
            for entry in (Entry(name, size) for size in sorted(sizes))
            if entry not in self.subsets
        }
        self._score(new)
        return bool(new)

    def enter_everything(self) -> None:
        """Score all features, if they may be the answer."""
        everything = Subset(range(self._space.n_groups))
        self._score({EVERYTHING: [everything] * len(self._splits)})

    def _score(self, new: dict[Entry, list[Subset]]) -> None:
        self.subsets |= new
        for entry, subsets in new.items():
            if all(map(self._space.allows, subsets)):
                sizes = np.array(list(map(len, subsets)))
                scores = self._judge.paired_scores(subsets, self._splits)
                if np.isfinite(scores).all():
                    self._scores[entry] = scores - self._judge.size_penalty * sizes
                    self._sizes[entry] = float(sizes.mean())
                elif entry != EVERYTHING:  # which may well be too many for the rows
                    self.failed.append(subsets[int(np.isfinite(scores).argmin())])

    def winner(self, splits: np.ndarray | None = None) -> Entry | None:
        """Choose by these splits, or by all; None if every entry has failed."""
        leader = self.leader(splits)
        if EVERYTHING in self._scores and (
            leader is None or self._beats(EVERYTHING, leader, splits)
        ):
            return EVERYTHING
        return leader

    def leader(self, splits: np.ndarray | None = None) -> Entry | None:
        """Choose among the paths. One that entered later has to be clearly better."""
        leader = None
        for name in dict.fromkeys(entry.path for entry in self._scores):
            rival = None if name == EVERYTHING.path else self.best_size(name, splits)
            if rival and (
                leader is None or self._beats(rival, leader, splits, self._path_doubt)
            ):
                leader = rival
        return leader

    def best_size(self, name: str, splits: np.ndarray | None = None) -> Entry | None:
        """Give a path's smallest entry that no larger one beats."""
        entries = sorted(entry for entry in self._scores if entry.path == name)
        for at, entry in enumerate(entries):
            if not any(self._beats(one, entry, splits) for one in entries[at + 1 :]):
                return entry
        return None

    def lags(self, entry: Entry) -> bool:
        """Tell whether all features beat this entry."""
        return EVERYTHING in self._scores and self._beats(EVERYTHING, entry, None)

    def _beats(
        self, new: Entry, old: Entry, splits: np.ndarray | None, doubt: float = 0.0
    ) -> bool:
        """Tell whether ``new`` gains more than its size and ``doubt`` call for."""
        splits = self._splits if splits is None else splits
        gains = (self._scores[new] - self._scores[old])[splits]
        error, growth = self._error(gains), np.sign(self._sizes[new] - self._sizes[old])
        small, large = sorted([self._sizes[new], self._sizes[old]])
        tol = self._judge.tol
        if self._size_rule == "auto":
            doublings = math.log2((large + _FEW_GROUPS) / (small + _FEW_GROUPS))
            price = error * max(_DOUBT_PER_DOUBLING * doublings, _LEAST_DOUBT)
            price += abs(tol) * max(math.log2(large / small), 1)
        elif self._size_rule == "one_se":
            price = self._error(self._scores[new if growth > 0 else old][splits])
        else:
            price = 0.0
        return bool(gains.mean() > doubt * error + growth * max(price, -tol))

    def _error(self, scores: np.ndarray) -> float:
        """Give one cross-validation's standard error; repeats reuse the same rows."""
        if len(scores) < 2:
            return 0.0
        return scores.std(ddof=1) / math.sqrt(min(len(scores), self._judge.n_folds))
