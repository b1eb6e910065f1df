"""Detecting species that cannot be learned from a set of lists."""

from collections import defaultdict
from collections.abc import Sequence

from birdmiml.domain.species_lists import SpeciesList
from birdmiml.text import format_truncated_list

_MAX_NAMES_SHOWN = 30


def audit_lists(lists: Sequence[SpeciesList]) -> list[str]:
    """Return one warning per problem, with the affected species and the remedy.

    A species is learned from the difference between lists with it and complete lists without it.
    """
    list_indices: dict[str, set[int]] = defaultdict(set)
    for index, species_list in enumerate(lists):
        for name in species_list.species:
            list_indices[name].add(index)
    complete_indices = {index for index, species_list in enumerate(lists) if species_list.complete}
    names = sorted(list_indices)
    singletons = [name for name in names if len(list_indices[name]) == 1]
    ubiquitous = [
        name for name in names if complete_indices and complete_indices <= list_indices[name]
    ]
    identical_groups, dependent_species = set(), []
    for name in names:
        indices = list_indices[name]
        if len(indices) > 1 and name not in ubiquitous:
            cooccurring = frozenset.intersection(*(lists[index].species for index in indices))
            group = tuple(other for other in sorted(cooccurring) if list_indices[other] == indices)
            if len(group) > 1:
                identical_groups.add(group)
            elif implied_species := sorted(cooccurring - {name, *ubiquitous}):
                dependent_species.append(f"{name} (with {' and '.join(implied_species)})")
    problems = [
        (
            ubiquitous,
            f"on every {'' if len(complete_indices) == len(lists) else 'complete '}list",
            "They have no negative examples; add lists without them",
        ),
        (singletons, "on only one list", "That is too few to train or test; add lists with them"),
        (
            [" + ".join(group) for group in sorted(identical_groups)],
            "always together",
            "They cannot be distinguished; add lists that have one without the other",
        ),
        (
            dependent_species,
            "always with another species",
            "They may be confused with it; add lists that have them without it",
        ),
    ]
    messages = [
        f"{problem}: {format_truncated_list(species, _MAX_NAMES_SHOWN)}. {remedy}"
        for species, problem, remedy in problems
        if species
    ]
    if names and not complete_indices:
        messages.append("no list is complete, so no species has negative examples")
    return messages
