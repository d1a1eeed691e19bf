"""Shortlists of a step's candidates, and when to make them."""

import math
from collections.abc import Sequence, Set
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from ...features import family, final_estimator
from .._evaluator import Evaluator
from .._problem import Problem
from .._subset import Subset
from ..exact import ExactEngine
from ..splits._folds import Folds
from ._importances import Importances
from ._splits import few_splits, leaves_one_out
from ._target import can_learn

if TYPE_CHECKING:
    from ._stand_in import StandIn

_LEAST_ROWS = 30  # on fewer the stand-in's trees cannot split
_LENGTH, _USUAL_DELTA = 3, 0.05  # of a shortlist under "auto", at that risk
_N_ADDITIONS_TRIED = 6  # those of most split gain get the stand-in's cross-validation
_N_REMOVALS_TRIED = 3
_MOST_GROUPS_TRIED = 32  # in larger subsets, one group hardly moves the stand-in's loss
_MOST_IMPORTANCE_ROWS = 30_000


def screens(
    screen: Any,
    problem: Problem,
    exact: ExactEngine | None,
    needs: Set[str],
    folds: Folds | None = None,
) -> bool:
    """Tell whether a selector with this ``screen`` argument screens."""
    if screen is None:
        return False
    if screen != "auto":
        if not can_learn(problem.y):
            raise ValueError(
                f"screen={screen!r} needs a target y of classes or finite numbers. Use "
                "screen=None, or 'auto', which steps aside where it cannot apply."
            )
        return True
    n_rows, estimator = problem.X.shape[0], problem.estimator
    return (
        exact is None
        and "every_candidate" not in needs
        and not (folds is not None and leaves_one_out(folds, n_rows))
        and n_rows >= _LEAST_ROWS
        and (is_classifier(estimator) or is_regressor(estimator))
        and can_learn(problem.y)
    )


class Screen:
    """Ranks moves by the stand-in, so that the estimator is fitted on a few only.

    Attributes
    ----------
    length : int
        The length of a shortlist.
    """

    def __init__(self, evaluator: Evaluator, folds: Folds, screen: int | str) -> None:
        self._evaluator = evaluator
        self._backend = evaluator._backend
        self._problem = self._backend.problem
        self._folds = folds
        self._automatic = isinstance(screen, str)
        # If each place catches a like share of misses, the risk falls geometrically.
        care = max(math.log(evaluator.delta) / math.log(_USUAL_DELTA), 1)
        self.length = round(_LENGTH * care) if isinstance(screen, str) else int(screen)

    @cached_property
    def faithful(self) -> bool:
        """Whether the stand-in is like enough to the estimator to take steps alone."""
        problem = self._problem
        return (
            self._automatic
            and self.length == _LENGTH
            and family(problem.estimator) in ("boosting", "forest")
            and not callable(problem.scoring)
            and problem.layout.n_groups > _LENGTH
            and not self._stand_in.unreadable.any()
        )

    def shortlist(
        self, subset: Subset, groups: Sequence[int], length: int | None = None
    ) -> list[int]:
        """Give the most promising of ``groups`` to flip in ``subset``, sorted.

        They are all inside ``subset``, or all outside. Those that the stand-in cannot
        read, such as free text, are listed besides.
        """
        length = length or self.length
        if len(groups) <= length:
            return list(groups)
        unreadable = self._stand_in.unreadable
        chosen = self.ranked(subset, [one for one in groups if not unreadable[one]])
        return sorted([*chosen[:length], *(one for one in groups if unreadable[one])])

    def ranked(
        self, subset: Subset, groups: Sequence[int], prices: np.ndarray | None = None
    ) -> list[int]:
        """Order ``groups`` by what flipping each gains, per price, best first.

        Split gains give a rough order, and cross-validation settles the first few.
        """
        if len(groups) <= 1:
            return list(groups)
        self._backend.check_time()
        stand_in, held = self._stand_in, frozenset(subset)
        order = np.array(groups)
        prices = np.ones(self._problem.layout.n_groups) if prices is None else prices
        if groups[0] in held:
            # Many are unused in a large subset: of those, the weakest alone goes first.
            keys = [stand_in.split_gains(frozenset()), stand_in.fit(held).gains]
            order = order[np.lexsort([(key / prices)[order] for key in keys])]
            n_tried = _N_REMOVALS_TRIED
        else:
            worth = stand_in.split_gains(held) / prices
            order = order[np.argsort(-worth[order], kind="stable")]
            n_tried = _N_ADDITIONS_TRIED
        if len(held) <= _MOST_GROUPS_TRIED:
            first = order[:n_tried]
            losses = np.array([self.loss(subset ^ {group}) for group in first.tolist()])
            gains = self.loss(subset) - losses
            # Prices weigh only a trade: score won for money, or lost to save it.
            per_price = gains < 0 if groups[0] in held else gains > 0
            worth = np.where(per_price, gains / prices[first], gains)
            order[:n_tried] = first[np.argsort(-worth, kind="stable")]
        return order.tolist()

    def loss(self, subset: Subset) -> float:
        """Give the stand-in's cross-validated loss."""
        self._backend.check_time()
        return self._stand_in.loss(frozenset(subset))

    def importances(self) -> list[np.ndarray]:
        """Give the groups' importances to the stand-in, and to the estimator.

        The second is left out unless the estimator is a tree model that has its own.
        """
        everything = Subset(range(self._problem.layout.n_groups))
        found = [self._stand_in.fit(frozenset(everything)).gains]
        if hasattr(
            type(final_estimator(self._problem.estimator)), "feature_importances_"
        ):
            own = Importances(self._evaluator).own(everything, _MOST_IMPORTANCE_ROWS)
            found += [] if own is None else [own]
        return found

    @cached_property
    def _stand_in(self) -> "StandIn":
        from ._stand_in import StandIn  # this loads numba

        problem = self._problem
        return StandIn(problem, few_splits(self._folds, problem.X.shape[0]))
