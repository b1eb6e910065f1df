"""Front-end parameters, in seconds, hertz and decibels."""

from dataclasses import dataclass

WINDOW_S = 10.0


@dataclass(frozen=True)
class FrontEndConfig:
    """Parameters of syllable segmentation and feature extraction.

    Attributes:
        sample_rate_hz: Rate to which all audio is resampled.
        frame_s: FFT frame length; in samples, twice a power of four.
        hop_s: Step between consecutive frames.
        min_frequency_hz: Lower limit of segmentation, which excludes wind and traffic noise.
        noise_quantile: Quantile of a bin's power within a window that sets its noise floor.
        edge_db: Level above the noise floor at which a syllable's outline is drawn.
        min_strength_db_hz_s: Minimum of a syllable's level above `edge_db`, integrated over
            its area.
        masking_db: Pixels this far below a nearby peak are discarded as echo or leakage.
        gap_s: Maximum time gap between fragments that are joined.
        gap_hz: Maximum frequency gap between fragments that are joined.
        max_syllable_s: Longer continuous regions are split at their power minima.
        min_pulse_depth: Minimum RMS modulation of log amplitude at which a sustained pulse train
            is song and not background. None treats all sustained sound as background.
        context_s: Radius of the context that scales `min_strength_db_hz_s` for each syllable.
            None applies that minimum unscaled.
        min_harmonic_overlap: Minimum fraction of a syllable's duration that a harmonic spans.
            None accepts harmonics of any duration.
    """

    sample_rate_hz: int = 24_000
    frame_s: float = 512 / 24_000
    hop_s: float = 160 / 24_000
    min_frequency_hz: float = 250.0
    noise_quantile: float = 0.3
    edge_db: float = 5.0
    min_strength_db_hz_s: float = 6.0
    masking_db: float = 15.0
    gap_s: float = 0.007
    gap_hz: float = 200.0
    max_syllable_s: float = 1.5
    min_pulse_depth: float | None = 0.28
    context_s: float | None = 1.0
    min_harmonic_overlap: float | None = 0.15

    @property
    def nyquist_hz(self) -> float:
        return self.sample_rate_hz / 2

    @property
    def bin_hz(self) -> float:
        return 1 / self.frame_s

    @property
    def n_bins(self) -> int:
        return self.count_bins(self.nyquist_hz)

    def count_frames(self, duration_s: float) -> int:
        return round(duration_s / self.hop_s)

    def count_bins(self, frequency_hz: float) -> int:
        return round(frequency_hz / self.bin_hz)
