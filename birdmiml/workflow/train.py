"""The `train` command: fit a model to a directory of recordings, or extend one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.extraction.extractor import build_extractor
from birdmiml.parallel import resolve_job_count
from birdmiml.pretrained.registry import locate_network
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.storage.model_file import MODEL_SUFFIX, Model, load_model
from birdmiml.survey.loader import open_survey
from birdmiml.survey.reading import ReadingOptions
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.pipeline import build_model_config, train_model
from birdmiml.training.sources import (
    add_annotation_labels,
    add_checklist_labels,
    add_model_labels,
)
from birdmiml.training.summary import log_disagreements
from birdmiml.training.verdict_source import add_verdict_labels
from birdmiml.workflow.paths import AnyPath, resolve_output_path, to_path_list


@dataclass(frozen=True)
class TrainResult:
    """The result of `train`. As a path, it is the model file.

    Attributes:
        model: the saved model.
        faults: the error message of each required file that is damaged or failed.
    """

    model: Model
    faults: dict[str, str]

    def __fspath__(self) -> str:
        return str(self.model.path)


def train(
    field_dir: AnyPath,
    *,
    checklist: AnyPath | Iterable[AnyPath] | None = None,
    model: AnyPath | None = None,
    from_model: AnyPath | None = None,
    reviewed: AnyPath | Iterable[AnyPath] | None = None,
    labels: AnyPath | Iterable[AnyPath] | None = None,
    method: str | None = None,
    budget: int | None = None,
    embedder: AnyPath | None = None,
    channel: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    reading: ReadingOptions | None = None,
    progress: Progress = NULL_PROGRESS,
) -> TrainResult:
    """Train a model on species lists, annotations and verdicts, as `birdmiml train` does.

    `method`, `budget`, `channel` and `seed` default to the values of `from_model`, if it is set.

    Args:
        field_dir: the audio directory, which is only read.
        checklist: checklist files; by default those in `field_dir`.
        model: the output file; by default the name of `field_dir` with `.birdmiml`.
        from_model: a model to extend. Its audio is not needed.
        reviewed: results directories whose verdicts and edited exports to train on.
        labels: Raven or Audacity files, or directories of them, outside `field_dir`.
        method: `refined` (the default), `paper` or `boost`.
        budget: for `boost`, the mean number of base classifiers per syllable.
        embedder: `birdnet`, which is downloaded on first use, or a BirdNET `.tflite` file.
        channel: the audio channel, from 1; 0 (the default) for all channels.
        seed: the random seed; 0 by default.
        jobs: the number of cores to use; by default all.
        cluster: the address of a Dask scheduler for the feature extraction.
        reading: the options for reading the survey's tables and file names.
        progress: receives messages and progress; by default they are discarded.

    Returns:
        The model and the file errors. It can be passed to `annotate` as `model`.

    Raises:
        UserError: with the cause and the remedy. An existing file at `model` is unchanged.
    """
    n_jobs = resolve_job_count(jobs)
    survey = open_survey(Path(field_dir), reading or ReadingOptions(), allow_empty=bool(from_model))
    model_path = resolve_output_path(survey.audio_directory, model, MODEL_SUFFIX, "--model")
    base_model = load_model(Path(from_model)) if from_model else None
    network_path = locate_network(embedder, progress)
    config = build_model_config(
        base_model, network_path, method=method, budget=budget, channel=channel, seed=seed
    )
    results_directories = to_path_list(reviewed)
    for results_directory in results_directories:
        if not results_directory.is_dir():
            raise UserError(
                f"--reviewed {results_directory}: no such directory. Pass a results directory "
                "written by `birdmiml annotate`"
            )

    training_labels = TrainingLabels.from_recordings(survey.recordings)
    if base_model:
        training_labels = add_model_labels(training_labels, base_model.load_training_set())
    training_labels = add_checklist_labels(
        training_labels,
        survey,
        to_path_list(checklist),
        known_species=base_model.species if base_model else (),
        progress=progress,
    )
    training_labels = add_annotation_labels(
        training_labels, survey, to_path_list(labels) + results_directories, progress=progress
    )
    for results_directory in results_directories:
        training_labels = add_verdict_labels(
            training_labels, survey, results_directory, progress=progress
        )
    if not training_labels.species_lists and not training_labels.annotations:
        raise UserError(
            f"there are no species lists for {survey.audio_directory}. Pass a completed "
            "--checklist, or run `birdmiml annotate` for a template"
        )

    trained_model, file_errors = train_model(
        training_labels,
        config,
        build_extractor(config, config.channel, network_path),
        model_path,
        n_jobs=n_jobs,
        cluster=cluster,
        base_model=base_model,
        progress=progress,
    )
    log_disagreements(*trained_model.summary.disagreements, progress=progress)
    return TrainResult(trained_model, file_errors)
