"""Pickles hold plain data under public names, and say which format they are in."""

import dataclasses
import io
import pickle
import re
import sys
from functools import cache
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge

import skfs
from skfs.storage import _pickling
from tests.released import program1 as program


@cache
def built(case):
    return program.CASES[case]()


def test_the_schema_lists_every_record_and_field():
    text = (Path(__file__).parents[1] / "skfs/storage/schema.md").read_text()
    fields = {
        name: getattr(kind, "_fields", None)
        or [field.name for field in dataclasses.fields(kind) if field.init]
        for name, kind in _pickling._CLASS_OF_RECORD.items()
        if not kind.__module__.startswith("skfs.storage")  # those of earlier formats
    }
    listed = dict(re.findall(r"^\| `(.*)` \| (.*) \|$", text, re.MULTILINE))
    assert listed == {name: ", ".join(own) for name, own in fields.items()}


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
    names = names_of_skfs_in(pickle.dumps(built(case)))
    assert names
    for module, name in names:
        assert module in ("skfs", "skfs.search")
        assert name in sys.modules[module].__all__


@pytest.mark.parametrize("case", ["sequential", "assessment", "episode", "partial"])
def test_a_later_format_is_refused(case, monkeypatch):
    thing = built(case)
    with monkeypatch.context() as later:
        later.setattr(_pickling, "FORMAT_VERSION", _pickling.FORMAT_VERSION + 1)
        stored = pickle.dumps(thing)
    with pytest.raises(ValueError, match="Upgrade skfs"):
        pickle.loads(stored)


def test_a_later_format_is_refused_before_its_new_classes_are_missed(monkeypatch):
    novelty = type("Novelty", (), {"__module__": "skfs.search"})
    with monkeypatch.context() as later:
        later.setattr(_pickling, "FORMAT_VERSION", _pickling.FORMAT_VERSION + 1)
        later.setattr(skfs.search, "Novelty", novelty, raising=False)
        stored = pickle.dumps(
            skfs.ProbabilisticWrapperSelector(Ridge(), search=novelty())
        )
    with pytest.raises(ValueError, match="Upgrade skfs"):
        pickle.loads(stored)


@pytest.mark.parametrize("case", ["sequential", "narrowed", "race", "probabilistic"])
def test_skops_needs_trust_in_public_classes_alone(case):
    skops = pytest.importorskip("skops.io")
    thing, table = built(case)
    stored = skops.dumps(thing)
    unknown = skops.get_untrusted_types(data=stored)
    assert not [name for name in unknown if name.startswith("skfs") and "._" in name]
    loaded = skops.loads(stored, trusted=unknown)
    assert repr(program.answers(loaded, table)) == repr(program.answers(thing, table))
