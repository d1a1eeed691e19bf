"""Which features are relevant: their q-values.

Every feature is tested alone, and again beside a core of the clearest ones. Its best
evidence is ranked among the best evidence of all features for shuffled targets, which
gives its p-value. Tests that are too dear to repeat for each shuffle, those of products
and of the estimator's predictions, get a small share of the risk by Bonferroni's rule.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control

from ._bases import beyond, each_beyond, orthonormal, project
from ._model import Term, Tests, WorkingModel
from ._products import Products

_LEAST_SHUFFLES, _MOST_SHUFFLES = 200, 1000
_POOL = 20_000  # shuffles times features: more would change few verdicts
_SHUFFLE_WORK = 2e9  # multiplications
_DRAW_WORK = 1000  # moving a cell takes about as long as so many of those
# Shares of delta. One that is not used is a margin for the approximations.
_SHUFFLES_RISK, _PRODUCTS_RISK, _PREDICTIONS_RISK = 0.85, 0.1, 0.05
_ORDERS = (2, 3, 4)
_FOUND_ALREADY = 0.001  # below this q-value, the estimator need not be asked


class Evidence(NamedTuple):
    """For each feature: its q-value, its gain, and the gain that it needed."""

    q_values: np.ndarray
    gains: np.ndarray
    needed: np.ndarray


class _Round(NamedTuple):
    """Tests, and for each the feature and the size of the residual that it was on."""

    features: np.ndarray
    tests: Tests
    sizes: np.ndarray


class Discovery:
    """Collects the tests of all features. The working model keeps the core.

    Parameters
    ----------
    terms : list of Term
        Of single features, in order.
    tame : callable
        Transforms a residual before it is tested against shuffles.
    """

    def __init__(
        self,
        model: WorkingModel,
        terms: Sequence[Term],
        n_features: int,
        tame: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self._model, self._terms, self._tame = model, terms, tame
        self._n_features = n_features
        self._owners = np.array([term.features[0] for term in terms])
        self._tested, self._starts = np.unique(self._owners, return_index=True)
        work = model.target.size * (sum(len(one.basis) for one in terms) + _DRAW_WORK)
        count = min(_SHUFFLE_WORK / work, _POOL / len(self._tested))
        self._count = int(np.clip(count, _LEAST_SHUFFLES, _MOST_SHUFFLES))
        self._chance = np.full((self._count, len(self._tested)), -np.inf, np.float32)
        self._rounds: list[_Round] = []
        self._others: list[tuple[_Round, float]] = []  # with their p-values' factors

    def test_terms(self) -> None:
        """Test each term beside the core's other features, and against shuffles."""
        model, terms = self._model, self._terms
        span, residual = model.span, model.residual
        bases = parts = [term.basis for term in terms]
        if len(span):
            parts = each_beyond(bases, span)
            bases = [orthonormal(part) for part in parts]
        sizes, members = np.full(len(terms), model.size(residual)), []
        for feature, own in model.spans_without():
            places = np.flatnonzero(self._owners == feature)
            without = residual + project(model.target, own)
            for at in places.tolist():
                bases[at] = orthonormal(parts[at] + project(terms[at].basis, own))
            if len(places) and model.size(without):
                some, sizes[places] = [bases[at] for at in places], model.size(without)
                n_held = len(span) - len(own)
                members.append((places, model.test(some, self._tame(without), n_held)))
        # Where the core leaves nothing to shuffle, its members' chance is the target's.
        probe = self._tame(residual if model.size(residual) else model.target)
        tests = model.test(bases, probe, len(span))
        blocks = model.shuffled_shares(bases, probe, self._count)
        chance = np.vstack([tests.evidence(one.T / tests.shuffled) for one in blocks])
        chance = np.maximum.reduceat(chance, self._starts, axis=1)
        np.maximum(self._chance, chance, out=self._chance)
        for places, own_tests in members:
            for whole, part in zip(tests, own_tests, strict=True):
                whole[places] = part
        self._rounds.append(_Round(self._owners, tests, sizes))

    def grow_core(self, products: Products | None) -> None:
        """Grow the core, and search products order by order.

        Pairs are also tried without the core, which may make a pair needless.
        """
        model, n_tested = self._model, len(self._tested)
        model.grow(self._terms, n_tested)
        if products is None:
            return
        searches = [(2, True)] * bool(model.core) + [(one, False) for one in _ORDERS]
        for order, alone in searches:
            span, clear = model.span[:0] if alone else model.span, []
            size = model.size(beyond(model.target, span))
            for term, test, n_tried in products.search(order, span):
                factor = n_tried * (len(_ORDERS) + 1) / _PRODUCTS_RISK
                self._note(term.features, test, size, factor)
                if test.p_values()[0] * n_tried * n_tested < _PRODUCTS_RISK:
                    clear += [term, products.as_given(term)]
            if clear:
                model.grow([*self._terms, *clear], n_tested)

    def test_changes(
        self, changes: Callable[[list[int]], list[np.ndarray]], n_splits: int
    ) -> list[Term]:
        """Test whether what the estimator draws from a feature predicts the residual.

        Give those parts of its predictions as terms.
        """
        model, span, residual = self._model, self._model.span, self._model.residual
        q_values = self.evidence(_FOUND_ALREADY).q_values
        features = np.flatnonzero(q_values > _FOUND_ALREADY).tolist()
        if not features or not model.size(residual):
            return []
        terms = [
            Term((feature,), model.basis(table))
            for feature, table in zip(features, changes(features), strict=True)
            # The feature has to help. Two classes have one output, for the second.
            if 0 <= len(table) - len(residual) <= 1
            and (table[-len(residual) :] * residual).sum() > 0
        ]
        for term in terms:
            basis = orthonormal(beyond(term.basis, span))
            test = model.test([basis], residual, len(span), residual)
            # Folds train on each other's rows; at worst they count one fold over again.
            test = test._replace(expected=test.expected * max(n_splits, 1))
            self._note(term.features, test, model.size(residual), 1 / _PREDICTIONS_RISK)
        return [term for term in terms if len(term.basis)]

    def _note(
        self, features: Sequence[int], test: Tests, size: float, factor: float
    ) -> None:
        one = _Round(np.array(features), test, np.array([size]))
        self._others.append((one, factor))

    def evidence(self, delta: float) -> Evidence:
        """Join all tests so far, by the method of Benjamini and Hochberg."""
        features = np.concatenate([one.features for one in self._rounds])
        sizes = np.concatenate([one.sizes for one in self._rounds])
        tests = Tests(*np.hstack([one.tests for one in self._rounds]))
        pool = np.sort(self._chance, axis=None)
        scores = np.where(tests.share * sizes > 0, tests.evidence(), -np.inf)
        order = np.lexsort([-scores, features])
        best = order[np.searchsorted(features[order], self._tested)]
        p_values, gains = np.ones(self._n_features), np.zeros(self._n_features)
        p_values[self._tested] = _ranked(scores[best], pool) / _SHUFFLES_RISK
        gains[self._tested] = (tests.share * sizes)[best]
        winners: dict[int, tuple[_Round, float]] = {}
        for one, factor in self._others:
            p_value = one.tests.p_values()[0] * factor
            for feature in one.features[p_value < p_values[one.features].clip(max=1)]:
                p_values[feature], winners[feature] = p_value, (one, factor)
        tested = np.union1d(self._tested, list(winners)).astype(np.intp)
        q_values, needed = np.ones(self._n_features), np.zeros(self._n_features)
        q_values[tested] = false_discovery_control(p_values[tested].clip(max=1))

        level = delta * max(int((q_values <= delta).sum()), 1) / len(tested)
        bar = float(np.quantile(pool, 1 - level * _SHUFFLES_RISK))
        needed[self._tested] = (tests.share_for(bar) * sizes)[best]
        for feature, ((_, test, size), factor) in winners.items():
            gains[feature] = (test.share * size)[0]
            needed[feature] = (test.share_at(level / factor) * size)[0]
        return Evidence(q_values, gains, needed)


def _ranked(scores: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Give p-values by rank in the pool, and beyond it by an exponential tail."""
    # Rounding must not break a tie with a shuffle that changed nothing.
    n_above = len(pool) - np.searchsorted(pool, scores - 1e-3)
    tail = np.exp(-(scores - pool[-1]).clip(0) * max(pool[-1], 0))
    return (n_above + tail) / (len(pool) + 1)
