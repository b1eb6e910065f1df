from dataclasses import replace

import numpy as np
import pytest

from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.training.fitting import fit_cross_validated
from birdmiml.training.generated_noise import extract_noise_syllables
from synthetic import SPECIES, compose_scene
from tests.support.predictions import predict_labels

FIT_OPTIONS = {"method": "refined", "seed": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def training_set(trained_model):
    return trained_model.load_training_set()


def make_annotation(file, call):
    return BoxAnnotation(file, call.start_s, call.end_s, call.low_hz, call.high_hz, call.species)


def test_held_out_scores_favour_true_species_when_list_is_wrong(training_set):
    original_list = next(item for item in training_set.lists if len(item.species) == 1)
    (true_species,), file = original_list.species, original_list.spans[0].file
    wrong_species = next(name for name in training_set.species if name != true_species)
    wrong_list = replace(original_list, species=frozenset([wrong_species]))
    lists = tuple(wrong_list if item is original_list else item for item in training_set.lists)
    classifier, held_out_scores = fit_cross_validated(
        replace(training_set, lists=lists), **FIT_OPTIONS
    )[:2]
    assert classifier.species[held_out_scores[file].sum(axis=0).argmax()] == true_species


def test_held_out_scores_exceed_threshold_in_survey_without_noise(trained_model):
    score_threshold = trained_model.classifier.decision_model.score_threshold
    assert np.mean(trained_model.held_out_scores.max(axis=1) >= score_threshold) > 0.95


@pytest.mark.parametrize("method", ["refined", "boost"])
def test_fit_learns_from_annotations_without_lists(
    training_set, small_survey, extract_song_syllables, method
):
    annotations = tuple(
        make_annotation(file, call)
        for file in list(training_set.recordings)[:8]
        for call in small_survey.scenes[file].calls
    )
    annotated_set = replace(training_set, lists=(), annotations=annotations)
    classifier = fit_cross_validated(annotated_set, **FIT_OPTIONS | {"method": method}).classifier
    labels = predict_labels(classifier, extract_song_syllables(SPECIES[1]))
    assert np.mean(labels == SPECIES[1]) > 0.8


def test_fit_leaves_unannotated_species_unknown(training_set, small_survey, extract_song_syllables):
    annotations = tuple(
        make_annotation(file, call)
        for file in training_set.recordings
        for call in small_survey.scenes[file].calls[::2]
        if call.species == SPECIES[0]
    )
    annotated_set = replace(training_set, lists=(), annotations=annotations)
    classifier = fit_cross_validated(annotated_set, **FIT_OPTIONS).classifier
    labels = predict_labels(classifier, extract_song_syllables(SPECIES[0]))
    assert np.mean(labels == SPECIES[0]) > 0.7
    assert set(predict_labels(classifier, extract_song_syllables(SPECIES[1]))) == {"unknown"}


def build_single_species_set(extract_clip, list_count):
    species = [SPECIES[index % 3] for index in range(list_count)]
    recordings = {
        f"{seed}.wav": TrainingRecording(extract_clip(name, seed), 3, 12_000)
        for seed, name in enumerate(species)
    }
    lists = tuple(
        SpeciesList((Span(file),), frozenset([name]))
        for file, name in zip(recordings, species, strict=True)
    )
    return TrainingSet(recordings, lists)


@pytest.mark.parametrize("list_count", [3, 6])
def test_few_consistent_lists_name_their_species_and_no_other(tmp_path, list_count):
    def extract_clip(species, seed):
        compose_scene([species], 3, seed=seed).write_audio(tmp_path / "clip.wav", 24_000)
        return analyse_audio(tmp_path / "clip.wav", FrontEndConfig()).syllables

    training_set = build_single_species_set(extract_clip, list_count)
    classifier = fit_cross_validated(training_set, **FIT_OPTIONS).classifier
    is_expected = [
        np.mean(predict_labels(classifier, extract_clip(name, 100 + index)) == expected)
        for index, (name, expected) in enumerate(
            zip(SPECIES, [*SPECIES[:3], *["unknown"] * 3], strict=True)
        )
    ]
    assert np.mean(is_expected[:3]) > 0.6
    assert np.mean(is_expected[3:]) > 0.9


def test_species_of_only_long_lists_have_lower_maximum_scores(training_set, trained_model):
    extra_species = frozenset(f"Extra {index}" for index in range(15))
    lists = tuple(
        replace(item, species=item.species | extra_species) for item in training_set.lists
    )
    classifier = fit_cross_validated(replace(training_set, lists=lists), **FIT_OPTIONS).classifier
    assert classifier.calibration.max_scores.max() < 0.6
    assert trained_model.classifier.calibration.max_scores.min() > 0.85


def test_site_folds_keep_each_named_site_together(training_set):
    recordings = {
        file: replace(recording, site=f"site {index % 3}")
        for index, (file, recording) in enumerate(training_set.recordings.items())
    }
    fit = fit_cross_validated(replace(training_set, recordings=recordings), **FIT_OPTIONS)
    pairs = {(recordings[file].site, fold) for file in recordings for fold in fit.site_folds[file]}
    assert len(pairs) == len({fold for _, fold in pairs}) == 3
    assert fit.classifier.calibration.sites == {"site 0", "site 1", "site 2"}


def test_seen_only_entry_gives_no_class_and_no_pseudo_label(training_set):
    original_list = next(item for item in training_set.lists if len(item.species) == 1)
    seen_species = next(name for name in training_set.species if name not in original_list.species)
    new_list = replace(original_list, uncertain=(("Heron", 0.1), (seen_species, 0.1)))
    lists = tuple(new_list if item is original_list else item for item in training_set.lists)
    fit = fit_cross_validated(replace(training_set, lists=lists), **FIT_OPTIONS)
    assert fit.classifier.species == training_set.species
    posteriors = fit.posteriors[original_list.spans[0].file]
    assert posteriors[:, training_set.species.index(seen_species)].max() < 0.05


def test_generated_noise_is_unknown_even_from_another_seed(trained_model, monkeypatch):
    other_rng = np.random.default_rng(1)
    monkeypatch.setattr(np.random, "default_rng", lambda _: other_rng)
    syllables = extract_noise_syllables.__wrapped__(FrontEndConfig())
    assert len(syllables) > 100
    assert np.mean(predict_labels(trained_model.classifier, syllables) == "unknown") > 0.99
