"""Keeping the model of a results directory when `annotate` runs again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PureWindowsPath

from birdmiml.domain.recordings import FAILED
from birdmiml.errors import UserError
from birdmiml.inference.resume import bind_audio_directory
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.storage.model_file import MODEL_SUFFIX, Model, load_model
from birdmiml.storage.results_schema import DATABASE_FILE
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.survey.loader import Survey
from birdmiml.survey.results import Results
from birdmiml.training.aliased_model import apply_model_aliases
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.sources import (
    add_annotation_labels,
    add_checklist_labels,
    add_model_labels,
    apply_aliases,
)
from birdmiml.training.verdict_source import add_verdict_labels
from birdmiml.workflow.train import TrainResult

MODEL_NAME, RETRAINED_MODEL_NAME = f"model{MODEL_SUFFIX}", f"reviewed{MODEL_SUFFIX}"
MERGED_MODEL_NAME = f"merged{MODEL_SUFFIX}"


def select_model(
    explicit_model: Model | None,
    survey: Survey,
    checklist_paths: Sequence[Path],
    results_directory: Path,
    *,
    retrain: Callable[..., TrainResult],
    keep_model: bool = True,
    progress: Progress,
) -> Model | None:
    """Return the model to label with, or None if `annotate` should train its own.

    Without `explicit_model`, the results keep any model that `annotate` did not train itself. If
    the survey has lists or labels that it lacks, it is extended. Aliases apply to any model.

    Args:
        retrain: `train`, with the audio directory and the options of this run already bound.
        keep_model: false to ignore the last model. Its file is unchanged, or kept as a backup.

    Raises:
        UserError: if reviewed results were labelled with a model that is no longer readable.
    """
    if explicit_model:
        _warn_if_reverting(explicit_model, results_directory, progress)
    elif not keep_model:
        return None
    if not (model := explicit_model or _load_retained_model(results_directory, progress)):
        return None
    aliased_model = apply_model_aliases(model, survey.resolver)
    if not aliased_model:
        progress.log_info(f"The aliases merge species of {model.path}, so it is trained again.")
        with _lock_results(results_directory, survey):
            return retrain(from_model=model.path, model=results_directory / MERGED_MODEL_NAME).model
    if explicit_model:
        return aliased_model
    reviewed = results_directory if _has_verdicts(results_directory) else None
    if not _has_new_labels(model, survey, checklist_paths, reviewed):
        progress.log_info(f"Keeping the model of these results, {model.path}; --model changes it.")
        return aliased_model
    progress.log_info(f"The survey has lists or labels that {model.path} lacks, so it is extended.")
    is_inside = model.path.parent == results_directory
    with _lock_results(results_directory, survey):
        return retrain(
            from_model=model.path,
            reviewed=reviewed,
            model=model.path if is_inside else results_directory / RETRAINED_MODEL_NAME,
        ).model


@contextmanager
def _lock_results(results_directory: Path, survey: Survey) -> Iterator[None]:
    """Exclude other runs, and raise UserError if the results are those of other audio."""
    with ExitStack() as resources:
        if (results_directory / DATABASE_FILE).is_file():
            bind_audio_directory(resources.enter_context(ResultsWriter(results_directory)), survey)
        yield


def _load_retained_model(results_directory: Path, progress: Progress) -> Model | None:
    own_path = results_directory / MODEL_NAME
    path = find_last_model_path(results_directory) or own_path
    try:
        model = load_model(path)
    except UserError as error:
        if path == own_path:
            return None
        message = f"the results in {results_directory} were labelled with {path.name}, but {error}"
        if _has_verdicts(results_directory):
            raise UserError(f"{message}. Then pass the model to use as --model") from error
        progress.log_warning(f"{message}. Continuing without it")
        return None
    return None if path == own_path and model.training_key else model


def find_last_model_path(results_directory: Path) -> Path | None:
    """Return the path of the last run's model, which may have moved with `results_directory`."""
    if not (results_directory / DATABASE_FILE).is_file():
        return None
    with Results(results_directory) as results:
        stored_path, model_id = results.model_path, results.model_id
    if not stored_path:
        return None
    # PureWindowsPath accepts both separators, and the results may come from another platform.
    local_path = results_directory / PureWindowsPath(stored_path).name
    if not Path(stored_path).exists() or Path(stored_path) == local_path.resolve():
        return (
            local_path
            if local_path.exists() or local_path.name == MODEL_NAME
            else Path(stored_path)
        )
    with suppress(UserError):
        if load_model(local_path, verify=False).id == model_id:
            return local_path
    return Path(stored_path)


def _has_verdicts(results_directory: Path) -> bool:
    if not (results_directory / DATABASE_FILE).is_file():
        return False
    with Results(results_directory) as results:
        return bool(results.verdict_store.get_reviewed_boxes())


def _has_new_labels(
    model: Model, survey: Survey, checklist_paths: Sequence[Path], reviewed: Path | None
) -> bool:
    """Return whether training would add a list or an annotation of the survey to `model`."""
    labels = TrainingLabels.from_recordings(survey.recordings)
    labels = apply_aliases(add_model_labels(labels, model.load_training_set()), survey.resolver)
    merged = add_checklist_labels(
        labels, survey, checklist_paths, known_species=labels.species, progress=NULL_PROGRESS
    )
    merged = add_annotation_labels(merged, survey, progress=NULL_PROGRESS)
    new_annotations = set(merged.annotations) - set(labels.annotations)
    if new_annotations and reviewed:  # The model lacks any that a verdict has replaced.
        merged = add_verdict_labels(merged, survey, reviewed, progress=NULL_PROGRESS)
        new_annotations &= set(merged.annotations)
    new_lists = set(merged.species_lists) - set(labels.species_lists)
    file_sets = [{span.file for span in species_list.spans} for species_list in new_lists]
    file_sets += [{annotation.file} for annotation in new_annotations]
    # A model retains no labels for audio that cannot be analysed.
    failed_files = {item.file for item in survey.recordings if item.status == FAILED}
    return any(map(failed_files.isdisjoint, file_sets))


def _warn_if_reverting(model: Model, results_directory: Path, progress: Progress) -> None:
    last_path = find_last_model_path(results_directory)
    with suppress(UserError):
        last_model = load_model(last_path, verify=False) if last_path else model
        is_older = model.path.stat().st_mtime_ns < last_model.path.stat().st_mtime_ns
        if model.id != last_model.id and is_older:
            progress.log_warning(
                f"--model {model.path} is older than {last_model.path}, which labelled these "
                "results and may have learned verdicts that it has not. That file is unchanged; "
                "pass it as --model to return to it"
            )
