"""Kernel ridge regression on a syllable's features, its context and its network embedding."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.miml.bags import Bags
from birdmiml.miml.context import ContextKernel, compute_context_means
from birdmiml.miml.embedding import Embedding, fit_embedding
from birdmiml.miml.ridge import KernelRidge
from birdmiml.model.fold_index import NO_FOLD

_CONTEXT_KERNEL = ContextKernel(distance_scale=1.0, time_scale_s=3.0, self_weight=1.0)
_REPEAT_KERNEL = ContextKernel(distance_scale=0.25, time_scale_s=4.0, self_weight=0.1)
_CONTEXT_AXES, _NETWORK_AXES = 48, 256
_FEATURE_WEIGHT, _CONTEXT_WEIGHT, _NETWORK_WEIGHT = 0.65, 0.4, 0.6


class EncodedSyllables(NamedTuple):
    """The regression's `points`, and the `feature_points` that identify a syllable's repeats."""

    points: np.ndarray
    feature_points: np.ndarray
    bags: Bags

    def smooth_scores(self, scores: np.ndarray) -> np.ndarray:
        """Average each syllable's `scores` with those of its repeats in the same bag."""
        return compute_context_means(scores, self.feature_points, self.bags, _REPEAT_KERNEL)


@dataclass(frozen=True)
class SyllableEncoder:
    """Maps feature rows to points. Without a `network_embedding`, it ignores those columns."""

    feature_embedding: Embedding
    network_embedding: Embedding | None

    @classmethod
    def from_features(cls, features: np.ndarray) -> Self:
        """Fit the encoder, including any columns after the first `N_FEATURES`."""
        network_embedding = None
        if features.shape[1] > N_FEATURES:
            network_embedding = fit_embedding(features[:, N_FEATURES:], _NETWORK_AXES, whitening=0)
        return cls(fit_embedding(features[:, :N_FEATURES]), network_embedding)

    def encode_bags(self, bags: Bags) -> EncodedSyllables:
        """Encode the instances of `bags`."""
        points = self.feature_embedding.embed_features(bags.features[:, :N_FEATURES])
        context = compute_context_means(points[:, :_CONTEXT_AXES], points, bags, _CONTEXT_KERNEL)
        blocks = [_FEATURE_WEIGHT * points, _CONTEXT_WEIGHT * context]
        if self.network_embedding is None:
            return EncodedSyllables(np.hstack(blocks) * np.float32(2**0.5), points, bags)
        network_points = self.network_embedding.embed_features(bags.features[:, N_FEATURES:])
        return EncodedSyllables(
            np.hstack([*blocks, _NETWORK_WEIGHT * network_points]), points, bags
        )


@dataclass(frozen=True)
class Probe:
    """A fitted regression.

    Attributes:
        encoder: maps syllables to the input of `ridge`.
        ridge: scores each class, with background last.
        held_out_scores: (training syllables, classes), from fits without the syllable's fold.
        fold_ridges: those fits by fold, if sampling dropped some of the training syllables.
    """

    encoder: SyllableEncoder
    ridge: KernelRidge
    held_out_scores: np.ndarray
    fold_ridges: dict[int, KernelRidge] = field(default_factory=dict)

    def score_bags(
        self, bags: Bags, training_rows: np.ndarray, folds: np.ndarray | None = None
    ) -> np.ndarray:
        """Return (instances, classes) scores; held-out ones where `training_rows` is not -1.

        So are the scores of the instances whose value in `folds` is a key of `fold_ridges`.
        """
        scores, training_mask = self.held_out_scores[training_rows], training_rows >= 0
        if not training_mask.all():
            encoded = self.encoder.encode_bags(bags)
            folds = np.full(len(scores), NO_FOLD) if folds is None else folds
            for fold in np.unique(folds):
                ridge = self.fold_ridges.get(fold, self.ridge)
                new_scores = encoded.smooth_scores(ridge.score_points(encoded.points)[0])
                row_mask = ~training_mask & (folds == fold)
                scores[row_mask] = new_scores[row_mask]
        return scores
