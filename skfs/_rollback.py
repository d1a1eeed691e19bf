"""A fit that gives nothing takes nothing away."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def rollback_on_failure(estimator: Any, result: str) -> Iterator[None]:
    """Restore the earlier fit on an error, unless the attribute ``result`` was renewed.

    Input checks record the new columns first, which would spoil the earlier fit.
    """
    state = vars(estimator)
    before = dict(state)
    try:
        yield
    except BaseException:
        if state.get(result) is before.get(result):
            for name in state.keys() - before.keys():
                if name.endswith("_"):
                    del state[name]
            state.update(before)
        raise
