import pytest
import soundfile

from birdmiml.errors import UserError
from birdmiml.survey.loader import open_survey
from tests.support.recording_factory import AUDIOMOTH_COMMENT, write_recordings


@pytest.mark.parametrize(
    ("directories", "expected"),
    [
        (["SW3_2023-06-01", "SW3_2023-06-02"], ["SW3", "SW3"]),
        (["01.06.2023 fen", "fen 2 June 2023"], ["fen", "fen"]),
        (["Day 1/fen", "day_02/fen"], ["fen", "fen"]),
        (["plot 12", "plot_2023"], ["plot 12", "plot_2023"]),
        (
            [
                f"2023060{day}_Dawn [-35.{digits} 149.1000]"
                for day, digits in enumerate([2500, 2501, 4000], 1)
            ],
            ["Dawn [-35.2500 149.1000]"] * 2 + ["Dawn [-35.4000 149.1000]"],
        ),
    ],
)
def test_day_directories_are_one_site(tmp_path, directories, expected):
    write_recordings(tmp_path, *(f"{directory}/x.wav" for directory in directories))
    assert [recording.site for recording in open_survey(tmp_path).recordings] == expected


def test_undecodable_phone_and_video_files_are_failed_recordings(tmp_path):
    files = ["a.3gp", "b.MOV", "c.mp4", "d.wac", "e.webm"]
    for file in files:
        (tmp_path / file).write_bytes(b"\1" * 100)
    recordings = open_survey(tmp_path).recordings
    assert [(item.file, item.status) for item in recordings] == [(file, "failed") for file in files]


def test_split_audiomoth_file_takes_zone_from_original_or_requires_clock_zone(tmp_path):
    (tmp_path / "fen").mkdir()
    with soundfile.SoundFile(tmp_path / "fen/20250512_053100.WAV", "w", 8000, 1) as audio_file:
        audio_file.comment = "Split from 20250512_053000.WAV as file 2 of 5."
        audio_file.artist = "AudioMoth 24526B065D325963"
        audio_file.write([0.0] * 80)
    assert open_survey(tmp_path).recordings[0].recorder == "24526B065D325963"
    deployments_path = tmp_path / "deployments.csv"
    deployments_path.write_text("site,time zone,clock zone\nfen,Europe/Oslo,UTC")
    assert open_survey(tmp_path).recordings[0].start_time_iso == "2025-05-12T07:31:00+02:00"
    deployments_path.write_text("site,time zone\nfen,Europe/Oslo")
    with pytest.raises(UserError, match="'clock zone'"):
        open_survey(tmp_path)
    write_recordings(tmp_path, "originals/a.wav", comment=AUDIOMOTH_COMMENT.format("+1"))
    assert open_survey(tmp_path).recordings[0].start_time_iso == "2025-05-12T06:31:00+02:00"
