"""The change in F1 between two models on the same lists, with a paired Bayesian bootstrap."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from birdmiml.evaluation.outcomes import Outcomes
from birdmiml.evaluation.ratings import MIN_CASES

BETTER, WORSE, UNCLEAR = "better", "worse", "no clear change"
OVERALL = "all species"

_N_DRAWS = 4000
_INTERVAL_QUANTILES = 0.025, 0.975
# A case is in one cell: its kind of list, by the old prediction, by the new prediction.
_LISTED_COMPLETE, _LISTED_PARTIAL, _UNLISTED_COMPLETE = range(3)
_CELL_SHAPE = 3, 2, 2
# Each model's margin has the Jeffreys prior. Without it, lists that agree would give zero width.
_PRIOR_COUNTS = np.repeat([0.25, 0.0, 0.25], 4)


@dataclass(frozen=True)
class ScoreChange:
    """The F1 of the old and the new model for one species, or for all species pooled.

    Attributes:
        n_lists: the number of lists that name the species, or any species.
        old_f1, new_f1: None if no list names it, or if only partial lists have a detection.
        low, high: the 95% interval of `change`; None if that is None.
    """

    species: str
    n_lists: int
    old_f1: float | None
    new_f1: float | None
    low: float | None
    high: float | None

    @property
    def change(self) -> float | None:
        return None if self.old_f1 is None or self.new_f1 is None else self.new_f1 - self.old_f1

    @property
    def verdict(self) -> str:
        """BETTER or WORSE if the interval excludes 0 on at least MIN_CASES lists; else UNCLEAR."""
        if self.low is None or self.high is None or self.n_lists < MIN_CASES:
            return UNCLEAR
        return BETTER if self.low > 0 else WORSE if self.high < 0 else UNCLEAR


@dataclass(frozen=True)
class ModelComparison:
    """The changes on `n_lists` lists. `species` has the clear changes first, by their size."""

    n_lists: int
    overall: ScoreChange
    species: tuple[ScoreChange, ...]


def compare_outcomes(old: Outcomes, new: Outcomes, species: Iterable[str]) -> ModelComparison:
    """Compare the predictions for `species` on the lists that both `old` and `new` have."""
    species_lists = [item for item in new.presence if item in old.presence]
    total_counts = np.zeros((len(species_lists), *_CELL_SHAPE), int)
    changes = []
    for name in sorted(species):
        is_old_valid, is_listed, old_predicted, is_complete = old.get_cases(name, species_lists)
        is_new_valid, _, new_predicted, _ = new.get_cases(name, species_lists)
        rows = np.flatnonzero(is_old_valid & is_new_valid & (is_listed | is_complete))
        listed_kinds = np.where(is_complete, _LISTED_COMPLETE, _LISTED_PARTIAL)
        kinds = np.where(is_listed, listed_kinds, _UNLISTED_COMPLETE)
        counts = np.zeros_like(total_counts)
        counts[rows, kinds[rows], old_predicted[rows] * 1, new_predicted[rows] * 1] = 1
        total_counts += counts
        if is_listed.any():
            changes.append(_estimate_change(name, counts))
    changes.sort(key=lambda item: (item.verdict == UNCLEAR, -(item.change or 0)))
    overall = _estimate_change(OVERALL, total_counts)
    return ModelComparison(len(species_lists), overall, tuple(changes))


def _estimate_change(species: str, counts: np.ndarray) -> ScoreChange:
    """Resample the lists of `counts`, which has shape (lists, *_CELL_SHAPE)."""
    n_lists = int(counts[:, :_UNLISTED_COMPLETE].any(axis=(1, 2, 3)).sum())
    old_f1, new_f1 = (
        None if np.isnan(f1) else float(f1) for f1 in _compute_f1_pair(counts.sum(axis=0))
    )
    if old_f1 is None or new_f1 is None:
        return ScoreChange(species, n_lists, old_f1, new_f1, None, None)
    # Lists with equal counts share one draw, so the cost does not grow with their number.
    patterns, list_counts = np.unique(counts.reshape(len(counts), -1), axis=0, return_counts=True)
    rng = np.random.default_rng(0)
    draws = rng.gamma(list_counts, size=(_N_DRAWS, len(patterns))) @ patterns
    draws += rng.gamma(_PRIOR_COUNTS, size=draws.shape)
    old_draws, new_draws = _compute_f1_pair(draws.reshape(-1, *_CELL_SHAPE))
    low, high = np.quantile(new_draws - old_draws, _INTERVAL_QUANTILES).tolist()
    # The prior shrinks the draws towards 0, which can leave an extreme estimate outside them.
    change = new_f1 - old_f1
    return ScoreChange(species, n_lists, old_f1, new_f1, min(low, change), max(high, change))


def _compute_f1_pair(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _compute_f1(cells.sum(axis=-1)), _compute_f1(cells.sum(axis=-2))


def _compute_f1(cells: np.ndarray) -> np.ndarray:
    """Return F1 from (..., kind, prediction) counts, with the metrics of `ConfusionCounts`."""
    listed, predicted = cells[..., :_UNLISTED_COMPLETE, :], cells[..., 1]
    confirmed, refuted = predicted[..., _LISTED_COMPLETE], predicted[..., _UNLISTED_COMPLETE]
    with np.errstate(invalid="ignore"):
        recall = listed[..., 1].sum(axis=-1) / listed.sum(axis=(-2, -1))
        precision = confirmed / (confirmed + refuted)
        return np.where(recall == 0, 0, 2 * precision * recall / (precision + recall))
