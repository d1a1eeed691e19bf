"""The wrapper that narrowing puts around a user's column selector."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...storage import Versioned
from .._table import column_names
from ._kept import Kept, is_by_name


@dataclass(frozen=True)
class PresentColumns(Versioned):
    """A column selector that leaves out the names which a subset lacks.

    Where a ``ColumnTransformer`` picks columns with a function of yours, a selector's
    ``estimator_`` holds that function inside one of these.

    Parameters
    ----------
    selector : callable
        From a table to the columns to pick.
    lost : frozenset of str
        The names that were not selected. Any other unknown name is still an error.

    Examples
    --------
    >>> import pandas as pd
    >>> from skfs import PresentColumns
    >>> pick = PresentColumns(lambda X: ["age", "dose"], frozenset({"age"}))
    >>> pick(pd.DataFrame({"dose": [1.0], "weight": [70.0]}))
    ['dose']
    """

    selector: Callable[[Any], Any]
    lost: frozenset[str]

    def __call__(self, X: Any) -> Any:
        key = self.selector(X)
        if not is_by_name(key):
            return key
        absent = self.lost.difference(column_names(X) or ())
        return Kept(None, lost=absent).narrow_key(key, "A column selector's slice")
