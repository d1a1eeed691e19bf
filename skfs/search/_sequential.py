"""The search of ``SequentialFeatureSelector``, with scikit-learn's stopping rule."""

import math
from dataclasses import replace

from ..evaluation import Evaluator, Subset
from ._base import Search
from ._space import SearchSpace
from ._stepwise import stepwise


class Sequential(Search):
    """Add or remove the best group, one at a time.

    With ``while_gaining``, as for AIC and BIC, the score alone decides an open size.
    """

    def __init__(
        self,
        tol: float | None,
        floating: bool,
        patience: int | None,
        while_gaining: bool,
    ) -> None:
        self.tol = tol
        self.floating = floating
        self.patience = patience
        self.while_gaining = while_gaining

    def needs(self) -> set[str]:
        return set()

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        backward = space.direction == "backward"
        best: Subset | None = None
        to_half = space.own_size and self.tol is None and not self.while_gaining
        if to_half and not backward and space.prerequisites:
            # A group that brings its prerequisites must not pass the half.
            most = max(space.n_groups // 2, len(space.start), space.min_size)
            space = replace(space, max_size=most)

        def as_scikit_learn(current: Subset, step: Subset | None) -> str | None:
            if step is None:
                taken = space.n_groups - len(current) if backward else len(current)
                most = space.n_groups // 2 if self.tol is None else space.n_groups - 1
                return "size" if taken >= most else None
            # It never scores the full set, so the first removal always goes ahead.
            if self.tol is None or len(current) == space.n_groups:
                return None
            gains = evaluator.beats(step, current, math.nextafter(self.tol, -math.inf))
            return None if gains else "tol"

        def without_gain(current: Subset, step: Subset | None) -> str | None:
            if step is None:
                return None
            needed = self.tol or 0.0
            if backward:  # a tie goes to the smaller subset
                needed = math.nextafter(needed, -math.inf)
            return None if evaluator.beats(step, current, needed) else "tol"

        def out_of_patience(current: Subset, step: Subset | None) -> str | None:
            nonlocal best
            if self.patience is None or step is not None:
                return None
            if best is None or evaluator.improves(current, best):
                best = current
            past = len(best) - len(current) if backward else len(current) - len(best)
            return "patience" if past >= self.patience else None

        may_stop_early = space.own_size or self.patience is not None
        if (
            (to_half or not may_stop_early)
            and not space.screen
            and space.budget == math.inf
        ):
            evaluator.expect(_n_candidates(space, to_half))
        if backward and not space.own_size and space.allows(space.start):
            evaluator.best([space.start])  # keeping everything is a candidate too
        own_rule = without_gain if self.while_gaining else as_scikit_learn
        rule = own_rule if space.own_size else out_of_patience
        return stepwise(evaluator, space, floating=self.floating, reason_to_stop=rule)


def _n_candidates(space: SearchSpace, to_half: bool) -> int:
    """Count the subsets that a walk through all the sizes, or half of them, scores."""
    size, half = len(space.start), space.n_groups // 2
    if space.direction == "backward":
        last = space.n_groups - half if to_half else space.min_size
        n_fixed = len(space.fixed)
        return sum(range(max(last - n_fixed, 0) + 1, size - n_fixed + 1))
    last = half if to_half else space.max_size
    return sum(range(space.n_groups - last + 1, space.n_groups - size + 1))
