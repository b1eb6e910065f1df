"""Labelling recordings chunk by chunk, and storing each one when all its chunks are done."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from birdmiml.audio.analysis import Analysis
from birdmiml.audio.windows import count_windows
from birdmiml.domain.recordings import DAMAGED, FAILED, OK, Recording
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import ListsByFile, SpeciesList
from birdmiml.domain.vectors import compute_vectors
from birdmiml.extraction.chunks import AudioChunk, batch_chunks, count_chunks, split_into_chunks
from birdmiml.extraction.extractor import ExtractionResult, FeatureExtractor
from birdmiml.inference.predictors import ChunkPrediction, SyllablePredictor
from birdmiml.parallel import WorkerPool
from birdmiml.progress import Progress
from birdmiml.storage.keys import compute_predictor_key, compute_recording_fingerprint
from birdmiml.storage.results_writer import ResultsWriter

# Updating the score indexes for one new window costs as much as rebuilding this many syllables.
REINDEX_SYLLABLES_PER_WINDOW = 500


class ChunkResult(NamedTuple):
    """A labelled chunk. Only `extraction` is set if the audio is unreadable.

    The syllables' features are their search vectors.
    """

    extraction: ExtractionResult
    prediction: ChunkPrediction | None = None


@dataclass(frozen=True)
class InferenceTask:
    """The work that runs in a worker: feature extraction followed by prediction."""

    extractor: FeatureExtractor
    predictor: SyllablePredictor

    @cached_property
    def key(self) -> str:
        """A fingerprint of exactly the settings that affect the results of every recording."""
        return compute_predictor_key(self.extractor.key, self.predictor.id)

    def process_batch(
        self, batch: list[tuple[AudioChunk, tuple[SpeciesList, ...]]]
    ) -> list[ChunkResult]:
        """Process each chunk of `batch` with the species lists of its recording."""
        # Extraction would evict the model from the CPU's cache between short recordings.
        extractions = self.extractor.extract_batch([chunk for chunk, _ in batch])
        return [
            self._label_chunk(chunk, species_lists, extraction)
            for (chunk, species_lists), extraction in zip(batch, extractions, strict=True)
        ]

    def _label_chunk(
        self, chunk: AudioChunk, species_lists: Sequence[SpeciesList], extraction: ExtractionResult
    ) -> ChunkResult:
        if extraction.analysis is None:
            return ChunkResult(extraction)
        syllables = extraction.analysis.syllables
        prediction = self.predictor.predict_chunk(chunk, syllables, species_lists)
        # Only the search vectors are stored, so they replace the features in the result.
        syllables = replace(syllables, features=compute_vectors(syllables.features))
        analysis = replace(extraction.analysis, syllables=syllables)
        return ChunkResult(extraction._replace(analysis=analysis), prediction)


def run_inference(
    task: InferenceTask,
    recordings: Sequence[Recording],
    lists_by_file: ListsByFile,
    writer: ResultsWriter,
    pool: WorkerPool,
    progress: Progress,
) -> None:
    """Label `recordings` in `pool`, store them in order and commit.

    Args:
        task: the extractor and the predictor.
        recordings: recordings without rows in `writer`. A failed one is stored with its reason.
        lists_by_file: the species lists that cover each recording.
        writer: the open results database.
        pool: the workers, whose number does not affect the results.
        progress: advances by the number of windows.
    """
    readable_recordings = [recording for recording in recordings if recording.status != FAILED]
    chunks = (chunk for recording in readable_recordings for chunk in split_into_chunks(recording))
    batches = (
        [(chunk, lists_by_file.get(chunk.recording.file, ())) for chunk in batch]
        for batch in batch_chunks(chunks)
    )
    chunk_results = (result for batch in pool.map(task.process_batch, batches) for result in batch)
    n_windows = sum(count_windows(recording.duration_s) for recording in readable_recordings)
    if n_windows * REINDEX_SYLLABLES_PER_WINDOW > writer.last_syllable_id:
        writer.drop_score_indexes()
    with progress.track_progress("Labelling", n_windows) as advance:
        for recording in recordings:
            species_lists = lists_by_file.get(recording.file, ())
            stored = StoredRecording(recording.file, reason=recording.reason, lists=species_lists)
            stored = update_metadata(stored, recording)
            if recording.status == FAILED:
                writer.finish_recording(replace(stored, status=FAILED))
            else:
                recording_results = islice(chunk_results, count_chunks(recording))
                _store_recording(task, stored, recording_results, writer, advance)
    writer.build_indexes()


def update_metadata(stored: StoredRecording, recording: Recording) -> StoredRecording:
    """Return `stored` with the fields of `recording` that are known without analysis."""
    return replace(
        stored,
        start_time=recording.start_time,
        site=recording.site,
        continuous=recording.continuous,
        latitude=recording.latitude,
        longitude=recording.longitude,
        zone=recording.zone,
        size_bytes=recording.size_bytes,
        modified_ns=recording.mtime_ns,
    )


def _store_recording(
    task: InferenceTask,
    stored: StoredRecording,
    chunk_results: Iterable[ChunkResult],
    writer: ResultsWriter,
    advance: Callable[[float], None],
) -> None:
    """Write the syllables of each chunk and then the recording, which fails if any chunk did."""
    analyses, chunk_evidence, error_message = [], [], ""
    familiarity_sum, familiarity_count = 0.0, 0
    for extraction, prediction in chunk_results:
        if extraction.analysis is None or prediction is None:
            error_message = extraction.error_message
            continue
        syllables = extraction.analysis.syllables
        writer.add_syllables(syllables, prediction.predictions)
        writer.add_vectors(syllables.features)
        # An index array copies, whereas an empty slice would keep every chunk's arrays in memory.
        analyses.append(replace(extraction.analysis, syllables=syllables[np.arange(0)]))
        chunk_evidence.append(prediction.evidence)
        familiarity_sum += float(prediction.familiarity.sum())
        familiarity_count += len(prediction.familiarity)
        advance(len(extraction.analysis.silent_windows))
    if error_message:
        writer.discard_pending_syllables()
        writer.finish_recording(replace(stored, status=FAILED, reason=error_message))
        return

    analysis = Analysis.concatenate(analyses)
    messages = [
        analysis.damage,
        *analysis.warning_messages,
        *task.predictor.list_warnings(analysis),
    ]
    new_messages = [message for message in messages if message not in stored.reason]
    stored = replace(
        stored,
        status=DAMAGED if analysis.damage else OK,
        reason="; ".join(filter(None, [stored.reason, *new_messages])),
        duration_s=analysis.duration_s,
        band_hz=analysis.band_hz,
        channel=analysis.channel,
        familiarity=familiarity_sum / familiarity_count if familiarity_count else None,
        content_hash=extraction.content_hash,
        fingerprint=compute_recording_fingerprint(
            task.key, extraction.content_hash, stored.modified_ns, stored.lists
        ),
    )
    scores, states = task.predictor.predict_presence(analysis, np.concatenate(chunk_evidence))
    writer.finish_recording(stored, scores, states, analysis.silent_windows)
