"""The progress bar behind ``verbose``."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...evaluation import ESTIMATE, Backend

_SECONDS_BETWEEN_UPDATES = 0.2


@contextmanager
def progress_bar(backend: Backend, title: str) -> Iterator[None]:
    """Count the subsets scored, and show the best score so far."""
    from tqdm.auto import tqdm

    archive, limit = backend.archive, backend.limits.max_evaluations
    due = 0.0

    def show() -> None:
        rows = archive.complete_rows()
        if len(rows):
            scores = archive.means(rows)[:, ESTIMATE]
            size = archive.sizes[rows[scores.argmax()]]
            bar.set_postfix_str(f"best score {scores.max():.4f}, size {size}", False)
        # Most searches cannot know their length, so the total grows batch by batch.
        bar.total = len(archive) - 1 if limit == np.inf else limit
        bar.n = len(archive.started_rows())
        bar.refresh()

    def show_if_due() -> None:
        nonlocal due
        if time.monotonic() >= due:
            show()
            due = time.monotonic() + _SECONDS_BETWEEN_UPDATES

    with tqdm(desc=title, total=1, unit="subset") as bar:
        backend.on_progress = show_if_due
        try:
            yield
        finally:
            show()
