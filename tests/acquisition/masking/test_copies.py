"""No step sees a row's label through that row's masked copies."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
)
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import KFold, check_cv
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.utils.validation import has_fit_parameter
from xgboost import XGBClassifier

from skfs.acquisition.masking import choose_masking
from skfs.acquisition.masking._copies import (
    CrossFitted,
    fit_on_copies,
    takes_copies,
    widen_leaves,
)
from tests.acquisition.problems import quick

ROWS = np.random.default_rng(0).permutation(np.repeat(np.arange(100), 6))


def notes(n_rows, seed=0):
    """Give a number that tells the class, and a column of noise with 400 levels."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.normal(size=n_rows)})
    X["note"] = [f"n{level}" for level in rng.integers(400, size=n_rows)]
    return X, X.a + 0.5 * rng.normal(size=n_rows) > 0


BOOSTING = HistGradientBoostingClassifier(max_iter=20, learning_rate=0.3)
ENCODED = make_pipeline(
    by_column((TargetEncoder(), ["note"]), remainder="passthrough"), BOOSTING
)
QUIET = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}


@pytest.mark.filterwarnings("ignore:Feature 'note'")
@pytest.mark.parametrize(
    "estimator",
    [
        ENCODED,
        CatBoostClassifier(25, 0.3, 3, cat_features=["note"], **QUIET),
    ],
)
def test_a_category_of_noise_is_not_trusted(estimator):
    model = quick(estimator, costs=[1, 1, 0], budget=1, max_iter=0, cv=2)
    assert model.fit(*notes(600)).score(*notes(2000, seed=1)) > 0.8
    # No fixed subset has b without a, so the model of masked rows answers.
    X, _ = notes(600)
    known = ({"b": 0.0, "note": note} for note in X.note[:25])
    assert np.std([model.start(row, budget=0).proba[1] for row in known]) < 0.15


@pytest.mark.parametrize("container", ["default", "pandas", "polars", "sparse"])
def test_copies_get_their_rows_cross_fitted_encoding(container):
    X, y = notes(100)
    X["note"] = X.note.str[-1]
    columns = by_column(
        (make_pipeline(TargetEncoder(), StandardScaler()), ["note"]),
        (OneHotEncoder(sparse_output=container == "sparse"), ["note"]),
        sparse_threshold=1,
    )
    if container in ("pandas", "polars"):
        columns.set_output(transform=container)
    steps = CrossFitted(Pipeline([("columns", columns)]), X, y, np.arange(100))
    table = steps.transform(X.iloc[ROWS], ROWS)
    first = np.asarray(table.toarray() if container == "sparse" else table)[:, 0]
    assert pd.Series(first).groupby(ROWS).nunique().max() == 1
    # A level has one value for each of the encoder's folds, and not one in all.
    assert len(np.unique(first)) > 3 * X.note.nunique()


@pytest.mark.parametrize("cv", [None, 3, KFold(4, shuffle=True)])
def test_inner_folds_keep_copies_together(cv):
    class Spy(LogisticRegressionCV):
        def fit(self, X, y):
            self.splits_ = list(check_cv(self.cv).split(X, y))
            return self

    model = fit_on_copies(Spy(cv=cv), ROWS[:, None], ROWS % 2, ROWS, {})
    assert len(model.splits_) == check_cv(cv).get_n_splits()
    assert not any(np.isin(ROWS[a], ROWS[b]).any() for a, b in model.splits_)
    assert model.cv is cv


@pytest.mark.skipif(not has_fit_parameter(BOOSTING, "X_val"), reason="needs X_val")
def test_early_stopping_holds_out_rows_with_all_their_copies():
    labels = np.random.default_rng(0).integers(2, size=100)
    model = HistGradientBoostingClassifier(early_stopping=True, min_samples_leaf=1)
    assert takes_copies(model, 100, {}, wrapped=False)
    assert fit_on_copies(model, ROWS[:, None], labels[ROWS], ROWS, {}).n_iter_ < 40


@pytest.mark.parametrize(
    "estimator",
    [
        GradientBoostingClassifier(n_iter_no_change=3),
        StackingClassifier([("encoded", ENCODED)]),
        CatBoostClassifier(text_features=["note"]),
    ],
)
def test_a_model_that_cannot_be_steered_gets_each_row_once(estimator):
    assert not takes_copies(estimator, 100, {}, wrapped=False)


def test_each_row_once_means_once():
    most = []

    class Spy(GradientBoostingClassifier):
        def fit(self, X, y, sample_weight=None):
            most.append(np.unique(X[:, 0], return_counts=True)[1].max())
            return super().fit(X, y, sample_weight)

    X, y = notes(100)
    model = Spy(n_estimators=3, n_iter_no_change=2)
    quick(model, costs=[0, 1], max_iter=0, budget=1, cv=2).fit(
        X[["a", "b"]].to_numpy(), y
    )
    assert set(most) == {1}


@pytest.mark.parametrize(
    ("model", "name", "widened"),
    [
        (LGBMClassifier(min_data=30), "min_data", 180),
        (LGBMClassifier(min_data_per_leaf=30), "min_data_per_leaf", 180),
        (LGBMClassifier(min_child_samples=30), "min_child_samples", 180),
        (LGBMClassifier(min_hessian=0.5), "min_hessian", 3),
        (XGBClassifier(min_child_weight=2.5), "min_child_weight", 15),
        (XGBClassifier(), "min_child_weight", 6),
    ],
)
def test_least_leaf_sizes_grow_with_the_copies(model, name, widened):
    widen_leaves(model, 12)
    assert model.get_params()[name] == widened


def test_an_imputer_does_not_find_hidden_cells_in_their_own_row():
    seen = []

    class Spy(GradientBoostingClassifier):
        def fit(self, X, y):
            seen.append(X)
            return super().fit(X, y)

    X, y = notes(60)
    estimator = make_pipeline(KNNImputer(n_neighbors=1), Spy(n_estimators=2))
    quick(estimator, max_iter=0, cv=2).fit(X[["a", "b"]], y)
    _, b, _, holds_b = max(seen, key=len).T
    assert len(np.unique(b[holds_b == 0])) == 1


def test_a_branch_that_mixes_target_encodings_gets_no_copies():
    def branch(step):
        steps = make_pipeline(TargetEncoder(), step)
        return make_pipeline(by_column((steps, ["note", "b"])), BOOSTING)

    assert choose_masking(branch(StandardScaler()), "auto") == "augment"
    assert choose_masking(branch(PCA()), "auto") == "refit"
    with pytest.raises(ValueError, match="its own label"):
        choose_masking(branch(PCA()), "augment")
