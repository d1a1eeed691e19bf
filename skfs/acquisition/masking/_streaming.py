"""Augmenting scikit-learn's networks, which can take fresh masks in every epoch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...features import family, split_pipeline
from ..data import Classification
from ._masks import Masks
from ._models import Model

# A network is cheap per row and overfits a fixed table, so it gets at least this many
# copies of a row, up to so many rows in all.
COPIES, MAX_ROWS = 24, 5_000_000
# Epochs that are run however many rows there are, if max_iter asks for them.
SURE_EPOCHS = 40
# Calls of partial_fit whose masks are drawn at once.
DRAWN_TOGETHER = 20


def is_streamed(estimator: Any) -> bool:
    model = split_pipeline(estimator)[1]
    return family(model) == "network" and hasattr(model, "partial_fit")


def streamed_row_count(estimator: Any, n_rows: int) -> int:
    epochs = split_pipeline(estimator)[1].max_iter
    count = min(max(epochs, COPIES) * n_rows, MAX_ROWS)
    return max(count, min(epochs, SURE_EPOCHS) * n_rows)


def stream(
    model: Model,
    show: Callable[[np.ndarray, np.ndarray], Any],
    masks: Masks,
    rows: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> None:
    """Train on ever new masks, and keep the mean of the last quarter's weights."""
    data, network = masks.data, model.final
    network.set_params(early_stopping=False)  # which partial_fit refuses
    classifies = isinstance(data.task, Classification)
    classes = {"classes": np.unique(data.y)} if classifies else {}
    y, size = model.targets(data.y), int(np.clip(count // 40, 1000, 10_000))
    n_chunks = -(-count // size)
    n_averaged, totals = max(1, n_chunks // 4), None
    for chunk in range(n_chunks):
        place = chunk % DRAWN_TOGETHER
        if place == 0:
            ahead = min(DRAWN_TOGETHER, n_chunks - chunk)
            drawn, held = masks.draw(rows, size * ahead, rng)
        part = slice(place * size, (place + 1) * size)
        table = show(drawn[part], held[part])
        if isinstance(table, np.ndarray):
            table = table.astype(np.float32, copy=False)  # twice as fast
        network.partial_fit(table, y[drawn[part]], **classes, **data.fit_params)
        if chunk >= n_chunks - n_averaged:
            weights = network.coefs_ + network.intercepts_
            sums = zip(weights, totals or [0] * len(weights), strict=True)
            totals = [weight + total for weight, total in sums]
    for weight, total in zip(weights, totals or [], strict=True):
        weight[...] = total / n_averaged
