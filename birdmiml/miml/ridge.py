"""Kernel ridge regression with a Gaussian kernel and the Nyström approximation.

The basis functions are centred on landmarks, a sample of the instances, so the fitting time is
linear in the number of instances.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

PENALTY = 0.2
_BLOCK_ROWS = 128  # One block of similarities fits in the CPU cache.
_GRAM_BLOCK_ROWS = 2048
_WHITENING_BLOCK_COLUMNS = 512
_JITTER = 0.01


@dataclass(frozen=True)
class KernelRidge:
    """A weighted sum of Gaussian basis functions, which decays to 0 far from every landmark.

    Attributes:
        landmarks: (dimensions + 2, landmarks), in the layout of `_encode_landmarks`.
        weights: (landmarks, classes).
    """

    landmarks: np.ndarray
    weights: np.ndarray

    def score_points(
        self, points: np.ndarray, n_references: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (points, classes) scores and each point's similarity to its nearest landmark.

        The similarity is to the first `n_references` landmarks; by default to all.
        """
        scores = np.empty((len(points), self.weights.shape[1]), np.float32)
        max_similarities = np.empty(len(points), np.float32)
        for rows in _iter_blocks(len(points), _BLOCK_ROWS):
            similarities = _compute_similarities(points[rows], self.landmarks)
            scores[rows] = similarities @ self.weights
            max_similarities[rows] = similarities[:, :n_references].max(axis=1)
        return scores, max_similarities

    def sum_gradient_outer_products(self, points: np.ndarray) -> np.ndarray:
        """Sum the outer products of the score gradients over `points` and classes, up to scale."""
        similarities = _compute_similarities(points, self.landmarks)
        centres = self.landmarks[:-2].T / 2
        total = np.zeros((points.shape[1],) * 2)
        for class_weights in self.weights.T:
            terms = similarities * class_weights
            gradients = terms @ centres - terms.sum(axis=1, keepdims=True) * points
            total += gradients.T @ gradients
        return total


def fit_ridge(points: np.ndarray, targets: np.ndarray, landmark_rows: np.ndarray) -> KernelRidge:
    """Fit (points, classes) `targets`, with basis functions centred on `points[landmark_rows]`."""
    if len(landmark_rows) < len(points):
        basis = _NystromBasis(points[landmark_rows])
        gram = basis.compute_gram(points, np.ones(len(points), np.float32))
        factor = _factorise_matrix(gram, PENALTY)
        return basis.solve_ridge(factor, basis.compute_moments(points, targets))
    # If every point is a landmark, the dual form gives the same solution ten times faster.
    landmarks = _encode_landmarks(points)
    factor = _factorise_matrix(_compute_similarities(points, landmarks), PENALTY)
    return KernelRidge(landmarks, _solve_cholesky(factor, targets))


def compute_held_out_similarities(
    points: np.ndarray, landmark_rows: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Return each point's similarity to the nearest landmark outside its fold.

    A fold that contains all of the landmarks is compared with those.
    """
    max_similarities = np.empty(len(points), np.float32)
    for fold in np.unique(folds):
        other_rows = landmark_rows[folds[landmark_rows] != fold]
        landmarks = _encode_landmarks(points[other_rows if len(other_rows) else landmark_rows])
        ridge = KernelRidge(landmarks, weights=np.empty((landmarks.shape[1], 0), np.float32))
        _, max_similarities[folds == fold] = ridge.score_points(points[folds == fold])
    return max_similarities


class CrossValidatedRidge:
    """Scores each instance with a model fitted without its fold.

    The normal equations depend only on the points and are factorised once, so refitting to new
    targets is cheap.

    Args:
        points: float32 (instances, dimensions).
        landmark_rows: The indices of the landmarks in `points`.
        sample_weights: (instances,) weight of each instance, or a mask of those to train on.
        folds: (instances,) fold of each instance.
        n_jobs: The number of threads; each processes one fold at a time.
        penalty: The strength of the L2 penalty.
    """

    def __init__(
        self,
        points: np.ndarray,
        landmark_rows: np.ndarray,
        sample_weights: np.ndarray,
        folds: np.ndarray,
        n_jobs: int,
        penalty: float = PENALTY,
    ) -> None:
        self._points, self._n_jobs, self._penalty = points, n_jobs, penalty
        self._weights = weights = sample_weights.astype(np.float32)
        self._basis = _NystromBasis(points[landmark_rows])
        self._folds = np.unique(folds).tolist()
        self._fold_rows = [np.flatnonzero(folds == fold) for fold in self._folds]
        self._train_rows = [rows[weights[rows] > 0] for rows in self._fold_rows]
        grams = self._map_folds(
            lambda rows: self._basis.compute_gram(points[rows], weights[rows]), self._train_rows
        )
        self._total_gram = total_gram = sum(grams, np.zeros_like(grams[0]))
        # A single fold cannot be held out, so it is scored by a model fitted on itself.
        self._hold_out_weight = int(len(grams) > 1)

        def factorise_fold(gram: np.ndarray) -> np.ndarray:
            gram *= -self._hold_out_weight
            gram += total_gram
            return _factorise_matrix(gram, penalty)

        self._factors = self._map_folds(factorise_fold, grams)

    def fit_targets(self, targets: np.ndarray) -> tuple[np.ndarray, KernelRidge]:
        """Return held-out scores for (instances, classes) `targets`, and the folds' mean model."""
        held_out_scores, ridges = self.fit_folds(targets)
        weights = np.mean([ridge.weights for ridge in ridges.values()], axis=0)
        return held_out_scores, KernelRidge(self._basis.landmarks, weights)

    def fit_folds(self, targets: np.ndarray) -> tuple[np.ndarray, dict[int, KernelRidge]]:
        """Return the held-out scores of `fit_targets`, and the model that holds out each fold."""
        points, basis = self._points, self._basis
        targets = targets * self._weights[:, None]
        moments = self._map_folds(
            lambda rows: basis.compute_moments(points[rows], targets[rows]), self._train_rows
        )
        total_moments, held_out_scores = sum(moments), np.empty(targets.shape, np.float32)

        def fit_fold(rows: np.ndarray, factor: np.ndarray, fold_moments: np.ndarray) -> KernelRidge:
            ridge = basis.solve_ridge(factor, total_moments - self._hold_out_weight * fold_moments)
            held_out_scores[rows], _ = ridge.score_points(points[rows])
            return ridge

        ridges = self._map_folds(fit_fold, self._fold_rows, self._factors, moments)
        return held_out_scores, dict(zip(self._folds, ridges, strict=True))

    def fit_all_folds(self, targets: np.ndarray) -> KernelRidge:
        """Return the model that holds out no fold."""
        moments = self._basis.compute_moments(self._points, targets * self._weights[:, None])
        factor = _factorise_matrix(self._total_gram.copy(), self._penalty)
        return self._basis.solve_ridge(factor, moments)

    def _map_folds(self, function: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        with ThreadPoolExecutor(self._n_jobs) as executor:
            return list(executor.map(function, *arguments))


class _NystromBasis:
    """The basis functions at `centres`, whitened so that the penalty is a sum of squared weights.

    Whitening also keeps the normal equations well enough conditioned for float32.
    """

    def __init__(self, centres: np.ndarray) -> None:
        from scipy.linalg.lapack import strtri

        self.landmarks = _encode_landmarks(centres)
        factor = _factorise_matrix(_compute_similarities(centres, self.landmarks), _JITTER)
        self.whitening, _ = strtri(factor, overwrite_c=True)

    def compute_gram(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        gram = np.zeros(self.whitening.shape, np.float32)
        for rows in _iter_blocks(len(points), _GRAM_BLOCK_ROWS):
            design = _compute_similarities(points[rows], self.landmarks)
            # `whitening` is upper triangular, so each block of columns needs only those up to it.
            for columns in reversed(list(_iter_blocks(len(gram), _WHITENING_BLOCK_COLUMNS))):
                design[:, columns] = (
                    design[:, : columns.stop] @ self.whitening[: columns.stop, columns]
                )
            design *= np.sqrt(weights[rows, None])
            gram += design.T @ design
        return gram

    def compute_moments(self, points: np.ndarray, targets: np.ndarray) -> np.ndarray:
        total = np.zeros((len(self.whitening), targets.shape[1]), np.float32)
        for rows in _iter_blocks(len(points), _BLOCK_ROWS):
            total += _compute_similarities(points[rows], self.landmarks).T @ targets[rows]
        return self.whitening.T @ total

    def solve_ridge(self, factor: np.ndarray, moments: np.ndarray) -> KernelRidge:
        return KernelRidge(self.landmarks, self.whitening @ _solve_cholesky(factor, moments))


def _encode_landmarks(points: np.ndarray) -> np.ndarray:
    """Lay out `points` so that one matrix product gives all negative squared distances to them."""
    squared_norms = np.einsum("ij,ij->i", points, points)
    return np.ascontiguousarray(
        np.vstack([2 * points.T, -squared_norms, -np.ones_like(squared_norms)])
    )


def _compute_similarities(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    squared_norms = np.einsum("ij,ij->i", points, points)
    exponents = np.column_stack([points, np.ones_like(squared_norms), squared_norms]) @ landmarks
    return np.exp(exponents, out=exponents)


def _factorise_matrix(symmetric: np.ndarray, added_diagonal: float) -> np.ndarray:
    """Add `added_diagonal` to the diagonal, and compute the upper Cholesky factor in place."""
    from scipy.linalg import cholesky

    symmetric[np.diag_indices_from(symmetric)] += added_diagonal
    return cholesky(symmetric.T, overwrite_a=True, check_finite=False)


def _solve_cholesky(factor: np.ndarray, right_hand_side: np.ndarray) -> np.ndarray:
    from scipy.linalg import cho_solve

    return np.ascontiguousarray(cho_solve((factor, False), right_hand_side, check_finite=False))


def _iter_blocks(n_rows: int, block_size: int) -> Iterator[slice]:
    return (slice(start, start + block_size) for start in range(0, n_rows, block_size))
