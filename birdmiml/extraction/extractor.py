"""Cached feature extraction: from audio chunks to syllables with features."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from birdmiml.audio.analysis import FEATURE_BLOCK_WIDTHS, Analysis, analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.source import UnreadableAudioError
from birdmiml.domain.recordings import OK, Recording
from birdmiml.extraction.chunks import AudioChunk, batch_chunks
from birdmiml.hashing import compute_content_hash
from birdmiml.model.config import ModelConfig
from birdmiml.parallel import WorkerPool
from birdmiml.pretrained.embeddings import compute_embeddings
from birdmiml.pretrained.registry import load_network, resolve_network_path
from birdmiml.pretrained.released_embeddings import compute_released_embeddings
from birdmiml.progress import Progress
from birdmiml.storage.feature_cache import FeatureCache
from birdmiml.storage.keys import compute_chunk_key, compute_extractor_key

EMBEDDING_BLOCK = "embedding"
# Above this total audio duration, worker processes are faster than threads despite their start-up.
PROCESS_POOL_THRESHOLD_S = 1.5 * 3600
# A network's outputs are cached for a survey that fits in the cache, at about 90 MB an hour.
MAX_CACHED_AUDIO_S = 40 * 3600
_DURATION_TOLERANCE_S = 0.1


class ExtractionResult(NamedTuple):
    """A chunk's `analysis`, or None with an `error_message` if its audio is unreadable."""

    content_hash: str
    analysis: Analysis | None
    error_message: str = ""


@dataclass(frozen=True)
class FeatureExtractor:
    """Converts audio chunks to syllables with features. Instances are sent to worker processes.

    Attributes:
        front_end: The segmentation and feature parameters.
        channel: A 1-based channel number, or None for all channels.
        network_path: The pretrained network that supplies embeddings, if any.
        network_digest: The digest of that network, or "".
        embedding_version: The `ModelConfig.embedding_version`.
        write_cache: Whether new analyses are saved. The cache is always read.
        cache: The store of earlier analyses.
    """

    front_end: FrontEndConfig
    channel: int | None = None
    network_path: Path | None = None
    network_digest: str = ""
    embedding_version: int = 1
    write_cache: bool = False
    cache: FeatureCache = field(default_factory=FeatureCache)

    @cached_property
    def key(self) -> str:
        """A fingerprint of every parameter that affects the extracted features."""
        return compute_extractor_key(
            self.front_end, self.channel, self.network_digest, self.embedding_version
        )

    @property
    def feature_blocks(self) -> dict[str, range]:
        """The column range of each named block of `Syllables.features`, in column order.

        `EMBEDDING_BLOCK` is empty without a network; with one, reading this loads the network.
        """
        embedding_width = (
            load_network(self.network_path).embedding_width if self.network_path else 0
        )
        blocks, start = {}, 0
        for name, width in (FEATURE_BLOCK_WIDTHS | {EMBEDDING_BLOCK: embedding_width}).items():
            blocks[name] = range(start, start + width)
            start += width
        return blocks

    def enable_network_cache(self, recordings: Iterable[Recording]) -> Self:
        """Return an extractor that saves its analyses, if it runs a network and they will fit."""
        if not self.network_path or sum_durations_s(recordings) > MAX_CACHED_AUDIO_S:
            return self
        self.cache.evict_entries()
        return replace(self, write_cache=True)

    def extract_chunks(
        self, chunks: list[AudioChunk], pool: WorkerPool, progress: Progress
    ) -> Generator[ExtractionResult, None, None]:
        """Extract `chunks` on the open `pool`, yielding one result per chunk in order."""
        if self.write_cache:
            self.cache.evict_entries()
        batches = pool.map(self.extract_batch, batch_chunks(chunks))
        results = (result for batch in batches for result in batch)
        n_windows = sum(len(chunk.windows) for chunk in chunks)
        with progress.track_progress("Finding syllables", n_windows) as advance:
            for chunk, result in zip(chunks, results, strict=True):
                advance(len(chunk.windows))
                yield result

    def extract_batch(self, chunks: list[AudioChunk]) -> list[ExtractionResult]:
        """Extract `chunks` sequentially, as one worker task."""
        return [self.extract_chunk(chunk) for chunk in chunks]

    def extract_chunk(self, chunk: AudioChunk) -> ExtractionResult:
        """Load the analysis of `chunk` from the cache, or compute it.

        Unreadable audio is reported in the result's `error_message` and does not raise.
        """
        recording = chunk.recording
        path = recording.path
        assert path is not None
        content_hash = compute_content_hash(path)
        cache_key = compute_chunk_key(
            self.key, path.name, content_hash, recording.mtime_ns, chunk.windows
        )
        analysis = self.cache.load_analysis(cache_key)
        if analysis is None or has_duration_changed(recording, analysis.duration_s):
            try:
                analysis = self.analyse_windows(path, chunk.windows)
            except UnreadableAudioError as error:
                return ExtractionResult(content_hash, None, str(error))
            # Damage in a file with a valid header may be a transient I/O error; do not cache it.
            if self.write_cache and (recording.status != OK or not analysis.damage):
                self.cache.save_analysis(cache_key, analysis)
        return ExtractionResult(content_hash, analysis)

    def analyse_windows(self, path: Path, windows: range) -> Analysis:
        """Compute every feature block for `windows` of `path`, bypassing the cache."""
        analysis = analyse_audio(path, self.front_end, windows=windows, channel=self.channel)
        if self.network_path is None:
            return analysis
        syllables = analysis.syllables
        embed = compute_released_embeddings if self.embedding_version == 1 else compute_embeddings
        embeddings = embed(load_network(self.network_path), path, syllables, self.channel)
        features = np.hstack([syllables.features, embeddings], dtype=np.float32)
        return replace(analysis, syllables=replace(syllables, features=features))


def build_extractor(
    config: ModelConfig, channel: int | None, network_path: Path | None
) -> FeatureExtractor:
    """Build the extractor whose features match a model with `config`.

    Args:
        config: The model's configuration.
        channel: A 1-based channel number, 0 for all channels, or None for `config.channel`.
        network_path: The value of `--embedder`, or None to use the last recorded location.

    Raises:
        UserError: The network does not match `config`, or cannot be located.
    """
    return FeatureExtractor(
        config.front_end,
        channel=(config.channel if channel is None else channel) or None,
        network_path=resolve_network_path(config.embedder, config.embedder_digest, network_path),
        network_digest=config.embedder_digest,
        embedding_version=config.embedding_version,
    )


def has_duration_changed(recording: Recording, analysed_duration_s: float) -> bool:
    """Return whether an upgrade of the decoders has recovered more of an unchanged file."""
    return abs(recording.duration_s - analysed_duration_s) > _DURATION_TOLERANCE_S


def sum_durations_s(recordings: Iterable[Recording]) -> float:
    """Return the total duration of `recordings`."""
    return sum(recording.duration_s for recording in recordings)


def create_worker_pool(audio_s: float, n_jobs: int | None, cluster: str | None) -> WorkerPool:
    """Create a pool, not yet entered, with the backend that suits `audio_s` seconds of audio."""
    return WorkerPool(n_jobs, cluster=cluster, use_processes=audio_s > PROCESS_POOL_THRESHOLD_S)
