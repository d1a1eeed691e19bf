import gc
import os

import numpy as np
import pytest

# Small jobs would otherwise run uncompiled, and the kernels go untested.
os.environ.setdefault("SKFS_COMPILE", "always")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Make ``random_state=None`` repeat, in fixtures too, so no test fails by luck."""
    np.random.seed(0)


def pytest_collection_finish():
    """Spare the garbage collector the many libraries and tests that are now loaded."""
    gc.freeze()
    gc.set_threshold(50_000)
