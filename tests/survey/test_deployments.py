import pytest

from birdmiml.errors import UserError
from birdmiml.survey.loader import open_survey
from tests.support.recording_factory import AUDIOMOTH_COMMENT, write_recordings


def test_deployments_table_sets_sites_time_zones_and_corrections(tmp_path):
    write_recordings(tmp_path, "card1/a.wav", comment=AUDIOMOTH_COMMENT.format(""))
    write_recordings(
        tmp_path, "S4_20250110_050000.wav", "S4_20250701_050000.wav", "fen/20250512_050000.wav"
    )
    (tmp_path / "Deployments.csv").write_text(
        "Site;Recorder;Time zone;Clock zone;Clock correction (s);From;To\n"
        "Ridge;24526b065d325963;America/Los_Angeles;;-90\n"
        "Oak;S4;europe/paris;UTC+1;;;2025-01-10\n"
        "Elm;S4;Europe/Paris;UTC+1;;2025-01-11\n"
        "Fen;;;;1,5 h\n"
    )
    assert [
        (recording.site, recording.start_time_iso) for recording in open_survey(tmp_path).recordings
    ] == [
        ("Oak", "2025-01-10T05:00:00+01:00"),
        ("Elm", "2025-07-01T06:00:00+02:00"),
        ("Ridge", "2025-05-11T22:28:30-07:00"),
        ("Fen", "2025-05-12T06:30:00"),
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("site,time zone\nS4,BST", "row 2: 'BST' is not a time zone"),
        ("site,clock correction\nS4,5", "has no unit"),
        ("site,recorder\nOak,S4\nElm,S4", "rows 2 and 3 disagree"),
        ("name,place\nOak,S4", "needs a 'site' column"),
    ],
)
def test_invalid_deployments_table_is_rejected_with_its_cause(tmp_path, table, cause):
    write_recordings(tmp_path, "S4_20250110_050000.wav")
    (tmp_path / "deployments.csv").write_text(table)
    with pytest.raises(UserError, match=cause):
        open_survey(tmp_path)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("site,time zone\nOak wod,UTC", r"row 2: .*'oak wod' \(nearest: Oak Wood\)"),
        ("site,recorder\nOak,SM4\nElm,SN4", r"row 3: .*'sn4' \(nearest: SM4\)"),
        ("site,recorder,from\nOak,SM4,2026-01-01", "row 2: .* between 'from' and 'to'"),
    ],
)
def test_row_that_matches_no_recording_is_rejected_with_nearest_name(tmp_path, table, cause):
    write_recordings(tmp_path, "Oak Wood/SM4_20250110_050000.wav")
    (tmp_path / "deployments.csv").write_text(table)
    with pytest.raises(UserError, match=cause):
        open_survey(tmp_path)


@pytest.mark.parametrize("position", ["-33,5;151.25", "33°30'S;151° 15\u2032 0″ E"])
def test_offset_in_name_is_converted_to_site_zone_and_position_is_read(tmp_path, position):
    write_recordings(tmp_path, "gully/20240201T050000+1000_A.wav")
    table = f"site;time zone;Lat;Long\ngully;Australia/Hobart;{position}"
    (tmp_path / "deployments.csv").write_text(table, "utf-8")
    (recording,) = open_survey(tmp_path).recordings
    assert (recording.start_time_iso, recording.zone, recording.latitude, recording.longitude) == (
        "2024-02-01T06:00:00+11:00",
        "Australia/Hobart",
        -33.5,
        151.25,
    )
