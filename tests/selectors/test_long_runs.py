"""Limits, interrupts, progress and memory."""

import signal
from contextlib import suppress

import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

from skfs import SequentialFeatureSelector
from tests.selectors.common import Spy, chosen, every_selector, planted


@every_selector
@pytest.mark.parametrize("limit", [{"max_time": 0}, {"max_evaluations": 8}])
@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_a_limit_leaves_a_usable_subset(make, limit, engine):
    X, y = planted(n_columns=8)
    [name] = limit
    selector = make(Ridge(), n_features_to_select=4, engine=engine, refit=True, **limit)
    if name == "max_evaluations" and getattr(selector, "search", None) == "auto":
        selector.set_params(max_evaluations=1)  # its path gives the first step
    with pytest.warns(ConvergenceWarning, match=f"cut short by {name}"):
        selector.fit(X, y)
    assert (selector.stop_reason_, chosen(selector)) == (name, ["x0"])
    assert selector.score(X, y) > 0.5


@every_selector
def test_an_interrupt_keeps_the_best_so_far_and_a_rerun_resumes(make, watch, tmp_path):
    X, y = planted(n_columns=5)
    whole = make(Spy(), n_features_to_select=4, cv=3, memory=tmp_path / "a").fit(X, y)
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


def swallow():
    with suppress(KeyboardInterrupt):  # as MLPClassifier does
        signal.raise_signal(signal.SIGINT)


def replace_with_own_error():
    swallow()
    raise RuntimeError("training failed")


def wrap():
    raise SystemError from KeyboardInterrupt()


@pytest.mark.parametrize("interrupt", [swallow, replace_with_own_error, wrap])
def test_an_interrupt_that_the_estimator_hides_still_stops(interrupt, watch):
    X, y = planted()
    selector = SequentialFeatureSelector(Spy(), n_features_to_select=3, cv=2)
    watch(lambda X, *_: X.shape[1] == 2 and interrupt())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            selector.fit(X, y)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (selector.stop_reason_, chosen(selector)) == ("interrupted", ["x0"])
    assert selector.n_fits_ == 12
    watch(None)
    assert selector.fit(X, y).stop_reason_ == "size"


@every_selector
def test_progress_shows_the_best_score(make, capsys):
    selector = make(Ridge(), n_features_to_select=1, verbose=1).fit(*planted())
    assert f"best score {selector.best_score_:.2f}"[:-1] in capsys.readouterr().err
    selector.set_params(verbose=0).fit(*planted())
    assert capsys.readouterr() == ("", "")
