"""Limits and naming rules for species."""

from collections.abc import Iterable

from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.errors import UserError
from birdmiml.text import normalise_key

MAX_SPECIES = 2_000
MAX_NAME_LENGTH = 120
# A model stores a palette index for each species, in range(PALETTE_SIZE).
PALETTE_SIZE = 8


def check_species_limit(species_count: int) -> None:
    """Raise UserError if `species_count` exceeds MAX_SPECIES."""
    if species_count > MAX_SPECIES:
        raise UserError(
            f"the lists name {species_count:,} species, over the limit of {MAX_SPECIES:,}; "
            "check that the species column contains only species names"
        )


def match_known_spelling(name: str, known_species: Iterable[str]) -> str:
    """Return the known species, or UNKNOWN, with the normalised key of `name`; else `name`."""
    spellings = {normalise_key(species): species for species in (*known_species, UNKNOWN)}
    return spellings.get(normalise_key(name), name)
