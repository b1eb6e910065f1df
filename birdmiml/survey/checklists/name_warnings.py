"""Warnings about checklist names that are probably not distinct species."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from birdmiml.text import normalise_key

_KNOWN_SPECIES_WEIGHT = 10**9
_MIN_LETTERS_FOR_TYPO = 4
_MAX_CODE_LENGTH = 6
_MAX_LISTS_FOR_MISTYPED_CODE = 2
_PARENTHESISED_SUFFIX = re.compile(r" ?\(.*\)$")
_ENUMERATOR = re.compile(r"\d|\b\w$")
_CONJUNCTION = re.compile(r" and | ?[&/+.] ?")
_MISSING_VALUES = ("na", "nan", "null")


def find_name_warnings(
    list_counts: Mapping[str, int], known_species: Iterable[str] = ()
) -> list[str]:
    """Return at most one warning per species, in name order. No species is merged.

    Args:
        list_counts: Number of lists that contain each species.
        known_species: Species whose spelling is assumed to be correct.
    """
    weights = dict(list_counts) | dict.fromkeys(known_species, _KNOWN_SPECIES_WEIGHT)
    name_keys = set(map(normalise_key, weights))
    similar_names = _SimilarNameIndex(weights)
    base_name_counts = Counter(normalise_key(_PARENTHESISED_SUFFIX.sub("", n)) for n in weights)
    messages = []
    for name in sorted(list_counts):
        key, base_name = normalise_key(name), _PARENTHESISED_SUFFIX.sub("", name)
        corrections = [
            other
            for other in similar_names.find_names(name)
            if _is_correction(other, name, weights)
        ]
        components = _CONJUNCTION.split(key)
        components = components if len(components) > 1 else key.split()
        if corrections:
            correction = max(corrections, key=lambda other: (weights[other], other))
            messages.append(
                f"{name!r} and {correction!r} are kept as two species; "
                f"if {correction!r} was meant, correct it or add an alias"
            )
        elif len(components) > 1 and name_keys.issuperset(components):
            messages.append(
                f"{name!r} is read as one species; if it is several, separate them with ;"
            )
        elif base_name != name and base_name_counts[normalise_key(base_name)] > 1:
            messages.append(
                f"{name!r} is kept separate from other forms of {base_name!r}; "
                "add an alias to merge them"
            )
        elif key in _MISSING_VALUES:
            messages.append(f"{name!r} is read as a species; use ? for not surveyed")
    return messages


class _SimilarNameIndex:
    """Finds names that differ by one edit, or only in word order, accents or punctuation."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_letters: dict[str, list[str]] = defaultdict(list)
        self._by_sorted_words: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            if words := _split_words(name):
                self._by_letters["".join(words)].append(name)
                self._by_sorted_words[tuple(sorted(words))].append(name)
        self._letter_keys = list(self._by_letters)

    def find_names(self, name: str) -> set[str]:
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        words = _split_words(name)
        letters = "".join(words)
        names = set(self._by_sorted_words.get(tuple(sorted(words)), ()))
        matches = extract(
            letters, self._letter_keys, scorer=OSA.distance, score_cutoff=1, limit=None
        )
        for other_letters, distance, _ in matches:
            if distance == 0 or max(len(letters), len(other_letters)) >= _MIN_LETTERS_FOR_TYPO:
                names.update(self._by_letters[other_letters])
        return names


def _split_words(name: str) -> list[str]:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", normalise_key(name)))
    return re.findall(r"[^\W_]+", unaccented.replace("'", ""))


def _is_correction(candidate: str, name: str, weights: Mapping[str, int]) -> bool:
    """Return whether `name` is plausibly a misspelling of the similar name `candidate`."""
    # Species codes often differ by one letter, so only a rare code is reported.
    are_distinct_codes = (
        len(name) <= _MAX_CODE_LENGTH
        and weights[name] > _MAX_LISTS_FOR_MISTYPED_CODE
        and name.isupper()
        and candidate.isupper()
    )
    return (
        (weights[candidate], candidate) > (weights[name], name)
        and not are_distinct_codes
        and _ENUMERATOR.sub("", candidate) != _ENUMERATOR.sub("", name)
    )
