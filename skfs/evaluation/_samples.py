"""The evidence of a race: subsets' losses, a block of samples at a time."""

from collections.abc import Sequence

import numpy as np

from ._archive import EMPTY_ROW, ESTIMATE, RaceEntry
from ._evaluator import Evaluator, rounded
from ._losses import row_metric
from ._subset import Subset
from .splits._left_out import LeftOutBackend

_FIRST_BLOCK = 32  # rows; on fewer, models that differ agree too often by chance
_GROWTH = 1.5


class Samples:
    """Losses in the units of the score: lower is better, and inf is a failure.

    ``evaluator.samples()`` makes it. A sample is a left-out row, a test row of a fold,
    or, for scores that are no mean over rows, a whole fold.

    Attributes
    ----------
    total : int
        How many samples there are.
    width : float
        The range of a sample, known in advance; inf if there is none.
    bounded : bool
        Whether samples keep to that range without being clipped.
    per_row, left_out : bool
        Whether samples are rows, and whether those come one by one.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._backend = backend = evaluator.backend
        self._metric = metric = row_metric(backend.problem)
        self.left_out = isinstance(backend, LeftOutBackend)
        self.per_row = metric is not None
        self.width = np.inf if metric is None else metric.width
        self.bounded = metric is not None and metric.bounded
        self._race = 1
        if self.left_out:
            self.total = len(backend.splits)
            return
        folds = range(evaluator.n_folds)
        self.total = sum(len(backend.splits[at].test) if metric else 1 for at in folds)

    def blocks(self, rng: np.random.RandomState) -> list[np.ndarray]:
        """Start a race: give all samples in a fresh random order, cut into blocks."""
        if isinstance(self._backend, LeftOutBackend):
            self._backend.forget_losses()
        n_units = self.total if self.left_out else self._evaluator.n_folds
        ends = [_FIRST_BLOCK if self.left_out else 1]
        while ends[-1] < n_units:
            ends.append(max(ends[-1] + 1, int(ends[-1] * _GROWTH - 1)))
        return np.split(rng.permutation(n_units), ends[:-1])

    def draw(self, subsets: Sequence[Subset], block: np.ndarray) -> np.ndarray:
        """Give each subset's losses on a block, with its size penalty."""
        evaluator, backend, metric = self._evaluator, self._backend, self._metric
        if metric is None:
            losses = -evaluator.fold_scores(subsets, block)
        elif isinstance(backend, LeftOutBackend):
            losses = metric.scale * backend.losses(evaluator.admit(subsets), block)
        else:
            rows = evaluator.admit(subsets)
            parts = [
                backend.split_losses(metric, rows, split) for split in block.tolist()
            ]
            losses = metric.scale * np.hstack(parts)
        backend.on_progress()
        sizes = np.array([[len(subset)] for subset in subsets])
        return losses + evaluator.size_penalty * sizes

    def means(self, losses: np.ndarray) -> np.ndarray:
        """Give mean losses, rounded so that near-ties fall alike under any engine."""
        return rounded(losses.mean(axis=1), digits=6)

    def begin_log(self) -> None:
        """Give the entries that follow the next race's number."""
        entries = self._backend.archive.races
        self._race = entries[-1].race + 1 if entries else 1

    def log(self, subsets: Sequence[Subset], losses: np.ndarray, outcome: str) -> None:
        """Record for ``races_`` how these subsets left the race."""
        top = self._metric.top if self._metric else 0.0
        for subset, mean in zip(subsets, losses.mean(axis=1).tolist(), strict=True):
            self._log(subset, losses.shape[1], top - mean, outcome)

    def log_unopposed(self, subset: Subset, outcome: str) -> None:
        """Record a race's only candidate, which has met all the samples."""
        archive = self._backend.archive
        row = np.array([archive.row_of(subset.bits)])
        score = archive.means(row)[0, ESTIMATE] if outcome == "won" else -np.inf
        penalty = self._evaluator.size_penalty * len(subset)
        self._log(subset, self.total, score - penalty, outcome)

    @property
    def n_logged(self) -> int:
        """How many entries the log has."""
        return len(self._backend.archive.races)

    def undo(self, n_steps: int, n_logged: int) -> None:
        """Take the last steps off ``path_``, and cut the log back to ``n_logged``."""
        archive = self._backend.archive
        del archive.path[len(archive.path) - n_steps :], archive.races[n_logged:]

    def _log(self, subset: Subset, n_samples: int, value: float, outcome: str) -> None:
        archive = self._backend.archive
        score = value + self._evaluator.size_penalty * len(subset)
        row = archive.row_of(subset.bits) or EMPTY_ROW
        flipped = (subset.bits ^ archive.path[-1]).bit_length() - 1
        archive.races.append(
            RaceEntry(self._race, row, flipped, n_samples, score, outcome)
        )
