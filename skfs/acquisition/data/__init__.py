"""The rows, their encoding and folds, and the task that says what a loss is."""

from ...features import Requirements, read_column, resolve_requirements
from ._cells import Cells
from ._cuts import find_cuts
from ._encoding import Encoder, Inputs, fit_encoder
from ._fit_params import read_fit_params, with_tables
from ._folds import Folds, draw_folds, warn_if_groups_are_split, without_unseen_levels
from ._stakes import classification_task, refuse_missing_labels
from ._task import Classification, Regression, Task, gain
from ._training_set import (
    MAX_FOR_SALE,
    TrainingSet,
    available_groups,
    draw_rows,
    opening_groups,
)
from ._unmeasured import impute_unmeasured
