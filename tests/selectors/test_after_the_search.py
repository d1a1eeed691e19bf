import pickle
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit, cross_val_score

from skfs import SequentialFeatureSelector
from tests.selectors.common import chosen, every_selector, planted

X, y = planted()


def sequential(size=2, **options):
    return SequentialFeatureSelector(Ridge(), n_features_to_select=size, **options)


def score(*columns):
    model = Ridge() if columns else DummyRegressor()
    return cross_val_score(model, X[list(columns) or ["x0"]], y).mean()


def test_the_summary_of_a_forward_search():
    table = pd.DataFrame(sequential(costs=[1, 2, 3, 4, 5, 6]).fit(X, y).summary())
    assert list(table.feature) == list(X)
    assert list(table.selected) == [True, True, False, False, False, False]
    assert list(table.cost) == [1, 2, 3, 4, 5, 6]
    np.testing.assert_array_equal(table.step, [1, 2, *[np.nan] * 4])
    scores = [score(), score("x0"), score("x0", "x1")]
    np.testing.assert_allclose(table.score[:2], scores[1:])
    np.testing.assert_allclose(table.gain[:2], np.diff(scores))


def test_the_summary_of_a_backward_search_with_a_group():
    selector = sequential((1, 5), direction="backward", feature_groups={"g": [2, 3]})
    table = pd.DataFrame(selector.fit(X, y).summary()).set_index("feature")
    assert list(table.index) == ["x0", "x1", "g", "x4", "x5"]
    for step, move in enumerate(selector.path_, 1):
        assert table.step[move["removed"][0]] == step
    assert table.gain["x1"] == pytest.approx(score("x0") - score("x0", "x1"))


@every_selector
def test_every_selector_has_a_summary_and_other_sizes(make):
    with pytest.raises(NotFittedError):
        make(Ridge()).summary()
    selector = make(Ridge(), n_features_to_select=3).fit(X, y)
    np.testing.assert_array_equal(selector.summary()["selected"], selector.support_)
    smaller = selector.with_size(2)
    assert chosen(smaller) == ["x0", "x1"]
    assert smaller.n_features_to_select == smaller.n_features_to_select_ == 2
    assert len(chosen(selector)) == 3


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_with_size_gives_what_a_search_for_that_size_gives(direction):
    whole = sequential("best", direction=direction, refit=True).fit(X, y)
    for size in range(1, 6):
        direct = sequential(size, direction=direction, refit=True).fit(X, y)
        resized = pickle.loads(pickle.dumps(whole.with_size(size, X, y)))
        assert chosen(resized) == chosen(direct)
        assert resized.best_score_ == pytest.approx(direct.best_score_)
        np.testing.assert_allclose(resized.predict(X), direct.predict(X))


def test_with_size_names_the_way_out():
    with pytest.raises(ValueError, match=r"n=4.*one of \[1, 2\]"):
        sequential().fit(X, y).with_size(4)
    with pytest.raises(ValueError, match=r"n=4.*one of \[1, 2\]"):
        sequential("best", direction="backward", budget=2).fit(X, y).with_size(4)
    refitted = sequential(refit=True).fit(X, y)
    with pytest.raises(ValueError, match=r"with_size\(n, X, y\)"):
        refitted.with_size(1)
    with pytest.raises(ValueError, match="feature names"):
        refitted.with_size(1, X.add_prefix("other"), y)


@pytest.mark.parametrize("size", ["best", "one_se", (2, 20)])
def test_patience_ends_the_walk_so_many_sizes_after_the_best(size):
    table, target = planted(n_columns=20)
    selector = sequential(size, patience=3, tol=0.001).fit(table, target)
    assert (len(selector.path_), selector.stop_reason_) == (5, "patience")
    assert chosen(selector)[:2] == ["x0", "x1"]


def test_patience_going_backward_and_where_it_means_nothing():
    table, target = planted(n_columns=8)
    target = target + table.x2 + table.x3
    selector = sequential("best", direction="backward", patience=2).fit(table, target)
    assert selector.path_[-1]["n_features"] == selector.n_features_to_select_ - 2
    with pytest.warns(UserWarning, match="patience=2 has no effect"):
        sequential("auto", patience=2).fit(X, y)


def test_one_split_has_no_standard_error():
    with pytest.warns(UserWarning, match="no standard error") as caught:
        sequential("one_se", cv=ShuffleSplit(1, random_state=0)).fit(X, y)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(
    "later",
    [
        X[["x1", "x0"]],
        X[["x3", "x0", "x1"]].assign(new="text"),
        X.assign(x2=np.nan, x3=np.inf, x4="text"),
    ],
)
def test_only_the_selected_columns_are_needed(frame, later):
    selector = sequential(refit=True).fit(frame(X), y)
    np.testing.assert_array_equal(selector.transform(frame(later)), X[["x0", "x1"]])
    np.testing.assert_allclose(
        selector.predict(frame(later)), selector.predict(frame(X))
    )
    selector.set_output(transform="pandas")
    assert list(selector.transform(frame(later))) == ["x0", "x1"]


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (X.drop(columns="x1"), "yet now missing:\n- x1"),
        (X.iloc[:, ::-1], "must be in the same order"),
        (X[["x0", "x1", "x1"]], "duplicate column names"),
        (X[["x0", "x1"]].assign(x1=np.nan), r"NaN, in the columns \['x1'\]"),
    ],
)
def test_the_selected_columns_are_still_checked(later, message):
    with pytest.raises(ValueError, match=message):
        sequential().fit(X, y).transform(later)


def test_a_subclass_that_overrides_transform_meets_only_the_users_rows():
    class Counting(SequentialFeatureSelector):
        def transform(self, X):
            self.seen_ = len(X)
            return super().transform(X)

    selector = Counting(Ridge(), n_features_to_select=2).fit(X, y)
    assert selector.transform(X).shape == (selector.seen_, 2) == (200, 2)
    output = selector.set_output(transform="pandas").transform(X)
    pd.testing.assert_frame_equal(output, X[["x0", "x1"]])


def test_a_notebook_shows_the_chosen_columns_in_order_and_as_text():
    odd = "<script>alert('$x$')</script> & co"
    table = X.iloc[:, ::-1].rename(columns={"x0": odd})
    selector = sequential(costs=dict.fromkeys(table, 1)).fit(table, y)
    texts, tags, parser = [], [], HTMLParser()
    parser.handle_data = texts.append
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(selector._repr_mimebundle_()["text/html"])
    assert "script" not in tags
    assert texts.index(odd) < texts.index(f"{score('x0'):.4g}") < texts.index("x1")
    assert any(selector.engine_ in text for text in texts)
    assert any("Stop reason: size" in text for text in texts)
    assert "Stop reason" not in sequential()._repr_html_()
    with config_context(display="text"):
        assert list(selector._repr_mimebundle_()) == ["text/plain"]


def test_a_survival_models_functions_are_passed_on():
    survival = pytest.importorskip("sksurv.linear_model")
    times = np.exp(-y / 3 + np.random.default_rng(1).normal(scale=0.3, size=len(y)))
    target = np.rec.fromarrays([times < 5, times.clip(upper=5)], names="event,time")
    selector = SequentialFeatureSelector(
        survival.CoxPHSurvivalAnalysis(), n_features_to_select=2, cv=2, refit=True
    ).fit(X.iloc[:, :3], target)
    by_hand = survival.CoxPHSurvivalAnalysis().fit(X[["x0", "x1"]], target)
    np.testing.assert_array_equal(selector.unique_times_, by_hand.unique_times_)
    for method in ("predict_survival_function", "predict_cumulative_hazard_function"):
        np.testing.assert_allclose(
            getattr(selector, method)(X, return_array=True),
            getattr(by_hand, method)(X[["x0", "x1"]], return_array=True),
        )
        assert not hasattr(sequential(refit=True), method)
