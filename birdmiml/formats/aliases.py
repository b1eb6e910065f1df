"""Reading tables that map codes, misspellings and synonyms to species."""

from collections.abc import Iterable
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats.tables.reader import read_tables
from birdmiml.text import normalise_key

_ROLES = {
    "alias": r"alias(es)?|(species |alpha )?code|(old|other) name|old|from|synonym|abbreviation",
    "species": r"species( name)?|(new |common |accepted |full )?name|new|to",
}


def read_aliases(paths: Iterable[Path], encoding: str | None = None) -> dict[str, str]:
    """Map each normalised alias to its species, following chains of aliases.

    A later table takes precedence where two have the same alias.

    Raises:
        UserError: If a column or a species is missing, or an alias has two species.
    """
    aliases: dict[str, str] = {}
    for path in paths:
        table = read_tables(path, _ROLES, encoding)[0]
        if len(table.columns) < 2:
            raise UserError(f"{table.name} needs the columns 'alias' and 'species'")
        table_aliases: dict[str, str] = {}
        for row in table.rows:
            alias, species = table.get_cell(row, "alias"), table.get_cell(row, "species")
            if not alias:
                continue
            if not species:
                raise table.make_error(row, f"no species for {alias!r}; add one or delete the row")
            existing_species = table_aliases.setdefault(normalise_key(alias), species)
            if normalise_key(existing_species) != normalise_key(species):
                raise table.make_error(
                    row, f"{alias!r} is already an alias of {existing_species!r}"
                )
        aliases |= table_aliases
    for alias, species in aliases.items():
        visited_keys = {alias}
        while (key := normalise_key(species)) in aliases and key not in visited_keys:
            visited_keys.add(key)
            species = aliases[key]
        aliases[alias] = species
    return aliases
