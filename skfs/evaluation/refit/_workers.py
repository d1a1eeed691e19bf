"""Running refits on joblib's active backend, with the data sent once."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from ..._interrupts import raise_if_interrupted
from ._engine import RefitEngine
from ._failures import RequiredColumns, is_fatal

Measurement = Callable[[RefitEngine, np.ndarray, int], Any]


class Job(NamedTuple):
    """One fit: an archive row, its columns and a split's number."""

    row: int
    columns: np.ndarray
    split: int


class Failure(NamedTuple):
    """An error as text, since not every exception survives pickling."""

    message: str


class Workers:
    """Runs jobs in order, here or in parallel. Workers start with the first need."""

    def __init__(self, engine: RefitEngine, n_jobs: int | None) -> None:
        self.engine = engine
        self.count = joblib.effective_n_jobs(n_jobs)
        self._n_jobs = n_jobs or self.count
        self._stack = ExitStack()
        self._parallel: Parallel | None = None
        self._fetch: Callable[[], RefitEngine] = lambda: engine
        self.required = RequiredColumns(engine)

    def close(self) -> None:
        """Release the data that was sent to the workers."""
        self._stack.close()

    def run(
        self, measure: Measurement, jobs: Iterable[Job], *, here: bool = False
    ) -> Iterator[tuple[int, int, Any]]:
        """Yield (row, split, result or Failure) for each job, as it finishes.

        At the end it raises if jobs failed only for lack of some column.
        """
        started: dict[int, np.ndarray] = {}

        def noted(job: Job) -> Job:
            started[job.row] = job.columns
            return job

        for row, split, result in self._results(measure, map(noted, jobs), here):
            raise_if_interrupted()  # the fit may have been cut short
            message = result.message if isinstance(result, Failure) else None
            self.required.note(started[row], split, message)
            yield row, split, result
        self.required.check()

    def _results(
        self, measure: Measurement, jobs: Iterable[Job], here: bool
    ) -> Iterator[tuple[int, int, Any]]:
        if here or self.count == 1:
            return (_attempt(measure, lambda: self.engine, job) for job in jobs)
        parallel = self._parallel or self._start()
        attempt = delayed(_attempt_on_worker)
        return iter(parallel(attempt(measure, self._fetch, job) for job in jobs))

    def _start(self) -> Parallel:
        backend = get_active_backend()[0]
        if type(backend).__name__ == "DaskDistributedBackend":
            from ._dask import resident_on_workers

            shared = resident_on_workers(backend.client, self.engine)
            self._fetch = self._stack.enter_context(shared)
        elif type(backend).__name__ in ("LokyBackend", "MultiprocessingBackend"):
            self._fetch = partial(_load, self._dump())
        streams = getattr(backend, "supports_return_generator", False)
        # It is not held open, since several evaluators may share the active backend.
        self._parallel = Parallel(
            self._n_jobs, return_as="generator" if streams else "list"
        )
        return self._parallel

    def _dump(self) -> str:
        folder = tempfile.TemporaryDirectory(
            prefix="skfs-", dir=_temp_folder(), ignore_cleanup_errors=True
        )
        path = Path(self._stack.enter_context(folder)) / uuid.uuid4().hex
        problem = self.engine.problem
        # Lambdas and classes from a notebook need cloudpickle; arrays get mapped.
        rest = joblib.wrap_non_picklable_objects(
            replace(problem, X=None), keep_wrapper=False
        )
        joblib.dump((problem.X, rest, self.engine.folds), path)
        return str(path)


def _temp_folder() -> Any:
    """Give the folder that the user has named for joblib's files, if any."""
    with joblib.parallel_config() as config:
        folder = config["temp_folder"]
    if not isinstance(folder, str | os.PathLike):
        folder = os.environ.get("JOBLIB_TEMP_FOLDER") or None
    if folder is not None:
        Path(folder).mkdir(parents=True, exist_ok=True)
    return folder


@lru_cache(maxsize=2)
def _load(path: str) -> RefitEngine:
    X, rest, folds = joblib.load(path, mmap_mode="r")
    return RefitEngine(replace(rest, X=X), folds)


def _attempt(
    measure: Measurement, fetch: Callable[[], RefitEngine], job: Job
) -> tuple[int, int, Any]:
    engine = fetch()
    try:
        return job.row, job.split, measure(engine, job.columns, job.split)
    except Exception as error:
        raise_if_interrupted(error)
        if is_fatal(error):
            raise
        return job.row, job.split, Failure(f"{type(error).__name__}: {error}")


def _attempt_on_worker(
    measure: Measurement, fetch: Callable[[], RefitEngine], job: Job
) -> tuple[int, int, Any]:
    # Dask would otherwise send each of a forest's trees round the cluster again.
    with joblib.parallel_config("threading", n_jobs=1):
        return _attempt(measure, fetch, job)
