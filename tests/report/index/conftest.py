import pytest

from birdmiml.workflow.outputs import write_outputs
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

MARKUP = '"></script><img src=x onerror=alert(1)>'


@pytest.fixture(scope="session")
def index_path(tmp_path_factory):
    """An index.html with pictures, verdicts, awkward names and a failed file."""
    song = [(1 + 0.5 * index, "Mésange", 0.6) for index in range(13)]
    recordings = [
        RecordingSpec("bois é/a #&%20.wav", [*song, (9, MARKUP, 0.6)], "2025-05-12 05:00"),
        RecordingSpec("marsh/b.wav", [(1, "Wren", 0.7), (12, "Wren", 0.9)], "2025-05-13 06:00", 20),
        RecordingSpec("marsh/c.wav", failed=True),
        RecordingSpec("marsh/d.wav", [(1, "Wren", 0.7)], "2025-05-15 06:00", 3),
    ]
    root = tmp_path_factory.mktemp("index")
    directory = write_results_directory(root, recordings, (MARKUP, "Mésange", "Wren"), audio=True)
    write_outputs(directory)
    add_verdict(directory, recordings[0].file, 1, "Mésange")
    add_verdict(directory, "marsh/d.wav", 1, "Dipper", proposed="Wren")
    write_outputs(directory)
    return directory / "index.html"
