"""Limits, interrupts, progress and memory."""

import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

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
