"""Fit identification keys to a model's labels for its training syllables, and validate them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.boosting.adaboost import BinnedDataset
from birdmiml.columns import ColumnTable
from birdmiml.domain.species_lists import group_lists_by_file
from birdmiml.explanation.keys import Key, fit_key, round_edges
from birdmiml.explanation.measures import compute_measures
from birdmiml.storage.model_file import Model
from birdmiml.text import format_count

N_FOLDS = 4
N_TYPICAL = 10
MIN_SYLLABLES, MAX_SYLLABLES = 5, 100_000
MIN_FULL_WEIGHT_DURATION_S = 0.08
WEAK_KEY_THRESHOLD = 0.25


@dataclass(frozen=True)
class ExplanationSample(ColumnTable):
    """Training syllables with the model's labels, as columns.

    Attributes:
        syllables: without features.
        measures: float32 (syllables, MEASURES).
        species: the index of the assigned species, or -1 for `unknown`.
        scores: the held-out score of that species, without the list prior.
        recording_indices: the index of the recording in the training set.
    """

    syllables: Syllables
    measures: np.ndarray
    species: np.ndarray
    scores: np.ndarray
    recording_indices: np.ndarray


class Agreement(NamedTuple):
    """A key's accuracy, recall and precision against the model's labels, on held-out recordings."""

    overall: float
    recall: float
    precision: float

    def __str__(self) -> str:
        return (
            f"Held-out agreement with the model: recall {self.recall:.0%}, "
            f"precision {self.precision:.0%}, accuracy {self.overall:.1%}."
        )


@dataclass(frozen=True)
class Explanation:
    """The key of one species.

    Attributes:
        n_syllables, n_recordings: the species' clear syllables, and the recordings with any.
        key: None if there are too few syllables, or no measure separates the species.
        agreement: None without a key, or if the species is in only one recording.
    """

    species: str
    n_syllables: int
    n_recordings: int
    key: Key | None = None
    agreement: Agreement | None = None

    def lines(self) -> list[str]:
        """Return the sample size, the key and its agreement as text."""
        sample_size = (
            f"{format_count(self.n_syllables, 'clear syllable')} in "
            f"{format_count(self.n_recordings, 'recording')}"
        )
        if self.key is None:
            return [
                f"{sample_size}. A key needs more syllables of this species or of other sounds."
            ]
        lines = [
            f"{sample_size}. Sum the points; a match needs {self.key.pass_mark} or more.",
            *self.key.lines(),
            str(self.agreement or "Not validated: that needs the species in a second recording."),
        ]
        if self.agreement and min(self.agreement) < WEAK_KEY_THRESHOLD:
            lines.append("A weak key: use the outlines and the audio instead.")
        return lines


def iter_explanations(
    model: Model, species: Iterable[str]
) -> Iterator[tuple[Explanation, Syllables]]:
    """Fit and cross-validate a key for each of `species`.

    Args:
        model: the model whose labels the keys approximate.
        species: names from `model.species`.

    Yields:
        Each species' explanation, and at most N_TYPICAL of its typical syllables.
    """
    sample = select_clear_syllables(build_sample(model))
    dataset = round_edges(BinnedDataset.from_arrays(sample.measures, sample.species[:, None]))
    for name in species:
        target_mask = sample.species == model.species.index(name)
        species_dataset = replace(dataset, targets=target_mask[:, None])
        explanation = explain_species(name, species_dataset, sample.recording_indices)
        yield explanation, sample.syllables[_select_typical_rows(sample, target_mask)]


def build_sample(model: Model) -> ExplanationSample:
    """Label the training syllables as `annotate` would, subsampled to about MAX_SYLLABLES."""
    training_set = model.load_training_set()
    lists_by_file = group_lists_by_file(training_set.lists)
    stride = -(-training_set.n_syllables // MAX_SYLLABLES)
    decision_model = model.classifier.decision_model
    samples, start_row = [], 0
    for recording_index, (file, recording) in enumerate(training_set.recordings.items()):
        syllables = replace(recording.syllables, features=recording.syllables.features[:, :0])
        scores = model.held_out_scores[start_row : start_row + len(syllables)]
        start_row += len(syllables)
        species_lists = lists_by_file.get(file, ())
        predictions = decision_model.assign_labels(recording.syllables, scores, species_lists, file)
        sample = ExplanationSample(
            syllables=syllables,
            measures=compute_measures(syllables),
            species=predictions.species,
            scores=scores[np.arange(len(scores)), predictions.species],
            recording_indices=np.full(len(syllables), recording_index),
        )
        samples.append(sample[::stride])
    return ExplanationSample.concatenate(samples)


def select_clear_syllables(sample: ExplanationSample) -> ExplanationSample:
    """Keep the top half of each label by score weighted by duration, in decreasing order.

    Short fragments get a low weight: they receive the label of an adjacent song, but do not have
    its shape.
    """
    durations_s = sample.syllables.end_s - sample.syllables.start_s
    duration_weights = (durations_s / MIN_FULL_WEIGHT_DURATION_S).clip(0, 1)
    weighted_scores = np.where(sample.species >= 0, sample.scores, 1) * duration_weights
    # A recording's syllables score alike, so near ties are shuffled to span many recordings.
    tie_breakers = np.random.default_rng(0).random(len(weighted_scores))
    order = np.lexsort((tie_breakers, -weighted_scores.round(1)))
    rows_by_label = (order[sample.species[order] == label] for label in np.unique(sample.species))
    top_rows = [rows[: max(len(rows) // 2, N_TYPICAL)] for rows in rows_by_label]
    return sample[np.concatenate(top_rows)]


def explain_species(
    name: str, dataset: BinnedDataset, recording_indices: np.ndarray
) -> Explanation:
    """Fit a key to the single target column of `dataset`, and cross-validate it by recording."""
    target_mask = dataset.targets[:, 0]
    positive_recordings = np.unique(recording_indices[target_mask])
    explanation = Explanation(name, int(target_mask.sum()), len(positive_recordings))
    if min(explanation.n_syllables, np.sum(~target_mask)) < MIN_SYLLABLES:
        return explanation
    key = fit_key(dataset)
    if not key.conditions:
        return explanation
    if len(positive_recordings) < 2:
        return replace(explanation, key=key)
    # Assign folds round-robin, positive recordings first, so that no fold has all of them.
    negative_recordings = np.setdiff1d(np.arange(recording_indices.max() + 1), positive_recordings)
    order = np.concatenate([positive_recordings, negative_recordings])
    folds = np.argsort(order)[recording_indices] % N_FOLDS
    return replace(explanation, key=key, agreement=_cross_validate_key(dataset, folds))


def _cross_validate_key(dataset: BinnedDataset, folds: np.ndarray) -> Agreement:
    target_mask = dataset.targets[:, 0]
    predicted_mask = np.zeros_like(target_mask)
    for fold in np.unique(folds):
        test_mask = folds == fold
        key = fit_key(dataset[~test_mask])
        predicted_mask[test_mask] = key.matches(dataset.features[test_mask])
    return Agreement(
        overall=float(np.mean(predicted_mask == target_mask)),
        recall=float(predicted_mask[target_mask].mean()),
        precision=float(target_mask[predicted_mask].sum() / max(predicted_mask.sum(), 1)),
    )


def _select_typical_rows(sample: ExplanationSample, target_mask: np.ndarray) -> np.ndarray:
    """Take N_TYPICAL target rows round-robin from the recordings, in the sample's order."""
    rows = np.flatnonzero(target_mask)
    counters: defaultdict[int, count[int]] = defaultdict(count)
    ranks = [next(counters[recording_index]) for recording_index in sample.recording_indices[rows]]
    return rows[np.argsort(ranks, kind="stable")][:N_TYPICAL]
