import pytest

from birdmiml.domain.predictions import NO_LABEL
from birdmiml.domain.presence import PresenceState
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

FILE = "fen/a.wav"
CALLS = [(1, "Robin", 0.9), (2, "Robin", 0.4), (3, "Wren", 0.6), (4, "unknown", 0.1)]


@pytest.fixture
def results(tmp_path):
    with Results(write_results_directory(tmp_path, [RecordingSpec(FILE, CALLS)])) as results:
        yield results


def test_count_labels_without_review_excludes_unknown(results):
    assert results.count_labels(FILE, 0, 10) == {"Robin": 2, "Wren": 1}


def test_thresholds_apply_to_views_but_not_to_database_rows(results):
    VerdictStore(results.directory).set_thresholds("model", {"Robin": 0.8, "Wren": 0.7})
    _, predictions = results.syllables(FILE)
    assert predictions.species.tolist() == [0, NO_LABEL, NO_LABEL, NO_LABEL]
    assert predictions.free_species.tolist() == predictions.species.tolist()
    assert results.get_presence(results.get_recording(FILE)) == {"Robin": 1, "Wren": 0}
    assert results.count_labels(FILE, 0, 10) == {"Robin": 1}
    assert results.database.count_syllables_by_species() == {0: 2, 1: 1}


def test_verdicts_apply_to_detections_but_not_to_syllables(results):
    add_verdict(results.directory, FILE, 3, "Wren", is_positive=False)
    add_verdict(results.directory, FILE, 4, "Owl", proposed="unknown")
    detections = results.get_detections(FILE)
    assert detections.labels.tolist() == ["Robin", "Robin", "unknown", "Owl"]
    assert detections.verified.tolist() == [False, False, False, True]
    assert detections.summarise_labels() == {"Robin": (2, 0.9), "Owl": (1, 1.0)}
    assert results.count_labels(FILE, 0, 10) == {"Robin": 2, "Owl": 1}
    assert results.syllables(FILE).predictions.species.tolist() == [0, 0, 1, NO_LABEL]


def test_empty_verdicts_argument_overrides_stored_verdicts(results):
    add_verdict(results.directory, FILE, 3, "Wren", is_positive=False)
    assert results.get_detections(FILE, verdicts=()).labels[2] == "Wren"


def test_species_is_absent_only_when_all_its_syllables_are_rejected(results):
    add_verdict(results.directory, FILE, 1, "Robin", is_positive=False)
    add_verdict(results.directory, FILE, 3, "Wren", is_positive=False)
    add_verdict(results.directory, FILE, 4, "Owl", proposed="unknown")
    assert results.get_presence(results.get_recording(FILE)) == {
        "Robin": PresenceState.PRESENT,
        "Wren": PresenceState.ABSENT,
        "Owl": PresenceState.PRESENT,
    }


def test_model_presence_without_a_named_syllable_is_absent(tmp_path):
    spec = RecordingSpec(FILE, [(1, "Robin", 0.9), (2, "unknown", 0.1)], present=(1, 1))
    with Results(write_results_directory(tmp_path, [spec])) as results:
        assert results.get_presence(results.get_recording(FILE)) == {"Robin": 1, "Wren": 0}


def test_boxed_call_without_a_syllable_becomes_one_verified_detection(results):
    add_verdict(results.directory, FILE, 2.5, "Wren")
    add_verdict(results.directory, FILE, 2.52, "Owl")
    add_verdict(results.directory, FILE, 8, "unknown")
    detections, recording = results.get_detections(FILE), results.get_recording(FILE)
    assert detections.labels.tolist() == ["Robin", "Robin", "Owl", "Wren", "unknown"]
    assert detections.verified.tolist() == [False, False, True, False, False]
    assert results.count_syllables(recording) == 5
    assert results.get_presence(recording)["Owl"] == PresenceState.PRESENT


def test_verdict_does_not_move_to_a_neighbour_at_the_edge_of_a_time_range(tmp_path):
    calls = [(9.95, "Robin", 0.9), (10.01, "Wren", 0.9)]
    with Results(write_results_directory(tmp_path, [RecordingSpec(FILE, calls)])) as results:
        add_verdict(results.directory, FILE, 9.95, "Owl")
        assert results.get_detections(FILE, 0, 10).labels.tolist() == ["Owl"]
        assert results.get_detections(FILE, 10, 20).labels.tolist() == ["Wren"]
        assert results.count_labels(FILE, 10, 20) == {"Wren": 1}


def test_earlier_rejection_applies_when_the_model_returns_to_that_label(results):
    add_verdict(results.directory, FILE, 3, "Wren", is_positive=False)
    add_verdict(results.directory, FILE, 3, "Robin", is_positive=False)
    detections = results.get_detections(FILE)
    assert (detections.labels[2], detections.verdict_texts[2]) == ("unknown", "not Wren")


def test_aliases_of_the_last_run_apply_to_verdicts(results):
    add_verdict(results.directory, FILE, 1, "TROTRO")
    with ResultsWriter(results.directory) as writer:
        writer.set_aliases({"trotro": "wren"})
    with Results(results.directory) as reopened:
        assert reopened.count_labels(FILE, 0, 10) == {"Robin": 1, "Wren": 2}


def test_open_results_do_not_see_a_concurrent_run(results):
    with ResultsWriter(results.directory) as writer:
        writer.reset_results(species=["Owl"])
    assert results.count_labels(FILE, 0, 10) == {"Robin": 2, "Wren": 1}
