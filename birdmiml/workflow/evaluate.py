"""The `evaluate` command: rate each species by cross-validation, or test and compare models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from birdmiml.domain.training_set import TrainingSet
from birdmiml.errors import UserError
from birdmiml.evaluation.comparison import ModelComparison
from birdmiml.evaluation.cross_validation import cross_validate, fit_fold_predictor
from birdmiml.evaluation.ratings import SpeciesEvaluation
from birdmiml.evaluation.time_blocks import split_into_time_blocks
from birdmiml.extraction.extractor import FeatureExtractor, build_extractor
from birdmiml.model.config import ModelConfig
from birdmiml.parallel import resolve_job_count
from birdmiml.pretrained.registry import locate_network
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.report.comparison import (
    COMPARISON_CAVEAT,
    format_comparison_table,
    write_comparison_csv,
    write_comparison_plot,
)
from birdmiml.report.evaluation import (
    ACCURACY_CAVEAT,
    format_evaluation_table,
    write_evaluation_csv,
    write_evaluation_plot,
)
from birdmiml.storage.model_file import MODEL_SUFFIX, Model
from birdmiml.survey.checklists.audit import audit_lists
from birdmiml.survey.loader import Survey, open_survey
from birdmiml.survey.reading import ReadingOptions
from birdmiml.text import format_count
from birdmiml.training.dataset import build_training_set
from birdmiml.training.folds import Folds, split_into_folds
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.pipeline import (
    build_model_config,
    check_species_count,
    check_writable,
)
from birdmiml.training.sources import add_annotation_labels, add_checklist_labels
from birdmiml.workflow.evaluate_models import EvaluationRun, load_models, run_saved_models
from birdmiml.workflow.next_lists import suggest_next_lists
from birdmiml.workflow.paths import AnyPath, resolve_output_path, to_path_list

TABLE_FILENAME, PLOT_FILENAME = "evaluation.csv", "evaluation.png"
COMPARISON_TABLE_FILENAME, COMPARISON_PLOT_FILENAME = "comparison.csv", "comparison.png"
N_FOLDS = 5


@dataclass(frozen=True)
class EvaluateResult:
    """The return value of `evaluate`.

    Attributes:
        folder: the output directory.
        species: an evaluation for each species, best rating first; of two models, the new one's.
        by_site: whether each site lay within one fold.
        faults: the error message of each damaged or failed file.
        comparison: the change from the old model to the new one, if there were two.
        next_checklist: the template of the audio most worth listing next, if any is unlisted.
    """

    folder: Path
    species: tuple[SpeciesEvaluation, ...]
    by_site: bool
    faults: dict[str, str]
    comparison: ModelComparison | None = None
    next_checklist: Path | None = None


def evaluate(
    field_dir: AnyPath,
    *,
    checklist: AnyPath | Iterable[AnyPath] | None = None,
    labels: AnyPath | Iterable[AnyPath] | None = None,
    model: AnyPath | Iterable[AnyPath] | None = None,
    out: AnyPath | None = None,
    method: str = "refined",
    embedder: AnyPath | None = None,
    channel: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    reading: ReadingOptions | None = None,
    progress: Progress = NULL_PROGRESS,
) -> EvaluateResult:
    """Rate each species on lists that a model never saw, as `birdmiml evaluate` does.

    Without `model` it cross-validates, and saves no model.

    Args:
        field_dir: the audio directory.
        checklist: checklist files. Default: those in `field_dir`.
        labels: Raven or Audacity files or directories, in addition to those in `field_dir`.
        model: a saved model to test, or an old and a new one to compare. Lists that either was
            trained on are left out.
        out: the output directory. Default: `./<field_dir name>-evaluation`.
        method, embedder, channel, seed: as for `train`. A saved model keeps its method and seed.
        jobs: the number of workers. Default: one per core.
        reading: options for parsing the input files.
        progress: receives progress, warnings and the table as text.

    Returns:
        The evaluation of each species.

    Raises:
        UserError: if an option or an input file is invalid, or no list can be held out.
    """
    audio_directory, n_jobs = Path(field_dir), resolve_job_count(jobs)
    survey = open_survey(audio_directory, reading or ReadingOptions())
    output_directory = resolve_output_path(audio_directory, out, "-evaluation", "--out")
    network_path = locate_network(embedder, progress)
    models = load_models(to_path_list(model), survey, method=method)
    if models:
        config = models[-1].config
    else:
        config = build_model_config(None, network_path, method=method, channel=channel, seed=seed)
    training_labels = _load_labels(survey, checklist, labels, models, progress)
    check_writable(output_directory / TABLE_FILENAME)

    if models:
        test_run = run_saved_models(
            models, training_labels, channel, network_path, n_jobs=n_jobs, progress=progress
        )
    else:
        extractor = build_extractor(config, channel, network_path)
        test_run = _run_cross_validation(training_labels, config, extractor, n_jobs, progress)
    _write_reports(test_run, output_directory, progress)
    template_path = suggest_next_lists(
        survey.recordings,
        training_labels.species_lists,
        test_run.listed_recordings,
        build_extractor(replace(config, embedder="", embedder_digest=""), channel, None),
        output_directory,
        n_jobs=n_jobs,
        progress=progress,
    )
    return EvaluateResult(
        output_directory,
        test_run.evaluations,
        test_run.by_site,
        test_run.file_errors,
        test_run.comparison,
        template_path,
    )


def _load_labels(
    survey: Survey,
    checklist_paths: AnyPath | Iterable[AnyPath] | None,
    annotation_paths: AnyPath | Iterable[AnyPath] | None,
    models: Sequence[Model],
    progress: Progress,
) -> TrainingLabels:
    labels = add_checklist_labels(
        TrainingLabels.from_recordings(survey.recordings),
        survey,
        to_path_list(checklist_paths),
        known_species=models[-1].species if models else (),
        progress=progress,
    )
    if not labels.species_lists:
        raise UserError(
            f"no species lists found for {survey.audio_directory}; pass a completed --checklist"
        )
    labels = add_annotation_labels(
        labels, survey, to_path_list(annotation_paths), progress=progress
    )
    check_species_count(len(labels.species))
    return labels


def _run_cross_validation(
    labels: TrainingLabels,
    config: ModelConfig,
    extractor: FeatureExtractor,
    n_jobs: int,
    progress: Progress,
) -> EvaluationRun:
    for warning_message in audit_lists(labels.species_lists):
        progress.log_warning(warning_message)
    training_set, file_errors = build_training_set(
        labels, extractor, n_jobs=n_jobs, progress=progress
    )
    folds = split_into_folds(training_set, N_FOLDS)
    if by_time := len(folds.files) == 1:
        training_set, folds = split_into_time_blocks(training_set, N_FOLDS)
    if len(folds.files) < 2 or not training_set.n_syllables or not training_set.species:
        raise UserError(
            "cross-validation requires separate species lists for two or more recordings with "
            "syllables, or for two or more time spans of one recording; add a list"
        )

    with TemporaryDirectory() as model_directory:
        fit_predictor = partial(
            fit_fold_predictor,
            config=config,
            extractor=extractor,
            model_path=Path(model_directory, f"fold{MODEL_SUFFIX}"),
            n_jobs=n_jobs,
        )
        evaluations = cross_validate(training_set, folds, fit_predictor, progress=progress)
    return EvaluationRun(
        evaluations=evaluations,
        description=_describe_folds(training_set, folds, by_time=by_time),
        listed_recordings=list(training_set.recordings.values()),
        file_errors=file_errors,
        by_site=folds.by_site,
    )


def _describe_folds(training_set: TrainingSet, folds: Folds, *, by_time: bool) -> str:
    sizes = f"{format_count(len(training_set.lists), 'list')} in {len(folds.files)} folds"
    if by_time:
        return f"{sizes}, by time blocks of the same audio: a new recording will score lower."
    if folds.by_site:
        return f"{sizes}, grouped by site: each site was tested by a model of other sites."
    return f"{sizes}, by recording, as sites could not be separated: a new site will score lower."


def _write_reports(run: EvaluationRun, output_directory: Path, progress: Progress) -> None:
    evaluations, filenames = run.evaluations, [TABLE_FILENAME, PLOT_FILENAME]
    write_evaluation_csv(output_directory / TABLE_FILENAME, evaluations)
    write_evaluation_plot(output_directory / PLOT_FILENAME, evaluations, run.description)
    table = format_evaluation_table(evaluations)
    progress.log_info(f"\n{table}\n\n{run.description}\n{ACCURACY_CAVEAT}")
    progress.log_info(
        "Syllable metrics count only the syllables that a label covers."
        if evaluations[0].syllable_counts
        else "For syllable metrics, pass Raven or Audacity labels with --labels."
    )
    if comparison := run.comparison:
        description = run.comparison_description
        write_comparison_csv(output_directory / COMPARISON_TABLE_FILENAME, comparison)
        write_comparison_plot(output_directory / COMPARISON_PLOT_FILENAME, comparison, description)
        table = format_comparison_table(comparison)
        progress.log_info(f"\n{table}\n\n{description}\n{COMPARISON_CAVEAT}")
        filenames += [COMPARISON_TABLE_FILENAME, COMPARISON_PLOT_FILENAME]
    progress.log_info(
        f"Wrote {', '.join(filenames[:-1])} and {filenames[-1]} in {output_directory}"
    )
