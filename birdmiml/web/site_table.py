"""Editing of the deployments table, which is saved with the results."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from birdmiml.errors import UserError
from birdmiml.files import write_atomically
from birdmiml.formats.tables.coordinates import parse_coordinates
from birdmiml.formats.tables.reader import find_tables, read_tables
from birdmiml.formats.tables.writer import write_csv
from birdmiml.survey import deployments
from birdmiml.survey.loader import open_survey
from birdmiml.web.fields import FieldError, attribute_errors
from birdmiml.web.project import DEPLOYMENTS_FILE
from birdmiml.web.session import SurveySession

# The cells of a row, by heading.
SiteRow = dict[str, str]

_HEADINGS_BY_ROLE = {"zone": "time zone", "correction": "clock correction"}
_REQUIRED_HEADINGS = ("site", "folder", "recorder", "latitude", "longitude", "time zone")


class SiteTable(BaseModel):
    rows: list[SiteRow]


def load_site_rows(session: SurveySession) -> list[SiteRow]:
    """Return the rows of the current table, and a row for each site that it does not cover."""
    project = session.project
    options = project.get_reading_options()
    own_paths = find_tables(project.audio_directory, "deployments")
    rows = []
    if path := options.deployments or next(reversed(own_paths), None):
        table = read_tables(path, deployments.ROLES, options.encoding)[0]
        headings = list(table.header.cells)
        for role, (column, *_) in table.columns.items():
            # A correction's heading may contain its unit.
            if role != "correction":
                headings[column] = _HEADINGS_BY_ROLE.get(role, role)
        rows = [dict(zip(headings, row.cells, strict=False)) for row in table.rows]
        for row in rows:
            # The row keeps matching the same recordings if its site is renamed.
            if not (row.get("folder") or row.get("recorder")):
                row["folder"] = row.get("site", "")
    try:
        recordings = session.get_survey().recordings
    except UserError:
        if not rows:
            raise
        recordings = ()  # The form is the means of correcting an invalid table.
    sites = sorted({recording.site for recording in recordings if not recording.is_deployed})
    # The audio directory's name matches every recording, so it can stand only for all of them.
    if sites == [""] and not rows:
        return [{"site": "", "folder": project.audio_directory.name}]
    return rows + [{"site": site, "folder": site} for site in sites if site]


def save_site_rows(session: SurveySession, rows: Sequence[SiteRow]) -> None:
    """Replace the table with `rows`, if they are valid for the survey.

    Raises:
        UserError: They are not. A `FieldError` names the cell as `ROW_INDEX.HEADING`.
    """
    for index, row in enumerate(rows):
        _validate_row(index, row)
    project = session.project
    headings = list(dict.fromkeys([*_REQUIRED_HEADINGS, *(key for row in rows for key in row)]))
    cells = [[_to_cell(row.get(heading, "")) for heading in headings] for row in rows]
    project.results_directory.mkdir(parents=True, exist_ok=True)
    with write_atomically(project.results_directory / DEPLOYMENTS_FILE) as temporary_path:
        write_csv(temporary_path, headings, cells, encoding="utf-8-sig")
        options = replace(project.get_reading_options(), deployments=temporary_path)
        try:
            open_survey(project.audio_directory, options)
        except UserError as error:
            raise UserError(str(error).replace(temporary_path.name, DEPLOYMENTS_FILE)) from error
    project.update_inputs(deployments=DEPLOYMENTS_FILE)
    session.get_survey(rescan=True)


def _to_cell(text: str) -> str | float:
    """Convert a negative decimal to a number, which the writer does not escape as a formula."""
    try:
        return float(text) if text.startswith("-") and "." in text else text.strip()
    except ValueError:
        return text.strip()


def _validate_row(index: int, row: SiteRow) -> None:
    for heading in ("time zone", "clock zone"):
        with attribute_errors(f"{index}.{heading}", ValueError):
            deployments.parse_time_zone(row.get(heading, "").strip())
    try:
        parse_coordinates(row.get("latitude", ""), row.get("longitude", ""))
    except ValueError as error:
        heading = "longitude" if str(error).startswith("the longitude") else "latitude"
        raise FieldError(f"{index}.{heading}", str(error)) from error
