import numpy as np

from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.evaluation.time_blocks import split_into_time_blocks
from tests.support.results_factory import make_syllables


def test_blocks_share_no_audio_and_keep_overlapping_lists_and_copies_together():
    recording = TrainingRecording(make_syllables(np.arange(150)), 150, 12_000, content_hash="same")
    spans = [Span("a.wav", start_s, start_s + 15) for start_s in range(0, 150, 15)]
    spans.append(Span("copy.wav", 20, 50))
    species_lists = tuple(SpeciesList((span,), frozenset({"Wren"})) for span in spans)
    training_set = TrainingSet({"a.wav": recording, "copy.wav": recording}, species_lists)
    block_set, folds = split_into_time_blocks(training_set, 5)

    subsets = [block_set.select_recordings(files) for files in folds.files]
    starts_by_block = [
        {start_s for item in subset.recordings.values() for start_s in item.syllables.start_s}
        for subset in subsets
    ]
    assert len(subsets) == 5
    assert [start_s for starts in starts_by_block for start_s in sorted(starts)] == list(range(150))
    assert sum(len(subset.lists) for subset in subsets) == len(spans)
    for subset, starts in zip(subsets, starts_by_block, strict=True):
        for (span,) in (species_list.spans for species_list in subset.lists):
            assert starts >= set(range(span.start_s, span.end_s))
