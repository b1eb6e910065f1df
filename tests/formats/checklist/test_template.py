from pathlib import Path

from birdmiml.domain.recordings import Recording
from birdmiml.formats.checklist.template import write_template
from birdmiml.survey.checklists.reader import read_checklists
from birdmiml.survey.loader import open_survey
from birdmiml.survey.species_resolver import SpeciesResolver
from tests.support.checklist_factory import RECORDINGS


def test_template_round_trips_and_is_never_overwritten(tmp_path):
    recordings = [*RECORDINGS, Recording("=1,2;3.wav", 9, path=Path("x"))]
    path = tmp_path / "Checklist.csv"
    assert write_template(path, recordings)
    assert open_survey(tmp_path, allow_empty=True).checklist_paths == (path,)
    result = read_checklists([path], recordings, SpeciesResolver())
    assert (result.lists, result.n_not_surveyed, result.warnings) == ([], 5, [])
    path.write_bytes(path.read_bytes().replace(b"?", b"Wren"))
    assert not write_template(path, recordings)
    assert len(read_checklists([path], recordings, SpeciesResolver()).lists) == 5
