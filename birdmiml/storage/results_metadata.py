"""The settings, recordings, thresholds and verdicts of a results directory."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.annotations import group_by_file
from birdmiml.domain.result_rows import SpeciesNames, StoredRecording
from birdmiml.domain.verdicts import Verdict
from birdmiml.storage.results_database import ResultsDatabase
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.text import format_count


class ResultsMetadata:
    """The part of `Results` that reads no syllables."""

    def __init__(self, path: Path) -> None:
        self.directory = Path(path)
        self.database = ResultsDatabase(self.directory, snapshot=True)
        self.verdict_store = VerdictStore(self.directory, self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @cached_property
    def species(self) -> tuple[str, ...]:
        """The model's species, to which all species indices refer; empty if there was no model."""
        return self.database.species

    @cached_property
    def species_names(self) -> dict[str, SpeciesNames]:
        """The scientific and common names of each species that has any."""
        return self.database.species_names

    @cached_property
    def optional_species(self) -> frozenset[str]:
        """The species that tables include only where they are found."""
        return self.database.optional_species

    @property
    def colours(self) -> dict[str, int]:
        """The palette index that the model assigned to each species."""
        return self.database.colours

    @property
    def model_id(self) -> str:
        """The id of the model; empty if there was none."""
        return self.database.model_id

    @property
    def model_path(self) -> str:
        """The absolute path of the model at the last run; empty if there was none."""
        return self.database.model_path

    @property
    def run_options(self) -> dict[str, Any]:
        """The options of the last run; empty if none were stored."""
        return self.database.run_options

    @property
    def front_end(self) -> FrontEndConfig:
        return self.database.front_end

    @property
    def channel(self) -> int | None:
        """The one-based channel that the user selected, if any."""
        return self.database.channel

    @property
    def audio_directory(self) -> Path:
        """The recorded audio directory, or its new path if it was moved along with the results."""
        return self.database.audio_directory

    def recordings(self) -> Iterator[StoredRecording]:
        """Yield every recording, including failed and pending ones, in order of file name."""
        return self.database.iter_recordings(include_pending=True)

    def count_pending_recordings(self) -> int:
        """Count the recordings that an unfinished run has yet to analyse."""
        return self.database.count_pending_recordings()

    def describe_partial_run(self) -> str:
        """Return a warning if the last run has not finished, or else an empty string."""
        if pending_count := self.count_pending_recordings():
            detail = f"{format_count(pending_count, 'recording')} not analysed, and reported as NA"
        elif self.database.is_interrupted:
            detail = "some recordings may be missing"
        else:
            return ""
        return (
            f"the results in {self.directory} are incomplete ({detail}); let `annotate` finish, "
            "or run it again to resume"
        )

    def get_revision(self) -> str:
        """Return a token that changes whenever a run, a verdict or a threshold changes a result."""
        verdicts_revision = self.verdict_store.get_revision()
        return f"{self.database.run_id}/{self.count_pending_recordings()}/{verdicts_revision}"

    def get_copies(self, file: str) -> list[str]:
        """Return the files, including `file`, that have its content and so share its verdicts."""
        content_hash = self.database.get_content_hash(file)
        return self.database.find_files(content_hash) if content_hash else [file]

    def get_recording(self, file: str) -> StoredRecording | None:
        return self.database.get_recording(file)

    def get_sites(self) -> list[str]:
        """Return the distinct sites in sorted order."""
        return self.database.get_sites()

    def get_silent_windows(self, file: str) -> np.ndarray:
        """Return, for each 10 s window of `file`, whether it is digital silence."""
        return self.database.get_silent_windows(file)

    def get_thresholds(self) -> dict[str, float]:
        """Read the minimum accepted score of each species that has one for this model."""
        thresholds = self.verdict_store.get_thresholds(self.model_id)
        return {self.database.resolve_species(name): score for name, score in thresholds.items()}

    def get_verdicts(self, file: str | None = None, *, distinct: bool = False) -> list[Verdict]:
        """Read the current verdicts of `file`, or of all files; see `VerdictStore.get_verdicts`."""
        return self.verdict_store.get_verdicts(file, distinct=distinct)

    def get_verdicts_by_file(self) -> dict[str, list[Verdict]]:
        """Read the current verdicts of each file that has any."""
        return group_by_file(self.get_verdicts())
