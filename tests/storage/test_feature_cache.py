import os

import numpy as np
import pytest

from birdmiml.audio.analysis import Analysis
from birdmiml.storage import feature_cache
from tests.support.results_factory import make_syllables

ANALYSIS = Analysis(make_syllables(range(100)), 100.0, 12_000.0, "1", "", (), np.zeros(10, bool))


@pytest.fixture
def cache(tmp_path):
    cache = feature_cache.FeatureCache(tmp_path)
    for key in "ab":
        cache.save_analysis(key, ANALYSIS)
    return cache


def test_load_returns_none_for_damaged_or_missing_entry(cache):
    (cache.directory / "b.zip").write_bytes(b"PK")
    assert cache.load_analysis("a").syllables.start_s.sum() == 4950
    assert cache.load_analysis("b") is None
    assert cache.load_analysis("missing") is None


def test_eviction_deletes_least_recently_used_entry(cache, monkeypatch):
    for key, mtime_s in (("a", 1e9), ("b", 1.1e9)):
        os.utime(cache.directory / f"{key}.zip", (mtime_s, mtime_s))
    cache.load_analysis("a")
    entry_bytes = (cache.directory / "a.zip").stat().st_size
    monkeypatch.setattr(feature_cache, "MAX_CACHE_BYTES", entry_bytes)
    cache.evict_entries()
    assert cache.load_analysis("a") is not None
    assert cache.load_analysis("b") is None
