"""Time and peak memory to load a 100,000-row table of each checklist format.

Each table is loaded in a new process, against 5,000 recordings. Pass format names to select some.
"""

import multiprocessing
import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.tables import print_table
from birdmiml.domain.recordings import Recording
from birdmiml.formats.tables.writer import write_csv
from birdmiml.survey.loader import Survey, load_species_lists

N_ROWS, N_RECORDINGS, N_SITES, N_SPECIES = 100_000, 5_000, 50, 200
ROWS_PER_RECORDING = N_ROWS // N_RECORDINGS

# Takes a recording, the row's index within it, a species name and a random generator.
RowBuilder = Callable[[Recording, int, str, Random], dict[str, object]]


def build_wildtrax_row(recording: Recording, name: str, random: Random) -> dict[str, object]:
    return {
        "organization": "ORG",
        "project_id": 7,
        "location": recording.site,
        "latitude": 46.6,
        "longitude": 5.9,
        "observer": "A. Listener",
        "species_code": name,
        "species_common_name": f"Common {name}",
        "species_scientific_name": f"Avis {name}",
        "individual_count": 1,
        "tag_id": random.getrandbits(24),
        "detection_time": round(random.uniform(0, 180), 2),
    }


FORMATS: dict[str, RowBuilder] = {
    "wildtrax-aru": lambda recording, index, name, random: (
        build_wildtrax_row(recording, name, random)
        | {
            "recording_date_time": recording.start_time,
            "task_is_complete": "t",
            "task_duration": 180,
        }
    ),
    "wildtrax-count": lambda recording, index, name, random: (
        build_wildtrax_row(recording, name, random)
        | {"survey_date": recording.start_time, "survey_duration_method": "0-3-5-10min"}
        | {"detection_heard": random.choice("tttf"), "detection_seen": "t"}
    ),
    "point-count": lambda recording, index, name, random: {
        "Point": recording.site,
        "Date": recording.start_time_iso[:10],
        "Start": recording.start_time_iso[11:16],
        "Minutes": random.choice(["0-3", "3-5", "5-10"]),
        "Species": name,
        "Detection": random.choice("SCV"),
        "Distance": random.randrange(200),
    },
    "kaleidoscope": lambda recording, index, name, random: {
        "FOLDER": recording.site,
        "IN FILE": recording.file.rpartition("/")[2],
        "OFFSET": round(index * 30 + random.uniform(0, 20), 6),
        "DURATION": round(random.uniform(1, 5), 6),
        "Fmean": round(random.uniform(1000, 8000), 3),
        "TOP1MATCH": "cluster01",
        "TOP1DIST": round(random.random(), 6),
        "MANUAL ID": name,
    },
    "birdnet-csv": lambda recording, index, name, random: {
        "Start (s)": index * 3.0,
        "End (s)": index * 3.0 + 3,
        "Scientific name": f"Avis {name}",
        "Common name": name,
        "Confidence": round(random.uniform(0.1, 1), 4),
        "File": f"D:/survey/{recording.file}",
    },
    "birdnet-raven": lambda recording, index, name, random: {
        "Selection": index,
        "View": "Spectrogram 1",
        "Begin Time (s)": (begin_s := random.randrange(10**6) * 3.0),
        "End Time (s)": begin_s + 3,
        "Common Name": name,
        "Confidence": round(random.uniform(0.1, 1), 4),
        "Begin Path": f"D:/survey/{recording.file}",
        "File Offset (s)": index * 3.0,
    },
    "birdclef": lambda recording, index, name, random: {
        "row_id": f"{Path(recording.file).stem}_{index * 5 + 5}",
        "birds": random.choice([name, "nocall"]),
    },
}


def list_recordings() -> tuple[Recording, ...]:
    recordings = []
    for index in range(N_RECORDINGS):
        site, start = (
            f"S{index % N_SITES}",
            datetime(2025, 4, 1) + timedelta(hours=index // N_SITES),
        )
        file = f"{site}/{site}_{start:%Y%m%d_%H%M%S}.wav"
        recordings.append(Recording(file, 600, start, site, Path(file)))
    return tuple(recordings)


def write_table(path: Path, build_row: RowBuilder) -> None:
    random = Random(0)
    recordings = list_recordings()
    rows = (
        build_row(recording, index, f"bird{random.randrange(N_SPECIES)}", random).values()
        for recording in recordings
        for index in range(ROWS_PER_RECORDING)
    )
    write_csv(path, list(build_row(recordings[0], 0, "", random)), rows)


def measure_loading(path: Path) -> tuple[str, float, int]:
    """Return the list count, the CPU seconds, and the peak resident megabytes of this process."""
    survey = Survey(path.parent, list_recordings())
    started_s = process_time()
    result = load_species_lists(survey, [path])
    elapsed_s = process_time() - started_s
    assert not result.unmatched, result.warnings
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{len(result.lists):,}", elapsed_s, peak >> (20 if sys.platform == "darwin" else 10)


def iter_rows(directory: Path) -> Iterator[tuple[object, ...]]:
    for name in sys.argv[1:] or FORMATS:
        write_table(path := directory / f"{name}.csv", FORMATS[name])
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            yield name, *executor.submit(measure_loading, path).result()


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        print_table(["Format", "Lists", "CPU (s)", "Peak (MB)"], iter_rows(Path(directory)))
