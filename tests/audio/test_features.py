"""The 38 published features, on shapes with closed-form values."""

import numpy as np
import pytest

from birdmiml.audio.features import compute_published_features
from birdmiml.audio.regions import group_runs

N_BINS = 101


def compute_features(image, mask, blurred=None):
    """Return the features of `mask`, which has one run per frame, in `image` (frames, bins)."""
    runs = [
        (t, *np.flatnonzero(row)[[0, -1]] + (0, 1), 0) for t, row in enumerate(mask) if row.any()
    ]
    power = image.astype(np.float32) ** 4
    levels = np.ones((len(runs), 2), np.float32)
    regions = group_runs(np.array(runs, np.int32), levels, np.zeros(len(runs), int))
    blurred = (image if blurred is None else blurred).astype(np.float32)
    return compute_published_features(power, blurred, regions)[0]


def make_rectangle_mask():
    mask = np.zeros((20, N_BINS), bool)
    mask[5:10, 40:43] = True
    return mask


def test_published_features_of_uniform_rectangle_match_formulas():
    features = compute_features(np.full((20, N_BINS), 2.0), make_rectangle_mask())
    assert features[0:2] == pytest.approx([1 - 1 / 3, 1 - 1 / 5])
    assert features[2:4] == pytest.approx([0.41, 0.5])
    assert features[4:6] == pytest.approx([2 / 3 * 0.01**2, (2 * 0.5**2 + 2 * 0.25**2) / 5])
    assert features[6:8] == pytest.approx([0, 0], abs=1e-9)
    assert features[8:10] == pytest.approx([2 / 3 * 0.01**4, (2 * 0.5**4 + 2 * 0.25**4) / 5])
    assert features[12:14] == pytest.approx([2, 0], abs=1e-6)
    assert features[14:18].tolist() == [40, 42, 2, 4]
    assert features[18:22] == pytest.approx([15, 12, 12**2 / 15, 15 / 8])
    assert not features[22:].any()


def test_published_features_of_two_unequal_pixels_match_formulas():
    image, mask = np.ones((4, N_BINS)), np.zeros((4, N_BINS), bool)
    mask[1, 10] = mask[2, 30] = True
    image[2, 30] = 3
    features = compute_features(image, mask)
    assert features[0:4] == pytest.approx([0.375, 0.375, 0.25, 0.75])
    assert features[4:6] == pytest.approx([0.2**2 * 3 / 16, 3 / 16])
    assert features[6:8] == pytest.approx([-(0.2**3) * 3 / 32, -3 / 32])
    assert features[10:14] == pytest.approx([0.3, 1, 2, 1])


@pytest.mark.parametrize("direction", range(16))
def test_gradient_histogram_of_plane_is_one_hot_in_its_direction(direction):
    frames, bins = np.mgrid[:20, :N_BINS]
    angle = 2 * np.pi * direction / 16
    plane = frames * np.cos(angle) + bins * np.sin(angle)
    histogram = compute_features(np.ones(plane.shape), make_rectangle_mask(), plane)[22:]
    assert histogram.tolist() == np.eye(16)[direction].tolist()
