"""The digests of exported files, which distinguish them from files that a user has edited."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from birdmiml.files import write_atomically

EXPORTS_DIRECTORY = "exports"
MANIFEST_FILE = ".written"
_DIGEST_LENGTH = 32


class ExportManifest:
    """Writes the files of one export directory, and never overwrites or deletes an edited file.

    Attributes:
        written_digests: the digest of each file that this export has written.
        skipped_paths: the files that it did not overwrite because they had been edited.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.written_digests: dict[Path, str] = {}
        self.skipped_paths: list[Path] = []
        self._path = directory / MANIFEST_FILE
        manifest_text = self._path.read_text(encoding="utf-8") if self._path.is_file() else ""
        self._known_digests = set(manifest_text.split())

    def is_unmodified(self, path: Path) -> bool:
        """Return whether the file at `path` has the name and content that an export gave it."""
        return self._compute_digest(path, path) in self._known_digests

    def has_content(self, name: str, content: bytes) -> bool:
        """Return whether an export wrote exactly `content` to the relative path `name`."""
        digest = hashlib.sha256(name.encode(errors="replace") + content)
        return digest.hexdigest()[:_DIGEST_LENGTH] in self._known_digests

    @contextmanager
    def open_output(self, name: str) -> Iterator[Path]:
        """Yield a temporary path, and on success rename it to `name` unless that file is edited."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = self.directory / f"{MANIFEST_FILE}.partial"
        try:
            yield temporary_path
            digest = self._compute_digest(path, temporary_path)
            self._known_digests.add(digest)
            if path.exists() and not self.is_unmodified(path):
                self.skipped_paths.append(path)
                return
            # Record the digest before the rename: after a crash the file must not appear edited.
            with self._path.open("a", encoding="utf-8") as stream:
                stream.write(f"{digest}\n")
            temporary_path.replace(path)
            self.written_digests[path] = digest
        finally:
            temporary_path.unlink(missing_ok=True)

    def delete_stale_files(self) -> None:
        """Delete the unmodified files of earlier exports that this export did not write."""
        for path in self.directory.rglob("*"):
            if path not in self.written_digests and path.is_file() and self.is_unmodified(path):
                path.unlink()
        manifest_text = "".join(f"{digest}\n" for digest in self.written_digests.values())
        with write_atomically(self._path) as temporary_path:
            temporary_path.write_text(manifest_text, encoding="utf-8")

    def _compute_digest(self, output_path: Path, content_path: Path) -> str:
        """Hash the relative name of `output_path` and the bytes of `content_path`."""
        relative_name = output_path.relative_to(self.directory).as_posix()
        digest = hashlib.sha256(relative_name.encode(errors="replace"))
        with content_path.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: digest).hexdigest()[:_DIGEST_LENGTH]


def find_export_directory(path: Path) -> Path | None:
    """Return the nearest ancestor of `path` that contains a manifest, or None."""
    return next((parent for parent in path.parents if (parent / MANIFEST_FILE).is_file()), None)
