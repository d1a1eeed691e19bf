"""Answering requests from a table, a batch of rows at a time."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ...features import read_column, take_rows
from ..policy import Agent, Limits
from ._results import Acquisition, join_results, result_of
from ._run import Run

# A batch has about this many cells and class probabilities: some tens of megabytes of
# working memory, and enough rows to make up for the fixed cost of an estimator's call.
BATCH_CELLS = 1_000_000
MIN_BATCH_ROWS = 500


def answer_from_table(run: Run, X: Any) -> Iterator[np.ndarray]:
    """Answer round after round from X, and give the groups that each row bought."""
    groups = run.agent.layout.groups
    column = cache(lambda position: read_column(X, position))
    while pending := run.pending():
        requested = run.due > 0
        for group, rows in pending:
            run.answer(group, rows, [column(at)[rows] for at in groups[group]])
        yield requested & (run.states.when > 0)


def acquire_from_table(agent: Agent, limits: Limits, X: Any) -> Acquisition:
    return join_results([result_of(run) for run in finished_runs(agent, limits, X)])


def finished_runs(
    agent: Agent, limits: Limits, X: Any, labels: np.ndarray | None = None
) -> Iterator[Run]:
    """Buy for all of X, and give one run for each batch of its rows."""
    n_rows, n_columns = X.shape
    size = max(MIN_BATCH_ROWS, BATCH_CELLS // (n_columns + len(agent.task.prior)))
    for start in range(0, n_rows, size):
        rows = np.arange(start, min(start + size, n_rows))
        run = Run.start(agent, limits, len(rows), take_rows(labels, rows))
        for _ in answer_from_table(run, X if size >= n_rows else take_rows(X, rows)):
            pass
        yield run
