import numpy as np
import pandas as pd
import pytest

from skfs.acquisition.data import classification_task, gain

CLASSES = np.array(["bad", "good"])


def task(classes=CLASSES, **stakes):
    names = "class_weight", "error_costs", "abstain_cost", "min_recall", "scoring"
    counts = np.arange(1.0, len(classes) + 1)
    return classification_task(classes, counts, **dict.fromkeys(names) | stakes)


@pytest.mark.parametrize(
    "error_costs",
    [
        {"good": 1, "bad": 5},
        pd.Series({"good": 1, "bad": 5}),
        [[0, 5], [1, 0]],
        pd.DataFrame([[0, 5], [1, 0]]),
        pd.DataFrame([[0, 1], [5, 0]], index=["good", "bad"], columns=["good", "bad"]),
        pd.DataFrame([[5, 0], [0, 1]], index=["bad", "good"], columns=["good", "bad"]),
    ],
)
def test_every_spelling_of_error_costs_gives_true_by_predicted(error_costs):
    assert task(error_costs=error_costs).error_costs.tolist() == [[0, 5], [1, 0]]


def test_the_decision_is_the_least_costly_and_abstains_where_that_is_dearer():
    stakes = task(error_costs={"bad": 5, "good": 1}, abstain_cost=0.6)
    bad = np.array([0.1, 0.15, 0.2, 0.5])
    prediction, abstained = stakes.decide(np.column_stack([bad, 1 - bad]))
    assert prediction.tolist() == ["good", "good", "bad", "bad"]
    assert abstained.tolist() == [False, True, True, False]
    y = ["bad", "bad", "good", "good"]
    assert stakes.losses(y, prediction, abstained).tolist() == [5, 0.6, 0.6, 1]


@pytest.mark.parametrize(
    "stakes",
    [
        {},
        {"scoring": "roc_auc"},
        {"scoring": "neg_log_loss"},
        {"error_costs": {0: 9, 1: 1, 2: 3}},
    ],
)
def test_the_loss_is_least_at_the_truth_and_one_at_the_prior(stakes):
    three = task(np.arange(3), **stakes)
    truth, other = np.random.default_rng(0).dirichlet([2, 2, 2], (2, 200))
    assert (three.loss(truth, truth) < three.loss(other, truth)).all()
    assert three.uncertainty(three.prior[None]) == pytest.approx(1)


def test_trust_in_calibrated_beliefs_keeps_the_expected_gain():
    after, before = np.array([[0.9, 0.1]] * 10), np.full((10, 2), 0.5)
    truth = np.eye(2)[[0] * 9 + [1]]
    noisy, smooth = (gain(task().loss, before, after, truth, t) for t in (0, 0.7))
    assert smooth.mean() == pytest.approx(noisy.mean())
    assert smooth.std() == pytest.approx(0.3 * noisy.std())


def test_the_bias_is_just_enough_for_the_recall():
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=3000)
    belief = rng.dirichlet([1, 1, 1], 3000) + 0.3 * np.eye(3)[codes]
    three = task(np.arange(3), min_recall={0: 0.8, 2: 0.6})
    said, _ = three.decide(belief, three.class_bias(belief, codes, np.ones(3000)))
    for label, share in (0, 0.8), (2, 0.6):
        assert share <= (said[codes == label] == label).mean() < share + 0.01


@pytest.mark.parametrize(
    ("stakes", "message"),
    [
        ({"error_costs": {"bad": 5}}, "one for each"),
        ({"error_costs": {"bad": 5, "god": 1}}, r"\['god'\]"),
        ({"error_costs": {"bad": -5, "good": 1}}, "'error_costs'"),
        ({"error_costs": [5, 1]}, "2 x 2"),
        ({"error_costs": [[0, np.nan], [1, 0]]}, "finite"),
        ({"error_costs": "high"}, "'error_costs'"),
        ({"error_costs": np.eye(2), "class_weight": "balanced"}, "only one"),
        ({"error_costs": np.eye(2), "min_recall": {"bad": 0.9}}, "only one"),
        ({"abstain_cost": 1}, "needs error_costs"),
        ({"error_costs": np.eye(2), "abstain_cost": -1}, "'abstain_cost'"),
        ({"min_recall": 0.9}, "'min_recall'"),
        ({"min_recall": {"bad": 90}}, "min_recall"),
        ({"min_recall": {"ugly": 0.9}}, "ugly"),
    ],
)
def test_bad_stakes(stakes, message):
    with pytest.raises(ValueError, match=message):
        task(**stakes)
