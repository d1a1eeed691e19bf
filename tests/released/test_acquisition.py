"""What is new, on buying policies that the release stored."""

import json
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest

import skfs
from skfs.plots import CostCurveDisplay, PurchaseDisplay
from tests.released.program import COSTS, LABELS, VALUES

MODELS = ["refit", "augment", "fill", "paper", "regression_refit"]


def opened(released, name):
    return pickle.loads((released / f"{name}.pickle").read_bytes())


@pytest.mark.filterwarnings("error::UserWarning:tests")
@pytest.mark.parametrize("name", MODELS)
def test_new_methods_work_or_say_to_refit(released, name):
    model, table = opened(released, name)
    result, row, episode = model.acquire(table), table.iloc[3], model.start()
    assert not result.abstained.any()
    while episode.request is not None:
        request = episode.request
        assert episode.options["feature"][0] == request
        episode.tell(row[["c", "d"] if request == "pair" else request], request)
        episode = model.resume(json.loads(json.dumps(episode.state())))
    assert episode.order == result.order[3]
    assert episode.stop_reason in ("low_gain", "budget", "exhausted")
    for method in (model.summary, lambda: model.with_costs(model.costs)):
        with pytest.raises(ValueError, match="Refit"):
            method()
    y = VALUES if name.startswith("regression") else LABELS
    assert np.isfinite(CostCurveDisplay.from_estimator(model, table, y).scores).all()
    shares = PurchaseDisplay.from_estimator(model, table).shares
    assert shares.sum() == pytest.approx(np.mean([len(row) for row in result.order]))
    plt.close("all")


def test_refitting_gives_a_new_model(released):
    model, table = opened(released, "refit")
    assert model.get_params().keys() == type(model)(model.estimator).get_params().keys()
    model.set_params(max_iter=0, mean_budget=None).fit(table, LABELS)
    assert model.with_costs(COSTS | {"a": 9}).summary()["price"][0] == 9
    assert b"format 1" not in pickle.dumps(model)


def test_a_waiting_episode_can_be_overruled_but_has_no_state(released):
    episode, _ = opened(released, "episode")
    assert isinstance(episode, skfs.Episode)
    feature, spent = episode.options["feature"][-1], episode.cost
    episode.tell(0.5, feature)
    assert episode.cost == spent + COSTS[feature]
    with pytest.raises(ValueError, match="refit"):
        episode.state()
