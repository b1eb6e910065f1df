"""The stored form of `FrontEndConfig`, in models, results and cache keys."""

from collections.abc import Mapping
from typing import Any

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.storage.records import FieldMap, to_attributes, to_stored_fields

FRONT_END_FIELDS: FieldMap = {
    "sample_rate_hz": "sample_rate_hz",
    "frame_s": "frame_s",
    "hop_s": "hop_s",
    "bottom_hz": "min_frequency_hz",
    "noise_quantile": "noise_quantile",
    "edge_db": "edge_db",
    "faintest_db_hz_s": "min_strength_db_hz_s",
    "masking_db": "masking_db",
    "gap_s": "gap_s",
    "gap_hz": "gap_hz",
    "longest_s": "max_syllable_s",
    "min_pulse_depth": "min_pulse_depth",
    "context_s": "context_s",
    "min_harmonic_overlap": "min_harmonic_overlap",
}
# The value of a field that a file omits. A model must keep the front end that it was trained with,
# so these are independent of the defaults of `FrontEndConfig`.
_OMITTED_VALUES = {
    "faintest_db_hz_s": 8.0,
    "min_pulse_depth": None,
    "context_s": None,
    "min_harmonic_overlap": None,
}


def encode_front_end(front_end: FrontEndConfig) -> dict[str, Any]:
    """Return the parameters of `front_end` by stored name, without those of disabled stages."""
    stored_fields = to_stored_fields(front_end, FRONT_END_FIELDS)
    return {name: value for name, value in stored_fields.items() if value is not None}


def decode_front_end(stored_fields: Mapping[str, Any]) -> FrontEndConfig:
    """Build the configuration that `encode_front_end` returned as `stored_fields`."""
    return FrontEndConfig(**to_attributes({**_OMITTED_VALUES, **stored_fields}, FRONT_END_FIELDS))
