"""Render index.html. The summary is plain HTML; scripts draw the recordings from embedded JSON."""

import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.recordings import FAILED, OK
from birdmiml.ecology.activity import compute_recording_effort_s
from birdmiml.ecology.events import get_event_windows
from birdmiml.ecology.findings import Findings
from birdmiml.ecology.summary import SurveySummary
from birdmiml.files import write_atomically
from birdmiml.report import time_ticks
from birdmiml.report.colours import get_colours
from birdmiml.report.geometry import HEIGHT, PLOT, WIDTH
from birdmiml.report.index.label_rows import CHART_HEIGHT, build_bar_chart, build_label_rows
from birdmiml.report.index.recording_data import build_recording_data
from birdmiml.report.number_format import format_rate
from birdmiml.report.page_selection import (
    MIN_PAGE_DURATION_S,
    PageId,
    count_pages,
    get_page_paths,
    get_page_span,
)
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_duration

MAX_SITES = 60
MAX_CHART_ROWS = 150
_THUMBNAIL_WIDTH_PX = PLOT.width // 2


class Thumbnail(NamedTuple):
    """A crop of a page's image, and the box (x, y, width, height) of a song, in its pixels."""

    image_path: str
    left_px: int
    box: tuple[int, int, int, int]


def write_index(
    results: Results, findings: Findings, has_clip_by_page: Mapping[PageId, bool]
) -> None:
    """Write index.html.

    Args:
        results: the open results.
        findings: their events.
        has_clip_by_page: the pages whose image exists, and whether their clip does.
    """
    summary, recordings = SurveySummary(findings), findings.recordings
    best_pages = {page_id for page_id, has_clip in has_clip_by_page.items() if has_clip}
    rows = build_label_rows(results, summary, best_pages or has_clip_by_page.keys())
    recording_data = build_recording_data(results, findings, has_clip_by_page)
    colours = get_colours(findings.labels) | get_colours(results.species, results.colours)
    site_order = np.argsort(-summary.n_surveyed_by_site.max(axis=0, initial=0), kind="stable")
    windows, top_hz = get_event_windows(findings.events), results.front_end.nyquist_hz
    script_data = {
        "labels": [{"name": name, "colour": colours[name]} for name in findings.labels],
        "otherNames": {row.label_index: row.other_names for row in rows if row.other_names},
        "bestPages": {
            row.label_index: [
                [recordings[findings.recording_indices[event]].file, int(windows[event])]
                for event in row.best_events
            ]
            for row in rows
        },
        "recordings": list(recording_data.values()),
        "days": [day.isoformat() for day in summary.by_day.keys],
        "audioDirectory": _get_audio_url(results),
        "page": {"width": WIDTH, "height": HEIGHT, "plot": PLOT._asdict(), "topHz": top_hz},
        "windowSeconds": WINDOW_S,
        "minPageSeconds": MIN_PAGE_DURATION_S,
    }
    pending_count = results.count_pending_recordings()
    template = _create_environment().get_template("index.html")
    chunks = template.generate(
        title=results.audio_directory.name,
        has_model=bool(results.species),
        is_partial=bool(results.describe_partial_run()),
        summary=summary,
        rows=rows,
        colours=colours,
        undetected_species=sorted(set(findings.labels) - {row.name for row in rows}),
        site_columns=sorted(site_order[:MAX_SITES].tolist()),
        thumbnails={
            row.label_index: _crop_thumbnail(findings, row.best_events[0], top_hz)
            for row in rows
            if row.best_events
        },
        days=summary.recorded_days,
        n_sites=len({item.site for item in recordings if item.status != FAILED} - {""}),
        n_analysed=sum(recording.status != FAILED for recording in recordings),
        n_pending=pending_count,
        n_file_errors=sum(recording.status != OK for recording in recordings) - pending_count,
        n_conflicts=sum("unlisted" in data for data in recording_data.values()),
        n_listed_recordings=len(recording_data),
        effort_s=compute_recording_effort_s(findings).sum(),
        n_pages=sum(map(count_pages, recordings)),
        n_images=len(has_clip_by_page),
        script_data=script_data,
    )
    with (
        write_atomically(results.directory / "index.html") as temporary_path,
        temporary_path.open("w", encoding="utf-8") as stream,
    ):
        stream.writelines(chunks)


def _get_audio_url(results: Results) -> str | None:
    """Return the audio directory's relative URL, unless it would reveal other directory names."""
    audio_directory, results_directory = results.audio_directory, results.directory.resolve()
    if not results_directory.is_relative_to(audio_directory.parent):
        return None
    return quote(Path(os.path.relpath(audio_directory, results_directory)).as_posix())


def _crop_thumbnail(findings: Findings, event_row: int, top_hz: float) -> Thumbnail:
    event = findings.events[event_row : event_row + 1]
    recording = findings.recordings[findings.recording_indices[event_row]]
    page_id = PageId(recording.file, int(get_event_windows(event)[0]))
    span_s = get_page_span(recording, page_id.window_index)
    left, right = np.interp([*event.start_s, *event.end_s], span_s, (PLOT.left, PLOT.right))
    top, bottom = np.interp([*event.high_hz, *event.low_hz], (0, top_hz), (PLOT.bottom, PLOT.top))
    centred_left = (left + right - _THUMBNAIL_WIDTH_PX) / 2
    return Thumbnail(
        image_path=get_page_paths(page_id)[0],
        left_px=round(np.clip(centred_left, PLOT.left, PLOT.right - _THUMBNAIL_WIDTH_PX)),
        box=(round(left), round(top), round(right - left), round(bottom - top)),
    )


def _format_route(view: str, **parameters: Any) -> str:
    return f"#{view}?{urlencode(parameters)}"


def _read_asset(name: str) -> Markup:
    return Markup(files("birdmiml.report").joinpath("templates", name).read_text(encoding="utf-8"))


def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("birdmiml.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "quote_url": quote,
        "format_count": format_count,
        "format_integer": "{:,}".format,
        "format_duration": format_duration,
        "format_rate": format_rate,
    }
    environment.globals |= {
        "build_bar_chart": build_bar_chart,
        "format_route": _format_route,
        "read_asset": _read_asset,
        "time_ticks": time_ticks,
        "chart_height": CHART_HEIGHT,
        "max_chart_rows": MAX_CHART_ROWS,
        "image_width": WIDTH,
        "plot": PLOT,
        "thumbnail_width": _THUMBNAIL_WIDTH_PX,
    }
    return environment
