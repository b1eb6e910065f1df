"""End-to-end tests of the review screen."""

import re

import pandas as pd
import pytest

from birdmiml.storage.verdict_store import VerdictStore
from tests.support.app_driver import (
    click_button,
    enter_species,
    open_screen,
    press_keys,
    serve_app,
    serve_app_in_process,
    wait_until_idle,
)
from tests.support.review_factory import (
    BOXES,
    MARKUP,
    N_FILES,
    add_robin_verdicts,
    get_file_name,
    read_verdict_texts,
    write_results,
)

expect = pytest.importorskip("playwright.sync_api").expect

MIN_VIEWING_MS = 1500


def wait_for_tiles(page):
    expect(page.locator(".grid .tile").first).to_be_visible()
    page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")


def get_precision_row(page, species):
    return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=species))


def test_verdict_persists_after_reload_and_server_kill(page, results_directory):
    with serve_app_in_process("review", results_directory) as url:
        open_screen(page, url, "review")
        expect(page.get_by_role("heading", name="Is this Wren?")).to_be_visible()
        enter_species(page, "o", "rob")
        expect(page.locator(".toast")).to_have_text("Saved: Robin, 3 syllables")
        page.reload()
        expect(page.locator("#reviewed-count")).to_have_text("3 syllables reviewed")
        expect(page.locator(".position")).to_be_visible()
        wait_until_idle(page)
    press_keys(page, "y")
    expect(page.locator(".toast")).to_contain_text("Not saved")
    with serve_app(results_directory):
        pass
    table = pd.read_csv(results_directory / "syllables.csv").dropna(subset="verified_species")
    rows = table[["file", "model_species", "species"]].to_numpy().tolist()
    assert rows == [[get_file_name(0), "Wren", "Robin"]] * 3


def test_queue_keys_save_undo_and_redo_verdicts(page, url, results_directory):
    open_screen(page, url, "review")
    press_keys(page, "n", "z")
    assert read_verdict_texts(results_directory) == []
    expect(page.locator(".position")).to_contain_text(f"Song 1 of {3 * N_FILES}")
    page.locator(".toast").get_by_role("button", name="Redo").click()
    expect(page.locator(".position")).to_contain_text("Song 2 of")
    assert read_verdict_texts(results_directory) == ["not Wren"] * 3
    press_keys(page, "z")

    open_screen(page, url, "review?label=Wren")
    press_keys(page, "s", "y", "n", "u", "x", "1")
    expected = ["Wren", "not Wren", "unsure", "unknown", "Robin"]
    assert read_verdict_texts(results_directory) == expected
    press_keys(page, "ArrowLeft")
    expect(page.locator(".verdict")).to_have_text("Your verdict: Robin")


def test_queue_keys_and_clicks_change_playback_selection_and_label(page, url, results_directory):
    open_screen(page, url, "review")
    press_keys(page, "f", "a")
    expect(page.locator("[aria-pressed=true] span")).to_have_text(["Filter"])
    with page.expect_request(re.compile(r"/audio\?.*low_hz=")):
        press_keys(page, "ArrowDown")
    expect(page.locator(".question")).to_contain_text("Selected on the page")
    expect(page.locator(".examples .tile")).to_have_count(3)
    page.locator(".syllable.selected:not(.focus)").last.click(modifiers=["Shift"])
    press_keys(page, "y")
    assert read_verdict_texts(results_directory) == ["Wren"] * 2
    press_keys(page, "[")
    expect(page.locator(".side [aria-current=true]")).to_contain_text("Wren")


def test_checklist_queue_rejection_keeps_name_given_earlier(page, url, results_directory):
    open_screen(page, url, "review?view=checklist")
    enter_species(page, "o", "Owl")
    press_keys(page, "ArrowLeft", "n")
    expect(page.locator(".toast")).to_contain_text("Your earlier name is kept")
    assert set(read_verdict_texts(results_directory)) == {"Owl"}


def test_sample_verdict_on_clicked_syllable_counts_once_towards_precision(page, url):
    open_screen(page, url, "review?view=sample&label=Wren")
    for _ in range(2):  # First another song of the page, then a syllable of the sampled song.
        page.locator(".syllable:not(.faint, .focus, .right)").last.click()
        press_keys(page, "y")
    expect(page.locator(".question")).to_contain_text("8 more songs needed")


def test_second_enter_in_grid_does_not_pass_next_grid(page, url, results_directory):
    page.set_viewport_size({"width": 768, "height": 600})
    open_screen(page, url, "review?view=grid&label=Wren")
    wait_for_tiles(page)
    tile_count = page.locator(".grid .tile").count()
    page.wait_for_timeout(MIN_VIEWING_MS)
    press_keys(page, "Enter")
    # The clock is stopped, so that a slow machine cannot make the next grid old enough.
    page.evaluate("const now = performance.now(); performance.now = () => now; 0")
    wait_for_tiles(page)
    press_keys(page, "Enter")
    expect(page.locator(".toast")).to_contain_text("was not passed")
    verdicts = VerdictStore(results_directory).get_verdicts()
    assert sum(verdict.queue == "grid" for verdict in verdicts) == tile_count < 2 * N_FILES


def test_undo_key_on_precision_tab_deletes_nothing(page, url, results_directory):
    add_robin_verdicts(results_directory)
    open_screen(page, url, "review?view=precision")
    press_keys(page, "z")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert len(read_verdict_texts(results_directory)) == N_FILES


def test_species_picker_with_no_text_saves_nothing_on_enter(page, url, results_directory):
    open_screen(page, url, "review")
    page.keyboard.press("o")
    page.get_by_label("Species name").press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    wait_until_idle(page)
    assert read_verdict_texts(results_directory) == []


def test_precision_tab_counts_missing_verdicts_and_links_to_them(page, url):
    open_screen(page, url, "review?view=precision")
    get_precision_row(page, "Robin").get_by_role("link", name="Judge 10 more songs").click()
    expect(page.locator(".question")).to_contain_text("10 more songs needed")
    press_keys(page, "n", *"y" * 9)
    page.get_by_role("link", name="Precision measured").click()
    expect(get_precision_row(page, "Robin")).to_contain_text(re.compile(r"\d+% to \d+%"))
    # In Firefox, Playwright's `fill` appends to a number field.
    page.get_by_label("Target precision").press("ControlOrMeta+a")
    page.keyboard.type("50")
    click_button(page, "Set thresholds")
    expect(get_precision_row(page, "Robin")).to_contain_text("keeps")


def test_counts_in_header_side_list_and_tabs_agree_and_name_units(page, url):
    open_screen(page, url, "review?view=sample&label=Robin")
    press_keys(page, "y", "u")
    expect(page.locator(".position")).to_have_text(f"Song 3 of {N_FILES} in this queue")
    expect(page.locator("#reviewed-count")).to_have_text("2 syllables reviewed")
    expect(page.locator(".side-heading")).to_have_text("Syllables reviewed / found")
    expected = [f"2 / {len(BOXES) * N_FILES}", "0 / 0", f"2 / {N_FILES}", f"0 / {4 * N_FILES}"]
    expect(page.locator(".side data")).to_have_text(expected)
    page.get_by_role("link", name="Precision", exact=True).click()
    expect(page.locator("thead .number")).to_have_text(["Syllables", "Songs judged"])
    expect(get_precision_row(page, "Robin").locator(".number")).to_have_text([f"{N_FILES}", "1"])


def test_grid_undo_restores_previous_verdict_of_tile(page, url, results_directory):
    open_screen(page, url, "review?view=grid&label=Robin")
    wait_for_tiles(page)
    press_keys(page, "n", "ArrowLeft", "y", "z")
    expect(page.locator(".tile.focus.wrong figcaption span")).to_have_text("not Robin")
    assert read_verdict_texts(results_directory) == ["not Robin"]


def test_markup_in_species_names_is_rendered_as_text(page, url):
    open_screen(page, url, "review")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", name="Nothing to review here")).to_be_visible()
    page.get_by_role("link", name="Checklist").click()
    expect(page.locator(".question h2")).to_have_text(f"Is this {MARKUP}?")
    enter_species(page, "o", "<b>=1+1")
    expect(page.locator(".toast")).to_contain_text("Saved: <b>=1+1")


def test_moved_audio_prompts_for_new_directory(page, url, results_directory, tmp_path):
    moved_directory = (tmp_path / "field").rename(tmp_path / "new disk")
    open_screen(page, url, "review")
    field = page.get_by_label("The audio is no longer in").first
    field.fill(str(tmp_path.parent))
    field.press("Enter")
    expect(page.locator(".field-error")).to_be_visible()
    field.fill(f'"{moved_directory}"')
    field.press("Enter")
    expect(page.locator(".spectrogram img")).to_have_js_property("naturalWidth", 1500)
    expect(field).to_be_hidden()


def test_naming_sound_type_saves_definite_verdicts(page, tmp_path):
    results_directory = write_results(tmp_path, model_id="")
    with serve_app(results_directory) as url:
        open_screen(page, url, "review")
        page.locator(".tiles").get_by_role("link", name="type 2").click()
        wait_for_tiles(page)
        press_keys(page, "n")
        enter_species(page, "Enter", "Robin")
        expect(page.locator(".side")).to_contain_text("type 2Robin")
    verdicts = VerdictStore(results_directory).get_verdicts()
    actual = [(verdict.species, verdict.low_hz) for verdict in verdicts if verdict.is_definite]
    assert actual == [("Robin", 2000)] * (N_FILES - 1)
