"""Digests of files and values. Models and results store them, so the algorithms are fixed."""

import hashlib
import os
from pathlib import Path

_DIGEST_LENGTH = 32
_SAMPLE_BYTES = 4096
_LARGE_FILE_BYTES = 16 * 2**20


def compute_content_hash(path: Path) -> str:
    """Hash the size of the file at `path` and evenly spaced samples of its bytes.

    Returns:
        32 hexadecimal digits, or an empty string if the file cannot be read.
    """
    try:
        with path.open("rb", buffering=0) as stream:
            size_bytes = stream.seek(0, os.SEEK_END)
            digest = hashlib.sha256(str(size_bytes).encode())
            # In a large file each sample costs one seek of a hard disk.
            n_steps = 16 if size_bytes < _LARGE_FILE_BYTES else 4
            for step in range(n_steps + 1):
                stream.seek(max(0, size_bytes - _SAMPLE_BYTES) * step // n_steps)
                digest.update(stream.read(_SAMPLE_BYTES))
    except OSError:
        return ""
    return digest.hexdigest()[:_DIGEST_LENGTH]


def compute_fingerprint(*values: object) -> str:
    """Hash the `repr` of `values` to 32 hexadecimal digits.

    The `repr` of a record contains its Python names, so a stored key that depends on a record
    belongs in `storage.keys`.
    """
    return hashlib.sha256(repr(values).encode()).hexdigest()[:_DIGEST_LENGTH]
