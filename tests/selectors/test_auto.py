import pickle
import warnings

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    lars_path,
)
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skfs import ProbabilisticWrapperSelector
from skfs.datasets import make_corral, make_monks
from skfs.selectors.auto._paths import PathFinder
from tests.selectors.common import Spy, chosen, planted

TREE = DecisionTreeClassifier(random_state=0)
X, y = planted(120)


def auto(estimator, size="auto", **options):
    return ProbabilisticWrapperSelector(
        estimator, n_features_to_select=size, random_state=0, **options
    )


def weak_and_wide(n_rows=60, n_columns=300, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(n_rows, n_columns))
    return table, table[:, :8].sum(axis=1) + 2 * rng.normal(size=n_rows)


def test_it_reports_held_out_scores_and_frequencies():
    cv = KFold(4)
    selector = auto(Ridge(), cv=cv, max_repeats=1).fit(X, y)
    assert chosen(selector) == ["x0", "x1"]
    for columns, score in (
        (["x0", "x1"], selector.held_out_score_),
        (list(X), selector.baseline_score_),
    ):
        assert score == pytest.approx(
            cross_val_score(Ridge(), X[columns], y, cv=cv).mean()
        )
    restored = pickle.loads(pickle.dumps(selector))
    assert list(restored.summary()["frequency"]) == [1, 1, 0, 0, 0, 0]
    assert [move["added"] for move in restored.path_] == [("x0",), ("x1",)]
    html = restored._repr_html_()
    assert html.index("Held-out score") < html.index("100%") < html.index("optimistic")


def test_another_subset_does_not_inherit_the_held_out_score():
    selector = auto(Ridge()).fit(X, y)
    assert not hasattr(selector.with_size(1), "held_out_score_")
    selector.set_params(search="hill_climb").fit(X, y)
    assert not hasattr(selector, "held_out_score_")
    assert "frequency" not in selector.summary()


@pytest.mark.filterwarnings("ignore:.*by chance")
def test_on_few_rows_it_follows_the_lasso():
    table, target = weak_and_wide()
    scaled = (table - table.mean(axis=0)) / table.std(axis=0)
    lasso = lars_path(scaled, target - target.mean(), max_iter=6)[1]
    selector = auto(Ridge(), 6).fit(table, target)
    assert set(selector.get_support(indices=True)) == set(lasso)


def test_with_a_strong_signal_it_subtracts_a_background():
    rng = np.random.default_rng(0)
    signal, background = rng.normal(size=(2, 100, 1))
    bands = signal + 2 * background + 0.1 * rng.normal(size=(100, 6))
    selector = auto(Ridge(0.01), 2).fit(np.hstack([background, bands]), signal.ravel())
    assert selector.support_[0]
    assert selector.held_out_score_ > 0.8


@pytest.mark.filterwarnings("ignore:.*by chance")
def test_the_held_out_score_of_noise_is_that_of_guessing():
    held_out, claimed = [], []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        table, labels = rng.normal(size=(60, 300)), np.arange(60) % 2
        selector = auto(LogisticRegression(), 6, scoring="roc_auc", max_repeats=1)
        held_out.append(selector.fit(table, labels).held_out_score_)
        claimed.append(selector.best_score_)
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.12)
    assert np.mean(claimed) > 0.85


@pytest.mark.parametrize("estimator", [Ridge(), DecisionTreeRegressor(random_state=0)])
@pytest.mark.filterwarnings("ignore:.*by chance")
def test_no_path_depends_on_the_rows_that_judge_it(estimator, monkeypatch):
    found = []
    for method in (PathFinder.quick_paths, PathFinder.own_search):

        def spy(finder, folds, method=method):
            paths = method(finder, folds)
            if min(part.min() for split in folds.splits for part in split) >= 20:
                found.append(paths)
            return paths

        monkeypatch.setattr(PathFinder, method.__name__, spy)
    table, target = weak_and_wide(60, 10)
    selector = auto(estimator, 3, cv=KFold(3), max_repeats=1, screen=2)
    selector.fit(table, target)
    first, found[:] = found[:], []
    table[:20], target[:20] = table[:20, ::-1] * 5, table[:20, 9] * 50
    selector.fit(table, target)
    assert len(first) == 2
    assert found == first


def test_all_features_win_where_each_adds_a_little():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 40))
    target = table.sum(axis=1) + 0.1 * rng.normal(size=300)
    assert auto(Ridge(), max_repeats=1).fit(table, target).support_.all()
    capped = auto(Ridge(), budget=7, max_repeats=1).fit(table, target)
    assert capped.n_features_to_select_ <= 7
    assert capped.baseline_score_ > 0.99 > 0.5 > capped.held_out_score_


def test_it_solves_monk_1_and_corral():
    selector = auto(TREE, cv=3)
    assert chosen(selector.fit(*make_monks(200, random_state=0))) == ["x0", "x1", "x4"]
    assert chosen(selector.fit(*make_corral())) == ["x0", "x1", "x2", "x3"]


def test_a_booster_takes_few_fits():
    table, target = planted(300, 30)
    model = LGBMRegressor(n_estimators=15, learning_rate=0.3, n_jobs=1, verbose=-1)
    selector = auto(model).fit(table, target)
    assert chosen(selector) == ["x0", "x1"]
    assert selector.n_fits_ < 80


def test_a_frame_with_text_and_gaps():
    table = X.assign(kind=np.where(X.x1 > 0, "a", "b"), other=list("uvw") * 40)
    table = table.drop(columns="x1")
    table.loc[::9, "x0"] = np.nan
    steps = make_column_transformer(
        (OneHotEncoder(), ["kind", "other"]),
        (SimpleImputer(), make_column_selector(dtype_include="number")),
    )
    selector = auto(make_pipeline(steps, Ridge()), 2, cv=3, max_repeats=1)
    assert chosen(selector.fit(table, y)) == ["x0", "kind"]


def test_fixed_features_count_as_explained():
    table = X.assign(x5=X.x0 + 0.01 * X.x5)
    selector = auto(Ridge(), 2, fixed_features=["x5"]).fit(table, y)
    assert chosen(selector) == ["x1", "x5"]


def test_prerequisites_come_with_an_interaction():
    table = X.assign(x5=X.x2 * X.x3)
    selector = auto(Ridge(), requires={"x5": ["x2", "x3"]}).fit(table, y + table.x5)
    assert chosen(selector) == ["x0", "x1", "x2", "x3", "x5"]
    assert chosen(selector.set_params(n_features_to_select=2).fit(table, y)) == [
        "x0",
        "x1",
    ]


@pytest.mark.parametrize(
    "cv", [2, LeaveOneOut(), ShuffleSplit(1, random_state=0), TimeSeriesSplit(3)]
)
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_any_splitter_and_direction(cv, direction):
    selector = auto(
        LinearRegression(),
        cv=cv,
        direction=direction,
        scoring="neg_mean_squared_error",
        tol=0.01,
    ).fit(X.iloc[:40, :4], y[:40])
    assert chosen(selector) == ["x0", "x1"]
    assert -0.05 < selector.held_out_score_ < 0


def test_related_rows_stay_on_one_side():
    rng = np.random.default_rng(0)
    patient = np.arange(200) // 5
    labels = rng.integers(2, size=40)[patient]
    table = np.column_stack(
        [rng.permutation(40)[patient], labels + rng.normal(size=200) / 2]
    )
    selector = auto(TREE, 1, max_repeats=1).fit(table, labels, groups=patient)
    assert chosen(selector) == ["x1"]
    assert selector.held_out_score_ < 0.9


def test_rows_without_weight_do_not_count():
    target = np.where(np.arange(120) < 80, 10 * X.x4, y)
    weights = (np.arange(120) >= 80) * 1.0
    assert chosen(auto(Ridge(), 2).fit(X, target, sample_weight=weights)) == [
        "x0",
        "x1",
    ]


def test_counts_with_an_exposure():
    rng = np.random.default_rng(0)
    years = np.exp(X.x3.to_numpy())
    counts = rng.poisson(5 * years * np.exp(0.5 * X.x0))
    selector = auto(PoissonRegressor(alpha=0), 1, refit=True, max_repeats=1)
    assert chosen(selector.fit(X, counts, exposure=years)) == ["x0"]
    by_hand = selector.estimator_.score(X[["x0"]], counts / years, sample_weight=years)
    assert selector.score(X, counts, exposure=years) == pytest.approx(by_hand)


def test_an_offset_is_no_gain():
    model = LGBMRegressor(n_estimators=10, learning_rate=0.5, n_jobs=1, verbose=-1)
    selector = auto(model, 1, cv=3).fit(X, y, init_score=3 * X.x0.to_numpy())
    assert chosen(selector) == ["x1"]


def test_survival_times():
    survival = pytest.importorskip("sksurv.linear_model")
    times = np.exp(-y / 3 + np.random.default_rng(1).normal(scale=0.3, size=len(y)))
    target = np.rec.fromarrays([times < 2, times.clip(upper=2)], names="event,time")
    selector = auto(survival.CoxPHSurvivalAnalysis(), 2, cv=3, max_repeats=1)
    assert chosen(selector.fit(X, target)) == ["x0", "x1"]
    assert selector.held_out_score_ > 0.85


def test_without_a_target_the_estimators_own_search_runs():
    table = X.iloc[:40, :3] * [5, 0.1, 5]
    selector = auto(KMeans(2, n_init=1, random_state=0), 1, cv=2).fit(table)
    assert chosen(selector) == ["x1"]
    assert selector.held_out_score_ > selector.baseline_score_


def test_a_criterion_is_searched_on_all_rows():
    selector = auto(LinearRegression(), scoring="neg_bic").fit(X, y)
    assert chosen(selector) == ["x0", "x1"]
    assert np.isnan(selector.held_out_score_)
    assert "Held-out" not in selector._repr_html_()


def test_a_column_that_fails_is_passed_over_and_named(watch):
    def refuse(table, *_):
        if "x0" in table:
            raise ValueError("no")

    watch(refuse)
    with pytest.warns(FitFailedWarning, match="x0"):
        selector = auto(Spy(), cv=3, tol=0.05).fit(X.iloc[:, :3], y)
    assert chosen(selector) == ["x1"]
    assert np.isnan(selector.baseline_score_)


def test_a_limit_leaves_an_answer_but_no_held_out_score():
    with pytest.warns(ConvergenceWarning, match="max_evaluations"):
        selector = auto(Ridge(), 2, max_evaluations=2).fit(X, y)
    assert chosen(selector) == ["x0", "x1"]
    assert np.isnan([selector.held_out_score_, selector.baseline_score_]).all()


def test_engine_and_memory_change_nothing(tmp_path):
    table, target = weak_and_wide(40, 12)
    settings = [{}, {"engine": "refit", "memory": tmp_path}]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        first, *others = (
            auto(Ridge(), cv=3, max_repeats=1, **options).fit(table, target)
            for options in [*settings, settings[1]]
        )
    for other in others:
        assert chosen(other) == chosen(first)
        assert other.held_out_score_ == pytest.approx(first.held_out_score_)
    assert others[0].n_fits_ > others[1].n_fits_ == 0
