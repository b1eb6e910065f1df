from dataclasses import replace

import numpy as np
import pytest

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.training_set import TrainingSet
from birdmiml.progress import NULL_PROGRESS
from birdmiml.training.labels import TrainingLabels, merge_model_labels
from birdmiml.training.model_fitting import fit_and_save_model
from birdmiml.training.updates import select_update_base
from synthetic import SPECIES
from tests.support.predictions import predict_labels


@pytest.fixture(scope="module")
def training_set(trained_model):
    return trained_model.load_training_set()


def add_annotations(training_set, annotation_count, species=SPECIES[0]):
    file = next(iter(training_set.recordings))
    boxes = [BoxAnnotation(file, i / 1000, 1, 0, 1, species) for i in range(annotation_count)]
    return replace(training_set, annotations=tuple(boxes))


def extend_model(model, training_set, path):
    options = {"n_jobs": 1, "base_model": model, "progress": NULL_PROGRESS}
    return fit_and_save_model(training_set, model.config, None, path, **options)


def test_update_keeps_calibration_and_species(
    trained_model, training_set, extract_song_syllables, tmp_path
):
    model = extend_model(trained_model, add_annotations(training_set, 1), tmp_path / "m.birdmiml")
    assert 0 < model.classifier.changed_fraction < 0.01
    expected_weights = trained_model.classifier.calibration.weights
    np.testing.assert_array_equal(model.classifier.calibration.weights, expected_weights)
    for name in model.species:
        assert np.mean(predict_labels(model.classifier, extract_song_syllables(name)) == name) > 0.8


def test_update_learns_new_annotations(trained_model, training_set, tmp_path):
    file = next(item.spans[0].file for item in training_set.lists if len(item.species) == 1)
    syllables = training_set.recordings[file].syllables
    boxes = zip(
        syllables.start_s, syllables.end_s, syllables.low_hz, syllables.high_hz, strict=True
    )
    annotations = tuple(BoxAnnotation(file, *map(float, box), UNKNOWN) for box in boxes)
    model = extend_model(
        trained_model, replace(training_set, annotations=annotations), tmp_path / "m.birdmiml"
    )
    old_score, new_score = (
        item.classifier.predict_scores(syllables).max(axis=1).mean()
        for item in (trained_model, model)
    )
    assert model.classifier.changed_fraction > 0
    assert new_score < old_score - 0.2


def test_full_fit_is_selected_unless_few_labels_are_only_added(trained_model, training_set):
    def is_update(new_set, config=trained_model.config):
        return select_update_base(trained_model, new_set, config) is not None

    extended_set = add_annotations(training_set, 1)
    assert is_update(extended_set)
    assert not is_update(training_set)
    assert not is_update(extended_set, replace(trained_model.config, seed=1))
    assert not is_update(replace(extended_set, lists=training_set.lists[1:]))
    assert not is_update(add_annotations(training_set, 1, "New species"))
    assert not is_update(add_annotations(training_set, training_set.n_syllables))


def test_renamed_recordings_do_not_prevent_an_update(trained_model, training_set):
    new_names = {file: f"old/{file}" for file in training_set.recordings}
    labels = merge_model_labels(TrainingLabels({}), add_annotations(training_set, 1), new_names)
    renamed_set = TrainingSet(labels.retained_recordings, labels.species_lists, labels.annotations)
    assert select_update_base(trained_model, renamed_set, trained_model.config)


def test_updates_accumulate_until_a_full_fit(trained_model, training_set, tmp_path):
    step_count, path = training_set.n_syllables // 4, tmp_path / "m.birdmiml"
    model = extend_model(trained_model, add_annotations(training_set, step_count), path)
    assert model.classifier.changed_fraction > 0
    model = extend_model(model, add_annotations(training_set, 2 * step_count), path)
    assert model.classifier.changed_fraction == 0
