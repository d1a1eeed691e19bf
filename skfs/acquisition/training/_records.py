"""What a fit keeps of its held-out rows' paths."""

from collections.abc import Callable

import numpy as np

from .._tuning import TUNING
from ..policy import Paths, Trace
from ._scoring import HeldOutScorer


def keep_paths(
    path: Trace,
    scorer: HeldOutScorer,
    under_budget: Callable[[np.ndarray], Trace] | None,
    rng: np.random.Generator,
) -> tuple[Paths, Paths | None]:
    """Give a sample of ``path`` for ``summary``, and what ``min_recall`` needs.

    A budget may change what is bought, so with one, ``under_budget`` traces the sample.
    """
    recall_paths = None
    if scorer.task.min_recall is not None:
        own = np.flatnonzero(scorer.task.min_recall[scorer.codes])
        recall_paths = Paths(path.take(own), scorer.frequencies[own], scorer.codes[own])
    depth = max(len(path.groups), 1)
    count = np.clip(TUNING.record_states // depth, *TUNING.record_rows)
    kept = rng.permutation(len(scorer.rows))[:count]
    sample = (
        path.take(kept) if under_budget is None else under_budget(scorer.rows[kept])
    )
    return Paths(sample.compact(), scorer.frequencies[kept]), recall_paths
