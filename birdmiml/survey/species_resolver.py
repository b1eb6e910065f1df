"""Resolving the spellings and aliases in every input to one name per species."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from birdmiml.domain.name_kinds import NameKind, classify_name
from birdmiml.domain.species import match_known_spelling
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.formats.aliases import read_aliases
from birdmiml.text import normalise_key

_COUNT_OR_FULL_STOP = re.compile(r" ?\(x?\d+\)$| [x×] ?\d+$|^\d+ ?[x×] |(?<=\w{3})(?<!spp)\.$")


@dataclass(frozen=True)
class SpeciesResolver:
    """Applies one set of aliases to checklists, annotation files and verdicts.

    The alias tables are read on first use, so an invalid table raises UserError only when a name
    is resolved.
    """

    alias_paths: tuple[Path, ...] = ()
    encoding: str | None = None

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The species of each normalised alias."""
        return read_aliases(self.alias_paths, self.encoding)

    def get_name_keys(self, known_species: Iterable[str] = ()) -> set[str]:
        """Return the normalised aliases, alias targets and `known_species`."""
        return {*self.aliases, *map(normalise_key, (*self.aliases.values(), *known_species))}

    def resolve_names(
        self, name_counts: Mapping[str, int], known_species: Iterable[str] = ()
    ) -> dict[str, str]:
        """Map each name in a table to its species, to UNKNOWN, or to "" if it is not a bird.

        A name in `known_species`, or one that is its own alias, is always a species.

        The spelling comes from `known_species`, else from the alias table. Otherwise it is the
        most frequent one, with mixed case preferred.

        Args:
            name_counts: Number of occurrences of each raw name.
            known_species: Species whose spelling is fixed, such as those of a model.
        """
        aliases, known_species = self.aliases, tuple(known_species)
        species_keys = set(map(normalise_key, known_species))
        species_keys |= {key for key, species in aliases.items() if key == normalise_key(species)}
        spelling_counts: dict[str, Counter[str]] = defaultdict(Counter)
        key_by_name = {}
        for raw_name, name_count in name_counts.items():
            name = raw_name
            if normalise_key(name) not in aliases:
                name = _COUNT_OR_FULL_STOP.sub("", name) or name
            species = aliases.get(normalise_key(name), name)
            if normalise_key(species) not in species_keys:
                kind = classify_name(species)
                if kind in (NameKind.NO_BIRD, NameKind.OTHER_SOUND):
                    species = ""
                elif kind is not NameKind.SPECIES and normalise_key(name) not in aliases:
                    species = UNKNOWN
            key_by_name[raw_name] = normalise_key(species)
            spelling_counts[normalise_key(species)][species] += name_count
        spellings = {key: _select_spelling(counts) for key, counts in spelling_counts.items()}
        spellings |= {
            normalise_key(name): name for name in (*aliases.values(), *known_species, UNKNOWN)
        }
        return {raw_name: spellings[key] for raw_name, key in key_by_name.items()}

    def resolve_name(self, name: str, known_species: Iterable[str] = ()) -> str:
        """Return the species of a verdict: apply the aliases, then the known spelling.

        Unlike `resolve_names`, this never converts a name to UNKNOWN, because a verdict of UNKNOWN
        asserts that the sound is none of the species.
        """
        species = self.aliases.get(normalise_key(name), name)
        if normalise_key(species) == UNKNOWN:
            species = name
        return match_known_spelling(species, (*self.aliases.values(), *known_species))


def _select_spelling(counts: Mapping[str, int]) -> str:
    return min(counts, key=lambda name: (name.islower() or name.isupper(), -counts[name], name))
