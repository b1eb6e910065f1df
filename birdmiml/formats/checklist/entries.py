"""The result of reading one checklist row, and the context that every format receives."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from birdmiml.formats.tables.table import Row

WarningHandler = Callable[[str], None]


class Entry(NamedTuple):
    """The unresolved species names of one surveyed row.

    Attributes:
        uncertain: Further names, each with the probability that it is audible.
    """

    row: Row
    names: tuple[str, ...] = ()
    complete: bool = True
    uncertain: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class TableContext:
    """The surroundings of a table.

    Attributes:
        path: The file that contains the table.
        known_name_keys: The normalised names that are already species or aliases.
        log_warning: Receives a message for each uncertain interpretation.
    """

    path: Path
    known_name_keys: Container[str]
    log_warning: WarningHandler


@dataclass(frozen=True)
class ChecklistDialect:
    """The conventions that differ between checklist formats.

    Attributes:
        split_on_commas: Whether a comma can separate species.
        complete_by_default: Whether a row with no `complete` value is a complete list.
        is_classifier_output: Whether the rows are detections that a person's lists override.
    """

    split_on_commas: bool = True
    complete_by_default: bool = True
    is_classifier_output: bool = False
