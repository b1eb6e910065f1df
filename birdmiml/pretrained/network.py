"""The interface of a pretrained network. Each architecture implements it in one module."""

from typing import Protocol

import numpy as np


class Network(Protocol):
    """Maps fixed-length audio windows to embeddings, and embeddings to logits. Thread-safe.

    Attributes:
        sample_rate_hz: The sample rate of a window.
        window_s: The duration of a window.
        step_times_s: (steps,), the time in a window that each of its embeddings is centred on.
        embedding_width: The length of an embedding.
        n_labels: The number of logits.
    """

    sample_rate_hz: int
    window_s: float
    step_times_s: np.ndarray
    embedding_width: int
    n_labels: int

    def embed_window(self, samples: np.ndarray) -> np.ndarray:
        """Return float32 (steps, `embedding_width`) for the float32 `samples` of one window."""

    def compute_logits(self, embeddings: np.ndarray) -> np.ndarray:
        """Return float32 (rows, `n_labels`) for (rows, `embedding_width`) `embeddings`."""
