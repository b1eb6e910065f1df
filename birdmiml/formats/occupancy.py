"""Writing detection histories as CSV tables for occupancy models in R."""

from birdmiml.domain.histories import Histories
from birdmiml.domain.presence import PresenceState
from birdmiml.formats.detection_export import OpenOutput
from birdmiml.formats.tables.writer import write_csv

_MISSING_VALUE = "NA"


def write_histories(open_output: OpenOutput, histories: Histories) -> None:
    """Write histories.csv, effort.csv (minutes per site and visit) and visits.csv."""
    visits = [f"visit_{index + 1}" for index in range(len(histories.visit_starts))]
    history_rows = (
        [species, site, *_format_states(states.tolist())]
        for species, states_by_site in zip(histories.species, histories.states, strict=True)
        for site, states in zip(histories.sites, states_by_site, strict=True)
    )
    effort_minutes = (histories.effort_s / 60).round(4).tolist()
    effort_rows = ([site, *row] for site, row in zip(histories.sites, effort_minutes, strict=True))
    starts = [start.isoformat() if start else _MISSING_VALUE for start in histories.visit_starts]
    with open_output("histories.csv") as path:
        write_csv(path, ["species", "site", *visits], history_rows)
    with open_output("effort.csv") as path:
        write_csv(path, ["site", *visits], effort_rows)
    with open_output("visits.csv") as path:
        write_csv(path, ["visit", "start"], zip(visits, starts, strict=True))


def _format_states(states: list[int]) -> list[int | str]:
    not_known = PresenceState.NOT_KNOWN.value
    return [_MISSING_VALUE if state == not_known else state for state in states]
