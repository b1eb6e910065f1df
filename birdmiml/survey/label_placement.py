"""Assigning the labels of one file to recordings, including those of Raven's file sequences."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.formats.labels import FileLabel
from birdmiml.survey.checklists.file_index import (
    AmbiguousMatch,
    FileIndex,
    FileMatch,
    FileReference,
)

_SEQUENCE_REMEDY = (
    "for a file sequence, add Raven's measurements 'Begin File' and 'File Offset (s)'"
)


class LabelPlacer:
    """Converts labels to annotations of `recordings`."""

    def __init__(self, recordings: Sequence[Recording], file_index: FileIndex) -> None:
        self._file_index = file_index
        self._previous_recordings = {
            second.file: first
            for first, second in pairwise(recordings)
            if first.file.rpartition("/")[0] == second.file.rpartition("/")[0]
        }

    def place_labels(
        self, labels: Sequence[FileLabel], filename_match: FileMatch | None
    ) -> tuple[list[BoxAnnotation], Counter[str]]:
        """Return the labels clipped to their recordings, and exclusion counts by reason.

        `filename_match` is the recording that the label file is named after.
        """
        raw_paths = {path for label in labels for path in (label.file, label.end_file) if path}
        matches = self._file_index.match_references(map(FileReference, raw_paths))
        match_by_path = {reference.raw_path: match for reference, match in matches.items()}
        first_start_s = min((label.start_s for label in labels), default=0)
        annotations, exclusion_counts = [], Counter[str]()
        for label in labels:
            match = match_by_path.get(label.file) if label.file else filename_match
            if match is None and label.file:
                exclusion_counts[f"there is no recording {label.file}"] += 1
            elif match is None:
                exclusion_counts["no recording has its name; name it after its recording"] += 1
            elif isinstance(match, AmbiguousMatch):
                exclusion_counts[
                    f"{match.cause}; {match.remedy}" if label.file else match.cause
                ] += 1
            elif match.status == FAILED:
                exclusion_counts[f"{match.file} cannot be read"] += 1
            elif label.start_s >= match.duration_s:
                remedy = f"; {_SEQUENCE_REMEDY}" if label.is_sequence_time else ""
                exclusion_counts[f"they start past the end of {match.file}{remedy}"] += 1
            elif label.is_sequence_time and self._may_be_shifted(
                match, filename_match, first_start_s
            ):
                reason = f"their offset in {match.file} is unknown; add Raven's 'File Offset (s)'"
                exclusion_counts[reason] += 1
            else:
                annotations.append(_clip_label(label, match, label.start_s, label.end_s))
                annotations += self._continue_label(label, match, match_by_path.get(label.end_file))
        return annotations, exclusion_counts

    def _may_be_shifted(
        self, recording: Recording, filename_match: FileMatch | None, first_start_s: float
    ) -> bool:
        """Return whether a table's times may include an earlier file of a sequence."""
        if isinstance(filename_match, Recording):  # Raven names a table after its first file.
            return filename_match is not recording
        previous = self._previous_recordings.get(recording.file)
        return previous is not None and first_start_s >= previous.duration_s > 0

    def _continue_label(
        self, label: FileLabel, first: Recording, last: FileMatch | None
    ) -> list[BoxAnnotation]:
        """Return the part of `label` in `last`, if that directly follows its `first` recording."""
        if not isinstance(last, Recording) or last is first:
            return []
        end_s = round(label.end_s - first.duration_s, 9)
        return [_clip_label(label, last, 0.0, end_s)] if 0 < end_s <= last.duration_s else []


def _clip_label(
    label: FileLabel, recording: Recording, start_s: float, end_s: float
) -> BoxAnnotation:
    end_s = min(end_s, recording.duration_s)
    return BoxAnnotation(recording.file, start_s, end_s, label.low_hz, label.high_hz, label.species)
