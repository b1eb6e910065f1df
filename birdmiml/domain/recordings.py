"""Audio file metadata, recording statuses and audio file suffixes."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from birdmiml.text import normalise_key

OK, DAMAGED, FAILED = "ok", "damaged", "failed"

_PCM_SUFFIXES = ".wav .wave .bwf .rf64 .w64 .caf .aif .aiff .aifc .au .snd"
_COMPRESSED_SUFFIXES = (
    ".flac .mp3 .mp2 .mpga .ogg .oga .opus .spx .m4a .m4b .m4r .aac .alac .ac3 .wma .amr .awb .3ga "
    ".ape .tta .wv .mka .weba"
)
_VIDEO_SUFFIXES = (
    ".mp4 .m4v .mov .3gp .3gpp .3g2 .webm .mkv .avi .wmv .mts .m2ts .mpg .mpeg .ogv .flv"
)
_PROPRIETARY_SUFFIXES = ".wac .w4v .sud .dss .ds2 .dvf .msv"
# A file that cannot be decoded gets status FAILED. Ignoring it would be indistinguishable from a
# site with no birds.
AUDIO_SUFFIXES = tuple(
    f"{_PCM_SUFFIXES} {_COMPRESSED_SUFFIXES} {_VIDEO_SUFFIXES} {_PROPRIETARY_SUFFIXES}".split()
)


@dataclass(frozen=True)
class Recording:
    """Metadata of one audio file.

    Attributes:
        file: The identifier: the path relative to the audio directory, with `/` separators.
        start_time: Timezone-aware only if the file or the deployments table gives a time zone.
        path: None for a recording that exists only in a model's training set.
        status: OK, DAMAGED or FAILED; `reason` gives the cause of the last two.
        continuous: False for a triggered recording, whose offsets are not clock time.
        zone_is_local: Whether the deployments table gives the site's time zone.
        is_deployed: Whether a row of the deployments table matches the recording.
        latitude, longitude: WGS 84 degrees, from the deployments table or else from the file.
        zone: The site's time zone in the deployments table, as `Europe/Paris` or `UTC-07:00`.
        needs_clock_zone: Whether an editor removed the UTC offset from `start_time`.
    """

    file: str
    duration_s: float = 0.0
    start_time: datetime | None = None
    site: str = ""
    path: Path | None = None
    size_bytes: int = 0
    mtime_ns: int = 0
    sample_rate_hz: int = 0
    n_channels: int = 0
    status: str = OK
    reason: str = ""
    recorder: str = ""
    continuous: bool = True
    zone_is_local: bool = False
    is_deployed: bool = False
    latitude: float | None = None
    longitude: float | None = None
    zone: str = ""
    needs_clock_zone: bool = False

    @property
    def start_time_iso(self) -> str:
        """The start time in ISO 8601 format, or an empty string."""
        return self.start_time.isoformat() if self.start_time else ""

    @property
    def location_keys(self) -> set[str]:
        """The normalised site, recorder and directory names that a table can refer to."""
        directories = normalise_key(self.file).split("/")[:-1]
        prefixes = ["/".join(directories[:depth]) for depth in range(2, len(directories) + 1)]
        keys = {normalise_key(self.site), normalise_key(self.recorder), *directories, *prefixes}
        return keys - {""}
