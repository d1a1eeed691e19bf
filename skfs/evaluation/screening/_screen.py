"""Shortlists of a step's candidates, and when to make them."""

import math
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import chain, compress
from typing import Any

import numpy as np

from ...features import family, final_estimator
from .._evaluator import Evaluator
from .._problem import Problem, Split
from .._subset import Subset
from ..criteria._exact import exact_engine
from ..exact import Declined, ExactEngine
from ..splits._folds import Folds
from ._importances import Importances
from ._linear import LinearStandIn
from ._objective import is_linear
from ._splits import few_splits, leaves_one_out, rows_of
from ._stand_in import StandIn
from ._target import can_learn, can_stand_in, class_codes, sample_rows

_LEAST_ROWS = 30  # on fewer the stand-in's trees cannot split
_LENGTH, _USUAL_DELTA = 3, 0.05  # of a shortlist under "auto", at that risk
_N_ADDITIONS_TRIED = 6  # the best by rough gain, which a stand-in cross-validates
_N_REMOVALS_TRIED = 3
_SCARCE_ROWS = 100  # below this, a greedy path lost a point or two to its pruned form
_MOST_GROUPS_TRIED = 32  # in larger subsets, one group hardly moves the stand-in's loss
_MOST_IMPORTANCE_ROWS = 30_000  # a fit on all columns is the dearest of a search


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
                f"screen={screen!r} needs a target y of classes, finite numbers or "
                "survival times. Use screen=None, or 'auto', which steps aside where "
                "it cannot apply."
            )
        return bool(screen < problem.layout.n_groups)
    n_rows = problem.X.shape[0]
    return (
        exact is None
        and "every_candidate" not in needs
        and not (folds is not None and leaves_one_out(folds, n_rows))
        and n_rows >= _LEAST_ROWS
        and problem.layout.n_groups > _LENGTH
        and can_stand_in(problem)
        and not _has_exact_engine(problem)  # even unused: `engine` changes no result
    )


def _has_exact_engine(problem: Problem) -> bool:
    try:
        exact_engine(problem)
    except Declined:
        return False
    return True


class Screen:
    """Ranks moves by the stand-in, so that the estimator is fitted on a few only.

    Attributes
    ----------
    length : int
        The length of a shortlist.
    """

    def __init__(self, evaluator: Evaluator, folds: Folds, screen: int | str) -> None:
        self._evaluator = evaluator
        self._backend = evaluator.backend
        self._problem = self._backend.problem
        self._folds = folds
        self._automatic = isinstance(screen, str)
        # If each place catches a like share of misses, the risk falls geometrically.
        care = max(math.log(evaluator.delta) / math.log(_USUAL_DELTA), 1)
        self.length = round(_LENGTH * care) if isinstance(screen, str) else int(screen)

    @cached_property
    def decides_alone(self) -> bool:
        """Whether the stand-in is like enough to the estimator to take steps alone."""
        problem = self._problem
        return (
            self._automatic
            and self.length == _LENGTH
            and family(problem.estimator) in ("boosting", "forest")
            and not is_linear(problem.estimator)
            and not callable(problem.scoring)
            and not self.unreadable.any()
        )

    @property
    def unreadable(self) -> np.ndarray:
        """Mark the groups of which a stand-in knows nothing, such as free text."""
        return self._stand_ins[0].unreadable

    @property
    def scarce(self) -> bool:
        """Whether rows, or those outside the largest class, are too few for greed."""
        return self._stand_ins[0].n_minority_rows < _SCARCE_ROWS

    def shortlist(
        self, subset: Subset, groups: Sequence[int], length: int | None = None
    ) -> list[int]:
        """Give the most promising of ``groups`` to flip in ``subset``, sorted.

        They are all inside ``subset``, or all outside. The stand-ins take turns to
        name one. Groups that they cannot read, such as free text, are listed besides.
        """
        length = length or self.length
        if len(groups) <= length:
            return list(groups)
        unreadable = self.unreadable[groups]
        readable = list(compress(groups, ~unreadable))
        orders = [
            self._ranked(stand_in, subset, readable, None)[:length]
            for stand_in in self._stand_ins
        ]
        chosen = list(dict.fromkeys(chain(*zip(*orders, strict=True))))
        return sorted([*chosen[:length], *compress(groups, unreadable)])

    def best_flip(
        self, subset: Subset, groups: Sequence[int], prices: np.ndarray | None = None
    ) -> Subset:
        """Add or remove the one of ``groups`` that the main stand-in likes best."""
        return subset ^ self._ranked(self._stand_ins[0], subset, groups, prices)[:1]

    def loss(self, subset: Subset) -> float:
        """Give the main stand-in's cross-validated loss."""
        return self._stand_ins[0].loss(frozenset(subset))

    def by_importance(self, subset: Subset) -> list[int]:
        """Give the members, the most important to the main stand-in first."""
        worth = self._stand_ins[0].fit(frozenset(subset)).importances
        return sorted(subset, key=lambda group: -worth[group])

    def importances(self) -> list[np.ndarray]:
        """Give the groups' importances to the main stand-in, and to the estimator.

        The second is left out unless the estimator is a tree model that has its own.
        """
        everything = Subset(range(self._problem.layout.n_groups))
        found = [self._stand_ins[0].fit(frozenset(everything)).importances]
        model = final_estimator(self._problem.estimator)
        if hasattr(type(model), "feature_importances_"):
            classes = class_codes(self._problem)
            rows = sample_rows(rows_of(self._splits), classes, _MOST_IMPORTANCE_ROWS)
            own = Importances(self._evaluator).own(everything, rows)
            found += [] if own is None else [own]
        return found

    def _ranked(
        self,
        stand_in: StandIn,
        subset: Subset,
        groups: Sequence[int],
        prices: np.ndarray | None,
    ) -> list[int]:
        """Order ``groups`` by what flipping each gains, per price, best first.

        One pass gives a rough order, and cross-validation settles the first few.
        """
        if len(groups) <= 1:
            return list(groups)
        self._backend.check_time()
        held, order, removing = frozenset(subset), np.array(groups), groups[0] in subset
        prices = np.ones(self._problem.layout.n_groups) if prices is None else prices
        if removing:
            # Many are unused in a large subset: of those, the weakest alone goes first.
            keys = [stand_in.gains(frozenset()), stand_in.fit(held).importances]
            order = order[np.lexsort([(key / prices)[order] for key in keys])]
        else:
            worth = stand_in.gains(held) / prices
            order = order[np.argsort(-worth[order], kind="stable")]
        if len(held) <= _MOST_GROUPS_TRIED:
            first = order[: _N_REMOVALS_TRIED if removing else _N_ADDITIONS_TRIED]
            losses = [stand_in.loss(held ^ {group}) for group in first.tolist()]
            gains = stand_in.loss(held) - np.array(losses)
            # Prices weigh only a trade: score won for money, or lost to save it.
            worth = np.where((gains < 0) == removing, gains / prices[first], gains)
            order[: len(first)] = first[np.argsort(-worth, kind="stable")]
        return order.tolist()

    @cached_property
    def _splits(self) -> list[Split]:
        return few_splits(self._folds, self._problem.X.shape[0])

    @cached_property
    def _stand_ins(self) -> list[StandIn]:
        """Give the stand-ins that suit the estimator, the main one first."""
        problem, splits = self._problem, self._splits
        if is_linear(problem.estimator):
            return [LinearStandIn(problem, splits)]
        from ._trees import TreeStandIn  # this loads numba

        if family(problem.estimator) in ("boosting", "forest", "tree"):
            return [TreeStandIn(problem, splits)]
        return [TreeStandIn(problem, splits), LinearStandIn(problem, splits)]
