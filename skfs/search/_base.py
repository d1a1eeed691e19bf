"""What every search is."""

from abc import ABCMeta, abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from ..evaluation import Evaluator, Subset
from ..storage import VersionedEstimator
from ._space import SearchSpace


class Search(VersionedEstimator, metaclass=ABCMeta):
    """The base of all searches: subclass it, and write ``run``.

    As with an estimator, the constructor only stores its arguments, so that ``clone``
    and ``set_params(search__...)`` work. The selector sees to the rest: limits, the
    final size, and the choice of the winner.

    Examples
    --------
    >>> from skfs.search import Search
    >>> class BestPair(Search):
    ...     def run(self, evaluator, space):
    ...         singles = space.additions(space.start)
    ...         pairs = [pair for one in singles for pair in space.additions(one)]
    ...         return evaluator.best(pairs)
    """

    def needs(self) -> set[str]:
        """Say what the selector is to prepare, beside one cross-validation.

        Returns
        -------
        needs : set of str
            Any of "repeats" (reshuffled cross-validations; the default), "finalists"
            (with a budget or a screen, other paths compete with the answer) and
            "every_candidate" (``screen="auto"`` steps aside).
        """
        return {"repeats"}

    @abstractmethod
    def run(self, evaluator: Evaluator, space: SearchSpace) -> Iterable[int] | None:
        """Explore ``space``, and give the subset found best.

        If that subset is of the wrong size or over the budget, the selector adds or
        removes groups greedily until it is not.

        Parameters
        ----------
        evaluator : Evaluator
            Scores subsets. Hand it many at a time.
        space : SearchSpace
            The start, the legal moves and the sizes wanted.

        Returns
        -------
        subset : iterable of int, or None
            None leaves the choice to the scores on record.
        """


def walk_to_answer(evaluator: Evaluator, space: SearchSpace, subset: Subset) -> Subset:
    """Add or remove the best group, again and again, until ``subset`` is allowed."""
    subset = space.prerequisites.completed(subset | space.fixed)
    while not space.allows(subset):
        step = evaluator.best(space.toward(subset))
        if step is None:  # what failed may have been only a shortlist
            step = evaluator.best(replace(space, screen=None).toward(subset))
        if step is None:
            break
        subset = step
        evaluator.move_to(subset)
    return subset
