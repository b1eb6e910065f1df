"""A headless browser for the tests of the HTML report and the app."""

import os
import shutil

import pytest

from tests.support.firefox import PREFERENCES

EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


@pytest.fixture(scope="module")
def browser():
    """Chromium, or the Firefox executable that BIRDMIML_FIREFOX names."""
    playwright = pytest.importorskip("playwright.sync_api")
    firefox_path = os.environ.get("BIRDMIML_FIREFOX")
    chromium_path = next(filter(None, map(shutil.which, EXECUTABLE_NAMES)), None)
    if not (firefox_path or chromium_path):
        pytest.skip(f"browser tests require one of {EXECUTABLE_NAMES} on the PATH")
    with playwright.sync_playwright() as driver:
        if firefox_path:
            # This channel uses WebDriver BiDi, and so needs no patched build of Firefox.
            # Playwright 1.65 and later send a command that Firefox 157 lacks; 1.63 works.
            yield driver.firefox.launch(
                channel="moz-firefox", executable_path=firefox_path, firefox_user_prefs=PREFERENCES
            )
        else:
            yield driver.chromium.launch(executable_path=chromium_path)
