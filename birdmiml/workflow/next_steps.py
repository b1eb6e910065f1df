"""The advice after an `annotate` run without a model."""

from pathlib import Path

from birdmiml.formats.checklist.template import write_template
from birdmiml.pretrained.registry import BIRDNET
from birdmiml.progress import Progress
from birdmiml.survey.loader import Survey, load_annotations
from birdmiml.text import format_count
from birdmiml.workflow.paths import AnyPath, format_command

TEMPLATE_NAME = "checklist.csv"


def suggest_next_steps(
    survey: Survey,
    results_directory: Path,
    embedder: AnyPath | None,
    has_species: bool,
    progress: Progress,
) -> None:
    """Write a checklist template, and log the commands that lead to a model."""
    audio_directory, template_path = survey.audio_directory, results_directory / TEMPLATE_NAME
    write_template(template_path, survey.recordings)
    network_options = ["--embedder", embedder] if embedder else []

    def format_rerun(*options: AnyPath) -> str:
        return format_command("annotate", audio_directory, *options, "--out", results_directory)

    if not has_species and not embedder:
        progress.log_info(
            "To name the species at once with BirdNET (a 77 MB download, for non-commercial use), "
            f"run:\n  {format_rerun('--embedder', BIRDNET)}"
        )
    progress.log_info(
        f"To {'improve the names' if has_species else 'train on your own lists'}, list the species "
        f"heard in some recordings in {template_path}, and run:\n"
        f"  {format_rerun('--checklist', template_path, *network_options)}\n"
        f"Or {'check a few names' if has_species else 'name a few sound types'} by ear:\n"
        f"  {format_command('review', results_directory)}"
    )
    annotations, _ = load_annotations(survey)
    if annotations:
        count_text = format_count(len(annotations), "Raven or Audacity label")
        progress.log_info(
            f"Or train on the {count_text} in the audio directory:\n"
            f"  {format_command('train', audio_directory, *network_options)}"
        )
