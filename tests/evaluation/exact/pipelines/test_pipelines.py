"""Behind preprocessing, exact engines choose what refitting chooses."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer as by_column
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline as chain
from sklearn.preprocessing import MinMaxScaler, OrdinalEncoder, StandardScaler

from skfs import SequentialFeatureSelector
from skfs.evaluation._problem import Split
from skfs.evaluation.exact import _fold_maker
from skfs.evaluation.exact.pipelines._scaled_views import standardised
from tests.evaluation.exact.differential import awkward
from tests.evaluation.exact.messy import (
    WORDS,
    messy_frame,
    to_polars,
    usual_preprocessing,
)

pytestmark = pytest.mark.filterwarnings("ignore")


def check_against_refitting(estimator, X, y, fit_params=None, **options):
    options = {"n_features_to_select": 2, "cv": 2, **options}
    exact, refit = (
        SequentialFeatureSelector(estimator, engine=engine, **options)
        for engine in ("exact", "refit")
    )
    for selector in (exact, refit):
        selector.fit(X, y, **(fit_params or {}))
    assert [move["added"] + move["removed"] for move in exact.path_] == [
        move["added"] + move["removed"] for move in refit.path_
    ]
    assert exact.best_score_ == pytest.approx(refit.best_score_)
    assert exact.n_fits_ < refit.n_fits_


@pytest.mark.parametrize(
    ("seed", "model", "sparse"),
    [
        (0, Ridge(), True),
        (1, LinearRegression(), False),
        (2, LogisticRegression(), True),
        (3, LinearDiscriminantAnalysis(), False),
        (4, GaussianNB(), False),
        (5, BernoulliNB(), True),
        (6, KNeighborsClassifier(), False),
    ],
)
def test_a_messy_frame(seed, model, sparse):
    X, y = messy_frame(seed)
    target = y if seed < 2 else np.where(y > np.median(y), "high", "low")
    check_against_refitting(chain(usual_preprocessing(sparse), model), X, target)


def test_backward_with_groups_weights_and_a_column_that_fails():
    X, y = messy_frame()
    check_against_refitting(
        chain(usual_preprocessing(handle_unknown="error"), Ridge()),
        X,
        y,
        {"sample_weight": np.arange(80) % 3},
        direction="backward",
        n_features_to_select=3,
        feature_groups=[["town", "size"], ["flag", "grade"]],
    )


def test_polars_with_codes_for_categorical_bayes():
    X, y = messy_frame()
    encode = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=4)
    model = chain(by_column((encode, WORDS)), CategoricalNB())
    check_against_refitting(model, to_polars(X), y > 2)


@pytest.mark.parametrize("kind", ["duplicate", "constant", "offsets", "float32"])
@pytest.mark.parametrize(
    ("scaler", "model"),
    [(StandardScaler(), KNeighborsClassifier()), (MinMaxScaler(), GaussianNB())],
)
def test_awkward_arrays_with_gaps(kind, scaler, model):
    X, y = awkward(kind, n_columns=5)
    X[::9, :2] = np.nan
    check_against_refitting(chain(SimpleImputer(), scaler, model), X, y)


@pytest.mark.parametrize("kind", ["plain", "discrete", "constant", "scales", "offsets"])
@pytest.mark.parametrize("setting", [{}, {"with_mean": False}, {"with_std": False}])
@pytest.mark.parametrize("lazily", [False, True])
def test_a_lone_scaler_gives_the_real_ones_numbers_or_steps_aside(
    kind, setting, lazily
):
    X, scaler = awkward(kind)[0], StandardScaler(**setting)
    X[:, -1] = 3
    split = Split(np.arange(60), np.arange(60, 90))
    sides = standardised(scaler, X, split, lazily=lazily)
    assert (sides is None) == (kind in ("constant", "offsets"))
    scaler.fit(X[split.train])
    for side, rows in zip(sides or (), split, strict=False):
        expected = scaler.transform(X[rows])
        assert (abs(side[:] - expected) <= 1e-14 * abs(expected).max(axis=0)).all()


def test_a_threshold_is_judged_on_the_real_scalers_last_bits(monkeypatch):
    monkeypatch.setattr(_fold_maker, "_LARGE_CELLS", 10)
    X, y = awkward("plain", n_rows=120, n_columns=4)
    # In both folds the mean is 0.2, so that a third of the cells lie on the threshold.
    X[:, 0] = np.tile([0.1, 0.2, 0.3], 40)
    y[np.arange(120) % 3 == 2], y[np.arange(120) % 3 == 1] = 1, 0
    model = chain(StandardScaler(), BernoulliNB())
    check_against_refitting(model, X, y, cv=KFold(2))
