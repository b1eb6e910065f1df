"""The species that a run with a network can name, and their prior odds in each recording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from birdmiml.domain.predictions import NO_LABEL
from birdmiml.domain.recordings import Recording
from birdmiml.domain.result_rows import SpeciesNames
from birdmiml.model.fusion_model import FusionModel
from birdmiml.pretrained.names import NameMatcher, match_labels
from birdmiml.pretrained.ranges import compute_range_mask, get_week
from birdmiml.text import normalise_key

# Candidates share the prior odds of this many species, so a long list lowers the odds of each.
_EXPECTED_SPECIES = 100
# Other labels still compete, so that a candidate does not take the name of a clear other sound.
_NON_CANDIDATE_ODDS = 0.015
# The factor on the odds of a species that none of a model's lists names.
_UNLISTED_ODDS = 0.15


@dataclass(frozen=True)
class RangeFilter:
    """A range model, and the (latitude, longitude) that overrides each recording's own."""

    path: Path
    location: tuple[float, float] | None

    def compute_label_mask(self, recording: Recording, n_labels: int) -> np.ndarray:
        """Return whether each label is in range; all are if `recording` has no coordinates."""
        latitude, longitude = self.location or (recording.latitude, recording.longitude)
        if latitude is None or longitude is None:
            return np.ones(n_labels, bool)
        week = get_week(recording.start_time)
        return compute_range_mask(self.path, latitude, longitude, week, n_labels)


@dataclass(frozen=True)
class CandidateSpecies:
    """The model's species, then the others that the user names, then the optional ones.

    Attributes:
        species: the names that results use.
        label_indices: (species,), each one's label in the network, or `NO_LABEL`.
        n_trained: the number of the model's species.
        n_required: the number of species that have a score in every recording.
        range_filter: limits the species after the model's.
    """

    species: tuple[str, ...]
    label_indices: np.ndarray
    n_trained: int
    n_required: int
    range_filter: RangeFilter | None = None

    @classmethod
    def from_model(cls, species: tuple[str, ...], fusion: FusionModel) -> Self:
        """Return only the `species` that `fusion` was fitted to."""
        return cls(species, fusion.label_indices, len(species), len(species))

    def compute_prior_odds(
        self, recording: Recording, n_labels: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each label's prior odds, and the indices of the untrained candidate species."""
        is_candidate = self.label_indices != NO_LABEL
        trained_labels = self.label_indices[: self.n_trained][is_candidate[: self.n_trained]]
        is_candidate[: self.n_trained] = False
        if self.range_filter:
            label_mask = self.range_filter.compute_label_mask(recording, n_labels)
            is_candidate &= label_mask[self.label_indices]
        species_indices = np.flatnonzero(is_candidate)
        odds = np.full(n_labels, _NON_CANDIDATE_ODDS, np.float32)
        odds[self.label_indices[species_indices]] = _compute_shared_odds(len(species_indices))
        if self.n_trained:
            odds *= _UNLISTED_ODDS
        required_indices = species_indices[species_indices < self.n_required]
        odds[self.label_indices[required_indices]] = _compute_shared_odds(len(required_indices))
        odds[trained_labels] = 1
        return odds, species_indices

    def get_standard_names(self, matcher: NameMatcher) -> dict[str, SpeciesNames]:
        """Return the scientific and common name of each species that has a label."""
        labels = matcher.labels
        return {
            name: SpeciesNames(labels.scientific_names[index], labels.common_names[index])
            for name, index in zip(self.species, self.label_indices.tolist(), strict=True)
            if index != NO_LABEL
        }


def build_candidates(
    matcher: NameMatcher,
    trained_labels: dict[str, int],
    named_species: Sequence[str],
    *,
    include_all: bool,
    ignored_labels: Iterable[int] = (),
    range_filter: RangeFilter | None = None,
) -> CandidateSpecies:
    """Collect the species of a run, with one name for each label that the model lacks.

    Args:
        matcher: the network's labels.
        trained_labels: the label, or `NO_LABEL`, of each of the model's species in order.
        named_species: other names from `--species` and the lists. They keep their spelling.
        include_all: whether every other species of the network is an optional candidate. These get
            scientific names if most of the user's names are scientific, and else common names.
        ignored_labels: labels that are never optional candidates.
        range_filter: limits the candidates in each recording.
    """
    label_by_name = dict(trained_labels)
    used_labels, used_keys = set(trained_labels.values()), set(map(normalise_key, trained_labels))

    def add_species(name: str, label: int) -> None:
        if normalise_key(name) not in used_keys and (label == NO_LABEL or label not in used_labels):
            label_by_name[name] = label
            used_labels.add(label)
            used_keys.add(normalise_key(name))

    for name, label in zip(
        named_species, match_labels(named_species, matcher).tolist(), strict=True
    ):
        # A line of BirdNET's list format has both names.
        add_species(name if label == NO_LABEL else name.rpartition("_")[2], label)
    n_required, labels = len(label_by_name), matcher.labels
    if include_all:
        matched_names = [name for name, label in label_by_name.items() if label != NO_LABEL]
        scientific_count = sum(
            matcher.match_scientific_name(name) is not None for name in matched_names
        )
        is_scientific = 2 * scientific_count > len(matched_names)
        used_labels.update(ignored_labels)
        for label, name in enumerate(
            labels.scientific_names if is_scientific else labels.common_names
        ):
            if labels.is_species(label):
                add_species(name, label)
    label_indices = np.array(list(label_by_name.values()), int)
    return CandidateSpecies(
        tuple(label_by_name), label_indices, len(trained_labels), n_required, range_filter
    )


def _compute_shared_odds(n_species: int) -> float:
    return _EXPECTED_SPECIES / max(n_species, _EXPECTED_SPECIES)
