from contextlib import closing

import pytest

from birdmiml.web.context import AppContext
from tests.support.app_driver import ApiClient, serve_app
from tests.support.review_factory import write_results

BROWSER_TIMEOUT_MS = 30_000


@pytest.fixture(autouse=True)
def _isolate_recent_surveys(tmp_path, monkeypatch):
    list_path = tmp_path / "recent.json"
    monkeypatch.setattr("birdmiml.web.recent_surveys._get_list_path", lambda: list_path)


@pytest.fixture
def results_directory(tmp_path):
    return write_results(tmp_path)


@pytest.fixture
def empty_client():
    """A client of an app with no open survey."""
    with closing(AppContext()) as context:
        yield ApiClient(context)


@pytest.fixture
def client(empty_client, results_directory):
    empty_client.context.open_survey(results_directory)
    return empty_client


@pytest.fixture
def url(results_directory):
    with serve_app(results_directory) as url:
        yield url


@pytest.fixture(scope="module")
def _shared_page(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=BROWSER_TIMEOUT_MS)
    return browser.new_page()


@pytest.fixture
def page(_shared_page):
    """A page that fails the test on a script error, an alert or a request to another host."""
    errors = []

    def check_request(request):
        if request.url.startswith("http") and "//127.0.0.1:" not in request.url:
            errors.append(request.url)

    def record_error(error):
        errors.append(error)

    listeners = {"pageerror": record_error, "dialog": record_error, "request": check_request}
    for event, listener in listeners.items():
        _shared_page.on(event, listener)
    _shared_page.set_viewport_size({"width": 1366, "height": 700})
    yield _shared_page
    _shared_page.goto("about:blank")
    for event, listener in listeners.items():
        _shared_page.remove_listener(event, listener)
    assert not errors
