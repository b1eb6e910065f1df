"""Matching the user's species names to a network's labels."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from birdmiml.domain.predictions import NO_LABEL
from birdmiml.pretrained.labels import NetworkLabels
from birdmiml.pretrained.synonyms import RELATED_GENERA, SYNONYMS
from birdmiml.text import format_truncated_list, normalise_key

_LATIN_ENDING = re.compile(r"(us|um|a|is|e)$")
_MIN_SUGGESTION_SCORE = 80
_MAX_SUGGESTIONS, _MAX_DESCRIBED = 3, 20


class NameMatcher:
    """Looks up labels by scientific name, by common name in any language, or by synonym."""

    def __init__(self, labels: NetworkLabels) -> None:
        self.labels = labels
        self._scientific_indices = _index_names(labels.scientific_names)
        self._translation_indices: dict[int, dict[str, int]] = {}

    def match_name(self, name: str) -> int | None:
        """Return the index of the label that `name` refers to, or None.

        `name` may combine two names, as in `Parus major_Great Tit` or `Great Tit (Parus major)`.
        """
        if (index := self.match_scientific_name(name)) is not None:
            return index
        key = _compute_name_key(name)
        return next((indices[key] for indices in self._iter_translations() if key in indices), None)

    def match_scientific_name(self, name: str) -> int | None:
        """Return the index of the label with the scientific name in `name`, or None."""
        if (index := self._scientific_indices.get(_compute_name_key(name))) is not None:
            return index
        # In `Parus major (alarm)` the parentheses hold a call type, which is a class of its own.
        in_parentheses = re.fullmatch(r".+\((.+)\)", name.strip())
        binomial = normalise_key(in_parentheses[1] if in_parentheses else name.partition("_")[0])
        words = SYNONYMS.get(binomial, binomial).split()
        if len(words) != 2:
            return None
        genus, epithet = words
        genera = next((sorted(group) for group in RELATED_GENERA if genus in group), [])
        stem = _LATIN_ENDING.sub("", epithet)
        for candidate_genus in (genus, *genera):
            for candidate in (epithet, *(stem + ending for ending in ("us", "a", "um", "is", "e"))):
                if (
                    key := _compute_name_key(candidate_genus + candidate)
                ) in self._scientific_indices:
                    return self._scientific_indices[key]
        return None

    def suggest_names(self, name: str) -> list[str]:
        """Return the label names that end with `name`, or else those that are spelled like it."""
        from rapidfuzz import fuzz, process

        labels, suffix = self.labels, f" {normalise_key(name)}"
        longer_names = [
            common for common in labels.common_names if common.casefold().endswith(suffix)
        ]
        if longer_names:
            # A bare name usually omits one of these qualifiers.
            qualifiers = ("Eurasian", "European", "Common", "Northern", "American")
            longer_names.sort(key=lambda common: (not common.startswith(qualifiers), len(common)))
            return longer_names[:_MAX_SUGGESTIONS]
        all_names = (labels.scientific_names, *labels.translations)
        best_match = process.extractOne(
            name,
            [label_name for names in all_names for label_name in names],
            scorer=fuzz.ratio,
            processor=str.casefold,
            score_cutoff=_MIN_SUGGESTION_SCORE,
        )
        return [best_match[0]] if best_match else []

    def describe_mismatch(self, name: str) -> str:
        """Return `name`, followed by its suggestions if there are any."""
        suggestions = self.suggest_names(name)
        return f"{name} (did you mean {' or '.join(suggestions)}?)" if suggestions else name

    def describe_mismatches(self, names: Sequence[str]) -> str:
        """Join the first of `names`, each with its suggestions."""
        texts = [*map(self.describe_mismatch, names[:_MAX_DESCRIBED]), *names[_MAX_DESCRIBED:]]
        return format_truncated_list(texts, _MAX_DESCRIBED)

    def _iter_translations(self) -> Iterator[dict[str, int]]:
        """Yield the index of each language, which is built on first use."""
        for language, names in enumerate(self.labels.translations):
            if language not in self._translation_indices:
                self._translation_indices[language] = _index_names(names)
            yield self._translation_indices[language]


def match_labels(names: Iterable[str], matcher: NameMatcher | None) -> np.ndarray:
    """Return the label of each of `names`, or `NO_LABEL`."""
    indices = (matcher.match_name(name) if matcher else None for name in names)
    return np.array([NO_LABEL if index is None else index for index in indices], int)


def _index_names(names: tuple[str, ...]) -> dict[str, int]:
    return {_compute_name_key(name): index for index, name in reversed(list(enumerate(names)))}


def _compute_name_key(name: str) -> str:
    """Ignore case, Latin accents, spacing, punctuation and the two spellings of grey."""
    key = unicodedata.normalize("NFKD", name).casefold()
    return re.sub(r"[\s\-\u2010-\u2015'\u2019`._\u0300-\u036f]", "", key).replace("grey", "gray")
