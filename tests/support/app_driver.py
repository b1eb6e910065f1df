"""Clients of the app for tests: one for its API, and helpers for its pages."""

import re
import time
from contextlib import contextmanager

from birdmiml.web.app import create_app
from birdmiml.web.context import AppContext
from birdmiml.web.server import start_server
from tests.support.fixtures import start_cli_process

JOB_TIMEOUT_S = 300


class ApiClient:
    """Adds the token and the id of the open survey to each request, as the page does."""

    def __init__(self, context):
        self.context, self.flask_client = context, create_app(context).test_client()

    def get(self, route, headers=None, **query):
        return self.flask_client.get(route, query_string=self._add_identity(query), headers=headers)

    def post(self, path, body=None, **options):
        options = options if "data" in options else options | {"json": body or {}}
        return self.flask_client.post(path, query_string=self._add_identity({}), **options)

    def wait_for_job(self):
        """Return the job's status once it has ended."""
        wait_until(lambda: not self.context.session.jobs.is_running())
        return self.get("/api/state").json["job"]

    def _add_identity(self, query):
        survey_id = self.context.session.project.id if self.context.session else ""
        return {"token": self.context.token, "survey": survey_id} | query


def wait_until(condition, timeout_s=JOB_TIMEOUT_S):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {timeout_s} s"
        time.sleep(0.05)


@contextmanager
def serve_app(results_directory=None, audio_directory=None):
    """Yield the URL, with its token, of a server in this process."""
    context = AppContext()
    if results_directory:
        context.open_survey(results_directory, audio_directory)
    with start_server(context, port=0) as origin:
        yield f"{origin}/?token={context.token}"


@contextmanager
def serve_app_in_process(*arguments, **options):
    """Yield the URL that a `birdmiml` command prints, and kill its process on exit."""
    with start_cli_process(*arguments, "--no-browser", "--port", "0", **options) as process:
        try:
            match = re.search(r"http://[^\s#]+", process.stdout.readline())
            assert match, process.stderr.read()
            yield match[0]
        finally:
            process.kill()


def wait_until_idle(page):
    page.locator("body[data-busy=false]").wait_for(state="attached")


def open_screen(page, url, route=""):
    page.goto(f"{url}#/{route}")
    # A change of fragment starts its requests in a later task.
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 20))")
    wait_until_idle(page)


def press_keys(page, *keys):
    for key in keys:
        wait_until_idle(page)
        page.keyboard.press(key)
    wait_until_idle(page)


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    wait_until_idle(page)


def enter_species(page, key, species):
    """Open the species picker with `key`, and submit `species`."""
    wait_until_idle(page)
    page.keyboard.press(key)
    page.get_by_label("Species name").fill(species)
    page.keyboard.press("Enter")
    page.get_by_role("dialog").wait_for(state="detached")
    wait_until_idle(page)
