from birdmiml.domain.recordings import Recording
from birdmiml.extraction.chunks import batch_chunks, split_into_chunks


def test_split_into_chunks_covers_each_window_once():
    chunks = split_into_chunks(Recording("a.wav", duration_s=601))
    assert [chunk.windows for chunk in chunks] == [range(30), range(30, 60), range(60, 61)]


def test_batch_chunks_groups_short_recordings_in_order():
    recordings = [Recording("a.wav", duration_s) for duration_s in (100, 200, 10, 300)]
    chunks = [chunk for recording in recordings for chunk in split_into_chunks(recording)]
    assert list(batch_chunks(chunks)) == [chunks[:2], chunks[2:3], chunks[3:]]
