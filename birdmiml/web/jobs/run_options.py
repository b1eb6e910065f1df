"""Conversion between the options that a run stored and those of a job."""

from pathlib import Path

from birdmiml.pretrained.registry import BIRDNET
from birdmiml.survey.results import Results
from birdmiml.web.jobs.records import RunOptions
from birdmiml.web.project import Project
from birdmiml.workflow.retained_model import find_last_model_path


def get_last_run_options(project: Project, results: Results) -> RunOptions:
    """Return the options that reproduce `results`, with the model that labelled them."""
    stored, model_path = results.run_options, find_last_model_path(project.results_directory)
    embedder = stored.get("embedder") or ""
    return RunOptions(
        model=project.to_stored_path(model_path) if model_path else "",
        embedder=project.to_stored_path(embedder) if embedder else "",
        species=stored.get("species") or [],
        location=stored.get("location"),
    )


def resolve_embedder(project: Project, embedder: str) -> str | Path | None:
    """Convert `RunOptions.embedder` to the argument of the workflow functions."""
    return embedder if embedder == BIRDNET else project.resolve_path(embedder)
