"""Stream events.csv: one row for each song or calling bout of a species."""

import math
from collections.abc import Iterator

from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology.events import Events, get_clock_time, iter_events
from birdmiml.ecology.findings import Findings
from birdmiml.formats.tables.writer import write_csv
from birdmiml.survey.results import Results

EVENTS_FILENAME = "events.csv"
EVENT_COLUMNS = (
    *("file", "start_s", "end_s", "low_hz", "high_hz", "species", "score"),
    *("n_syllables", "verdict", "site", "start_time"),
)


def write_events(results: Results, findings: Findings | None = None) -> None:
    """Write events.csv atomically. The caller must hold the write lock of `results`.

    The events are streamed from `results`, unless `findings` has all of them.
    """
    if findings and not findings.is_thinned:
        rows = iter_survey_rows(findings)
    else:
        rows = _stream_rows(results)
    write_csv(results.directory / EVENTS_FILENAME, EVENT_COLUMNS, map(format_event_row, rows))


def _stream_rows(results: Results) -> Iterator[tuple]:
    verdicts_by_file = results.get_verdicts_by_file()
    for recording in results.recordings():
        for events in iter_events(results, recording, verdicts_by_file.get(recording.file, ())):
            yield from iter_event_rows(recording, events[events.has_species])


def iter_survey_rows(findings: Findings) -> Iterator[tuple]:
    """Yield the `iter_event_rows` of every recording, without sound types."""
    for index, rows in findings.iter_event_rows():
        events = findings.events[rows]
        yield from iter_event_rows(findings.recordings[index], events[events.has_species])


def iter_event_rows(recording: StoredRecording, events: Events) -> Iterator[tuple]:
    """Yield the values of `EVENT_COLUMNS` for each event, rounded as in syllables.csv."""
    columns = (
        *(events.start_s, events.end_s, events.low_hz, events.high_hz),
        *(events.labels, events.scores, events.n_syllables, events.verified),
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for start_s, end_s, low_hz, high_hz, species, score, n_syllables, is_verified in rows:
        yield (
            *(recording.file, round(start_s, 3), round(end_s, 3), round(low_hz), round(high_hz)),
            *(
                species,
                None if math.isnan(score) else round(score, 3),
                n_syllables,
                species if is_verified else "",
            ),
            *(recording.site, get_clock_time(recording, round(start_s, 3))),
        )


def format_event_row(row: tuple) -> tuple:
    """Replace the start time in a row of `iter_event_rows` by its ISO 8601 text."""
    *cells, start_time = row
    return *cells, start_time and start_time.isoformat(timespec="milliseconds")
