"""Which relevant features can be spared, and what stands in for what."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ._bases import beyond, each_beyond, orthonormal, project
from ._discovery import Evidence
from ._model import Term, WorkingModel
from ._products import Products

_RECOVERED = 0.7  # of a feature's effect, by one that stands in for it
# A strong feature has at least this share of its gain to itself. On many rows, less is
# significant merely because no model of the others is perfect.
_LEAST_OWN = 0.02
_DETERMINED = 0.95  # R2
_N_RIVALS = 10  # the features likeliest to replace one, which try that together
_ROWS_PER_RIVAL_COLUMN = 4
_MOST_TRIED = 100  # features that try it one by one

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
        found: Evidence,
        delta: float,
        predict: Predict | None,
    ) -> None:
        self._model, self._products, self._predict = model, products, predict
        self._relevant, self._gains = found.q_values <= delta, found.gains
        self._risk = delta / self._relevant.sum()
        # What the core determines can replace its members though it shows no effect
        # of its own, as the last of a set of dummies does.
        pool = self._relevant.copy()
        for term in terms:
            inside = model.span @ term.basis[0]
            pool[term.features] |= inside @ inside > _DETERMINED
        self._pool = np.flatnonzero(pool)
        self._terms: dict[int, list[np.ndarray]] = {j: [] for j in self._pool.tolist()}
        for term in terms:
            self._terms.get(term.features[0], []).append(term.basis)
        self._bases = [own[-1] for own in self._terms.values()]
        self._table = np.vstack(self._bases)
        self._widths = np.array([len(basis) for basis in self._bases])
        self._starts = np.cumsum(self._widths) - self._widths
        self._left = beyond(self._table, model.span)

    def grade(self, advance: Callable[[], object]) -> Grades:
        """Call a feature strong if it adds to all the others."""
        model, grades = self._model, Grades(set(), {})
        only_by = dict(model.spans_without())
        needed = self._tests_outside(model.residual) <= self._risk
        company = {*only_by, *self._pool[needed].tolist()}
        for at, feature in enumerate(self._pool.tolist()):
            if not self._relevant[feature]:
                continue
            own = only_by.get(feature, model.span[:0])
            if not len(own):
                grades.replacements[feature] = self._alike(at)
            if len(own) or (needed[at] and not grades.replacements[feature]):
                effect = project(model.target, own if len(own) else self._bases[at])
                rivals = self._rivals(feature, effect, own)
                if len(own):
                    grades.replacements[feature] = self._recovering(effect, rivals)
                if self._is_strong(feature, own, rivals, company):
                    grades.strong.add(feature)
            advance()
        return grades

    def _tests_outside(self, residual: np.ndarray) -> np.ndarray:
        """Give the least p-value of each feature's terms beside the core."""
        span, terms = self._model.span, self._terms.values()
        parts = each_beyond([basis for own in terms for basis in own], span)
        bases = [orthonormal(part) for part in parts]
        p_values = self._model.test(bases, residual, len(span)).p_values()
        return np.minimum.reduceat(p_values, np.cumsum([0, *map(len, terms)])[:-1])

    def _alike(self, at: int) -> list[int]:
        """Give the features that recover the effect that this one has by itself."""
        effect = project(self._model.target, self._bases[at])
        squares = ((self._table @ effect.T) ** 2).sum(axis=1)
        shares = np.add.reduceat(squares, self._starts) / max((effect**2).sum(), 1e-30)
        shares = self._adjusted(shares, self._widths)
        shares[at] = 0
        order = np.argsort(-shares, kind="stable")
        return self._pool[order[shares[order] >= _RECOVERED]].tolist()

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
        rough = np.add.reduceat(squares, self._starts) / max((effect**2).sum(), 1e-30)
        swapped = self._in_products(feature)
        rough[np.isin(self._pool, list(swapped))] += 1
        parts = np.split(table, self._starts[1:])
        order = np.argsort(-rough, kind="stable")
        order = order[self._pool[order] != feature]
        n_tried = np.clip((rough[order] > _RECOVERED / 2).sum(), _N_RIVALS, _MOST_TRIED)
        found = {}
        for at in order[:n_tried].tolist():
            rival = int(self._pool[at])
            more = (
                [self._without(np.vstack(swapped[rival]), own)]
                if rival in swapped
                else []
            )
            found[rival] = orthonormal(np.vstack([parts[at], *more]))
        return found

    def _in_products(self, feature: int) -> dict[int, list[np.ndarray]]:
        """Give the core's products with similar features in this one's place."""
        found: dict[int, list[np.ndarray]] = {}
        if self._products is not None:
            for term in self._model.core:
                if term.contrasts and feature in term.features:
                    for rival, basis in self._products.swaps(
                        term, feature, self._terms
                    ):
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
    ) -> bool:
        model, held, joined = self._model, own[:0], set[int]()
        for rival in list(rivals)[:_N_RIVALS]:
            width = len(held) + len(rivals[rival])
            if not joined or width * _ROWS_PER_RIVAL_COLUMN <= model.n_rows:
                held = np.vstack([held, orthonormal(beyond(rivals[rival], held))])
                joined.add(rival)
        if not self._adds(feature, own, held):
            return False
        others = sorted((company | joined) - {feature})
        if not others:
            return True
        # Bends of the working model's fit stand for a link function, such as a logit.
        fitted = (model.target - self._residual(own, held)) / np.sqrt(model.weights)
        fitted /= fitted.std(axis=1, keepdims=True).clip(1e-9)
        predictions = [np.tanh(fitted + shift) for shift in (-1, 0, 1)]
        predictions += [] if self._predict is None else [self._predict(others)]
        new = beyond(self._without(model.basis(np.vstack(predictions)), own), held)
        return self._adds(feature, own, np.vstack([held, orthonormal(new)]))

    def _residual(self, own: np.ndarray, held: np.ndarray) -> np.ndarray:
        return beyond(self._model.residual + project(self._model.target, own), held)

    def _adds(self, feature: int, own: np.ndarray, held: np.ndarray) -> bool:
        """Test a feature beside the rest of the core, and ``held``."""
        model, residual = self._model, self._residual(own, held)
        tables = [self._without(basis, own) for basis in self._terms[feature]]
        in_product = any(feature in one.features for one in model.core if one.contrasts)
        bases = [orthonormal(beyond(one, held)) for one in tables + [own] * in_product]
        errors = beyond(residual, orthonormal(np.vstack(bases)))
        n_held = len(model.span) - len(own) + len(held)
        tests = model.test(bases, residual, n_held, errors)
        large = tests.share * model.size(residual) >= _LEAST_OWN * self._gains[feature]
        return bool((large & (tests.p_values() * len(bases) <= self._risk)).any())
