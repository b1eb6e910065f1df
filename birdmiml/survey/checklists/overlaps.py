"""Resolving conflicts between species lists whose spans overlap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from birdmiml.domain.species_lists import Span, SpeciesList

# The index of a list, and one of its spans.
_IndexedSpan = tuple[int, Span]


def replace_lists(old: Sequence[SpeciesList], new: Sequence[SpeciesList]) -> list[SpeciesList]:
    """Return the lists in `old` that overlap no list in `new`, followed by `new`.

    A list with only uncertain species never replaces one that states a presence or an absence.
    """
    if not old:
        return list(new)
    lists, dropped_indices = [*old, *new], set()
    for (first, _), (second, _) in _iter_overlaps(lists):
        old_index, new_index = sorted((first, second))
        if old_index < len(old) <= new_index:
            is_weaker = _is_tentative(lists[new_index]) and not _is_tentative(lists[old_index])
            dropped_indices.add(new_index if is_weaker else old_index)
    return [item for index, item in enumerate(lists) if index not in dropped_indices]


def _is_tentative(species_list: SpeciesList) -> bool:
    return bool(species_list.uncertain) and not (species_list.species or species_list.complete)


def reconcile_lists(lists: Sequence[SpeciesList]) -> list[SpeciesList]:
    """Set `complete` to False where an overlapping list may add a species to a list's audio."""
    if not any(species_list.complete for species_list in lists):
        return list(lists)
    incomplete_indices = set()
    for pair in _iter_overlaps(lists):
        for (index, span), (other_index, other_span) in (pair, pair[::-1]):
            species_list, other_list = lists[index], lists[other_index]
            # The additional species of an enclosing list may occur outside the nested span.
            is_contained = other_span.start_s <= span.start_s and span.end_s <= other_span.end_s
            is_nested = is_contained and (
                span != other_span or len(species_list.spans) < len(other_list.spans)
            )
            if not is_nested and not _get_names(other_list) <= _get_names(species_list):
                incomplete_indices.add(index)
    return [
        replace(species_list, complete=False) if index in incomplete_indices else species_list
        for index, species_list in enumerate(lists)
    ]


def _get_names(species_list: SpeciesList) -> frozenset[str]:
    return species_list.species.union(name for name, _ in species_list.uncertain)


def _iter_overlaps(lists: Sequence[SpeciesList]) -> Iterator[tuple[_IndexedSpan, _IndexedSpan]]:
    """Yield each pair of overlapping spans once, by a sweep over each file."""
    spans_by_file = defaultdict(list)
    for index, species_list in enumerate(lists):
        for span in species_list.spans:
            spans_by_file[span.file].append((index, span))
    for spans in spans_by_file.values():
        active_spans: list[_IndexedSpan] = []
        for index, span in sorted(spans, key=lambda item: item[1].start_s):
            active_spans = [item for item in active_spans if item[1].end_s > span.start_s]
            yield from ((item, (index, span)) for item in active_spans)
            active_spans.append((index, span))
