"""One analysis of relevance, from a problem to its table."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from ..._jit import compiling
from ...evaluation import Folds, Problem
from ...evaluation.screening import class_codes, encode_target, is_linear, sample_rows
from ...features import family, final_estimator, is_a, is_pipeline
from ._discovery import Discovery, Evidence
from ._estimator import Predictions
from ._grades import Grader, Grades
from ._model import Term, WorkingModel
from ._products import Products
from ._shapes import normal_scores, read_shapes
from ._shuffles import GroupShuffles, Shuffles, TimeShuffles

# A longer or larger table is sampled, though never to fewer than the least.
_MOST_ROWS, _MOST_CELLS, _LEAST_SAMPLE = 30_000, 2**24, 500
_LEAST_ROWS = 5
# The estimator is fitted on up to so many features. Among more, it learns little that
# the other tests miss. A bare forest or booster is slow, and has no steps of its own
# that could read a column in some other way.
_MOST_FITTED, _MOST_FITTED_BY_ENSEMBLE = 50, 12
_N_STEPS = 4  # of the progress bar before the grades, which have one for each feature


def analyse(
    problem: Problem,
    folds: Folds,
    units: np.ndarray | None,
    *,
    grouped: bool,
    delta: float,
    seed: int,
    n_jobs: int | None,
    verbose: int,
) -> tuple[Evidence, Grades, list[int]]:
    """Give the evidence, the grades, and the relevant features of the core.

    Rows that share one of ``units`` are a group if ``grouped``, and otherwise copies.
    """
    n_features = problem.layout.n_groups
    in_order = all(np.max(train) < np.min(test) for train, test in folds.splits)
    if grouped and units is not None:
        # Groups that follow each other in time, such as days, depend on each other too.
        in_order = in_order and np.count_nonzero(np.diff(units)) == units.max()
    rows = _choose_rows(problem, None if grouped or in_order else units, in_order)
    target = encode_target(problem, rows)
    response, weights = target.residuals()
    model = WorkingModel(response.T, weights, Shuffles(), seed)
    if in_order:
        model = WorkingModel(response.T, weights, TimeShuffles(model.target), seed)
    elif grouped and units is not None:
        shuffles = GroupShuffles(model.target, units[rows])
        model = WorkingModel(response.T, weights, shuffles, seed)

    def tame(residual: np.ndarray) -> np.ndarray:
        """Test a plain regression by ranks, so that outliers cost no power."""
        if not (target.is_squared_error and np.ptp(weights) == 0):
            return residual
        scores = normal_scores(residual)
        scores -= scores.mean(axis=1, keepdims=True)
        sizes = residual.std(axis=1) / scores.std(axis=1).clip(1e-30)
        return (scores * sizes[:, None]).astype(np.float32)

    linear = is_linear(problem.estimator)
    predictions = Predictions(problem, folds, rows, n_jobs)
    with _progress(verbose) as (advance, extend), closing(predictions):
        terms, contrasts = _read_terms(problem, rows, model)
        if not terms or not model.size(model.target):
            nothing = np.zeros(n_features)
            return Evidence(nothing + 1, nothing, nothing), Grades(set(), {}), []
        products = Products(model, contrasts) if _interacts(problem.estimator) else None
        discovery, drawn = Discovery(model, terms, n_features, tame), []
        discovery.test_terms()
        advance()
        discovery.grow_core(products)
        advance()
        if model.core:
            discovery.test_terms()
        advance()
        if not linear and n_features <= _most_fitted(problem.estimator):
            drawn = discovery.test_changes(predictions.changes, len(predictions.splits))
        found = discovery.evidence(delta)
        relevant = np.flatnonzero(found.q_values <= delta).tolist()
        extend(len(relevant))
        if not relevant:
            return found, Grades(set(), {}), []
        # The working model holds all that a linear estimator can predict.
        predict = None if linear else predictions.from_features
        grader = Grader(model, [*drawn, *terms], products, found, delta, predict)
        grades = grader.grade(advance)
    return found, grades, sorted(set(model.core_features()) & set(relevant))


def _choose_rows(
    problem: Problem, copies: np.ndarray | None, in_order: bool
) -> np.ndarray:
    """Leave out rows without weight, copies of rows, and what is more than enough."""
    rows = np.arange(problem.X.shape[0])
    if copies is not None:
        rows = np.sort(np.unique(copies, return_index=True)[1])
    for weights in (problem.fit_weight, problem.score_weight):
        rows = rows if weights is None else rows[weights[rows] > 0]
    if len(rows) < _LEAST_ROWS:
        raise ValueError(
            f"relevance needs at least {_LEAST_ROWS} distinct rows that have a weight, "
            f"but got n_samples={len(rows)}."
        )
    size = int(
        np.clip(_MOST_CELLS // problem.layout.n_columns, _LEAST_SAMPLE, _MOST_ROWS)
    )
    return rows[-size:] if in_order else sample_rows(rows, class_codes(problem), size)


def _read_terms(
    problem: Problem, rows: np.ndarray, model: WorkingModel
) -> tuple[list[Term], list[np.ndarray]]:
    """Give each feature's trend and then all its shapes as terms, and its contrasts."""
    terms, contrasts = [], []
    for feature, shapes in enumerate(read_shapes(problem, rows)):
        contrasts.append(shapes.contrasts.astype(np.float32))
        tables = [shapes.trend] * (len(shapes.trend) < len(shapes.whole))
        bases = map(model.basis, [*tables, shapes.whole])
        terms += [Term((feature,), basis) for basis in bases if len(basis)]
    return terms, contrasts


def _most_fitted(estimator: Any) -> int:
    bare = family(estimator) in ("boosting", "forest") and not is_pipeline(estimator)
    return _MOST_FITTED_BY_ENSEMBLE if bare else _MOST_FITTED


def _interacts(estimator: Any) -> bool:
    """Tell whether the estimator can use features that help only together."""
    quadratic = is_a(final_estimator(estimator), "QuadraticDiscriminantAnalysis")
    return quadratic or not (is_linear(estimator) or family(estimator) == "bayes")


@contextmanager
def _progress(
    verbose: int,
) -> Iterator[tuple[Callable[[], object], Callable[[int], None]]]:
    """Give a function that counts a step, and one that announces the last steps."""
    if not verbose:
        yield (lambda: None), (lambda count: None)
        return
    from tqdm.auto import tqdm

    def extend(count: int) -> None:
        bar.n, bar.total = _N_STEPS, _N_STEPS + count
        bar.refresh()

    with (
        compiling(verbose=verbose),
        tqdm(desc="relevance", total=_N_STEPS, unit="step") as bar,
    ):
        yield bar.update, extend
