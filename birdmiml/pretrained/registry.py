"""Locating and loading a pretrained network. Models store only its name and digest."""

import hashlib
import os
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.files import get_cache_directory
from birdmiml.hashing import compute_fingerprint
from birdmiml.pretrained import download
from birdmiml.pretrained.birdnet import INPUT_S, SAMPLE_RATE_HZ, V2_4_DIGEST, build_birdnet
from birdmiml.pretrained.labels import load_labels
from birdmiml.pretrained.names import NameMatcher
from birdmiml.pretrained.network import Network
from birdmiml.progress import NULL_PROGRESS, Progress

BIRDNET = "birdnet"
_LOAD_LOCK = threading.Lock()


def locate_network(
    embedder: str | os.PathLike[str] | None, progress: Progress = NULL_PROGRESS
) -> Path | None:
    """Return the file that the value of `--embedder` refers to, or None without a value.

    `BIRDNET` is downloaded if it is absent or damaged. Any other value is a path.

    Raises:
        UserError: The download failed or has the wrong digest.
    """
    if not embedder or os.fspath(embedder).casefold() != BIRDNET:
        return Path(embedder) if embedder else None
    path = download.get_download_path()
    if not download.is_downloaded() or compute_network_digest(path) != V2_4_DIGEST:
        download.download_model("acoustic", progress)
        if (digest := compute_network_digest(path)) != V2_4_DIGEST:
            path.unlink()
            raise UserError(
                f"--embedder birdnet: the download has the SHA-256 digest {digest}, expected "
                f"{V2_4_DIGEST}, and was deleted. {download.FILE_REMEDY}"
            )
    return path


def get_network_name(path: Path, digest: str) -> str:
    """Return the name by which models and messages refer to the network at `path`."""
    return "BirdNET 2.4" if digest == V2_4_DIGEST else path.name


def load_network(path: Path) -> Network:
    """Load the network at `path`, once per process.

    Raises:
        UserError: LiteRT is not installed, or `path` is not a supported network.
    """
    with _LOAD_LOCK:
        return _load_network(path.absolute(), path.stat().st_mtime_ns)


def load_name_matcher(network_path: Path) -> NameMatcher | None:
    """Return a matcher for the label files beside `network_path`, or None if there are none."""
    return _load_name_matcher(network_path, network_path.parent.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load_name_matcher(network_path: Path, _modified_ns: int) -> NameMatcher | None:
    labels = load_labels(network_path, load_network(network_path).n_labels)
    return NameMatcher(labels) if labels else None


@lru_cache(maxsize=1)
def _load_network(path: Path, _modified_ns: int) -> Network:
    try:
        return build_birdnet(path.read_bytes(), compute_network_digest(path))
    except (ValueError, RuntimeError) as error:
        raise UserError(
            f"--embedder {path}: not a BirdNET audio network (a TFLite model with an input of "
            f"{INPUT_S} s at {SAMPLE_RATE_HZ} Hz). Pass `birdnet`, or a file such as "
            "BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite"
        ) from error


def compute_network_digest(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`."""
    status = path.stat()
    return _hash_file(path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _hash_file(path: Path, _size_bytes: int, _modified_ns: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def resolve_network_path(name: str, digest: str, path: Path | None) -> Path | None:
    """Locate and verify a model's network, and record its location for later runs.

    Args:
        name: The network's `get_network_name`, or "" if the model uses no network.
        digest: The network's expected `compute_network_digest`.
        path: The value of `--embedder`, or None to use the last recorded location.

    Returns:
        The network's absolute path, or None if the model uses no network.

    Raises:
        UserError: The network is missing, has another digest or is not used by the model.
    """
    if not name:
        if path:
            raise UserError(
                f"--embedder {path}: the model was trained without --embedder. "
                "Omit the option, or train a new model with it"
            )
        return None
    location_file = get_cache_directory() / "networks" / compute_fingerprint(digest)
    if path is None:
        with suppress(OSError):
            recorded_path = Path(os.fsdecode(location_file.read_bytes()))
            if compute_network_digest(recorded_path) == digest:
                return recorded_path
        is_birdnet = digest == V2_4_DIGEST
        if is_birdnet and download.is_downloaded():
            return resolve_network_path(name, digest, download.get_download_path())
        remedy = "--embedder birdnet, or " if is_birdnet else ""
        raise UserError(
            f"the model requires the network {name}. Pass {remedy}its path with --embedder"
        )
    if compute_network_digest(path) != digest:
        raise UserError(
            f"--embedder {path} is not the network that the model was trained with "
            f"(the SHA-256 digests differ). Pass the original {name}"
        )
    with suppress(OSError):
        location_file.parent.mkdir(parents=True, exist_ok=True)
        location_file.write_bytes(os.fsencode(path.absolute()))
    return path.absolute()
