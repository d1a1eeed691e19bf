import sys

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector as Reference
from sklearn.neighbors import KDTree, KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from skfs import SequentialFeatureSelector
from skfs.evaluation.exact._protocol import Declined, Fold
from skfs.evaluation.exact.models.neighbors import _neighbors, _tree
from skfs.evaluation.exact.models.neighbors._neighbors import NeighborsModel
from tests.evaluation.exact.differential import (
    CLASSIFICATION_SCORINGS,
    KINDS,
    REGRESSION_SCORINGS,
    TWO_CLASS_SCORINGS,
    Case,
    awkward,
    pack,
    random_batch,
    random_weights,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:skfs")
TIED = ("discrete", "binary", "offsets")  # rows that tie, or nearly
NO_BASE = np.empty(0, np.intp)


def prepare(scoring, X, y, weight=None, leave_one_out=False, **parameters):
    regress = scoring in REGRESSION_SCORINGS
    estimator = (KNeighborsRegressor if regress else KNeighborsClassifier)(**parameters)
    case = Case(estimator, scoring, X, y, weight, leave_one_out)
    return case, NeighborsModel(estimator, scoring, case.fold())


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_the_refit_on_awkward_data(kind, weights):
    rng = np.random.default_rng(KINDS.index(kind))
    for scoring, n_classes in [("accuracy", 3), ("neg_log_loss", 2), ("r2", 0)]:
        X, y = awkward(kind, rng.integers(100), n_classes)
        case, model = prepare(
            scoring,
            X,
            y,
            weights=weights,
            n_neighbors=rng.choice([1, 4, 5]),
            p=rng.choice([1, 2]),
            algorithm=str(rng.choice(["auto", "brute", "ball_tree"])),
        )
        for size in (rng.integers(2), X.shape[1] - 2):
            batch = random_batch(X.shape[1], size, rng.integers(100), 1)
            widths = case.check_row_losses(model, *batch, hard=kind in TIED)
            if kind == "plain":
                assert widths.max() < 1e-5


@pytest.mark.parametrize("scoring", CLASSIFICATION_SCORINGS + REGRESSION_SCORINGS)
def test_every_scoring_is_held_tightly(scoring):
    n_classes = 2 if scoring in TWO_CLASS_SCORINGS else 3
    X, y = awkward("plain", 1, 0 if scoring in REGRESSION_SCORINGS else n_classes)
    for weight, weights in [(None, "distance"), (random_weights(90), "uniform")]:
        case, model = prepare(scoring, X, y, weight, weights=weights)
        assert case.check_scores(model, *random_batch(7, 2, 0, 1)).max() < 1e-8


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("kind", ["plain", "duplicate", "discrete", "rare"])
def test_left_out_rows(kind, weights):
    for scoring, n_classes, size in [("accuracy", 3, 0), ("r2", 0, 3)]:
        X, y = awkward(kind, 2, n_classes, n_rows=40)
        case, model = prepare(scoring, X, y, leave_one_out=True, weights=weights)
        rows = np.array([3, y.argmax(), 39])
        widths = case.check_left_out_losses(
            model, *random_batch(7, size, 0, 1), rows, kind in TIED
        )
        if kind == "plain":
            assert widths.max() < 1e-7


def accuracy_beside(distances, labels):
    """Score a row of class 0 at the origin, with three neighbours."""
    X = np.array(distances, dtype=float)[:, None]
    fold = Fold(X, np.zeros((1, 1)), np.array(labels), np.array([0]), np.arange(2))
    model = NeighborsModel(KNeighborsClassifier(3, algorithm="brute"), "accuracy", fold)
    return model.scores(NO_BASE, pack([(True, [0])]))[1:, 0].tolist()


def test_ties_matter_only_if_they_can_change_the_vote():
    assert accuracy_beside([1, 1, 2, -2, 2], [0, 0, 1, 0, 1]) == [1, 1]
    assert accuracy_beside([1, 2, -2, 2, 9], [0, 0, 0, 1, 1]) == [1, 1]
    assert accuracy_beside([1, 2, -2, 2, 9], [1, 1, 1, 0, 0]) == [0, 0]
    assert accuracy_beside([1, 1, 2, -2, 2], [0, 1, 1, 0, 1]) == [0, 1]


def test_gives_up_on_a_column_of_crowds_and_on_no_other():
    X, y = awkward("plain", n_rows=300)
    X[:, 4] = X[:, 4] > 0
    case, model = prepare("accuracy", X, y, algorithm="brute")
    widths = case.check_scores(model, NO_BASE, pack([(True, [4]), (True, [0])]))
    assert widths.tolist() == [np.inf, 0]


retraced = pytest.mark.skipif(
    sys.platform != "linux", reason="another C++ library finds medians in its own way"
)


def test_leaves_many_rows_and_few_changes_to_refits():
    X, y = awkward("plain", n_rows=30_000)
    _, model = prepare("accuracy", X, y, algorithm="ball_tree")
    assert np.isnan(model.scores(np.array([0]), pack([(True, [1])]))[0, 0])


@retraced
def test_the_tree_takes_the_tied_rows_that_the_real_one_takes():
    assert _tree.tree_is_retraced()
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.integers(40, 900), rng.integers(1, 6)
        X = rng.integers(0, rng.choice([2, 6, 60]), shape) * (
            rng.random(shape) < rng.choice([0.02, 0.3, 1])
        )
        X = (X - rng.random()) / rng.choice([1, 0.7])
        train, queries = X[30:], X[:30]
        leaf_size, k, power = (
            rng.choice([2, 7, 30]),
            rng.integers(1, 9),
            rng.choice([1, 2]),
        )
        tree = _tree.build_tree(train.T.copy(), leaf_size)
        real = KDTree(train, leaf_size, "minkowski", p=power).query(queries, k)[1]
        ours = _tree.query_tree(tree, queries, k, power)[1]
        np.testing.assert_array_equal(np.sort(ours), np.sort(real))


@retraced
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("step", ["passthrough", StandardScaler(), MinMaxScaler()])
def test_discrete_columns_get_the_real_scores_with_no_fit(step, order):
    X, y = awkward("plain", n_rows=600, n_columns=4)
    X = np.asarray(np.round(8 * X) + 100, order=order)
    estimator = make_pipeline(step, KNeighborsClassifier())
    ours, real = (
        SequentialFeatureSelector(
            estimator, n_features_to_select=3, cv=2, engine=engine
        ).fit(X, y)
        for engine in ("exact", "refit")
    )
    assert ours.n_fits_ == 0 and not ours.cv_results_["score_error"].any()
    for name in ("split0_test_score", "split1_test_score"):
        np.testing.assert_array_equal(ours.cv_results_[name], real.cv_results_[name])


def test_ties_are_bounded_where_the_tree_is_built_otherwise(monkeypatch):
    monkeypatch.setattr(_neighbors, "tree_is_retraced", lambda: False)
    case, model = prepare("accuracy", *awkward("discrete"))
    assert case.check_scores(model, *random_batch(7, 2)).max() > 0


def test_answers_do_not_depend_on_the_batch_or_on_earlier_calls():
    _, model = prepare("accuracy", *awkward("discrete", n_columns=9))
    base, changes = random_batch(9, 5)
    together = model.scores(base, changes)
    model.scores(*random_batch(9, 2, seed=1))
    alone = model.scores(base, pack([(True, changes.columns[:1])]))
    np.testing.assert_array_equal(alone[:, 0], together[:, 0])


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"p": 3}, "Euclidean"),
        ({"metric": "cosine"}, "Euclidean"),
        ({"metric_params": {"w": np.ones(3)}}, "Euclidean"),
        ({"weights": np.exp}, "function"),
        ({"n_neighbors": 500}, "n_neighbors"),
    ],
)
def test_declines(parameters, reason):
    estimator = KNeighborsClassifier(**parameters)
    with pytest.raises(Declined, match=reason):
        NeighborsModel.check(estimator, "accuracy", weighted=False, sparse=False)


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("kind", ["duplicate", "discrete", "offsets"])
def test_selects_as_scikit_learn_does(kind, direction):
    options = {"direction": direction, "cv": 2}
    options["n_features_to_select"] = 2 if direction == "forward" else 3
    for estimator, n_classes in [
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), 3),
        (KNeighborsRegressor(weights="distance", metric="manhattan"), 0),
    ]:
        X, y = awkward(kind, 5, n_classes, n_columns=5)
        ours = SequentialFeatureSelector(estimator, engine="exact", **options)
        theirs = Reference(estimator, **options)
        np.testing.assert_array_equal(
            ours.fit(X, y).support_, theirs.fit(X, y).support_
        )
