"""Small jobs do without compiled code, and give the same result."""

from collections import defaultdict

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import (
    Lasso,
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeCV,
)
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from skfs import SequentialFeatureSelector
from skfs._jit import Kernel
from skfs.evaluation import _compile_policy
from skfs.evaluation._compile_policy import CompilePolicy
from tests.evaluation.exact.differential import awkward


@pytest.fixture
def first_call(monkeypatch):
    """Give a function that makes it seem as if nothing had ever been compiled."""

    def forget(head_start=np.inf):
        monkeypatch.delenv("SKFS_COMPILE")
        monkeypatch.setattr(Kernel, "numba_is_ready", False)
        monkeypatch.setattr(Kernel, "dispatcher", property(pytest.fail))
        monkeypatch.setattr(Kernel, "_needs_numba", lambda *_: False)
        monkeypatch.setattr(_compile_policy, "_SPENT", defaultdict(float))
        monkeypatch.setattr(_compile_policy, "_HEAD_START", head_start)

    return forget


@pytest.mark.parametrize(
    ("estimator", "scoring", "kind", "head_start", "refits"),
    [
        (Ridge(), "r2", "plain", np.inf, False),
        (Ridge(), "r2", "plain", -np.inf, True),
        (RidgeCV(), "r2", "plain", np.inf, False),
        (LinearRegression(), "neg_mean_absolute_error", "collinear", np.inf, False),
        (Lasso(0.01), "r2", "plain", np.inf, False),
        (LinearDiscriminantAnalysis(), "accuracy", "duplicate", np.inf, False),
        (GaussianNB(), "roc_auc", "plain", np.inf, False),
        (GaussianNB(), "accuracy", "constant", np.inf, False),
        (BernoulliNB(), "f1", "binary", np.inf, False),
        (LogisticRegression(), "accuracy", "plain", np.inf, True),
        (KNeighborsClassifier(), "accuracy", "discrete", np.inf, True),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn")
def test_the_result_is_the_same(
    first_call, estimator, scoring, kind, head_start, refits
):
    n_classes = 2 * hasattr(estimator, "predict_proba")
    X, y = awkward(kind, 0, n_classes, n_columns=5)
    options = {"n_features_to_select": 2, "cv": 2, "scoring": scoring}
    compiled = SequentialFeatureSelector(estimator, **options).fit(X, y)
    first_call(head_start)
    plain = SequentialFeatureSelector(estimator, **options).fit(X, y)
    assert plain.engine_ == ("refit" if refits else compiled.engine_)
    assert refits or plain.n_fits_ == compiled.n_fits_
    np.testing.assert_array_equal(plain.support_, compiled.support_)
    scores = (one.cv_results_["mean_test_score"] for one in (plain, compiled))
    np.testing.assert_allclose(*scores, rtol=1e-9)


@pytest.mark.parametrize(
    ("n_rows", "n_cells", "loads", "compiles"),
    [
        (150, 35, False, False),
        (500, 1000, True, False),
        (500, 10_000, True, True),
        (1_000_000, 35, True, True),
    ],
)
def test_work_in_sight_decides(first_call, n_rows, n_cells, loads, compiles):
    first_call()
    policy = CompilePolicy("any", n_rows, interprets=True)
    policy.expect(n_cells)
    policy.decide(20)
    assert (policy.loads, policy.compiles) == (loads, compiles)


def test_work_done_adds_up_over_searches(first_call):
    first_call()
    policies = []
    for _ in range(20):
        policies.append(CompilePolicy("any", 100, interprets=True))
        policies[-1].decide(300)
    assert not policies[0].compiles and policies[-1].compiles


def test_a_search_that_proves_slow_compiles(first_call, monkeypatch):
    first_call(head_start=0.1)
    monkeypatch.setattr(_compile_policy, "thread_time", iter([0.0, 2.0]).__next__)
    monkeypatch.setattr(_compile_policy, "_slowness", lambda: 1.0)
    policy = CompilePolicy("any", 100, interprets=True)
    policy.decide(50)
    policy.before_interpreting()
    assert not policy.compiles
    policy.decide(50)
    assert policy.compiles
