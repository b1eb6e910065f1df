"""The settings that a model is trained with."""

from dataclasses import dataclass

from birdmiml.audio.settings import FrontEndConfig

METHODS = ("refined", "paper", "boost")
EMBEDDING_VERSION = 2


@dataclass(frozen=True)
class ModelConfig:
    """The feature and learner settings of a model.

    Attributes:
        front_end: the signal processing settings.
        method: the learner, one of `METHODS`.
        seed: the learner's random seed.
        budget: for `boost`, the mean number of base classifiers per syllable; None for no limit.
        channel: the audio channel, from 1; None or 0 for all channels.
        embedder: the name of a pretrained network, or empty.
        embedder_digest: the SHA-256 digest of that file, or empty.
        embedding_version: how syllables get their embeddings; `EMBEDDING_VERSION` in new models.
    """

    front_end: FrontEndConfig
    method: str = "refined"
    seed: int = 0
    budget: int | None = None
    channel: int | None = None
    embedder: str = ""
    embedder_digest: str = ""
    embedding_version: int = 1
