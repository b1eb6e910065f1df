"""Options that control how an audio directory and its tables are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from birdmiml.domain.dates import DateOrder


class SiteSource(StrEnum):
    """The attribute of a recording that determines its site."""

    DIRECTORY = "folder"
    RECORDER = "recorder"


@dataclass(frozen=True)
class ReadingOptions:
    """Input options. A value of None is inferred from the files.

    Attributes:
        encoding: Encoding of text tables. UTF-8, UTF-16 and cp1252 are detected.
        aliases: Alias table. It takes precedence over `aliases.*` in the audio directory.
        deployments: Deployments table. It replaces `deployments.*` in the audio directory.
        date_order: Order of day and month in ambiguous dates.
        site_from: Source of site names. The default is the directory, else the recorder.
        species_from_directories: Whether each recording's directory names a species in it.
        columns: The role of each checklist heading, which overrides the detected role. The roles
            are the keys of `formats.checklist.columns.ROLES`; `other` ignores the column.
    """

    encoding: str | None = None
    aliases: Path | None = None
    deployments: Path | None = None
    date_order: DateOrder | None = None
    site_from: SiteSource | None = None
    species_from_directories: bool = False
    columns: Mapping[str, str] | None = None


DEFAULT_READING_OPTIONS = ReadingOptions()
