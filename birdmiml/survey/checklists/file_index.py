"""Matching file references in tables to recordings."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import unquote

from birdmiml.domain.recordings import AUDIO_SUFFIXES, Recording
from birdmiml.text import format_truncated_list, normalise_key

_NEIGHBOUR_COUNT = 3


class FileReference(NamedTuple):
    """A path as written in a row, and the site, directory or recorder in the same row.

    A path that ends with `_*` matches the file names that continue it after an underscore.
    """

    raw_path: str
    location: str = ""


@dataclass(frozen=True)
class AmbiguousMatch:
    """The failure to select one recording for a reference."""

    cause: str
    remedy: str


FileMatch = Recording | AmbiguousMatch


@dataclass(frozen=True)
class _ParsedPath:
    """A normalised path. `directories` are ordered from the innermost to the outermost."""

    stem: str
    suffix: str
    directories: tuple[str, ...]
    is_absolute: bool

    @classmethod
    def from_text(cls, raw_path: str) -> Self:
        path = unquote(raw_path) if raw_path.startswith("file:") else raw_path
        path = normalise_key(path.strip('"')).replace("\\", "/")
        *parents, name = [component.strip() for component in path.split("/")]
        suffix = name[name.rfind(".") :] if name.endswith(AUDIO_SUFFIXES) else ""
        directories = tuple(parent for parent in reversed(parents) if parent.strip("."))
        is_absolute = bool(re.match(r"[/~]|\w+:", path))
        return cls(name.removesuffix(suffix), suffix, directories, is_absolute)

    @property
    def key(self) -> str:
        """The stem, without the leading zeros that a spreadsheet removes from a number."""
        return self.stem.lstrip("0") if self.stem.isdigit() else self.stem


class FileIndex:
    """Looks up recordings by path, tolerating other cases, suffixes and parent directories."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._by_file = {recording.file: recording for recording in recordings}
        self._by_key: dict[str, list[tuple[_ParsedPath, Recording]]] = defaultdict(list)
        for recording in recordings:
            path = _ParsedPath.from_text(recording.file)
            self._by_key[path.key].append((path, recording))

    def match_references(
        self, references: Iterable[FileReference]
    ) -> dict[FileReference, FileMatch]:
        """Map each reference to its match. A reference with no candidate is omitted."""
        matches: dict[FileReference, FileMatch] = {}
        references_by_file = defaultdict(list)
        for reference in dict.fromkeys(references):
            candidates = self._find_candidates(reference)
            if len(candidates) == 1:
                references_by_file[candidates[0].file].append(reference)
            elif candidates:
                files = format_truncated_list(candidate.file for candidate in candidates)
                matches[reference] = AmbiguousMatch(
                    f"{reference.raw_path!r} could be {files}",
                    "include its directory, or add a 'site' column",
                )
        for file, file_references in references_by_file.items():
            matches |= _resolve_conflicts(self._by_file[file], file_references)
        return matches

    def find_nearest_file(self, raw_path: str) -> str:
        """Return the most similar file among the neighbours of `raw_path` in sorted order."""
        key = _ParsedPath.from_text(raw_path).key
        neighbours = set()
        for step, keys in self._sorted_keys.items():
            index = bisect_left(keys, key[::step])
            adjacent_keys = keys[max(index - _NEIGHBOUR_COUNT, 0) : index + _NEIGHBOUR_COUNT]
            neighbours |= {adjacent_key[::step] for adjacent_key in adjacent_keys}
        closest = get_close_matches(key[:200], neighbours, n=1, cutoff=0)
        return self._by_key[closest[0]][0][1].file if closest else "none"

    @cached_property
    def _sorted_keys(self) -> dict[int, list[str]]:
        """The sorted keys for slice step 1, and the sorted reversed keys for step -1."""
        return {step: sorted(key[::step] for key in self._by_key) for step in (1, -1)}

    @cached_property
    def _location_keys(self) -> set[str]:
        return {key for recording in self._by_file.values() for key in recording.location_keys}

    def _get_entries(self, key: str) -> list[tuple[_ParsedPath, Recording]]:
        if not key.endswith("_*") or (key := key[:-2]) in self._by_key:
            return self._by_key.get(key, [])
        keys = self._sorted_keys[1]
        matching_keys = keys[bisect_left(keys, f"{key}_") : bisect_left(keys, f"{key}`")]
        return [entry for matching_key in matching_keys for entry in self._by_key[matching_key]]

    def _find_candidates(self, reference: FileReference) -> list[Recording]:
        exact_match = self._by_file.get(reference.raw_path.replace("\\", "/"))
        if exact_match and ("/" in exact_match.file or not reference.location):
            return [exact_match]
        path = _ParsedPath.from_text(reference.raw_path)
        location = normalise_key(reference.location)
        by_rank = defaultdict(list)
        for other, recording in self._get_entries(path.key):
            depth = _count_common_directories(path.directories, other.directories)
            if not _are_compatible(path.directories, other.directories):
                # An absolute path from another computer may differ, except by a known location.
                is_other_location = path.directories[depth] in self._location_keys
                if is_other_location or not path.is_absolute:
                    continue
            is_known_location = location in self._location_keys
            if is_known_location and location not in recording.location_keys and not depth:
                continue
            rank = (
                depth,
                path.directories == other.directories != (),
                path.suffix == other.suffix,
                path.stem == other.stem,
            )
            by_rank[rank].append(recording)
        return by_rank[max(by_rank)] if by_rank else []


def _count_common_directories(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = list(zip(first, second, strict=False))
    return next((depth for depth, (left, right) in enumerate(pairs) if left != right), len(pairs))


def _are_compatible(first: Sequence[str], second: Sequence[str]) -> bool:
    """Return whether one directory sequence is a prefix of the other."""
    return _count_common_directories(first, second) == min(len(first), len(second))


def _resolve_conflicts(
    recording: Recording, references: list[FileReference]
) -> dict[FileReference, FileMatch]:
    """Select the `references` that denote `recording`, which is the only candidate of each.

    `north/a.wav` and `south/a.wav` denote different files even if the survey has one `a.wav`.
    """
    if len(references) == 1:
        return {references[0]: recording}
    actual_path = str(recording.path.absolute() if recording.path else recording.file)
    actual_directories = _ParsedPath.from_text(actual_path).directories
    location_keys = {*recording.location_keys, *actual_directories[:1]}
    directories = {item: _ParsedPath.from_text(item.raw_path).directories for item in references}

    def score_reference(reference: FileReference) -> tuple[int, bool]:
        depth = _count_common_directories(directories[reference], actual_directories)
        return depth, normalise_key(reference.location) in location_keys

    best = max(
        references, key=lambda item: (score_reference(item), len(directories[item]), item.location)
    )

    def conflicts_with_best(reference: FileReference) -> bool:
        locations = {normalise_key(reference.location), normalise_key(best.location)} - {""}
        return len(locations) > 1 or not _are_compatible(directories[reference], directories[best])

    for reference in references:
        if conflicts_with_best(reference) and score_reference(reference) == score_reference(best):
            names = " or ".join(
                repr(f"{item.location} {item.raw_path}".strip()) for item in (best, reference)
            )
            match = AmbiguousMatch(f"{recording.file} could be {names}", "keep the rows of one")
            return dict.fromkeys(references, match)
    return {reference: recording for reference in references if not conflicts_with_best(reference)}
