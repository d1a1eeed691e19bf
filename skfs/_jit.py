"""The one way to compile a kernel.

Importing this module imports numba, which is slow, so modules that hold kernels
are themselves imported on first use.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile ``function`` on first call, without the GIL, cached on disk."""
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder to write its cache to
        return njit(**options)(function)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Compile like ``kernel``, but let sums be reordered so that they vectorise."""
    return kernel(function, fastmath={"reassoc", "contract"})
