"""The records that queries of the results database return."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.recordings import FAILED, OK
from birdmiml.domain.species_lists import SpeciesList

PENDING_REASON = "not analysed, because the run has not finished; run `annotate` to complete it"


@dataclass(frozen=True)
class StoredRecording:
    """One audio file and the outcome of its analysis.

    Attributes:
        continuous: false if the recorder removed silences, so that offsets are not clock time.
        lists: the species lists that applied, restricted to this recording's spans.
        content_hash: the result of `hashing.compute_content_hash` for the file.
        fingerprint: changes whenever the recording's syllables or predictions may have changed.
        familiarity: the similarity of the audio to the model's training audio, if it is measured.
        latitude, longitude: in decimal degrees, if they are known.
        zone: the IANA name of the site's time zone, or empty.
    """

    file: str
    status: str = OK
    reason: str = ""
    duration_s: float = 0.0
    start_time: datetime | None = None
    site: str = ""
    continuous: bool = True
    band_hz: float = 0.0
    channel: str = ""
    n_syllables: int = 0
    lists: tuple[SpeciesList, ...] = ()
    size_bytes: int = 0
    modified_ns: int = 0
    content_hash: str = ""
    fingerprint: str = ""
    familiarity: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    zone: str = ""

    @property
    def is_pending(self) -> bool:
        """Whether an unfinished run has yet to analyse the file. Its status is then `FAILED`."""
        return self.status == FAILED and self.reason == PENDING_REASON


class SpeciesNames(NamedTuple):
    """The standard names of a species. A name that is not known is empty."""

    scientific: str = ""
    common: str = ""


class LabelledSyllables(NamedTuple):
    """Syllables of one recording, without features, and their predictions."""

    syllables: Syllables
    predictions: SyllablePredictions


class SyllableRow(NamedTuple):
    """One syllable, with the columns of `SyllablePredictions`.

    `id` is valid until the syllable's recording is analysed again.
    """

    id: int
    file: str
    site: str
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    species: int
    score: float
    listed: int
    free_species: int
    top1: int
    top2: int
    top3: int
    score1: float
    score2: float
    score3: float
    sound_type: int
    source: int = 0


class SpeciesOccurrence(NamedTuple):
    """One species in one recording.

    Attributes:
        score: the recording-level score, as in species.csv.
        present, listed: the `PresenceState` values according to the model and to the lists.
        n_syllables: the number of syllables labelled with the species.
        best_syllable_id: the highest-scoring of those syllables. If there is none, the
            highest-scoring syllable with the species in its `top_species`; otherwise None.
        best_score: the species' score for that syllable.
    """

    file: str
    species: int
    site: str
    score: float
    present: int
    listed: int
    n_syllables: int
    best_syllable_id: int | None
    best_score: float
