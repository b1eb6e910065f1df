"""What each kind of job does: calls of the same workflow functions as the command line."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import birdmiml
from birdmiml.errors import UserError
from birdmiml.evaluation.comparison import ScoreChange
from birdmiml.evaluation.saved_models import compare_held_out
from birdmiml.progress import Progress
from birdmiml.similarity.indexing import update_index
from birdmiml.storage.export_manifest import EXPORTS_DIRECTORY
from birdmiml.storage.model_file import load_model
from birdmiml.survey.results import Results
from birdmiml.text import format_truncated_list
from birdmiml.web.catalogue import Catalogue, count_recordings_by_label
from birdmiml.web.jobs.records import (
    Comparison,
    F1Change,
    JobFiles,
    JobKind,
    JobRequest,
    RunOptions,
)
from birdmiml.web.jobs.run_options import get_last_run_options, resolve_embedder
from birdmiml.web.project import Project, write_json


def run_annotate(project: Project, request: JobRequest, progress: Progress) -> None:
    JobFiles(project.state_directory).comparison.unlink(missing_ok=True)
    _annotate_survey(project, request.options, progress)


def run_retrain(project: Project, request: JobRequest, progress: Progress) -> None:
    """Train on the lists and verdicts, record the comparison, and annotate with the new model."""
    options, new_path = request.options, project.results_directory / request.new_model
    comparison_path = JobFiles(project.state_directory).comparison
    # A resumed job must not compare against results that it has already replaced.
    if not (new_path.exists() and comparison_path.exists()):
        comparison_path.unlink(missing_ok=True)
        birdmiml.train(
            project.audio_directory,
            model=new_path,
            from_model=project.resolve_path(options.model),
            reviewed=project.results_directory if project.has_results() else None,
            **_get_common_arguments(project, options, progress),
        )
        if project.has_results():
            write_json(comparison_path, _build_comparison(project, new_path))
    _annotate_survey(project, options.model_copy(update={"model": request.new_model}), progress)


def run_export(project: Project, request: JobRequest, progress: Progress) -> None:
    birdmiml.export(project.results_directory, **request.arguments, progress=progress)


def run_evaluate(project: Project, request: JobRequest, progress: Progress) -> None:
    birdmiml.evaluate(
        project.audio_directory,
        out=project.results_directory / EXPORTS_DIRECTORY / request.kind,
        **_get_common_arguments(project, request.options, progress),
    )


def run_explain(project: Project, request: JobRequest, progress: Progress) -> None:
    birdmiml.explain(
        project.results_directory / request.options.model,
        out=project.results_directory / EXPORTS_DIRECTORY / request.kind,
        progress=progress,
    )


def run_indexing(project: Project, request: JobRequest, progress: Progress) -> None:
    with Results(project.results_directory) as results:
        if files := update_index(results, progress=progress):
            raise UserError(
                f"{format_truncated_list(files)}: the audio is missing or has changed; "
                "run the analysis again"
            )


TASKS: dict[JobKind, Callable[[Project, JobRequest, Progress], None]] = {
    "run": run_annotate,
    "retrain": run_retrain,
    "export": run_export,
    "evaluate": run_evaluate,
    "explain": run_explain,
    "index": run_indexing,
}


def _get_common_arguments(
    project: Project, options: RunOptions, progress: Progress
) -> dict[str, Any]:
    return {
        "checklist": project.get_checklists(),
        "embedder": resolve_embedder(project, options.embedder),
        "reading": project.get_reading_options(),
        "progress": progress,
    }


def _annotate_survey(project: Project, options: RunOptions, progress: Progress) -> None:
    birdmiml.annotate(
        project.audio_directory,
        out=project.results_directory,
        model=project.resolve_path(options.model),
        keep_model=False,
        species=options.species,
        location=options.location,
        **_get_common_arguments(project, options, progress),
    )


def _build_comparison(project: Project, new_path: Path) -> Comparison:
    with Results(project.results_directory) as results:
        if not results.species:
            return Comparison(previous_options=None, previous_counts={})
        options = get_last_run_options(project, results)
        counts = count_recordings_by_label(Catalogue(results).entries.values())
    comparison = Comparison(previous_options=options, previous_counts=counts)
    previous_path = project.resolve_path(options.model)
    if previous_path and (
        scores := compare_held_out(load_model(previous_path), load_model(new_path))
    ):
        comparison.overall_change = _convert_change(scores.overall)
        comparison.species_changes = {
            item.species: change for item in scores.species if (change := _convert_change(item))
        }
    return comparison


def _convert_change(change: ScoreChange) -> F1Change | None:
    if change.old_f1 is None or change.new_f1 is None:
        return None
    return F1Change(before=change.old_f1, after=change.new_f1, outcome=change.verdict)
