import numpy as np
import pytest

from birdmiml.ecology import findings as findings_module
from birdmiml.ecology.events import get_event_windows
from birdmiml.ecology.findings import load_findings, load_overview
from birdmiml.ecology.summary import SurveySummary
from birdmiml.report.page_selection import iter_ranked_pages
from birdmiml.survey.results import Results
from birdmiml.workflow.outputs import write_outputs
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory


@pytest.fixture
def results_directory(tmp_path):
    rng = np.random.default_rng(0)
    starts_s = np.arange(1, 4000, 4.0)
    labels = rng.choice(["Wren", "Robin"], len(starts_s))
    calls = list(zip(starts_s, labels, rng.uniform(0.3, 0.9, len(starts_s)), strict=True))
    recordings = [
        RecordingSpec("a/x.wav", calls, "2025-05-12 23:30:10+02:00", 4000),
        RecordingSpec("b/undated.wav", calls[:100], duration_s=400),
        RecordingSpec("b/empty.wav"),
        RecordingSpec("c.wav", failed=True),
    ]
    directory = write_results_directory(tmp_path, recordings)
    add_verdict(directory, "a/x.wav", starts_s[500], labels[500])
    return directory


def list_pages(findings):
    """Return the (recording index, window) of each event."""
    return list(zip(findings.recording_indices, get_event_windows(findings.events), strict=True))


def test_thinned_overview_has_exact_totals_and_whole_best_pages(results_directory, monkeypatch):
    monkeypatch.setattr(findings_module, "MAX_UNTHINNED_SYLLABLES", 0)
    with Results(results_directory) as results:
        expected, actual = load_findings(results), load_overview(results)
    assert len(actual.events) < len(expected.events) / 20
    np.testing.assert_array_equal(actual.states, expected.states)
    np.testing.assert_array_equal(actual.count_by_label(), expected.count_by_label())
    assert actual.syllable_counts.sum() == expected.events.n_syllables.sum()
    summaries = SurveySummary(actual), SurveySummary(expected)
    for name in "by_site", "by_hour", "by_day":
        np.testing.assert_equal(*(vars(getattr(summary, name)) for summary in summaries))
    assert summaries[0].detection_days == summaries[1].detection_days
    assert next(iter_ranked_pages(actual))[:2] == next(iter_ranked_pages(expected))[:2]
    kept_pages = list_pages(actual)
    assert kept_pages == [page for page in list_pages(expected) if page in kept_pages]


def test_thinning_and_blocks_do_not_change_event_table(results_directory, monkeypatch):
    write_outputs(results_directory, images="none")
    expected = (results_directory / "events.csv").read_bytes()
    for name, value in ("_TABLES_PER_BLOCK", 2), ("MAX_UNTHINNED_SYLLABLES", 0):
        monkeypatch.setattr(findings_module, name, value)
        write_outputs(results_directory, images="none")
        assert (results_directory / "events.csv").read_bytes() == expected
    assert expected.count(b"\n") == 1 + 1000 + 100
