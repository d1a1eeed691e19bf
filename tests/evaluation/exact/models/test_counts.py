import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

from skfs import SequentialFeatureSelector
from tests.evaluation.exact.differential import (
    KINDS,
    Case,
    awkward,
    pack,
    random_batch,
    random_weights,
)
from tests.evaluation.exact.models.linear_checks import (
    model_of,
    score_widths,
    select_like_sklearn,
)

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning:skfs", "ignore:The selected features score no better"
)
MULTINOMIAL = [MultinomialNB(), ComplementNB(), ComplementNB(norm=True)]
NOTHING = np.empty(0, dtype=np.intp)


def words(n_classes=2, n_rows=150, n_columns=8, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes
    return rng.poisson(rng.gamma(1, 0.4, (n_classes, n_columns))[y]), y


class SparseCase(Case):
    def __post_init__(self):
        super().__post_init__()
        self.dense, self.X = self.X, sparse.csr_array(self.X)

    def fold(self):
        fold = Case(
            self.estimator, self.scoring, self.dense, self.y, self.weight
        ).fold()
        X_train, X_test = map(sparse.csc_array, (fold.X_train, fold.X_test))
        return replace(fold, X_train=X_train, X_test=X_test, sparse=True)


@pytest.mark.parametrize("estimator", MULTINOMIAL, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_the_refit_on_awkward_data(estimator, kind):
    seed = KINDS.index(kind)
    X, y = awkward(kind, seed, n_classes=2 + seed % 2)
    y[:2] = y.max()  # the scorer needs even a rare class on both sides
    weight = random_weights(len(y), seed) if seed % 3 == 0 else None
    for scoring, size in [("accuracy", 2), ("neg_log_loss", 5)]:
        widths = score_widths(Case(estimator, scoring, np.abs(X), y, weight), [size])
        assert kind != "plain" or widths.max() < 1e-7


@pytest.mark.parametrize("estimator", [*MULTINOMIAL, BernoulliNB()], ids=str)
@pytest.mark.parametrize("scoring", ["f1_macro", "roc_auc_ovr", "neg_log_loss"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_sparse_counts_are_held_tightly(estimator, scoring, n_classes):
    weight = random_weights(150, 1) if n_classes == 3 else None
    case = SparseCase(estimator, scoring, *words(n_classes), weight)
    widths = score_widths(case, [4])
    # With norm, a row that has each word once is a true tie, and rounding breaks it.
    assert getattr(estimator, "norm", False) or np.median(widths) < 1e-9


@pytest.mark.parametrize(
    "estimator",
    [
        MultinomialNB(alpha=0.01, fit_prior=False),
        MultinomialNB(alpha=0, force_alpha=False, class_prior=[0.9, 0.3]),
        ComplementNB(alpha=1e-3, class_prior=[0.9, 0.1]),
        BernoulliNB(binarize=1.0),
    ],
    ids=str,
)
def test_parameters_are_honoured(estimator):
    case = SparseCase(estimator, "neg_log_loss", *words())
    assert case.check_row_losses(model_of(case), *random_batch(8, 3, 0, 1)).max() < 1e-6


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "neg_log_loss"])
@pytest.mark.parametrize("estimator", MULTINOMIAL[:2], ids=str)
def test_single_columns_tie_to_the_last_bit(estimator, scoring):
    case = SparseCase(estimator, scoring, *words())
    changes = pack([(True, [0]), (True, [5])])
    assert not case.check_scores(model_of(case), NOTHING, changes).any()


def test_rows_with_no_words_tie_between_equal_priors():
    case = SparseCase(MultinomialNB(fit_prior=False), "accuracy", *words(3))
    assert not case.check_scores(model_of(case), *random_batch(8, 2)).any()


def test_a_word_as_common_in_each_of_equal_classes_is_a_known_tie():
    y = np.arange(60) % 2
    X = np.c_[np.arange(60) < 12, np.zeros(60)].astype(int)
    case = SparseCase(BernoulliNB(), "f1", X, y)
    changes = pack([(True, [0]), (True, [1])])
    assert not case.check_scores(model_of(case), NOTHING, changes).any()


def test_no_answer_where_the_estimator_would_fail_or_divide_by_zero():
    X, y = words()
    X[1, 0], X[y == 0, 1] = -1, 0
    case = SparseCase(MultinomialNB(alpha=0), "accuracy", X, y)
    answer = model_of(case).scores(np.array([4]), pack([(True, [j]) for j in range(3)]))
    assert np.isnan(answer[0]).tolist() == [True, True, False]


@pytest.mark.parametrize("estimator", [*MULTINOMIAL, BernoulliNB()], ids=str)
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_same_subset_as_sklearn(estimator, direction, form):
    X, y = words(3, n_columns=5)
    select_like_sklearn(estimator, form(X), y, direction=direction)


@pytest.mark.parametrize("estimator", [MultinomialNB(), BernoulliNB()], ids=str)
def test_a_large_sparse_matrix_is_never_made_dense(estimator):
    X, y = words(n_rows=4000, n_columns=3)
    X = sparse.hstack([sparse.csr_array(X), sparse.eye(4000)], format="csr")
    selector = SequentialFeatureSelector(estimator, n_features_to_select=2, cv=2)
    clone(selector).fit(X[:, :4], y)  # compiling takes memory too
    tracemalloc.start()
    selector.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.engine_.endswith("_nb") and selector.n_fits_ == 0
    assert peak < X.shape[0] * X.shape[1]
