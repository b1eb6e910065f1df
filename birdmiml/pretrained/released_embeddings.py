"""The embeddings of `ModelConfig.embedding_version` 1, which models of that version require."""

from pathlib import Path

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.source import AudioSource
from birdmiml.audio.syllables import Syllables
from birdmiml.pretrained.birdnet import INPUT_S, SAMPLE_RATE_HZ
from birdmiml.pretrained.embeddings import normalise_peak, read_channels
from birdmiml.pretrained.network import Network


def compute_released_embeddings(
    network: Network, audio_path: Path, syllables: Syllables, channel: int | None
) -> np.ndarray:
    """Compute one embedding per syllable, with the parameters of `compute_embeddings`.

    Each is the mean of two network outputs: for the three seconds around the syllable, and for its
    own second tiled. With several channels, each value is the maximum over the non-silent ones.
    """
    import librosa  # Slow to import.

    embeddings = np.zeros((len(syllables), network.embedding_width), np.float32)
    centre_seconds = ((syllables.start_s + syllables.end_s) // 2).astype(int)
    with AudioSource(audio_path) as source:
        for window in np.unique(centre_seconds // WINDOW_S):
            first_s = max(int(window * WINDOW_S) - INPUT_S, 0)
            channels = [
                librosa.resample(waveform, orig_sr=source.sample_rate_hz, target_sr=SAMPLE_RATE_HZ)
                for waveform in read_channels(source, first_s, WINDOW_S + 2 * INPUT_S, channel)
                if waveform.any()
            ]
            for second in np.unique(centre_seconds[centre_seconds // WINDOW_S == window]):
                channel_embeddings = [
                    _embed_second(network, waveform, second - first_s) for waveform in channels
                ]
                if channel_embeddings:
                    embeddings[centre_seconds == second] = np.max(channel_embeddings, axis=0)
    return embeddings


def _embed_second(network: Network, waveform: np.ndarray, second: int) -> np.ndarray:
    def embed_segment(start_s: int, duration_s: int) -> np.ndarray:
        start = max(min(start_s * SAMPLE_RATE_HZ, len(waveform) - duration_s * SAMPLE_RATE_HZ), 0)
        segment = waveform[start : start + duration_s * SAMPLE_RATE_HZ]
        samples = normalise_peak(np.resize(segment, INPUT_S * SAMPLE_RATE_HZ))
        return network.embed_window(samples).mean(axis=0)

    return (embed_segment(second - 1, INPUT_S) + embed_segment(second, 1)) / 2
