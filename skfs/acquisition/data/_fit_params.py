"""Arguments for the estimator's ``fit``, such as a booster's validation rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from ...features import (
    check_table,
    holds_columns,
    holds_tables,
    is_per_row,
    map_tables,
    pipeline_steps,
)
from ._cells import Cells


def read_fit_params(owner: Any, given: dict[str, Any], cells: Cells) -> dict[str, Any]:
    """Key the arguments for the final step, and read their tables as cells."""

    def read(table: Any) -> Cells:
        return cells.like(check_table(owner, table, reset=False))

    params, last = {}, pipeline_steps(owner.estimator)[-1][0]
    for key, value in given.items():
        prefix, _, name = key.rpartition("__")
        if isinstance(owner.estimator, FrozenEstimator):
            reason = "a frozen estimator is not fitted. Leave it out."
        elif prefix and f"{prefix}__" != last:
            reason = (
                "only the last step takes arguments. Make it a setting of its step."
            )
        elif holds_columns(name) and not holds_tables(name):
            reason = "the columns vary from fit to fit. Make it a setting of the model."
        elif is_per_row(name) and getattr(value, "shape", ())[:1] == (
            len(cells.values),
        ):
            reason = (
                "rows are drawn anew for each fit. Of these, give sample_weight only."
            )
        else:
            params[name] = map_tables(name, value, read)
            continue
        raise ValueError(f"fit cannot pass on the argument {key!r}: {reason}")
    return params


def with_tables(
    params: dict[str, Any], show: Callable[[Cells, np.ndarray], Any]
) -> dict[str, Any]:
    """Give the arguments with each table as ``show`` makes it, from cells and rows."""

    def table(cells: Cells) -> Any:
        return show(cells, np.arange(len(cells.values)))

    return {name: map_tables(name, value, table) for name, value in params.items()}
