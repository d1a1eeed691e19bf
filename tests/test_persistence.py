"""Pickles hold plain data under public names, and say which format they are in."""

import io
import pickle
import sys

import pytest
from sklearn.linear_model import Ridge

import skfs
from skfs import _persistence
from tests.released import program1 as program


def names_of_skfs_in(data):
    found = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(data)).load()
    return {(module, name) for module, name in found if module.startswith("skfs")}


@pytest.mark.parametrize("case", program.CASES)
def test_a_pickle_names_only_what_is_public(case):
    names = names_of_skfs_in(pickle.dumps(program.CASES[case]()))
    assert names
    for module, name in names:
        assert module in ("skfs", "skfs.search")
        assert name in sys.modules[module].__all__


@pytest.mark.parametrize("case", ["sequential", "assessment", "episode", "partial"])
def test_a_later_format_is_refused(case, monkeypatch):
    thing = program.CASES[case]()
    with monkeypatch.context() as later:
        later.setattr(_persistence, "FORMAT_VERSION", _persistence.FORMAT_VERSION + 1)
        stored = pickle.dumps(thing)
    with pytest.raises(ValueError, match="Upgrade skfs"):
        pickle.loads(stored)


def test_a_later_format_is_refused_before_its_new_classes_are_missed(monkeypatch):
    novelty = type("Novelty", (), {"__module__": "skfs.search"})
    with monkeypatch.context() as later:
        later.setattr(_persistence, "FORMAT_VERSION", _persistence.FORMAT_VERSION + 1)
        later.setattr(skfs.search, "Novelty", novelty, raising=False)
        stored = pickle.dumps(
            skfs.ProbabilisticWrapperSelector(Ridge(), search=novelty())
        )
    with pytest.raises(ValueError, match="Upgrade skfs"):
        pickle.loads(stored)


@pytest.mark.parametrize("case", ["sequential", "narrowed", "race", "probabilistic"])
def test_skops_needs_trust_in_public_classes_alone(case):
    skops = pytest.importorskip("skops.io")
    thing, table = program.CASES[case]()
    stored = skops.dumps(thing)
    unknown = skops.get_untrusted_types(data=stored)
    assert not [name for name in unknown if name.startswith("skfs") and "._" in name]
    loaded = skops.loads(stored, trusted=unknown)
    assert repr(program.answers(loaded, table)) == repr(program.answers(thing, table))
