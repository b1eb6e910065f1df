"""End-to-end tests of the screens that start jobs, which are real processes."""

import shutil
import zipfile

import psutil
import pytest
from filelock import FileLock

from birdmiml.survey.results import Results
from tests.support.app_driver import (
    JOB_TIMEOUT_S,
    click_button,
    open_screen,
    press_keys,
    serve_app,
    serve_app_in_process,
    wait_until,
)
from tests.support.fixtures import read_tables
from tests.support.review_factory import N_FILES

expect = pytest.importorskip("playwright.sync_api").expect


def wait_for_heading(page, name):
    heading = page.get_by_role("heading", name=name).or_(page.locator(".job.failed"))
    expect(heading).to_contain_text(name, timeout=1000 * JOB_TIMEOUT_S)


def read_model_id(results_directory):
    with Results(results_directory) as results:
        return results.model_id


def find_job_process(results_directory):
    """Return the process of the job that the test's own server started for `results_directory`."""
    (process,) = (
        child
        for child in psutil.Process().children(recursive=True)
        if child.status() != psutil.STATUS_ZOMBIE
        and child.cmdline()[-2:] == ["birdmiml.web.jobs.process", str(results_directory)]
    )
    return process


def test_job_survives_killed_server_and_resumes_after_own_crash(page, small_survey, tmp_path):
    audio_directory = small_survey.audio_directory
    results_directory = tmp_path.resolve() / f"{audio_directory.name}-results"
    results_directory.mkdir()
    # The job waits for this lock inside `annotate`, so it cannot finish before it is killed.
    with FileLock(results_directory / ".write.lock"):
        with serve_app_in_process("app", audio_directory, cwd=tmp_path) as url:
            open_screen(page, url, "run")
            page.get_by_label("Use BirdNET").uncheck()
            click_button(page, "Start analysis")
            wait_until((results_directory / ".lock").exists)
            process = find_job_process(results_directory)
        expect(page.get_by_role("alert")).to_contain_text("birdmiml is not running")
        with serve_app(results_directory) as url:
            open_screen(page, url)
            expect(page.get_by_role("heading", name="Analysis in progress")).to_be_visible()
            process.kill()
            wait_for_heading(page, "Analysis was interrupted")
    with serve_app(results_directory) as url:
        open_screen(page, url)
        wait_for_heading(page, "Analysis finished")
        page.get_by_role("link", name="Explore the results").click()
        expect(page.locator("tbody tr")).to_have_count(len(small_survey.scenes))
    assert read_tables(results_directory) == read_tables(small_survey.result.folder)


def test_cancel_button_ends_job_and_offers_to_resume_it(page, url, results_directory):
    with FileLock(results_directory / ".write.lock"):
        open_screen(page, url, "run")
        page.get_by_label("Use BirdNET").check()
        page.get_by_label("Location").fill("91, 0")
        page.locator("button[type=submit]").click()
        expect(page.locator(".field-error")).to_contain_text("--location 91, 0")
        page.get_by_label("Use BirdNET").uncheck()
        click_button(page, "Start analysis")
        click_button(page, "Cancel")
        wait_for_heading(page, "Analysis cancelled")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert read_model_id(results_directory) == "first"


def test_retrain_shows_comparison_and_returns_to_previous_model(page, small_survey, tmp_path):
    results_directory = shutil.copytree(small_survey.result.folder, tmp_path / "out")
    previous_id = read_model_id(results_directory)
    with serve_app(results_directory) as url:
        open_screen(page, url, "review")
        press_keys(page, "y", "x")
        click_button(page, "Retrain")
        wait_for_heading(page, "What changed")
        expect(page.locator(".statistics")).to_contain_text("Overall F1")
        assert read_model_id(results_directory) != previous_id
        click_button(page, "Return to the previous model")
        wait_for_heading(page, "Analysis finished")
        open_screen(page, url, "review")
        expect(page.get_by_role("button", name="Undo")).to_be_enabled()
        expect(page.get_by_role("link", name="Compare and decide")).to_have_count(0)
    assert read_model_id(results_directory) == previous_id


def test_export_screen_shows_error_beside_field_then_offers_files(page, url, tmp_path):
    open_screen(page, url, "export?format=raven")
    page.get_by_label("Minimum score").fill("90")
    click_button(page, "Export")
    expect(page.locator(".field-error")).to_contain_text("--min-score 90")
    page.get_by_label("Minimum score").fill("0,1")
    page.get_by_label("One row for each").select_option("event")
    click_button(page, "Export")
    archive_url = page.get_by_role("link", name="Download all").evaluate("link => link.href")
    (tmp_path / "raven.zip").write_bytes(page.request.get(archive_url).body())
    with zipfile.ZipFile(tmp_path / "raven.zip") as archive:
        tables = [archive.read(name).decode() for name in archive.namelist()]
    # Each recording has two Wren songs, and one table combines all recordings.
    assert sorted(table.count("Wren") for table in tables) == [2] * N_FILES + [2 * N_FILES]

    page.goto(page.get_by_role("link", name="Open the report").evaluate("link => link.href"))
    expect(page.locator("body")).to_contain_text("Robin")
