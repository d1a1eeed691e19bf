"""What to buy and when to stop: states, rules, the rollout and the fitted agent."""

from ._agent import Agent, Paths, Ranking
from ._buy_rules import (
    BudgetPlan,
    BuyRule,
    FixedOrder,
    Guided,
    LookAhead,
    OneStep,
    PaperReturn,
)
from ._cost_curve import CostCurve, mean_costs
from ._limits import Limits, Plan, check_limits
from ._panel_agent import PanelAgent, trace_panels
from ._panels import Draft, Panels
from ._policy import Policy
from ._prices import SLACK, Options, Prices
from ._q_functions import NetworkQ, QFunction, RegressorQ
from ._rollout import Decision, Step, Stop, rollout
from ._simulator import Predictor, Simulator
from ._states import DONE, GIVEN, States, purchase_order
from ._stop_rules import (
    BestRate,
    Doubt,
    ExpectedGain,
    SameSpend,
    Situation,
    StopRule,
    Uncertainty,
)
from ._trace import Trace, Walk, trace, walk

__all__ = [
    "DONE",
    "GIVEN",
    "SLACK",
    "Agent",
    "BestRate",
    "BudgetPlan",
    "BuyRule",
    "CostCurve",
    "Decision",
    "Doubt",
    "Draft",
    "ExpectedGain",
    "FixedOrder",
    "Guided",
    "Limits",
    "LookAhead",
    "NetworkQ",
    "OneStep",
    "Options",
    "PanelAgent",
    "Panels",
    "PaperReturn",
    "Paths",
    "Plan",
    "Policy",
    "Predictor",
    "Prices",
    "QFunction",
    "Ranking",
    "RegressorQ",
    "SameSpend",
    "Simulator",
    "Situation",
    "States",
    "Step",
    "Stop",
    "StopRule",
    "Trace",
    "Uncertainty",
    "Walk",
    "check_limits",
    "mean_costs",
    "purchase_order",
    "rollout",
    "trace",
    "trace_panels",
    "walk",
]
