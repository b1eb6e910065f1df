"""The review screen: queues, verdicts and precision."""

from collections.abc import Sequence

from flask import Blueprint, abort, jsonify, request

from birdmiml.domain.result_rows import SyllableRow
from birdmiml.domain.verdicts import UNSURE, WRONG, Verdict
from birdmiml.review.queues import MAX_QUEUE_LENGTH, QUEUE_NAMES
from birdmiml.review.thresholds import build_precision_table, update_thresholds
from birdmiml.survey.results import Results
from birdmiml.web.context import get_session
from birdmiml.web.responses import JsonObject, serialise_box
from birdmiml.web.review_responses import serialise_item, serialise_precision_row, serialise_summary
from birdmiml.web.review_state import ReviewState, list_known_species
from birdmiml.web.schemas import EmptyRequest, PageQuery, ThresholdRequest, VerdictRequest
from birdmiml.web.tiles import collect_tiles, serialise_syllable_tile

blueprint = Blueprint("review", __name__, url_prefix="/api")


@blueprint.get("/summary")
def get_summary() -> JsonObject:
    with get_session().acquire_review_state() as (state, results):
        return serialise_summary(state, results)


@blueprint.get(f"/queues/<any{QUEUE_NAMES}:queue_name>")
def get_queue(queue_name: str) -> JsonObject:
    with get_session().acquire_review_state() as (state, results):
        review_items = state.select_items(results, queue_name, _parse_label_filter(state))
        return {
            "items": [serialise_item(state, results, item) for item in review_items],
            "has_more": len(review_items) == MAX_QUEUE_LENGTH,
        }


@blueprint.get("/grid")
def get_grid() -> JsonObject:
    limit = PageQuery.model_validate(request.args.to_dict()).limit
    with get_session().acquire_review_state() as (state, results):
        items = state.select_items(results, "grid", _parse_label_filter(state), limit)
        items.sort(key=lambda item: -item.score)
        tiles = [_serialise_tile(state, results, item.syllable_row) for item in items]
    return {"items": collect_tiles(tiles)}


@blueprint.get("/examples")
def get_examples() -> JsonObject:
    """Return several reference tiles of `label`."""
    with get_session().acquire_review_state() as (state, results):
        label = _parse_label_filter(state)
        rows = [] if label is None else state.select_examples(results, label)
        tiles = [_serialise_tile(state, results, row) for row in rows]
    return {"items": collect_tiles(tiles)}


@blueprint.get("/overview")
def get_overview() -> JsonObject:
    """Return one reference tile for each label of a page of labels."""
    query = PageQuery.model_validate(request.args.to_dict())
    with get_session().acquire_review_state() as (state, results):
        labels = list(filter(state.queues.syllable_counts.get, state.label_indices.values()))
        tiles = [
            tile | {"label": state.label_names[label]}
            for label in labels[query.offset : query.offset + query.limit]
            for row in state.select_examples(results, label, limit=1)
            if (tile := _serialise_tile(state, results, row))
        ]
    return {"items": collect_tiles(tiles), "has_more": len(labels) > query.offset + query.limit}


@blueprint.get("/precision")
def get_precision() -> JsonObject:
    with get_session().acquire_review_state() as (state, results):
        rows = build_precision_table(results, state.queues)
    return {"rows": [serialise_precision_row(row) for row in rows if row.n_syllables]}


@blueprint.post("/verdicts")
def save_verdicts() -> JsonObject:
    """Save one undo step. This waits for no cache, so it is fast while a job runs."""
    body, session = VerdictRequest.model_validate(request.json), get_session()
    with session.open_results() as results:
        for syllable in body.syllables:
            if (recording := results.get_recording(syllable.file)) is None:
                abort(400, f"file={syllable.file!r} is not a recording of these results.")
            if syllable.start_s >= recording.duration_s:
                abort(400, f"start_s must be less than {recording.duration_s:g}, the file's end.")
        known_species: Sequence[str] = results.species
        if body.species not in known_species:
            known_species = list_known_species(results.species, results.get_verdicts())
        requested_verdicts = body.to_verdicts(known_species)
        verdicts = [item for item in requested_verdicts if not _would_erase_name(results, item)]
        if verdicts:
            results.verdict_store.add_verdicts(verdicts)
    session.notify_verdicts_changed(verdicts)
    return _serialise_step(verdicts) | {"n_kept": len(requested_verdicts) - len(verdicts)}


@blueprint.post("/<any(undo, redo):action>")
def change_history(action: str) -> JsonObject:
    EmptyRequest.model_validate(request.json)
    session = get_session()
    with session.open_results() as results:
        store = results.verdict_store
        verdicts = store.undo_last_step() if action == "undo" else store.redo_last_step()
    session.notify_verdicts_changed(verdicts)
    return _serialise_step(verdicts)


@blueprint.post("/thresholds")
def set_thresholds() -> JsonObject:
    body, session = ThresholdRequest.model_validate(request.json), get_session()
    with session.acquire_review_state() as (state, results):
        messages = update_thresholds(results, state.queues, body.target_precision)
    session.table_writer.schedule_write()
    return {"messages": messages}


def _would_erase_name(results: Results, verdict: Verdict) -> bool:
    """Return whether `verdict` doubts one species where the user has already named another."""
    if verdict.answer not in (WRONG, UNSURE):
        return False
    detections = results.get_detections(verdict.file, verdict.start_s, verdict.end_s)
    syllables = detections.syllables
    is_same_box = (syllables.start_s == verdict.start_s) & (syllables.low_hz == verdict.low_hz)
    return bool((is_same_box & detections.verified & (detections.labels != verdict.species)).any())


def _serialise_tile(state: ReviewState, results: Results, row: SyllableRow) -> JsonObject | None:
    return serialise_syllable_tile(results, row, state.verdict_index.get_verdicts(row.file))


def _serialise_step(verdicts: Sequence[Verdict]) -> JsonObject:
    return {
        "label_text": verdicts[0].label_text if verdicts else "",
        "boxes": [serialise_box(verdict) for verdict in verdicts],
    }


def _parse_label_filter(state: ReviewState) -> int | None:
    """Return the index of the `label` query parameter, or None if it is omitted.

    A label that the model has not assigned, such as one from a verdict, gives an empty response.
    """
    label_name = request.args.get("label")
    if label_name is None:
        return None
    if label_name not in state.label_indices:
        abort(jsonify(items=[], has_more=False))
    return state.label_indices[label_name]
