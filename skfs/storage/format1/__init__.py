"""Buying policies of format 1, and every name that their pickles look up.

They encode cells, value actions and stop in ways that format 3 cannot express, so the
code that predicts with them is kept here. Any change would change their answers.
"""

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
from ._migration import migrate
from ._policy import Policy, Prices
from ._predictors import Augmented, Filled, Masker, Model, Refitted
from ._tariff import Plan, Tariff
from ._tasks import Classification, Regression
from ._values import Code, Encoder, Network, NetworkValues, RegressorValues

_Code, _NetRewardScorer = Code, NetRewardScorer
Run = States = SimpleNamespace  # converted as soon as their owner is loaded
