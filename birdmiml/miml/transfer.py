"""Fitting a `PooledRidge` to instances from several domains, such as recording sites.

A class with most of its instances in one domain would be learned as that domain's background and
individuals. The sample weights therefore reduce the share of each (domain, class) pair.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from birdmiml.miml.bags import Bags, InstanceScores
from birdmiml.miml.embedding import Embedding
from birdmiml.miml.landmarks import select_landmarks
from birdmiml.miml.pooled_ridge import PooledBags, PooledRidge
from birdmiml.miml.posterior import sum_by_index
from birdmiml.miml.pseudo_labels import PseudoLabeller
from birdmiml.miml.ridge import CrossValidatedRidge, KernelRidge, compute_held_out_similarities

_N_LANDMARKS, _PENALTY = 2560, 0.1
_DOMAIN_BALANCE_POWER, _DOMAIN_PSEUDO_COUNT = 0.5, 5
_BAG_BALANCE_POWER = 0.5
_NEGATIVE_WEIGHT, _NEGATIVE_TARGET = 0.5, 0.5


@dataclass(frozen=True)
class TransferProblem:
    """A weighted regression problem: the instances of `pooled` first, then the negative ones."""

    embedding: Embedding
    pooled: PooledBags
    inputs: np.ndarray
    targets: np.ndarray
    sample_weights: np.ndarray
    landmark_rows: np.ndarray

    @classmethod
    def from_posteriors(
        cls,
        embedding: Embedding,
        pooled: PooledBags,
        labeller: PseudoLabeller,
        posteriors: np.ndarray,
        domains: np.ndarray,
        negative_bags: Bags,
        rng: np.random.Generator,
    ) -> Self:
        """Build the problem.

        Args:
            embedding: The embedding of `pooled`.
            pooled: The training instances.
            labeller: Their supervision, with a background class.
            posteriors: (instances, classes + background) pseudo-labels.
            domains: (instances,) domain index of each.
            negative_bags: Further instances, all of which are background.
            rng: Selects the landmarks.
        """
        train_mask = labeller.train_mask
        peer_counts = (sum_by_index(posteriors, domains)[domains] * posteriors).sum(axis=1)
        weights = (peer_counts + _DOMAIN_PSEUDO_COUNT) ** -_DOMAIN_BALANCE_POWER * train_mask
        weights /= weights[train_mask].mean()

        negative_inputs = PooledBags.from_bags(negative_bags, embedding).inputs
        negative_targets = np.zeros((len(negative_inputs), posteriors.shape[1]), np.float32)
        negative_targets[:, -1] = _NEGATIVE_TARGET
        weights = np.append(weights, np.full(len(negative_inputs), _NEGATIVE_WEIGHT))
        inputs = np.vstack([pooled.inputs, negative_inputs])
        return cls(
            embedding,
            pooled,
            inputs,
            np.vstack([labeller.compute_targets(posteriors, _BAG_BALANCE_POWER), negative_targets]),
            weights.astype(np.float32),
            select_landmarks(inputs, weights, _N_LANDMARKS, rng),
        )

    def build_solver(self, folds: np.ndarray, n_jobs: int) -> CrossValidatedRidge:
        """Return the solver for the (instances,) `folds` of `pooled`."""
        # The negative instances are a fold of their own, unless there is only one fold.
        negative_fold = -1 if np.ptp(folds) else folds[0]
        folds = np.pad(folds, (0, len(self.inputs) - len(folds)), constant_values=negative_fold)
        return CrossValidatedRidge(
            self.inputs, self.landmark_rows, self.sample_weights, folds, n_jobs, _PENALTY
        )

    def build_held_out_scores(self, ridge_scores: np.ndarray, folds: np.ndarray) -> InstanceScores:
        """Convert the held-out scores of `build_solver(folds)` to those of a predictor."""
        reference_rows = self.landmark_rows[self.landmark_rows < len(folds)]
        similarities = compute_held_out_similarities(self.pooled.inputs, reference_rows, folds)
        return self.pooled.build_scores(ridge_scores[: len(folds)], similarities)

    def build_predictor(self, ridge: KernelRidge, train_mask: np.ndarray) -> PooledRidge:
        """Return the predictor for a solver's `ridge`, fitted to the instances in `train_mask`."""
        is_reference = np.isin(self.landmark_rows, np.flatnonzero(train_mask))
        order = np.argsort(~is_reference, kind="stable")
        ridge = KernelRidge(np.ascontiguousarray(ridge.landmarks[:, order]), ridge.weights[order])
        return PooledRidge(self.embedding, ridge, int(is_reference.sum()) or None)
