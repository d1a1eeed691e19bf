"""Programs written against the release keep working, and what it stored opens."""

import inspect
import pickle
import shutil

import numpy as np
import pytest

from tests.released import program

POSITIONAL = inspect.Parameter.POSITIONAL_OR_KEYWORD
REQUIRED = repr(inspect.Parameter.empty)


@pytest.fixture(scope="module")
def record(released):
    return pickle.loads((released / "record").read_bytes())


def assert_same(new, old, where="the answer"):
    if isinstance(old, dict):
        for key in old:
            assert_same(new[key], old[key], f"{where}[{key!r}]")
    elif isinstance(old, list | tuple) or getattr(old, "dtype", None) == "O":
        assert len(new) == len(old), where
        for at, pair in enumerate(zip(new, old, strict=True)):
            assert_same(*pair, f"{where}[{at}]")
    elif np.asarray(old).dtype.kind == "f":
        np.testing.assert_allclose(new, old, rtol=1e-6, atol=1e-9, err_msg=where)
    else:
        np.testing.assert_array_equal(new, old, err_msg=where)


@pytest.mark.parametrize("name", program.CASES)
def test_a_pickle_opens_and_can_be_stored_again(released, record, name):
    opened = pickle.loads((released / f"{name}.pickle").read_bytes())
    again = pickle.loads(pickle.dumps(opened))
    for stored in (opened, again):
        assert_same(program.answers(*stored), record["answers"][name])


@pytest.mark.parametrize("name", program.REMEMBERED)
def test_a_memory_folder_still_spares_the_fits(released, record, name, tmp_path):
    folder = shutil.copytree(released / "memory", tmp_path / "memory")
    selector = program.remembering(name, folder)
    assert selector.n_fits_ == 0
    assert_same(program.answers(selector, program.X), record["memory"][name])
    assert len(list(folder.glob("*/*"))) == len(program.REMEMBERED)


@pytest.mark.parametrize("name", program.CASES)
def test_a_program_still_runs(record, name):
    new, old = program.answers(*program.CASES[name]()), record["answers"][name]
    if name in program.REPEATABLE:
        assert_same(new, old)
    elif isinstance(old, dict):
        assert new.keys() == old.keys()
    else:
        assert new == pytest.approx(old, rel=0.2)


def test_every_call_is_still_accepted(record):
    current = program.signatures()
    for path, old in record["signatures"].items():
        if path in ("skfs.search.Evaluator", "skfs.search.SearchSpace"):
            continue  # selectors make them, from private parts
        new = {name: (kind, default) for name, kind, default in current[path]}
        for name, _, default in old:
            assert default in (REQUIRED, new[name][1]), f"{path}: {name}"
        in_order = [name for name, kind, _ in old if kind == POSITIONAL]
        assert list(new)[: len(in_order)] == in_order, path
        for name in new.keys() - {name for name, *_ in old}:
            kind, default = new[name]
            variadic = kind == inspect.Parameter.VAR_KEYWORD
            assert default != REQUIRED or variadic, f"{path}: {name}"


@pytest.mark.parametrize("name", ["sequential", "best_first", "race", "probabilistic"])
def test_an_old_selector_has_the_new_arguments_and_methods(released, name):
    selector, table = pickle.loads((released / f"{name}.pickle").read_bytes())
    assert selector.get_params()["screen"] is selector.get_params()["narrow"] is None
    assert selector.summary()["selected"].sum() == selector.n_groups_selected_
    assert selector.engine_ in selector._repr_html_()
    y = program.LABELS if name in ("best_first", "race") else program.VALUES
    assert selector.with_size(2, table, y).n_groups_selected_ == 2
