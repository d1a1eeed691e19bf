"""A policy beside its simple rivals, on rows that none of them has seen."""

from ._assess import assess_policy
from ._curve import measure_curve
from ._report import PolicyAssessment
