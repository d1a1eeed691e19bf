import pytest

from tests.selectors.common import Spy


@pytest.fixture
def watch(monkeypatch):
    """Give a function that sets what Spy calls on each fit."""
    return lambda function: monkeypatch.setattr(Spy, "watch", function)
