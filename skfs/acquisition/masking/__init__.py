"""How models meet partial rows: fill, augment, refit, and the planning networks."""

from ._augment import Augment
from ._base import Masking, choose_masking
from ._fill import Fill
from ._masks import Masks, Visited
from ._models import Setup, has_memory, seeded_clone
from ._networks import Networks
from ._predictors import Predictors, Prior, blend, calibrate, gather
from ._refit import Refit
from ._streaming import is_streamed

MASKINGS: dict[str, type[Masking]] = {"augment": Augment, "fill": Fill, "refit": Refit}
