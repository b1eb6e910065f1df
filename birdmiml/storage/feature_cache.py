"""An on-disk cache of analyses, so that training again with changed lists decodes no audio."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from birdmiml.audio.analysis import Analysis
from birdmiml.files import get_cache_directory
from birdmiml.storage.record_file import load_record, save_record

MAX_CACHE_BYTES = 4 * 2**30
_MEMBER_NAME = "value"


@dataclass(frozen=True)
class FeatureCache:
    """A least-recently-used cache with one zip file per key. Read and write errors are ignored."""

    directory: Path = field(default_factory=lambda: get_cache_directory() / "features")

    def load_analysis(self, key: str) -> Analysis | None:
        """Return the analysis stored under `key`, or None if it is missing or unreadable."""
        entry_path = self._get_entry_path(key)
        with suppress(OSError):
            os.utime(entry_path)
        return load_record(entry_path, _MEMBER_NAME)

    def save_analysis(self, key: str, analysis: Analysis) -> None:
        """Store `analysis` under `key`, which comes from `keys.compute_chunk_key`."""
        with suppress(OSError):
            self.directory.mkdir(parents=True, exist_ok=True)
            save_record(self._get_entry_path(key), _MEMBER_NAME, analysis)

    def evict_entries(self) -> None:
        """Delete the least recently used entries until at most `MAX_CACHE_BYTES` remain."""
        with suppress(OSError):
            entries = [(path.stat(), path) for path in self.directory.iterdir()]
            total_bytes = 0
            for file_status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                total_bytes += file_status.st_size
                if total_bytes > MAX_CACHE_BYTES:
                    path.unlink()

    def _get_entry_path(self, key: str) -> Path:
        return self.directory / f"{key}.zip"
