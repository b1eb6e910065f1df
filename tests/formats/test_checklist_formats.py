# ruff: noqa: E501
from dataclasses import replace

import pytest

from birdmiml.domain.recordings import Recording
from tests.support.checklist_factory import (
    DAY,
    MARSH_A,
    MARSH_B,
    RECORDINGS,
    SERIALISERS,
    WOOD_A,
    load_checklists,
    make_list,
)


def split_rows(text):
    def parse_cell(cell):
        return (
            DAY
            if cell == "DAY"
            else float(cell)
            if cell.replace(".", "").isdigit() and "." in cell
            else cell
        )

    return [list(map(parse_cell, line.strip().split(","))) for line in text.strip().splitlines()]


def make_uncertain_list(name, probability, span):
    return replace(make_list(spans=[span], complete=False), uncertain=((name, probability),))


BIRDNET_LISTS = [
    make_uncertain_list("Jay", 0.8125, (MARSH_A, 0, 3)),
    make_list("Kite", spans=[(MARSH_B, 1.5, 4.5)], complete=False),
]
COUNT_LISTS = [
    replace(make_list("Jay", spans=[(MARSH_A, 60, 660)]), uncertain=(("Kite", 0.1),)),
    make_list(spans=[(WOOD_A, 0, 600)]),
]
FORMATS = {
    "WildTrax recorder": (
        """location,recording_id,recording_date_time,task_is_complete,task_duration,species_code,species_common_name
        marsh,71,2025-05-13 17:00:00,t,180s,BLJA,Blue Jay
        marsh,71,2025-05-13 17:00:00,t,180s,UNWO,Unidentified Woodpecker
        marsh,72,2025-05-13 17:30:00,f,180s,,
        wood,73,2025-05-13 05:00:00,t,60,HERA,Heavy Rain""",
        [
            make_list("BLJA", spans=[(MARSH_A, 0, 180)], complete=False),
            make_list(spans=[(WOOD_A, 0, 60)]),
        ],
    ),
    "WildTrax point count": (
        """location,survey_date,survey_duration_method,species_code,detection_heard,detection_seen
        marsh,2025-05-13 17:01:00,0-5-10min,Jay,DNC,DNC
        marsh,2025-05-13 17:01:00,0-5-10min,Kite,f,t
        wood,2025-05-13 05:00:00,0-10min,NONE,t,f""",
        COUNT_LISTS,
    ),
    "point count": (
        """Station,Date,Start time,Time,Interval,Species,Cue
        marsh,DAY,17:01,17:02,0-5,Jay,S
        marsh,DAY,17:01,17:09,5-10,Kite,V
        wood,DAY,05:00,,,none,""",
        COUNT_LISTS,
    ),
    "Kaleidoscope": (
        """FOLDER,IN FILE,OFFSET,DURATION,Fmin,DATE,TIME,TOP1MATCH*,MANUAL ID
        marsh,a.wav,2.5,1.25,900,DAY,17:00:02,Kite,Jay
        marsh,a.wav,9.5,1.5,900,DAY,17:00:09,Kite,
        wood,a.wav,4.5,2.5,900,DAY,05:00:04,Jay,Noise""",
        [make_list("Jay", spans=[(MARSH_A, 2.5, 3.75)]), make_list(spans=[(WOOD_A, 4.5, 7)])],
    ),
    "BirdNET CSV": (
        r"""Start (s),End (s),Scientific name,Common name,Confidence,File,Correct
        0.0,3.0,G. glandarius,Jay,0.8125,D:\card\marsh\a.wav,
        3.0,6.0,Engine,Engine,0.5,D:\card\marsh\a.wav,
        6.0,9.0,U. epops,Hoopoe,0.9,D:\card\marsh\a.wav,0
        1.5,4.5,M. milvus,Kite,0.25,D:\card\marsh\b.wav,1""",
        BIRDNET_LISTS,
    ),
    "BirdNET Raven": (
        """Selection,Begin Time (s),End Time (s),Common Name,Species Code,Confidence,Begin Path,File Offset (s),Verified
        1,0.0,3.0,Jay,eurjay1,0.8125,/card/marsh/a.wav,0.0,no
        2,1801.5,1804.5,Kite,redkit1,0.25,/card/marsh/b.wav,1.5,yes
        3,3600.0,3603.0,nocall,nocall,1.0,/card/wood/a.wav,0.0,no""",
        BIRDNET_LISTS,
    ),
    "eBird Basic Dataset": (
        """COMMON NAME,LOCALITY,OBSERVATION DATE,TIME OBSERVATIONS STARTED,SAMPLING EVENT IDENTIFIER,DURATION MINUTES,ALL SPECIES REPORTED,REVIEWED
        Jay,marsh,2025-05-13,17:00:00,S1,5,1,0
        Jay,wood,2025-05-13,05:00:00,S2,5,1,1
        Herring/Caspian Gull,wood,2025-05-13,05:00:00,S2,5,1,0
        Kite,wood,1900-01-01,,S3,,0,0""",
        [
            make_list("Jay", spans=[(MARSH_A, 0, 300)]),
            make_list("Jay", spans=[(WOOD_A, 0, 300)], complete=False),
        ],
    ),
}


@pytest.mark.parametrize("serialiser", SERIALISERS)
@pytest.mark.parametrize("format_name", FORMATS)
def test_format_gives_expected_lists_however_it_is_saved(format_name, serialiser):
    text, expected = FORMATS[format_name]
    result = load_checklists(SERIALISERS[serialiser](split_rows(text)))
    assert (result.lists, result.unmatched) == (expected, [])


def test_birdclef_row_is_a_window_of_the_file_with_its_prefix():
    recordings = [Recording("12_FEN_20240101.ogg", 600), Recording("123_FEN_20240101.ogg", 600)]
    table = "row_id,site,audio_id,seconds,birds\n12_FEN_10,FEN,12,10,jay kite\n123_FEN_5,FEN,123,5,nocall"
    assert load_checklists(table, recordings=recordings).lists == [
        make_list(spans=[("123_FEN_20240101.ogg", 0, 5)]),
        make_list("jay", "kite", spans=[("12_FEN_20240101.ogg", 5, 10)]),
    ]


def test_birdnet_detection_uses_known_spelling_and_never_replaces_a_persons_list():
    table = (
        "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
        f"0,3,Pica pica,Magpie,1.0,{MARSH_A}\n0,3,Pica pica,Magpie,1.0,{MARSH_B}"
    )
    result = load_checklists(f"file,species\n{MARSH_A},Jay", table, known_species=["Pica pica"])
    assert result.lists == [
        make_list("Jay", spans=[MARSH_A]),
        make_uncertain_list("Pica pica", 0.99, (MARSH_B, 0, 3)),
    ]


@pytest.mark.parametrize(("time", "expected_files"), [("17:00:00", ["night.wav"]), ("17:00", [])])
def test_date_without_time_among_timestamps_never_covers_whole_day(time, expected_files):
    midnight = RECORDINGS[0].start_time.replace(hour=0)
    recordings = [*RECORDINGS, Recording("night.wav", 60, midnight, "marsh")]
    table = f"site,date,species\nmarsh,2025-05-13,Owl\nmarsh,2025-05-13 {time},Jay"
    result = load_checklists(table, recordings=recordings)
    files = [span.file for item in result.lists if "Owl" in item.species for span in item.spans]
    assert files == expected_files
    assert len(result.unmatched) == 1 - len(expected_files)
