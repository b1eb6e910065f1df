import pytest

from birdmiml.hashing import compute_content_hash


@pytest.mark.parametrize(
    ("size_bytes", "expected"),
    [
        (0, "5feceb66ffc86f38d952786c6d696c79"),
        (100_000, "d9e9b1db96a69714578bfb6bb969b8b5"),
        (16 * 2**20, "7bb857000c686dca7ab7d49bab38f1ae"),
    ],
)
def test_content_hash_equals_released_value(tmp_path, size_bytes, expected):
    path = tmp_path / "a.wav"
    path.write_bytes((bytes(range(251)) * (size_bytes // 251 + 1))[:size_bytes])
    assert compute_content_hash(path) == expected


def test_content_hash_of_missing_file_is_empty(tmp_path):
    assert compute_content_hash(tmp_path / "missing.wav") == ""
