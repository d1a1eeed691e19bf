"""The one place that knows scikit-learn's callbacks: experimental, from 1.9 on."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from ...evaluation import SearchStopped
from ._selection import Selection

if find_spec("sklearn.callback"):
    from sklearn.callback import CallbackSupportMixin, with_callbacks
else:

    class CallbackSupportMixin:  # type: ignore[no-redef]
        """Stands in where scikit-learn has no callbacks."""

    def with_callbacks(method: Any) -> Any:
        return method


__all__ = ["CallbackSupportMixin", "callback_tasks", "with_callbacks"]


@contextmanager
def callback_tasks(selection: Selection) -> Iterator[None]:
    """Report the fit as a task, and the way to each move as a subtask.

    A callback that returns True at the end of a subtask stops the search.
    """
    selector: Any = selection.selector
    if not hasattr(selector, "set_callbacks"):
        yield
        return
    data = {"estimator": selector, "X": selection.X, "y": selection.problem.y}
    root = selector._init_callback_context(max_subtasks=None)
    root.call_on_fit_task_begin(**data)
    step = root.subcontext("step").call_on_fit_task_begin(**data)

    def next_step() -> None:
        nonlocal step
        stop = step.call_on_fit_task_end(**data)
        step = root.subcontext("step").call_on_fit_task_begin(**data)
        if stop:
            raise SearchStopped("callback")

    selection.on_move = next_step
    yield
    step.call_on_fit_task_end(**data)
    # Without a final model there is nothing that a callback could score.
    fitted: Any = {} if selector.refit else None
    root.call_on_fit_task_end(**data, reconstruction_attributes=fitted)
