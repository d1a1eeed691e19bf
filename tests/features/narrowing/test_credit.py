"""Boosters as they are set up for a real table. These skip where it is absent."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold

from tests.features.narrowing.by_hand import assert_as_by_hand, at, each

FILE = Path(__file__).parents[4] / "shared" / "data" / "work" / "credit.csv.gz"
pytestmark = pytest.mark.skipif(not FILE.exists(), reason="needs the data folder")
COLUMNS = ["Seniority", "Home", "Records", "Job", "Income", "Amount"]
TEXT = ["Home", "Records", "Job"]
SIGNS = {"Seniority": -1, "Income": -1, "Amount": 1}


def compare(build, as_written, prepare, **fit):
    table = pd.read_csv(FILE)
    X, y = prepare(table[COLUMNS]), (table["class"] == "bad").astype(int)

    def arguments(columns):
        return {"eval_set": [(X[columns][3500:], y[3500:])], **fit}

    cv = StratifiedKFold(2, shuffle=True, random_state=0)
    options = {"params": arguments(COLUMNS), "fit": arguments, "cv": cv}
    assert_as_by_hand(as_written, build, X[:3500], y[:3500], **options)


def as_categories(X):
    return X.astype(dict.fromkeys(TEXT, "category"))


@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_lightgbm():
    lightgbm = pytest.importorskip("lightgbm")

    def build(columns):
        groups = at(columns, "Income", "Amount"), at(columns, "Seniority", *TEXT)
        return lightgbm.LGBMClassifier(
            n_estimators=15,
            learning_rate=0.5,
            monotone_constraints=each(columns, **SIGNS),
            interaction_constraints=[group for group in groups if group],
            n_jobs=1,
            verbose=-1,
        )

    stop = lightgbm.early_stopping(2, verbose=False)
    compare(build, build(COLUMNS), as_categories, callbacks=[stop])


def test_xgboost():
    xgboost = pytest.importorskip("xgboost")

    def model(signs):
        return xgboost.XGBClassifier(
            n_estimators=10,
            monotone_constraints=signs,
            enable_categorical=True,
            early_stopping_rounds=2,
            n_jobs=1,
        )

    def build(columns):
        return model(tuple(each(columns, **SIGNS)))

    compare(build, model(SIGNS), as_categories, verbose=False)


def test_catboost():
    catboost = pytest.importorskip("catboost")

    def model(**settings):
        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        return catboost.CatBoostClassifier(6, 0.5, 3, **quiet, **settings)

    def build(columns):
        signs = each(columns, **SIGNS)
        return model(cat_features=at(columns, *TEXT), monotone_constraints=signs)

    written = model(cat_features=TEXT, monotone_constraints=SIGNS)
    compare(build, written, lambda X: X.fillna(dict.fromkeys(TEXT, "unknown")))
