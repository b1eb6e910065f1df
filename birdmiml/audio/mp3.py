"""MP3 frame counting. Without a correct Xing header, libsndfile stops at an estimated length."""

import io
import re
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

_MPEG1_KBPS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG2_KBPS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_LAYER3_SYNC = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_XING_HEADER = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.S)
_SEARCH_BYTES = 65_536
_MAX_TRAILING_BYTES = 4096  # ID3v1 and APE tags follow the frames that a Xing header counts.


class Mp3Stream(NamedTuple):
    """The offset of the first frame, the sample count, and a Xing frame that declares it."""

    offset: int
    n_samples: int
    xing_frame: bytes


def count_undeclared_bytes(path: Path) -> int:
    """Return the bytes beyond those in the Xing header, which is negative after truncation."""
    with path.open("rb") as file:
        offset = file.seek(_get_tag_size(file.read(10)))
        xing_match = _XING_HEADER.search(file.read(64))
    declared_bytes = int.from_bytes(xing_match[1], "big") if xing_match else 0
    size = path.stat().st_size
    if declared_bytes > size:
        return size - declared_bytes
    return max(size - offset - declared_bytes - (_MAX_TRAILING_BYTES if xing_match else 0), 0)


def measure_mp3_stream(path: Path, sample_rate_hz: int) -> Mp3Stream | None:
    """Count the Layer III frames of `path`. Return None if it has none."""
    stat = path.stat()
    return _scan_frames(path, sample_rate_hz, stat.st_size, stat.st_mtime_ns)


@lru_cache(maxsize=8)  # A long file is opened once for each chunk.
def _scan_frames(path: Path, rate_hz: int, size: int, _mtime_ns: int) -> Mp3Stream | None:
    is_mpeg1 = rate_hz >= 32_000
    frame_samples, bit_rates = (1152, _MPEG1_KBPS) if is_mpeg1 else (576, _MPEG2_KBPS)
    frame_sizes = [frame_samples * 125 * kbps // rate_hz for kbps in bit_rates]
    first_header, first_offset, n_frames, position = b"", 0, 0, 0

    def get_frame_size(header: bytes) -> int:
        if len(header) < 4 or not _LAYER3_SYNC.match(header) or not frame_sizes[header[2] >> 4]:
            return 0
        return frame_sizes[header[2] >> 4] + (header[2] >> 1 & 1)

    with path.open("rb") as file:
        is_synchronised = False
        while position < size:
            header = _read_at(file, position, 10)
            frame_size = get_frame_size(header)
            # Other data can resemble one header, but seldom two in sequence.
            is_synchronised = frame_size > 0 and (
                is_synchronised or get_frame_size(_read_at(file, position + frame_size, 4)) > 0
            )
            if is_synchronised:
                if not first_header and _XING_HEADER.search(_read_at(file, position, 64)):
                    position += frame_size
                    continue
                if not first_header:
                    first_header, first_offset = header, position
                position += frame_size
                n_frames += position <= size
            elif tag_size := _get_tag_size(header):
                position += tag_size
            else:
                sync_match = _LAYER3_SYNC.search(_read_at(file, position + 1, _SEARCH_BYTES))
                position += 1 + sync_match.start() if sync_match else _SEARCH_BYTES - 1
    if not n_frames:
        return None
    xing_frame = _build_xing_frame(first_header, is_mpeg1, n_frames).ljust(frame_sizes[9], b"\0")
    return Mp3Stream(first_offset, n_frames * frame_samples, xing_frame)


def _build_xing_frame(header: bytes, is_mpeg1: bool, n_frames: int) -> bytes:
    """Return the start of a frame like `header` with bit rate index 9, no CRC and no padding."""
    is_mono = header[3] >> 6 == 3
    side_information_bytes = (17 if is_mono else 32) if is_mpeg1 else (9 if is_mono else 17)
    xing_header = bytes([0xFF, header[1] | 1, 0x90 | header[2] & 0x0C, header[3]])
    return xing_header + bytes(side_information_bytes) + b"Xing\0\0\0\1" + n_frames.to_bytes(4)


def _read_at(file: BinaryIO, position: int, n_bytes: int) -> bytes:
    file.seek(position, io.SEEK_SET)
    return file.read(n_bytes)


def _get_tag_size(header: bytes) -> int:
    """Return the size of the ID3v2 tag that starts with the 10-byte `header`, or 0."""
    if not header.startswith(b"ID3"):
        return 0
    return 10 + sum(byte << 7 * i for i, byte in enumerate(reversed(header[6:10])))
