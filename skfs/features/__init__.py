"""Names, groups and costs resolved to positions; checking and cutting tables."""

from ._cheapest import cheapest_completion, cheapest_with_prerequisites
from ._clone import clone, with_attributes
from ._columns import (
    as_floats,
    column_dtypes,
    declared_levels,
    is_missing,
    missing_mask,
    nearest_dtype,
    number_columns,
    read_column,
    read_floats,
)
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
from ._layout import FeatureLayout, Label, within_budget
from ._requirements import Requirements, resolve_requirements
from ._resolve import reprice_layout, resolve_groups, resolve_layout
from ._table import (
    check_table,
    column_labels,
    column_names,
    is_frame,
    is_pandas,
    take_columns,
    take_rows,
)
from ._target import refuse_too_many_classes, survival_events
from ._unusable import (
    refuse_non_finite,
    refuse_precomputed,
    refuse_unusable,
)
from ._weights import check_weights, weight_fit_params
from .narrowing import (
    NarrowingError,
    PresentColumns,
    cannot_narrow,
    category_columns,
    column_positions,
    column_settings,
    holds_columns,
    holds_tables,
    is_by_name,
    is_per_row,
    map_tables,
    narrow_estimator,
    narrow_fit_params,
    needs_narrowing,
    widen_estimator,
)
