import shutil
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import pytest

from birdmiml.ecology.findings import load_findings
from birdmiml.errors import UserError
from birdmiml.report import page_files, page_selection
from birdmiml.report.builder import write_report
from birdmiml.report.clips import encode_clip
from birdmiml.survey.results import Results
from tests.support.fixtures import CapturingProgress
from tests.support.index_page import read_script_data
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

TWO_PAGE_RECORDING = RecordingSpec("a/x.wav", [(9.9, "Wren", 0.9)], "2025-05-12 05:00-03:00", 10.01)
SHORT_RECORDING = RecordingSpec("a/x.flac", [(0.1, "Robin", 0.8)], duration_s=0.5)


def count_drawn_pages(results_directory, **options):
    """Call `write_report`, and return the number of pages that it renders."""
    with mock.patch.object(page_files, "draw_page", wraps=page_files.draw_page) as draw_page:
        write_report(results_directory, **options)
    return len(draw_page.call_args_list)


def count_shown_pages(results_directory, **options):
    """Call `write_report`, and return the number of distinct images in index.html."""
    write_report(results_directory, **options)
    recordings = read_script_data(results_directory)["recordings"]
    return sum(len(recording.get("images", ())) for recording in recordings)


def read_images(results_directory):
    return {path.name: path.read_bytes() for path in (results_directory / "images").rglob("*.png")}


def test_write_report_redraws_only_changed_pages(tmp_path):
    recordings = [TWO_PAGE_RECORDING, SHORT_RECORDING, RecordingSpec("b.wav", failed=True)]
    results_directory = write_results_directory(tmp_path, recordings, audio=True)
    assert count_drawn_pages(results_directory, n_jobs=2) == 3
    original_images = read_images(results_directory)
    assert set(original_images) == {"x.wav_00000s.png", "x.wav_00010s.png", "x.flac_00000s.png"}
    assert count_drawn_pages(results_directory, images="all") == 0
    assert count_shown_pages(results_directory, images="none") == 3

    (results_directory / "images/a/x.wav_00010s.png").write_bytes(b"")
    assert count_drawn_pages(results_directory) == 1

    add_verdict(results_directory, SHORT_RECORDING.file, 0.1, "Dipper", proposed="Robin")
    assert count_drawn_pages(results_directory) == 1
    images = read_images(results_directory)
    changed_names = [name for name in images if images[name] != original_images[name]]
    assert changed_names == ["x.flac_00000s.png"]


def test_write_report_deletes_stale_pages_and_keeps_user_files(tmp_path):
    recordings = [TWO_PAGE_RECORDING, SHORT_RECORDING]
    results_directory = write_results_directory(tmp_path, recordings, audio=True)
    write_report(results_directory)
    images_directory = results_directory / "images"
    shutil.copy(images_directory / "a/x.wav_00000s.png", images_directory / "a/user copy.png")
    (images_directory / "notes.png").write_text("not an image", encoding="utf-8")
    write_results_directory(tmp_path, [replace(TWO_PAGE_RECORDING, calls=[])])
    assert count_shown_pages(results_directory, images="none") == 0
    assert set(read_images(results_directory)) == {"user copy.png", "notes.png"}
    assert not list((results_directory / "clips").rglob("*.flac"))


def test_write_report_deletes_clip_of_removed_recording_without_its_image(tmp_path):
    recordings = [TWO_PAGE_RECORDING, SHORT_RECORDING]
    results_directory = write_results_directory(tmp_path, recordings, audio=True)
    write_report(results_directory)
    clips_directory = results_directory / "clips"
    shutil.copy(clips_directory / "a/x.flac_00000s.flac", clips_directory / "copy_00000s.flac")
    (clips_directory / "notes_00000s.flac").write_text("not audio", encoding="utf-8")
    released_clip = encode_clip(tmp_path / "field/a/x.wav", 0, 1, format="FLAC")
    (clips_directory / "a/released.wav_00000s.flac").write_bytes(released_clip)
    shutil.rmtree(results_directory / "images")
    write_results_directory(tmp_path, [TWO_PAGE_RECORDING], audio=True)
    write_report(results_directory)
    assert {path.name for path in clips_directory.rglob("*.flac")} == {
        *("x.wav_00000s.flac", "x.wav_00010s.flac", "copy_00000s.flac", "notes_00000s.flac")
    }


def test_write_report_after_verdict_redraws_only_nearby_pages(tmp_path):
    recording = RecordingSpec("x.wav", [(1, "Wren", 0.9), (41, "Wren", 0.9)], duration_s=50)
    results_directory = write_results_directory(tmp_path, [recording], audio=True)
    assert count_drawn_pages(results_directory) == 5
    add_verdict(results_directory, "x.wav", 1, "Wren")
    assert count_drawn_pages(results_directory) == 2


def test_write_report_warns_when_audio_is_missing(tmp_path):
    results_directory = write_results_directory(tmp_path, [SHORT_RECORDING])
    progress = CapturingProgress()
    assert count_shown_pages(results_directory, progress=progress) == 0
    assert "x.flac" in progress.text.splitlines()[0]


def test_write_report_above_page_limit_draws_best_page_per_species_and_site(tmp_path, monkeypatch):
    monkeypatch.setattr(page_selection, "MAX_PAGES", 3)
    calls_a = [(10 * index + 1, "Wren", 0.9 + index / 100) for index in range(5)]
    calls_b = [(1, "Wren", 0.3), (11, "Wren", 0.4), (21, "Robin", 0.2)]
    recordings = [
        RecordingSpec("a/1.wav", calls_a, duration_s=50),
        RecordingSpec("b/1.wav", calls_b, duration_s=30),
    ]
    results_directory = write_results_directory(tmp_path, recordings, audio=True)
    with Results(results_directory) as results:
        best_pages = page_selection.select_best_pages(load_findings(results))
    assert best_pages == [("a/1.wav", 4), ("b/1.wav", 1), ("b/1.wav", 2)]
    progress = CapturingProgress()
    assert count_drawn_pages(results_directory, progress=progress) == 3
    assert "3 of 8 pages" in progress.text.splitlines()[0]
    assert count_drawn_pages(results_directory, images="all") == 5


def test_write_report_rejects_invalid_images_option(tmp_path):
    with pytest.raises(UserError, match="--images some: must be one of best, all, none"):
        write_report(tmp_path, images="some")


def test_write_report_without_images_imports_no_rendering_library(tmp_path):
    script = (
        "import sys, pathlib; from birdmiml.report.builder import write_report; "
        "write_report(pathlib.Path(sys.argv[1]), images='none'); "
        "print(*{'PIL', 'matplotlib', 'numba', 'scipy'} & set(sys.modules), end='')"
    )
    results_directory = write_results_directory(tmp_path, [SHORT_RECORDING])
    assert subprocess.check_output([sys.executable, "-c", script, results_directory]) == b""
    assert (results_directory / "index.html").is_file()
