"""End-to-end tests of the screens before and after a run, and of every screen's layout."""

import re
from urllib.parse import urlencode

import pytest

from birdmiml.storage.verdict_store import VerdictStore
from synthetic import Scene
from tests.support.app_driver import (
    click_button,
    enter_species,
    open_screen,
    press_keys,
    serve_app,
    wait_until_idle,
)
from tests.support.review_factory import N_FILES, add_robin_verdicts, get_file_name

expect = pytest.importorskip("playwright.sync_api").expect
Axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe

RECORDING_ROUTE = f"recording?{urlencode({'file': get_file_name(0), 'label': 'Robin'})}"
ROUTES = (
    *("start", "survey", "survey?tab=sites", "lists", "lists?tab=listen", "run"),
    *("explore", RECORDING_ROUTE, "export"),
    *("review", "review?view=grid", "review?view=grid&label=Wren", "review?view=precision"),
)
# Returns each element that scrolls sideways, and each control that is cut off by the window.
FIND_OVERFLOW_SCRIPT = """() => [
    ...[...document.querySelectorAll("html, main, header, .workspace")]
        .filter((element) => element.scrollWidth > element.clientWidth + 1),
    ...[...document.querySelectorAll(".button, nav a")]
        .filter((element) => element.getBoundingClientRect().right > innerWidth),
].map((element) => element.outerHTML.slice(0, 80))"""


def find_serious_violations(page):
    options = {"resultTypes": ["violations"]}
    return [
        (violation["id"], violation["nodes"][0]["html"])
        for violation in Axe().run(page, options=options).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


def test_every_screen_is_accessible_and_fits_narrow_windows(page, url, results_directory):
    add_robin_verdicts(results_directory)
    checklist_path = results_directory.parent / "field" / "checklist.csv"
    checklist_path.write_text(f"file,species\n{get_file_name(1)},Wren\n", encoding="utf-8")
    violations_by_route = {}
    for route in ROUTES:
        open_screen(page, url, route)
        expect(page.locator(".loading, .notice.error")).to_have_count(0)
        violations_by_route[route] = find_serious_violations(page)
        for width in (768, 1024, 1366):
            page.set_viewport_size({"width": width, "height": 700})
            violations_by_route[route] += page.evaluate(FIND_OVERFLOW_SCRIPT)
    open_screen(page, url, "review")
    for key in ("?", "o", "m"):
        page.keyboard.press(key)
        expect(page.locator("dialog:not(:has(.loading))")).to_be_visible()
        violations_by_route[key] = find_serious_violations(page)
        page.keyboard.press("Escape")
        wait_until_idle(page)
    assert {
        route: violations for route, violations in violations_by_route.items() if violations
    } == {}


@pytest.mark.parametrize("width", [768, 1024])
def test_review_in_narrow_window_shows_spectrogram_and_answers_together(page, url, width):
    page.set_viewport_size({"width": width, "height": 700})
    open_screen(page, url, "review")
    plot_box = page.locator(".spectrogram .plot").bounding_box()
    assert plot_box["width"] > 0.8 * width
    assert plot_box["height"] >= 150
    for name in ("Right", "Unsure", "Skip", "Retrain"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    page.get_by_role("combobox", name="Species").select_option("Robin")
    expect(page.get_by_role("heading", name="Is this Robin?")).to_be_visible()


def test_start_and_survey_screens_open_directory_and_save_sites(page, tmp_path):
    for name in ("marsh/20250501_050000.wav", "marsh/20250503_050000.wav", "wood/a.wav"):
        (tmp_path / "card" / name).parent.mkdir(parents=True, exist_ok=True)
        Scene(1.0).write_audio(tmp_path / "card" / name, 8000)
    (tmp_path / "card" / "wood" / "empty.wav").touch()
    with serve_app() as url:
        open_screen(page, url)
        page.get_by_label("Audio directory").first.fill(str(tmp_path / "absent"))
        click_button(page, "Open survey")
        expect(page.locator(".field-error")).to_contain_text("does not exist")
        page.get_by_label("Audio directory").first.fill(str(tmp_path))
        for name in ("Browse…", "card", "Choose this directory", "Open survey"):
            click_button(page, name)
        expect(page.locator(".effort i")).to_have_count(2)
        expect(page.get_by_role("region", name="Problem files")).to_contain_text("wood/empty.wav")

        page.get_by_role("link", name="Sites").click()
        page.get_by_label("Site name of marsh").fill("Fen")
        zone_field = page.get_by_label("Time zone of marsh")
        zone_field.fill("Mars/Olympus")
        click_button(page, "Save sites")
        expect(zone_field).to_have_accessible_description(re.compile("is not a time zone"))
        page.reload()
        expect(zone_field).to_have_value("Mars/Olympus")
        zone_field.fill("Europe/London")
        click_button(page, "Save sites")
        page.get_by_role("link", name="Recordings").click()
        expect(page.get_by_role("region", name="Audio by site")).to_contain_text("Fen")

        open_screen(page, url, "start")
        click_button(page, "Open the demo")
        expect(page.locator(".statistics dd").first).to_have_text("40")
        open_screen(page, url, "start")
        page.locator(".recent").get_by_role("button", name="card").click()
        page.get_by_role("link", name="Sites").click()
        expect(page.get_by_label("Site name of marsh")).to_have_value("Fen")


def test_lists_screen_maps_columns_and_saves_lists_made_by_listening(page, url, tmp_path):
    checklist_path = tmp_path / "mine.csv"
    checklist_path.write_text(f"tape,what\n{get_file_name(1)},Wren\n", encoding="utf-8")
    open_screen(page, url, "lists")
    page.locator("input[type=file]").set_input_files(checklist_path)
    expect(page.get_by_role("alert")).to_contain_text("mine.csv")
    for heading, role in (("tape", "file"), ("what", "species")):
        page.get_by_label(f"Meaning of column {heading}").select_option(role)
        wait_until_idle(page)
    expect(page.locator("main")).to_contain_text("1 list of 1 species")

    open_screen(page, url, "lists?tab=listen")
    page.get_by_label("Wren").check()
    enter_species(page, "o", "Owl")
    press_keys(page, "ArrowRight", "x")
    expect(page.get_by_label("No birds")).to_be_checked()
    open_screen(page, url, "lists")
    expect(page.locator("main")).to_contain_text("3 lists of 2 species: 1 surveyed and silent")


def test_explore_filters_lead_to_recording_with_sound_zoom_and_search(page, url):
    open_screen(page, url, "explore")
    expect(page.locator("tbody tr")).to_have_count(N_FILES)
    page.get_by_role("navigation", name="Species").get_by_role("link", name="Robin").click()
    page.get_by_label("Site", exact=True).select_option("marsh")
    expect(page.locator("tbody tr")).to_have_count(N_FILES // 2)
    page.get_by_label("Day", exact=True).select_option("2025-05-02")
    expect(page.locator("tbody th a")).to_have_text(["07 #&.wav", "01 #&.wav"])
    page.locator("tbody th a").first.click()
    expect(page.locator(".selection-bar h2")).to_have_text("Robin")

    press_keys(page, "+", "ArrowRight")
    expect(page).to_have_url(re.compile(r"start=2\.00&span=2\.00"))
    with page.expect_response(re.compile(r"/audio\?.*start_s=2&end_s=4")) as response:
        press_keys(page, "p")
    assert response.value.ok
    press_keys(page, "m")
    expect(page.locator("dialog .tile").first).to_contain_text("Robin")
    page.locator("dialog .tile a").first.click()
    expect(page.get_by_role("heading", level=1)).not_to_contain_text("07 #&.wav")
    expect(page.locator(".selection-bar h2")).to_have_text("Robin")


def test_box_drawn_around_missed_call_becomes_named_syllable(page, url, results_directory):
    open_screen(page, url, RECORDING_ROUTE)
    press_keys(page, "b")
    left, top, width, height = (
        page.locator(".plot").bounding_box()[key] for key in ("x", "y", "width", "height")
    )
    page.mouse.move(left + width / 2, top + height / 4)
    page.mouse.down()
    page.mouse.move(left + width * 5 / 8, top + height / 2, steps=2)
    page.mouse.up()
    enter_species(page, "o", "Owl")
    expect(page.locator(".song-label", has_text="Owl ✓")).to_be_visible()
    expect(page.locator(".timeline")).to_contain_text("Owl1")
    (verdict,) = VerdictStore(results_directory).get_verdicts()
    assert verdict.bounds == pytest.approx((2, 2.5, 6000, 9000), rel=0.02)
