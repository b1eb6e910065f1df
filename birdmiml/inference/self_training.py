"""Fitting a `SurveyAdapter` to the network's scores on a sample of a survey."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.syllables import Syllables
from birdmiml.decision.fusion_sites import estimate_prior_log_odds
from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.extraction.chunks import AudioChunk, split_into_chunks
from birdmiml.extraction.extractor import ExtractionResult, FeatureExtractor, sum_durations_s
from birdmiml.hashing import compute_fingerprint
from birdmiml.inference.network_scorer import NetworkScorer, split_into_batches
from birdmiml.miml.ridge import CrossValidatedRidge
from birdmiml.model.adaptation import SurveyAdapter
from birdmiml.model.classifier import build_bags
from birdmiml.model.probe import Probe, SyllableEncoder
from birdmiml.model.syllable_index import TrainingSyllableIndex
from birdmiml.parallel import WorkerPool
from birdmiml.progress import Progress
from birdmiml.storage.record_file import load_record, save_record

ADAPTER_FILE = ".adapter.zip"
_N_FOLDS, _N_LANDMARKS, _MAX_CLASSES = 8, 1024, 200
_MAX_SAMPLE_S, _MAX_SAMPLE_SYLLABLES, _MAX_CHUNK_SYLLABLES = 3600, 10_000, 1500
_MEMBER_NAME = "adapter"


def load_or_fit_adapter(
    scorer: NetworkScorer,
    scorer_key: str,
    extractor: FeatureExtractor,
    recordings: Sequence[Recording],
    results_directory: Path,
    *,
    n_jobs: int,
    cluster: str | None,
    progress: Progress,
) -> tuple[SurveyAdapter | None, str]:
    """Load the adapter in `results_directory`, or fit one to a sample and save it there.

    A saved adapter is reused unless `scorer_key` changed or the audio has more than doubled. The
    sample's features are cached, so labelling does not run the network on it again.

    Returns:
        The adapter, or None if there is too little sound, and a key of it and of `scorer_key`.
    """
    recordings = [recording for recording in recordings if recording.status != FAILED]
    audio_s, path = sum_durations_s(recordings), results_directory / ADAPTER_FILE
    saved_key, saved_audio_s, adapter = load_record(path, _MEMBER_NAME) or ("", 0, None)
    if saved_key != scorer_key or audio_s > 2 * saved_audio_s:
        chunks = _sample_chunks(recordings)
        with WorkerPool(n_jobs, cluster=cluster) as pool:
            results = replace(extractor, write_cache=True).extract_chunks(chunks, pool, progress)
            with closing(results):
                adapter = fit_survey_adapter(scorer, _iter_sample(chunks, results))
        save_record(path, _MEMBER_NAME, (scorer_key, audio_s, adapter))
    sample_keys = adapter.syllable_index.keys.tobytes() if adapter else b""
    return adapter, compute_fingerprint(scorer_key, sample_keys)


def _sample_chunks(recordings: Sequence[Recording]) -> list[AudioChunk]:
    """Return chunks in a seeded random order, up to `_MAX_SAMPLE_S` in total."""
    chunks = [chunk for recording in recordings for chunk in split_into_chunks(recording)]
    chunks = [chunks[index] for index in np.random.default_rng(0).permutation(len(chunks))]
    durations_s = [min(WINDOW_S * len(item.windows), item.recording.duration_s) for item in chunks]
    return chunks[: np.searchsorted(np.cumsum(durations_s), _MAX_SAMPLE_S, "right")]


def _iter_sample(
    chunks: list[AudioChunk], results: Iterable[ExtractionResult]
) -> Iterator[tuple[Recording, Syllables]]:
    """Yield the first windows of each chunk, until there are `_MAX_SAMPLE_SYLLABLES`."""
    n_syllables = 0
    for chunk, (_, analysis, _) in zip(chunks, results, strict=True):
        if analysis and len(syllables := analysis.syllables):
            windows = syllables.window_indices
            syllables = syllables[windows <= windows[:_MAX_CHUNK_SYLLABLES][-1]]
            yield chunk.recording, syllables
            if (n_syllables := n_syllables + len(syllables)) >= _MAX_SAMPLE_SYLLABLES:
                return


def fit_survey_adapter(
    scorer: NetworkScorer, sample: Iterable[tuple[Recording, Syllables]]
) -> SurveyAdapter | None:
    """Fit an adapter to the scores of `scorer`; None if the sample has fewer windows than folds."""
    tables, window_starts, fused_scores = [], [], []
    familiarities = [np.empty(0, np.float32)]
    for recording, syllables in sample:
        for batch in split_into_batches(syllables):
            fused = scorer.score_syllables(batch, recording)
            is_likely = fused.scores.max(axis=0) >= 0.1
            fused_scores.append((fused.species_indices[is_likely], fused.scores[:, is_likely]))
            tables.append(
                replace(batch, features=batch.features[:, :N_FEATURES])[np.arange(len(batch))]
            )
            window_starts.append(np.diff(batch.window_indices, prepend=-1) > 0)
            if scorer.model:
                familiarities.append(fused.familiarity[window_starts[-1]])
    if sum(map(np.sum, window_starts)) < _N_FOLDS:
        return None
    species_indices, targets = _collect_targets(fused_scores, len(scorer.candidates.species))
    syllables, is_window_start = Syllables.concatenate(tables), np.concatenate(window_starts)
    del tables
    with threadpool_limits(1, "blas"):
        encoder = SyllableEncoder.from_features(syllables.features)
        encoded = encoder.encode_bags(build_bags(syllables, is_window_start[1:], N_FEATURES))
        landmark_rows = np.random.default_rng(0).permutation(len(syllables))[:_N_LANDMARKS]
        folds = is_window_start.cumsum() % _N_FOLDS
        held_out_scores, ridge = CrossValidatedRidge(
            encoded.points, landmark_rows, np.ones(len(syllables), bool), folds, n_jobs=1
        ).fit_targets(targets)
        probe = Probe(encoder, ridge, encoded.smooth_scores(held_out_scores))
    site_log_odds = estimate_prior_log_odds(np.concatenate(familiarities))
    return SurveyAdapter(
        species_indices, probe, TrainingSyllableIndex.from_syllables(syllables), site_log_odds
    )


def _collect_targets(
    batches: list[tuple[np.ndarray, np.ndarray]], n_species: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the most frequent species, and the scores of those and of background in each row."""
    totals = np.zeros(n_species)
    for species_indices, scores in batches:
        totals[species_indices] += scores.sum(axis=0)
    classes = np.argsort(-totals, kind="stable")[:_MAX_CLASSES]
    classes = np.sort(classes[totals[classes] > 0])
    target_tables = []
    for species_indices, scores in batches:
        targets = np.zeros((len(scores), len(classes) + 1), np.float32)
        _, columns, class_columns = np.intersect1d(species_indices, classes, return_indices=True)
        targets[:, class_columns], targets[:, -1] = scores[:, columns], 1 - scores.sum(axis=1)
        target_tables.append(targets)
    return classes, np.concatenate(target_tables)
