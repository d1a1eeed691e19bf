"""Recursive feature elimination."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._checks import check_number, is_integer
from ..evaluation import Evaluator, Subset
from ..evaluation.screening import Importances
from ._base import Search
from ._finalists import PRICE_POWERS, is_better
from ._space import SearchSpace


class Eliminate(Search):
    """Fit, drop the least important features, and repeat (Guyon and others, 2002).

    Importance is the estimator's ``coef_`` or ``feature_importances_``, from a fit on
    all rows; a group has the sum of its columns'. With a fixed size the result is that
    of scikit-learn's ``RFE``. Where the estimator has neither, or an encoder hides
    which column they belong to, importance is the loss of held-out score when a group
    is shuffled.

    It starts from all features, or from ``initial_features`` if the selector's
    ``direction`` is "backward". Unless the size is fixed, every size on the way is
    cross-validated, as in ``RFECV``. Under a budget it compares three paths, by
    importance divided by price to the powers 0, 1/2 and 1.

    Parameters
    ----------
    step : int or float, default=1
        How many groups to drop after each fit, or, between 0 and 1, what share of
        those at the start.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.svm import SVR
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import Eliminate
    >>> X, y = make_friedman1(n_samples=300, n_features=15, random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     SVR(C=10), search=Eliminate(step=0.2), n_features_to_select=5
    ... )
    >>> selector.fit(X, y).get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """

    def __init__(self, step: float = 1) -> None:
        self.step = step

    def needs(self) -> set[str]:
        return set()

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset | None:
        """Search, and give the subset found best."""
        if is_integer(self.step):
            check_number("step", self.step, low=1, integer=True)
        else:
            check_number("step", self.step, low=0, high=1, ends="()")
        backward = space.direction == "backward"
        start = space.start if backward else Subset(range(space.n_groups))
        if start != space.start:  # so that `path_` holds removals alone
            evaluator.samples().undo(1, 0)
            evaluator.move_to(start)
        space = replace(space, direction="backward", start=start, screen=None)
        importances, best, jump = Importances(evaluator), None, None
        for power in PRICE_POWERS if space.prices_matter() else (0.0,):
            for subset in self._path(evaluator, space, importances, power):
                answers = space.allows(subset) and evaluator.best([subset])
                if answers and is_better(evaluator, space, subset, best):
                    best = subset
                elif evaluator.limited:
                    evaluator.best([subset])  # so that a limit finds some answer
                if not power:  # `path_` shows one path, and a jump if another won
                    evaluator.move_to(subset)
                elif subset is best:
                    jump = best
        if jump is not None:
            evaluator.move_to(jump)
        evaluator.stop_reason = "size"
        return best or subset

    def _path(
        self,
        evaluator: Evaluator,
        space: SearchSpace,
        importances: Importances,
        power: float,
    ) -> Iterator[Subset]:
        current = space.start
        step = int(self.step if self.step >= 1 else max(self.step * len(current), 1))
        yield current
        while groups := space.removable(current):
            worth = importances.own(current)
            worth = importances.by_permutation(current) if worth is None else worth
            if worth is None:  # the fit failed, or no shuffle changed the score
                following = evaluator.best(space.removals(current))
                if following is None and len(groups) == 1:
                    return
                current = following or current - groups[:1]
            else:
                worth = worth / space.prices(current) ** power
                current = _without_least(space, current, worth, step)
            yield current


def _without_least(
    space: SearchSpace, current: Subset, worth: np.ndarray, step: int
) -> Subset:
    """Drop up to ``step`` groups, but halt on first reaching a possible answer."""
    allowed_before, groups = space.allows(current), np.array(space.removable(current))
    for group in groups[np.argsort(worth[groups], kind="stable")[:step]].tolist():
        if space.admits(current - {group}):
            current -= {group}
            if space.allows(current) and not allowed_before:
                break
    return current
