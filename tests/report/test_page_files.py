from birdmiml.report.page_files import build_page
from birdmiml.report.page_selection import PageId, get_page_paths
from birdmiml.survey.results import Results
from tests.support.results_factory import RecordingSpec, write_results_directory


def test_build_page_includes_syllable_that_starts_on_previous_page(tmp_path):
    recording = RecordingSpec("a/x.wav", [(9.9, "Wren", 0.9)], "2025-05-12 05:00-03:00", 10.01)
    with Results(write_results_directory(tmp_path, [recording], audio=True)) as results:
        page = build_page(results, results.get_recording(recording.file), 10, 20)
    assert page.species == ["Wren"]
    assert page.subtitle == "a · 2025-05-12 05:00:10 UTC-03:00"


def test_get_page_paths_shortens_long_filenames_without_collision():
    paths = [get_page_paths(PageId(f"{'é' * 124}{suffix}.wav", 0))[0] for suffix in "ab"]
    assert paths[0] != paths[1] and len(paths[0].encode()) < 200
