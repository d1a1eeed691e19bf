"""Limits, interrupts, progress and memory."""

import itertools

import numpy as np
import pytest
from joblib import Memory, Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import KFold

import skfs
from tests.selectors.common import Spy, chosen, every_selector, planted


@every_selector
@pytest.mark.parametrize("limit", [{"max_time": 0}, {"max_evaluations": 8}])
@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_a_limit_leaves_a_usable_subset(make, limit, engine):
    X, y = planted(n_columns=8)
    [name] = limit
    selector = make(Ridge(), n_features_to_select=4, engine=engine, refit=True, **limit)
    with pytest.warns(ConvergenceWarning, match=f"cut short by {name}"):
        selector.fit(X, y)
    assert (selector.stop_reason_, chosen(selector)) == (name, ["x0"])
    assert selector.score(X, y) > 0.5


@every_selector
def test_an_interrupt_keeps_the_best_so_far_and_a_rerun_resumes(make, watch, tmp_path):
    X, y = planted()
    whole = make(Spy(), n_features_to_select=4, cv=3).fit(X, y)
    selector = make(Spy(), n_features_to_select=4, cv=3, memory=tmp_path)
    interrupts = [KeyboardInterrupt]

    def interrupt_step_3(X, *_):
        if X.shape[1] == 3 and interrupts:
            raise interrupts.pop()

    watch(interrupt_step_3)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, y)
    assert (selector.stop_reason_, chosen(selector)) == ("interrupted", ["x0", "x1"])
    assert selector.transform(X).shape == (200, 2)
    before = selector.n_fits_
    assert chosen(selector.fit(X, y)) == chosen(whole)
    assert before + selector.n_fits_ == whole.n_fits_


@every_selector
def test_progress_shows_the_best_score(make, capsys):
    selector = make(Ridge(), n_features_to_select=1, verbose=1).fit(*planted())
    assert f"best score {selector.best_score_:.2f}"[:-1] in capsys.readouterr().err
    selector.set_params(verbose=0).fit(*planted())
    assert capsys.readouterr() == ("", "")


def sequential(memory, estimator=None, size=2, **options):
    return skfs.SequentialFeatureSelector(
        estimator or Lasso(0.1),
        n_features_to_select=size,
        memory=memory,
        **{"cv": 3, **options},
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
