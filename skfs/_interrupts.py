"""Seeing that Ctrl-C stops a fit, even where other code catches it.

``MLPClassifier`` swallows an interrupt and returns a half-trained model, and compiled
libraries may turn it into an error of their own.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_pending = threading.local()  # only the main thread's is ever set


@contextmanager
def noting_interrupts() -> Iterator[None]:
    """Note each interrupt for ``raise_if_interrupted``, which is called at the end."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(
        previous
    ):
        yield
        return

    def handler(*arguments: Any) -> None:
        try:
            previous(*arguments)
        except KeyboardInterrupt:
            _pending.interrupt = True
            raise

    signal.signal(signal.SIGINT, handler)
    try:
        yield
        raise_if_interrupted()
    except Exception as error:
        raise_if_interrupted(error)
        raise
    finally:
        signal.signal(signal.SIGINT, previous)
        _pending.interrupt = False


def raise_if_interrupted(error: BaseException | None = None) -> None:
    """Raise KeyboardInterrupt if one was swallowed, or caused ``error``."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__
    if error is not None or getattr(_pending, "interrupt", False):
        raise KeyboardInterrupt
