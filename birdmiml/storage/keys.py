"""The keys that decide whether cached features, a model, results or a page are still valid.

Keys are stored in users' files, so they are computed from stored names alone. A change to any of
them invalidates the corresponding stored data.
"""

from collections.abc import Iterable, Mapping

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.domain.verdicts import Verdict
from birdmiml.hashing import compute_fingerprint
from birdmiml.model.config import ModelConfig
from birdmiml.storage.front_end_fields import encode_front_end
from birdmiml.storage.records import (
    ANNOTATION_FIELDS,
    MODEL_CONFIG_FIELDS,
    SPAN_FIELDS,
    VERDICT_FIELDS,
    FieldMap,
    to_stored_fields,
)
from birdmiml.storage.rows import encode_species_lists

# Change this to any new string when, and only when, the extracted syllables or features change.
# Every recording is then analysed again.
FEATURE_VERSION = "2a4006c7f0dc4a6d0e01fcd1105618b5"
# Raise this when the scores of a run with a network change.
FUSION_VERSION = 1
# The PNG text chunk that holds a page's identity and its `compute_page_key`.
PNG_TEXT_KEY = "birdmiml"


class _KeyRecord:
    """A record whose `repr` is `TypeName(field=value, ...)` in stored names."""

    def __init__(
        self, type_name: str, record: object, field_map: FieldMap, **overrides: object
    ) -> None:
        self._type_name = type_name
        self._stored_fields = to_stored_fields(record, field_map) | overrides

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._stored_fields.items())
        return f"{self._type_name}({arguments})"


def compute_extractor_key(
    front_end: FrontEndConfig, channel: int | None, embedder_digest: str, embedding_version: int = 1
) -> str:
    """Compute the key of all settings that determine syllables and their features."""
    network = (
        embedder_digest
        if embedding_version == 1
        else embedder_digest and (embedder_digest, embedding_version)
    )
    return compute_fingerprint(FEATURE_VERSION, _wrap_front_end(front_end), channel, network)


def compute_chunk_key(
    extractor_key: str, file_name: str, content_hash: str, mtime_ns: int, windows: range
) -> str:
    """Compute the feature cache key of the `windows` of one audio file."""
    return compute_fingerprint(extractor_key, file_name, content_hash, mtime_ns, windows)


def compute_predictor_key(extractor_key: str, predictor_id: str | bytes) -> str:
    """Compute the key of all settings that affect the results of every recording.

    `predictor_id` is a model's id, or the bytes of the sound types' centres.
    """
    return compute_fingerprint(extractor_key, predictor_id)


def compute_scorer_key(
    extractor_key: str, model_id: str, species: Iterable[str], n_required: int, location: object
) -> str:
    """Compute the key of everything that determines a network's scores before self-training."""
    return compute_fingerprint(
        FUSION_VERSION, extractor_key, model_id, list(species), n_required, location
    )


def compute_recording_fingerprint(
    predictor_key: str, content_hash: str, modified_ns: int, lists: Iterable[SpeciesList]
) -> str:
    """Compute the key of everything that determines one recording's results."""
    return compute_fingerprint(
        predictor_key, content_hash, modified_ns, encode_species_lists(lists)
    )


def compute_training_key(
    config: ModelConfig,
    extractor_key: str,
    lists: Iterable[SpeciesList],
    annotations: Iterable[BoxAnnotation],
    content_hashes: Iterable[str],
) -> str:
    """Compute the key of everything that determines a trained model.

    `content_hashes` are those of the labelled audio files, in order of file name.
    """
    front_end = _wrap_front_end(config.front_end)
    config_fields = dict(MODEL_CONFIG_FIELDS)
    del config_fields["embedding_version"]  # It is part of `extractor_key`.
    list_values = [
        (
            tuple(_KeyRecord("Span", span, SPAN_FIELDS) for span in species_list.spans),
            sorted(species_list.species),
            species_list.complete,
            *species_list.uncertain,
        )
        for species_list in lists
    ]
    return compute_fingerprint(
        _KeyRecord("Recipe", config, config_fields, front_end=front_end),
        extractor_key,
        list_values,
        tuple(_KeyRecord("Mark", annotation, ANNOTATION_FIELDS) for annotation in annotations),
        list(content_hashes),
    )


def compute_page_key(
    style_version: int,
    recording_fingerprint: str,
    heading: tuple[str, str],
    verdicts: Iterable[Verdict],
    thresholds: Mapping[str, float],
) -> str:
    """Compute the key of everything that determines the page images of one recording."""
    # The key contains `holds` as SQLite stores it: 0 or 1.
    verdict_values = [
        _KeyRecord("Verdict", verdict, VERDICT_FIELDS, holds=int(verdict.is_positive))
        for verdict in verdicts
    ]
    return compute_fingerprint(
        style_version, recording_fingerprint, heading, verdict_values, sorted(thresholds.items())
    )


def _wrap_front_end(front_end: FrontEndConfig) -> _KeyRecord:
    return _KeyRecord("FrontEnd", front_end, {}, **encode_front_end(front_end))
