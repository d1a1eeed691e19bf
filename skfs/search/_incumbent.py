"""The best answer so far, for searches that take each mean at face value."""

from ..evaluation import Evaluator, Subset
from ._space import SearchSpace


class Incumbent:
    """Keeps the best of the allowed subsets offered, as ``tol`` has it."""

    def __init__(self, evaluator: Evaluator, space: SearchSpace) -> None:
        self._evaluator = evaluator
        self._space = space
        self.subset: Subset | None = None
        self._stale = 0

    def offer(self, subset: Subset | None) -> None:
        """Keep ``subset`` if it may be the answer, and improves on the one held."""
        if subset is None or not self._space.allows(subset):
            return
        if self.subset is None:
            self.subset, self._stale = self._evaluator.best([subset]), 0
        elif self._evaluator.improves(subset, self.subset):
            self.subset, self._stale = subset, 0

    def is_stale(self, patience: int) -> bool:
        """End a round, and tell whether the last ``patience`` brought no gain.

        Never so where the user has said which sizes to cover.
        """
        self._stale += 1
        may_stop = self._space.own_size and self.subset is not None
        return may_stop and self._stale > patience
