"""Every name that a format-1 pickle can look up in a module that is gone."""

# ruff: noqa: F401

from types import SimpleNamespace

from ...acquisition import (
    Acquisition,
    Episode,
    FetchError,
    NetRewardScorer,
    make_net_reward_scorer,
    mean_cost_scorer,
)
from ...acquisition.data import Cells
from ._agent import Agent
from ._policy import Policy, Prices
from ._predictors import Augmented, Filled, Masker, Model, Refitted
from ._tariff import Plan, Tariff
from ._tasks import Classification, Regression
from ._values import Code, Encoder, Network, NetworkValues, RegressorValues

_Code, _NetRewardScorer = Code, NetRewardScorer
Run = States = SimpleNamespace  # converted as soon as their owner is loaded
