"""Features must not change unless `FEATURE_VERSION` does, or cached results would be stale.

After a deliberate change, set a new version and regenerate the reference file with
`python -m tests.extraction.test_reference_features`.
"""

from pathlib import Path

import numpy as np
import pytest

from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.storage.front_end_fields import decode_front_end
from birdmiml.storage.keys import FEATURE_VERSION

AUDIO_PATH = Path(__file__).parents[2] / "recordings" / "marsh" / "MARSH_20250512_050000.flac"
FRONT_ENDS = {
    "reference_features.npz": decode_front_end({}),
    "reference_default_features.npz": FrontEndConfig(),
}


def compute_reference_arrays(name):
    syllables = analyse_audio(AUDIO_PATH, FRONT_ENDS[name]).syllables
    boxes = [syllables.start_s, syllables.end_s, syllables.low_hz, syllables.high_hz]
    return {"boxes": np.column_stack(boxes), "features": syllables.features}


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_features_match_reference_of_feature_version(name):
    actual = compute_reference_arrays(name)
    with np.load(Path(__file__).with_name(name)) as expected:
        assert expected["version"].item() == FEATURE_VERSION, "regenerate the reference file"
        assert actual["boxes"] == pytest.approx(expected["boxes"])
        # Rounding differs between CPUs and can move a pixel across a threshold, which affects
        # single syllables. A code change affects a column in most rows.
        errors = abs(actual["features"] - expected["features"])
        relative_errors = errors / (abs(expected["features"]) + 1e-2)
    assert np.median(relative_errors, axis=0).max() < 1e-3


if __name__ == "__main__":
    for name in FRONT_ENDS:
        arrays = compute_reference_arrays(name)
        np.savez_compressed(Path(__file__).with_name(name), version=FEATURE_VERSION, **arrays)
