"""Bounding a training set while it is read, by keeping the most diverse syllables of each list."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.annotations import BoxAnnotation, group_by_file, match_annotations
from birdmiml.domain.species_lists import UNKNOWN, Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording, get_trainable_species
from birdmiml.extraction.chunks import CHUNK_WINDOWS
from birdmiml.miml.embedding import Embedding, fit_embedding
from birdmiml.model.syllable_index import compute_syllable_keys, select_window_signatures

# Above this size, the training set is sampled. See `compute_syllable_limit`.
MAX_SAMPLE_BYTES = 384 * 2**20
# The measured peak memory of a fit, per syllable.
_BYTES_PER_FEATURE, _BYTES_PER_SPECIES = 12, 60
# The quotas of annotated and of unlisted syllables in a chunk, relative to the median list's.
_ANNOTATED_WEIGHT, _UNLISTED_WEIGHT = 10.0, 0.25
_N_AXES = 32
# The buffer is pruned when it exceeds `max_syllables` by this factor.
_BUFFER_FACTOR = 1.25


def compute_syllable_limit(n_features: int, n_species: int) -> int:
    """Return the number of syllables whose arrays take `MAX_SAMPLE_BYTES` during a fit."""
    return MAX_SAMPLE_BYTES // (_BYTES_PER_FEATURE * n_features + _BYTES_PER_SPECIES * n_species)


@dataclass
class _Block:
    """The remaining syllables of one chunk. `costs` is None until they are first ranked."""

    syllables: Syllables
    original_count: int
    costs: np.ndarray | None = None
    window_keys: tuple[int, ...] = ()


class SyllableSampler:
    """Keeps at most `max_syllables` of a stream of syllables, and all of them if they fit.

    In each chunk, the syllables of each list and of each annotated species are ranked by
    farthest-first traversal, so a rare sound precedes the repeats of a common one. A syllable's
    cost is its rank divided by its list's weight, and the lowest costs are kept.

    Args:
        species_lists, annotations: the supervision.
        chunk_counts: the number of chunks that each of `species_lists` overlaps.
        max_syllables: the size of the sample; None for no limit.
    """

    def __init__(
        self,
        species_lists: Sequence[SpeciesList],
        annotations: Sequence[BoxAnnotation],
        chunk_counts: Sequence[int],
        max_syllables: int | None,
    ) -> None:
        self._max_syllables = max_syllables
        self._list_weights = _compute_list_weights(species_lists, chunk_counts)
        self._annotations = group_by_file(annotations)
        self._spans: dict[str, list[tuple[Span, int]]] = defaultdict(list)
        for list_index, species_list in enumerate(species_lists):
            for span in species_list.spans:
                self._spans[span.file].append((span, list_index))
        self._blocks: dict[str, list[_Block]] = defaultdict(list)
        self._buffered_count = 0
        self._embedding: Embedding | None = None

    def add_syllables(self, file: str, syllables: Syllables) -> None:
        """Add the next whole chunks of `file`."""
        boundaries = np.flatnonzero(np.diff(syllables.window_indices // CHUNK_WINDOWS)) + 1
        for start, stop in zip([0, *boundaries], [*boundaries, len(syllables)], strict=True):
            self._blocks[file].append(_Block(syllables[start:stop], int(stop - start)))
        self._buffered_count += len(syllables)
        self._prune_buffer(_BUFFER_FACTOR)

    def remove_file(self, file: str) -> None:
        """Discard the syllables that were added for `file`."""
        self._buffered_count -= sum(len(block.syllables) for block in self._blocks.pop(file, ()))

    def build_recordings(
        self, recordings: Mapping[str, TrainingRecording]
    ) -> dict[str, TrainingRecording]:
        """Return `recordings` with the sample as their syllables. This empties the sampler."""
        self._prune_buffer(1)
        sampled = {}
        for file, recording in recordings.items():
            blocks = self._blocks.pop(file)
            syllables = Syllables.concatenate([block.syllables for block in blocks])
            n_dropped = sum(block.original_count for block in blocks) - len(syllables)
            # Only whole windows have valid signatures, so those of an earlier sample are kept.
            if n_dropped and not recording.n_dropped:
                keys = tuple(key for block in blocks for key in block.window_keys)
                recording = replace(recording, window_keys=keys)
            sampled[file] = replace(
                recording, syllables=syllables, n_dropped=recording.n_dropped + n_dropped
            )
        return sampled

    def _prune_buffer(self, tolerance: float) -> None:
        """Keep the lowest costs if the buffer exceeds `tolerance` times `max_syllables`."""
        if self._max_syllables is None or self._buffered_count <= tolerance * self._max_syllables:
            return
        blocks = [(file, block) for file, items in self._blocks.items() for block in items]
        if self._embedding is None:
            tables = [block.syllables.features[:, :N_FEATURES] for _, block in blocks]
            self._embedding = fit_embedding(np.concatenate(tables), _N_AXES)
        block_costs = []
        for file, block in blocks:
            if block.costs is None:
                block.costs = self._compute_costs(file, block.syllables, self._embedding)
                signatures = select_window_signatures(block.syllables)
                block.window_keys = tuple(compute_syllable_keys(signatures).tolist())
            block_costs.append(block.costs)
        keep_mask = np.zeros(self._buffered_count, bool)
        keep_mask[np.concatenate(block_costs).argsort(kind="stable")[: self._max_syllables]] = True
        block_masks = np.split(keep_mask, np.cumsum([len(costs) for costs in block_costs]))
        for (_, block), costs, mask in zip(blocks, block_costs, block_masks, strict=False):
            if not mask.all():
                block.syllables, block.costs = block.syllables[mask], costs[mask]
        self._buffered_count = self._max_syllables

    def _compute_costs(self, file: str, syllables: Syllables, embedding: Embedding) -> np.ndarray:
        """Return each syllable's rank in its stratum, divided by the stratum's weight."""
        strata = np.full(len(syllables), -1)
        weights = np.full(len(syllables), _UNLISTED_WEIGHT)
        for span, list_index in self._spans[file]:
            rows = syllables.get_time_slice(span.start_s, span.end_s)
            strata[rows], weights[rows] = list_index, self._list_weights[list_index]
        if annotations := self._annotations.get(file):
            labels = [(item.species, item.is_positive) for item in annotations]
            label_indices = np.unique(labels, axis=0, return_inverse=True)[1].ravel()
            matches = match_annotations(annotations, syllables)
            strata[matches >= 0] = len(self._list_weights) + label_indices[matches[matches >= 0]]
            weights[matches >= 0] = _ANNOTATED_WEIGHT

        points = embedding.embed_features(syllables.features[:, :N_FEATURES])
        # A pseudo-random fraction breaks the ties between lists, independently of their order.
        ranks = compute_syllable_keys(syllables) / 2.0**64
        for stratum in np.unique(strata):
            ranks[strata == stratum] += rank_farthest_first(points[strata == stratum])
        return ranks / weights


def rank_farthest_first(points: np.ndarray) -> np.ndarray:
    """Rank `points` from the most central, each next one being farthest from all before it."""
    points = points - points.mean(axis=0)
    squared_norms = np.einsum("ij,ij->i", points, points)
    ranks, min_distances = np.empty(len(points), int), np.full(len(points), np.inf, np.float32)
    row = squared_norms.argmin()
    for rank in range(len(points)):
        distances = squared_norms + squared_norms[row] - 2 * (points @ points[row])
        np.minimum(min_distances, distances, out=min_distances)
        ranks[row], min_distances[row] = rank, -np.inf
        row = min_distances.argmax()
    return ranks


def _compute_list_weights(
    species_lists: Sequence[SpeciesList], chunk_counts: Sequence[int]
) -> np.ndarray:
    """Return each list's weight per chunk: higher if it has many species, or rarely listed ones."""
    species_sets = [sorted(get_trainable_species(item)) or [UNKNOWN] for item in species_lists]
    list_counts = Counter(name for names in species_sets for name in names)
    weights = np.array([sum(list_counts[name] ** -0.5 for name in names) for names in species_sets])
    weights /= np.maximum(chunk_counts, 1)
    return weights / np.median(weights) if len(weights) else weights
