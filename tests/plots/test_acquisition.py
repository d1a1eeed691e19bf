from copy import copy
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB

from skfs import SequentialFeatureClassifier, assess, distill
from skfs.plots import (
    CostCurveDisplay,
    PatchDisplay,
    PolicyLearningDisplay,
    PolicyTreeDisplay,
    PurchaseDisplay,
)
from tests.plots.drawn import ODD_NAMES, drawn_texts, row_names

CELLS = np.random.default_rng(0).normal(size=(150, 6))
X = pd.DataFrame(CELLS, columns=[*ODD_NAMES, "d", "e", "known"])
Y = np.where(CELLS @ [3, 2, 0, 1, 1, 0] > 0, ODD_NAMES[0], ODD_NAMES[1])


@pytest.fixture(scope="module")
def clf():
    return SequentialFeatureClassifier(
        GaussianNB(),
        feature_groups=[["d", "e"]],
        fixed_features=["known"],
        mean_budget=2,
        masking="fill",
        max_iter=2,
        random_state=0,
    ).fit(X, Y)


def test_cost_curve(clf):
    display = CostCurveDisplay.from_estimator(
        clf, X, Y, mean_budgets=[2, 0], name="_$a$"
    )
    curve = clf.cost_curve(X, Y, mean_budgets=[0, 2])
    assert_array_equal(display.line_.get_xydata().T, [curve.mean_cost, curve.score])
    assert {"_$a$", "_$a$: in use", "_$a$: cascade", "Accuracy"} <= drawn_texts(display)
    right = curve.score[1]
    assert display.margins[1] == pytest.approx(
        2 * np.sqrt(right * (1 - right) / 150), rel=0.05
    )
    assert display.band_ in display.ax_.collections
    table = assess(FrozenEstimator(clf), X, Y).summary()
    marks = [display.in_use, *display.rivals.values()]
    assert_allclose(marks, np.column_stack([table["cost"], table["score"]]))


def test_purchases_add_up_to_the_rows_still_buying(clf):
    display = PurchaseDisplay.from_estimator(clf, X)
    lengths = np.array([len(order) for order in clf.acquire(X).order])
    still_buying = [np.mean(lengths > step) for step in range(lengths.max())]
    assert_allclose(display.shares.sum(axis=0), still_buying)
    assert row_names(display)[0] == ODD_NAMES[0]
    assert set(ODD_NAMES[:2]) <= drawn_texts(display)
    assert len(row_names(display.plot(max_features=1))) == 1
    assert PurchaseDisplay.from_estimator(clf, X, budget=0).im_ is None


def test_learning_curves_of_repeats_get_a_band(clf):
    assert not PolicyLearningDisplay.from_estimator(clf).axes_[0].collections
    other = copy(clf)
    other.history_ = {key: values + 2 for key, values in clf.history_.items()}
    display = PolicyLearningDisplay.from_estimator([clf, other], quantities="mean_cost")
    (ax,) = display.axes_
    assert_allclose(ax.lines[0].get_ydata(), clf.history_["mean_cost"] + 1)
    assert len(ax.collections) == 1
    with pytest.raises(ValueError, match="None or 2 axes"):
        PolicyLearningDisplay.from_estimator(clf, ax=pyplot.gca())


def test_patches_are_the_cells_bought_in_their_order(clf):
    display = PatchDisplay.from_estimator(clf, X, image_shape=(2, 3), max_images=7)
    result = clf.acquire(X[:7])
    steps = display.steps.reshape(7, 6)
    assert_array_equal(steps >= 0, result.mask)
    assert (steps[:, 5] == 0).all()
    assert (steps[:, 3] == steps[:, 4]).all()
    assert [X.columns[row == 1][0] for row in steps] == [o[0] for o in result.order]
    assert len(display.figure_.axes) == 7
    assert set(result.prediction) <= drawn_texts(display)

    colour = PatchDisplay.from_estimator(clf, X[:1], image_shape=(1, 2, 3))
    assert colour.axes_[0].images[0].get_array().shape == (1, 2, 3)
    with pytest.raises(ValueError, match="6 values in all"):
        PatchDisplay.from_estimator(clf, X, image_shape=(2, 2))


def test_the_tree_s_texts_are_as_typed_and_do_not_overlap(clf):
    tree = distill(clf, X, Y)
    display = PolicyTreeDisplay.from_estimator(tree)
    texts = drawn_texts(display)
    assert f"buy {ODD_NAMES[0]}" in texts
    assert (
        sum("% of rows" in text.get_text() for text in display.ax_.texts)
        == tree.n_leaves_
        > 2
    )
    for own in (
        display,
        PolicyTreeDisplay(tree=tree).plot(pyplot.figure(figsize=(4, 2)).gca()),
    ):
        own.figure_.draw_without_rendering()
        boxes = [text.get_window_extent() for text in own.ax_.texts]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    with pytest.raises(ValueError, match="as distill"):
        PolicyTreeDisplay.from_estimator(clf)
