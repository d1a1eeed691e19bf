"""How much work a table earns: a long one more, and a short one less."""

from dataclasses import replace

import numpy as np

from .._tuning import TUNING
from ..data import TrainingSet


def n_scarce(data: TrainingSet, rows: np.ndarray) -> float:
    """Count the rows outside the largest class; in regression, half of them."""
    counts = np.bincount(data.codes[rows])
    return float(len(rows) - counts.max() if len(counts) > 1 else len(rows) / 2)


def with_folds_for(data: TrainingSet, n_rows: int) -> TrainingSet:
    """Keep the first folds that between them hold out ``n_rows`` scarce rows."""
    totals = np.cumsum([n_scarce(data, test) for _, test in data.folds])
    return replace(data, folds=data.folds[: np.searchsorted(totals, n_rows) + 1])


def hidden_layers(data: TrainingSet) -> tuple[int, int]:
    """Give the sizes of a network's layers, in eights, which vectorise."""
    growth = np.clip((len(data.usable) / TUNING.sample_rows) ** (1 / 3), 0.5, 2.2)
    return 8 * round(TUNING.width * growth / 8), 8 * round(TUNING.width * growth / 12)


def gain_decay(data: TrainingSet) -> float:
    """Give the weight decay of networks that learn from gains."""
    return float(
        np.clip(TUNING.q_decay_rows / max(n_scarce(data, data.usable), 1), 0.1, 2)
    )


def margin(n_rows: int) -> float:
    """Give the standard errors by which a learned rule must lead a simpler one."""
    return min(TUNING.margin_rows / n_rows, 2.0)
