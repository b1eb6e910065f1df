"""The part of a model that combines its lists-only classifier with a pretrained network."""

from dataclasses import dataclass

import numpy as np

from birdmiml.decision.fusion import BACKGROUND_LOGIT, FusionWeights, stack_components
from birdmiml.decision.fusion_sites import SiteDetector
from birdmiml.domain.predictions import NO_LABEL
from birdmiml.model.probe import Probe


@dataclass(frozen=True)
class FusionModel:
    """A probe on the embedding, and the weights that combine it with the other scores.

    Attributes:
        label_indices: (species,), each species' label in the network, or `NO_LABEL`.
        ignored_labels: the labels that respond to a species without a label, and must not compete.
        training_weight: the `compute_training_weight` of the training set.
        probe: the regression on the features and the embedding.
        known_site_weights: fitted with each recording held out.
        new_site_weights: fitted with each site held out.
        site_detector: chooses between them; None if the training set has only one site.
    """

    label_indices: np.ndarray
    ignored_labels: np.ndarray
    training_weight: float
    probe: Probe
    known_site_weights: FusionWeights
    new_site_weights: FusionWeights
    site_detector: SiteDetector | None

    @property
    def has_labels(self) -> bool:
        """Whether the network's labels were known in training, so that its logits can be used."""
        return bool((self.label_indices != NO_LABEL).any() or len(self.ignored_labels))

    def combine_scores(
        self,
        logits: np.ndarray,
        local_scores: np.ndarray,
        probe_scores: np.ndarray,
        familiarity: np.ndarray,
    ) -> np.ndarray:
        """Return (syllables, species) probabilities, given that no other species is present.

        Args:
            logits: (syllables, species), from `select_logits`.
            local_scores: (syllables, species), from the lists-only classifier.
            probe_scores: (syllables, species + 1), from `probe`.
            familiarity: (syllables,), the probability that the audio is from a training site.
        """
        components = stack_components(logits, local_scores, probe_scores)
        known_site_scores, new_site_scores = (
            weights.combine_components(components, self.label_indices != NO_LABEL)[:, :-1]
            for weights in (self.known_site_weights, self.new_site_weights)
        )
        return new_site_scores + familiarity[:, None] * (known_site_scores - new_site_scores)


def select_logits(logits: np.ndarray, label_indices: np.ndarray) -> np.ndarray:
    """Return the columns `label_indices` of `logits`, with a neutral value for `NO_LABEL`."""
    return np.where(
        label_indices == NO_LABEL, np.float32(BACKGROUND_LOGIT), logits[:, label_indices]
    )
