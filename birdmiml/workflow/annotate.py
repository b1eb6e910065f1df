"""The `annotate` command: label a directory of recordings, and write tables and images."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from birdmiml.domain.recordings import OK
from birdmiml.domain.species_lists import group_lists_by_file
from birdmiml.errors import UserError
from birdmiml.extraction.extractor import build_extractor, create_worker_pool, sum_durations_s
from birdmiml.formats.species_names import is_species_file, read_species_names
from birdmiml.inference.familiarity import describe_unfamiliar_audio
from birdmiml.inference.resume import bind_audio_directory, find_pending_recordings
from birdmiml.inference.runner import InferenceTask, run_inference
from birdmiml.parallel import resolve_job_count
from birdmiml.pretrained.registry import BIRDNET, locate_network
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.report.builder import check_images_option
from birdmiml.report.csv_tables import TABLE_FILENAMES
from birdmiml.report.event_table import EVENTS_FILENAME
from birdmiml.storage.model_file import Model, load_model
from birdmiml.storage.results_database import DATABASE_FILE
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.survey.loader import Survey, open_survey
from birdmiml.survey.reading import ReadingOptions
from birdmiml.survey.results import Results
from birdmiml.text import format_count
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.migration import upgrade_model
from birdmiml.training.pipeline import build_model_config
from birdmiml.training.sources import add_checklist_labels
from birdmiml.training.summary import log_disagreements
from birdmiml.workflow.network import parse_location, resolve_candidate_options, store_species_names
from birdmiml.workflow.next_steps import suggest_next_steps
from birdmiml.workflow.outputs import write_outputs
from birdmiml.workflow.paths import AnyPath, resolve_output_path, to_path_list
from birdmiml.workflow.predictor_selection import PredictorSelector
from birdmiml.workflow.retained_model import select_model
from birdmiml.workflow.stored_front_end import keep_stored_front_end
from birdmiml.workflow.train import train

MAX_LOGGED_FILE_ERRORS = 10


@dataclass(frozen=True)
class AnnotateResult:
    """The result of `annotate`. As a path, it is the results directory.

    Attributes:
        folder: the results directory.
        model: the model that labelled the syllables, or None if there was none.
        n_recordings: the number of audio files, including damaged and failed ones.
        n_syllables: the number of syllables in all of them.
        faults: the status and the reason of each file that is damaged or failed.
    """

    folder: Path
    model: Model | None
    n_recordings: int
    n_syllables: int
    faults: dict[str, str]

    def __fspath__(self) -> str:
        return str(self.folder)


def annotate(
    field_dir: AnyPath,
    *,
    model: AnyPath | None = None,
    keep_model: bool = True,
    checklist: AnyPath | Iterable[AnyPath] | None = None,
    out: AnyPath | None = None,
    images: str = "best",
    embedder: AnyPath | None = None,
    species: AnyPath | Iterable[AnyPath] | None = None,
    location: str | Sequence[float] | None = None,
    channel: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    reading: ReadingOptions | None = None,
    progress: Progress = NULL_PROGRESS,
) -> AnnotateResult:
    """Label every syllable and write the results, as `birdmiml annotate` does.

    Without `model` it trains one on the species lists. Without lists it uses `embedder` alone, or
    clusters the syllables. Recordings with valid results in `out` are not analysed again.

    Args:
        field_dir: the audio directory, which is only read.
        model: a model file, or the result of `train`; by default the last one used in `out`.
        keep_model: false to ignore the last model used in `out`.
        checklist: checklist files; by default those in `field_dir`.
        out: the results directory; by default the name of `field_dir` with `-results`.
        images: the pages to draw: `best`, `all` or `none`.
        embedder: `birdnet`, which is downloaded on first use, or a BirdNET `.tflite` file.
        species: names, or files of names, that limit the network's candidates.
        location: a latitude and a longitude that limit them; by default the deployments'.
        channel: the audio channel, from 1; 0 for all. By default the model's, or else all.
        seed: the random seed for training.
        jobs: the number of cores to use; by default all.
        cluster: the address of a Dask scheduler for the analysis.
        reading: the options for reading the survey's tables and file names.
        progress: receives messages and progress; by default they are discarded.

    Returns:
        The results directory, the model, the totals and the file errors.

    Raises:
        UserError: with the cause and the remedy. Finished recordings remain stored.
    """
    check_images_option(images)
    reading, coordinates = reading or ReadingOptions(), parse_location(location)
    species_values = [species] if isinstance(species, str | os.PathLike) else list(species or ())
    species_names = read_species_names(species_values, reading.encoding)
    n_jobs, network_path = resolve_job_count(jobs), locate_network(embedder, progress)
    explicit_model = load_model(Path(model)) if model else None
    survey = open_survey(Path(field_dir), reading)
    results_directory = resolve_output_path(survey.audio_directory, out, "-results", "--out")
    loaded_model = select_model(
        explicit_model,
        survey,
        to_path_list(checklist),
        results_directory,
        keep_model=keep_model,
        retrain=partial(
            train,
            field_dir,
            checklist=checklist,
            embedder=embedder,
            jobs=jobs,
            cluster=cluster,
            reading=reading,
            progress=progress,
        ),
        progress=progress,
    )
    if loaded_model:
        config = loaded_model.config
    else:
        config = build_model_config(None, network_path, channel=channel, seed=seed)
        config = keep_stored_front_end(config, results_directory)
    extractor = build_extractor(config, channel, network_path)
    if loaded_model:
        upgrade_model(loaded_model, n_jobs=n_jobs, progress=progress)
    labels = _load_checklist_labels(survey, to_path_list(checklist), loaded_model, progress)
    candidate_options = resolve_candidate_options(
        species_names,
        coordinates,
        extractor.network_path,
        survey.recordings,
        {*labels.species, *(loaded_model.species if loaded_model else ())},
        progress,
        allow_download=embedder is not None,
    )
    run_options = {
        "checklist": to_path_list(checklist),
        "embedder": embedder and (BIRDNET if embedder == BIRDNET else network_path),
        "network": config.embedder,
        "species": [Path(value) if is_species_file(value) else value for value in species_values],
        "location": coordinates,
        "reading": asdict(reading),
    }

    _check_no_foreign_files(results_directory)
    with ResultsWriter(results_directory) as writer:
        bind_audio_directory(writer, survey)
        predictor = PredictorSelector(
            survey=survey,
            labels=labels,
            writer=writer,
            config=config,
            extractor=extractor,
            candidate_options=candidate_options,
            n_jobs=n_jobs,
            cluster=cluster,
            progress=progress,
        ).select_predictor(loaded_model)
        extractor = extractor.enable_network_cache(survey.recordings)
        task, active_model = InferenceTask(extractor, predictor), predictor.model
        lists_by_file = group_lists_by_file(labels.species_lists)
        pending = find_pending_recordings(writer, task, survey.recordings, lists_by_file, progress)
        writer.set_model_metadata(
            model_path=str(active_model.path.resolve()) if active_model else "",
            colours=active_model.summary.colours if active_model else None,
        )
        writer.set_run_options(json.loads(json.dumps(run_options, default=os.path.abspath)))
        store_species_names(writer, predictor)
        with create_worker_pool(sum_durations_s(pending), n_jobs, cluster) as pool:
            run_inference(task, pending, lists_by_file, writer, pool, progress)

        write_outputs(results_directory, images=images, n_jobs=n_jobs, progress=progress)
        with Results(results_directory) as results:
            if active_model and not loaded_model:
                # Training compares each list with its own spans, not only with whole recordings.
                log_disagreements(*active_model.summary.disagreements, progress=progress)
            else:
                _log_stored_disagreements(results, progress)
            result = _summarise_run(results, active_model, progress)
        if not active_model:
            suggest_next_steps(
                survey, results_directory, embedder, bool(predictor.species), progress
            )
        return result


def _load_checklist_labels(
    survey: Survey, checklist_paths: list[Path], model: Model | None, progress: Progress
) -> TrainingLabels:
    """Load the species lists. Without a `model`, explicit `checklist_paths` must contain one."""
    labels = add_checklist_labels(
        TrainingLabels.from_recordings(survey.recordings),
        survey,
        checklist_paths,
        known_species=model.species if model else (),
        progress=progress,
    )
    if checklist_paths and not labels.species_lists and not model:
        raise UserError(
            f"--checklist {checklist_paths[0]}: no list for any recording in "
            f"{survey.audio_directory}. Replace some `?` cells with the species heard, and check "
            "the file names"
        )
    return labels


def _check_no_foreign_files(results_directory: Path) -> None:
    """Raise `UserError` if an output would replace a file that no earlier run wrote.

    A directory of results is recognised by its database or, if that was deleted, by all its tables.
    """
    output_names = (*TABLE_FILENAMES, EVENTS_FILENAME, "index.html")
    existing_names = [name for name in output_names if (results_directory / name).exists()]
    has_all_tables = set(TABLE_FILENAMES) <= set(existing_names)
    if existing_names and not has_all_tables and not (results_directory / DATABASE_FILE).exists():
        raise UserError(
            f"--out {results_directory}: the results would replace "
            f"{results_directory / existing_names[0]}. Pass another --out"
        )


def _log_stored_disagreements(results: Results, progress: Progress) -> None:
    species = results.species
    listed_not_found, found_not_listed = (
        [
            f"{species[occurrence.species]} in {occurrence.file}"
            for occurrence in results.database.query_disagreements(listed=is_listed)
        ]
        for is_listed in (True, False)
    )
    log_disagreements(listed_not_found, found_not_listed, progress=progress)


def _summarise_run(results: Results, model: Model | None, progress: Progress) -> AnnotateResult:
    """Count the stored recordings and syllables, and log the totals and the first file errors."""
    n_recordings, n_syllables, file_errors = 0, 0, {}
    for stored in results.recordings():
        n_recordings += 1
        n_syllables += stored.n_syllables
        if stored.status != OK:
            file_errors[stored.file] = f"{stored.status}, {stored.reason}"
    for file in list(file_errors)[:MAX_LOGGED_FILE_ERRORS]:
        progress.log_warning(f"{file}: {file_errors[file]}")
    message = (
        f"Found {format_count(n_syllables, 'syllable')} in "
        f"{format_count(n_recordings, 'recording')}"
    )
    if file_errors:
        message += f" ({len(file_errors):,} damaged or failed: see recordings.csv)"
    progress.log_info(f"{message}. Open {results.directory / 'index.html'}")
    has_network = bool(model and model.config.embedder)
    if model and (
        advice := describe_unfamiliar_audio(results.recordings(), has_network=has_network)
    ):
        progress.log_info(advice)
    return AnnotateResult(results.directory, model, n_recordings, n_syllables, file_errors)
