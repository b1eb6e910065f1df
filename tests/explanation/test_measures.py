import numpy as np
import pytest

from birdmiml.audio.syllables import OUTLINE_CELLS, Syllables
from birdmiml.explanation.measures import compute_measures


def test_compute_measures_of_linear_upsweep_matches_analytic_values():
    outlines = np.packbits(np.tile(np.eye(OUTLINE_CELLS, dtype=bool).ravel(), (3, 1)), axis=1)
    boxes = np.array([[1, 1.15, 1.4], [1.1, 1.2, 1.5], [2000, 8000, 3000], [5200, 9000, 4000]])
    actual = compute_measures(Syllables(*boxes, outlines, np.empty((3, 0))))[0]
    syllable_measures = [2000, 5200, 3600, 2400, 4800, 2400, 3200, 100, 100]
    phrase_measures = [300, 100, 200, 2500]
    assert actual == pytest.approx(syllable_measures + phrase_measures, abs=1)
