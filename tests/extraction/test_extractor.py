from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.recordings import Recording
from birdmiml.extraction.chunks import AudioChunk
from birdmiml.extraction.extractor import EMBEDDING_BLOCK, FeatureExtractor
from birdmiml.pretrained.registry import load_network
from birdmiml.pretrained.released_embeddings import compute_released_embeddings
from birdmiml.storage.feature_cache import FeatureCache
from synthetic import SPECIES, compose_scene
from tests.support.network_factory import write_network


@pytest.fixture
def chunk(tmp_path):
    path = compose_scene(SPECIES[:1], 3).write_audio(tmp_path / "a.wav")
    return AudioChunk(Recording(path.name, duration_s=3, path=path), range(1))


@pytest.fixture
def extractor(tmp_path):
    return FeatureExtractor(FrontEndConfig(), cache=FeatureCache(tmp_path / "cache"))


def test_feature_blocks_without_network_cover_all_columns(extractor, chunk):
    assert extractor.feature_blocks == {
        "published": range(38),
        "shape": range(38, 195),
        "texture": range(195, 567),
        EMBEDDING_BLOCK: range(0),
    }
    assert extractor.extract_chunk(chunk).analysis.syllables.features.shape[1] == 567


def test_feature_blocks_with_network_locate_embeddings(extractor, chunk, tmp_path):
    network_path = write_network(tmp_path / "network.tflite", (1000, 2000, 3000))
    extractor = replace(extractor, network_path=network_path)
    syllables = extractor.extract_chunk(chunk).analysis.syllables
    columns = extractor.feature_blocks[EMBEDDING_BLOCK]
    expected = compute_released_embeddings(
        load_network(network_path), chunk.recording.path, syllables, None
    )
    assert len(syllables) and columns.stop == syllables.features.shape[1]
    assert np.array_equal(syllables.features[:, columns], expected)


@pytest.mark.parametrize(("write_cache", "expected_call_count"), [(True, 1), (False, 2)])
def test_extract_chunk_reuses_analysis_only_with_write_cache(
    extractor, chunk, write_cache, expected_call_count
):
    extractor = replace(extractor, write_cache=write_cache)
    with patch("birdmiml.extraction.extractor.analyse_audio", wraps=analyse_audio) as spy:
        first, second = (result.analysis for result in extractor.extract_batch([chunk, chunk]))
    assert spy.call_count == expected_call_count
    assert np.array_equal(first.syllables.features, second.syllables.features)


def test_extract_chunk_returns_error_message_for_unreadable_file(extractor, chunk):
    chunk.recording.path.write_bytes(b"")
    result = extractor.extract_chunk(chunk)
    assert result.analysis is None and "0 bytes" in result.error_message
