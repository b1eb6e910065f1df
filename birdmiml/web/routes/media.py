"""Spectrogram images and audio clips, only of the open survey's recordings."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint, Response, abort, request

from birdmiml.audio.source import UnreadableAudioError
from birdmiml.report.clips import encode_clip
from birdmiml.web.audio_files import AudioFile, find_audio_file
from birdmiml.web.schemas import AudioQuery, MediaQuery
from birdmiml.web.spectrogram_images import RENDER_POOL, render_spectrogram

# The client's `version` parameter identifies the audio, so a cached response is never stale.
CACHE_HEADERS = {"Cache-Control": "private, max-age=3600"}

blueprint = Blueprint("media", __name__)


@blueprint.get("/spectrogram")
def get_spectrogram_image() -> Response:
    query = MediaQuery.model_validate(request.args.to_dict())
    with _open_audio_file(query) as (path, _, front_end, channel):
        arguments = path, front_end, query.start_s, query.end_s, channel
        png_bytes = RENDER_POOL.submit(render_spectrogram, *arguments).result()
    return Response(png_bytes, mimetype="image/png", headers=CACHE_HEADERS)


@blueprint.get("/audio")
def get_audio_clip() -> Response:
    query = AudioQuery.model_validate(request.args.to_dict())
    band_hz = (query.low_hz, query.high_hz)
    with _open_audio_file(query) as (path, _, _, channel):
        wav_bytes = encode_clip(path, query.start_s, query.end_s, channel=channel, band_hz=band_hz)
    response = Response(wav_bytes, mimetype="audio/wav", headers=CACHE_HEADERS)
    # Safari plays audio only from servers that support range requests.
    response.make_conditional(request, accept_ranges=True, complete_length=len(wav_bytes))
    return response


@contextmanager
def _open_audio_file(query: MediaQuery) -> Iterator[AudioFile]:
    """Yield the file of `query`.

    Aborts with 404 for an unknown file, 400 for an interval outside it, 410 if it is missing, and
    409 if it has changed or cannot be decoded.
    """
    audio_file = find_audio_file(query.file, is_analysed=query.analysed)
    if audio_file is None:
        abort(404, f"file={query.file!r} is not a recording of this survey.")
    if query.start_s >= audio_file.duration_s:
        abort(400, f"start_s={query.start_s:g} must be less than {audio_file.duration_s:g}.")
    try:
        yield audio_file
    except UnreadableAudioError as error:
        abort(409, f"{audio_file.path} cannot be read: {error}")
