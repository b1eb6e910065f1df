"""The explore screen: recordings by species, site and day, and the syllables within one."""

from collections import Counter

import numpy as np
from flask import Blueprint, abort, request

from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.report.colours import get_colours
from birdmiml.similarity.indexing import count_unindexed
from birdmiml.similarity.ranking import find_similar
from birdmiml.survey.results import Results
from birdmiml.web.catalogue import CatalogueEntry, count_recordings_by_label
from birdmiml.web.context import get_session
from birdmiml.web.messages import reword_message
from birdmiml.web.responses import JsonObject, serialise_listed_recording, serialise_window
from birdmiml.web.review_state import list_known_species
from birdmiml.web.schemas import Box, ExploreQuery, SeekQuery, WindowQuery
from birdmiml.web.tiles import collect_tiles, serialise_song_tile
from birdmiml.web.timelines import get_bin_duration_s

SIMILAR_SONG_COUNT = 20

blueprint = Blueprint("explore", __name__, url_prefix="/api")


@blueprint.get("/explore")
def get_recordings() -> JsonObject:
    """Return one page of recordings. Each facet counts recordings under the other filters."""
    query = ExploreQuery.model_validate(request.args.to_dict())
    label, site, day, text = query.label, query.site, query.day, query.text
    with get_session().acquire_catalogue() as (catalogue, results):
        entries = catalogue.select_entries(label, site, day, text)
        label_counts = count_recordings_by_label(catalogue.select_entries(None, site, day, text))
        site_counts = Counter(
            item.site for item in catalogue.select_entries(label, None, day, text)
        )
        day_counts = Counter(item.day for item in catalogue.select_entries(label, site, None, text))
        all_days = sorted({entry.day for entry in catalogue.entries.values()} - {""})
        if label is not None:
            entries.sort(key=lambda entry: _get_evidence(entry, label), reverse=True)
        page = entries[query.offset : query.offset + query.limit]
        return {
            "n_recordings": len(entries),
            "recordings": [_serialise_entry(entry) for entry in page],
            "labels": label_counts.most_common(),
            "sites": sorted(site_counts.items()),
            "days": [(name, day_counts[name]) for name in all_days],
            "warning": reword_message(results.describe_partial_run()),
        }


@blueprint.get("/labels")
def get_labels() -> JsonObject:
    """Return the colour of every label, and the species that a verdict can name.

    The species of this survey come first, since a network has thousands of others.
    """
    with get_session().acquire_review_state() as (state, results):
        verdicts = state.verdict_index.get_all_verdicts()
        species = list_known_species(results.species, verdicts)
        local_species = {*state.label_indices, *(verdict.species for verdict in verdicts)}
        species.sort(key=lambda name: name not in local_species)
        colours = get_colours(state.label_names.values(), results.colours)
        return {
            "model": results.model_id,
            "species": species,
            "colours": list((get_colours(species, results.colours) | colours).items()),
            "common_names": [
                (name, names.common)
                for name, names in results.species_names.items()
                if names.common and names.common != name
            ],
        }


@blueprint.get("/recording")
def get_recording() -> JsonObject:
    with get_session().open_results() as results:
        recording = _get_recording(results, request.args.get("file", ""))
        return serialise_listed_recording(results, recording)


@blueprint.get("/timeline")
def get_timeline() -> JsonObject:
    """Count each label's syllables in equal bins of a recording, most frequent label first."""
    with get_session().timeline_cache.acquire_value() as (timelines, results):
        recording = _get_recording(results, request.args.get("file", ""))
        counts_by_label = timelines.count_labels(results, recording)
    rows = sorted(counts_by_label.items(), key=lambda item: -sum(item[1]))
    return {
        "bin_s": get_bin_duration_s(recording),
        "rows": [{"label": label, "counts": counts} for label, counts in rows],
    }


@blueprint.get("/seek")
def find_next_syllable() -> JsonObject:
    """Return the start of the first syllable with `label` from `start_s` on, or null."""
    query = SeekQuery.model_validate(request.args.to_dict())
    with get_session().open_results() as results:
        recording = _get_recording(results, query.file)
        verdicts, batch_s = results.get_verdicts(query.file), 30 * WINDOW_S
        for start_s in np.arange(query.start_s, recording.duration_s, batch_s):
            detections = results.get_detections(query.file, start_s, start_s + batch_s, verdicts)
            if len(starts_s := detections.syllables.start_s[detections.labels == query.label]):
                return {"start_s": float(starts_s.min())}
    return {"start_s": None}


@blueprint.get("/window")
def get_window() -> JsonObject:
    query = WindowQuery.model_validate(request.args.to_dict())
    with get_session().open_results() as results:
        recording = _get_recording(results, query.file)
        window = serialise_window(results, recording, query.start_s)
        if query.with_recording:
            window["recording"] = serialise_listed_recording(results, recording)
    return window


@blueprint.get("/similar")
def get_similar_songs() -> JsonObject:
    """Rank songs by similarity to a box. `needs_index` is true for an earlier release's results."""
    box = Box.model_validate(request.args.to_dict())
    with get_session().search_cache.acquire_value() as (index, results):
        _get_recording(results, box.file)
        if count_unindexed(results):
            return {"items": [], "needs_index": True}
        songs = find_similar(results, **box.model_dump(), limit=SIMILAR_SONG_COUNT, index=index)
        return {"items": collect_tiles(serialise_song_tile(results, song) for song in songs)}


def _get_recording(results: Results, file: str) -> StoredRecording:
    recording = results.get_recording(file)
    return recording or abort(404, f"file={file!r} is not a recording of these results.")


def _get_evidence(entry: CatalogueEntry, label: str) -> tuple[float, int]:
    occurrence = entry.occurrences[label]
    return occurrence.score or 0, occurrence.n_syllables


def _serialise_entry(entry: CatalogueEntry) -> JsonObject:
    occurrences = sorted(entry.occurrences.items(), key=lambda item: -item[1].n_syllables)
    return entry._asdict() | {
        "occurrences": [
            {"label": label} | occurrence._asdict() for label, occurrence in occurrences
        ]
    }
