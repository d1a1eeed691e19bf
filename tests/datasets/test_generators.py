from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skfs.datasets import (
    image_patches,
    make_context_cube,
    make_corral,
    make_cube,
    make_monks,
    make_parity,
)

PUBLISHED = Path(__file__).parents[3] / "shared" / "data" / "synthetic"
GENERATORS = [make_monks, make_corral, make_parity, make_cube, make_context_cube]


@pytest.mark.parametrize("make", GENERATORS)
def test_the_seed_decides_the_sample(make):
    X, y = make(50, random_state=0)
    assert len(X) == len(y) == 50
    assert_array_equal(make(50, random_state=0)[0], X)
    assert_array_equal(make(50, random_state=0)[1], y)
    assert not np.array_equal(make(50, random_state=1)[0], X)


@pytest.mark.parametrize(("problem", "positives"), [(1, 216), (2, 142), (3, 228)])
def test_monks_lists_the_input_space(problem, positives):
    X, y = make_monks(problem=problem)
    assert len(np.unique(X, axis=0)) == 432
    assert y.sum() == positives


@pytest.mark.skipif(not PUBLISHED.exists(), reason="needs the published test sets")
@pytest.mark.parametrize("problem", [1, 2, 3])
def test_monks_is_the_published_test_set(problem):
    rows = np.loadtxt(PUBLISHED / f"monk{problem}-test.csv", delimiter=",", skiprows=1)
    assert_array_equal(np.column_stack(make_monks(problem=problem)), rows)


@pytest.mark.parametrize("make", [make_monks, make_parity])
def test_noise_flips_that_share_of_labels(make):
    clean = make(5000, random_state=0)[1]
    noisy = make(5000, noise=0.1, random_state=0)[1]
    assert (clean != noisy).mean() == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("n_samples", [None, 5000])
def test_corral_has_a_decoy(n_samples):
    X, y = make_corral(n_samples, random_state=0)
    assert_array_equal(y, X[:, :2].all(axis=1) | X[:, 2:4].all(axis=1))
    assert_allclose((y == X.T)[4:].mean(axis=1), [0.5, 0.75], atol=0.02)


def test_parity_needs_every_informative_bit():
    X, y = make_parity(n_features=5)
    assert_array_equal(y, X[:, 0] ^ X[:, 1] ^ X[:, 2])


def test_cube_marks_the_class_in_three_columns():
    X, y = make_cube(8000, random_state=0)
    assert_allclose(X[y == 6].mean(axis=0)[5:10], [0.5, 0, 1, 1, 0.5], atol=0.03)
    assert_allclose(X[y == 6].std(axis=0)[5:10], [0.3, 0.1, 0.1, 0.1, 0.3], atol=0.03)


def test_context_names_the_block_that_holds_the_cube():
    X, y = make_context_cube(
        200, sigma=0, background_sigma=0, context_sigma=0, random_state=0
    )
    for row, label in zip(X, y, strict=True):
        first = 5 + 10 * row[:5].argmax() + label
        assert_array_equal(np.flatnonzero(row[5:] != 0.5) + 5, first + np.arange(3))
        assert row[first : first + 3] @ [1, 2, 4] == label


def test_patches_take_all_channels_and_cover_ragged_edges():
    image = np.arange(5 * 7 * 3).reshape(5, 7, 3)
    patches = image_patches(image.shape, (2, 3))
    assert [len(patch) // 3 for patch in patches] == [6, 6, 2, 6, 6, 2, 3, 3, 1]
    assert patches[4] == image[2:4, 3:6].ravel().tolist()
    assert sorted(np.concatenate(patches)) == list(range(image.size))


@pytest.mark.parametrize(
    ("make", "arguments", "named"),
    [
        (make_monks, {"problem": 4}, "problem"),
        (make_monks, {"noise": 2}, "noise"),
        (make_corral, {"n_samples": 0}, "n_samples"),
        (make_parity, {"n_informative": 11}, "n_informative"),
        (make_parity, {"n_features": 60}, "Pass n_samples"),
        (make_cube, {"n_features": 9}, "n_features"),
        (make_context_cube, {"sigma": -1}, "sigma"),
        (image_patches, {"image_shape": 784, "patch_shape": 7}, "image_shape"),
        (image_patches, {"image_shape": (8, 8), "patch_shape": 0}, "patch_shape"),
        (image_patches, {"image_shape": (8, 8), "patch_shape": 1.5}, "patch_shape"),
    ],
)
def test_bad_arguments_are_named(make, arguments, named):
    with pytest.raises(ValueError, match=named):
        make(**arguments)
