"""What prediction needs, and no more: the rule, the stop, the rollout and the agent."""

from ._agent import Agent, Expected, Ranking
from ._cost_curve import CostCurve, mean_costs
from ._limits import KINDS, Limits, Plan, check_limits
from ._panels import Draft, Panels
from ._policy import Policy
from ._prices import SLACK, Options, Prices
from ._q_functions import NetworkQ, QFunction, RegressorQ
from ._rollout import Decision, Stop, rollout
from ._rule import (
    FIXED_ORDER,
    GUIDED,
    LOOK_AHEAD,
    ONE_STEP,
    PAPER_RETURN,
    USE_BUDGET,
    Rule,
)
from ._simulator import Predictor, Simulator
from ._states import DONE, GIVEN, States, purchase_order
from ._stopping import Situation, Stopping
from ._strategy import Paths, Strategy
from ._trace import Trace, Walk, is_answered, trace, walk
