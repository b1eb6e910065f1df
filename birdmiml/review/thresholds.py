"""Per-species precision of a results directory, and score thresholds for a target precision."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from birdmiml.domain.verdicts import UNSURE
from birdmiml.errors import UserError
from birdmiml.review.precision import (
    MIN_VERDICTS,
    PrecisionEstimate,
    estimate_precision,
    find_threshold,
)
from birdmiml.review.queues import ReviewQueues
from birdmiml.survey.results import Results

# The other queues select on correctness as well as on score, which would bias the estimate.
PRECISION_QUEUE_NAMES = ("grid", "sample", "doubtful")


@dataclass(frozen=True)
class SpeciesPrecision:
    """One row of the precision table. An estimate is None if it has too few verdicts.

    Attributes:
        n_syllables: The number of syllables that the model labelled as `species`.
        n_verdicts: The number of verdicts that count towards `overall_precision`.
        threshold: The minimum accepted score, or None if no threshold is set.
        n_accepted: The number of syllables that reach `threshold`.
        accepted_precision: The precision of those syllables.
    """

    species: str
    n_syllables: int
    n_verdicts: int
    overall_precision: PrecisionEstimate | None
    threshold: float | None
    n_accepted: int
    accepted_precision: PrecisionEstimate | None


class _PrecisionSample(NamedTuple):
    """The array arguments of `estimate_precision` for one species."""

    scores: np.ndarray
    reviewed_scores: np.ndarray
    is_correct: np.ndarray


def build_precision_table(results: Results, queues: ReviewQueues) -> list[SpeciesPrecision]:
    """Return one row for each of the model's species; those with an estimate come first."""
    thresholds = results.get_thresholds()
    if not results.species:
        return []
    rows = []
    samples = _collect_samples(results, queues)
    for label, (species, sample) in zip(queues.pools, samples.items(), strict=True):
        n_syllables = n_accepted = queues.syllable_counts[label]
        overall_precision = accepted_precision = estimate_precision(*sample)
        if (threshold := thresholds.get(species)) is not None:
            n_accepted = results.database.count_syllables_above(label, threshold)
            accepted_precision = estimate_precision(*sample, threshold)
        rows.append(
            SpeciesPrecision(
                species=species,
                n_syllables=n_syllables,
                n_verdicts=len(sample.reviewed_scores),
                overall_precision=overall_precision,
                threshold=threshold,
                n_accepted=n_accepted,
                accepted_precision=accepted_precision,
            )
        )
    return sorted(rows, key=lambda row: row.overall_precision is None)


def update_thresholds(results: Results, queues: ReviewQueues, target_precision: float) -> list[str]:
    """Store, for each species, the lowest threshold that reaches `target_precision`.

    Args:
        results: The results whose model the thresholds apply to.
        queues: The queues of `results`, which supply the score distributions.
        target_precision: A fraction in [0, 1]. 0 deletes all of the model's thresholds.

    Returns:
        Messages about the species whose threshold is unchanged.

    Raises:
        UserError: `target_precision` is out of range, or no species has `MIN_VERDICTS` verdicts.
    """
    if not 0 <= target_precision <= 1:
        raise UserError(
            f"--target-precision {target_precision:g}: must be a fraction from 0 to 1, such as 0.9"
        )
    if not target_precision:
        results.verdict_store.set_thresholds(results.model_id, {})
        return []
    samples = _collect_samples(results, queues)
    eligible_species = [
        species for species in samples if len(samples[species].reviewed_scores) >= MIN_VERDICTS
    ]
    if not eligible_species:
        raise UserError(
            f"no species has the {MIN_VERDICTS} verdicts on this model that a threshold requires; "
            "add verdicts in the Grid or Sample tab of `birdmiml review`"
        )
    thresholds, messages = results.get_thresholds(), []
    for species in eligible_species:
        if precision := find_threshold(*samples[species], target_precision):
            thresholds[species] = precision.threshold
        else:
            messages.append(
                f"{species}: no threshold reaches {target_precision:.0%} precision; "
                "threshold unchanged."
            )
    if skipped_count := len(samples) - len(eligible_species):
        messages.append(
            f"{skipped_count} species with fewer than {MIN_VERDICTS} verdicts: threshold unchanged."
        )
    results.verdict_store.set_thresholds(results.model_id, thresholds)
    return messages


def _collect_samples(results: Results, queues: ReviewQueues) -> dict[str, _PrecisionSample]:
    """Return the sample of the species of each of `queues.pools`, in the same order."""
    outcomes: dict[str, list[tuple[float, bool]]] = {species: [] for species in results.species}
    for verdict in results.get_verdicts(distinct=True):
        if (
            verdict.model_id == results.model_id
            and verdict.queue in PRECISION_QUEUE_NAMES
            and verdict.answer != UNSURE
            and verdict.proposed in outcomes
        ):
            is_confirmed = verdict.is_positive and verdict.species == verdict.proposed
            outcomes[verdict.proposed].append((verdict.score, is_confirmed))
    samples = {}
    for label, pool in queues.pools.items() if results.species else ():
        species = results.species[label]
        scores, is_correct = np.array(outcomes[species], float).reshape(-1, 2).T
        samples[species] = _PrecisionSample(pool.score[pool.is_labelled], scores, is_correct > 0)
    return samples
