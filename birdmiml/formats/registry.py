"""The supported external formats. A format is a module that implements a protocol below."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from birdmiml.formats import (
    audacity,
    birdclef,
    birdnet,
    birdnet_results,
    ebird,
    generic_checklist,
    kaleidoscope,
    point_count,
    raven,
    wildtrax,
)
from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.detection_export import ExportSelection, OpenOutput
from birdmiml.formats.labels import FileLabel
from birdmiml.formats.tables.table import Table

DetectionWriter = Callable[[OpenOutput, ExportSelection], None]


class AnnotationFormat(Protocol):
    """A file format of labelled time-frequency boxes."""

    def matches_label_file(self, path: Path, head: str) -> bool:
        """Return whether the file at `path`, whose text starts with `head`, has this format."""

    def read_annotations(self, path: Path, encoding: str | None = None) -> list[FileLabel]:
        """Read the labels, with unresolved files and species."""


class ChecklistFormat(Protocol):
    """A table format of species lists."""

    NAME: str
    ROLES: dict[str, str]
    DIALECT: ChecklistDialect

    def matches_format(self, table: Table) -> bool:
        """Return whether `table`, which has the generic roles, has this format."""

    def convert_table(self, table: Table, context: TableContext) -> Table:
        """Convert `table`, which has this format's ROLES, to a generic checklist."""


# Formats are tested in order.
ANNOTATION_FORMATS: tuple[AnnotationFormat, ...] = (raven, kaleidoscope, audacity)
CHECKLIST_FORMATS: tuple[ChecklistFormat, ...] = (
    ebird,
    wildtrax,
    birdnet_results,
    kaleidoscope,
    birdclef,
    point_count,
    generic_checklist,
)
DETECTION_WRITERS: dict[str, DetectionWriter] = {
    "raven": raven.write_detections,
    "audacity": audacity.write_detections,
    "birdnet": birdnet.write_detections,
}


def detect_annotation_format(path: Path, head: str) -> AnnotationFormat | None:
    """Return the format of the file at `path`, whose text starts with `head`, or None."""
    return next((item for item in ANNOTATION_FORMATS if item.matches_label_file(path, head)), None)


def detect_checklist_format(table: Table) -> ChecklistFormat:
    """Return the format of `table`."""
    return next(item for item in CHECKLIST_FORMATS if item.matches_format(table))
