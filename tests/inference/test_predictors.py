import pickle

import numpy as np
import pytest

from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.recordings import Recording
from birdmiml.extraction.chunks import AudioChunk
from birdmiml.inference.predictors import ClusterPredictor, ModelPredictor
from birdmiml.model.sound_types import fit_sound_types


@pytest.fixture(scope="module")
def analysis(small_survey):
    path = small_survey.audio_directory / next(iter(small_survey.scenes))
    return analyse_audio(path, FrontEndConfig())


@pytest.fixture(params=["model", "clusters"])
def predictor(request, trained_model, analysis):
    if request.param == "model":
        return ModelPredictor(trained_model)
    return ClusterPredictor(fit_sound_types(analysis.syllables.features))


def test_predictor_returns_one_row_per_syllable_window_and_species(predictor, analysis):
    windows = range(len(analysis.silent_windows))
    chunk = AudioChunk(Recording("a.wav", analysis.duration_s), windows)
    species_count = len(predictor.model.species) if predictor.model else 0
    predictions, evidence, _ = predictor.predict_chunk(chunk, analysis.syllables, ())
    scores, states = predictor.predict_presence(analysis, evidence)
    assert len(predictions) == len(analysis.syllables)
    assert evidence.shape == (len(windows), species_count)
    assert scores.shape == states.shape == (species_count,) and states.dtype == np.int8
    assert predictor.list_warnings(analysis) == []


def test_predictor_keeps_its_id_when_pickled(predictor):
    assert pickle.loads(pickle.dumps(predictor)).id == predictor.id
