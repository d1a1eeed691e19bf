"""The one way to compile a kernel.

Importing this module imports numba, which is slow, so modules that hold kernels
are themselves imported on first use.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _ForgivingCache(FunctionCache):
    """numba's cache on disk, whose faults cost a compilation and nothing more."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # a damaged pickle can raise nearly anything
            with suppress(OSError):
                self.flush()  # empties the index, so that the next save mends it
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # a full disk, or an index that could not be mended
            super().save_overload(*arguments)


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile ``function`` on first call, without the GIL, cached on disk."""
    compiled = njit(**{"nogil": True, "error_model": "numpy", **options})(function)
    with suppress(RuntimeError):  # numba found no folder to write its cache to
        compiled._cache = _ForgivingCache(function)  # cache=True sets this to its own
    return compiled


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Compile like ``kernel``, but let sums be reordered so that they vectorise."""
    return kernel(function, fastmath={"reassoc", "contract"})
