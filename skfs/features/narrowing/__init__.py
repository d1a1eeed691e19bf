"""Rewriting settings and fit arguments that point at columns, for other columns.

``_walk.py`` follows the columns through an estimator. Each library has a file that
says which of its settings point at columns, and how they are spelled.
"""

from ._estimator import (
    category_columns,
    narrow_estimator,
    widen_estimator,
)
from ._fit_params import (
    holds_columns,
    holds_tables,
    is_per_row,
    map_tables,
    narrow_fit_params,
)
from ._kept import NarrowingError, cannot_narrow, column_positions, is_by_name
from ._present import PresentColumns
from ._walk import column_settings, needs_narrowing
