"""The mapping between the stored names of records and their Python names.

The keys of every field map, and every tag, are part of the file formats and must never change.
Neither may the order of a map: it numbers the arrays in a model file, and so determines the model
id. A tag resembles a module path, but is an opaque string.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any

# An ordered map from stored field name to Python attribute name.
FieldMap = Mapping[str, str]

MODEL_CONFIG_FIELDS: FieldMap = {
    "front_end": "front_end",
    "method": "method",
    "seed": "seed",
    "budget": "budget",
    "channel": "channel",
    "embedder": "embedder",
    "embedder_digest": "embedder_digest",
    "embedding_version": "embedding_version",
}
SPAN_FIELDS: FieldMap = {"file": "file", "start_s": "start_s", "end_s": "end_s"}
ANNOTATION_FIELDS: FieldMap = {
    "file": "file",
    "start_s": "start_s",
    "end_s": "end_s",
    "low_hz": "low_hz",
    "high_hz": "high_hz",
    "species": "species",
    "holds": "is_positive",
}
VERDICT_FIELDS: FieldMap = {
    **ANNOTATION_FIELDS,
    "answer": "answer",
    "proposed": "proposed",
    "score": "score",
    "model": "model_id",
    "queue": "queue",
}


@dataclass(frozen=True)
class RecordSpec:
    """The stored form of one record type.

    Attributes:
        tag: the string that identifies the type in a file.
    """

    tag: str
    record_type: type
    field_map: FieldMap

    def build_record(self, stored_fields: Mapping[str, Any]) -> Any:
        """Build a record from `stored_fields`. A missing field takes the attribute's default."""
        return self.record_type(**to_attributes(stored_fields, self.field_map))


def to_stored_fields(record: object, field_map: FieldMap) -> dict[str, Any]:
    """Return the values of `record` by stored field name, in the order of `field_map`."""
    return {name: attrgetter(attribute)(record) for name, attribute in field_map.items()}


def to_attributes(stored_fields: Mapping[str, Any], field_map: FieldMap) -> dict[str, Any]:
    """Return the values of `stored_fields` by attribute name.

    Raises:
        ValueError: if a stored field is not in `field_map`.
    """
    if unexpected_fields := sorted(stored_fields.keys() - field_map.keys()):
        raise ValueError(f"unexpected stored fields {unexpected_fields}, not in {list(field_map)}")
    return {field_map[name]: value for name, value in stored_fields.items()}


def get_record_spec(tag: str) -> RecordSpec:
    """Return the specification for `tag`. No type outside the table can be built from a file.

    Raises:
        ValueError: if `tag` is not in the table.
    """
    for spec in list_record_specs():
        if spec.tag == tag:
            return spec
    raise ValueError(f"tag {tag!r} is not a stored record type")


def get_spec_for_type(record_type: type) -> RecordSpec:
    """Return the specification for exactly `record_type`.

    Raises:
        TypeError: if `record_type` is not in the table.
    """
    for spec in list_record_specs():
        if spec.record_type is record_type:
            return spec
    raise TypeError(f"{record_type.__qualname__} is not a stored record type")


@cache
def list_record_specs() -> tuple[RecordSpec, ...]:
    """Return the table of every type that a model, cache or sound-type file can contain."""
    # Imported on first use, so that commands which only read results do not load the learners.
    from birdmiml.audio.analysis import Analysis
    from birdmiml.audio.syllables import Syllables
    from birdmiml.boosting.budget import BoostedPool
    from birdmiml.boosting.controllers import ByMargin
    from birdmiml.boosting.engine import Graph, Node
    from birdmiml.boosting.stumps import Stumps
    from birdmiml.decision.calibration import Calibration
    from birdmiml.decision.decision_model import DecisionModel
    from birdmiml.decision.presence import PresenceDetector
    from birdmiml.domain.annotations import BoxAnnotation
    from birdmiml.domain.species_lists import Span, SpeciesList
    from birdmiml.domain.training_set import TrainingRecording, TrainingSet
    from birdmiml.miml.chains import Chain, ChainEnsemble
    from birdmiml.miml.embedding import Embedding
    from birdmiml.miml.forest import Forests
    from birdmiml.miml.pooled_ridge import PooledRidge
    from birdmiml.miml.ridge import KernelRidge
    from birdmiml.model.classifier import SpeciesClassifier
    from birdmiml.model.fold_index import FoldIndex
    from birdmiml.model.sound_types import SoundTypes
    from birdmiml.model.syllable_index import TrainingSyllableIndex
    from birdmiml.storage.fusion_records import FUSION_RECORDS

    return (
        *(
            RecordSpec(tag, record_type, {name: name for name in fields.split()})
            for tag, record_type, fields in FUSION_RECORDS
        ),
        RecordSpec(
            "model.SpeciesClassifier",
            SpeciesClassifier,
            {
                "predictor": "predictor",
                "n_features": "n_features",
                "calibration": "calibration",
                "decision_model": "decision_model",
                "changed_fraction": "changed_fraction",
                "fold_index": "fold_index",
                "fold_classifiers": "fold_classifiers",
            },
        ),
        RecordSpec(
            "model.FoldIndex",
            FoldIndex,
            {"signatures": "signatures", "segments": "segments", "folds": "folds"},
        ),
        RecordSpec(
            "decision.Calibration",
            Calibration,
            {
                "weights": "weights",
                "intercepts": "intercepts",
                "sites": "sites",
                "site_counts": "site_counts",
                "max_scores": "max_scores",
                "similarity_threshold": "similarity_threshold",
                "similarity_scale": "similarity_scale",
            },
        ),
        RecordSpec(
            "decision.DecisionModel",
            DecisionModel,
            {
                "species": "species",
                "min_band_hz": "min_band_hz",
                "presence_detector": "presence_detector",
                "score_threshold": "score_threshold",
            },
        ),
        RecordSpec(
            "decision.PresenceDetector",
            PresenceDetector,
            {"slope": "slope", "intercept": "intercept"},
        ),
        RecordSpec(
            "miml.PooledRidge",
            PooledRidge,
            {"embedding": "embedding", "ridge": "ridge", "n_references": "n_references"},
        ),
        RecordSpec("survey.lists.Span", Span, SPAN_FIELDS),
        RecordSpec("survey.marks.Mark", BoxAnnotation, ANNOTATION_FIELDS),
        RecordSpec(
            "survey.lists.SpeciesList",
            SpeciesList,
            {
                "spans": "spans",
                "species": "species",
                "complete": "complete",
                "uncertain": "uncertain",
            },
        ),
        RecordSpec(
            "survey.training.TrainingSet",
            TrainingSet,
            {"recordings": "recordings", "lists": "lists", "marks": "annotations"},
        ),
        RecordSpec(
            "survey.training.TrainingRecording",
            TrainingRecording,
            {
                "syllables": "syllables",
                "duration_s": "duration_s",
                "band_hz": "band_hz",
                "site": "site",
                "content": "content_hash",
                "start_time": "start_time",
                "windows": "windows",
                "n_dropped": "n_dropped",
                "window_keys": "window_keys",
            },
        ),
        RecordSpec(
            "survey.held_out.Known", TrainingSyllableIndex, {"keys": "keys", "rows": "rows"}
        ),
        RecordSpec(
            "audio.syllables.Syllables",
            Syllables,
            {
                "start_s": "start_s",
                "end_s": "end_s",
                "low_hz": "low_hz",
                "high_hz": "high_hz",
                "outlines": "outlines",
                "features": "features",
            },
        ),
        RecordSpec(
            "audio.analysis.Analysis",
            Analysis,
            {
                "syllables": "syllables",
                "duration_s": "duration_s",
                "band_hz": "band_hz",
                "channel": "channel",
                "damage": "damage",
                "notes": "warning_messages",
                "silent": "silent_windows",
            },
        ),
        RecordSpec(
            "audio.sound_types.SoundTypes",
            SoundTypes,
            {"mean": "mean", "scale": "scale", "projection": "projection", "centres": "centres"},
        ),
        RecordSpec("miml.chains.Chains", ChainEnsemble, {"chains": "chains", "edges": "edges"}),
        RecordSpec(
            "miml.chains.Chain", Chain, {"order": "order", "links": "links", "seed": "seed"}
        ),
        RecordSpec("miml.forest.Forests", Forests, {"nodes": "nodes", "starts": "tree_offsets"}),
        RecordSpec(
            "miml.embedding.Embedding",
            Embedding,
            {
                "knots": "knots",
                "slopes": "slopes",
                "centre": "centre",
                "axes": "axes",
                "scales": "scales",
            },
        ),
        RecordSpec(
            "miml.ridge.Ridge", KernelRidge, {"landmarks": "landmarks", "weights": "weights"}
        ),
        RecordSpec("boosting.budget.BoostedPool", BoostedPool, {"graph": "graph"}),
        RecordSpec("boosting.engine.Graph", Graph, {"nodes": "nodes"}),
        RecordSpec(
            "boosting.engine.Node",
            Node,
            {"stumps": "stumps", "controller": "controller", "group": "group", "silent": "silent"},
        ),
        RecordSpec(
            "boosting.stumps.Stumps",
            Stumps,
            {
                "columns": "columns",
                "thresholds": "thresholds",
                "votes": "votes",
                "offsets": "offsets",
                "bias": "bias",
            },
        ),
        RecordSpec(
            "boosting.controllers.ByMargin", ByMargin, {"edges": "edges", "targets": "targets"}
        ),
    )
