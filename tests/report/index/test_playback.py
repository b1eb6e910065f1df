"""Playback in Firefox and WebKit, whose media stacks differ from Chromium's."""

import os
import shutil
from urllib.parse import urlencode

import pytest

from birdmiml.report.geometry import PLOT, WIDTH
from tests.support.firefox import open_firefox

ROUTE = f"#recording?{urlencode({'file': 'marsh/b.wav', 't': 12})}"
CLICK_FRACTION = (PLOT.left + 0.6 * PLOT.width) / WIDTH
IS_PLAYING = "activeAudio?.currentTime > 6.2"
PLAYBACK_STATE = "[activeAudio.played.start(activeAudio.played.length - 1), activeAudio.duration]"
TIMEOUT_S = 30


def test_click_on_picture_plays_from_that_time_in_firefox(index_path, tmp_path):
    with open_firefox(tmp_path) as tab:
        tab.open_url(index_path.as_uri() + ROUTE)
        # Without a sound device, Firefox plays only muted audio.
        tab.evaluate_script("document.querySelector('audio').muted = true")
        bounds = tab.evaluate_script(
            "document.querySelector('.page-image').getBoundingClientRect()"
        )
        tab.click_point(bounds["x"] + CLICK_FRACTION * bounds["width"], bounds["y"] + 20)
        tab.evaluate_script(f"new Promise(done => setInterval(() => {IS_PLAYING} && done(1), 50))")
        assert tab.evaluate_script(PLAYBACK_STATE) == pytest.approx([6, 10], abs=0.1)


def test_click_on_picture_plays_from_that_time_in_webkit(index_path):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (driver_path := shutil.which("WebKitWebDriver")) or "DISPLAY" not in os.environ:
        pytest.skip("requires WebKitWebDriver on the PATH and a display, such as xvfb-run's")
    from selenium.webdriver.support.wait import WebDriverWait

    with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(driver_path)) as driver:
        driver.set_window_size(1200, 1000)
        driver.get(index_path.as_uri() + ROUTE)
        image = driver.find_element("css selector", ".page-image")
        offset_px = round((CLICK_FRACTION - 0.5) * image.size["width"])
        webdriver.ActionChains(driver).move_to_element_with_offset(
            image, offset_px, 0
        ).click().perform()
        WebDriverWait(driver, TIMEOUT_S, 0.1).until(
            lambda _: driver.execute_script(f"return {IS_PLAYING}")
        )
        assert driver.execute_script(f"return {PLAYBACK_STATE}") == pytest.approx([6, 10], abs=0.1)
