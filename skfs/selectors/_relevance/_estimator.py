"""The estimator's own part: what it draws from a feature, and the user's score."""

from functools import cached_property, partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.exceptions import FitFailedWarning

from ..._warn import warn
from ...evaluation import Evaluator, Folds, Problem, RefitEngine, Subset
from ...evaluation._problem import Split
from ...evaluation.refit._workers import Failure, Job, Measurement, Workers
from ...evaluation.screening import few_splits, shuffled_copies
from ...features import family, is_frame, take_rows
from ...search import Search, SearchSpace
from ._grades import Grades

_N_SWAPS_SCORED = 10  # for each member of the core, the best by the working model
_KEPT_BY_SWAP = 0.5  # of the score that a member adds; less than asked there, for noise
_MOST_ROWS_CHANGED = 700  # of a split, since each is predicted once for each feature
_METHODS = ("predict_proba", "decision_function", "predict")


class Predictions:
    """Out-of-fold predictions for ``rows``, with a row of them for each output."""

    def __init__(
        self, problem: Problem, folds: Folds, rows: np.ndarray, n_jobs: int | None
    ) -> None:
        self._problem, self._rows, self._failure = problem, rows, ""
        merged = few_splits(folds, problem.X.shape[0])
        splits = [Split(*(part[np.isin(part, rows)] for part in one)) for one in merged]
        self.splits = [one for one in splits if len(one.train) and len(one.test)]
        folds = Folds(self.splits, len(self.splits), len(self.splits))
        self._workers = Workers(RefitEngine(problem, folds), n_jobs)

    def close(self) -> None:
        """Release the workers, and say if fits failed."""
        self._workers.close()
        if self._failure:
            warn(
                "Fits of the estimator failed, so the verdicts rest on the tests that "
                f"need none. The last error was {self._failure}",
                FitFailedWarning,
            )

    def from_features(self, features: list[int]) -> np.ndarray:
        """Predict from these features; by the stand-in, for a forest or a booster."""
        if self.splits and family(self._problem.estimator) in ("boosting", "forest"):
            raw = self._stand_in.fit(frozenset(features)).predictions
            both = np.hstack([raw, np.tanh(raw / 2)])  # log odds, and probabilities
            return _placed([(self._stand_in.rows, both)], self._rows)
        return self._run(_predict, features)

    def changes(self, features: list[int]) -> list[np.ndarray]:
        """Give what shuffling each of these does to the predictions from all."""
        everything = list(range(self._problem.layout.n_groups))
        found = self._run(partial(_changes, features), everything)
        return np.split(found, len(features))

    @cached_property
    def _stand_in(self) -> Any:
        from ...evaluation.screening._trees import TreeStandIn  # this loads numba

        return TreeStandIn(self._problem, self.splits)

    def _run(self, measure: Measurement, features: list[int]) -> np.ndarray:
        columns, parts = self._problem.layout.columns(features), []
        jobs = (Job(0, columns, split) for split in range(len(self.splits)))
        for _, split, found in self._workers.run(measure, jobs):
            if isinstance(found, Failure):
                self._failure = found.message
            else:
                parts.append((self.splits[split].test, found))
        return _placed(parts, self._rows)


def _predict(engine: RefitEngine, columns: np.ndarray, split: int) -> np.ndarray:
    """The job that predicts a split's test rows."""
    return _response(*engine.fit(columns, split)[:2])


def _changes(
    features: list[int], engine: RefitEngine, columns: np.ndarray, split: int
) -> np.ndarray:
    """The job that gives those predictions less the ones with each feature shuffled."""
    model, X, _ = engine.fit(columns, split)
    n_rows, owners = X.shape[0], engine.problem.layout.group_of_column()
    X = take_rows(X, np.arange(min(n_rows, _MOST_ROWS_CHANGED)))
    copies = shuffled_copies(X, [owners == feature for feature in features], split)
    found = _response(model, _stacked([X, *copies]))  # each call has its overhead
    plain, *changed = np.split(found, len(features) + 1)
    table = np.hstack([plain - one for one in changed])
    return np.pad(table, [(0, n_rows - len(table)), (0, 0)])


def _stacked(tables: list[Any]) -> Any:
    if is_frame(tables[0]):
        return nw.concat([nw.from_native(one) for one in tables]).to_native()
    return (sparse.vstack if sparse.issparse(tables[0]) else np.vstack)(tables)


def _response(model: Any, X: Any) -> np.ndarray:
    """Give the most detailed prediction that a model has, a column for each output."""
    found = getattr(model, next(name for name in _METHODS if hasattr(model, name)))(X)
    found = np.hstack(found) if isinstance(found, list) else np.asarray(found)
    return np.nan_to_num(found.astype(float).reshape(len(found), -1))


def _placed(parts: list[tuple[np.ndarray, np.ndarray]], rows: np.ndarray) -> np.ndarray:
    """Join the folds' predictions. Rows that have none get the mean."""
    width = max((values.shape[1] for _, values in parts), default=0)
    parts = [part for part in parts if part[1].shape[1] == width]  # all the classes
    table = np.zeros((len(rows), width))
    if parts:
        mean = np.vstack([values for _, values in parts]).mean(axis=0)
        for own, values in parts:
            table[np.searchsorted(rows, own)] = values - mean
    return table.T


class ConfirmByScore(Search):
    """Keep the grades that the estimator's cross-validated score bears out.

    The core has to lose by dropping a strong feature, and to win most of that back by
    taking in a replacement. Where a score is lacking, the grade stands.
    """

    def __init__(self, core: list[int], grades: Grades) -> None:
        self.core = core
        self.grades = grades

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        strong, replacements = set(self.grades.strong), dict(self.grades.replacements)
        core = Subset({*self.core, *strong})
        for member in core:
            rest = core - {member}
            rivals = replacements.get(member, [])[:_N_SWAPS_SCORED]
            if not rivals and member not in strong:
                continue
            swaps = [rest | {rival} for rival in rivals]
            whole, without, *swapped = evaluator.scores([core, rest, *swaps])
            if not np.isfinite([whole, without]).all():
                continue
            if without >= whole:
                strong.discard(member)
            else:
                enough = without + _KEPT_BY_SWAP * (whole - without)
                kept = np.greater_equal(swapped, enough)
                replacements[member] = np.compress(kept, rivals).astype(int).tolist()
        self.grades_ = Grades(strong, replacements)
        return core
