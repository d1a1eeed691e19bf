"""Noisy estimates of scores, refined only where that could change a decision."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import ndtri

from ..evaluation import Evaluator, Subset, key_of

_FIRST_LOOK = 0.4  # the share of one cross-validation that every subset gets
_PRIOR_SPLITS = 2  # the weight of the typical variance in a pair's own
# Repeats reuse the same rows, so one cross-validation's standard error is the unit in
# which a gain matters. These two were tuned on validation rows of twenty data sets.
_NOT_WORTH_KNOWING = 0.6
_PRICE_OF_A_GROUP = 0.2
_MOST_PROMOTED = 0.2  # bounds the effort where all are too close to call


class Estimates:
    """Compares subsets split by split, in stages of growing effort.

    The stages are a first look, one cross-validation, and each repeat. All subsets
    meet the splits in one order, so a split's difficulty cancels in a comparison.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._n_folds = n_folds = evaluator.n_folds
        # Steps of the golden ratio spread a first look over rows that may be sorted.
        spread = np.argsort(np.arange(n_folds) * (math.sqrt(5) - 1) / 2 % 1)
        self._splits = np.append(spread, np.arange(n_folds, evaluator.n_splits))
        self._whole_stages = range(n_folds, evaluator.n_splits + 1, n_folds)
        first_look = min(max(math.ceil(_FIRST_LOOK * n_folds), 2), n_folds)
        self._stages = sorted({first_look, *self._whole_stages})
        self._quantile = ndtri(1 - evaluator.delta)
        self._scores: dict[int, np.ndarray] = {}
        self._failed: set[int] = set()
        self._typical_variance = 0.0

    def pick(self, subsets: Sequence[Subset]) -> Subset | None:
        """Give the most promising subset, with a whole score; None if all fail."""
        while candidates := sorted(self._working(subsets), key=len):
            for stage in self._stages:
                self._refine(candidates, stage)
                candidates = self._working(candidates)
                if len(candidates) > 1:
                    candidates = self._survivors(candidates, stage)
                if len(candidates) == 1 and stage >= self._n_folds:
                    return candidates[0]
        return None

    def replaces(self, new: Subset, old: Subset) -> bool:
        """Decide as ``Evaluator.improves`` does, but lean to the smaller subset."""
        tol, growth = self._evaluator.tol, np.sign(len(new) - len(old))
        needed = {-1: min(tol, 0), 0: max(tol, 0), 1: abs(tol)}[growth]
        for stage in self._whole_stages:
            self._refine([new, old], stage)
            if self._failed & {key_of(new), key_of(old)}:
                return key_of(new) not in self._failed
            gains = (
                self._scores[key_of(new)][:stage] - self._scores[key_of(old)][:stage]
            )
            deviation = gains.std(ddof=int(stage > 1))
            price = _PRICE_OF_A_GROUP * deviation / math.sqrt(self._n_folds)
            excess = gains.mean() - needed - growth * price
            if abs(excess) >= deviation * self._radius(stage):
                break
        return bool(excess >= 0 if growth < 0 else excess > 0)

    def _survivors(self, candidates: list[Subset], stage: int) -> list[Subset]:
        """Keep the leader, and those that may yet pass it by an amount that matters."""
        known = [self._scores[key_of(subset)] for subset in candidates]
        scores = np.array([row[:stage] for row in known])
        price = _PRICE_OF_A_GROUP * math.sqrt(self._typical_variance / self._n_folds)
        values = scores.mean(axis=1) - price * np.array(list(map(len, candidates)))
        leader = int(values.argmax())
        if stage == self._stages[-1]:
            return [candidates[leader]]
        squares = (scores - scores[leader]).var(axis=1) * stage
        if 1 < stage <= self._n_folds:
            self._typical_variance = np.median(np.delete(squares, leader)) / (stage - 1)
        squares += _PRIOR_SPLITS * self._typical_variance
        deviations = np.sqrt(squares / (stage - 1 + _PRIOR_SPLITS))
        reach = self._radius(stage) - _NOT_WORTH_KNOWING / math.sqrt(self._n_folds)
        stays = values + reach * deviations > values[leader] + max(
            self._evaluator.tol, 0
        )
        places = max(math.ceil(_MOST_PROMOTED * len(candidates)), 2)
        stays[np.argsort(-values, kind="stable")[places:]] = False
        stays |= [len(row) > stage for row in known]  # their next stage is free
        stays[leader] = True
        return list(compress(candidates, stays))

    def _radius(self, stage: int) -> float:
        """Give how far, in deviations, the mean may move over the remaining splits."""
        return self._quantile * math.sqrt(1 / stage - 1 / len(self._splits))

    def _working(self, subsets: Sequence[Subset]) -> list[Subset]:
        return [subset for subset in subsets if key_of(subset) not in self._failed]

    def _refine(self, subsets: Sequence[Subset], stage: int) -> None:
        short = [
            one for one in subsets if len(self._scores.get(key_of(one), ())) < stage
        ]
        if not short:
            return
        scores = self._evaluator.fold_scores(short, self._splits[:stage])
        for subset, row in zip(short, scores, strict=True):
            self._scores[key_of(subset)] = row - self._evaluator.size_penalty * len(
                subset
            )
            if not np.isfinite(row).all():
                self._failed.add(key_of(subset))
