import numpy as np

from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.vectors import VECTOR_LENGTH, compute_vectors
from birdmiml.similarity.metric import Metric
from birdmiml.similarity.ranking import find_similar
from birdmiml.similarity.search_index import SearchIndex
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.vectors import VectorStore
from birdmiml.survey.results import Results
from tests.support.results_factory import make_syllables


def test_streamed_ranking_equals_exhaustive_ranking(tmp_path):
    """Each syllable is a song of its own, and the table spans several batches."""
    rng, row_count = np.random.default_rng(0), 3003
    vectors = rng.integers(-20, 20, (4, row_count, VECTOR_LENGTH), np.int8)
    predictions = SyllablePredictions.from_sound_types(*np.zeros((2, row_count), int))
    with ResultsWriter(tmp_path) as writer:
        writer.reset_results()
        for index, recording_vectors in enumerate(vectors):
            writer.add_syllables(make_syllables(2 * np.arange(row_count)), predictions)
            writer.add_vectors(recording_vectors)
            writer.finish_recording(StoredRecording(f"{index}.wav", duration_s=2 * row_count))
    with Results(tmp_path) as results:
        songs = find_similar(results, "1.wav", 14, 14.25, limit=3)
        # The cache holds two of the five batches.
        index = SearchIndex(results, cache_bytes=500_000)
        assert find_similar(results, "1.wav", 14, 14.25, limit=3, index=index) == songs
        sample = VectorStore(results.database).sample_vectors(1000)

    points = Metric.from_sample(np.concatenate(vectors)).embed_syllables(np.concatenate(vectors))
    expected_rows = np.argsort(-points @ points[row_count + 7])[1:4]
    assert [(song.file, song.start_s) for song in songs] == [
        (f"{row // row_count}.wav", 2 * (row % row_count)) for row in expected_rows
    ]
    assert 700 < len(sample) < 1300


def test_projection_matches_the_stored_vectors_of_earlier_runs():
    features = np.arange(600, dtype=np.float32)[None] / 2000
    assert compute_vectors(features)[0, :8].tolist() == [39, 93, 50, -47, 29, -28, -27, -78]
