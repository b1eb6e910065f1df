"""The surveys that the start screen offers: recent ones and the demo."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from platformdirs import user_documents_path
from pydantic import BaseModel, RootModel, ValidationError

from birdmiml.files import get_cache_directory
from birdmiml.web.project import Project, write_json

MAX_RECENT_SURVEYS = 12
# A wheel has the demo inside the package; a clone has it at the root.
_DEMO_DIRECTORIES = (Path(__file__).parent / "demo", Path(__file__).parents[2] / "recordings")


class RecentSurvey(BaseModel):
    id: str
    audio_directory: Path
    results_directory: Path


_RecentSurveys = RootModel[list[RecentSurvey]]


def load_recent_surveys() -> list[RecentSurvey]:
    """Return the recent surveys that still exist, most recent first."""
    try:
        surveys = _RecentSurveys.model_validate_json(_get_list_path().read_bytes()).root
    except (OSError, ValidationError):
        return []
    return [
        survey
        for survey in surveys
        if survey.results_directory.is_dir() or survey.audio_directory.is_dir()
    ]


def add_recent_survey(project: Project) -> None:
    """Move `project` to the front of the list. An unwritable cache directory is ignored."""
    survey = RecentSurvey(
        id=project.id,
        audio_directory=project.audio_directory,
        results_directory=project.results_directory,
    )
    surveys = [survey, *(other for other in load_recent_surveys() if other.id != survey.id)]
    with suppress(OSError):
        write_json(_get_list_path(), _RecentSurveys(surveys[:MAX_RECENT_SURVEYS]))


def find_recent_results(audio_directory: Path) -> Path | None:
    """Return the results directory last used with `audio_directory`, if it exists."""
    for survey in load_recent_surveys():
        if survey.audio_directory == audio_directory and survey.results_directory.is_dir():
            return survey.results_directory
    return None


def suggest_results_directory(audio_directory: Path) -> Path:
    """Return the last used directory, else one beside the audio, else one in Documents."""
    name = f"{audio_directory.name or 'recordings'}-results"
    parent = audio_directory.parent
    if parent == audio_directory or not (os.access(parent, os.W_OK) or (parent / name).is_dir()):
        parent = user_documents_path() / "birdmiml"
    return find_recent_results(audio_directory) or parent / name


def install_demo() -> Path:
    """Copy the demo to the cache directory, so that its results can lie beside it."""
    source = next(directory for directory in _DEMO_DIRECTORIES if directory.is_dir())
    return shutil.copytree(source, get_cache_directory() / "demo" / "demo", dirs_exist_ok=True)


def _get_list_path() -> Path:
    return get_cache_directory() / "recent-surveys.json"
