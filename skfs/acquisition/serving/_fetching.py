"""Answering requests from the user's function, plain or async."""

import asyncio
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..._checks import ParameterError
from ...features import Label
from ._notices import warn_if_overspent
from ._results import Acquisition, FetchError, partial_of, result_of
from ._run import Run
from ._values import fetched_columns

Fetch = Callable[[Label, np.ndarray], Any]


def fetch_in_turn(run: Run, fetch: Fetch) -> Acquisition:
    """Finish ``run``, with one call of ``fetch`` after another."""
    names = run.agent.layout.requests
    with _keeping_purchases(run):
        while pending := run.pending():
            for group, rows in pending:
                try:
                    values = fetch(names[group], rows.copy())
                    if not inspect.isawaitable(values):
                        _take(run, group, rows, values)
                except Exception as error:
                    raise _fetch_error(run, group, rows, error) from error
                if inspect.isawaitable(values):
                    raise _needs_async(values)
        return _finish(run)


async def fetch_together(run: Run, fetch: Fetch) -> Acquisition:
    """Finish ``run``, with each round's calls of ``fetch`` running at once."""

    async def serve(group: int, rows: np.ndarray) -> None:
        values = fetch(run.agent.layout.requests[group], rows.copy())
        _take(run, group, rows, await values if inspect.isawaitable(values) else values)

    with _keeping_purchases(run):
        while pending := run.pending():
            # One failure does not cut the others short: they may be paid for already.
            # If this is cancelled, gather cancels the calls, and waits for them to end.
            errors = await asyncio.gather(
                *(serve(*request) for request in pending), return_exceptions=True
            )
            for (group, rows), error in zip(pending, errors, strict=True):
                if error is not None:
                    raise _fetch_error(run, group, rows, error) from error
        return _finish(run)


def _take(run: Run, group: int, rows: np.ndarray, values: Any) -> None:
    run.answer(group, rows, fetched_columns(values, run.agent.layout, group, rows))


def _finish(run: Run) -> Acquisition:
    if run.limits is not None:
        warn_if_overspent(run.costs, run.limits)
    return result_of(run)


@contextmanager
def _keeping_purchases(run: Run) -> Iterator[None]:
    """Give ``partial`` to whatever ends the run: cancelling, Ctrl-C, any error."""
    try:
        yield
    except FetchError:
        raise
    except BaseException as error:
        vars(error)["partial"] = partial_of(run)
        raise


def _fetch_error(
    run: Run, group: int, rows: np.ndarray, error: BaseException
) -> FetchError:
    feature = run.agent.layout.requests[group]
    message = (
        f"Fetching {feature!r} for {len(rows)} rows failed with "
        f"{type(error).__name__}: {error}\nPass this error's .partial as resume= to go "
        "on without buying anything twice."
    )
    return FetchError(message, feature, rows, partial_of(run))


def _needs_async(awaitable: Any) -> ParameterError:
    if inspect.iscoroutine(awaitable):
        awaitable.close()  # or Python would also warn that it was never awaited
    return ParameterError(
        "fetch is a coroutine function, which acquire_lazily cannot wait for. Call "
        "`await model.acquire_async(fetch, n_rows)` instead."
    )
