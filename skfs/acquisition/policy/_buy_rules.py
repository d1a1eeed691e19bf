"""Rules that rank the actions, given their Q-values and prices."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from ..._persistence import record
from ._prices import SLACK, Options

if TYPE_CHECKING:
    from ._policy import Policy


class BuyRule(Protocol):
    #: What ``policy_`` calls it.
    name: ClassVar[str]
    #: Whether it reads Q at all, and whether beyond the next purchase's own gain.
    learned: ClassVar[bool]
    looks_ahead: ClassVar[bool]

    def rank(self, q: np.ndarray, options: Options, policy: "Policy") -> np.ndarray:
        """Score each row's actions; the best that is allowed is bought."""


@record("acquisition.FixedOrder")
@dataclass(frozen=True)
class FixedOrder:
    """The same order for every row."""

    name: ClassVar[str] = "fixed_order"
    learned: ClassVar[bool] = False
    looks_ahead: ClassVar[bool] = False

    def rank(self, q: np.ndarray, options: Options, policy: "Policy") -> np.ndarray:
        return -policy.ranks[None].astype(np.float32)


@record("acquisition.OneStep")
@dataclass(frozen=True)
class OneStep:
    """``Q[0, a] / cost[a]``: the next purchase's gain for its cost."""

    name: ClassVar[str] = "one_step"
    learned: ClassVar[bool] = True
    looks_ahead: ClassVar[bool] = False

    def rank(self, q: np.ndarray, options: Options, policy: "Policy") -> np.ndarray:
        return q[:, 0] / options.divisors


@record("acquisition.Guided")
@dataclass(frozen=True)
class Guided:
    """``Q[0, a] / cost[a] / sqrt(place[a])``, with places in the fixed order's rest.

    Noise in Q then cannot promote a feature from far down the order.
    """

    name: ClassVar[str] = "one_step"
    learned: ClassVar[bool] = True
    looks_ahead: ClassVar[bool] = False

    def rank(self, q: np.ndarray, options: Options, policy: "Policy") -> np.ndarray:
        in_order = options.allowed[:, np.argsort(policy.ranks)]
        places = np.cumsum(in_order, axis=1, dtype=np.float32)[:, policy.ranks]
        return q[:, 0] / options.divisors / np.sqrt(np.maximum(places, 1))


@record("acquisition.LookAhead")
@dataclass(frozen=True)
class LookAhead:
    """``max_k Q[k, a] / (cost[a] + allowances[k])``: the best rate of any plan."""

    name: ClassVar[str] = "multi_step"
    learned: ClassVar[bool] = True
    looks_ahead: ClassVar[bool] = True

    def rank(self, q: np.ndarray, options: Options, policy: "Policy") -> np.ndarray:
        allowances = policy.prices.allowances.astype(np.float32)
        rates = q / (options.divisors[:, None] + allowances[:, None])
        return _best_affordable(rates, options, allowances)


@record("acquisition.BudgetPlan")
@dataclass(frozen=True)
class BudgetPlan:
    """``max_k Q[k, a] + Q[0, a] / 2``: the whole gain that the budget left can buy.

    The second term settles near ties between orders of the same purchases.
    """

    name: ClassVar[str] = "multi_step"
    learned: ClassVar[bool] = True
    looks_ahead: ClassVar[bool] = True

    def rank(self, q: np.ndarray, options: Options, policy: "Policy") -> np.ndarray:
        return _best_affordable(q, options, policy.prices.allowances) + q[:, 0] / 2


@record("acquisition.PaperReturn")
@dataclass(frozen=True)
class PaperReturn:
    """``Q[0, a] - cost[a]``: the 2011 paper's return, up to the first right answer."""

    name: ClassVar[str] = "multi_step"
    learned: ClassVar[bool] = True
    looks_ahead: ClassVar[bool] = False

    def rank(self, q: np.ndarray, options: Options, policy: "Policy") -> np.ndarray:
        return q[:, 0] - options.costs


def _best_affordable(
    values: np.ndarray, options: Options, allowances: np.ndarray
) -> np.ndarray:
    """Give each action's best value over the allowances that the budget leaves."""
    best, limited = values[:, 0].copy(), np.isfinite(options.left).any()
    for level in range(1, len(allowances)):
        room = options.left[:, None] - allowances[level] + SLACK
        fits = options.costs <= room if limited else True
        np.maximum(best, values[:, level], out=best, where=fits)
    return best
