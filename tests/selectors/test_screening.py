import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from skfs import HoeffdingRaceSelector, SequentialFeatureSelector
from tests.selectors.common import Spy, chosen, every_selector, planted

SMALL = {"n_estimators": 15, "learning_rate": 0.3, "n_jobs": 1, "verbose": -1}


def race(estimator, size=2, **options):
    return HoeffdingRaceSelector(
        estimator, n_features_to_select=size, random_state=0, **options
    )


def n_scored(selector):
    return len(selector.cv_results_["features"])


@every_selector
@pytest.mark.parametrize("screen", ["auto", 2])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_few_candidates_are_fitted_and_the_score_is_real(make, screen, direction):
    X, y = planted(120, 9)
    options = {"n_features_to_select": 2, "cv": KFold(2), "direction": direction}
    selector = make(Spy(), screen=screen, **options)
    if "max_repeats" in selector.get_params():
        selector.set_params(max_repeats=1, search="best_first")
    assert chosen(selector.fit(X, y)) == ["x0", "x1"]
    expected = cross_val_score(Spy(), X[["x0", "x1"]], y, cv=KFold(2)).mean()
    assert selector.best_score_ == pytest.approx(expected)
    n_screened = n_scored(selector)
    selector.set_params(estimator=Ridge(), screen=None)  # the same search, by algebra
    assert n_screened < n_scored(selector.fit(X, y))


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("screen", ["auto", 2])
def test_path_and_races_lead_to_features_that_help_only_together(direction, screen):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 12))).add_prefix("x")
    y = (X["x3"] * X["x7"] > 0).astype(int)
    X["x0"] += 0.4 * y  # the best alone
    model, cv = LGBMClassifier(**SMALL), KFold(3)
    selector = race(model, cv=cv, direction=direction, screen=screen).fit(X, y)
    assert chosen(selector) == ["x3", "x7"]
    held, moves = set(X if direction == "backward" else ()), []
    for step in selector.path_:
        [move] = step["added"] + step["removed"]
        held ^= {move}
        moves.append(move)
        columns = [name for name in X if name in held]
        expected = cross_val_score(model, X[columns], y, cv=cv).mean()
        assert step["score"] == pytest.approx(expected)
    assert held == {"x3", "x7"}
    races = pd.DataFrame(selector.races_)
    won = races[races["outcome"] == "won"]
    assert won["move"].tolist() == moves
    assert won["race"].tolist() == list(range(1, len(moves) + 1))
    assert races.groupby("race").size().max() <= 3
    if direction == "forward":
        assert chosen(race(model, "auto", tol=0.01).fit(X, y)) == ["x3", "x7"]


def test_importances_own_choice_is_a_finalist():
    X, y = planted(300, 20)
    model = LGBMRegressor(**SMALL, importance_type="gain")
    selector = race(model, 6).fit(X, y + np.random.default_rng(1).normal(size=300))
    fitted = model.fit(X, y + np.random.default_rng(1).normal(size=300))
    top = X.columns[np.argsort(-fitted.feature_importances_, kind="stable")[:6]]
    assert set(top) in map(set, selector.cv_results_["features"])


def test_the_scorer_decides_among_the_shortlist():
    def scorer(model, X, y):
        return model.score(X, y) - ("x0" in X)

    selector = race(LGBMRegressor(**SMALL), 1, scoring=scorer).fit(*planted(200, 10))
    assert chosen(selector) == ["x1"]


@pytest.mark.parametrize("model", [Spy(), Ridge()])
def test_a_linear_model_is_not_offered_only_what_trees_can_use(model):
    X = np.random.default_rng(0).normal(size=(500, 12))
    y = (X[:, :6] ** 2).sum(axis=1) + X[:, 9]
    selector = race(model, 1, screen=3, cv=2).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [9]


def test_a_count_shortlists_for_an_exact_engine():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 2000))
    y = X[:, [5, 700, 1900]] @ [3, -1, 0.3] + rng.normal(scale=0.3, size=150)
    selector = SequentialFeatureSelector(Ridge(), n_features_to_select=3, screen=10)
    assert selector.fit(X, y).get_support(indices=True).tolist() == [5, 700, 1900]
    assert n_scored(selector) == 30 and selector.engine_ != "refit"


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (Ridge(), {"cv": 3}),
        (Ridge(), {"cv": 3, "engine": "refit"}),
        (Spy(), {"bound": "brace"}),
        (DecisionTreeRegressor(), {"cv": LeaveOneOut(), "scoring": "neg_max_error"}),
    ],
)
def test_auto_steps_aside_and_a_count_does_not(model, options):
    X, y = planted(32, 6)
    assert n_scored(race(model, 1, **options).fit(X, y)) == 6
    assert n_scored(race(model, 1, screen=2, **options).fit(X, y)) < 6


def test_no_stand_in_learns_without_a_target():
    X, model = planted(60)[0], KMeans(2, n_init=1)
    assert n_scored(race(model, 1, cv=2).fit(X)) == 6
    with pytest.raises(ValueError, match="screen=2 needs a target"):
        race(model, 1, cv=2, screen=2).fit(X)


def test_auto_steps_aside_for_a_loss_of_the_users_own():
    def objective(y, predicted):
        return predicted - y, np.ones(len(y))

    model = LGBMRegressor(**SMALL, objective=objective, min_child_samples=5)
    assert n_scored(race(model, 1, cv=2).fit(*planted(60))) == 6


@pytest.mark.parametrize("seed", range(3))
def test_screening_follows_a_quantile(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, size=(1500, 10))
    y = 1.2 * X[:, :5].sum(axis=1) + rng.normal(size=1500) * np.where(
        X[:, 7] > 0, 3, 0.3
    )
    model = LGBMRegressor(**SMALL, objective="quantile", alpha=0.95, num_leaves=4)
    scoring = make_scorer(mean_pinball_loss, alpha=0.95, greater_is_better=False)
    assert race(model, 1, scoring=scoring).fit(X, y).support_[7]


@pytest.mark.parametrize("seed", range(3))
def test_screening_follows_absolute_error(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 20))
    y = X[:, 1] + 0.5 * rng.normal(size=600) + 100 * (rng.random(600) < 0.1)
    model = LGBMRegressor(**SMALL, objective="l1", num_leaves=4)
    assert race(model, 1, scoring="neg_mean_absolute_error").fit(X, y).support_[1]


def test_screening_starts_from_a_boosters_offset():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 12))
    y = rng.poisson(np.exp(X[:, :4].sum(axis=1) / 2 + 0.3 * X[:, 9]))
    model = LGBMRegressor(**SMALL, objective="poisson", num_leaves=4)
    selector = race(model, 1, scoring="neg_mean_poisson_deviance")
    assert selector.fit(X, y, init_score=X[:, :4].sum(axis=1) / 2).support_[9]


def test_screening_takes_survival_times():
    ensemble = pytest.importorskip("sksurv.ensemble")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20))
    times, ends = rng.exponential(np.exp(-1.5 * X[:, 6])), rng.exponential(2, 200)
    y = np.rec.fromarrays([times < ends, np.minimum(times, ends)])
    selector = race(ensemble.RandomSurvivalForest(5, random_state=0), 1, cv=2).fit(X, y)
    assert selector.support_[6] and n_scored(selector) < 10


def test_groups_of_rows_do_not_fool_the_stand_in():
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 20
    y = rng.normal(size=20)[groups]
    leaks = rng.normal(size=(20, 5))[groups]  # each gives away the group
    X = np.column_stack([leaks, y + rng.normal(scale=0.5, size=400)])
    selector = SequentialFeatureSelector(
        LGBMRegressor(**SMALL), n_features_to_select=1, cv=GroupKFold(5), screen=1
    )
    assert selector.fit(X, y, groups=groups).support_[5]


def test_groups_of_columns_and_fixed_features():
    X, y = planted(300, 12)
    groups = {"pair": ["x1", "x5"], "noise": ["x2", "x3", "x4", "x6"]}
    options = {"feature_groups": groups, "fixed_features": ["x9"]}
    selector = race(LGBMRegressor(**SMALL), 3, **options).fit(X, y)
    assert chosen(selector) == ["x0", "x1", "x5", "x9"]


def test_free_text_is_always_on_the_shortlist():
    X, y = planted(120, 8)
    y = np.arange(120) % 2
    X["note"] = [f"{'good' if one else 'bad'} case{at}" for at, one in enumerate(y)]
    words = make_column_transformer(
        (CountVectorizer(), "note"), remainder="passthrough"
    )
    selector = race(make_pipeline(words, LogisticRegression()), 1, cv=2).fit(X, y)
    assert chosen(selector) == ["note"]


@every_selector
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_a_shortlist_that_fails_does_not_end_the_search(make, watch):
    watch(lambda X, *_: 1 / ("x0" not in X))
    selector = make(Spy(), n_features_to_select=1, cv=2, screen=1)
    assert chosen(selector.fit(*planted())) == ["x1"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_limit_leaves_the_steps_so_far():
    model = LGBMRegressor(**SMALL)
    selector = race(model, 5, max_evaluations=7).fit(*planted(200, 20))
    assert {"x0", "x1"} <= set(chosen(selector))
    assert selector.stop_reason_ == "max_evaluations"
