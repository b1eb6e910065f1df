from dataclasses import replace

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.domain.verdicts import UNSURE, Verdict
from birdmiml.training.labels import (
    TrainingLabels,
    merge_annotations,
    merge_model_labels,
    merge_species_lists,
    merge_verdicts,
)

SONG = BoxAnnotation("a.wav", 1.0, 4.0, 2000, 4000, "Wren")
SONG_VERDICT = Verdict("a.wav", 1.0, 4.0, 2000, 4000, "Robin")


def make_list(file, species):
    return SpeciesList((Span(file),), frozenset([species]))


def test_merge_species_lists_replaces_overlapping_lists_without_modifying_its_input():
    old_lists = make_list("a.wav", "Wren"), make_list("b.wav", "Wren")
    labels, new_list = TrainingLabels({}, species_lists=old_lists), make_list("a.wav", "Robin")
    assert merge_species_lists(labels, [new_list]).species_lists == (old_lists[1], new_list)
    assert labels.species_lists == old_lists


def test_merge_annotations_replaces_same_box_without_modifying_its_input():
    labels, correction = TrainingLabels({}, annotations=(SONG,)), replace(SONG, species="Robin")
    assert merge_annotations(labels, [correction]).annotations == (correction,)
    assert labels.annotations == (SONG,)


def test_merge_annotations_keeps_song_when_one_syllable_is_relabelled():
    syllable = replace(SONG, start_s=2.4, end_s=2.6, species="Robin")
    merged = merge_annotations(TrainingLabels({}, annotations=(SONG,)), [syllable])
    assert merged.annotations == (SONG, syllable)


def test_merge_verdicts_converts_definite_verdict_to_annotation():
    merged = merge_verdicts(TrainingLabels({}, annotations=(SONG,)), [SONG_VERDICT])
    assert merged.annotations == (replace(SONG, species="Robin"),)


def test_merge_verdicts_withdraws_annotation_under_unsure_verdict():
    labels = TrainingLabels({}, annotations=(SONG,))
    assert not merge_verdicts(labels, [replace(SONG_VERDICT, answer=UNSURE)]).annotations


def test_merge_model_labels_renames_files_and_keeps_newer_lists():
    recording = TrainingRecording(None, 10, 12_000)
    training_set = TrainingSet({"a.wav": recording}, (make_list("a.wav", "Wren"),), (SONG,))
    labels = TrainingLabels({}, species_lists=(make_list("b.wav", "Robin"),))
    merged = merge_model_labels(labels, training_set, {"a.wav": "b.wav"})
    assert merged.retained_recordings == {"b.wav": recording}
    assert merged.species_lists == labels.species_lists
    assert merged.annotations == (replace(SONG, file="b.wav"),)
