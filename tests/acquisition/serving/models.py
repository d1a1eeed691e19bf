"""Fitted models that the serving tests share. No test may change one."""

from functools import cache

import numpy as np
import pandas as pd

from tests.acquisition import problems

PRICES = {"age": 0, "pulse": 1, "blood": 2, "scan": 3, "biopsy": 4, "shoes": 1}


def quick(estimator=None, **params):
    """Fill absent cells, which spares the training of the planning networks."""
    return problems.quick(estimator, **{"masking": "fill", **params})


@cache
def patients(n_rows=600, seed=0):
    X, y = problems.fading(n_rows, seed, n_columns=6)
    X = pd.DataFrame(X, columns=["biopsy", "scan", "iron", "salt", "pulse", "age"])
    X["shoes"] = np.random.default_rng(seed + 1).normal(size=n_rows)
    return X, np.array(["well", "ill"])[y]


@cache
def triage(max_rounds=None):
    """Give a model with a fixed feature, a group, a shared cost and a prerequisite."""
    return quick(
        costs=PRICES,
        feature_groups={"blood": ["iron", "salt"]},
        shared_costs={"needle": (1, ["blood", "biopsy"])},
        fixed_features=["age"],
        requires={"biopsy": ["scan"]},
        error_costs={"ill": 120, "well": 60},
        abstain_cost=22,
        max_rounds=max_rounds,
    ).fit(*patients())


def measure(table, feature):
    """Give a feature's values, from a row or a frame of patients."""
    return table[["iron", "salt"] if feature == "blood" else feature]


def fetcher(table):
    return lambda feature, rows: measure(table, feature).iloc[rows]


def view(episode):
    """Give all that an episode shows, for comparing."""
    names = ["requests", "order", "cost", "prediction", "abstained", "stop_reason"]
    options = {name: list(values) for name, values in episode.options.items()}
    return [getattr(episode, name) for name in names], list(episode.proba), str(options)
