"""Splitting recordings into cross-validation folds without leakage between them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from birdmiml.domain.training_set import TrainingSet


@dataclass(frozen=True)
class Folds:
    """The file names in each fold, and whether every site is within one fold."""

    files: tuple[tuple[str, ...], ...]
    by_site: bool

    def get_fold_indices(self, files: Iterable[str]) -> np.ndarray:
        """Return the index of the fold of each of `files`."""
        fold_by_file = {file: fold for fold, members in enumerate(self.files) for file in members}
        return np.array([fold_by_file[file] for file in files])


def split_into_folds(training_set: TrainingSet, n_folds: int, *, by_site: bool = True) -> Folds:
    """Split the recordings into at most `n_folds` folds, stratified by species.

    Recordings that share a list or have the same content are in one fold, so the result may have
    only one fold. With `by_site`, so are the recordings of each site, provided that every recording
    has a site and that this leaves at least two groups.
    """
    recordings = training_set.recordings
    sites = {file: recording.site for file, recording in recordings.items()}
    content_hashes = {file: recording.content_hash for file, recording in recordings.items()}
    links = [[span.file for span in species_list.spans] for species_list in training_set.lists]
    links += _group_files_by_value(content_hashes)
    site_groups = _find_connected_components(recordings, links + _group_files_by_value(sites))
    by_site = by_site and len(site_groups) > 1 and all(sites.values())
    groups = site_groups if by_site else _find_connected_components(recordings, links)

    species_by_file: dict[str, set[str]] = defaultdict(set)
    for species_list in training_set.lists:
        species_by_file[species_list.spans[0].file] |= species_list.species
    for annotation in training_set.annotations:
        species_by_file[annotation.file].add(annotation.species)
    group_counts = [
        Counter(name for file in files for name in species_by_file[file]) for files in groups
    ]
    total_counts = Counter(name for names in species_by_file.values() for name in names)

    def get_priority(group: int) -> tuple[int, float]:
        """Order the largest groups first, and then those with the rarest species."""
        rarest_count = min((total_counts[name] for name in group_counts[group]), default=np.inf)
        return -len(groups[group]), rarest_count

    folds: list[list[str]] = [[] for _ in groups[:n_folds]]
    fold_counts: list[Counter[str]] = [Counter() for _ in folds]
    for group in sorted(range(len(groups)), key=get_priority):
        group_species = sorted(group_counts[group])
        fold_loads = [
            (sum(counts[name] / total_counts[name] for name in group_species), len(files))
            for counts, files in zip(fold_counts, folds, strict=True)
        ]
        fold = fold_loads.index(min(fold_loads))
        folds[fold] += groups[group]
        fold_counts[fold] += group_counts[group]
    return Folds(tuple(tuple(sorted(files)) for files in folds), by_site)


def _group_files_by_value(value_by_file: Mapping[str, str]) -> list[list[str]]:
    """Group the files that have the same non-empty value."""
    files_by_value = defaultdict(list)
    for file, value in value_by_file.items():
        files_by_value[value].append(file)
    return [files for value, files in files_by_value.items() if value]


def _find_connected_components(files: Iterable[str], links: list[list[str]]) -> list[list[str]]:
    """Return the sorted sets of `files` that `links` connect, directly or transitively."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and only training needs it.

    components = DisjointSet(files)
    for first_file, *other_files in links:
        for other_file in other_files:
            components.merge(first_file, other_file)
    return sorted(map(sorted, components.subsets()))
