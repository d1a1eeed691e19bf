import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from skfs import HoeffdingRaceSelector
from tests.selectors.common import Spy, chosen, planted

BOUNDS = ["auto", "hoeffding", "bernstein", "betting", "normal", "brace"]


def race(estimator, size=2, **options):
    return HoeffdingRaceSelector(
        estimator, n_features_to_select=size, random_state=0, **options
    )


def labelled(n_rows=300, n_columns=8):
    X, y = planted(n_rows, n_columns)
    return X, (y > 0).astype(int)


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("cv", ["auto", 3])
def test_every_bound_finds_the_planted_features(bound, cv):
    for estimator, data in ((GaussianNB(), labelled()), (Ridge(), planted())):
        assert chosen(race(estimator, bound=bound, cv=cv).fit(*data)) == ["x0", "x1"]


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_it_stops_by_itself(direction):
    tol = -0.01 if direction == "backward" else 0.01
    selector = race(Ridge(), "auto", direction=direction, tol=tol).fit(*planted())
    assert (chosen(selector), selector.stop_reason_) == (["x0", "x1"], "tol")


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (GaussianNB(), "accuracy"),
        (KNeighborsClassifier(), "accuracy"),
        (KNeighborsRegressor(), "neg_mean_absolute_error"),
        (Ridge(), "neg_mean_squared_error"),
    ],
)
def test_leave_one_out_needs_no_fits_and_equals_refitting(estimator, scoring):
    X, y = labelled(33, 3) if scoring == "accuracy" else planted(33, 3)
    exact = race(estimator, scoring=scoring, cv=LeaveOneOut()).fit(X, y)
    refit = race(estimator, scoring=scoring, cv=LeaveOneOut(), engine="refit").fit(X, y)
    assert exact.n_fits_ == 0 < refit.n_fits_
    assert race(estimator, scoring=scoring).fit(X, y).n_fits_ == 0
    assert chosen(exact) == chosen(refit)
    expected = cross_val_score(
        estimator, exact.transform(X), y, cv=LeaveOneOut(), scoring=scoring
    )
    assert exact.best_score_ == pytest.approx(expected.mean())
    assert refit.best_score_ == pytest.approx(expected.mean())


def test_betting_drops_losers_long_before_hoeffding():
    X, y = labelled(2000)
    seen = {
        bound: race(GaussianNB(), 1, bound=bound).fit(X, y).races_["n_samples"].sum()
        for bound in ("betting", "hoeffding")
    }
    assert seen["betting"] < seen["hoeffding"] / 2


def test_a_forest_takes_a_fraction_of_the_fits():
    X, y = labelled(400, 24)
    forest = RandomForestClassifier(6, max_depth=4, random_state=0)
    selector = race(forest, 2, refit=True).fit(X, y)
    assert chosen(selector) == ["x0", "x1"]
    assert selector.n_fits_ < 5 * (24 + 23) / 2.5
    assert selector.estimator_.n_estimators == forest.n_estimators == 6
    expected = selector.cv_results_["complete"]
    assert selector.best_score_ in selector.cv_results_["mean_test_score"][expected]


def test_a_feature_that_helps_only_after_another_is_found():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1500, 30))
    # Column 29 says nothing until column 3, the weakest of four, is in.
    y = X[:, :4] @ [16, 8, 4, 2] + 1.5 * (X[:, 3] ^ X[:, 29])
    selector = race(DecisionTreeRegressor(random_state=0), "auto").fit(X, y)
    assert list(selector.get_support(indices=True)) == [0, 1, 2, 3, 29]


@pytest.mark.parametrize("scoring", ["roc_auc", "f1", "neg_log_loss"])
def test_other_scores_race_too(scoring):
    selector = race(GaussianNB(), scoring=scoring, engine="refit")
    assert chosen(selector.fit(*labelled())) == ["x0", "x1"]


def test_time_series_never_train_on_the_future(watch):
    X, y = planted(600, 10)
    latest = []
    watch(lambda X, *_: latest.append(X.index.max()))
    gaps = []

    def scorer(model, X, y):
        if isinstance(model, Spy):
            gaps.append(X.index.min() - latest[-1])
        return model.score(X, y)

    race(Spy(), cv=TimeSeriesSplit(4), scoring=scorer).fit(X, y)
    assert min(gaps) > 0


@pytest.mark.parametrize("routing", [False, True])
def test_automatic_folds_keep_groups_together(routing):
    # Column 0 gives away the group, and the group the label; column 1 is a real signal.
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 10
    y = rng.integers(2, size=40)[groups]
    X = np.column_stack([rng.normal(size=40)[groups], y + rng.normal(size=400)])
    selector = race(KNeighborsClassifier(), 1)
    with config_context(enable_metadata_routing=routing):
        assert selector.fit(X, y).support_[0]
        assert selector.fit(X, y, groups=groups).support_[1]


@pytest.mark.parametrize("screen", ["auto", None])
def test_a_smaller_delta_buys_more_care(screen):
    misses, fits = {0.05: 0, 1e-12: 0}, {0.05: 0, 1e-12: 0}
    model, cv = DecisionTreeRegressor(max_depth=3, random_state=0), KFold(4)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = rng.normal(size=120)
        X = y[:, None] + rng.normal(size=(120, 12))  # equally good columns
        scoring = "neg_mean_squared_error"
        scores = [
            cross_val_score(model, column[:, None], y, cv=cv, scoring=scoring).mean()
            for column in X.T
        ]
        for delta in misses:
            options = {"cv": cv, "scoring": scoring}
            selector = race(model, 1, delta=delta, screen=screen, **options).fit(X, y)
            misses[delta] += not selector.support_[np.argmax(scores)]
            fits[delta] += selector.n_fits_
    assert misses[1e-12] == 0
    assert fits[1e-12] > fits[0.05]


def test_a_start_that_is_too_large_is_cut_down_once():
    selector = race(Spy(), initial_features=["x0", "x1", "x2", "x3"], cv=2)
    assert chosen(selector.fit(*planted())) == ["x0", "x1"]
    assert len(selector.path_) == 2


def test_races_list_every_entrant_once():
    races = pd.DataFrame(race(GaussianNB()).fit(*labelled()).races_)
    assert races.groupby("race").size().tolist() == [8, 7]
    assert races.loc[races["outcome"] == "won", "move"].tolist() == ["x0", "x1"]


def test_it_takes_all_features_if_each_gains_too_little_for_a_step():
    X = np.random.default_rng(0).normal(size=(200, 12))
    y = 10 * X[:, 0] + X[:, 1:].sum(axis=1)
    selector = race(Ridge(), "auto", tol=0.015).fit(X, y)
    assert (selector.support_.all(), selector.stop_reason_) == (True, "all_features")
    assert chosen(race(Ridge(), "auto", tol=0.015, budget=11).fit(X, y)) == ["x0"]
