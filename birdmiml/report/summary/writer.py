"""Write a summary as CSV tables with figures, or as one workbook."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from birdmiml.domain.recordings import FAILED
from birdmiml.ecology.findings import Findings
from birdmiml.ecology.summary import SurveySummary
from birdmiml.formats.detection_export import OpenOutput
from birdmiml.formats.tables.writer import write_csv
from birdmiml.formats.workbook import MISSING_VALUE, Table, write_workbook
from birdmiml.progress import Progress
from birdmiml.report.event_table import EVENT_COLUMNS, iter_survey_rows
from birdmiml.report.summary.methods import format_markdown
from birdmiml.report.summary.tables import iter_tables

WORKBOOK_NAME = "summary.xlsx"
_RECORDING_COLUMNS = (
    *("file", "status", "reason", "duration_s", "start_time", "utc_offset"),
    *("site", "latitude", "longitude", "species_present"),
)


def export_summary(
    open_output: OpenOutput, summary: SurveySummary, methods: Sequence[str], progress: Progress
) -> None:
    """Write each table as CSV with its figure, and methods.md."""
    from birdmiml.report.summary.figures import write_figures

    for table in iter_tables(summary):
        rows = ([MISSING_VALUE if cell is None else cell for cell in row] for row in table.rows)
        with open_output(f"{table.name}.csv") as path:
            write_csv(path, table.columns, rows)
    with open_output("methods.md") as path:
        path.write_text(format_markdown(methods), encoding="utf-8")
    for message in write_figures(open_output, summary):
        progress.log_info(message)


def export_workbook(
    open_output: OpenOutput, summary: SurveySummary, methods: Sequence[str]
) -> None:
    """Write the summary's tables, the events and the recordings to WORKBOOK_NAME."""
    findings = summary.findings
    event_rows = ((*row, _format_utc_offset(row[-1])) for row in iter_survey_rows(findings))
    tables = (
        *iter_tables(summary),
        Table("events", (*EVENT_COLUMNS, "utc_offset"), event_rows),
        Table("recordings", _RECORDING_COLUMNS, _iter_recording_rows(findings)),
    )
    with open_output(WORKBOOK_NAME) as path:
        write_workbook(path, tables, methods)


def _iter_recording_rows(findings: Findings) -> Iterator[tuple]:
    for recording, is_present in zip(findings.recordings, findings.is_present, strict=True):
        is_analysed, start_time = recording.status != FAILED, recording.start_time
        present_labels = "; ".join(findings.labels[index] for index in is_present.nonzero()[0])
        yield (
            *(recording.file, recording.status, recording.reason),
            round(recording.duration_s, 3) if is_analysed else None,
            *(start_time, _format_utc_offset(start_time)),
            *(recording.site, recording.latitude, recording.longitude),
            present_labels if is_analysed else None,
        )


def _format_utc_offset(time: datetime | None) -> str | None:
    return f"{time:%z}" if time and time.tzinfo else None
