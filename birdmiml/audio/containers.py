"""Random access to the audio track of phone and video formats, through the optional PyAV."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np

# FFmpeg also opens playlists, which can name other files and URLs, so list the demuxers explicitly.
_DEMUXERS = "mov,matroska,asf,avi,flv,ogg,mpeg,mpegts,aac,ac3,eac3,amr,caf,ape,tta,wv"
# The demuxers whose stream duration is declared in a header and not estimated from the bit rate.
_DECLARING_DEMUXERS = {"mov", "matroska"}
_DURATION_TAG = re.compile(r"(\d+):(\d+):(\d+(?:\.\d+)?)")
_PREROLL_S = 1.0  # A lossy frame depends on earlier ones.
_TAIL_S = 10.0
_TIMESTAMP_TOLERANCE_S = 0.01  # Matroska rounds timestamps to milliseconds.
_DURATION_TOLERANCE_S = 0.5


class ContainerDecoder:
    """The default audio track of a container. Frame 0 is the track's first sample.

    Attributes:
        n_frames: The number of frames up to the end of the last packet.
        declared_frames: The header's frame count if the file is truncated, otherwise `n_frames`.
        error_frame: The position of the first packet that could not be decoded, if any.

    Raises:
        ValueError: `path` has no audio track that can be decoded. The message is the reason.
    """

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._path, self._resources = path, resources
        self.error_frame: int | None = None
        try:
            self._open_container()
            first_frame = next(self._container.decode(self._stream))
            self.sample_rate_hz: int = first_frame.sample_rate
            self.n_channels: int = first_frame.layout.nb_channels
            self._layout = first_frame.layout.name
            self._origin_s = first_frame.time or 0.0
            self.n_frames, self.declared_frames = self._measure_length()
        except (av.FFmpegError, StopIteration) as error:
            raise ValueError("no readable audio header") from error
        self._blocks: Iterator[tuple[int, np.ndarray]] = iter(())
        self._pending_blocks: list[tuple[int, np.ndarray]] = []
        self._position = -1

    def read_frames(self, start_frame: int, n_frames: int) -> np.ndarray:
        """Return float32 (n_frames, channels), with silence where the track has a gap."""
        stop_frame = start_frame + n_frames
        if start_frame != self._position:
            self._blocks, self._pending_blocks = self._decode_blocks(start_frame), []
        samples = np.zeros((n_frames, self.n_channels), np.float32)
        for offset, block in chain(self._pending_blocks, self._blocks):
            first, stop = max(offset, start_frame), min(offset + len(block), stop_frame)
            if first < stop:
                samples[first - start_frame : stop - start_frame] = block[
                    first - offset : stop - offset
                ]
            if offset + len(block) >= stop_frame:
                self._pending_blocks = [(offset, block)]
                break
        self._position = stop_frame
        return samples

    def _open_container(self) -> None:
        self._resources.close()
        file = self._resources.enter_context(self._path.open("rb"))
        self._container = self._resources.enter_context(
            av.open(
                file,
                "r",
                container_options={"format_whitelist": _DEMUXERS},
            )
        )
        streams = [stream for stream in self._container.streams.audio if stream.codec_context]
        if not streams:
            raise ValueError("it has no audio track that can be decoded")
        self._stream = streams[0]

    def _demux_packets(self, start_s: float) -> Iterator[av.Packet]:
        """Yield the track's packets from at or before `start_s`, until one cannot be read."""
        assert self._stream.time_base
        self._open_container()  # A new decoder makes the samples independent of earlier reads.
        with suppress(av.FFmpegError):
            if start_s > 0:
                timestamp = int((self._origin_s + start_s) / self._stream.time_base)
                self._container.seek(timestamp, stream=self._stream)
        with suppress(av.FFmpegError):
            yield from self._container.demux(self._stream)

    def _measure_length(self) -> tuple[int, int]:
        """Return the frame counts up to the last packet and in the header."""
        container, stream = self._container, self._stream
        container_s = (container.duration or 0) / av.time_base
        declared_s = 0.0
        if _DECLARING_DEMUXERS.intersection(container.format.name.split(",")):
            if stream.duration and stream.time_base:
                declared_s = float(stream.duration * stream.time_base)
            elif tag_match := _DURATION_TAG.fullmatch(stream.metadata.get("DURATION", "")):
                hours, minutes, seconds = map(float, tag_match.groups())
                declared_s = 3600 * hours + 60 * minutes + seconds - self._origin_s
            elif len(container.streams) == 1:
                declared_s = container_s
        end_s = self._find_end_s(container_s - _TAIL_S) or self._find_end_s(0)
        if declared_s < end_s + _DURATION_TOLERANCE_S:
            declared_s = end_s
        return round(end_s * self.sample_rate_hz), round(declared_s * self.sample_rate_hz)

    def _find_end_s(self, start_s: float) -> float:
        ends_s = (
            float((packet.pts + (packet.duration or 0)) * packet.time_base) - self._origin_s
            for packet in self._demux_packets(start_s)
            if packet.pts is not None and not packet.is_corrupt
        )
        return max(max(ends_s, default=0.0), 0.0)

    def _decode_blocks(self, start_frame: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the first frame index and the samples of each block from before `start_frame`."""
        rate_hz, position = self.sample_rate_hz, None
        converter, input_format = None, None
        for packet in self._demux_packets(start_frame / rate_hz - _PREROLL_S):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                if self.error_frame is None and start_frame <= (position or 0) < self.n_frames:
                    self.error_frame = position or 0
                continue
            for frame in frames:
                assert isinstance(frame, av.AudioFrame)
                if frame.time is not None:
                    stamped = round((frame.time - self._origin_s) * rate_hz)
                    if (
                        position is None
                        or abs(stamped - position) > _TIMESTAMP_TOLERANCE_S * rate_hz
                    ):
                        position = stamped
                frame_format = frame.format.name, frame.layout.name, frame.sample_rate
                if converter is None or frame_format != input_format:
                    converter = av.AudioResampler("flt", self._layout, rate_hz)
                    input_format = frame_format
                for converted in converter.resample(frame):
                    block = converted.to_ndarray().reshape(-1, self.n_channels)
                    yield position or 0, block
                    position = (position or 0) + len(block)
