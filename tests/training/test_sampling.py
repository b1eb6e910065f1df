"""Bounding the training set, and the scores of the syllables that this drops."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import birdmiml
from birdmiml.audio.analysis import N_FEATURES, analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.recordings import Recording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording
from birdmiml.extraction.chunks import AudioChunk
from birdmiml.extraction.extractor import FeatureExtractor, build_extractor
from birdmiml.inference.model_predictor import build_model_predictor
from birdmiml.miml.bags import Bags
from birdmiml.model.fold_index import NO_FOLD
from birdmiml.training.dataset import build_training_set
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.sampling import SyllableSampler, compute_syllable_limit
from synthetic import SPECIES, compose_scene, write_survey
from tests.support.fixtures import CapturingProgress
from tests.support.network_factory import write_voice_network

RARE = "Rubber Dove"  # The test network has no label for it.


def make_syllables(sound_indices, seed=0):
    """Return four syllables a second, each a noisy copy of one of ten sounds."""
    sounds = np.random.default_rng(100).normal(size=(10, N_FEATURES))
    rng, count = np.random.default_rng(seed), len(sound_indices)
    features = np.float32(sounds[sound_indices] + rng.normal(0, 0.3, (count, N_FEATURES)))
    start_s, outlines = np.arange(count) / 4, rng.integers(256, size=(count, 128), dtype=np.uint8)
    return Syllables(
        start_s, start_s + 0.1, *np.full((2, count), [[2e3], [4e3]]), outlines, features
    )


def sample_recordings(syllables_by_file, species_sets, max_syllables, annotations=()):
    lists = [
        SpeciesList((Span(file),), frozenset(names))
        for file, names in zip(syllables_by_file, species_sets, strict=True)
    ]
    sampler = SyllableSampler(lists, annotations, [1] * len(lists), max_syllables)
    for file, syllables in syllables_by_file.items():
        sampler.add_syllables(file, syllables)
    recording = TrainingRecording(make_syllables([]), 300, 12_000)
    return sampler.build_recordings(dict.fromkeys(syllables_by_file, recording))


def test_sampler_keeps_everything_up_to_the_limit():
    syllables = make_syllables(np.arange(1300) % 3)
    recording = sample_recordings({"a": syllables}, ["x"], 1300)["a"]
    assert np.array_equal(recording.syllables.features, syllables.features)
    assert (recording.n_dropped, recording.window_keys) == (0, ())


def test_sampler_keeps_rare_sound_annotated_syllables_and_short_recording():
    sound_indices = np.arange(600) % 3
    sound_indices[400:402] = 9
    files = {"a": make_syllables(sound_indices), "b": make_syllables([0, 1, 1], seed=1)}
    annotation = BoxAnnotation("a", 10, 15, 2e3, 4e3, "x")
    recordings = sample_recordings(files, ["x", "x"], 35, [annotation])
    kept_rows = set(recordings["a"].syllables.start_s * 4)
    assert kept_rows & {400, 401}
    assert kept_rows >= set(range(40, 60))
    assert [item.n_dropped for item in recordings.values()] == [603 - 35, 0]


def test_sampler_gives_larger_quota_to_list_with_rare_species():
    files = {str(seed): make_syllables(np.arange(100) % 3, seed) for seed in range(10)}
    recordings = sample_recordings(files, ["x"] * 9 + ["y"], 120)
    counts = [len(recording.syllables) for recording in recordings.values()]
    assert counts == pytest.approx([10] * 9 + [30], abs=1)


def test_syllable_limit_exceeds_three_times_the_size_of_nips4b():
    assert compute_syllable_limit(N_FEATURES, n_species=51) > 3 * 7200


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Listed audio in which only `rare.wav` has `RARE`, and unlisted audio of the same species."""
    root = tmp_path_factory.mktemp("sampling")
    scenes = write_survey(root / "field", n_listed=12, n_unlisted=0)
    compose_scene([RARE], seed=1).write_audio(root / "field" / "rare.wav")
    with (root / "field" / "checklist.csv").open("a", encoding="utf-8") as stream:
        stream.write(f"rare.wav,{RARE}\n")
    (root / "test").mkdir()
    common_file = next(file for file, scene in scenes.items() if len(scene.species) == 1)
    shutil.copy(root / "field" / common_file, root / "test" / "common.wav")
    shutil.copy(root / "field" / "rare.wav", root / "test" / "trained.wav")
    compose_scene([RARE], seed=2).write_audio(root / "test" / "new.wav")
    return root, *scenes[common_file].species


def train_sampled_model(directory, max_syllables, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("birdmiml.training.dataset.compute_syllable_limit", lambda *_: max_syllables)
        return birdmiml.train(directory, **options).model


def check_scores_are_held_out(model, survey):
    """Check that only new audio gets `RARE`, and that trained audio gets the other species."""
    root, common_species = survey
    extractor, predictor = build_extractor(model.config, None, None), build_model_predictor(model)

    def compute_scores(file, species):
        syllables = extractor.analyse_windows(root / "test" / file, range(1)).syllables
        chunk = AudioChunk(Recording(file, 10.0), range(1))
        predictions = predictor.predict_chunk(chunk, syllables, ()).predictions
        is_species = predictions.top_species == predictor.species.index(species)
        return (predictions.top_scores * is_species).sum(axis=1)

    assert model.load_training_set().recordings["rare.wav"].n_dropped
    assert compute_scores("trained.wav", RARE).max() < compute_scores("new.wav", RARE).max() / 3
    assert compute_scores("common.wav", common_species).mean() > 0.3


def test_boosted_model_scores_dropped_syllables_without_their_list(survey, tmp_path):
    model = train_sampled_model(
        survey[0] / "field", 100, model=tmp_path / "m.birdmiml", method="boost"
    )
    check_scores_are_held_out(model, survey)


def test_fused_model_scores_dropped_syllables_without_their_list(survey, tmp_path):
    directory, network_path = survey[0] / "field", write_voice_network(tmp_path)
    model = train_sampled_model(
        directory, 100, model=tmp_path / "m.birdmiml", embedder=network_path
    )
    check_scores_are_held_out(model, survey)

    extractor = build_extractor(model.config, None, network_path)
    syllables = extractor.analyse_windows(directory / "rare.wav", range(1)).syllables
    bags = Bags(syllables.features, np.array([0, len(syllables)]))
    held_out_scores, fitted_scores = (
        model.fusion.probe.score_bags(bags, np.full(len(syllables), -1), folds)
        for folds in (model.classifier.find_folds(syllables), None)
    )
    column = model.species.index(RARE)
    assert held_out_scores[:, column].max() < fitted_scores[:, column].max() / 3


def test_sampled_model_is_bounded_and_extendable_without_audio(survey, tmp_path):
    directory, progress = survey[0] / "field", CapturingProgress()
    model = train_sampled_model(directory, 100, model=tmp_path / "old.birdmiml", progress=progress)
    old_set = model.load_training_set()
    assert f"the 100 most diverse of {100 + old_set.n_dropped} syllables" in progress.text
    check_scores_are_held_out(model, survey)

    write_survey(tmp_path / "new", n_listed=3, n_unlisted=0, seed=5)
    options = {"model": tmp_path / "new.birdmiml", "from_model": model.path}
    model = train_sampled_model(tmp_path / "new", 100, **options)
    new_set = model.load_training_set()
    assert (new_set.n_syllables, len(new_set.lists)) == (100, len(old_set.lists) + 4)
    check_scores_are_held_out(model, survey)


def test_annotation_of_dropped_syllable_without_audio_is_reported():
    retained = sample_recordings({"a": make_syllables(np.arange(40) % 3)}, ["x"], 10)
    retained["a"] = replace(retained["a"], windows=(0,))
    annotations = tuple(BoxAnnotation("a", i / 4, i / 4 + 0.1, 2e3, 4e3, "x") for i in range(40))
    labels, progress = TrainingLabels({}, retained, (), annotations), CapturingProgress()
    build_training_set(labels, FeatureExtractor(FrontEndConfig()), n_jobs=1, progress=progress)
    assert "with none for 30 annotations" in progress.text


def test_each_list_of_one_long_recording_has_its_own_fold(tmp_path):
    (tmp_path / "field").mkdir()
    path = tmp_path / "field" / "long.wav"
    compose_scene(SPECIES[:2], duration_s=60).write_audio(path)
    rows = [f"long.wav,{start},{start + 15},{';'.join(SPECIES[:2])}" for start in range(0, 45, 15)]
    checklist = "\n".join(["file,start_s,end_s,species", *rows])
    (path.parent / "checklist.csv").write_text(checklist, encoding="utf-8")
    model = train_sampled_model(path.parent, 30, model=tmp_path / "m.birdmiml")
    syllables = analyse_audio(path, model.config.front_end).syllables
    folds = model.classifier.find_folds(syllables)
    is_listed = syllables.start_s < 45
    assert np.array_equal(folds[is_listed], syllables.start_s[is_listed] // 15)
    assert set(folds[syllables.start_s >= 50]) == {NO_FOLD}
