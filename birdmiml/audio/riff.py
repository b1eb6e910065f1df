"""WAV and AIFF chunk parsing, for the size errors and metadata that libsndfile ignores."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SAMPLE_CHUNKS = (b"data", b"SSND")
_TEXT_CHUNKS = (b"guan", b"bext", b"ds64")
_MAX_TEXT_BYTES = 65_536
_MAX_CHUNKS = 200
_PADDING_BYTES = 4096  # Editors append up to this much padding or tag data.


@dataclass(frozen=True)
class ChunkLayout:
    """The byte offset of the samples, their declared and actual sizes, and the text chunks."""

    offset: int
    declared_bytes: int
    present_bytes: int
    metadata: dict[bytes, bytes]


def read_chunk_layout(path: Path) -> ChunkLayout | None:
    """Parse the chunk headers without reading samples. Return None for other file formats."""
    with path.open("rb") as file:
        magic = file.read(12)[:4]
        if magic not in (b"RIFF", b"RF64", b"FORM"):
            return None
        file_size = file.seek(0, io.SEEK_END)
        metadata: dict[bytes, bytes] = {}
        layout, position = None, 12
        for _ in range(_MAX_CHUNKS):
            file.seek(position)
            header = file.read(8)
            if not _is_chunk_header(header):
                break
            chunk_id, start = header[:4], position + 8
            size = int.from_bytes(header[4:], "big" if magic == b"FORM" else "little")
            if chunk_id in _TEXT_CHUNKS:
                metadata[chunk_id] = metadata.get(chunk_id, b"") + file.read(
                    min(size, _MAX_TEXT_BYTES)
                )
            elif chunk_id in _SAMPLE_CHUNKS and layout is None:
                if b"ds64" in metadata:
                    size = int.from_bytes(metadata[b"ds64"][8:16], "little")
                if chunk_id == b"SSND":
                    skipped_bytes = 8 + int.from_bytes(file.read(4), "big")
                    start, size = start + skipped_bytes, max(size - skipped_bytes, 0)
                remaining_bytes = max(file_size - start, 0)
                file.seek(start + size if size < remaining_bytes else file_size)
                extends_to_end = size > remaining_bytes or _is_audio(
                    file.read(_PADDING_BYTES), size, remaining_bytes - size
                )
                layout = ChunkLayout(
                    start, size, remaining_bytes if extends_to_end else size, metadata
                )
            position = start + size + size % 2
            if position >= file_size:
                break
        return layout


def _is_chunk_header(header: bytes) -> bool:
    return len(header) >= 8 and header[:4].replace(b"_", b"a").rstrip().isalnum()


def _is_audio(tail: bytes, declared_bytes: int, tail_bytes: int) -> bool:
    """Return whether `tail`, which follows the declared samples, is audio and not metadata."""
    for header in (tail, tail[declared_bytes % 2 :]):  # Some writers omit the pad byte.
        sizes = int.from_bytes(header[4:8], "little"), int.from_bytes(header[4:8], "big")
        if header.startswith(b"ID3") or (_is_chunk_header(header) and min(sizes) <= tail_bytes):
            return False
    return declared_bytes == 0 or (tail_bytes > _PADDING_BYTES and any(tail))


class OffsetFile(io.FileIO):
    """A view of the bytes from `offset` onwards, preceded by a replacement `header`."""

    def __init__(self, path: Path, offset: int, header: bytes = b"") -> None:
        super().__init__(path)
        self._header, self._shift = header, offset - len(header)
        self._size = super().seek(0, io.SEEK_END) - self._shift
        self._position = 0

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = position + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any, /) -> int:
        view = memoryview(buffer)
        header = self._header[self._position : self._position + len(view)]
        view[: len(header)] = header
        n_bytes = len(header)
        if n_bytes < len(view):
            super().seek(self._position + n_bytes + self._shift)
            n_bytes += super().readinto(view[n_bytes:]) or 0
        self._position += n_bytes
        return n_bytes
