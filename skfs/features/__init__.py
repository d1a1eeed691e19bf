"""Names, groups and costs resolved to positions; checking and cutting tables."""

from ._clone import clone
from ._estimators import (
    comes_from,
    family,
    final_estimator,
    is_a,
    is_flexible,
    is_pipeline,
    is_quick,
    is_sampler,
    is_stock,
    nested_estimators,
    pipeline_steps,
    sklearn_name,
    split_pipeline,
    takes_nan,
)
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
    "clone",
    "column_names",
    "column_positions",
    "comes_from",
    "family",
    "final_estimator",
    "is_a",
    "is_by_name",
    "is_flexible",
    "is_frame",
    "is_pipeline",
    "is_quick",
    "is_sampler",
    "is_stock",
    "narrow_estimator",
    "needs_narrowing",
    "nested_estimators",
    "number_columns",
    "pipeline_steps",
    "refuse_non_finite",
    "refuse_unusable",
    "resolve_groups",
    "resolve_layout",
    "sklearn_name",
    "split_pipeline",
    "take_columns",
    "take_rows",
    "takes_nan",
    "weight_fit_params",
    "within_budget",
]
