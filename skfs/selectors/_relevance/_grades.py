"""Which relevant features can be spared, and what stands in for what."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ._model import Term, WorkingModel, beyond, orthonormal, project, sums_by_basis
from ._products import Products

_RECOVERED = 0.7  # of a feature's effect, by one that stands in for it
_N_RIVALS = 10  # the features likeliest to replace one, which try that together
_ROWS_PER_RIVAL_COLUMN = 4
_MOST_TRIED = 100  # features that try it one by one
_ALIKE = 0.5  # the correlation at which a feature is tried in another's products

Predict = Callable[[list[int]], np.ndarray]


class Grades(NamedTuple):
    """The strong features; and for each feature, those that can take its place."""

    strong: set[int]
    replacements: dict[int, list[int]]


class Grader:
    """Grades the relevant features beside the working model's core.

    Parameters
    ----------
    predict : callable or None
        Gives out-of-fold predictions from some features. They join the test of a
        feature's strength, to cover what the working model has missed in the others.
    """

    def __init__(
        self,
        model: WorkingModel,
        terms: Sequence[Term],
        products: Products | None,
        relevant: list[int],
        predict: Predict | None,
    ) -> None:
        self._model, self._products, self._predict = model, products, predict
        self._relevant = np.array(relevant)
        self._terms: dict[int, list[np.ndarray]] = {feature: [] for feature in relevant}
        for term in terms:
            self._terms.get(term.features[0], []).append(term.basis)
        self._bases = [self._terms[feature][-1] for feature in relevant]
        self._table = np.vstack(self._bases)
        self._left = beyond(self._table, model.span)

    def grade(self, risk: float, advance: Callable[[], object]) -> Grades:
        """Call a feature strong if it adds to all the others, at this risk each."""
        model, grades = self._model, Grades(set(), {})
        only_by, residual = dict(model.spans_without()), model.residual()
        needed = self._tests_outside(residual) <= risk
        company = {*only_by, *self._relevant[needed].tolist()}
        for at, feature in enumerate(self._relevant.tolist()):
            own = only_by.get(feature, model.span[:0])
            if not len(own):
                grades.replacements[feature] = self._alike(at)
            if len(own) or (needed[at] and not grades.replacements[feature]):
                effect = project(model.target, own if len(own) else self._bases[at])
                rivals = self._rivals(feature, effect, own)
                if len(own):
                    grades.replacements[feature] = self._recovering(effect, rivals)
                if self._is_strong(feature, own, rivals, company, risk):
                    grades.strong.add(feature)
            advance()
        return grades

    def _tests_outside(self, residual: np.ndarray) -> np.ndarray:
        """Give the least p-value of each feature's terms beside the core."""
        span, terms = self._model.span, self._terms.values()
        bases = [orthonormal(beyond(basis, span)) for own in terms for basis in own]
        p_values = self._model.test(bases, residual, len(span)).p_values()
        return np.minimum.reduceat(p_values, np.cumsum([0, *map(len, terms)])[:-1])

    def _alike(self, at: int) -> list[int]:
        """Give the features that recover the effect that this one has by itself."""
        effect = project(self._model.target, self._bases[at])
        squares = ((self._table @ effect.T) ** 2).sum(axis=1)
        shares = sums_by_basis(squares, self._bases) / max((effect**2).sum(), 1e-30)
        shares = self._adjusted(shares, np.array([len(one) for one in self._bases]))
        shares[at] = 0
        order = np.argsort(-shares, kind="stable")
        return self._relevant[order[shares[order] >= _RECOVERED]].tolist()

    def _recovering(
        self, effect: np.ndarray, rivals: dict[int, np.ndarray]
    ) -> list[int]:
        """Give the rivals that recover this effect, the best first."""
        total = max((effect**2).sum(), 1e-30)
        shares = {
            rival: self._adjusted(((basis @ effect.T) ** 2).sum() / total, len(basis))
            for rival, basis in rivals.items()
        }
        found = [rival for rival in shares if shares[rival] >= _RECOVERED]
        return sorted(found, key=lambda rival: -shares[rival])

    def _adjusted(self, share: np.ndarray, width: np.ndarray | int) -> np.ndarray:
        """Take off what so many columns would recover by chance."""
        n_rows = self._model.n_rows
        return 1 - (1 - share) * n_rows / np.maximum(n_rows - width, 1)

    def _rivals(
        self, feature: int, effect: np.ndarray, own: np.ndarray
    ) -> dict[int, np.ndarray]:
        """Give what the likeliest replacements add to the core less ``own``."""
        table = self._left + project(self._table, own)
        squares = ((table @ effect.T) ** 2).sum(axis=1) / (table**2).sum(1).clip(1e-4)
        rough = sums_by_basis(squares, self._bases) / max((effect**2).sum(), 1e-30)
        swapped = self._in_products(feature)
        rough[np.isin(self._relevant, list(swapped))] += 1
        parts = np.split(table, np.cumsum([len(one) for one in self._bases])[:-1])
        order = np.argsort(-rough, kind="stable")
        order = order[self._relevant[order] != feature]
        n_tried = np.clip((rough[order] > _RECOVERED / 2).sum(), _N_RIVALS, _MOST_TRIED)
        found = {}
        for at in order[:n_tried].tolist():
            rival = int(self._relevant[at])
            more = [self._without(basis, own) for basis in swapped.get(rival, ())]
            found[rival] = orthonormal(np.vstack([parts[at], *more]))
        return found

    def _in_products(self, feature: int) -> dict[int, list[np.ndarray]]:
        """Give the core's products with each similar feature in this one's place."""
        found: dict[int, list[np.ndarray]] = {}
        for term in self._model.core:
            if (
                self._products is None
                or not term.contrasts
                or feature not in term.features
            ):
                continue
            place, contrasts = term.features.index(feature), self._products.contrasts
            factor = contrasts[feature][term.contrasts[place]]
            for rival in set(self._terms) - set(term.features):
                alike = np.abs(contrasts[rival] @ factor) > _ALIKE * len(factor)
                for at in np.flatnonzero(alike).tolist():
                    features, which = list(term.features), list(term.contrasts)
                    features[place], which[place] = rival, at
                    basis = self._products.term(features, which).basis
                    found.setdefault(rival, []).append(basis)
        return found

    def _without(self, table: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Give what the core, less ``own``, leaves of ``table``."""
        return beyond(table, self._model.span) + project(table, own)

    def _is_strong(
        self,
        feature: int,
        own: np.ndarray,
        rivals: dict[int, np.ndarray],
        company: set[int],
        risk: float,
    ) -> bool:
        model, held, joined = self._model, own[:0], []
        for rival in list(rivals)[:_N_RIVALS]:
            if (
                len(held) + len(rivals[rival])
            ) * _ROWS_PER_RIVAL_COLUMN <= model.n_rows:
                held = np.vstack([held, orthonormal(beyond(rivals[rival], held))])
                joined.append(rival)
            elif not joined:  # the closest rival always has its chance
                held, joined = rivals[rival], [rival]
        if self._p_value(feature, own, held) > risk:
            return False
        others = sorted({*company, *joined} - {feature})
        if self._predict is None or not others:
            return True
        predictions = self._without(model.basis(self._predict(others)), own)
        held = np.vstack([held, orthonormal(beyond(predictions, held))])
        return self._p_value(feature, own, held) <= risk

    def _p_value(self, feature: int, own: np.ndarray, held: np.ndarray) -> float:
        """Test a feature beside the rest of the core, and ``held``."""
        model = self._model
        residual = beyond(model.residual() + project(model.target, own), held)
        tables = [self._without(basis, own) for basis in self._terms[feature]]
        in_product = any(feature in one.features for one in model.core if one.contrasts)
        bases = [orthonormal(beyond(one, held)) for one in tables + [own] * in_product]
        errors = beyond(residual, orthonormal(np.vstack(bases)))
        n_held = len(model.span) - len(own) + len(held)
        tests = model.test(bases, residual, n_held, errors)
        return float(tests.p_values().min()) * len(bases)
