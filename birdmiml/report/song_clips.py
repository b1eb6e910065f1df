"""Export songs as WAV files, in one directory for each species."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import soundfile
from pathvalidate import sanitize_filename

from birdmiml.audio.source import AudioSource, UnreadableAudioError
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology.findings import Findings
from birdmiml.errors import UserError
from birdmiml.formats.detection_export import OpenOutput
from birdmiml.formats.tables.writer import write_csv
from birdmiml.hashing import compute_content_hash
from birdmiml.progress import Progress
from birdmiml.report.event_table import EVENT_COLUMNS, format_event_row, iter_event_rows
from birdmiml.text import format_count, format_truncated_list, normalise_key

CLIPS_PER_SPECIES = 10
PADDING_S = 0.5
_MAX_NAME_BYTES = 80


def export_clips(
    open_output: OpenOutput,
    findings: Findings,
    audio_directory: Path,
    *,
    limit: int | None,
    progress: Progress,
) -> None:
    """Write up to `limit` songs of each label, unfiltered at their own sample rate, and clips.csv.

    Raises:
        UserError: if there is no song, or none whose audio is readable and unchanged.
    """
    clip_names, table_rows, skipped_files = dict(_name_clips(findings, limit)), [], set()
    if not clip_names:
        raise UserError("--format clips: no song is selected; relax --species or --min-score")
    with progress.track_progress("Writing clips", len(clip_names)) as advance:
        for row, clip_name in clip_names.items():
            recording = findings.recordings[findings.recording_indices[row]]
            event = findings.events[row : row + 1]
            start_s = max(event.start_s[0] - PADDING_S, 0)
            try:
                samples, rate_hz = _read_samples(
                    audio_directory, recording, start_s, event.end_s[0] + PADDING_S
                )
            except UnreadableAudioError:
                skipped_files.add(recording.file)
            else:
                with open_output(clip_name) as path:
                    soundfile.write(path, samples, rate_hz, "PCM_24", format="WAV")
                event_row = format_event_row(next(iter_event_rows(recording, event)))
                table_rows.append((clip_name, *event_row, round(start_s, 3)))
            advance(1)
    skipped_text = (
        f"{format_count(len(skipped_files), 'recording')} in {audio_directory} that cannot be read "
        f"or changed after `annotate`: {format_truncated_list(sorted(skipped_files), 3)}"
    )
    if not table_rows:
        raise UserError(f"--format clips: requires {skipped_text}. Restore the audio files")
    if skipped_files:
        progress.log_warning(f"skipped {skipped_text}")
    with open_output("clips.csv") as path:
        write_csv(path, ("clip", *EVENT_COLUMNS, "clip_start_s"), table_rows)


def _name_clips(findings: Findings, limit: int | None) -> Iterator[tuple[int, str]]:
    """Yield the row of each selected event, and a path that is valid and unique on any system."""
    events, directory_keys = findings.events, {"clips.csv"}
    for label_index, label in enumerate(findings.labels):
        directory = _sanitise_name(label)
        while normalise_key(directory) in directory_keys:
            directory += "_"
        directory_keys.add(normalise_key(directory))
        for rank, row in enumerate(_rank_events(findings, label_index)[:limit], 1):
            file = findings.recordings[findings.recording_indices[row]].file
            status = "verified" if events.n_verified[row] else "unverified"
            stem = _sanitise_name(PurePosixPath(file).stem)
            yield row, f"{directory}/{rank:03}_{status}_{stem}_{events.start_s[row]:.1f}s.wav"


def _rank_events(findings: Findings, label_index: int) -> list[int]:
    """Order a label's events: verified first, then each recording's best before any second best."""
    rows = np.flatnonzero(findings.label_indices == label_index)
    events, recordings = findings.events[rows], findings.recording_indices[rows]
    quality_keys = [-events.n_syllables, -np.nan_to_num(events.scores).round(2)]
    order = np.lexsort([*quality_keys, recordings])
    rank_in_recording = np.empty(len(rows), int)
    rank_in_recording[order] = np.arange(len(rows)) - np.searchsorted(recordings, recordings[order])
    is_present = findings.is_event_present[rows]
    return rows[
        np.lexsort([*quality_keys, rank_in_recording, ~is_present, ~events.verified])
    ].tolist()


def _sanitise_name(name: str) -> str:
    name = sanitize_filename(name, "_", max_len=_MAX_NAME_BYTES, fs_encoding="utf-8")
    return name.strip(". ") or "_"


def _read_samples(
    audio_directory: Path, recording: StoredRecording, start_s: float, end_s: float
) -> tuple[np.ndarray, int]:
    """Return all channels and the sample rate. Only float audio above full scale is attenuated."""
    path = audio_directory / recording.file
    if compute_content_hash(path) != recording.content_hash:
        raise UnreadableAudioError("the file is missing, or has changed since its analysis")
    with AudioSource(path) as source:
        rate_hz = source.sample_rate_hz
        samples = source.read_frames(round(start_s * rate_hz), round((end_s - start_s) * rate_hz))
    samples = np.nan_to_num(samples, posinf=0, neginf=0)
    return samples / np.abs(samples).max(initial=1), rate_hz
