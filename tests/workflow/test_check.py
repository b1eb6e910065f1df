"""`check` and `annotate` on a directory with every kind of invalid or unusual audio file."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from birdmiml.cli import app
from synthetic import Call, Scene

SAMPLE_RATE_HZ = 24_000
STARTS_S = [0.1, 0.9, 2.9]
CALLS = tuple(Call("a", start_s, start_s + 0.25, pitch_hz=(2400, 3200)) for start_s in STARTS_S)
SCENE = Scene(4, CALLS)


@pytest.fixture(scope="module")
def faulty_survey(tmp_path_factory):
    """The audio directory, and the expected status and syllable start times of each file."""
    directory, expected = tmp_path_factory.mktemp("survey") / "card", {}
    waveform = SCENE.render_waveform(SAMPLE_RATE_HZ)

    def add_file(
        file,
        samples=waveform,
        status="ok",
        starts_s=STARTS_S,
        rate_hz=SAMPLE_RATE_HZ,
        corrupt=None,
        **options,
    ):
        path = directory / file
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate_hz, **options)
        if corrupt:
            path.write_bytes(corrupt(path.read_bytes()))
        expected[file] = status, starts_s

    add_file("marsh/20250512/20250512_050000.WAV")
    add_file("wood/20250512/20250512_050000.WAV", waveform * 0.02)
    add_file("森 の 奥/Été 1.wav", waveform * 10)
    add_file("marsh/19700101_000000.WAV", waveform * 0.9)
    add_file("marsh/20250514_050000T.WAV", waveform * 0.8)
    shutil.copy(directory / "marsh/20250512/20250512_050000.WAV", directory / "marsh/copy.wav")
    expected["marsh/copy.wav"] = "ok", STARTS_S

    add_file("broken/empty.wav", status="failed", starts_s=[], corrupt=lambda content: b"")
    add_file(
        "broken/no header.wav", status="failed", starts_s=[], corrupt=lambda content: content[44:]
    )
    add_file(
        "broken/header only.wav", status="failed", starts_s=[], corrupt=lambda content: content[:44]
    )
    add_file(
        "broken/phone.m4a",
        status="failed",
        starts_s=[],
        format="WAV",
        corrupt=lambda content: content[50:],
    )
    add_file(
        "broken/no length.wav",
        status="damaged",
        corrupt=lambda content: content[:40] + bytes(4) + content[44:],
    )
    for file in ("broken/battery.wav", "broken/battery.flac"):
        add_file(
            file,
            waveform,
            "damaged",
            STARTS_S[:2],
            corrupt=lambda content: content[: len(content) // 2],
        )

    for rate_hz in (8_000, 44_100, 384_000):
        add_file(f"formats/{rate_hz}.wav", SCENE.render_waveform(rate_hz), rate_hz=rate_hz)
    for subtype in ("PCM_24", "PCM_32", "FLOAT"):
        add_file(f"formats/{subtype}.wav", subtype=subtype)
    for suffix in ("flac", "mp3", "ogg", "aiff"):
        add_file(f"formats/a.{suffix}")

    noise = Scene(4, seed=1).render_waveform(SAMPLE_RATE_HZ)
    add_file("signal/dead left.wav", np.stack([waveform * 0, waveform], axis=1))
    add_file("signal/loud right.wav", np.stack([waveform * 0.1, noise * 10], axis=1))
    add_file("signal/silence.wav", waveform * 0, starts_s=[])
    add_file("signal/clipped.wav", np.clip(waveform * 30, -1, 1))
    add_file(
        "signal/nan.wav",
        np.where(np.arange(len(waveform)) // 99 == 500, np.nan, waveform),
        subtype="FLOAT",
    )
    add_file("signal/half a second.wav", waveform[: SAMPLE_RATE_HZ // 2], starts_s=STARTS_S[:1])
    edge_times_s = [9.9, 19.99, 30.0]
    long_scene = Scene(
        32,
        tuple(
            Call("a", start_s, start_s + 0.25, pitch_hz=(2400, 3200)) for start_s in edge_times_s
        ),
    )
    add_file(
        "signal/window edges.wav", long_scene.render_waveform(SAMPLE_RATE_HZ), starts_s=edge_times_s
    )

    for ignored_file in (
        "._a.wav",
        ".Trashes/a.wav",
        "$RECYCLE.BIN/a.wav",
        "CONFIG.TXT",
        "old/clips/a.wav",
    ):
        (directory / ignored_file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(directory / "marsh/copy.wav", directory / ignored_file)
    (directory / "old/results.sqlite").touch()
    return directory, expected


def run_cli(*arguments):
    return CliRunner().invoke(
        app, [str(argument) for argument in arguments], catch_exceptions=False
    )


def get_section(output, title):
    return next(section for section in output.split("\n\n") if section.startswith(title))


def test_check_reports_every_file_problem_and_writes_nothing(faulty_survey):
    directory, expected = faulty_survey
    paths_before = sorted(directory.parent.rglob("*"))
    result = run_cli("check", directory)
    assert result.exit_code == 1
    assert result.output.startswith(f"{len(expected)} recordings")
    for status in ("damaged", "failed"):
        lines = get_section(result.output, status.title()).splitlines()[1:]
        files = [line.strip().partition(":")[0] for line in lines]
        assert files == sorted(file for file in expected if expected[file][0] == status)
    assert get_section(result.output, "Duplicates").endswith(
        ":\n  marsh/20250512/20250512_050000.WAV = marsh/copy.wav"
    )
    assert "never set: marsh/19700101_000000.WAV" in get_section(result.output, "Impossible clocks")
    assert "050000T.WAV" in get_section(result.output, "Triggered")
    assert sorted(directory.parent.rglob("*")) == paths_before


@pytest.fixture(scope="module")
def annotate_tables(faulty_survey, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("results")
    assert (
        run_cli(
            "annotate", faulty_survey[0], "--out", output_directory, "--images", "none"
        ).exit_code
        == 1
    )
    return {
        name: list(
            csv.DictReader((output_directory / f"{name}.csv").read_text("utf-8").splitlines())
        )
        for name in ("recordings", "syllables")
    }


def test_annotate_records_status_and_reason_of_each_file(faulty_survey, annotate_tables):
    rows = {row["file"]: row for row in annotate_tables["recordings"]}
    assert {file: row["status"] for file, row in rows.items()} == {
        file: status for file, (status, _) in faulty_survey[1].items()
    }
    files_with_warnings = [f"signal/{name}.wav" for name in ("silence", "clipped", "nan")]
    assert all(
        row["reason"]
        for file, row in rows.items()
        if file in files_with_warnings or "broken" in file
    )
    first = rows["wood/20250512/20250512_050000.WAV"]
    assert (first["start_time"], first["site"]) == ("2025-05-12T05:00:00", "wood")


@pytest.mark.parametrize("suffixes", [".wav .flac .aiff .m4a", ".ogg", ".mp3"])
def test_annotate_finds_same_syllables_in_every_readable_format(
    faulty_survey, annotate_tables, suffixes
):
    for file, (_, starts_s) in faulty_survey[1].items():
        if Path(file).suffix.lower() in suffixes.split():
            actual = [
                float(row["start_s"]) for row in annotate_tables["syllables"] if row["file"] == file
            ]
            assert actual == pytest.approx(starts_s, abs=0.05), file


def test_check_reports_unmatched_rows_and_unlearnable_species(faulty_survey, tmp_path):
    checklist = tmp_path / "lists.csv"
    checklist.write_text(
        "file,species\nPCM_24,Wren;Tit\nPCM_32,wren\nFLOAT,\nPCM_42,Owl\nempty.wav,\n8000,?\n"
    )
    output = run_cli("check", faulty_survey[0], "--checklist", checklist).output
    assert "3 lists of 2 species: 1 surveyed and silent" in output
    assert "row 5: no recording 'PCM_42' (nearest: formats/PCM_" in output
    assert "row 6: broken/empty.wav cannot be used" in output
    assert "on only one list: Tit" in output


def test_check_with_missing_checklist_reports_audio_then_one_error_line(faulty_survey, tmp_path):
    result = run_cli("check", faulty_survey[0], "--checklist", tmp_path / "missing.csv")
    assert result.exit_code == 2
    assert "Damaged" in result.stdout
    assert result.stderr.count("\n") == 1 and "missing.csv" in result.stderr
