"""Paths: orders in which to take the groups, found without fitting the estimator much.

A search that goes one best step at a time fits the noise of few rows, misses features
that help only together, and spends a budget on the first dear feature that gains most.
Other paths make up for that. Their ends are the finalists of the race and of named
searches, and ``search="auto"`` chooses among them on held-out rows.
"""

from ._linear import linear_paths
from ._path import PRICE_POWERS, Path, growing, pricings, steps, take
from ._stand_in import stand_in_paths
