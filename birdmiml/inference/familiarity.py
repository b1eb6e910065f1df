"""Reporting the recordings that are unlike a model's training audio."""

from collections import Counter
from collections.abc import Iterable

from birdmiml.domain.result_rows import StoredRecording
from birdmiml.text import format_count, format_truncated_list

MIN_FAMILIARITY = 0.5
# By chance, about a tenth of the recordings from a training site are below `MIN_FAMILIARITY`.
_MIN_UNFAMILIAR_FRACTION = 0.25


def describe_unfamiliar_audio(
    recordings: Iterable[StoredRecording], *, has_network: bool = False
) -> str:
    """Return which sites are unfamiliar and what would help, or "" if none is."""
    total_counts: Counter[str] = Counter()
    unfamiliar_counts: Counter[str] = Counter()
    for recording in recordings:
        if recording.familiarity is not None:
            total_counts[recording.site] += 1
            unfamiliar_counts[recording.site] += recording.familiarity < MIN_FAMILIARITY
    sites = [
        site
        for site, count in unfamiliar_counts.most_common()
        if count > _MIN_UNFAMILIAR_FRACTION * total_counts[site]
    ]
    if not sites:
        return ""
    site_names = list(filter(None, sites))
    site_text = format_truncated_list(site_names, 3, full_list="recordings.csv")
    return (
        f"Unlike the training audio: {format_count(unfamiliar_counts.total(), 'recording')} of "
        f"{total_counts.total():,}{f', mostly at {site_text}' if site_names else ''} (familiarity "
        f"below {MIN_FAMILIARITY} in recordings.csv). Fewer syllables are named there. To name "
        "more, add species lists for some of them and train again"
        f"{'' if has_network else ', or use --embedder birdnet'}."
    )
