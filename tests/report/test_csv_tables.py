from dataclasses import replace

import numpy as np

from birdmiml.domain.predictions import LabelSource
from birdmiml.domain.result_rows import SpeciesNames, StoredRecording
from birdmiml.report.csv_tables import write_tables
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.survey.results import Results
from tests.support.fixtures import read_csv_rows
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

CALLS = [(1, "Robin", 0.9), (2, "Wren", 0.4), (3, "unknown", 0.1)]


def read_cells(results_directory, table_name, *column_names):
    with Results(results_directory) as results:
        write_tables(results)
    rows = read_csv_rows(results_directory / table_name)
    return [tuple(row[name] for name in column_names) for row in rows]


def test_tables_have_final_labels_and_presence_beside_those_of_the_model(tmp_path):
    directory = write_results_directory(tmp_path, [RecordingSpec("a.wav", CALLS, present=(1, 0))])
    add_verdict(directory, "a.wav", 1, "Owl", proposed="Robin")
    add_verdict(directory, "a.wav", 2, "Wren")
    columns = "species", "score", "source", "model_species", "model_score"
    assert read_cells(directory, "syllables.csv", *columns) == [
        ("Owl", "1.000", "", "Robin", "0.900"),
        ("Wren", "1.000", "lists", "Wren", "0.400"),
        ("unknown", "0.100", "", "unknown", "0.100"),
    ]
    columns = "species", "score", "present", "verified", "model_score"
    assert read_cells(directory, "species.csv", *columns) == [
        ("Robin", "0", "0", "0", "1"),
        ("Wren", "1", "1", "1", "0"),
        ("Owl", "1", "1", "1", ""),
    ]


def test_optional_species_has_a_row_only_where_it_is_found(tmp_path):
    specs = [RecordingSpec("a.wav", CALLS), RecordingSpec("b.wav")]
    directory = write_results_directory(tmp_path, specs)
    names = {"Wren": SpeciesNames("Troglodytes troglodytes", "Wren, Eurasian")}
    with ResultsWriter(directory) as writer:
        writer.set_species_metadata(names=names, optional_species=["Wren"])
    assert read_cells(directory, "species.csv", "file", "species", "common_name") == [
        ("a.wav", "Robin", ""),
        ("a.wav", "Wren", "Wren, Eurasian"),
        ("b.wav", "Robin", ""),
    ]


def test_source_familiarity_and_location_reach_the_tables(tmp_path):
    directory = write_results_directory(tmp_path, [RecordingSpec("a.wav", CALLS[:2])])
    with Results(directory) as results:
        syllables, predictions = results.syllables("a.wav")
    sources = np.array([LabelSource.NETWORK, LabelSource.BOTH])
    recording = StoredRecording("b.wav", duration_s=10, latitude=0.0, zone="Africa/Kampala")
    with ResultsWriter(directory) as writer:
        writer.add_syllables(syllables, replace(predictions, source=sources))
        writer.finish_recording(replace(recording, familiarity=np.float32(0.25)), *np.ones((2, 2)))
    assert read_cells(directory, "syllables.csv", "source")[2:] == [("network",), ("both",)]
    assert read_cells(directory, "recordings.csv", "familiarity", "latitude", "zone") == [
        ("", "", ""),
        ("0.25", "0.0", "Africa/Kampala"),
    ]


def test_pending_recording_keeps_its_row_and_has_no_presence(tmp_path):
    specs = [RecordingSpec("a.wav", pending=True), RecordingSpec("b.wav", CALLS)]
    directory = write_results_directory(tmp_path, specs)
    rows = read_cells(directory, "recordings.csv", "file", "status", "duration_s")
    assert rows == [("a.wav", "failed", ""), ("b.wav", "ok", "10.0")]
    assert set(read_cells(directory, "species.csv", "file")) == {("b.wav",)}
    with Results(directory) as results:
        assert "1 recording not analysed" in results.describe_partial_run()
