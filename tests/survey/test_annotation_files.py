import math
from dataclasses import replace

import pytest

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.recordings import Recording
from birdmiml.errors import UserError
from birdmiml.survey.loader import Survey, load_annotations, open_survey

RECORDINGS = tuple(
    Recording(file, 60.0) for file in ("north/a.wav", "south/a.wav", "south/b.1.WAV")
)
HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
TABLE = f"{HEADER}\tSpecies\n1\tSpectrogram 1\t1\t1.5\t2.25\t3000.5\t4000\tMésange\n"
BOX = (1.5, 2.25, 3000.5, 4000)


def write_and_load(directory, files, **options):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    survey = replace(open_survey(directory, allow_empty=True), recordings=RECORDINGS)
    return load_annotations(survey, **options)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.encode("utf-16"),
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace("\t", ";").replace(".", ",").replace("2,25", "2,250"),
        TABLE.replace("Species", "Annotation") + "\t\t\t\n2\tSpectrogram 1\t1\t3\t4\t1\t2\n",
        TABLE.replace("\n1\t", "\n1\tWaveform 1\t1\t1.5\t2.25\t0\t22050\n1\t"),
        "1.5\t2.25\tMésange\n\\\t3000.5\t4000\n",
        '"1.5"\t"2.25"\t"Mésange"\n\\\t3 000.5\t4 000\n',
        "\ufeff1,500\t2,250\t Mésange \r\n\\\t3000,500000\t4000,000000\r\n\r\n",
    ],
)
def test_annotation_is_equal_for_every_format_and_encoding(tmp_path, content):
    actual = write_and_load(tmp_path, {"south/a.txt": content})
    assert actual == ([BoxAnnotation("south/a.wav", *BOX, "Mésange")], [])


def test_annotation_file_matches_recording_by_name_or_warns(tmp_path):
    names = ("tables/B.1.Table.1.selections.txt", "a.selections.txt", "c.Table.2.selections.txt")
    other_files = {"north/a.Table.1.selections.txt": HEADER, "CONFIG.TXT": "gain: 2"}
    annotations, warning_messages = write_and_load(
        tmp_path, dict.fromkeys(names, TABLE) | other_files
    )
    assert [annotation.file for annotation in annotations] == ["south/b.1.WAV"]
    assert len(warning_messages) == 2
    assert (
        "north/a.wav, south/a.wav" in warning_messages[0]
        and "no recording has its name" in warning_messages[1]
    )


def test_multi_file_raven_table_requires_and_uses_file_offsets(tmp_path):
    table = (
        f"{HEADER}\tBegin Path\tFile Offset (s)\tCommon Name\n"
        "1\tSpectrogram 1\t1\t61.5\t62.25\t3000.5\t4000\tD:\\2025\\south\\a.wav\t1.5\tWren\n"
        "2\tSpectrogram 1\t1\t121.5\t122.25\t3000.5\t4000\tD:\\2025\\north\\a.wav\t1.5\tWren\n"
    )
    annotations, _ = write_and_load(tmp_path, {"both.selections.txt": table})
    assert annotations == [
        BoxAnnotation(f"{site}/a.wav", *BOX, "Wren") for site in ("north", "south")
    ]
    _, warning_messages = write_and_load(
        tmp_path, {"both.selections.txt": table.replace("File Offset", "Other")}
    )
    assert "File Offset" in warning_messages[0]


def test_labels_are_resolved_like_checklist_names(tmp_path):
    labels = ["wren", "WR", "not Wren", "noise", "unknown", "Wren?", "type 3", ""]
    text = "".join(f"{index}\t{index}\t{label}\n\\\t-1\t-1\n" for index, label in enumerate(labels))
    files = {"north/a.txt": text, "aliases.csv": "alias,species\nWR,Wren\n"}
    annotations, _ = write_and_load(tmp_path, files, known_species=["Wren"])
    actual = [(annotation.species, annotation.is_positive) for annotation in annotations]
    assert actual == [("Wren", True), ("Wren", True), ("Wren", False), ("unknown", True)]
    assert (annotations[0].low_hz, annotations[0].high_hz) == (0, math.inf)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE.replace("2.25", "soon"), "row 2: 'soon' is not a number"),
        (TABLE.replace("2.25", "0.5"), "row 2: .* from 1.5 s to 0.5 s"),
        (TABLE.replace("Species", "Notes"), "no labels"),
        ("1\t2\tWren\nWindy day\n", "line 2"),
        ("70\t71\tWren\n", "past the end"),
    ],
)
def test_invalid_file_raises_if_explicit_and_warns_otherwise(tmp_path, content, cause):
    annotations, warning_messages = write_and_load(tmp_path, {"north/a.txt": content})
    assert not annotations and len(warning_messages) == 1
    with pytest.raises(UserError, match=cause):
        load_annotations(Survey(tmp_path, RECORDINGS), [tmp_path / "north/a.txt"])


def test_load_annotations_reads_real_raven_and_audacity_files(real_data_directory):
    directory = real_data_directory / "boxes"
    annotations, warning_messages = load_annotations(open_survey(directory))
    assert annotations[0] == BoxAnnotation(
        "spinetail.wav", 0.101385, 0.36752, 6441.064453, 12296.577148, "SP"
    )
    assert len(annotations) == 18 and "no recording has its name" in warning_messages[0]

    table = directory / "Recording_1_Segment_07.Table.1.selections.txt"
    annotations, warning_messages = load_annotations(
        Survey(directory, (Recording("Recording_1_Segment_07.wav", 10.0),)), [table]
    )
    assert (annotations[1].start_s, annotations[1].high_hz, annotations[1].species) == (
        0.923460279,
        4048.9,
        "WOTH",
    )
    assert (
        max(annotation.end_s for annotation in annotations) <= 10
        and "past the end" in warning_messages[0]
    )


@pytest.mark.parametrize("suffix", [".audacity", "_annotations", ".wav", " labels JS (2)"])
def test_label_file_matches_recording_despite_suffix(tmp_path, suffix):
    annotations, _ = write_and_load(tmp_path, {f"north/a{suffix}.txt": "1\t2\tJay\n"})
    assert [annotation.file for annotation in annotations] == ["north/a.wav"]


def test_label_file_without_recording_is_reported(tmp_path):
    annotations, (message,) = write_and_load(tmp_path, {"north/a_2.txt": "1\t2\tJay\n"})
    assert not annotations and "a_2.txt" in message


def test_remarks_and_nocall_are_not_species_labels(tmp_path):
    labels = ["nocall", "tractor overhead", "ask Jo about this", "not sure", "Jay/Magpie"]
    text = "".join(f"{index}\t{index + 1}\t{label}\n" for index, label in enumerate(labels))
    annotations, (message,) = write_and_load(tmp_path, {"north/a.txt": text})
    assert [annotation.species for annotation in annotations] == ["unknown"]
    assert "'ask Jo about this'" in message


def test_kaleidoscope_table_in_audio_directory_gives_manual_ids(tmp_path):
    table = "FOLDER,IN FILE,OFFSET,DURATION,TOP1MATCH,MANUAL ID\n"
    table += "south,a.wav,1,2,Jay,Kite\nsouth,a.wav,5,2,Jay,\n"
    annotations, _ = write_and_load(tmp_path, {"out/cluster.csv": table})
    assert annotations == [BoxAnnotation("south/a.wav", 1, 3, 0, math.inf, "Kite")]


def test_raven_selection_across_file_boundary_labels_both_files(tmp_path):
    table = (
        f"{HEADER}\tBegin File\tEnd File\tFile Offset (s)\tSpecies\n"
        "1\tSpectrogram 1\t1\t58\t63\t1\t2\tsouth/a.wav\tb.1.WAV\t58\tJay\n"
    )
    annotations, _ = write_and_load(tmp_path, {"x.selections.txt": table})
    assert [(item.file, item.start_s, item.end_s) for item in annotations] == [
        ("south/a.wav", 58, 60),
        ("south/b.1.WAV", 0, 3),
    ]


@pytest.mark.parametrize(
    ("heading", "cells"), [("Begin File", "5\t6\t1\t2\tb.1.WAV"), ("Notes", "65\t66\t1\t2\t")]
)
def test_raven_sequence_without_offsets_is_excluded_with_remedy(tmp_path, heading, cells):
    table = f"{HEADER}\t{heading}\tSpecies\n1\tSpectrogram 1\t1\t{cells}\tJay\n"
    annotations, (message,) = write_and_load(tmp_path, {"south/a.Table.1.selections.txt": table})
    assert not annotations and "File Offset (s)" in message
