"""Determining which stored results are still valid, so that a run analyses only the remainder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter

from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import ListsByFile, SpeciesList
from birdmiml.errors import UserError
from birdmiml.extraction.extractor import has_duration_changed
from birdmiml.hashing import compute_content_hash
from birdmiml.inference.runner import InferenceTask, update_metadata
from birdmiml.progress import Progress
from birdmiml.storage.audio_identity import compute_sample_hash
from birdmiml.storage.results_database import is_same_row
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.loader import Survey
from birdmiml.text import format_count

_MAX_SAMPLE_SIZE = 50


def bind_audio_directory(writer: ResultsWriter, survey: Survey) -> None:
    """Record the survey's audio directory in the results. It may have moved since the last run.

    Raises:
        UserError: if the stored results are those of other recordings.
    """
    database, audio_directory = writer.database, survey.audio_directory
    recordings = {recording.file: recording for recording in survey.recordings}
    has_moved = database.stored_audio_directory != str(audio_directory.resolve())
    sample = list(islice(database.iter_analysed_recordings(), _MAX_SAMPLE_SIZE if has_moved else 2))
    if has_moved:
        matches = _iter_content_matches(sample, survey)
        is_same_survey = not sample or 2 * sum(matches) > len(sample)
    else:
        # Another memory card may be mounted at the same path, with the same file names.
        is_single_known_file = len(sample) == 1 and sample[0].file in recordings
        matches = _iter_content_matches(database.iter_analysed_recordings(), survey)
        is_same_survey = not sample or is_single_known_file or any(matches)
    is_same_survey = is_same_survey or _has_reviewed_samples(writer, survey)
    if not is_same_survey:
        raise UserError(
            f"--out {writer.directory}: the directory contains the results of other recordings, "
            f"from {database.stored_audio_directory}. Pass another --out"
        )
    if has_moved:
        # Copying changes the modification times, which must not invalidate the results.
        writer.update_recordings(
            update_metadata(stored, recordings[stored.file])
            for stored in database.iter_analysed_recordings()
            if stored.file in recordings
            and compute_content_hash(audio_directory / stored.file) == stored.content_hash
        )
    writer.set_audio_directory(audio_directory)
    writer.set_aliases(survey.resolver.aliases)


def find_pending_recordings(
    writer: ResultsWriter,
    task: InferenceTask,
    recordings: Sequence[Recording],
    lists_by_file: ListsByFile,
    progress: Progress,
) -> list[Recording]:
    """Delete stale rows from `writer` and return the `recordings` that need analysis.

    A row is stale if it failed, or if the key of `task` or the file's status, size, modification
    time or species lists changed. With a model, so is one whose site changed.
    The site and start time of the other rows are updated.
    """
    writer.begin_run()
    # Aliases change the species of a model but not its id.
    if (writer.database.predictor_key, writer.database.species) != (
        task.key,
        task.predictor.species,
    ):
        _reset_results(writer, task, progress)
    pending = {recording.file: recording for recording in recordings}
    replaced_files = _find_replaced_files(writer, pending)
    stale_files, updated_recordings = [], []
    for stored in writer.database.iter_recordings():
        recording = pending.get(stored.file)
        if (
            recording is None
            or stored.file in replaced_files
            # The name of the site selects a model's calibration.
            or (task.predictor.model and stored.site != recording.site)
            or (task.predictor.uses_location and _is_relocated(stored, recording))
            or _is_stale(stored, recording, lists_by_file.get(stored.file, ()))
        ):
            stale_files.append(stored.file)
            continue
        del pending[stored.file]
        if not is_same_row(updated := update_metadata(stored, recording), stored):
            updated_recordings.append(updated)
    writer.delete_recordings(stale_files)
    writer.update_recordings(updated_recordings)
    writer.set_pending_recordings(
        update_metadata(StoredRecording(file), recording) for file, recording in pending.items()
    )
    if missing_count := sum(file not in pending for file in stale_files):
        missing_text = format_count(missing_count, "missing recording")
        progress.log_info(f"Deleted the results of {missing_text}.")
    if done_count := len(recordings) - len(pending):
        total_text = format_count(len(recordings), "recording")
        progress.log_info(f"{done_count:,} of {total_text} already done.")
    return list(pending.values())


def _iter_content_matches(
    stored_recordings: Iterable[StoredRecording], survey: Survey
) -> Iterator[bool]:
    """Yield whether the survey has the content of each of `stored_recordings`, under any name."""
    files_by_size = defaultdict(set)
    for recording in survey.recordings:
        files_by_size[recording.size_bytes].add(recording.file)
    known_hashes: set[str] = set()
    for stored in stored_recordings:
        unread_files = files_by_size[stored.size_bytes]
        while unread_files and stored.content_hash not in known_hashes:
            file = stored.file if stored.file in unread_files else unread_files.pop()
            unread_files.discard(file)
            known_hashes.add(compute_content_hash(survey.audio_directory / file))
        yield stored.content_hash in known_hashes


def _has_reviewed_samples(writer: ResultsWriter, survey: Survey) -> bool:
    """Return whether some recording has the samples of reviewed audio, as after retagging."""
    store = VerdictStore(writer.directory, writer.database)
    sample_hashes = set(store.get_sample_hashes().values())
    return bool(sample_hashes) and any(
        compute_sample_hash(recording.path) in sample_hashes
        for recording in survey.recordings
        if recording.path and recording.status != FAILED
    )


def _find_replaced_files(writer: ResultsWriter, recordings: Mapping[str, Recording]) -> set[str]:
    """Return files whose content changed, even if their size and modification time did not.

    Scheduled recorders write files that share both. To avoid reading every file on every run, the
    others are checked only if a file with verdicts has changed.
    """
    database = writer.database

    def is_replaced(file: str) -> bool:
        path = recordings[file].path if file in recordings else None
        return not path or compute_content_hash(path) != database.get_content_hash(file)

    verdicts = VerdictStore(writer.directory, database).get_verdicts()
    if not any(map(is_replaced, {verdict.file for verdict in verdicts})):
        return set()
    files = [stored.file for stored in database.iter_analysed_recordings()]
    return set(filter(is_replaced, files))


def _reset_results(writer: ResultsWriter, task: InferenceTask, progress: Progress) -> None:
    """Delete every result and store the settings of `task`."""
    if writer.database.has_recordings():
        progress.log_info("The model or a setting has changed, so everything is labelled again.")
    writer.reset_results(
        predictor_key=task.key,
        species=task.predictor.species,
        model_id=task.predictor.model_id,
        front_end=task.extractor.front_end,
        channel=task.extractor.channel,
    )


def _is_relocated(stored: StoredRecording, recording: Recording) -> bool:
    """Return whether the coordinates or the start time of `recording` differ from `stored`."""
    get_location = attrgetter("latitude", "longitude", "start_time")
    return get_location(stored) != get_location(recording)


def _is_stale(
    stored: StoredRecording, recording: Recording, species_lists: tuple[SpeciesList, ...]
) -> bool:
    return (
        # An error that the header does not show may be transient, such as a disconnected drive.
        stored.status == FAILED
        or stored.status != recording.status
        or (stored.size_bytes, stored.modified_ns) != (recording.size_bytes, recording.mtime_ns)
        or has_duration_changed(recording, stored.duration_s)
        or stored.lists != species_lists
    )
