"""The one place that knows scikit-learn's callbacks: experimental, from 1.9 on."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from ..evaluation import Backend, SearchStopped

HAS_CALLBACKS = find_spec("sklearn.callback") is not None

if HAS_CALLBACKS:
    from sklearn.callback import CallbackSupportMixin, with_callbacks
else:

    class CallbackSupportMixin:  # type: ignore[no-redef]
        """Stands in where scikit-learn has no callbacks."""

    def with_callbacks(method: Any) -> Any:
        return method


__all__ = ["HAS_CALLBACKS", "CallbackSupportMixin", "callback_tasks", "with_callbacks"]


@contextmanager
def callback_tasks(selector: Any, backend: Backend) -> Iterator[None]:
    """Report the fit as a task, and the way to each move as a subtask.

    A callback that returns True at the end of a subtask stops the search.
    """
    if not hasattr(selector, "set_callbacks"):
        yield
        return
    data = {"estimator": selector, "X": backend.problem.X, "y": backend.problem.y}
    root = selector._init_callback_context(max_subtasks=None)
    root.call_on_fit_task_begin(**data)
    step = root.subcontext("step").call_on_fit_task_begin(**data)

    def next_step() -> None:
        nonlocal step
        stop = step.call_on_fit_task_end(**data)
        step = root.subcontext("step").call_on_fit_task_begin(**data)
        if stop:
            raise SearchStopped("callback")

    backend.on_move = next_step
    yield
    step.call_on_fit_task_end(**data)
    root.call_on_fit_task_end(**data, reconstruction_attributes={})
