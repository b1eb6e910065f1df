"""The `--species` option of `export`: names or files of names, matched to the results' labels."""

import os
from collections.abc import Iterable
from difflib import get_close_matches

from birdmiml.domain.predictions import format_sound_type
from birdmiml.domain.result_rows import SpeciesNames
from birdmiml.domain.verdicts import select_confirmed
from birdmiml.errors import UserError
from birdmiml.formats.species_names import read_species_names
from birdmiml.progress import Progress
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_truncated_list, normalise_key
from birdmiml.workflow.paths import AnyPath


def resolve_species(
    results: Results, values: AnyPath | Iterable[AnyPath], progress: Progress
) -> dict[str, SpeciesNames]:
    """Map each label that `values` select to its standard names, from the results or a file.

    Raises:
        UserError: if a name matches no label, or none of a file's names does.
    """
    labels_by_key = _index_labels(results)
    selected: dict[str, SpeciesNames] = {}
    for value in [values] if isinstance(values, str | os.PathLike) else values:
        text = os.fspath(value)
        names_in_value = read_species_names([value])
        unmatched_names = []
        for name in names_in_value:
            scientific_name, separator, common_name = name.partition("_")
            is_pair = separator and normalise_key(name) not in labels_by_key
            names = SpeciesNames(scientific_name, common_name) if is_pair else SpeciesNames()
            keys = map(normalise_key, (name, *names))
            if label := next(filter(None, map(labels_by_key.get, keys)), None):
                selected[label] = names if any(names) else results.species_names.get(label, names)
            else:
                unmatched_names.append(name)
        if len(unmatched_names) == len(names_in_value):
            known_labels = sorted(set(labels_by_key.values()))
            nearest_keys = get_close_matches(normalise_key(text), labels_by_key, 1)
            hint = (
                f"the nearest is {labels_by_key[nearest_keys[0]]}"
                if nearest_keys
                else (f"they have {format_truncated_list(known_labels) or 'none'}")
            )
            raise UserError(f"--species {text}: names no species of these results; {hint}")
        if unmatched_names:
            progress.log_warning(
                f"--species {text}: skipped {format_count(len(unmatched_names), 'name')} that the "
                f"results do not have: {format_truncated_list(unmatched_names)}"
            )
    return selected


def _index_labels(results: Results) -> dict[str, str]:
    """Map the key of each label, and of each of its standard names, to the label."""
    labels = [
        *map(format_sound_type, results.database.count_syllables_by_sound_type()),
        *(verdict.species for verdict in select_confirmed(results.get_verdicts())),
        *results.species,
    ]
    pairs = [(name, label) for label, names in results.species_names.items() for name in names]
    pairs += zip(labels, labels, strict=True)
    return {normalise_key(name): label for name, label in pairs if name}
