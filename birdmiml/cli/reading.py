"""The options shared by the commands that read an audio directory and its tables."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from birdmiml.domain.dates import DateOrder
from birdmiml.errors import UserError
from birdmiml.survey.reading import ReadingOptions, SiteSource

_OPTIONS = {
    "aliases": Annotated[
        Path | None,
        Option(metavar="FILE", help="Species alias table, added to aliases.* in FIELD_DIR."),
    ],
    "deployments": Annotated[
        Path | None,
        Option(metavar="FILE", help="Site and clock table. Default: deployments.* in FIELD_DIR."),
    ],
    "site_from": Annotated[
        SiteSource | None, Option(help="Source of site names. Default: folder, else recorder.")
    ],
    "date_order": Annotated[DateOrder | None, Option(help="Day and month order in 03/04/2025.")],
    "encoding": Annotated[
        str | None,
        Option(metavar="NAME", help="Encoding of tables not in UTF-8, UTF-16 or cp1252."),
    ],
    "columns": Annotated[
        list[str] | None,
        Option(
            "--column",
            metavar="HEADING=ROLE",
            help="Role of a checklist column; may be repeated. 'other' ignores it.",
        ),
    ],
    "species_from_directories": Annotated[
        bool,
        Option("--species-from-directories", help="Each clip's directory names a species in it."),
    ],
}
_DEFAULTS = {"species_from_directories": False}


def add_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the `reading` parameter of `command` with one option per ReadingOptions field."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        values = {name: arguments.pop(name, _DEFAULTS.get(name)) for name in _OPTIONS}
        values["columns"] = _parse_columns(values["columns"])
        reading = ReadingOptions(**values)
        command(**arguments, reading=reading)

    parameters = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "reading"
    ]
    parameters += [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=_DEFAULTS.get(name), annotation=annotation
        )
        for name, annotation in _OPTIONS.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _parse_columns(assignments: list[str] | None) -> dict[str, str] | None:
    columns = {}
    for assignment in assignments or ():
        heading, separator, role = assignment.rpartition("=")
        if not separator:
            raise UserError(f"--column {assignment}: expected HEADING=ROLE, as in Bft=other")
        columns[heading] = role.strip().lower()
    return columns or None
