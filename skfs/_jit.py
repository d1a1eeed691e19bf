"""The one way to compile a kernel.

Importing this module imports numba, which is slow, so modules that hold kernels
are themselves imported on first use.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile ``function`` on first call, without the GIL, cached on disk."""
    try:
        return njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # numba found no folder to write its cache to
        return njit(nogil=True, error_model="numpy")(function)
