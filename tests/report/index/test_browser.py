import re
from dataclasses import replace
from urllib.parse import unquote, urlencode

import numpy as np
import pandas as pd
import pytest
import soundfile

import birdmiml
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.verdicts import OTHER, Verdict
from birdmiml.report import page_selection
from birdmiml.report.builder import write_report
from birdmiml.report.geometry import PLOT, WIDTH
from birdmiml.report.index import recording_data
from birdmiml.report.page import format_legend_suffix
from birdmiml.report.page_files import build_page
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.survey.results import Results
from synthetic import compose_scene
from tests.support.index_page import read_script_data
from tests.support.results_factory import RecordingSpec, make_syllables, write_results_directory

expect = pytest.importorskip("playwright.sync_api").expect
AWKWARD_FILE = "bois é/a #&%20.wav"


@pytest.fixture(scope="module")
def shared_page(browser):
    return browser.new_page()


@pytest.fixture
def open_index(shared_page):
    """A function that opens a route. A script error or a dialog fails the test."""
    errors = []

    def record_error(error):
        errors.append(error)

    def open_route(path, view="summary", *, width=1200, **parameters):
        shared_page.goto("about:blank")
        shared_page.set_viewport_size({"width": width, "height": 700})
        shared_page.goto(f"{path.as_uri()}#{view}?{urlencode(parameters)}")
        return shared_page

    for event in ("pageerror", "dialog"):
        shared_page.on(event, record_error)
    yield open_route
    for event in ("pageerror", "dialog"):
        shared_page.remove_listener(event, record_error)
    assert not errors


def read_first_column(page, table_id):
    """Map each visible row's name to its first number."""
    rows = page.locator(f"#{table_id} tbody tr:visible").all_inner_texts()
    return {
        name: int(count) for name, count, *_ in (re.split(r"\s*\t\s*", row.strip()) for row in rows)
    }


def click_at_fraction(locator, fraction):
    locator.click(position={"x": fraction * locator.bounding_box()["width"], "y": 10})


def test_summary_after_verdicts_has_the_presences_of_species_csv(open_index, index_path):
    expected = pd.read_csv(index_path.with_name("species.csv")).groupby("species").present.sum()
    assert (expected["Dipper"], expected["Wren"]) == (1, 1)
    page = open_index(index_path)
    assert read_first_column(page, "totals") == expected.to_dict()
    page.locator("#sites tr", has_text="Wren").get_by_role("link", name="1").click()
    expect(page.locator("#recording-list .file")).to_have_text(["marsh/b.wav"])


def test_recording_marks_species_that_sound_suggests_and_list_excludes(open_index, tmp_path):
    directory = write_results_directory(tmp_path, [])
    top_species, scores = np.zeros((1, 3), int), np.full((1, 3), 0.9)
    unknown = SyllablePredictions.from_sound_types(np.array([-1]), np.zeros(1))
    lists = (SpeciesList((Span("x.wav"),), frozenset({"Wren"})),)
    with ResultsWriter(directory) as writer:
        predictions = replace(unknown, top_species=top_species, top_scores=scores)
        writer.add_syllables(make_syllables([4]), predictions)
        recording = StoredRecording("x.wav", duration_s=10, lists=lists)
        writer.finish_recording(recording, np.array([0.9, 0.1]), np.array([1, 0]))
    write_report(directory, images="none")
    page = open_index(directory / "index.html")
    expect(page.locator("header")).to_contain_text("0 species")
    page.get_by_text("1 recording in which the sound suggests").click()
    page.get_by_role("link", name="x.wav").click()
    expect(page.locator("#detail-view .warning")).to_contain_text(re.compile("list: Robin.*0:04"))
    expect(page.locator("#detail-view")).to_contain_text("not found in the sound: Wren")


def test_recording_and_legend_count_verified_syllables(open_index, index_path):
    page = open_index(index_path, "recording", file=AWKWARD_FILE)
    expect(page.locator(".timeline")).to_contain_text("1 of 13 verified")
    page.wait_for_function("document.querySelector('figure img').naturalWidth")
    with Results(index_path.parent) as results:
        image = build_page(results, results.get_recording(AWKWARD_FILE), 0, 10, None)
    assert format_legend_suffix(13, image.verified.sum(), 1) == ", 1 of 13 verified"


def test_sound_types_are_highlighted_and_header_follows_naming_and_training(open_index, tmp_path):
    field, directory = tmp_path / "field", tmp_path / "results"
    for seed, species in enumerate(["Toy Whistler", "Rubber Dove"] * 2):
        compose_scene([species], seed=seed).write_audio(field / f"{seed}.wav")
    birdmiml.annotate(field, out=directory, jobs=1)
    syllables = pd.read_csv(directory / "syllables.csv")
    rarest_type = syllables.sound_type.value_counts().index[-1]
    page = open_index(directory / "index.html", "species")
    expect(page.locator(".totals")).to_contain_text(f"{syllables.sound_type.nunique()} sound types")
    page.get_by_role("heading", name=f"type {rarest_type}", exact=True).click()
    image = page.locator(".best-picture").first
    file = image.locator(".file").inner_text()
    first = syllables[(syllables.file == file) & (syllables.sound_type == rarest_type)].iloc[0]
    box = image.locator("rect[rx]").first
    assert float(box.get_attribute("x")) == pytest.approx(
        PLOT.left + PLOT.width * first.start_s / 10, abs=10
    )

    boxes = syllables[["file", "start_s", "end_s", "low_hz", "high_hz"]].values.tolist()
    with Results(directory) as results:
        names = {"0.wav": "Wren", "1.wav": "Dove", "2.wav": "Wren", "3.wav": "Dove"}
        results.verdict_store.add_verdicts(
            [Verdict(*box, names[box[0]], answer=OTHER) for box in boxes]
        )
    write_report(directory, images="none")
    expect(open_index(directory / "index.html").locator("header")).to_contain_text(
        "2 species named in review"
    )
    model = birdmiml.train(field, reviewed=directory, model=tmp_path / "model.birdmiml", jobs=1)
    birdmiml.annotate(field, model=model, out=directory, images="none", jobs=1)
    page = open_index(directory / "index.html")
    expect(page.locator(".totals")).to_contain_text(re.compile(r"2 species\s+\d+ songs"))
    assert not re.search("sound type|no checklist", page.inner_text("body"), re.IGNORECASE)


def test_timeline_leads_to_song_in_long_recording(open_index, tmp_path, monkeypatch):
    monkeypatch.setattr(page_selection, "MAX_PAGES", 2)
    calls = [(5, "Robin", 0.9), (300, "Wren", 0.5), (1262, "Wren", 0.9)]
    (audio_path := tmp_path / "field/x.wav").parent.mkdir()
    soundfile.write(audio_path, np.resize(np.sin(np.arange(999)) / 2, 1800 * 2000), 2000)
    directory = write_results_directory(tmp_path, [RecordingSpec("x.wav", calls, duration_s=1800)])
    write_report(directory)
    page = open_index(directory / "index.html", "recording", file="x.wav")
    page.get_by_role("searchbox").fill("wren")
    expect(page.locator(".timeline .label:visible")).to_have_text(["Wren"])
    click_at_fraction(page.get_by_label("Songs of Wren"), 0.68)
    expect(page.locator("h3")).to_contain_text("Wren at 21:02 (2 of 2)")
    expect(page.locator("figure img")).to_have_attribute("src", "images/x.wav_01260s.png")
    page.get_by_role("link", name="Previous").click()
    expect(page.locator("figure")).to_contain_text("no picture of 5:00 to 5:10")
    expect(page.locator("figure audio")).to_have_attribute("src", "../field/x.wav")


@pytest.mark.parametrize(
    ("text", "expected_file", "expected_names"),
    [
        ("MESANGE", AWKWARD_FILE, ["Mésange"]),
        ("b.wav", "marsh/b.wav", ["Wren"]),
        ("2025-05-15", "marsh/d.wav", ["Dipper"]),
        ("13 May 2025", "marsh/b.wav", ["Wren"]),
        ("marsh wren", "marsh/b.wav", ["Wren"]),
    ],
)
def test_search_shows_matching_rows_on_every_tab(
    open_index, index_path, text, expected_file, expected_names
):
    page = open_index(index_path)
    page.get_by_role("searchbox").fill(text)
    assert list(read_first_column(page, "totals")) == expected_names
    page.click("nav [href='#species']")
    expect(page.locator(".gallery h2:visible")).to_have_text(expected_names)
    page.click("nav [href='#recordings']")
    expect(page.locator("#recording-list .file")).to_have_text([expected_file])


def test_day_chart_and_error_notice_lead_to_their_recordings(open_index, index_path):
    page = open_index(index_path)
    click_at_fraction(page.locator("#days .chart-row", has_text="Wren").locator(".bars"), 0.4)
    expect(page.locator("#recording-list .file")).to_have_text(["marsh/b.wav"])
    page.go_back()
    page.get_by_text("1 file damaged or failed").click()
    expect(page.locator("#recording-list li")).to_contain_text(["failed: no header"])


@pytest.mark.parametrize("view", ["summary", "species", "recordings", "recording"])
def test_view_fits_a_narrow_window(open_index, index_path, view):
    page = open_index(index_path, view, width=390, file=AWKWARD_FILE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("main .card:visible").first.bounding_box()["width"] > 350


def test_going_back_from_a_picture_restores_the_scroll_position(open_index, index_path):
    page = open_index(index_path, "species", width=390, name="Wren")
    for link in (page.get_by_role("link", name="Full size").last, page.locator(".lane").last):
        link.scroll_into_view_if_needed()
        assert (expected_y := page.evaluate("scrollY")) > 100
        link.click()
        expect(page.get_by_text("Where it sings")).to_have_count(0)
        page.go_back()
        expect(page.get_by_text("Where it sings")).to_have_count(1)
        assert page.evaluate("scrollY") == expected_y


def test_click_on_picture_plays_from_that_time(open_index, index_path):
    page = open_index(index_path, "recording", file="marsh/b.wav", t=12)
    click_at_fraction(page.locator(".page-image"), (PLOT.left + 0.6 * PLOT.width) / WIDTH)
    page.wait_for_function("activeAudio?.currentTime > 6.1")
    assert page.evaluate("activeAudio.played.start(0)") == pytest.approx(6, abs=0.05)


def test_index_references_only_local_files_and_escapes_markup(index_path):
    html = index_path.read_text(encoding="utf-8")
    sources = re.findall(r'src="([^"]*)"', html)
    assert sources and all((index_path.parent / unquote(source)).is_file() for source in sources)
    assert "http" not in html and "<img src=x" not in html
    assert str(index_path.parents[1]) not in html


def test_index_above_its_limits_keeps_failed_files_and_total_counts(
    open_index, tmp_path, monkeypatch
):
    monkeypatch.setattr(recording_data, "MAX_RECORDINGS", 3)
    monkeypatch.setattr(recording_data, "MAX_MARKS", 4)
    calls = [(2 * index, "Wren", 0.5 + index / 100) for index in range(20)]
    recordings = [
        RecordingSpec(f"{index}.wav", calls, "", 40, failed=index == 8) for index in range(9)
    ]
    write_report(directory := write_results_directory(tmp_path, recordings), images="none")
    files = [recording["file"] for recording in read_script_data(directory)["recordings"]]
    assert files == ["0.wav", "1.wav", "8.wav"]
    page = open_index(directory / "index.html", "recording", file="0.wav", species="Wren")
    expect(page.locator(".timeline")).to_contain_text("20 songs")
    expect(page.locator("h3")).to_contain_text("at 0:38 (2 of 2)")
