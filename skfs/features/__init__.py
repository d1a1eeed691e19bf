"""Names, groups and costs resolved to positions; checking and cutting tables."""

from ._kept import column_positions, is_by_name
from ._layout import FeatureLayout, Label, SharedCost, within_budget
from ._narrow import narrow_estimator, needs_narrowing
from ._resolve import resolve_groups, resolve_layout
from ._table import check_table, column_names, is_frame, take_columns, take_rows
from ._unusable import number_columns, refuse_non_finite, refuse_unusable
from ._weights import check_weights, weight_fit_params

__all__ = [
    "FeatureLayout",
    "Label",
    "SharedCost",
    "check_table",
    "check_weights",
    "column_names",
    "column_positions",
    "is_by_name",
    "is_frame",
    "narrow_estimator",
    "needs_narrowing",
    "number_columns",
    "refuse_non_finite",
    "refuse_unusable",
    "resolve_groups",
    "resolve_layout",
    "take_columns",
    "take_rows",
    "weight_fit_params",
    "within_budget",
]
