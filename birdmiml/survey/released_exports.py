"""Finding the predictions in exports of version 0.1, whose rows have no checksum.

The manifest beside such an export has a digest of each file. If the stored results still reproduce
that digest, they give the original rows, and so the rows that a person has changed.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.errors import EXPECTED_ERRORS
from birdmiml.formats import audacity, raven
from birdmiml.formats.detection_export import DetectionRow, iter_detection_rows
from birdmiml.formats.labels import FileLabel, compute_checksum
from birdmiml.formats.tables.writer import escape_formula
from birdmiml.storage.export_manifest import EXPORTS_DIRECTORY, MANIFEST_FILE, ExportManifest
from birdmiml.survey.results import Results

_FILE_SUFFIXES = {"raven": raven.TABLE_SUFFIX, "audacity": ".txt"}


class ReleasedExports:
    """The exports of the results directories beside one audio directory."""

    def __init__(self, audio_directory: Path) -> None:
        self._parent_directory = audio_directory.absolute().parent
        self.load_manifest = cache(ExportManifest)
        self._find_directories = cache(self._list_directories)

    def select_edited_labels(
        self, path: Path, file: str, labels: Sequence[FileLabel], export_directory: Path | None
    ) -> list[FileLabel] | None:
        """Return the `labels` that differ from the original export, or None if it is not found.

        Args:
            path: The file that contains `labels`.
            file: The recording that it is named after.
            labels: Its rows.
            export_directory: The export that contains `path`, or None for a copy.
        """
        # Only an export has times in whole milliseconds.
        if not any(round(label.start_s * 1e6) % 1000 == 0 for label in labels):
            return None
        for directory in [export_directory] if export_directory else self._find_directories():
            if directory.name not in _FILE_SUFFIXES:
                continue
            manifest = self.load_manifest(directory)
            name = PurePosixPath(file).with_suffix("").as_posix() + _FILE_SUFFIXES[directory.name]
            if manifest.has_content(name, path.read_bytes()):
                return [label for label in labels if label.is_verified]
            for rows, text in _iter_candidate_exports(directory, file):
                if any(
                    manifest.has_content(name, item.encode())
                    for item in (text, text.replace("\n", "\r\n"))
                ):
                    checksums = {
                        compute_checksum(row.label, row.start_s, row.end_s)
                        for row in rows
                        if not row.is_verified
                    }
                    return [
                        label
                        for label in labels
                        if label.is_verified
                        or compute_checksum(label.species, label.start_s, label.end_s)
                        not in checksums
                    ]
        return None

    def _list_directories(self) -> list[Path]:
        with suppress(OSError):
            manifests = self._parent_directory.glob(f"*/{EXPORTS_DIRECTORY}/*/{MANIFEST_FILE}")
            return sorted(path.parent for path in manifests)
        return []


def _iter_candidate_exports(directory: Path, file: str) -> Iterator[tuple[list[DetectionRow], str]]:
    """Yield the rows and text of `file`'s export, with and without verdicts and `--named-only`."""
    with suppress(*EXPECTED_ERRORS), Results(directory.parents[1]) as results:
        if not (recording := results.get_recording(file)):
            return
        channel = results.channel or 1
        for verdicts in (results.get_verdicts(file), ()):
            detections = results.iter_detections(recording, verdicts)
            all_rows = [row for batch in detections for row in iter_detection_rows(batch)]
            for rows in (all_rows, [row for row in all_rows if row.label != UNKNOWN]):
                is_raven = directory.name == "raven"
                yield (
                    rows,
                    _format_raven(rows, channel)
                    if is_raven
                    else "".join(map(audacity.format_label, rows)),
                )


def _format_raven(rows: Iterable[DetectionRow], channel: int) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(raven.OUTPUT_COLUMNS)
    for number, row in enumerate(rows, 1):
        writer.writerow(
            raven.format_row(row._replace(label=escape_formula(row.label)), number, channel)
        )
    return stream.getvalue()
