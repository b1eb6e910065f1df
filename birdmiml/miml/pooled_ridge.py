"""A predictor for bags in which instances repeat: kernel ridge regression on pooled repeats.

One instance is a noisy sample of its source. The mean of its repeats varies far less between
sources of the same class, so the regression relies on that mean.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from birdmiml.miml.bags import Bags, InstanceScores
from birdmiml.miml.context import ContextKernel, compute_context_means
from birdmiml.miml.embedding import Embedding
from birdmiml.miml.posterior import compute_softmax
from birdmiml.miml.ridge import KernelRidge

_REPEAT_KERNEL = ContextKernel(distance_scale=0.3, time_scale_s=4.0, self_weight=0.02)
# The inputs' scale sets the width of the ridge's kernel. A wide one extrapolates better.
_MEAN_WEIGHT, _POINT_WEIGHT = 0.95, 0.3
# A logit is linear in a score, plus a logarithmic term that separates the scores near 0.
_LINEAR_WEIGHT, _LOG_WEIGHT, _LOG_SCALE, _BACKGROUND_LOGIT = 3, 4, 20, 1.6


class PooledBags(NamedTuple):
    """`bags`, their embedded `points`, and the ridge's `inputs`: mostly their repeat means."""

    bags: Bags
    points: np.ndarray
    inputs: np.ndarray

    @classmethod
    def from_bags(cls, bags: Bags, embedding: Embedding) -> Self:
        """Embed and pool the instances of `bags`."""
        points = embedding.embed_features(bags.features)
        means = compute_context_means(points, points, bags, _REPEAT_KERNEL)
        return cls(bags, points, _MEAN_WEIGHT * means + _POINT_WEIGHT * points)

    def pool_scores(self, ridge_scores: np.ndarray) -> np.ndarray:
        """Average each instance's `ridge_scores` with those of its repeats."""
        return compute_context_means(ridge_scores, self.points, self.bags, _REPEAT_KERNEL)

    def build_scores(self, ridge_scores: np.ndarray, similarities: np.ndarray) -> InstanceScores:
        """Convert (instances, classes + background) `ridge_scores` to the scores of the classes."""
        scores = self.pool_scores(ridge_scores)
        logits = _LINEAR_WEIGHT * scores + _LOG_WEIGHT * np.log1p(_LOG_SCALE * scores.clip(0))
        # Unfamiliar instances of any class resemble background, so its score is a separate signal.
        logits[:, -1] = _BACKGROUND_LOGIT
        return InstanceScores(
            compute_softmax(logits)[:, :-1],
            scores[:, :-1],
            scores[:, -1],
            np.log(similarities + 1e-4),
        )


@dataclass(frozen=True)
class PooledRidge:
    """A fitted predictor.

    Attributes:
        embedding: Embeds the instance features.
        ridge: Scores every class, and then background.
        n_references: The number of leading landmarks to measure similarity to; None for all.
    """

    embedding: Embedding
    ridge: KernelRidge
    n_references: int | None

    def score_instances(self, bags: Bags) -> InstanceScores:
        """Score every instance of `bags`."""
        pooled = PooledBags.from_bags(bags, self.embedding)
        return pooled.build_scores(*self.ridge.score_points(pooled.inputs, self.n_references))
