"""Species lists and the time spans of audio that they cover."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

from birdmiml.domain.presence import PresenceState

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Span:
    """A time interval of one recording. `file` is a POSIX path relative to the audio directory."""

    file: str
    start_s: float = 0.0
    end_s: float = math.inf


@dataclass(frozen=True)
class SpeciesList:
    """The `species` that occur within `spans`. If `complete`, all other species are absent.

    Attributes:
        uncertain: Sorted pairs of a species and the probability, in (0, 1), that it is audible
            within `spans`, such as a bird that was only seen or a classifier's detection. It is
            disjoint from `species`, and its species are neither present nor absent.
    """

    spans: tuple[Span, ...]
    species: frozenset[str]
    complete: bool = True
    uncertain: tuple[tuple[str, float], ...] = ()


ListsByFile = dict[str, tuple[SpeciesList, ...]]


def group_lists_by_file(lists: Iterable[SpeciesList]) -> ListsByFile:
    """Map each file to the `lists` that cover it, each restricted to that file's spans."""
    get_file = attrgetter("file")
    lists_by_file: ListsByFile = {}
    for species_list in lists:
        for file, spans in groupby(sorted(species_list.spans, key=get_file), get_file):
            restricted_list = replace(species_list, spans=tuple(spans))
            lists_by_file[file] = (*lists_by_file.get(file, ()), restricted_list)
    return lists_by_file


def compute_listed_states(
    lists: Sequence[SpeciesList], duration_s: float, species: Sequence[str]
) -> list[PresenceState]:
    """Compute the state of each of `species` according to the `lists` of one recording.

    A listed species is present, and an uncertain one is not known. Any other is absent if complete
    lists cover the recording from 0 to `duration_s` without a gap, and not known otherwise.
    """
    covered_s = 0.0
    spans = (span for species_list in lists if species_list.complete for span in species_list.spans)
    for span in sorted(spans, key=attrgetter("start_s")):
        if span.start_s <= covered_s:
            covered_s = max(covered_s, span.end_s)
    unlisted_state = PresenceState.ABSENT if covered_s >= duration_s else PresenceState.NOT_KNOWN
    states = {name: PresenceState.NOT_KNOWN for item in lists for name, _ in item.uncertain}
    states |= {name: PresenceState.PRESENT for item in lists for name in item.species}
    return [states.get(name, unlisted_state) for name in species]
