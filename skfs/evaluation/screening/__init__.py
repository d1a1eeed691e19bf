"""Screening: a quick stand-in model shortlists candidates for the real one."""

from ._columns import is_text, number_levels, read_blocks
from ._importances import Importances, shuffled_copies
from ._linear import LinearStandIn
from ._objective import is_linear
from ._screen import Screen, screens
from ._splits import few_splits
from ._target import can_learn, can_stand_in, class_codes, encode_target, sample_rows
