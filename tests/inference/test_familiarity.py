import birdmiml
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.inference.familiarity import describe_unfamiliar_audio
from synthetic import SPECIES, compose_scene
from tests.support.fixtures import read_csv_rows


def make_recordings(site, *familiarities):
    return [StoredRecording("a.wav", site=site, familiarity=value) for value in familiarities]


def test_description_names_only_sites_with_many_unfamiliar_recordings():
    known_site = make_recordings("wood", 0.2, *[0.9] * 9)
    assert not describe_unfamiliar_audio(known_site)
    text = describe_unfamiliar_audio(known_site + make_recordings("coast", 0.1, 0.3, None))
    assert "3 recordings of 12, mostly at coast " in text


def test_recordings_table_separates_trained_from_foreign_birds(trained_model, tmp_path):
    compose_scene(SPECIES[:2], seed=77).write_audio(tmp_path / "audio" / "a-trained.wav")
    compose_scene(SPECIES[3:], seed=77).write_audio(tmp_path / "audio" / "b-foreign.wav")
    result = birdmiml.annotate(
        tmp_path / "audio", model=trained_model.path, out=tmp_path / "output", images="none"
    )
    trained_row, foreign_row = read_csv_rows(result.folder / "recordings.csv")
    assert float(foreign_row["familiarity"]) < 0.5 < float(trained_row["familiarity"])
