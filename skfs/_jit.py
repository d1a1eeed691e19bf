"""Kernels: functions that numba compiles on first use, and keeps on disk.

A kernel takes its arguments by position, and returns nothing, numbers or one array.
Kernels that call each other share a file, because numba's cache does not notice an
edit in another.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial, update_wrapper
from importlib import import_module
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

import numpy as np


class NotCompiled(BaseException):
    """A kernel has no compiled code, and the policy allows no other way to run it.

    It is no Exception, so that nothing takes it for a fault.
    """


@dataclass
class KernelPolicy:
    """What a call may do if its kernel's code is not in memory."""

    loads: bool = True  # take it from disk, which means importing numba
    compiles: bool = True
    verbose: bool = False
    at_once: bool = False  # compile for any job, however small

    def before_compiling(self) -> None:
        if self.verbose:
            self.verbose = False
            print(
                "Compiling skfs's inner loops, which takes some seconds. They are kept "
                "on disk for later runs.",
                flush=True,
            )

    def before_interpreting(self) -> None:
        """Raise NotCompiled, unless a kernel may run as plain Python."""
        raise NotCompiled


POLICY = ContextVar("policy", default=KernelPolicy())  # noqa: B039
_INTERPRETING = ContextVar("interpreting", default=False)


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    """Give a context variable this value for a while, in this thread."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def compiling(
    *, verbose: object = False, at_once: bool = False
) -> AbstractContextManager[None]:
    """Give the context for one fit, which under ``verbose`` says when it compiles."""
    outer = POLICY.get()
    verbose, at_once = bool(verbose) or outer.verbose, at_once or outer.at_once
    return setting(POLICY, KernelPolicy(verbose=verbose, at_once=at_once))


def compiles_at_once() -> bool:
    """Tell whether even a small job is to be compiled."""
    return POLICY.get().at_once or os.environ.get("SKFS_COMPILE") == "always"


class Kernel:
    """A function that runs compiled and without the GIL, or as the policy says."""

    numba_is_ready = False  # once it is, looking on disk costs next to nothing

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options = {"nogil": True, "error_model": "numpy", **options}

    def __call__(self, *arguments: Any) -> Any:
        if _INTERPRETING.get():
            POLICY.get().before_interpreting()
            return self._function(*arguments)
        if not (Kernel.numba_is_ready or self._needs_numba(POLICY.get())):
            return interpret(self._function, *arguments)
        try:
            return self.dispatcher(*arguments)
        except SystemError as error:  # a signal came while numba wrapped the result
            raise error.__cause__ or error from None

    def _needs_numba(self, policy: KernelPolicy) -> bool:
        return policy.compiles or (policy.loads and self._may_be_on_disk)

    @cached_property
    def _may_be_on_disk(self) -> bool:
        """Look where numba would, without the time that importing it takes."""
        source = Path(self._function.__code__.co_filename)
        index = f"{source.stem}.{self._function.__name__}-*.nbi"
        if folder := os.environ.get("NUMBA_CACHE_DIR"):
            return any(Path(folder).glob(f"*/{index}"))
        elsewhere = not os.access(source.parent, os.W_OK)
        return elsewhere or any(source.parent.glob(f"__pycache__/{index}"))

    @cached_property
    def dispatcher(self) -> Any:
        """What Python calls. Importing numba is slow, so it waits until here."""
        module = undisturbed(import_module, "._numba", __package__)
        Kernel.numba_is_ready = True
        return module.dispatcher(self._function, self._options)

    @cached_property
    def _numba_type_(self) -> Any:
        """What another kernel calls; numba looks for this attribute."""
        from ._numba import subroutine

        return subroutine(self._function, self._options)


def undisturbed(work: Callable[..., Any], *arguments: Any) -> Any:
    """Wait for work that Ctrl-C must not break into, but let Ctrl-C end the wait.

    It reaches the main thread alone. Inside LLVM's callbacks it would be lost, and it
    could leave numba half imported.
    """
    if current_thread() is not main_thread():
        return work(*arguments)
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work, *arguments).result()
    finally:
        pool.shutdown(wait=False)


def interpret(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a kernel, and those that it calls, as plain Python."""
    POLICY.get().before_interpreting()
    try:
        with setting(_INTERPRETING, True), np.errstate(all="ignore"):
            return function(*arguments)
    except ArithmeticError as error:  # where compiled code gives infinity or NaN
        raise NotCompiled from error


kernel: Callable[..., Any] = Kernel
# Its sums may be reordered, so that they vectorise.
vector_kernel: Callable[..., Any] = partial(Kernel, fastmath={"reassoc", "contract"})
