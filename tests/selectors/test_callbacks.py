import inspect

import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

import skfs
from tests.selectors.common import chosen, every_selector, planted

callback = pytest.importorskip("sklearn.callback")

# It is a protocol in scikit-learn 1.9, and a base class from 1.10 on.
BASES = (
    [] if getattr(callback.FitCallback, "_is_protocol", 0) else [callback.FitCallback]
)


class StopAtOnce(*BASES):
    def __init__(self):
        self.events = []

    def setup(self, estimator, context):
        self.events.append("setup")

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"begin {context.task_name}")

    def on_fit_task_end(self, estimator, context):
        self.events.append(f"end {context.task_name}")
        return True

    def teardown(self, estimator, context):
        self.events.append("teardown")


def stopped(selector, stop=None):
    with pytest.warns(ConvergenceWarning, match="callback"):
        return selector.set_callbacks(stop or StopAtOnce()).fit(*planted())


@every_selector
def test_callbacks_see_each_step_and_can_stop_the_search(make):
    stop = StopAtOnce()
    assert chosen(stopped(make(Ridge(), n_features_to_select=3), stop)) == ["x0"]
    steps = ["begin step", "end step"] * 2
    assert stop.events == ["setup", "begin fit", *steps, "end fit", "teardown"]


@every_selector
def test_a_stop_while_over_the_budget_gives_a_subset_within_it(make):
    selector = stopped(make(Ridge(), direction="backward", budget=2))
    assert selector.stop_reason_ == "callback"
    assert 1 <= selector.support_.sum() <= 2


def test_a_stop_before_any_whole_score_gives_a_scored_subset():
    selector = skfs.ProbabilisticWrapperSelector(
        Ridge(), search="schemata", random_state=0
    )
    assert stopped(selector).support_.any()
    assert selector.best_score_ <= 1


@pytest.mark.parametrize("refit", [False, True])
def test_a_scoring_monitor_needs_no_final_model(refit):
    selector = skfs.SequentialFeatureSelector(
        Ridge(), n_features_to_select=2, refit=refit
    )
    name = next(iter(inspect.signature(callback.ScoringMonitor).parameters))
    selector.set_callbacks(callback.ScoringMonitor(**{name: "r2"})).fit(*planted())
    assert chosen(selector) == ["x0", "x1"]
