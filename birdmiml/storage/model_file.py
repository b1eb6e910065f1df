"""The model file: a zip archive of JSON and .npy members, which are loaded on first use."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.model_summary import ModelSummary
from birdmiml.domain.training_set import TrainingSet
from birdmiml.errors import UserError
from birdmiml.files import get_cache_directory, write_atomically
from birdmiml.hashing import compute_fingerprint
from birdmiml.model.config import ModelConfig
from birdmiml.model.syllable_index import TrainingSyllableIndex
from birdmiml.storage.codec import decode_record, encode_record
from birdmiml.storage.model_header import (
    decode_config,
    decode_summary,
    encode_config,
    encode_summary,
)

if TYPE_CHECKING:
    from birdmiml.model.classifier import SpeciesClassifier

FORMAT_VERSION = 3
MODEL_SUFFIX = ".birdmiml"
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_JSON_BYTES = 256 * 2**20

_HEADER_MEMBER = "model.json"
_CLASSIFIER_MEMBER = "labeller"
_SYLLABLE_INDEX_MEMBER = "known"
_HELD_OUT_MEMBER = "held_out"
_TRAINING_SET_MEMBER = "training"
_FUSION_MEMBER = "fusion"


@dataclass(frozen=True)
class Model:
    """A handle to a model file. Reading a member raises UserError if the file has been replaced.

    Attributes:
        training_key: the `keys.compute_training_key` of a model that `annotate` trained, by which
            it skips training again; otherwise empty.
        id: a digest of the file's content.
        format_version: if below `FORMAT_VERSION`, the fitted members come from `upgrade_path`,
            which `training.migration.upgrade_model` must have written.
    """

    path: Path
    config: ModelConfig
    species: tuple[str, ...]
    training_key: str
    id: str
    format_version: int = FORMAT_VERSION

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the handle, so that each worker process loads the members once."""
        arguments = self.path.absolute(), self.config, self.species, self.training_key, self.id
        return _get_shared_model, (*arguments, self.format_version)

    @property
    def prediction_id(self) -> str:
        """`id`, or a different value if the predictions are those of an upgraded copy."""
        if self.format_version == FORMAT_VERSION:
            return self.id
        return compute_fingerprint(self.id, FORMAT_VERSION)

    @property
    def upgrade_path(self) -> Path:
        """The cache file for this model's copy in the current format."""
        return get_cache_directory() / "models" / f"{self.prediction_id}{MODEL_SUFFIX}"

    @cached_property
    def summary(self) -> ModelSummary:
        with self._open_unchanged_archive() as archive:
            return decode_summary(json.loads(archive.read(_HEADER_MEMBER))["summary"])

    @cached_property
    def classifier(self) -> "SpeciesClassifier":
        return self._fitted_model._load_member(_CLASSIFIER_MEMBER)

    @cached_property
    def syllable_index(self) -> TrainingSyllableIndex:
        return self._load_member(_SYLLABLE_INDEX_MEMBER)

    @cached_property
    def held_out_scores(self) -> np.ndarray:
        """Shape (training syllables, species): the scores with the syllable's own list held out."""
        return self._fitted_model._load_member(_HELD_OUT_MEMBER)

    @cached_property
    def fusion(self) -> Any:
        """The record that combines the classifier with a pretrained network, or None."""
        with self._fitted_model._open_unchanged_archive() as archive:
            has_member = f"{_FUSION_MEMBER}.json" in archive.namelist()
        return self._fitted_model._load_member(_FUSION_MEMBER) if has_member else None

    def load_training_set(self) -> TrainingSet:
        """Read the syllables, lists and annotations that the model was trained on."""
        metadata, syllables, syllable_counts = self._load_member(_TRAINING_SET_MEMBER)
        recordings = {
            file: replace(recording, syllables=syllables[end_row - syllable_count : end_row])
            for (file, recording), syllable_count, end_row in zip(
                metadata.recordings.items(),
                syllable_counts,
                np.cumsum(syllable_counts),
                strict=True,
            )
        }
        return replace(metadata, recordings=recordings)

    def predict_scores(self, syllables: Syllables) -> np.ndarray:
        """Return scores of shape (syllables, species); held-out ones for training syllables."""
        return self.score_syllables(syllables)[0]

    def score_syllables(
        self, syllables: Syllables, site: str = ""
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the result of `predict_scores`, and each syllable's familiarity in [0, 1]."""
        training_rows = self.syllable_index.find_rows(syllables)
        training_mask = training_rows >= 0
        if len(training_rows) and training_mask.all():
            return self.held_out_scores[training_rows], np.ones(len(syllables), np.float32)
        scores, familiarity = self.classifier.score_syllables(syllables, site)
        if training_mask.any():
            scores[training_mask] = self.held_out_scores[training_rows[training_mask]]
            familiarity[training_mask] = 1
        return scores, familiarity

    @cached_property
    def _fitted_model(self) -> "Model":
        is_current = self.format_version == FORMAT_VERSION
        return self if is_current else load_model(self.upgrade_path, verify=False)

    def _load_member(self, name: str) -> Any:
        with self._open_unchanged_archive() as archive:
            return decode_record(archive, name)

    @contextmanager
    def _open_unchanged_archive(self) -> Iterator[ZipFile]:
        with _open_archive(self.path) as archive:
            if _compute_model_id(archive, self.config) != self.id:
                raise UserError(
                    f"the model {self.path} was replaced while in use; run the command again"
                )
            yield archive


@lru_cache(maxsize=1)
def _get_shared_model(*arguments: Any) -> Model:
    return Model(*arguments)


def load_model(path: Path, *, verify: bool = True) -> Model:
    """Open the model file at `path` and read its header.

    Args:
        verify: whether to check the CRC of every member, which reads the entire file.

    Raises:
        UserError: if the file is missing, damaged, over a size limit or in a newer format.
    """
    with _open_archive(path) as archive:
        _check_unpacked_size(archive, path)
        header = json.loads(archive.read(_HEADER_MEMBER))
        if header["format"] > FORMAT_VERSION:
            raise UserError(
                f"the model {path} has the newer format {header['format']}, and this release reads "
                f"up to {FORMAT_VERSION}; upgrade birdmiml"
            )
        config = decode_config(header["recipe"])
        if _compute_model_id(archive, config) != header["id"] or (verify and archive.testzip()):
            raise ValueError("checksum mismatch")
        species = tuple(header["species"])
        return Model(path, config, species, header["inputs"], header["id"], header["format"])


def save_model(
    path: Path,
    classifier: "SpeciesClassifier",
    training_set: TrainingSet,
    held_out_scores: Mapping[str, np.ndarray],
    *,
    config: ModelConfig,
    summary: ModelSummary,
    training_key: str = "",
    fusion: object | None = None,
) -> Model:
    """Atomically write a model file. An existing file is first copied to `get_backup_path(path)`.

    Args:
        held_out_scores: for each file of `training_set`, an array of shape (syllables, species).
        fusion: the record to store as `Model.fusion`.

    Returns:
        A handle to the new file.

    Raises:
        UserError: if the model exceeds a size limit. An existing file is then unchanged.
    """
    recordings = training_set.recordings
    syllables_by_recording = [recording.syllables for recording in recordings.values()]
    syllables = Syllables.concatenate(syllables_by_recording)
    # The syllables of all recordings are stored as one table, which keeps the member count small.
    without_syllables = {
        file: replace(recording, syllables=None)  # type: ignore[arg-type]
        for file, recording in recordings.items()
    }
    members = {
        _CLASSIFIER_MEMBER: classifier,
        _SYLLABLE_INDEX_MEMBER: TrainingSyllableIndex.from_syllables(syllables),
        _HELD_OUT_MEMBER: np.concatenate([held_out_scores[file] for file in recordings]),
        _TRAINING_SET_MEMBER: (
            replace(training_set, recordings=without_syllables),
            syllables,
            tuple(map(len, syllables_by_recording)),
        ),
    }
    if fusion is not None:
        members[_FUSION_MEMBER] = fusion
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        with temporary_path.open("wb") as stream:
            with ZipFile(stream, "w") as archive:
                for name, record in members.items():
                    encode_record(archive, name, record)
                header = {
                    "format": FORMAT_VERSION,
                    "id": _compute_model_id(archive, config),
                    "recipe": encode_config(config),
                    "species": list(classifier.species),
                    "summary": encode_summary(summary),
                    "inputs": training_key,
                }
                archive.writestr(ZipInfo(_HEADER_MEMBER), json.dumps(header, indent=1))
                _check_unpacked_size(archive, path)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            with write_atomically(get_backup_path(path)) as temporary_backup_path:
                shutil.copyfile(path, temporary_backup_path)
    return load_model(path, verify=False)


def get_backup_path(path: Path) -> Path:
    """Return the path to which `save_model` copies the model that it replaces at `path`."""
    return path.with_name(f"{path.stem}.previous{path.suffix}")


def _compute_model_id(archive: ZipFile, config: ModelConfig) -> str:
    checksums = [
        (member.filename, member.file_size, member.CRC)
        for member in archive.infolist()
        if member.filename != _HEADER_MEMBER
    ]
    return compute_fingerprint(sorted(checksums), config.embedder_digest)


def _check_unpacked_size(archive: ZipFile, path: Path) -> None:
    for suffix, max_bytes in (("", MAX_UNPACKED_BYTES), (".json", MAX_JSON_BYTES)):
        members = [member for member in archive.infolist() if member.filename.endswith(suffix)]
        size_bytes = sum(member.file_size for member in members)
        if size_bytes > max_bytes:
            raise UserError(
                f"the model {path} unpacks to {size_bytes / 2**20:,.0f} MB{suffix and ' of JSON'}, "
                f"over the limit of {max_bytes / 2**20:,.0f} MB; train on fewer recordings"
            )


@contextmanager
def _open_archive(path: Path) -> Iterator[ZipFile]:
    """Yield the archive at `path`, and convert any error in the block to a UserError."""
    if not path.is_file():
        raise UserError(f"there is no model file {path}; check the path, or run `birdmiml train`")
    with path.open("rb") as stream:
        try:
            with ZipFile(stream) as archive:
                yield archive
        except UserError:
            raise
        except Exception as error:  # Corruption raises almost any error of zipfile, json or numpy.
            backup_path = get_backup_path(path)
            remedy = f"use {backup_path}" if backup_path.exists() else "restore a copy"
            raise UserError(
                f"{path} is damaged or is not a birdmiml model ({error}); {remedy} or train again"
            ) from error
