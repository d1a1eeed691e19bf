import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRanker, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRanker, LGBMRegressor
from scipy import special
from sklearn.base import is_classifier
from sklearn.metrics import log_loss, mean_poisson_deviance, ndcg_score, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRanker, XGBRegressor

from skfs import SequentialFeatureSelector, assess
from skfs.features import clone

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
OFFSET = X[:, 0] + 1
MARGIN = OFFSET - 0.8 * X[:, 0] + 0.2 * X[:, 2]
COUNTS = rng.poisson(np.exp(MARGIN))
LABELS = (MARGIN - 1 + rng.logistic(size=600) > 0).astype(int)
TRAIN, TEST = np.arange(400), np.arange(400, 600)
LIGHT = {"n_estimators": 15, "num_leaves": 4, "learning_rate": 0.3, "verbose": -1}
LIGHT |= {"n_jobs": 1}
XGB = {"n_estimators": 15, "max_depth": 2, "n_jobs": 1}
CAT = {"iterations": 15, "depth": 2, "learning_rate": 0.3, "thread_count": 1}
CAT |= {"verbose": 0, "allow_writing_files": False}
NAMES = {"LGB": "init_score", "XGB": "base_margin", "Cat": "baseline"}


def select(model, y, scoring=None, cv=((TRAIN, TEST),), **params):
    options = {"n_features_to_select": 1, "scoring": scoring, "cv": cv}
    return SequentialFeatureSelector(model, **options).fit(X, y, **params)


def margins_by_hand(model, y, offset):
    name = NAMES[type(model).__name__[:3]]
    model = clone(model).fit(X[TRAIN, :1], y[TRAIN], **{name: offset[TRAIN]})
    options = {
        "init_score": {"raw_score": True},
        "base_margin": {"output_margin": True, "base_margin": 0 * offset[TEST]},
        "baseline": {"prediction_type": "RawFormulaVal"},
    }
    return name, model.predict(X[TEST, :1], **options[name]) + offset[TEST]


@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(objective="poisson", **LIGHT),
        XGBRegressor(objective="count:poisson", **XGB),
        CatBoostRegressor(loss_function="Poisson", **CAT),
        LGBMClassifier(**LIGHT),
        XGBClassifier(**XGB),
        CatBoostClassifier(**CAT),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_offset_is_part_of_the_scored_prediction(model):
    y = LABELS if is_classifier(model) else COUNTS
    name, margins = margins_by_hand(model, y, OFFSET)
    if y is LABELS:
        expected = {
            "neg_log_loss": -log_loss(y[TEST], special.expit(margins)),
            None: np.mean((margins > 0) == y[TEST]),
        }
    else:
        expected = {
            "neg_mean_poisson_deviance": -mean_poisson_deviance(
                y[TEST], np.exp(margins)
            ),
            None: r2_score(y[TEST], np.exp(margins)),
        }
    for scoring, score in expected.items():
        found = select(model, y, scoring, **{name: OFFSET}).cv_results_
        assert found["mean_test_score"][0] == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize(
    "model",
    [LGBMClassifier(**LIGHT), XGBClassifier(**XGB), CatBoostClassifier(**CAT)],
    ids=lambda model: type(model).__name__,
)
def test_three_classes_have_an_offset_each(model):
    y, offset = np.minimum(COUNTS // 2, 2), np.outer(X[:, 0], [-1, 0, 1])
    name, margins = margins_by_hand(model, y, offset)
    found = select(model, y, "neg_log_loss", **{name: offset}).cv_results_
    expected = -log_loss(y[TEST], special.softmax(margins, axis=1))
    assert found["mean_test_score"][0] == pytest.approx(expected, abs=1e-5)


def test_the_offset_passes_through_pipelines_and_parameter_searches():
    model, scoring = LGBMRegressor(objective="poisson", **LIGHT), "r2"
    bare = select(model, COUNTS, scoring, init_score=OFFSET)
    assert bare.get_support(indices=True).tolist() == [0]
    piped = make_pipeline("passthrough", model)
    searched = GridSearchCV(model, {"max_bin": [255]}, cv=2)
    for wrapped, key in (
        (piped, "lgbmregressor__init_score"),
        (searched, "init_score"),
    ):
        found = select(wrapped, COUNTS, scoring, **{key: OFFSET})
        assert found.best_score_ == pytest.approx(bare.best_score_)


def test_features_that_add_nothing_to_the_offset_get_a_warning():
    model = LGBMRegressor(objective="poisson", **LIGHT)
    with pytest.warns(UserWarning, match="no better than the empty subset"):
        select(model, COUNTS, "neg_mean_poisson_deviance", init_score=MARGIN)


def test_an_offset_that_cannot_be_added_is_refused():
    with pytest.raises(ValueError, match="init_score must have a finite entry"):
        select(LGBMRegressor(**LIGHT), COUNTS, init_score=OFFSET[1:])
    with pytest.raises(ValueError, match="leave sigmoid at 1"):
        select(LGBMClassifier(sigmoid=2, **LIGHT), LABELS, init_score=OFFSET)


SIZES = np.tile([5, 10, 15], 20)
QUERY = np.repeat(np.arange(60), SIZES)
GRADES = np.digitize(X[:, 1] + rng.normal(size=600), [0, 1])


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (LGBMRanker(**LIGHT), "group"),
        (XGBRanker(**XGB), "group"),
        (XGBRanker(**XGB), "qid"),
        (CatBoostRanker(**CAT), "group_id"),
    ],
    ids=["lightgbm", "xgboost-sizes", "xgboost-ids", "catboost"],
)
def test_each_fold_gets_its_own_queries(model, name):
    def described(rows):
        sizes = np.unique(QUERY[rows], return_counts=True)[1]
        return {name: sizes if name == "group" else QUERY[rows]}

    scores = []
    for train, test in GroupKFold(2).split(X, groups=QUERY):
        fitted = clone(model).fit(X[train, 1:2], GRADES[train], **described(train))
        for query in np.unique(QUERY[test]):
            rows = query == QUERY
            predicted = fitted.predict(X[rows, 1:2])
            scores.append(ndcg_score([GRADES[rows]], [predicted]))
    params = described(np.arange(600))
    selector = select(model, GRADES, cv=GroupKFold(2), **params)
    assert selector.get_support(indices=True).tolist() == [1]
    assert selector.best_score_ == pytest.approx(np.mean(scores), abs=1e-3)


def test_default_folds_keep_queries_whole_and_a_scorer_may_ask_for_them():
    def scoring(model, X, y, qid):
        assert set(np.unique(qid, return_counts=True)[1]) <= set(SIZES)
        return np.corrcoef(model.predict(X), y)[0, 1]

    model = make_pipeline(StandardScaler(), LGBMRanker(**LIGHT))
    selector = SequentialFeatureSelector(
        model, n_features_to_select=1, scoring=scoring, cv=2
    )
    found = assess(selector, X, GRADES, cv=2, lgbmranker__group=SIZES.tolist())
    assert found.subsets == [(1,), (1,)]


def test_query_sizes_that_miss_rows_are_refused():
    with pytest.raises(ValueError, match="group covers 595 rows, but X has 600"):
        select(LGBMRanker(**LIGHT), GRADES, group=SIZES[1:])
