"""Engines that replace refitting with algebra."""

from ._chunks import checked_by, checkpoint, cut
from ._engine import ExactEngine, adding
from ._protocol import Changes, Declined, Mismatch, no_answer
from .pipelines._transformers import is_column_wise
