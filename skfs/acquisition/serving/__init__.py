"""Using a fitted policy: on a table, lazily through a function, or row by row."""

from ._episode import Episode
from ._methods import ServingMixin
from ._results import Acquisition, FetchError
from ._run import Run
from ._table import acquire_from_table, answer_from_table
