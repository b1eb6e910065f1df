"""Real AdaBoost.MH with decision stumps on binned features, used by every architecture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from birdmiml.boosting.stumps import Stumps
from birdmiml.compiled import kernel
from birdmiml.miml.binning import N_BINS, bin_features, compute_quantile_edges

# Added to the positive and the negative weight of each side of a cut, to keep votes finite.
_SMOOTHING = np.float32(0.25)
_MIN_WEIGHT = np.float32(1e-20)
_MAX_EXPONENT = 40


@dataclass(frozen=True)
class BinnedDataset:
    """A training set with its quantile bins.

    Attributes:
        features: (rows, features).
        targets: (rows, scores) booleans or probabilities.
        edges: float32 (features, N_BINS - 1) bin edges.
        bins: uint8 (rows, features).
    """

    features: np.ndarray
    targets: np.ndarray
    edges: np.ndarray
    bins: np.ndarray

    @classmethod
    def from_arrays(cls, features: np.ndarray, targets: np.ndarray) -> Self:
        """Bin `features` at their own quantiles."""
        edges = compute_quantile_edges(features)
        return cls(features, targets, edges, bin_features(features, edges))

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.features[rows], self.targets[rows], self.edges, self.bins[rows])

    def compute_losses(self, scores: np.ndarray) -> np.ndarray:
        """Return (rows, 2 * scores) exponential losses: the positive terms, then the negative."""
        factors = np.exp(np.clip(scores, -_MAX_EXPONENT, _MAX_EXPONENT), dtype=np.float32)
        targets = self.targets.astype(np.float32)
        return np.ascontiguousarray(np.hstack([targets / factors, (1 - targets) * factors]))


class Booster:
    """The sample weights of AdaBoost.MH, initialised from `scores` plus the optimal `bias`."""

    def __init__(self, dataset: BinnedDataset, scores: np.ndarray | None = None) -> None:
        self.dataset = dataset
        self.weights = dataset.compute_losses(np.zeros(1) if scores is None else scores)
        self.all_rows = np.arange(len(dataset))
        self.all_columns = np.arange(dataset.bins.shape[1])
        self.bias = compute_half_log_odds(self.weights.sum(axis=0))
        self.weights *= np.exp(np.concatenate([-self.bias, self.bias]))

    @property
    def loss(self) -> float:
        """The current exponential loss."""
        return float(self.weights.sum(dtype=float))

    def compute_removal_losses(self, stumps: Stumps) -> np.ndarray:
        """Return, for each of `stumps`, the loss after removing only that stump."""
        sums = _build_histograms(self.dataset.bins, self.weights, self.all_rows, self.all_columns)
        bins = (self.dataset.edges[stumps.columns] < stumps.thresholds[:, None]).sum(axis=1)
        below = sums[stumps.columns, bins]
        side_weights = np.stack([below, sums[stumps.columns, -1] - below])
        steps = np.stack([stumps.offsets - stumps.votes, stumps.offsets + stumps.votes])
        return (side_weights * np.exp(np.dstack([steps, -steps]))).sum(axis=(0, 2), dtype=float)

    def find_best_stump(self, rows: np.ndarray) -> tuple[float, Stumps]:
        """Return the loss reduction and the best stump for `rows`, without updating the weights."""
        gain, column, bin_index, side_scores = _find_best_cut(
            self.dataset.bins, self.weights, rows, self.all_columns
        )
        stump = self._build_stumps(np.array([column]), np.array([bin_index]), side_scores[None])
        return gain, stump

    def update_weights(self, stumps: Stumps, rows: np.ndarray) -> None:
        """Reweight `rows` for the addition of `stumps` to their scores."""
        scores = stumps.scores(self.dataset.features, rows)
        self.weights[rows] *= np.exp(np.hstack([-scores, scores]))

    def run_rounds(self, columns: np.ndarray, learning_rate: float = 1.0) -> Stumps:
        """Fit one stump per row of `columns`, which lists that round's candidate features."""
        columns = np.array(columns, np.int64, order="C")
        return self._build_stumps(
            *_run_rounds(self.dataset.bins, self.weights, columns, np.float32(learning_rate))
        )

    def _build_stumps(
        self, columns: np.ndarray, bins: np.ndarray, side_scores: np.ndarray
    ) -> Stumps:
        below, above = side_scores[:, 0], side_scores[:, 1]
        thresholds = self.dataset.edges[columns, bins]
        votes, offsets = (above - below) / 2, (above + below) / 2
        return Stumps(columns, thresholds, votes, offsets, np.zeros_like(self.bias))


def boost_stumps(
    dataset: BinnedDataset,
    n_rounds: int,
    *,
    scores: np.ndarray | None = None,
    columns: np.ndarray | Sequence[int] | None = None,
    learning_rate: float = 1.0,
) -> Stumps:
    """Fit stumps by real AdaBoost.MH.

    Args:
        dataset: The training set.
        n_rounds: The number of stumps.
        scores: (rows, scores) existing scores, to which those of the result are to be added.
        columns: The candidate features: one list for all rounds, or an (n_rounds, candidates)
            array. By default, all features.
        learning_rate: The factor applied to each stump's votes and offsets.

    Returns:
        The stumps, with the bias fitted before the first round.
    """
    booster = Booster(dataset, scores)
    candidates = booster.all_columns if columns is None else np.asarray(columns)
    round_columns = np.broadcast_to(candidates, (n_rounds, candidates.shape[-1]))
    return replace(booster.run_rounds(round_columns, learning_rate), bias=booster.bias)


@kernel
def compute_half_log_odds(sums: np.ndarray) -> np.ndarray:
    """Return the smoothed optimal scores for `sums`: the positive weights, then the negative."""
    n_scores = len(sums) // 2
    scores = np.empty(n_scores, np.float32)
    for score in range(n_scores):
        odds = (sums[score] + _SMOOTHING) / (sums[n_scores + score] + _SMOOTHING)
        scores[score] = np.log(odds) / 2
    return scores


@kernel
def _build_histograms(
    bins: np.ndarray, weights: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return (columns, bins, weights) cumulative sums of the weights at or below each bin."""
    n_weights = weights.shape[1]
    sums = np.zeros((len(columns), N_BINS, n_weights), np.float32)
    for row in rows:
        if n_weights == 2:  # The binary case is several times faster unrolled.
            positive, negative = weights[row, 0], weights[row, 1]
            for candidate in range(len(columns)):
                bin_index = bins[row, np.uintp(columns[candidate])]
                sums[candidate, bin_index, 0] += positive
                sums[candidate, bin_index, 1] += negative
            continue
        for candidate in range(len(columns)):
            bin_index = bins[row, columns[candidate]]
            for weight_index in range(n_weights):
                sums[candidate, bin_index, weight_index] += weights[row, weight_index]
    for candidate in range(len(columns)):
        for bin_index in range(1, N_BINS):
            for weight_index in range(n_weights):
                sums[candidate, bin_index, weight_index] += sums[
                    candidate, bin_index - 1, weight_index
                ]
    return sums


@kernel
def _find_best_cut(
    bins: np.ndarray, weights: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[float, int, int, np.ndarray]:
    """Return the gain, column, bin and (2, scores) side scores of the cut with the lowest loss."""
    sums = _build_histograms(bins, weights, rows, columns)
    n_scores = weights.shape[1] // 2
    min_loss, best_candidate, best_bin = np.inf, 0, 0
    losses = np.zeros((len(columns), N_BINS), np.float32)
    for candidate in range(len(columns)):
        for score in range(n_scores):
            total_positive = sums[candidate, -1, score]
            total_negative = sums[candidate, -1, n_scores + score]
            for bin_index in range(N_BINS):
                positive = sums[candidate, bin_index, score]
                negative = sums[candidate, bin_index, n_scores + score]
                below = (positive + _SMOOTHING) * (negative + _SMOOTHING)
                above = (abs(total_positive - positive) + _SMOOTHING) * (
                    abs(total_negative - negative) + _SMOOTHING
                )
                losses[candidate, bin_index] += np.sqrt(below) + np.sqrt(above)
        for bin_index in range(N_BINS - 1):
            if losses[candidate, bin_index] < min_loss:
                min_loss = losses[candidate, bin_index]
                best_candidate, best_bin = candidate, bin_index
    side_scores = np.empty((2, n_scores), np.float32)
    sums_below = sums[best_candidate, best_bin]
    for side, side_sums in enumerate((sums_below, np.abs(sums[best_candidate, -1] - sums_below))):
        for score, value in enumerate(compute_half_log_odds(side_sums)):
            side_scores[side, score] = value
    gain = 2 * (losses[best_candidate, -1] - min_loss)
    return gain, columns[best_candidate], best_bin, side_scores


@kernel
def _run_rounds(
    bins: np.ndarray, weights: np.ndarray, columns: np.ndarray, learning_rate: np.float32
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each round's column, bin and side scores, updating `weights` in place."""
    n_rounds, n_scores, rows = len(columns), weights.shape[1] // 2, np.arange(len(bins))
    cut_columns, cut_bins = np.empty(n_rounds, np.int64), np.empty(n_rounds, np.int64)
    steps = np.empty((n_rounds, 2, n_scores), np.float32)
    factors = np.empty((2, 2 * n_scores), np.float32)
    for iteration in range(n_rounds):
        _, column, bin_index, side_scores = _find_best_cut(bins, weights, rows, columns[iteration])
        cut_columns[iteration], cut_bins[iteration] = column, bin_index
        for side in range(2):
            for score in range(n_scores):
                step = steps[iteration, side, score] = learning_rate * side_scores[side, score]
                factors[side, score], factors[side, n_scores + score] = np.exp(-step), np.exp(step)
        for row in rows:
            side = int(bins[row, column] > bin_index)
            for weight_index in range(2 * n_scores):
                weight = weights[row, weight_index] * factors[side, weight_index]
                weights[row, weight_index] = weight if weight > _MIN_WEIGHT else 0
    return cut_columns, cut_bins, steps
