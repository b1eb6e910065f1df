"""Random access to an audio file's samples, including truncated and unfinalised files."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import soundfile

from birdmiml.audio.mp3 import count_undeclared_bytes, measure_mp3_stream
from birdmiml.audio.riff import OffsetFile, read_chunk_layout
from birdmiml.audio.truncation import UNKNOWN_FRAME_COUNT, count_decodable_frames

if TYPE_CHECKING:
    from birdmiml.audio.containers import ContainerDecoder

_UNCOMPRESSED_SUBTYPES = ("PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_VALID_SAMPLE_RATES_HZ = range(1_000, 2_000_001)
_MP3_PREROLL_FRAMES = 16 * 1152  # The bit reservoir makes a frame depend on earlier ones.
_FLAC_TAIL_FRAMES = 8193  # A seek into the last block makes libFLAC decode the entire file.
_MP3_EDGE_FRAMES = 4 * 1152  # The encoder's delay and padding, which decoders trim.
_MP3_LENGTH_TOLERANCE = 0.01  # Without a Xing header, the length is an estimate.
_LIBSNDFILE_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".aif", ".aiff", ".rf64", ".w64")
_RECOVERED_MESSAGE = "the header's length was never written; the audio was recovered"


class UnreadableAudioError(Exception):
    """No audio can be decoded from a file. The message is the reason, without the file name."""


class _SequentialSoundFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Prevent soundfile from seeking after each read, which is slow and corrupts MP3."""
        return False


class AudioSource:
    """An open audio file, usable as a context manager.

    Attributes:
        damage: A description of the file's corruption, or "". Reading may set it.
        n_frames: The number of frames present, which may differ from the header's count.
        metadata: A WAV file's text chunks, by chunk id.

    Raises:
        UnreadableAudioError: `path` cannot be opened, has no valid header or has no samples.
    """

    sample_rate_hz: int
    n_channels: int
    n_frames: int
    comment: str
    _file: _SequentialSoundFile
    _dtype: str
    _container: "ContainerDecoder | None" = None  # Replaces `_file` if libsndfile cannot decode.
    _data_offset = 0
    _replacement_header = b""
    _position: int | None  # None after a decoder has failed.

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.damage = ""
        self._resources = ExitStack()
        try:
            self._read_header()
        except (OSError, soundfile.SoundFileError, UnreadableAudioError) as error:
            self.close()
            raise UnreadableAudioError(_describe_error(error)) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def duration_s(self) -> float:
        return self.n_frames / self.sample_rate_hz

    def read_frames(self, start_frame: int, n_frames: int) -> np.ndarray:
        """Return float32 (frames, channels), truncated at the end of file or a decoding error."""
        n_frames = max(min(n_frames, self.n_frames - start_frame), 0)
        if self._container:
            samples = self._container.read_frames(start_frame, n_frames)
            if self._container.error_frame is not None:
                self._record_decoding_error(self._container.error_frame)
            return samples
        samples = self._decode_frames(start_frame, n_frames)
        stop = start_frame + len(samples)
        tolerance = _MP3_LENGTH_TOLERANCE if self._format == "MP3" else 0
        if len(samples) < n_frames and stop < self.n_frames * (1 - tolerance):
            self._record_decoding_error(stop)
        if samples.dtype == np.int16:
            samples = samples.astype(np.float32)
            samples *= np.float32(2**-15)
        return samples

    def _record_decoding_error(self, frame: int) -> None:
        self.damage = self.damage or f"cannot be decoded at {frame / self.sample_rate_hz:.1f} s"

    def _decode_frames(self, start_frame: int, n_frames: int) -> np.ndarray:
        samples = np.empty((n_frames, self.n_channels), self._dtype)
        if n_frames == 0 or not self._seek_frame(start_frame):
            return samples[:0]
        try:
            n_read = self._file.buffer_read_into(samples, self._dtype)
            self._position = start_frame + n_read
        except soundfile.SoundFileError:
            n_read = max(self._file.tell() - start_frame, 0)
            self._position = None
        return samples[:n_read]

    def _seek_frame(self, frame: int) -> bool:
        if frame == self._position:
            return True
        try:
            # A failed decoder cannot recover, and a used Vorbis decoder seeks inexactly.
            if self._position is None or self._format == "OGG":
                self._open_decoder()
            preroll_frames = min(frame, self._count_preroll_frames(frame))
            # Only the MP3 decoder remains usable after a failed seek.
            self._position = -1 if self._format == "MP3" else None
            if frame > 0 or self._file.tell() > 0:
                self._file.seek(frame - preroll_frames)
            return len(self._file.read(preroll_frames, "int16")) == preroll_frames
        except (OSError, soundfile.SoundFileError):
            return False

    def _count_preroll_frames(self, frame: int) -> int:
        if self._format == "FLAC":
            return max(frame + _FLAC_TAIL_FRAMES - self.n_frames, 0)
        return _MP3_PREROLL_FRAMES if self._format == "MP3" else 0

    def _open_decoder(self) -> None:
        self.close()
        if self._raw_format:
            raw_file = self._resources.enter_context(OffsetFile(self.path, self._data_offset))
            self._file = _SequentialSoundFile(raw_file, format="RAW", **self._raw_format)
        elif self._replacement_header:
            view = OffsetFile(self.path, self._data_offset, self._replacement_header)
            self._file = _SequentialSoundFile(self._resources.enter_context(view))
        else:
            self._file = _SequentialSoundFile(
                str(self.path) if os.name == "nt" else os.fsencode(self.path)
            )
        self._resources.enter_context(self._file)
        self._position = 0

    def _read_header(self) -> None:
        layout = read_chunk_layout(self.path)
        if layout is None and self.path.stat().st_size == 0:
            raise UnreadableAudioError("the file is empty (0 bytes)")
        self.metadata = layout.metadata if layout else {}
        self._raw_format: dict[str, int | str] = {}
        try:
            self._open_decoder()
        except soundfile.SoundFileError:
            self._open_container()
            return
        file = self._file
        self.sample_rate_hz, self.n_channels = file.samplerate, file.channels
        self.n_frames, self.comment = file.frames, file.comment
        self._format = file.format
        # Converting 16-bit samples in numpy is nearly three times as fast as in libsndfile.
        self._dtype = "int16" if file.subtype == "PCM_16" else "float32"
        if self.sample_rate_hz not in _VALID_SAMPLE_RATES_HZ:
            raise UnreadableAudioError(
                f"the header gives an impossible rate, {self.sample_rate_hz} Hz"
            )

        if layout and layout.present_bytes < layout.declared_bytes:
            self._record_truncation(
                self.n_frames * layout.declared_bytes / max(layout.present_bytes, 1)
            )
        elif layout and layout.present_bytes > layout.declared_bytes:
            if file.subtype in _UNCOMPRESSED_SUBTYPES:
                self._reopen_as_raw(layout.offset)
        elif self._format == "FLAC":
            self._find_last_frame()
        elif self._format == "MP3":
            self._correct_mp3_length()
        elif self._format == "OGG" and "lacks an end-of-stream" in file.extra_info:
            self.damage = f"cut short at {self.duration_s:.1f} s"
        if self.n_frames == 0:
            raise UnreadableAudioError("a header with no audio after it")

    def _open_container(self) -> None:
        has_native_suffix = self.path.suffix.lower() in _LIBSNDFILE_SUFFIXES
        try:
            from birdmiml.audio.containers import ContainerDecoder

            container = self._container = ContainerDecoder(self.path, self._resources)
        except ImportError:
            raise UnreadableAudioError(
                "no readable audio header"
                if has_native_suffix
                else "phone and video formats require the video extra. Run pip install "
                '".[video]" in the birdmiml directory, or convert it to WAV or FLAC'
            ) from None
        except ValueError as error:
            remedy = "" if has_native_suffix else "; if it plays, convert it to WAV or FLAC"
            raise UnreadableAudioError(f"{error}{remedy}") from error
        self.sample_rate_hz, self.n_channels = container.sample_rate_hz, container.n_channels
        self.n_frames, self.comment = container.n_frames, ""
        if self.n_frames == 0:
            raise UnreadableAudioError("a header with no audio after it")
        if container.declared_frames > self.n_frames:
            self._record_truncation(container.declared_frames)

    def _correct_mp3_length(self) -> None:
        undeclared_bytes = count_undeclared_bytes(self.path)
        if undeclared_bytes < 0:
            self._find_last_frame()
        elif (
            undeclared_bytes
            and self._file.subtype == "MPEG_LAYER_III"
            and (stream := measure_mp3_stream(self.path, self.sample_rate_hz))
            and abs(stream.n_samples - self.n_frames) > _MP3_EDGE_FRAMES
        ):
            self._data_offset, self._replacement_header = stream.offset, stream.xing_frame
            self._open_decoder()
            self.n_frames = self._file.frames

    def _reopen_as_raw(self, offset: int) -> None:
        file = self._file
        default_endian = "BIG" if file.format == "AIFF" else "LITTLE"
        self._data_offset = offset
        self._raw_format = {
            "samplerate": file.samplerate,
            "channels": file.channels,
            "subtype": file.subtype,
            "endian": default_endian if file.endian == "FILE" else file.endian,
        }
        self._open_decoder()
        self.n_frames = self._file.frames
        self.damage = _RECOVERED_MESSAGE

    def _find_last_frame(self) -> None:
        declared_frames = self.n_frames
        self.n_frames = count_decodable_frames(
            self.path, declared_frames, lambda frame: len(self._decode_frames(frame, 1)) == 0
        )
        if declared_frames >= UNKNOWN_FRAME_COUNT:
            self.damage = _RECOVERED_MESSAGE
        elif self.n_frames < declared_frames:
            self._record_truncation(declared_frames)

    def _record_truncation(self, declared_frames: float) -> None:
        declared_s = declared_frames / self.sample_rate_hz
        self.damage = f"cut short: {self.duration_s:.1f} s of {declared_s:.1f} s"


def _describe_error(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"cannot be opened: {error.strerror}"
    if isinstance(error, soundfile.SoundFileError):
        return "no readable audio header"
    return str(error)
