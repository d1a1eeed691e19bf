"""Features that help only together: a search of the products of their contrasts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np
from scipy.special import chdtrc

from ._bases import beyond, orthonormal
from ._model import Term, Tests, WorkingModel

# The multiplications that one search may take: a few seconds for pairs, and a few
# hundredths for each higher order.
_PAIRS_WORK, _HIGHER_WORK = 6e10, 1e9
_BLOCK, _LEAST_BLOCK = 512, 70  # contrasts at a time; fewer take no less time
_MOST_TESTED = 200
_N_SWAPS, _ALIKE = 5, 0.5  # how many may take a factor's place, and at what correlation


class Products:
    """Screens all products of some order at once, and tests each feature's best."""

    def __init__(self, model: WorkingModel, contrasts: Sequence[np.ndarray]) -> None:
        self._model, self._weights = model, model.weights / model.weights.sum()
        self.contrasts = [self._standardised(table) for table in contrasts]

    def _standardised(self, table: np.ndarray) -> np.ndarray:
        table = table - (table @ self._weights)[:, None]
        deviations = np.sqrt(table**2 @ self._weights)
        varies = deviations > 1e-6
        return (table[varies] / deviations[varies, None]).astype(np.float32)

    def term(self, features: Sequence[int], contrasts: Sequence[int]) -> Term:
        """Give the product of these contrasts of these features."""
        product = np.prod(self._factors(features, contrasts), axis=0)
        return Term(tuple(features), self._model.basis(product[None]), tuple(contrasts))

    def as_given(self, term: Term) -> Term:
        """Give the plain product of a term's features, which may fit better."""
        pairs = zip(term.features, term.contrasts, strict=True)
        plain = [2 if len(self.contrasts[feature]) > 2 else at for feature, at in pairs]
        return self.term(term.features, plain)

    def swaps(
        self, term: Term, feature: int, rivals: Iterable[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the rivals most like a feature, each with the product in its place."""
        place = term.features.index(feature)
        factor = self.contrasts[feature][term.contrasts[place]]
        alike = {
            rival: np.abs(self.contrasts[rival] @ factor) / len(factor)
            for rival in rivals
            if rival not in term.features and len(self.contrasts[rival])
        }
        for rival in sorted(alike, key=lambda one: -alike[one].max())[:_N_SWAPS]:
            if alike[rival].max() > _ALIKE:
                features, contrasts = list(term.features), list(term.contrasts)
                features[place], contrasts[place] = rival, int(alike[rival].argmax())
                yield rival, self.term(features, contrasts).basis

    def _factors(self, features: Sequence[int], contrasts: Sequence[int]) -> np.ndarray:
        pairs = zip(features, contrasts, strict=True)
        return np.array([self.contrasts[feature][at] for feature, at in pairs])

    def search(self, order: int, span: np.ndarray) -> Iterator[tuple[Term, Tests, int]]:
        """Yield promising products beside ``span``.

        Each comes with its test, and the number of products that a feature was in.
        """
        model, residual = self._model, beyond(self._model.target, span)
        limit = (_PAIRS_WORK if order == 2 else _HIGHER_WORK) / max(residual.size, 1000)
        for each in (2, 1):
            counts = [min(len(table), each) for table in self.contrasts]
            if (
                comb(sum(counts), order - 2) * max(sum(counts), _LEAST_BLOCK) ** 2
                <= limit
            ):
                break
        else:
            return
        if np.count_nonzero(counts) < order or not model.size(residual):
            return
        owners = np.repeat(np.arange(len(counts)), counts)
        places = np.concatenate([np.arange(count) for count in counts])
        table = np.vstack([one[:each] for one in self.contrasts])
        n_tried = each * comb(len(table) - 1, order - 1)
        scores, partners = _best_partners(table, owners, residual, order)
        ranked = np.argsort(-scores, kind="stable")
        # The screen overrates the variance a little, so it errs toward testing.
        rough = chdtrc(len(residual), 1.3 * len(residual) * scores[ranked])
        ranked = ranked[rough * n_tried * len(counts) < 1]
        found = dict.fromkeys(tuple(sorted(partners[at])) for at in ranked)
        for chosen in map(list, list(found)[:_MOST_TESTED]):
            term = self.term(owners[chosen].tolist(), places[chosen].tolist())
            yield term, self._test(term, span, residual), n_tried

    def _test(self, term: Term, span: np.ndarray, residual: np.ndarray) -> Tests:
        """Test a product beyond its parts, whose effects it would otherwise borrow."""
        factors = self._factors(term.features, term.contrasts)
        parts = [
            np.prod(some, axis=0)
            for size in range(1, len(factors))
            for some in combinations(factors, size)
        ]
        lower = orthonormal(beyond(self._model.basis(np.array(parts)), span))
        new = orthonormal(beyond(beyond(term.basis, span), lower))
        residual = beyond(residual, lower)
        return self._model.test([new], residual, len(span) + len(lower), residual)


def _best_partners(
    table: np.ndarray, owners: np.ndarray, residual: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give each contrast's best squared score in any product, and that product."""
    best, partners = np.zeros(len(table)), np.zeros((len(table), order), dtype=np.intp)
    residual = residual / np.sqrt((residual**2).sum(axis=0).mean())
    # At least the usual variance, or rare values that meet no event would look strong.
    variances, squares = np.maximum((residual**2).sum(axis=0), 0.5), table**2
    for others in map(list, combinations(range(len(table)), order - 2)):
        first = max(others, default=-1) + 1 if order > 3 else 0
        if len(set(owners[others])) < len(others):
            continue
        product, taken = table[others].prod(axis=0), np.isin(owners, owners[others])
        for start in range(first, len(table), _BLOCK):
            rows = np.arange(start, min(start + _BLOCK, len(table)))
            block = table[rows] * product
            scores = sum((block * one @ table[first:].T) ** 2 for one in residual)
            scores /= block**2 * variances @ squares[first:].T + 1e-9
            scores[taken[rows, None] | taken[first:]] = 0
            scores[owners[rows, None] == owners[first:]] = 0
            better = np.flatnonzero(scores.max(axis=1) > best[rows])
            at = rows[better]
            best[at] = scores[better].max(axis=1)
            partners[at, 0], partners[at, 2:] = at, others
            partners[at, 1] = first + scores[better].argmax(axis=1)
    return best, partners
