"""From subsets to scores: folds, the archive, and the refit and exact engines."""

from ._archive import EMPTY_ROW, ESTIMATE, HIGH, LOW, Archive
from ._backend import Backend
from ._evaluator import Evaluator
from ._limits import SearchLimits, SearchStopped
from ._losses import row_metric
from ._prerequisites import Prerequisites
from ._problem import Problem
from ._samples import Samples
from ._subset import (
    Subset,
    from_bits,
    key_of,
    outside,
    pack,
    unpack,
    with_each,
    without_each,
)
from .cache._fingerprint import ignoring_own_changes
from .cache._store import ScoreStore, memory_folder
from .exact import Declined, ExactEngine, Mismatch
from .refit._engine import RefitEngine, fit_and_score, split_params
from .splits._default import DefaultFolds
from .splits._folds import (
    Folds,
    default_folds,
    draw_folds,
    is_fold_count,
    outer_splitter,
)
from .splits._left_out import LeftOutBackend, leaving_out_is_cheap, left_out_folds
