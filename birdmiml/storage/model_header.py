"""Conversion between records and the JSON objects in a model file's header."""

from collections.abc import Mapping
from typing import Any

from birdmiml.domain.model_summary import ModelSummary, SpeciesSummary
from birdmiml.model.config import ModelConfig
from birdmiml.storage.front_end_fields import decode_front_end, encode_front_end
from birdmiml.storage.records import (
    MODEL_CONFIG_FIELDS,
    FieldMap,
    to_attributes,
    to_stored_fields,
)

_SUMMARY_FIELDS: FieldMap = {
    "recordings": "n_recordings",
    "lists": "n_lists",
    "silent_lists": "n_empty_lists",
    "marks": "n_annotations",
    "syllables": "n_syllables",
    "band_hz": "band_hz",
    "disagreements": "disagreements",
    "colours": "colours",
    "species": "species",
}
_SPECIES_SUMMARY_FIELDS: FieldMap = {
    "lists": "n_lists",
    "marks": "n_annotations",
    "syllables": "n_syllables",
}


def encode_config(config: ModelConfig) -> dict[str, Any]:
    """Return the header's `recipe` object for `config`."""
    front_end = encode_front_end(config.front_end)
    return to_stored_fields(config, MODEL_CONFIG_FIELDS) | {"front_end": front_end}


def decode_config(stored: Mapping[str, Any]) -> ModelConfig:
    """Build a configuration from the header's `recipe` object."""
    front_end = decode_front_end(stored["front_end"])
    return ModelConfig(**to_attributes({**stored, "front_end": front_end}, MODEL_CONFIG_FIELDS))


def encode_summary(summary: ModelSummary) -> dict[str, Any]:
    """Return the header's `summary` object for `summary`."""
    species = {
        name: to_stored_fields(species_summary, _SPECIES_SUMMARY_FIELDS)
        for name, species_summary in summary.species.items()
    }
    return to_stored_fields(summary, _SUMMARY_FIELDS) | {"species": species}


def decode_summary(stored: Mapping[str, Any]) -> ModelSummary:
    """Build a summary from the header's `summary` object, in which `colours` is optional."""
    decoded_fields = {
        **stored,
        "disagreements": tuple(map(tuple, stored["disagreements"])),
        "colours": stored.get("colours"),
        "species": {
            name: SpeciesSummary(**to_attributes(counts, _SPECIES_SUMMARY_FIELDS))
            for name, counts in stored["species"].items()
        },
    }
    return ModelSummary(**to_attributes(decoded_fields, _SUMMARY_FIELDS))
