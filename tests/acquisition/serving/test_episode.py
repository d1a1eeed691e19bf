import pickle

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from tests.acquisition.problems import fading, play
from tests.acquisition.serving.models import measure, patients, quick, triage, view

X, y = patients(200, seed=5)
ROW = X.iloc[0]


def test_a_feature_that_was_not_asked_for_is_charged_and_used():
    episode = triage().start({"age": 0.3})
    before = episode.proba
    assert episode.request != "shoes"
    episode.tell(0.0, "shoes")
    episode.tell([4, 4], feature="blood")
    assert (episode.order, episode.cost) == (["shoes", "blood"], 1 + 2 + 1)
    assert episode.proba[0] > before[0] + 0.2


@pytest.mark.parametrize(
    ("feature", "value", "message"),
    [
        ("age", 1, "'age' is already held"),
        ("biopsy", 1, r"'biopsy' requires \['scan'\]"),
        ("scan", 1, "cost to 3, over the budget of 2.5"),
        ("blood", [1, 1], "cost to 3, over the budget"),
        ("sheos", 1, "Did you mean 'shoes'"),
        (["shoes"], 1, "not a feature"),
        ("shoes", "large", "must hold numbers"),
    ],
)
def test_a_refused_answer_changes_nothing(feature, value, message):
    episode = triage().start({"age": 0.3}, budget=2.5)
    before = view(episode), episode.state()
    with pytest.raises(ValueError, match=message):
        episode.tell(value, feature)
    assert (view(episode), episode.state()) == before


def test_a_person_can_go_on_after_the_policy_has_stopped():
    episode = triage().start({"age": 0.3}, mean_budget=0)
    assert episode.stop_reason == "low_gain"
    episode.tell(2.5, "scan")
    assert (episode.order, episode.cost, episode.prediction) == (["scan"], 3, "ill")


def test_what_is_skipped_in_advance_is_never_requested_nor_what_needs_it():
    for _, row in X[:10].iterrows():
        episode = triage().start({"age": row["age"]})
        episode.skip("scan")
        while episode.request is not None:
            episode.tell(measure(row, episode.request))
        assert not {"scan", "biopsy"} & set(episode.order)


def test_prerequisites_come_first_in_every_row():
    table = X.assign(scan=X["scan"].mask(X.index % 3 == 0))
    result = triage().acquire(table)
    orders = [order for order in result.order if "biopsy" in order]
    assert orders
    assert all("scan" in order[: order.index("biopsy")] for order in orders)
    assert not result.requested[::3, 0].any()


def test_options_start_with_the_request_and_can_all_be_told():
    episode = triage().start({"age": 0.3}, budget=6)
    while episode.request is not None:
        options = episode.options
        assert list(options) == ["feature", "cost", "expected_gain"]
        assert options["feature"][0] == episode.request
        assert (np.diff(options["expected_gain"] / options["cost"]) < 1e-9).all()
        for feature, cost, gain in zip(*options.values(), strict=True):
            trial = pickle.loads(pickle.dumps(episode))
            trial.tell(measure(ROW, feature), feature)
            assert trial.cost == episode.cost + cost <= 6
            assert np.isfinite(gain)
        episode.tell(measure(ROW, episode.request))
    options = triage().start({"age": 0.3}).options
    gains = dict(zip(options["feature"], options["expected_gain"], strict=True))
    assert gains["scan"] > max(3, 3 * gains["shoes"])  # in money


def test_each_reason_to_stop():
    table, labels = fading(300, n_columns=2)
    model = quick(max_iter=1).fit(table, labels)
    assert model.start().stop_reason is None
    assert model.start(reward=0).stop_reason == "low_gain"
    assert play(model, lambda _: 0.7, budget=1).stop_reason == "budget"
    assert model.start({0: 0.7, 1: 0.7}).stop_reason == "exhausted"
    model.set_params(confidence=0.9)
    assert play(model, lambda _: 4.0).stop_reason == "confidence"


def test_live_use_abstains_on_the_same_rows():
    result = triage().acquire(X)
    assert 0 < result.abstained.mean() < 0.5
    for at in [*np.flatnonzero(result.abstained)[:3], *range(3)]:
        episode = play(triage(), lambda name, at=at: measure(X.iloc[at], name))
        assert episode.abstained == result.abstained[at]


@pytest.mark.filterwarnings("ignore:Feature 'scan' has the value")
def test_a_label_that_the_estimator_refuses_can_be_told_again():
    table = X[["scan", "pulse"]].assign(scan=np.where(X["scan"] > 0.6, "dark", "clear"))
    encoder = make_column_transformer((OrdinalEncoder(), ["scan"]))
    model = quick(make_pipeline(encoder, GaussianNB()), max_iter=0)
    episode = model.fit(table, y).start()
    with pytest.raises(ValueError, match="unknown categories"):
        episode.tell("grey", "scan")
    episode.tell("dark", "scan")
    assert episode.prediction == "ill"
