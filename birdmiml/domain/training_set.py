"""The data that a model is trained on, which its file retains so that it can be extended."""

from collections.abc import Collection
from dataclasses import dataclass

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import UNKNOWN, SpeciesList

# An uncertain list entry with at least this probability is trained on as a listed species.
_MIN_ENTRY_PROBABILITY = 0.5


def get_trainable_species(species_list: SpeciesList) -> frozenset[str]:
    """Return the listed species, and the uncertain ones that are probably audible."""
    return species_list.species | {
        name
        for name, probability in species_list.uncertain
        if probability >= _MIN_ENTRY_PROBABILITY
    }


@dataclass(frozen=True)
class TrainingRecording:
    """The syllables in those 10 s windows of a recording that a list or an annotation overlaps.

    Attributes:
        duration_s: the duration of the entire recording.
        band_hz: the upper limit of the recording's frequency band.
        content_hash: the result of `hashing.compute_content_hash` for the audio file.
        start_time: in ISO 8601 format, or empty if not known.
        windows: the indices of the analysed windows.
        n_dropped: the number of their syllables that were omitted to bound the training set.
        window_keys: if any were, the keys of `select_window_signatures` for the whole windows.
    """

    syllables: Syllables
    duration_s: float
    band_hz: float
    site: str = ""
    content_hash: str = ""
    start_time: str = ""
    windows: tuple[int, ...] = ()
    n_dropped: int = 0
    window_keys: tuple[int, ...] = ()


@dataclass(frozen=True)
class TrainingSet:
    """Recordings and their labels. Every span's and annotation's file is a key of `recordings`."""

    recordings: dict[str, TrainingRecording]
    lists: tuple[SpeciesList, ...]
    annotations: tuple[BoxAnnotation, ...] = ()

    @property
    def species(self) -> tuple[str, ...]:
        """The listed and positively annotated species in sorted order, excluding `unknown`."""
        listed_species = {
            name for species_list in self.lists for name in get_trainable_species(species_list)
        }
        annotated_species = {box.species for box in self.annotations if box.is_positive}
        return tuple(sorted((listed_species | annotated_species) - {UNKNOWN}))

    @property
    def n_syllables(self) -> int:
        return sum(len(recording.syllables) for recording in self.recordings.values())

    @property
    def n_dropped(self) -> int:
        return sum(recording.n_dropped for recording in self.recordings.values())

    def select_recordings(self, files: Collection[str]) -> "TrainingSet":
        """Return the subset for `files`, which must not share a list with any other recording."""
        selected = set(files)
        return TrainingSet(
            {file: recording for file, recording in self.recordings.items() if file in selected},
            tuple(item for item in self.lists if item.spans[0].file in selected),
            tuple(annotation for annotation in self.annotations if annotation.file in selected),
        )
