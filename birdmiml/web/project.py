"""A survey's directories and the inputs that the user chose, saved with its results."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from birdmiml.domain.dates import DateOrder
from birdmiml.errors import UserError
from birdmiml.files import write_atomically
from birdmiml.formats.tables.reader import find_tables
from birdmiml.hashing import compute_fingerprint
from birdmiml.storage.locks import ResultsBusyError
from birdmiml.storage.results_database import DATABASE_FILE
from birdmiml.storage.results_writer import move_audio_directory
from birdmiml.survey.reading import ReadingOptions, SiteSource
from birdmiml.survey.results import Results
from birdmiml.workflow.paths import resolve_output_path

STATE_DIRECTORY = ".app"
JOB_STATUS_FILE = "job-status.json"
LISTENING_CHECKLIST_FILE = "listening-checklist.csv"
DEPLOYMENTS_FILE = "deployments.csv"


class Inputs(BaseModel):
    """The tables of a survey and how to read them. A path is relative to the results directory.

    Attributes:
        checklists: If empty, the audio directory's own checklists apply.
        run_options: The options of the last run that these inputs were synchronised with.
    """

    audio_directory: str = ""
    checklists: list[str] = []
    columns: dict[str, str] = {}
    encoding: str | None = None
    date_order: DateOrder | None = None
    site_from: SiteSource | None = None
    species_from_directories: bool = False
    aliases: str | None = None
    deployments: str | None = None
    run_options: dict[str, Any] = {}


class Project:
    """One audio directory and its results directory, which is created on the first write.

    Args:
        results_directory: Any directory outside the audio directory.
        audio_directory: May be None if `results_directory` records it.

    Raises:
        UserError: The directories do not form a survey.
    """

    def __init__(self, results_directory: Path, audio_directory: Path | None = None) -> None:
        self.results_directory = results_directory.resolve()
        self.id = compute_fingerprint(str(self.results_directory))[:12]
        self.state_directory = self.results_directory / STATE_DIRECTORY
        self._inputs_path = self.state_directory / "inputs.json"
        self.inputs = self._load_inputs()
        if audio_directory:
            resolve_output_path(audio_directory, results_directory, "", "--out")
        if self.has_results() or not (audio_directory or self.inputs.audio_directory):
            with Results(results_directory) as results:
                self._load_from_results(results, audio_directory)
        if audio_directory:
            self.inputs.audio_directory = str(audio_directory.resolve())

    @property
    def audio_directory(self) -> Path:
        return Path(self.inputs.audio_directory)

    @property
    def listening_checklist_path(self) -> Path:
        return self.results_directory / LISTENING_CHECKLIST_FILE

    def has_results(self) -> bool:
        return (self.results_directory / DATABASE_FILE).is_file()

    def get_loaded_checklists(self) -> list[Path]:
        """Return the checklists that were not made by listening, in increasing precedence."""
        paths = [self.results_directory / path for path in self.inputs.checklists]
        return paths or find_tables(self.audio_directory, "checklist")

    def get_checklists(self) -> list[Path]:
        """Return all checklists, in increasing precedence."""
        own_path = self.listening_checklist_path
        return self.get_loaded_checklists() + ([own_path] if own_path.exists() else [])

    def get_reading_options(self) -> ReadingOptions:
        inputs = self.inputs
        return ReadingOptions(
            encoding=inputs.encoding or None,
            aliases=self.resolve_path(inputs.aliases),
            deployments=self.resolve_path(inputs.deployments),
            date_order=inputs.date_order,
            site_from=inputs.site_from,
            columns=inputs.columns or None,
            species_from_directories=inputs.species_from_directories,
        )

    def resolve_path(self, stored_path: str | None) -> Path | None:
        """Invert `to_stored_path`. An empty `stored_path` gives None."""
        return self.results_directory / stored_path if stored_path else None

    def to_stored_path(self, path: Path | str) -> str:
        """Return `path` relative to the results directory if inside it, so that both can move."""
        path = Path(path)
        is_inside = path.is_relative_to(self.results_directory)
        return path.relative_to(self.results_directory).as_posix() if is_inside else str(path)

    def update_inputs(self, **changes: object) -> None:
        """Validate `changes` to the fields of `inputs`, and save them."""
        if self.has_results():
            with Results(self.results_directory) as results:
                changes["run_options"] = results.run_options
        self.inputs = Inputs.model_validate(self.inputs.model_dump() | changes)
        write_json(self._inputs_path, self.inputs)

    def _load_inputs(self) -> Inputs:
        try:
            return Inputs.model_validate_json(self._inputs_path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return Inputs()
        except ValidationError as error:
            raise UserError(
                f"{self._inputs_path} is damaged; delete it, then load the checklists again"
            ) from error

    def _load_from_results(self, results: Results, audio_directory: Path | None) -> None:
        if results.database.stored_audio_directory is None:
            if not (audio_directory or self.inputs.audio_directory):
                raise UserError(f"{self.results_directory} has no results yet; open its audio")
            return
        if audio_directory and audio_directory.resolve() != results.audio_directory:
            if not results.database.matches_audio_directory(audio_directory):
                raise UserError(
                    f"--out {self.results_directory}: the directory contains the results of other "
                    f"recordings, from {results.audio_directory}. Choose another results directory"
                )
            with suppress(ResultsBusyError):
                move_audio_directory(self.results_directory, audio_directory)
        self.inputs.audio_directory = str(results.audio_directory)
        # Options that differ from the recorded ones come from a run on the command line.
        if results.run_options != self.inputs.run_options and not self._was_last_run_a_job():
            self._adopt_run_options(results.run_options)

    def _was_last_run_a_job(self) -> bool:
        status_path = self.state_directory / JOB_STATUS_FILE
        database_path = self.results_directory / DATABASE_FILE
        return (
            status_path.exists()
            and status_path.stat().st_mtime_ns >= database_path.stat().st_mtime_ns
        )

    def _adopt_run_options(self, run_options: Mapping[str, Any]) -> None:
        changes = dict(run_options.get("reading") or {})
        for name in ("aliases", "deployments"):
            changes[name] = changes.get(name) and self.to_stored_path(changes[name])
        checklists = map(self.to_stored_path, run_options.get("checklist") or ())
        changes |= {
            "checklists": [path for path in checklists if path != LISTENING_CHECKLIST_FILE],
            "columns": changes.get("columns") or {},
            "run_options": dict(run_options),
        }
        self.inputs = Inputs.model_validate(self.inputs.model_dump() | changes)


def is_results_directory(directory: Path) -> bool:
    """Return whether `directory` has results, or inputs that were saved before any run."""
    return (directory / DATABASE_FILE).is_file() or (directory / STATE_DIRECTORY).is_dir()


def write_json(path: Path, record: BaseModel) -> None:
    """Write `record` to `path` atomically, creating the parent directories."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(record.model_dump_json(indent=1), encoding="utf-8")
