"""Training one estimator on masked copies of the rows."""

import copy
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.parallel import Parallel, delayed

from .._checks import is_integer
from ._beliefs import Augmented, Masker
from ._masks import Masks
from ._models import Model, allows_nan, comes_from, narrowed, split_pipeline
from ._tasks import Classification
from ._training_set import TrainingSet

COPIES = 24
MAX_ROWS = 120_000
MAX_CELLS = 30_000_000
MAX_STREAMED = 2_000_000
LEAF_SIZES = ("min_samples_leaf", "min_child_samples")


def is_streamed(estimator: Any) -> bool:
    """Tell whether this is a network that can take fresh masks in every epoch."""
    model = split_pipeline(estimator)[1]
    is_network = comes_from(model, ("sklearn.neural_network",))
    return is_network and hasattr(model, "partial_fit")


def masked_row_count(estimator: Any, n_rows: int, n_columns: int) -> int:
    """Give the number of masked rows to train on."""
    if is_streamed(estimator):
        epochs = split_pipeline(estimator)[1].max_iter
        count = min(max(epochs * n_rows, COPIES * n_rows), MAX_STREAMED)
        return max(count, min(epochs, 40) * n_rows)
    return max(min(COPIES * n_rows, MAX_ROWS, MAX_CELLS // n_columns), 2 * n_rows)


def fit_augmented(
    estimator: Any,
    masks: Masks,
    fill: str,
    keeps_nan: bool,
    n_jobs: int | None,
    rng: np.random.Generator,
) -> list[Augmented]:
    """Give one model per fold, and last the one for all rows."""
    data = masks.data
    seen = np.sort(np.append(masks.order, data.opening))
    blank = _blank(estimator, data, seen, fill, keeps_nan)
    samples = [train for train, _ in data.folds] + [data.usable]
    seeds = rng.integers(2**31 - 1, size=len(samples))
    streamed = is_streamed(estimator)
    jobs = list(zip(samples, seeds, strict=True))
    fitted = Parallel(n_jobs=n_jobs)(
        delayed(_fit)(blank, masks, rows, seed)
        for rows, seed in (jobs[:-1] if streamed and len(jobs) == 2 else jobs)
    )
    if len(fitted) < len(jobs):  # many rows: go on from the one fold's network
        fitted.append(_resume(fitted[0], masks, *jobs[-1]))
    return fitted


def _blank(
    estimator: Any, data: TrainingSet, seen: np.ndarray, fill: str, keeps_nan: bool
) -> Augmented:
    """Settle how absent cells are shown, around a model that is not yet fitted."""
    layout = data.layout
    columns = layout.columns(seen)
    preprocessing, final = split_pipeline(narrowed(estimator, columns, layout))

    def masker(kind: str) -> Masker:
        fills = data.cells.fill_values(kind, data.frequencies)
        return Masker(layout.group_of_column(), fills, keeps_nan)

    takes_nan, shows_nan = allows_nan(final), True
    if preprocessing is not None and fill in ("auto", "nan"):
        rows = data.usable
        table = masker("typical").table(data.cells, rows, None, columns)
        fitted = clone(preprocessing).fit(table, data.y[rows])
        nothing = np.zeros((2, layout.n_groups), dtype=bool)
        passed = _passes_on(
            fitted, masker("nan").table(data.cells, rows[:2], nothing, columns)
        )
        shows_nan = passed == "nan"
        takes_nan = passed == "numbers" or (shows_nan and takes_nan)
    if fill == "auto":
        fill = "nan" if takes_nan else "typical"
    self_evident = fill == "nan" and shows_nan and not keeps_nan
    flagged = seen[:0] if self_evident else seen
    model = Model(preprocessing, final)
    return Augmented(data.task, masker(fill), model, columns, flagged)


def _passes_on(preprocessing: Any, table: Any) -> str:
    """Say what preprocessing makes of NaN. A pipeline's tags do not tell."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            result = preprocessing.transform(table)
    except (ValueError, TypeError, UserWarning):
        return "error"
    result = result.toarray() if sparse.issparse(result) else np.asarray(result)
    return "numbers" if result.dtype.kind != "O" and (result == result).all() else "nan"


def _fit(blank: Augmented, masks: Masks, rows: np.ndarray, seed: int) -> Augmented:
    data, rng = masks.data, np.random.default_rng(seed)
    preprocessing, final = blank.model.preprocessing, clone(blank.model.final)
    if preprocessing is not None:
        # Scalers and encoders should learn from real rows, not from stand-ins.
        table = blank.masker.table(data.cells, rows, None, blank.columns)
        preprocessing = clone(preprocessing).fit(table, data.y[rows])
    fitted = replace(blank, model=Model(preprocessing, final))
    count = masked_row_count(final, len(rows), len(blank.columns))
    if (
        isinstance(data.task, Classification)
        and np.ptp(data.truth[rows], axis=0).max() == 0
    ):
        fitted.model.final = DummyClassifier().fit(rows, data.y[rows])
    elif is_streamed(final):
        _stream(fitted, masks, rows, count, rng)
    else:
        drawn, held = masks.draw(rows, count, rng)
        _widen_leaves(final, count / len(rows))
        final.fit(fitted.inputs(data.cells, drawn, held), data.y[drawn])
    return fitted


def _widen_leaves(model: Any, copies: float) -> None:
    """Keep a least leaf size meaning rows, or one row's copies could fill a leaf.

    About half of a row's copies hold any one of the leading features.
    """
    for name, value in model.get_params().items():
        if name.split("__")[-1] in LEAF_SIZES and is_integer(value):
            model.set_params(**{name: max(value, round(value * copies / 2))})


def _resume(start: Augmented, masks: Masks, rows: np.ndarray, seed: int) -> Augmented:
    fitted = replace(start, model=copy.deepcopy(start.model))
    count = masked_row_count(start.model.final, len(rows), len(start.columns)) // 2
    _stream(fitted, masks, rows, count, np.random.default_rng(seed))
    return fitted


def _stream(
    fitted: Augmented,
    masks: Masks,
    rows: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> None:
    """Train a network on ever new masks, and keep the mean of its late weights."""
    data, network = masks.data, fitted.model.final
    network.set_params(early_stopping=False)  # which partial_fit refuses
    classifies = isinstance(data.task, Classification)
    classes = {"classes": np.unique(data.y)} if classifies else {}
    size = int(np.clip(count // 40, 1000, 10_000))
    n_chunks = -(-count // size)
    n_averaged, totals = max(1, n_chunks // 4), None
    for chunk in range(n_chunks):
        if chunk % 20 == 0:
            drawn, held = masks.draw(rows, size * min(20, n_chunks - chunk), rng)
        part = slice(chunk % 20 * size, (chunk % 20 + 1) * size)
        inputs = fitted.inputs(data.cells, drawn[part], held[part])
        if isinstance(inputs, np.ndarray):
            inputs = inputs.astype(np.float32, copy=False)  # twice as fast
        network.partial_fit(inputs, data.y[drawn[part]], **classes)
        if chunk >= n_chunks - n_averaged:
            weights = network.coefs_ + network.intercepts_
            totals = [
                a + b
                for a, b in zip(weights, totals or [0] * len(weights), strict=True)
            ]
    for weight, total in zip(weights, totals or [], strict=True):
        weight[...] = total / n_averaged
