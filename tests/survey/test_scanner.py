import pytest

from birdmiml.survey.loader import open_survey
from birdmiml.survey.reading import ReadingOptions, SiteSource
from birdmiml.survey.scanner import scan_directory
from tests.support.recording_factory import write_recordings


def test_scanner_reads_start_times_of_real_recorders(real_data_directory):
    recordings = open_survey(real_data_directory / "recorders").recordings
    assert {recording.status for recording in recordings} == {"ok"}
    assert [recording.start_time_iso for recording in recordings] == [
        "2025-05-03T03:13:00+00:00",
        "2020-04-04T10:25:00+00:00",
        "",
        "",
        "2018-12-31T12:40:00",
        "2019-02-13T22:40:18",
    ]


@pytest.mark.parametrize(
    ("site_from", "sites"),
    [
        (None, ["B", "fen", "C", "D", "marsh"]),
        (SiteSource.DIRECTORY, ["2025", "20250512", "", "Data", "marsh"]),
        (SiteSource.RECORDER, ["B", "", "C", "D", "A"]),
    ],
)
def test_site_is_first_non_date_directory_or_recorder(tmp_path, site_from, sites):
    names = ["marsh/Data/A", "2025/05/12/B", "C", "Data/D"]
    write_recordings(
        tmp_path, "20250512/fen/x.wav", *(f"{name}_20250512_053000.wav" for name in names)
    )
    assert [
        recording.site
        for recording in open_survey(tmp_path, ReadingOptions(site_from=site_from)).recordings
    ] == sites


def test_scan_directory_skips_same_directories_for_audio_and_text_files(tmp_path):
    for directory in (".", "b", "b/a", ".hidden", "$RECYCLE.BIN", "results"):
        write_recordings(tmp_path / directory, "x.wav")
        (tmp_path / directory / "x.txt").touch()
    (tmp_path / "results/results.sqlite").touch()
    listing = scan_directory(tmp_path)
    assert [file for file, _ in listing.audio_files] == ["b/a/x.wav", "b/x.wav", "x.wav"]
    assert listing.text_paths == [tmp_path / file for file in ("x.txt", "b/x.txt", "b/a/x.txt")]
