"""One race among candidates, from the start line to a winner."""

import math
from collections.abc import Sequence

import numpy as np

from ..evaluation import Evaluator, Samples, Subset
from ._bounds import GUARANTEED, Terms, keep_racing

# With bound="auto" and folds, how many may go on to the first fold, the second, ...
_PLACES = (3, 2, 1)
_SHARE_IN_SECOND_TRIAL = 1 / 4


class Racetrack:
    """Runs the races of one search."""

    def __init__(self, evaluator: Evaluator, bound: str, rng: np.random.RandomState):
        self._evaluator = evaluator
        self._samples = samples = Samples(evaluator)
        self._rng = rng
        self._number = 0
        self.thrifty = bound == "auto" and not samples.left_out
        if bound == "auto":
            bound = "betting" if samples.left_out and samples.bounded else "brace"
        self._bound = bound
        self.standings: list[Subset] = []  # of the last race, worst first

    def winner(self, field: Sequence[Subset]) -> Subset | None:
        """Race the candidates, and score the winner in full; None if all fail."""
        field = list(field)
        while field:
            self._number += 1
            self.standings = []
            winner, failed = self._final(*self._trials(field))
            if winner is not None:
                return winner
            field = [subset for subset in field if subset not in failed]
        return None

    def _trials(self, field: list[Subset]) -> tuple[list[Subset], np.ndarray]:
        """Cut a large field down to a few finalists, on cheap fits."""
        trials = self._samples.trials
        losses = np.empty((len(field), 0))
        if not (self.thrifty and trials) or len(field) <= _PLACES[0] + 1:
            return field, losses
        second = max(math.ceil(len(field) * _SHARE_IN_SECOND_TRIAL), _PLACES[0] + 3)
        for heat, places in enumerate((second, _PLACES[0])):
            block = trials[(2 * self._number + heat) % len(trials)]
            drawn = self._samples.draw(field, block)
            if not np.isfinite(drawn).all():
                break  # too few rows for this estimator, perhaps: let the folds judge
            losses = np.hstack([losses, drawn])
            field, losses = self._cut(field, losses, self._best_of(losses, places))
        return field, losses

    def _final(
        self, field: list[Subset], losses: np.ndarray
    ) -> tuple[Subset | None, list[Subset]]:
        """Give the winner, and the candidates that failed."""
        samples, started, failed = self._samples, len(field), []
        blocks = samples.blocks(self._rng)
        terms = self._terms(len(blocks))
        margin = abs(self._evaluator.tol)
        tried = losses.shape[1] > 0  # evidence from the trials goes on counting
        for look, block in enumerate(blocks, start=1):
            losses = np.hstack([losses, samples.draw(field, block)])
            works = np.isfinite(losses.sum(axis=1))
            failed += [one for one, ok in zip(field, works, strict=True) if not ok]
            field, losses = self._cut(field, losses, works, "failed")
            if len(field) > 1 and look < len(blocks):
                leader = int(samples.means(losses).argmin())
                keep = keep_racing(self._bound, losses, leader, margin, terms, started)
                if tried:
                    keep &= self._best_of(losses, self._places(started, look))
                field, losses = self._cut(field, losses, keep)
            if len(field) <= 1:
                break
        winner = self._evaluator.best(field)
        if winner is None:
            return None, failed + field
        won = np.array([subset == winner for subset in field])
        field, losses = self._cut(field, losses, won, "beaten")
        self._cut(field, losses, np.array([False]), "won")
        return winner, failed

    def _terms(self, looks: int) -> Terms:
        samples, alpha = self._samples, self._evaluator.delta
        if self._bound in GUARANTEED:
            # These shares add up to one, however many races a search runs.
            alpha *= 6 / (math.pi * self._number) ** 2
        ranged = samples.bounded or self._bound in GUARANTEED
        return Terms(alpha, samples.total, samples.width if ranged else np.inf, looks)

    @staticmethod
    def _places(started: int, look: int) -> int:
        return max(_PLACES[min(look, len(_PLACES) - 1)], started >> 2 * look)

    def _best_of(self, losses: np.ndarray, places: int) -> np.ndarray:
        order = np.argsort(self._samples.means(losses), kind="stable")
        return np.isin(np.arange(len(losses)), order[:places])

    def _cut(
        self,
        field: list[Subset],
        losses: np.ndarray,
        keep: np.ndarray,
        outcome: str = "dropped",
    ) -> tuple[list[Subset], np.ndarray]:
        out = np.flatnonzero(~keep)
        out = out[np.argsort(self._samples.means(losses[out]), kind="stable")[::-1]]
        leavers = [field[at] for at in out]
        self._samples.log(self._number, leavers, losses[out], outcome)
        self.standings += leavers
        return [field[at] for at in np.flatnonzero(keep)], losses[keep]
