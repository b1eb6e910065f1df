"""The server state that outlives a request."""

import secrets
import threading
from pathlib import Path

from flask import abort, current_app, request

from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.web.project import Project
from birdmiml.web.recent_surveys import add_recent_survey
from birdmiml.web.session import SurveySession

EXTENSION_KEY = "birdmiml.app"
_TOKEN_BYTES = 24


class AppContext:
    """The token and the open survey of one launch. All methods are thread-safe.

    Attributes:
        session: The open survey, or None.
        quit_event: Set when the user asks the server to exit.
    """

    def __init__(self, progress: Progress = NULL_PROGRESS) -> None:
        self.token = secrets.token_hex(_TOKEN_BYTES)
        self.session: SurveySession | None = None
        self.quit_event = threading.Event()
        self._progress = progress
        self._launch_tokens: set[str] = set()
        self._mutex = threading.Lock()

    def create_launch_token(self) -> str:
        """Return a single-use token for a browser's command line, which other users can read."""
        launch_token = secrets.token_hex(_TOKEN_BYTES)
        with self._mutex:
            self._launch_tokens.add(launch_token)
        return launch_token

    def redeem_launch_token(self, launch_token: str) -> bool:
        """Return whether `launch_token` is valid, and invalidate it."""
        with self._mutex:
            is_valid = launch_token in self._launch_tokens
            self._launch_tokens.discard(launch_token)
        return is_valid

    def open_survey(
        self, results_directory: Path, audio_directory: Path | None = None
    ) -> SurveySession:
        """Replace the open survey, and resume its job if that was interrupted.

        Raises:
            UserError: See `Project`. The open survey is then unchanged.
        """
        session = SurveySession(Project(results_directory, audio_directory), self._progress)
        with self._mutex:
            previous_session, self.session = self.session, session
        if previous_session:
            previous_session.close()
        add_recent_survey(session.project)
        session.jobs.resume_if_interrupted()
        return session

    def close(self) -> None:
        """Write the open survey's pending verdicts to its tables. A running job continues."""
        if self.session:
            self.session.close()


def get_context() -> AppContext:
    """Return the context of the application that is handling the current request."""
    return current_app.extensions[EXTENSION_KEY]


def get_session() -> SurveySession:
    """Return the open survey. Aborts with 409 unless the request's `survey` parameter names it."""
    session = get_context().session
    if session is None or request.args.get("survey") != session.project.id:
        abort(409, "Another survey was opened in a different tab. Reload this page.")
    return session
