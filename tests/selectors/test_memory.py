"""Scores on disk: when they are used, and when they are not."""

import errno
import importlib
import itertools
import sys
from pathlib import Path

import numpy as np
import pytest
from joblib import Memory, Parallel, delayed
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import KFold

import skfs
from tests.selectors.common import Spy, chosen, planted


def sequential(memory, estimator=None, size=2, **options):
    return skfs.SequentialFeatureSelector(
        estimator or Lasso(0.1),
        n_features_to_select=size,
        memory=memory,
        **{"cv": 3, "engine": "refit", **options},
    )


def test_a_grid_over_k_shares_its_work(tmp_path):
    X, y = planted(n_columns=8)
    memory = Memory(tmp_path, verbose=0)
    fits = [sequential(memory, size=k).fit(X, y).n_fits_ for k in (1, 2, 3, 3)]
    assert fits == [24, 21, 18, 0]


def test_a_stale_score_is_never_used(tmp_path):
    X, y = planted(n_columns=3)
    assert sequential(tmp_path).fit(X, y).n_fits_ == 15

    def scaled_by(factor):
        return lambda model, X, y: factor * model.score(X, y)

    changes = [
        (sequential(tmp_path), X + 1, y, {}),
        (sequential(tmp_path), X, -y, {}),
        (sequential(tmp_path), X, y, {"sample_weight": np.arange(200)}),
        (sequential(tmp_path, Lasso(0.2)), X, y, {}),
        (sequential(tmp_path, cv=KFold(3, shuffle=True, random_state=0)), X, y, {}),
        (sequential(tmp_path, scoring="neg_mean_squared_error"), X, y, {}),
        (sequential(tmp_path, scoring=scaled_by(1)), X, y, {}),
        (sequential(tmp_path, scoring=scaled_by(2)), X, y, {}),
        (sequential(tmp_path, scoring=lambda model, X, y: model.score(X, y)), X, y, {}),
    ]
    for expected, (selector, X, y, params) in itertools.product([15, 0], changes):
        assert selector.fit(X, y, **params).n_fits_ == expected


def test_edited_code_of_the_same_name_is_not_stale(tmp_path):
    for shift in (0, 1):
        scope = {"Spy": Spy, "__name__": "notebook"}
        source = (
            f"class Model(Spy):\n def predict(s, X): return Spy.predict(s, X)+{shift}"
        )
        exec(source, scope)
        assert sequential(tmp_path, scope["Model"]()).fit(*planted(50, 3)).n_fits_ == 15


def test_damaged_entries_are_scored_again(tmp_path):
    X, y = planted(n_columns=3)
    first = sequential(tmp_path).fit(X, y)
    [log] = tmp_path.rglob("*.log")
    lines = log.read_bytes().splitlines(keepends=True)
    lines[0] = lines[0][:-6] + b"AAAA=\n"
    log.write_bytes(b"".join(lines)[:-5])
    second = sequential(tmp_path).fit(X, y)
    assert second.n_fits_ == 2
    np.testing.assert_array_equal(
        second.cv_results_["mean_test_score"], first.cv_results_["mean_test_score"]
    )


def test_processes_write_side_by_side_and_agree_on_keys(tmp_path):
    X, y = planted()
    Parallel(2)(delayed(sequential(tmp_path, size=k).fit)(X, y) for k in (3, 3, 2, 1))
    assert sequential(tmp_path, size=3).fit(X, y).n_fits_ == 0


def test_exact_estimates_are_stored_but_never_stand_in_for_refits(tmp_path):
    X, y = planted(n_columns=3)
    runs = [
        sequential(tmp_path, Ridge(), engine=e) for e in ("exact", "exact", "refit")
    ]
    assert [run.fit(X, y).n_fits_ for run in runs] == [0, 0, 15]
    assert runs[0].engine_ == runs[1].engine_ != "refit"
    assert runs[0].best_score_ == runs[1].best_score_


def test_narrow_is_part_of_the_key(tmp_path):
    def with_alpha(alpha):
        return lambda model, columns: model.set_params(alpha=alpha)

    runs = [sequential(tmp_path, narrow=n) for n in (None, *map(with_alpha, (1, 2, 1)))]
    assert [run.fit(*planted(50, 3)).n_fits_ for run in runs] == [15, 15, 15, 0]


OWN_FILES = {
    "own_helpers": "def loss(errors):\n    return abs(errors).mean() * 1\n",
    "own_lazy": "FACTOR = 2\n",
    "own_scoring": """
import own_helpers
__version__ = "1.0"
class Scorer:
    weight = 3
    def __call__(self, model, X, y):
        from own_lazy import FACTOR
        return -own_helpers.loss(model.predict(X) - y) * self.weight * FACTOR * 4
def score(model, X, y):
    return Scorer()(model, X, y)
""",
}


@pytest.mark.parametrize("kind", ["function", "object"])
@pytest.mark.parametrize("digit", "1234")
def test_any_edit_to_the_users_own_modules_is_noticed(
    tmp_path, monkeypatch, kind, digit
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(old="", new="", reload=True):
        for name, source in OWN_FILES.items():
            (tmp_path / f"{name}.py").write_text(source.replace(old, new))
            if reload:
                sys.modules.pop(name, None)
        module = importlib.import_module("own_scoring")
        scoring = module.score if kind == "function" else module.Scorer()
        return sequential(tmp_path, scoring=scoring, size=1).fit(*planted(30, 2))

    first = run()
    assert run().n_fits_ == 0
    if digit != "2":  # an edit that is not loaded yet must not claim the new key
        run(f" {digit}\n", " 8\n", reload=False)
    edited = run(f" {digit}\n", " 8\n")
    assert edited.best_score_ == pytest.approx(first.best_score_ * 8 / int(digit))


def test_a_class_attribute_in_a_notebook_is_noticed(tmp_path):
    source = """
class Scorer:
    weights = [{}]
    def __call__(self, model, X, y):
        return self.weights[0] * POWER * model.score(X, y)
"""
    fits = []
    for weight, power in [(1, 1), (2, 1), (2, 2), (1, 1)]:
        scope = {"__name__": "notebook", "POWER": power}
        exec(source.format(weight), scope)
        selector = sequential(tmp_path, scoring=scope["Scorer"](), size=1)
        fits.append(selector.fit(*planted(30, 2)).n_fits_)
    assert fits == [6, 6, 6, 0]


def test_values_that_own_code_reads_count_but_its_own_counters_do_not(tmp_path):
    source = """
import threading
LOCK, SETTINGS, CALLS = threading.Lock(), {"shift": 0}, []
class Model(Spy):
    n_fits = 0
    def fit(self, X, y):
        with LOCK:
            Model.n_fits += 1
            CALLS.append(1)
        return super().fit(X, y + self.shift())
    @staticmethod
    def shift():
        return SETTINGS["shift"]
"""
    scope = {"Spy": Spy, "__name__": "notebook"}
    exec(source, scope)
    fits = []
    for scope["SETTINGS"]["shift"] in (0, 0, 0, 1):
        selector = sequential(tmp_path, scope["Model"](), size=1)
        fits.append(selector.fit(*planted(30, 2)).n_fits_)
    assert fits == [6, 0, 0, 6]


@pytest.mark.parametrize(
    ("method", "code"), [("open", errno.ENOSPC), ("mkdir", errno.EROFS)]
)
def test_a_folder_that_cannot_be_written_is_still_read(
    tmp_path, monkeypatch, method, code
):
    X, y = planted(50, 3)
    sequential(tmp_path, size=1).fit(X, y)
    real = getattr(Path, method)

    def failing(path, *args, **options):
        if args == ("rb",) or tmp_path not in path.parents:
            return real(path, *args, **options)
        raise OSError(code, "No room")

    monkeypatch.setattr(Path, method, failing)
    with pytest.warns(UserWarning, match="goes on without storing") as caught:
        selector = sequential(tmp_path).fit(X, y)
    assert (len(caught), selector.n_fits_, chosen(selector)) == (1, 6, ["x0", "x1"])
