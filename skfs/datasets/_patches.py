"""Pixels of flattened images, grouped into patches."""

from collections.abc import Sequence

import numpy as np

from skfs._checks import is_integer, reject


def image_patches(
    image_shape: Sequence[int], patch_shape: int | Sequence[int]
) -> list[list[int]]:
    """Tile an image with patches, and list each patch's columns for ``feature_groups``.

    Parameters
    ----------
    image_shape : (height, width) or (height, width, channels)
        The shape of one image before ``images.reshape(len(images), -1)``.
    patch_shape : int or (height, width)
        The size of a patch, which takes all channels of its pixels. Patches at the
        bottom and right edges are smaller where the size does not divide the image.

    Returns
    -------
    list of list of int
        Column positions. The patches, and the pixels in each, are in reading order.

    Examples
    --------
    >>> from skfs.datasets import image_patches
    >>> image_patches((2, 4), 2)
    [[0, 1, 4, 5], [2, 3, 6, 7]]
    >>> len(image_patches((28, 28), 7))
    16
    """
    if not _is_shape(image_shape, lengths=(2, 3)):
        expected = "(height, width) or (height, width, channels), in positive ints"
        raise reject("image_shape", image_shape, expected)
    sides = np.repeat(patch_shape, 2) if is_integer(patch_shape) else patch_shape
    if not _is_shape(sides, lengths=(2,)):
        raise reject("patch_shape", patch_shape, "a positive int or a pair of them")
    height, width = np.asarray(sides)
    columns = np.arange(np.prod(image_shape)).reshape(image_shape)
    return [
        columns[top : top + height, left : left + width].ravel().tolist()
        for top in range(0, image_shape[0], height)
        for left in range(0, image_shape[1], width)
    ]


def _is_shape(value: object, lengths: tuple[int, ...]) -> bool:
    sides = np.asarray(value, dtype=object)
    return (
        sides.ndim == 1
        and len(sides) in lengths
        and all(is_integer(side) and side > 0 for side in sides)
    )
