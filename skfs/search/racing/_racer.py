"""Races among candidate subsets, from the first samples to a winner."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ...evaluation import Evaluator, Subset
from ._bounds import GUARANTEED, BoundSettings, keep_racing


class Racer:
    """Runs the races of one search, which share its risk ``delta``."""

    def __init__(self, evaluator: Evaluator, bound: str, rng: np.random.RandomState):
        self.samples = samples = evaluator.samples()
        self._evaluator = evaluator
        self._rng = rng
        self._n_races = 0
        if bound == "auto":
            bound = "betting" if samples.left_out and samples.bounded else "brace"
        self._bound = bound

    def winner(self, subsets: Sequence[Subset]) -> Subset | None:
        """Race the subsets, and score the winner in full; None if all fail."""
        candidates = list(subsets)
        while candidates:
            self._n_races += 1
            self.samples.begin_log()
            winner, failed = self._race(candidates)
            if winner is not None:
                return winner
            candidates = [subset for subset in candidates if subset not in failed]
        return None

    def _race(self, candidates: list[Subset]) -> tuple[Subset | None, list[Subset]]:
        """Give the winner, and the candidates that failed."""
        samples, n_started = self.samples, len(candidates)
        failed: list[Subset] = []
        blocks = samples.blocks(self._rng)
        if n_started == 1:  # nothing to decide, so all folds can run at once
            winner = self._evaluator.best(candidates)
            samples.log_unopposed(candidates[0], "won" if winner else "failed")
            return winner, candidates
        settings, margin = self._settings(len(blocks)), abs(self._evaluator.tol)
        losses = np.empty((n_started, 0))
        for look, block in enumerate(blocks, start=1):
            losses = np.hstack([losses, samples.draw(candidates, block)])
            works = np.isfinite(losses.sum(axis=1))
            failed += compress(candidates, ~works)
            candidates, losses = self._keep(candidates, losses, works, "failed")
            if len(candidates) > 1 and look < len(blocks):
                leader = int(samples.means(losses).argmin())
                stays = keep_racing(
                    self._bound, losses, leader, margin, settings, n_started
                )
                candidates, losses = self._keep(candidates, losses, stays, "dropped")
            if len(candidates) <= 1:
                break
        winner = self._evaluator.best(candidates)
        if winner is None:
            return None, failed + candidates
        won = np.array([subset == winner for subset in candidates])
        candidates, losses = self._keep(candidates, losses, won, "beaten")
        self._keep(candidates, losses, np.array([False]), "won")
        return winner, failed

    def _settings(self, looks: int) -> BoundSettings:
        samples, alpha = self.samples, self._evaluator.delta
        if self._bound in GUARANTEED:
            # These shares add up to one, however many races a search runs.
            alpha *= 6 / (math.pi * self._n_races) ** 2
        ranged = samples.bounded or self._bound in GUARANTEED
        width = samples.width if ranged else np.inf
        return BoundSettings(alpha, samples.total, width, looks)

    def _keep(
        self,
        candidates: list[Subset],
        losses: np.ndarray,
        stays: np.ndarray,
        outcome: str,
    ) -> tuple[list[Subset], np.ndarray]:
        """Give those that stay, and log the others with ``outcome``, worst first."""
        out = np.flatnonzero(~stays)
        out = out[np.argsort(self.samples.means(losses[out]), kind="stable")[::-1]]
        self.samples.log([candidates[at] for at in out], losses[out], outcome)
        return list(compress(candidates, stays)), losses[stays]
