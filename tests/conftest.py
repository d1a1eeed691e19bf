import numpy as np
import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Make ``random_state=None`` repeat, in fixtures too, so no test fails by luck."""
    np.random.seed(0)
