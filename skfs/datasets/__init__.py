"""Generated problems whose right answer is known, and groups of pixels."""

from skfs.datasets._cubes import make_context_cube, make_cube
from skfs.datasets._logic import make_corral, make_monks, make_parity
from skfs.datasets._patches import image_patches

__all__ = [
    "image_patches",
    "make_context_cube",
    "make_corral",
    "make_cube",
    "make_monks",
    "make_parity",
]
