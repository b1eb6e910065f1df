import numpy as np
import pandas as pd

from birdmiml.ecology import events as events_module
from birdmiml.ecology.events import Events, get_events, iter_events
from birdmiml.report.event_table import write_events
from birdmiml.survey.results import Results
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory


def test_event_table_has_one_row_per_song_with_final_labels(tmp_path):
    calls = [(9.5, "Wren", 0.6), (9.8, "Robin", 0.7), (10.1, "Wren", 0.8), (10.6, "Wren", 0.9)]
    calls += [(14, "unknown", 0.1), (15, "Robin", 0.5), (15.5, "Robin", 0.5)]
    recordings = [
        RecordingSpec("a/x.wav", calls, "2025-05-12 23:59:50+02:00", 20),
        RecordingSpec("b.wav", [(1, "Wren", 0.9)]),
        RecordingSpec("c.wav", failed=True),
    ]
    results_directory = write_results_directory(tmp_path, recordings)
    add_verdict(results_directory, "a/x.wav", 10.6, "Wren", is_positive=False)
    add_verdict(results_directory, "a/x.wav", 15.5, "Robin")
    with Results(results_directory) as results:
        write_events(results)
    assert (results_directory / "events.csv").read_text(encoding="utf-8").splitlines() == [
        "file,start_s,end_s,low_hz,high_hz,species,score,n_syllables,verdict,site,start_time",
        "a/x.wav,9.5,10.35,3000,4000,Wren,0.8,2,,a,2025-05-12T23:59:59.500+02:00",
        "a/x.wav,9.8,10.05,3000,4000,Robin,0.7,1,,a,2025-05-12T23:59:59.800+02:00",
        "a/x.wav,15.0,15.75,3000,4000,Robin,1.0,2,Robin,a,2025-05-13T00:00:05.000+02:00",
        "b.wav,1.0,1.25,3000,4000,Wren,0.9,1,,,",
    ]


def test_events_do_not_depend_on_batches_and_cover_each_named_syllable(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    starts_s = rng.choice([0.1, 0.2, 0.3], 2000).cumsum()
    labels = rng.choice(["Wren", "Robin", "unknown"], 2000, p=[0.7, 0.2, 0.1])
    calls = [(start_s, label, 0.9) for start_s, label in zip(starts_s, labels, strict=True)]
    spec = RecordingSpec("x.wav", calls, duration_s=starts_s[-1] + 1)
    monkeypatch.setattr(events_module, "_BATCH_DURATION_S", 17)
    with Results(write_results_directory(tmp_path, [spec])) as results:
        expected = pd.DataFrame(vars(get_events(results, "x.wav")))
        batches = list(iter_events(results, results.get_recording("x.wav")))
    pd.testing.assert_frame_equal(pd.DataFrame(vars(Events.concatenate(batches))), expected)
    assert expected.n_syllables.sum() == (labels != "unknown").sum()
