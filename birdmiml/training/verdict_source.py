"""Loading supervision from the verdicts of a results directory, matched by audio content."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from birdmiml.domain.recordings import Recording
from birdmiml.hashing import compute_content_hash
from birdmiml.progress import Progress
from birdmiml.storage.audio_identity import compute_sample_hash
from birdmiml.survey.loader import Survey
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_truncated_list
from birdmiml.training.labels import TrainingLabels, drop_inherited_annotations, merge_verdicts


def add_verdict_labels(
    labels: TrainingLabels, survey: Survey, results_directory: Path, *, progress: Progress
) -> TrainingLabels:
    """Add the verdicts in `results_directory`, which may be the results of other audio.

    They replace all that a base model learned from the same store, so an undone verdict is removed.

    Raises:
        UserError: if `results_directory` contains no readable results.
    """
    with Results(results_directory) as results:
        store = results.verdict_store
        stored_verdicts, reviewed_boxes = store.get_stored_verdicts(), store.get_reviewed_boxes()
        if not reviewed_boxes:
            progress.log_warning(
                f"--reviewed {results_directory}: the results have no verdicts. Run `birdmiml "
                "review` to add some"
            )
            return labels
        files_by_hash = _find_reviewed_files(labels, results, {box[0] for box in reviewed_boxes})
        labels = _import_recordings(labels, results, files_by_hash)

    local_boxes = {
        (file, bounds)
        for content_hash, bounds in reviewed_boxes
        for file in files_by_hash[content_hash]
    }
    labels = drop_inherited_annotations(labels, lambda box: (box.file, box.bounds) in local_boxes)
    skipped_files = {item.file for item in stored_verdicts if not files_by_hash[item.content_hash]}
    if skipped_files:
        progress.log_warning(
            f"skipped the verdicts on {format_count(len(skipped_files), 'recording')} whose audio "
            f"was removed or replaced: {format_truncated_list(sorted(skipped_files))}"
        )
    get_name = cache(partial(survey.resolver.resolve_name, known_species=labels.species))
    verdicts = [
        replace(verdict, file=file, species=get_name(verdict.species))
        for verdict in stored_verdicts
        for file in sorted(files_by_hash[verdict.content_hash])
    ]
    definite_count = sum(
        verdict.is_definite for verdict in stored_verdicts if files_by_hash[verdict.content_hash]
    )
    progress.log_info(f"Using {format_count(definite_count, 'verdict')} as ground truth.")
    return merge_verdicts(labels, verdicts)


def _find_reviewed_files(
    labels: TrainingLabels, results: Results, reviewed_hashes: set[str]
) -> dict[str, set[str]]:
    """Map each of `reviewed_hashes` to the recordings of `labels` that have the same audio."""
    hash_by_file = {file: item.content_hash for file, item in labels.retained_recordings.items()}
    paths = {file: item.path for file, item in labels.available_recordings.items() if item.path}
    hash_by_file |= {file: compute_content_hash(path) for file, path in paths.items()}
    sample_hashes = results.verdict_store.get_sample_hashes()
    available_hashes = {hash_by_file[file] for file in paths}
    if (reviewed_hashes - available_hashes) & sample_hashes.keys():
        # A file that changed after the last run may be reviewed audio with other tags.
        for file, path in paths.items():
            content_hash = hash_by_file[file]
            if content_hash not in sample_hashes and not results.database.find_files(content_hash):
                sample_hashes[content_hash] = compute_sample_hash(path)
    files_by_audio = defaultdict(set)
    for file, content_hash in hash_by_file.items():
        if content_hash:
            files_by_audio[sample_hashes.get(content_hash) or content_hash].add(file)
    return {key: files_by_audio[sample_hashes.get(key) or key] for key in reviewed_hashes}


def _import_recordings(
    labels: TrainingLabels, results: Results, files_by_hash: Mapping[str, set[str]]
) -> TrainingLabels:
    """Make available the reviewed audio that only the audio directory of `results` contains.

    The local name of each imported recording is added to `files_by_hash`.
    """
    available_recordings = dict(labels.available_recordings)
    for file in sorted({verdict.file for verdict in results.get_verdicts()}):
        stored, path = results.get_recording(file), results.audio_directory.absolute() / file
        if not stored or not stored.content_hash:
            continue
        local_names = files_by_hash[stored.content_hash]
        is_available = not local_names.isdisjoint(available_recordings)
        if is_available or compute_content_hash(path) != stored.content_hash:
            continue
        local_name = min(local_names, default=labels.get_unused_name(file, stored.content_hash))
        local_names.add(local_name)
        available_recordings[local_name] = Recording(
            local_name,
            stored.duration_s,
            stored.start_time,
            stored.site,
            path,
            mtime_ns=stored.modified_ns,
        )
    return replace(labels, available_recordings=available_recordings)
