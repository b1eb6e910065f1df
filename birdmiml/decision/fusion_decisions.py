"""The decision rules for fused scores, which are probabilities before any further calibration."""

import numpy as np

from birdmiml.decision.decision_model import DecisionModel
from birdmiml.decision.presence import PresenceDetector

# The log odds by which the best syllable must exceed 0.5, unless the lists vouch for the site.
_PRESENCE_MARGIN = 0.85


def build_decision_model(species: tuple[str, ...], min_band_hz: np.ndarray) -> DecisionModel:
    """Return the rules for `species`. In one window, presence needs a syllable score of 0.7."""
    return DecisionModel(
        species, min_band_hz, PresenceDetector(1.0, -_PRESENCE_MARGIN), score_threshold=0.2
    )


def cancel_presence_margin(evidence: np.ndarray, site_weight: float) -> np.ndarray:
    """Raise the odds of `evidence` so as to cancel the fraction `site_weight` of the margin."""
    weights = evidence * np.exp(np.float32(site_weight * _PRESENCE_MARGIN))
    return weights / (weights + 1 - evidence)
