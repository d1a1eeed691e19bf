"""Akaike's and the Bayesian information criterion, from one fit on all rows."""

from ._exact import exact_engine
from ._scorer import (
    all_rows_fold,
    criterion_as_released,
    get_scorer,
    is_criterion,
    refuse_supervised_steps,
)
