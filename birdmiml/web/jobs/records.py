"""The files through which the server and a job's process communicate."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from birdmiml.web.project import JOB_STATUS_FILE, Inputs

JobKind = Literal["run", "retrain", "export", "evaluate", "explain", "index"]
JobState = Literal["running", "finished", "failed", "cancelled", "interrupted"]
Record = TypeVar("Record", bound=BaseModel)


class RunOptions(BaseModel):
    """The sources of names for a run. A path is relative to the results directory.

    Attributes:
        model: A model file, or empty to learn from the lists.
        embedder: `birdnet`, a network file, or empty for no network.
        species, location: The limits on the network's candidates.
    """

    model: str = ""
    embedder: str = ""
    species: list[str] = []
    location: tuple[float, float] | None = None


class JobRequest(BaseModel):
    """Everything that a job depends on, so that it can be resumed.

    Attributes:
        new_model: For `retrain`, the model file to write.
        arguments: For `export`, the keyword arguments of the workflow function.
    """

    kind: JobKind
    inputs: Inputs
    options: RunOptions = RunOptions()
    new_model: str = ""
    arguments: dict[str, Any] = {}


class JobMessage(BaseModel):
    text: str
    is_warning: bool


class JobStatus(BaseModel):
    """The progress of a job. `fraction` and `remaining_s` describe `stage`, if they are known."""

    state: JobState = "running"
    start_time: float = 0.0
    stage: str = "Starting"
    fraction: float | None = None
    remaining_s: float | None = None
    messages: list[JobMessage] = []
    error: str = ""


class F1Change(BaseModel):
    """Held-out F1 before and after retraining. `outcome` is a `ScoreChange.verdict`."""

    before: float
    after: float
    outcome: str


class Comparison(BaseModel):
    """A retrained model that the user has neither kept nor rejected yet.

    Attributes:
        previous_options: The options that restore the previous results; None for sound types.
        previous_counts: The number of recordings with each species before retraining.
    """

    previous_options: RunOptions | None
    previous_counts: dict[str, int]
    overall_change: F1Change | None = None
    species_changes: dict[str, F1Change] = {}


class JobFiles:
    """The paths in `state_directory`. A job holds `lock` for as long as its process lives."""

    def __init__(self, state_directory: Path) -> None:
        self.request = state_directory / "job-request.json"
        self.status = state_directory / JOB_STATUS_FILE
        self.comparison = state_directory / "comparison.json"
        self.cancellation = state_directory / "job-cancel"
        self.lock = state_directory / "job.lock"
        self.log = state_directory / "job.log"


def read_record(path: Path, record_type: type[Record]) -> Record | None:
    """Return the record at `path`, or None if the file is missing or invalid."""
    try:
        return record_type.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
