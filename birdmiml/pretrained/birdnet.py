"""BirdNET's TFLite networks, as implementations of `Network`."""

import numpy as np

from birdmiml.pretrained.network import Network
from birdmiml.pretrained.tflite import Graph

SAMPLE_RATE_HZ = 48_000
INPUT_S = 3
# The SHA-256 digest of BirdNET 2.4 in FP32, the file that the tensor indices below refer to.
V2_4_DIGEST = "55f3e4055b1a13bfa9a2452731d0d34f6a02d6b775a334362665892794165e4c"

_INPUT_SHAPE = (1, INPUT_S * SAMPLE_RATE_HZ)
_BATCH_ROWS = 32
_SPECTROGRAM_TENSOR, _FEATURE_MAP_TENSOR = 263, 544
_N_FRAMES = 511
# For each spectrogram: its hop in samples, and the tensors of its taper, mel matrix and exponent.
_SPECTROGRAMS = ((278, 129, 166, 165), (280, 126, 168, 167))


class BirdNet:
    """Any network with BirdNET's input, whose embedding is the tensor before its output."""

    sample_rate_hz = SAMPLE_RATE_HZ
    window_s = float(INPUT_S)
    step_times_s = np.array([INPUT_S / 2])

    def __init__(self, graph: Graph) -> None:
        if (shape := graph.get_shape(graph.input_index)) != _INPUT_SHAPE:
            raise ValueError(f"the input shape must be {_INPUT_SHAPE}, got {shape}")
        embedding_index = graph.output_index - 1
        # Unpacking raises ValueError unless both tensors are batches of vectors.
        _, self.embedding_width = graph.get_shape(embedding_index)
        _, self.n_labels = graph.get_shape(graph.output_index)
        self._run_head = graph.extract_function(
            embedding_index, graph.output_index, (_BATCH_ROWS, self.embedding_width)
        )
        self._build_encoder(graph)

    def _build_encoder(self, graph: Graph) -> None:
        self._run_encoder = graph.extract_function(
            graph.input_index, graph.output_index - 1, _INPUT_SHAPE
        )

    def embed_window(self, samples: np.ndarray) -> np.ndarray:
        return self._run_encoder(samples[None])

    def compute_logits(self, embeddings: np.ndarray) -> np.ndarray:
        logits = np.empty((len(embeddings), self.n_labels), np.float32)
        batch = np.zeros((_BATCH_ROWS, self.embedding_width), np.float32)
        for start in range(0, len(embeddings), _BATCH_ROWS):
            n_rows = min(_BATCH_ROWS, len(embeddings) - start)
            batch[:n_rows] = embeddings[start : start + n_rows]
            logits[start : start + n_rows] = self._run_head(batch)[:n_rows]
        return logits


class BirdNetV2_4(BirdNet):
    """BirdNET 2.4 with the same outputs, in a third of the time and with a time axis.

    The network spends most of its time on two mel spectrograms. They use only the real part of
    the STFT, so each is a linear filter bank, which matrix products compute faster. Its embedding
    is the mean of six time steps, which are returned separately.
    """

    step_times_s = (np.arange(6) + 1.5) * INPUT_S / 8

    def _build_encoder(self, graph: Graph) -> None:
        # Imported here, so that commands which load no network do not import numba.
        from birdmiml.pretrained.filter_banks import SymmetricFilterBank

        self._filter_banks = []
        for hop, taper_index, mel_index, exponent_index in _SPECTROGRAMS:
            taper, mel_matrix = graph.get_constant(taper_index), graph.get_constant(mel_index)
            filters = (np.fft.fft(mel_matrix[::-1], len(taper)).real * taper).T
            exponent = float(graph.get_constant(exponent_index))
            self._filter_banks.append((SymmetricFilterBank.from_filters(filters, hop), exponent))
        self._spectrogram_shape = (1, len(mel_matrix), _N_FRAMES, len(_SPECTROGRAMS))
        self._run_encoder = graph.extract_function(
            _SPECTROGRAM_TENSOR, _FEATURE_MAP_TENSOR, self._spectrogram_shape
        )

    def embed_window(self, samples: np.ndarray) -> np.ndarray:
        samples = samples - samples.min()
        samples = samples * np.float32(2 / (samples.max() + 1e-6)) - 1
        spectrograms = np.empty(self._spectrogram_shape, np.float32)
        for channel, (filter_bank, exponent) in enumerate(self._filter_banks):
            bands = filter_bank.filter_frames(samples)
            spectrograms[0, :, :, channel] = (np.square(bands) ** exponent).T
        return self._run_encoder(spectrograms)[0, 0]


def build_birdnet(model_bytes: bytes, digest: str) -> Network:
    """Build the network in `model_bytes`. Raises ValueError if it is not a BirdNET network."""
    return (BirdNetV2_4 if digest == V2_4_DIGEST else BirdNet)(Graph(model_bytes))
