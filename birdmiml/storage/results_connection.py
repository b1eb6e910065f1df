"""Opening the results database, and its settings."""

import json
import sqlite3
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.result_rows import SpeciesNames
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.errors import UserError
from birdmiml.storage.front_end_fields import decode_front_end
from birdmiml.storage.results_schema import DATABASE_FILE, migrate_database
from birdmiml.text import normalise_key

_BUSY_TIMEOUT_S = 30


class ResultsConnection:
    """A connection to `results.sqlite`. It can read during a run; open one for each thread.

    `connection`, `settings` and the `write_` methods are for the `storage` package only.

    Args:
        snapshot: read the database as it is now, whatever a run writes later.

    Raises:
        UserError: if `directory` has no database, or one that is damaged or has a newer format.
    """

    def __init__(self, directory: Path, *, snapshot: bool = False) -> None:
        self.directory = directory
        path = directory / DATABASE_FILE
        if not path.is_file():
            raise UserError(
                f"{directory} contains no results ({DATABASE_FILE} is missing); pass a directory "
                "that `annotate` wrote"
            )
        self.connection = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_S)
        try:
            migrate_database(self.connection, path)
            if snapshot:
                self.connection.execute("BEGIN")
            rows = self.connection.execute("SELECT name, json FROM settings")
            self.settings: dict[str, Any] = {name: json.loads(text) for name, text in rows}
        except UserError:
            self.close()
            raise
        except sqlite3.DatabaseError as error:
            self.close()
            raise UserError(
                f"{path} cannot be read ({error}); check that it is writable, or if it is damaged, "
                "delete it and run `annotate` again (verdicts are in a separate file)"
            ) from error

    def write_settings(self, settings: Mapping[str, object]) -> None:
        """Store `settings`, and commit."""
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        with self.connection as connection:
            connection.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
        self.settings.update(settings)
        for name in "species", "species_indices", "_spellings":
            vars(self).pop(name, None)

    def write_audio_directory(self, audio_directory: Path) -> None:
        """Store the absolute path, and a relative one that stays valid if a common parent moves."""
        absolute_path, parent_directory = audio_directory.resolve(), self.directory.resolve().parent
        portable_path = absolute_path
        if absolute_path.is_relative_to(parent_directory):
            portable_path = Path("..") / absolute_path.relative_to(parent_directory)
        settings = {"audio_folder": str(absolute_path), "audio_from_here": portable_path.as_posix()}
        self.write_settings(settings)

    def close(self) -> None:
        self.connection.close()

    @cached_property
    def species(self) -> tuple[str, ...]:
        """The model's species; empty if there was no model."""
        return tuple(self.settings.get("species", ()))

    @cached_property
    def species_indices(self) -> dict[str, int]:
        """The inverse of `species`."""
        return {name: index for index, name in enumerate(self.species)}

    @property
    def species_names(self) -> dict[str, SpeciesNames]:
        """The scientific and common names of each species that has any."""
        stored_names = self.settings.get("species_names", {})
        return {species: SpeciesNames(*names) for species, names in stored_names.items()}

    @property
    def optional_species(self) -> frozenset[str]:
        """The species that tables include only where they are found."""
        return frozenset(self.settings.get("optional_species", ()))

    def resolve_species(self, name: str) -> str:
        """Apply the aliases and the model's spelling of the last run to the species `name`."""
        if not self.settings.get("aliases") and (name == UNKNOWN or name in self.species_indices):
            return name  # Normalising the thousands of species of a network takes milliseconds.
        return self._spellings.get(normalise_key(name), name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        aliases = self.settings.get("aliases", {})
        spellings = {normalise_key(name): name for name in (*aliases.values(), *self.species)}
        resolved_aliases = {key: spellings[normalise_key(name)] for key, name in aliases.items()}
        # An alias of `unknown` must not turn a verdict into the claim that there is no bird.
        return spellings | {
            key: name
            for key, name in resolved_aliases.items()
            if UNKNOWN not in (key, normalise_key(name))
        }

    @property
    def run_options(self) -> dict[str, Any]:
        """The options of the last run; empty if none were stored."""
        return self.settings.get("run_options", {})

    @property
    def run_id(self) -> str:
        """A token that is different for each run."""
        return self.settings.get("run_id", "")

    @property
    def is_interrupted(self) -> bool:
        """Whether a run stopped without recording which files it had yet to analyse."""
        return self.settings.get("interrupted", False)

    @property
    def colours(self) -> dict[str, int]:
        """The palette index that the model assigned to each species."""
        return self.settings.get("colours") or {}

    @property
    def model_id(self) -> str:
        """The id of the model; empty if there was none."""
        return self.settings.get("model_id", "")

    @property
    def model_path(self) -> str:
        """The absolute path of the model at the last run; empty if there was none."""
        return self.settings.get("model_path", "")

    @property
    def predictor_key(self) -> str:
        """The `keys.compute_predictor_key` of the stored results; empty in a new database."""
        return self.settings.get("labelling", "")

    @property
    def front_end(self) -> FrontEndConfig:
        return decode_front_end(self.settings.get("front_end", {}))

    @property
    def channel(self) -> int | None:
        """The one-based channel that the user selected, if any."""
        return self.settings.get("channel")

    @property
    def stored_audio_directory(self) -> str | None:
        """The last recorded absolute path of the audio directory; None in a new database."""
        return self.settings.get("audio_folder")

    @property
    def audio_directory(self) -> Path:
        """The recorded audio directory, or its new path if it was moved along with the results."""
        stored_path = Path(self.settings["audio_folder"])
        moved_path = (self.directory / self.settings["audio_from_here"]).resolve()
        return moved_path if not stored_path.is_dir() and moved_path.is_dir() else stored_path
