"""Fitting an estimator once per subset, for a bounded number of subsets."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from ._beliefs import Masker, Refitted
from ._models import QUICK, Model, comes_from, fit_model, narrowed
from ._simulator import Simulator
from ._states import States
from ._training_set import TrainingSet

EVERY_PREFIX_UP_TO = 20


class Library:
    """The subsets that have models, one for each fold."""

    def __init__(
        self,
        estimator: Any,
        simulator: Simulator,
        masker: Masker,
        order: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        self.estimator, self.simulator, self.masker = estimator, simulator, masker
        self.data, self.n_jobs = simulator.data, n_jobs
        self.models: dict[bytes, list[Model]] = {}
        self.importance = np.zeros(self.data.layout.n_groups)
        self.importance[self.data.opening] = 500
        self.importance[order] = 1000 // (np.arange(len(order)) + 2)

    def use(self, subsets: np.ndarray) -> None:
        """Make the simulator predict with these subsets, fitting those that are new."""
        new = np.array([row for row in subsets if row.tobytes() not in self.models])
        if len(new):
            fitted = self._fit(new, [train for train, _ in self.data.folds])
            self.models.update(zip((row.tobytes() for row in new), fitted, strict=True))
        by_fold = zip(*(self.models[row.tobytes()] for row in subsets), strict=True)
        self.simulator.predictors = [self._gather(subsets, m) for m in by_fold]

    def choose(self, order: np.ndarray, visited: States | None) -> np.ndarray:
        """Give the fixed order's prefixes, and the subsets that rows reach most."""
        sizes = list(range(not len(self.data.opening), len(order) + 1))
        sizes = [
            size
            for size in sizes
            if size <= EVERY_PREFIX_UP_TO
            or size % (size // 8) == 0
            or size == len(order)
        ]
        prefixes = np.zeros((len(sizes), self.data.layout.n_groups), dtype=bool)
        prefixes[:, self.data.opening] = True
        prefixes[:, order] = np.arange(len(order)) < np.array(sizes)[:, None]
        if visited is None:
            return prefixes
        room = int(np.clip(len(self.data.usable) // 25, 8, 200))
        room = room if comes_from(self.estimator, QUICK) else min(room, 30)
        reached, counts = np.unique(visited.asked, axis=0, return_counts=True)
        popular = reached[np.argsort(-counts, kind="stable")[:room]]
        return np.unique(np.concatenate([prefixes, popular]), axis=0)

    def fit_on_all_rows(self, subsets: np.ndarray) -> Refitted:
        fitted = self._fit(subsets, [self.data.usable])
        return self._gather(subsets, [models[0] for models in fitted])

    def _gather(self, subsets: np.ndarray, models: Any) -> Refitted:
        task, layout = self.data.task, self.data.layout
        return Refitted(
            task, self.masker, layout, self.importance, subsets, list(models)
        )

    def _fit(self, subsets: np.ndarray, samples: list[np.ndarray]) -> list[list[Model]]:
        return Parallel(n_jobs=self.n_jobs)(
            delayed(_fit_subset)(
                self.estimator, self.data, self.masker, subset, samples
            )
            for subset in subsets
        )


def _fit_subset(
    estimator: Any,
    data: TrainingSet,
    masker: Masker,
    subset: np.ndarray,
    samples: list[np.ndarray],
) -> list[Model]:
    layout = data.layout

    def fit(rows: np.ndarray, wide: bool) -> Model:
        groups = range(layout.n_groups) if wide else np.flatnonzero(subset)
        columns = layout.columns(groups)
        table = masker.table(data.cells, rows, subset[None], columns)
        model = narrowed(estimator, columns, layout)
        return replace(
            fit_model(model, table, data.y[rows], data.weights[rows]), wide=wide
        )

    try:
        return [fit(rows, wide=False) for rows in samples]
    except Exception:
        # Some pipelines need their columns: PCA(5), or a function that takes them by
        # name. Any other fault comes up again below.
        if subset.all():
            raise
    return [fit(rows, wide=True) for rows in samples]
