"""Self-training: adapting a network's scores to the sounds of one survey, without labels.

The network hears three seconds at once, so it gives simultaneous birds the same scores. A
regression from each syllable's own features to the confident scores elsewhere separates them.
"""

from dataclasses import dataclass

import numpy as np

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.audio.syllables import Syllables
from birdmiml.model.classifier import build_bags
from birdmiml.model.probe import Probe
from birdmiml.model.syllable_index import TrainingSyllableIndex


@dataclass(frozen=True)
class SurveyAdapter:
    """A probe that was fitted to the scores of a sample of a survey.

    Attributes:
        species_indices: the species of each of the probe's classes, except background.
        probe: the regression, on the features without the embedding.
        syllable_index: finds the syllables of the sample, which get held-out scores.
        site_log_odds: the prior log odds that a window of the survey is from a training site.
    """

    species_indices: np.ndarray
    probe: Probe
    syllable_index: TrainingSyllableIndex
    site_log_odds: float

    def predict_support(self, syllables: Syllables, species_indices: np.ndarray) -> np.ndarray:
        """Return the (syllables, species) scores of `species_indices`; 0 for any that it lacks."""
        bags = build_bags(syllables, np.diff(syllables.window_indices) > 0, N_FEATURES)
        scores = self.probe.score_bags(bags, self.syllable_index.find_rows(syllables))
        support = np.zeros((len(syllables), len(species_indices)), np.float32)
        _, columns, classes = np.intersect1d(
            species_indices, self.species_indices, return_indices=True
        )
        support[:, columns] = scores[:, classes].clip(0)
        return support
