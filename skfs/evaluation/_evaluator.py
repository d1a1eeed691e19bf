"""What a search may ask about scores."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ._archive import EMPTY_ROW, ESTIMATE, HIGH, LOW
from ._backend import Backend
from ._limits import SearchStopped
from ._memory import refuse_oversized_archive
from ._prerequisites import Prerequisites
from ._subset import Subset, as_subset

if TYPE_CHECKING:
    from ._samples import Samples

Groups = Iterable[int]


class Evaluator:
    """Scores subsets for a search, and keeps the record. A selector makes it.

    Scores are cached, so asking again is free. Every answer is the one that
    refitting would give: where an exact engine's error could change it, the real
    estimator decides. A subset whose fit fails scores ``-inf``. When ``max_time`` or
    ``max_evaluations`` is reached, any call may end the search by raising. Under
    ``requires``, a subset stands for itself with the prerequisites that it lacks.

    Attributes
    ----------
    n_folds : int
        The splits of one cross-validation.
    n_splits : int
        Those, and the splits of all repeats that may be asked for.
    tol : float
        The least gain that counts.
    size_penalty : float
        Taken off a subset's mean score for each group in it.
    delta : float
        The risk of error that the user accepts in decisions on noisy estimates.
    limited : bool
        Whether ``max_time`` or ``max_evaluations`` is set.
    stop_reason : str
        A search may set this; it becomes ``stop_reason_``.

    Examples
    --------
    >>> from skfs.search import Search
    >>> class BestSingle(Search):
    ...     def run(self, evaluator, space):
    ...         return evaluator.best(space.neighbors(space.start))
    """

    def __init__(
        self,
        backend: Backend,
        *,
        tol: float,
        size_penalty: float,
        delta: float,
        prerequisites: Prerequisites | None = None,
    ) -> None:
        self.backend = backend
        self._prerequisites = prerequisites or Prerequisites()
        self._archive = backend.archive
        self.n_folds = backend.archive.n_folds
        self.n_splits = backend.archive.n_counted
        self.tol = tol
        self.size_penalty = size_penalty
        self.delta = delta
        self.limited = backend.limits.given
        self.stop_reason = "converged"

    @property
    def _folds(self) -> np.ndarray:
        return np.arange(self._archive.n_required)

    def best(self, subsets: Sequence[Groups]) -> Subset | None:
        """Give the subset with the highest score, or the first of those that tie.

        Give None if there are no subsets, or all of them failed.
        """
        row = self._best_row(self._fill(subsets, self._folds))
        return None if row is None else self._archive.subset(row)

    def beats(self, one: Groups, other: Groups, by: float = 0.0) -> bool:
        """Tell whether ``score(one) - score(other) > by``."""
        return self._exceeds(self._fill([one, other], self._folds), by)

    def improves(self, new: Groups, old: Groups) -> bool:
        """Tell whether ``new`` should replace ``old``, given ``tol``.

        A smaller subset need only be no worse, or lose no more than a negative
        ``tol``. Any other has to gain more than ``tol``, and a larger one has also to
        win back what a negative ``tol`` gives away.
        """
        rows = self._fill([new, old], self._folds)
        if np.isnan(self._archive.means(rows[:1])[0, ESTIMATE]):
            return False
        new_size, old_size = self._archive.sizes[rows]
        if new_size < old_size:
            return not self._exceeds(rows[::-1], max(-self.tol, 0.0))
        needed = abs(self.tol) if new_size > old_size else max(self.tol, 0.0)
        return self._exceeds(rows, needed)

    def scores(self, subsets: Sequence[Groups]) -> np.ndarray:
        """Give each subset's mean score less its size penalty, to seven digits.

        ``best`` and ``beats`` are exact, and can need far fewer fits.
        """
        rows = self._fill(subsets, self._folds)
        while True:
            low, high = rounded(self._objective(rows)[:, LOW:]).T
            if not (low < high).any():
                return low
            for row in np.unique(rows[low < high]).tolist():
                self.backend.tighten(row)

    def fold_scores(self, subsets: Sequence[Groups], splits: Groups) -> np.ndarray:
        """Give scores on chosen splits alone, to seven digits, without the penalty.

        The shape is (len(subsets), len(splits)). From then on a subset's score is
        its mean over all the splits that it has met.
        """
        chosen = np.fromiter(splits, dtype=np.intp)
        rows = self._fill(subsets, chosen)
        while True:
            bounds = rounded(self._archive.bounds[rows[:, None], LOW:, chosen])
            at_row, at_split = np.nonzero(bounds[..., 0] < bounds[..., 1])
            if not len(at_row):
                return bounds[..., 0]
            cells = zip(rows[at_row].tolist(), chosen[at_split].tolist(), strict=True)
            self.backend.refit(sorted(set(cells)))

    def paired_scores(self, subsets: Sequence[Groups], splits: Groups) -> np.ndarray:
        """Do as ``fold_scores``, for each subset on the split at its own place."""
        splits = list(splits)
        if self.backend.exact is None:  # in one batch, so that workers share the fits
            cells = set(zip(self.admit(subsets).tolist(), splits, strict=True))
            done = self._archive.done
            self.backend.refit(
                sorted(c for c in cells if c[0] != EMPTY_ROW and not done[c])
            )
        pairs = zip(subsets, splits, strict=True)
        return np.array([self.fold_scores([one], [at]).item() for one, at in pairs])

    def ranking(self) -> "Ranking":
        """Give an empty queue that hands subsets back best first."""
        return Ranking(self)

    def samples(self) -> "Samples":
        """Give the losses that a race is run on, a block of rows or folds at a time."""
        from ._samples import Samples  # it imports this module

        return Samples(self)

    def move_to(self, subset: Groups) -> None:
        """Record in ``path_`` that the search now stands at ``subset``."""
        bits = self._prerequisites.completed(subset).bits
        if self._archive.path[-1:] != [bits]:
            self._archive.path.append(bits)
            self.backend.on_move()

    def expect(self, n_subsets: int) -> None:
        """Note that so many subsets are sure to be scored; refuse them if too many."""
        self.backend.expect(n_subsets)
        if not self.limited:
            refuse_oversized_archive(n_subsets, self._archive.done.shape[1])

    def admit(self, subsets: Sequence[Groups]) -> np.ndarray:
        """Give the subsets' rows in the archive, or stop at a limit."""
        backend = self.backend
        backend.check_time()
        complete = self._prerequisites.completed if self._prerequisites else as_subset
        asked, n_before = list(map(complete, subsets)), len(self._archive)
        rows = self._archive.admit(
            asked, n_before - 1 + backend.limits.evaluations_left
        )
        backend.limits.n_evaluations += len(self._archive) - n_before
        if len(rows) < len(asked):
            backend.fill(rows, self._folds)  # the last that are allowed may yet win
            raise SearchStopped("max_evaluations")
        return rows

    def _fill(self, subsets: Sequence[Groups], splits: np.ndarray) -> np.ndarray:
        rows = self.admit(subsets)
        self.backend.fill(rows, splits)
        return rows

    def _objective(self, rows: np.ndarray) -> np.ndarray:
        means = self._archive.means(rows)
        if self.size_penalty:
            means -= self.size_penalty * self._archive.sizes[rows, None]
        return means

    def _best_row(self, rows: np.ndarray) -> int | None:
        while len(rows):
            estimate, low, high = self._objective(rows).T
            leader = low.argmax()
            # A rival has to pass the leader, or tie with it and come first.
            rivals = high > low[leader]
            rivals[:leader] = high[:leader] >= low[leader]
            rivals[leader] = False
            if not rivals.any():
                return None if np.isnan(estimate[leader]) else int(rows[leader])
            rivals[leader] = True
            unsure = np.flatnonzero(rivals & (low < high))
            self.backend.tighten(int(rows[unsure[high[unsure].argmax()]]))
            rows = rows[rivals]
        return None

    def _exceeds(self, pair: np.ndarray, margin: float) -> bool:
        while True:
            one, other = self._objective(pair).tolist()
            if one[HIGH] == -np.inf or one[HIGH] - other[LOW] <= margin:
                return False
            settled = one[LOW] == one[HIGH] and other[LOW] == other[HIGH]
            if settled or one[LOW] - other[HIGH] > margin:
                return one[LOW] - other[HIGH] > margin
            first = other[LOW] == other[HIGH] or (
                one[HIGH] - one[LOW] > other[HIGH] - other[LOW]
            )
            self.backend.tighten(int(pair[0 if first else 1]))


class Ranking:
    """A queue of subsets: the best leaves first, then the smaller, then the older."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._rows = np.empty(0, dtype=np.intp)

    def add(self, subsets: Sequence[Groups]) -> None:
        """Score subsets, and queue them."""
        evaluator = self._evaluator
        rows = np.append(self._rows, evaluator._fill(subsets, evaluator._folds))
        self._rows = rows[np.argsort(evaluator._archive.sizes[rows], kind="stable")]

    def pop(self) -> Subset | None:
        """Take out the best subset; None if only failed ones are left, or none."""
        row = self._evaluator._best_row(self._rows)
        if row is None:
            return None
        self._rows = self._rows[self._rows != row]
        return self._evaluator._archive.subset(row)


def rounded(values: np.ndarray, digits: int = 7) -> np.ndarray:
    """Round to significant digits, which hides an engine's own rounding."""
    usable = np.isfinite(values) & (np.abs(values) > 1e-290)
    scale = 10.0 ** (
        digits - 1 - np.floor(np.log10(np.abs(np.where(usable, values, 1.0))))
    )
    return np.where(usable, np.round(values * scale) / scale, values)
