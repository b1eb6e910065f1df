"""Reading Raven, Audacity and Kaleidoscope files into annotations of recordings and species."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.name_kinds import NameKind, classify_name
from birdmiml.domain.predictions import parse_sound_type
from birdmiml.domain.recordings import Recording
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.errors import UserError
from birdmiml.formats import audacity, birdnet_results
from birdmiml.formats.labels import FileLabel
from birdmiml.formats.raven import COMBINED_TABLE_NAME
from birdmiml.formats.registry import detect_annotation_format
from birdmiml.formats.tables.text_files import read_head
from birdmiml.storage.export_manifest import find_export_directory
from birdmiml.survey.checklists.file_index import FileIndex, FileMatch, FileReference
from birdmiml.survey.label_placement import LabelPlacer
from birdmiml.survey.released_exports import ReleasedExports
from birdmiml.survey.species_resolver import SpeciesResolver
from birdmiml.text import format_count, format_truncated_list, normalise_key

# A word that a tool or a person appends to the name of the recording, or the mark of a copy.
_NAME_SUFFIX = re.compile(r"(\.table\.\d+| ?\(\d+\)|[._ -]+[^\W\d_]{2,})$", re.IGNORECASE)
_NEGATION = re.compile(r"^not ", re.IGNORECASE)


def read_annotation_files(
    roots: Mapping[Path, Path],
    recordings: Sequence[Recording],
    resolver: SpeciesResolver,
    audio_directory: Path,
    *,
    encoding: str | None = None,
    known_species: Iterable[str] = (),
) -> tuple[list[BoxAnnotation], list[str]]:
    """Read annotation files, and return their distinct annotations and any warnings.

    An exported row is skipped unless a person has changed or verified it, so that a model is not
    trained on its own predictions. BirdNET's tables are lists, and are not read here.

    Args:
        roots: Maps each file to the directory in which it was found, or to itself if the user
            passed it explicitly.
        recordings: The recordings that annotations can refer to.
        resolver: Converts labels to species.
        audio_directory: The directory of `recordings`.
        encoding: Encoding of the files, or None to detect it.
        known_species: Species whose spelling is fixed.

    Raises:
        UserError: If an explicit file is invalid. Any other invalid file gives a warning.
    """
    reader = _AnnotationFileReader(recordings, audio_directory, encoding)
    annotations = []
    for path, root in roots.items():
        try:
            annotations += reader.read_file(path, root)
        except UserError as error:
            if path == root:
                raise
            reader.warning_messages.append(f"skipped: {error}")
    messages = reader.warning_messages
    if reader.unedited_file_count and not annotations:
        messages.append(f"skipped {format_count(reader.unedited_file_count, 'unedited export')}")
    return _resolve_labels(annotations, resolver, known_species, messages), messages


class _AnnotationFileReader:
    """Reads files against one index of recordings, and accumulates warnings."""

    def __init__(
        self, recordings: Sequence[Recording], audio_directory: Path, encoding: str | None
    ) -> None:
        self.warning_messages: list[str] = []
        self.unedited_file_count = 0
        self._encoding = encoding
        self._file_index = FileIndex(recordings)
        self._placer = LabelPlacer(recordings, self._file_index)
        self._exports = ReleasedExports(audio_directory)
        self._by_stem: dict[str, list[Recording]] = defaultdict(list)
        for recording in recordings:
            self._by_stem[recording.file.rpartition(".")[0]].append(recording)

    def read_file(self, path: Path, root: Path) -> list[BoxAnnotation]:
        """Return a person's annotations in `path` that lie in a recording, with raw labels."""
        is_explicit, head = path == root, read_head(path)
        export_directory = find_export_directory(path)
        if export_directory and self._exports.load_manifest(export_directory).is_unmodified(path):
            self.unedited_file_count += 1
            return []
        if birdnet_results.matches_result_file(path, head):
            return []
        file_format = detect_annotation_format(path, head)
        is_plain_text = path.suffix.lower() == ".txt"
        if not (file_format or is_explicit or is_plain_text):
            return []
        match = self._match_filename(path, export_directory or root, file_format is not None)
        if not (file_format or is_explicit or match):
            return []
        labels = (file_format or audacity).read_annotations(path, self._encoding)
        edited_labels = self._select_edited_labels(
            path, labels, match, export_directory, is_explicit
        )
        self.unedited_file_count += bool(labels) and not edited_labels
        annotations, exclusion_counts = self._placer.place_labels(edited_labels, match)
        if exclusion_counts:
            message = (
                f"{path}: excluded {format_count(exclusion_counts.total(), 'label')}, "
                f"because {format_truncated_list(exclusion_counts, 2)}"
            )
            if is_explicit and not annotations:
                raise UserError(message)
            self.warning_messages.append(message)
        return annotations

    def _select_edited_labels(
        self,
        path: Path,
        labels: list[FileLabel],
        match: FileMatch | None,
        export_directory: Path | None,
        is_explicit: bool,
    ) -> list[FileLabel]:
        """Return the `labels` that a person drew, changed or verified."""
        if not labels or any(label.has_checksum for label in labels):
            return [label for label in labels if not label.is_prediction]
        if path.name == COMBINED_TABLE_NAME and not is_explicit:
            raise UserError(f"{path} covers a whole survey; to use it, pass it with --labels")
        if isinstance(match, Recording):
            edited = self._exports.select_edited_labels(path, match.file, labels, export_directory)
            if edited is not None:
                return edited
        if export_directory:
            self.warning_messages.append(
                f"{path}: all rows are learned, because this edited export of version 0.1 does not "
                "show which were changed; delete the rows that you have not verified"
            )
            return labels
        verified_labels = [label for label in labels if label.is_verified is not False]
        if skipped_count := len(labels) - len(verified_labels):
            self.warning_messages.append(
                f"{path}: skipped {format_count(skipped_count, 'label')} marked as not verified; "
                "set 'Verified' to 1 in each row that is correct"
            )
        return verified_labels

    def _match_filename(self, path: Path, root: Path, has_labels: bool) -> FileMatch | None:
        """Find the recording that `path` is named after, preferring its path relative to `root`."""
        for name in _iter_stems(path.stem) if has_labels else [path.stem]:
            stem = path.absolute().parent / name
            if stem.is_relative_to(root.absolute()):
                candidates = self._by_stem.get(stem.relative_to(root.absolute()).as_posix(), [])
                if len(candidates) == 1:
                    return candidates[0]
            reference = FileReference(str(stem))
            if match := self._file_index.match_references([reference]).get(reference):
                return match
        return None


def _iter_stems(name: str) -> Iterator[str]:
    """Yield `name`, and then `name` with one more suffix removed each time."""
    while name:
        yield name
        match = _NAME_SUFFIX.search(name)
        name = name[: match.start()] if match else ""


def _resolve_labels(
    annotations: Sequence[BoxAnnotation],
    resolver: SpeciesResolver,
    known_species: Iterable[str],
    warning_messages: list[str],
) -> list[BoxAnnotation]:
    """Convert labels to species.

    `not Wren` becomes a negative annotation and `noise` becomes UNKNOWN. Blank, unidentified and
    sound type labels are dropped, and so are remarks.
    """
    labels = Counter(annotation.species for annotation in annotations)
    names = {
        label: _NEGATION.sub("", label) if classify_name(label) is NameKind.UNIDENTIFIED else label
        for label in labels
    }
    name_counts = Counter(names[annotation.species] for annotation in annotations)
    species_by_name = resolver.resolve_names(name_counts, known_species)
    meanings, ignored_labels = {}, []
    for label, name in names.items():
        key, species = normalise_key(label), species_by_name[name]
        if not key or key == UNKNOWN or parse_sound_type(key) is not None:
            continue
        if not species and classify_name(label) is NameKind.NO_BIRD:
            meanings[label] = UNKNOWN, True
        elif species and species != UNKNOWN:
            meanings[label] = species, name == label
        elif not key.endswith("?"):
            ignored_labels.append(label)
    if ignored_labels:
        examples = format_truncated_list(map(repr, sorted(ignored_labels)))
        warning_messages.append(f"skipped the labels {examples}, which are not species")
    resolved = (
        replace(annotation, species=meaning[0], is_positive=meaning[1])
        for annotation in annotations
        if (meaning := meanings.get(annotation.species))
    )
    return list(dict.fromkeys(resolved))
