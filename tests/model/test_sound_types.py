import numpy as np
import pytest

from birdmiml.model.sound_types import CONTRAST_COLUMN, fit_sound_types


def test_fit_sound_types_separates_distinct_sources_deterministically():
    rng = np.random.default_rng(0)
    source_labels = rng.integers(5, size=400)
    feature_scales = 10.0 ** rng.integers(-3, 4, 50)
    features = (
        3 * rng.normal(size=(5, 50))[source_labels] + rng.normal(size=(400, 50))
    ) * feature_scales
    features[:, CONTRAST_COLUMN] = rng.uniform(1, 2, 400)
    types, typicality = fit_sound_types(features).assign_types(features)
    assert all(len(set(source_labels[types == sound_type])) == 1 for sound_type in set(types))
    assert np.corrcoef(typicality, features[:, CONTRAST_COLUMN])[0, 1] > 0.5
    assert np.array_equal(types, fit_sound_types(features).assign_types(features)[0])


@pytest.mark.parametrize("n_syllables", [0, 1, 2, 30])
def test_fit_sound_types_returns_one_type_for_identical_rows(n_syllables):
    features = np.ones((n_syllables, 40), np.float32)
    assert fit_sound_types(features).assign_types(features)[0].tolist() == [0] * n_syllables
