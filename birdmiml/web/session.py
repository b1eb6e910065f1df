"""An open survey: its jobs, its table writer, and the data that the screens share."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from birdmiml.domain.verdicts import Verdict
from birdmiml.errors import UserError
from birdmiml.progress import Progress
from birdmiml.similarity.search_index import SearchIndex
from birdmiml.survey.checklists.reader import ChecklistResult
from birdmiml.survey.loader import Survey, load_species_lists, open_survey
from birdmiml.survey.results import Results
from birdmiml.web.catalogue import Catalogue
from birdmiml.web.inventory import serialise_inventory
from birdmiml.web.jobs.manager import JobManager
from birdmiml.web.project import Project
from birdmiml.web.responses import JsonObject
from birdmiml.web.results_cache import ResultsCache
from birdmiml.web.review_state import ReviewState
from birdmiml.web.table_writer import DebouncedTableWriter
from birdmiml.web.timelines import Timelines

SEARCH_CACHE_BYTES = 100_000_000


class SurveySession:
    """The server's state for one `project`. All methods are thread-safe.

    Attributes:
        edit_mutex: Held while a table or the inputs of the project are read, changed and saved.
    """

    def __init__(self, project: Project, progress: Progress) -> None:
        self.project = project
        self.jobs = JobManager(project)
        self.table_writer = DebouncedTableWriter(project.results_directory, progress)
        self.edit_mutex = threading.Lock()
        self.timeline_cache = ResultsCache(project, self.jobs, lambda _: Timelines())
        self.search_cache = ResultsCache(
            project, self.jobs, partial(SearchIndex, cache_bytes=SEARCH_CACHE_BYTES)
        )
        self._review_cache = ResultsCache(project, self.jobs, ReviewState)
        self._catalogue_cache = ResultsCache(project, self.jobs, Catalogue)
        self._changed_verdicts: deque[Verdict] = deque()
        self._survey_mutex = threading.Lock()
        self._survey: Survey | None = None
        self._inventory: tuple[Survey, JsonObject] | None = None
        self._species_lists: dict[bool, tuple[Survey, object, ChecklistResult]] = {}
        if project.has_results():
            # The tables are stale if the previous server was killed.
            self.table_writer.schedule_write()

    def get_survey(self, *, rescan: bool = False) -> Survey:
        """Return the contents of the audio directory, scanning it if necessary or on `rescan`."""
        with self._survey_mutex:
            audio_directory = self.project.audio_directory
            options = self.project.get_reading_options()
            survey = self._survey
            if rescan or not survey or survey.options != options:
                self._survey = None
                survey = self._survey = open_survey(audio_directory, options)
            return survey

    def get_inventory(self, *, rescan: bool = False) -> JsonObject:
        """Return `serialise_inventory` of `get_survey`."""
        survey, cached = self.get_survey(rescan=rescan), self._inventory
        if not cached or cached[0] is not survey:
            cached = self._inventory = survey, serialise_inventory(survey.recordings)
        return cached[1]

    def get_species_lists(self, *, loaded_only: bool = False) -> ChecklistResult:
        """Read the checklists, or only those not made by listening, unless they are unchanged."""
        survey, project = self.get_survey(), self.project
        paths = project.get_loaded_checklists() if loaded_only else project.get_checklists()
        key = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths]
        with self._survey_mutex:
            cached = self._species_lists.get(loaded_only)
            if not cached or cached[0] is not survey or cached[1] != key:
                cached = survey, key, load_species_lists(survey, paths)
                self._species_lists[loaded_only] = cached
            return cached[2]

    def open_results(self) -> Results:
        return Results(self.project.results_directory)

    @contextmanager
    def acquire_review_state(self) -> Iterator[tuple[ReviewState, Results]]:
        with self._review_cache.acquire_value() as (state, results):
            changed_count = len(self._changed_verdicts)
            changed = [self._changed_verdicts.popleft() for _ in range(changed_count)]
            state.verdict_index.reload_verdicts(results, changed)
            yield state, results

    @contextmanager
    def acquire_catalogue(self) -> Iterator[tuple[Catalogue, Results]]:
        with self._catalogue_cache.acquire_value() as (catalogue, results):
            catalogue.apply_verdicts(results)
            yield catalogue, results

    def notify_verdicts_changed(self, verdicts: Sequence[Verdict]) -> None:
        """Record that `verdicts` were added or removed, without waiting for any cache."""
        self._changed_verdicts.extend(verdicts)
        self.table_writer.schedule_write()

    def fill_caches(self) -> None:
        """Build the shared data before a screen needs it. That screen reports any error."""
        with suppress(UserError, OSError):
            with self.acquire_review_state():
                pass
            with self.acquire_catalogue():
                pass
            with self.timeline_cache.acquire_value() as (timelines, results):
                timelines.preload_counts(results)
            with self.search_cache.acquire_value():
                pass
        with suppress(UserError, OSError):
            self.get_inventory()
            self.get_species_lists()
            self.get_species_lists(loaded_only=True)

    def close(self) -> None:
        self.table_writer.close()
