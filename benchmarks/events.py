"""How many events a marked song gets, on NIPS4B and on the Powdermill dawn chorus.

Each set is labelled with its species lists. A marked song gets the events of its species that
overlap it in time. NIPS4B marks single calls, so a second row joins those that are at most
JOIN_GAP_S apart. Pass a directory to keep the results between runs.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import birdmiml
from benchmarks.tables import get_data_directory, print_table

DATA_SETS = ("nips4b", "powdermill")
JOIN_GAP_S = 0.5
HEADERS = (
    *("Data", "Marks", "Found", "Syllables per found mark", "Events per found mark"),
    *("Found marks with one event", "Marks per matched event"),
)


def count_overlaps(rows: pd.DataFrame, other_rows: pd.DataFrame) -> np.ndarray:
    """Count, for each of `rows`, the `other_rows` of its file and species that overlap it."""
    pairs = rows.reset_index().merge(other_rows, on=["file", "species"], suffixes=("", "_other"))
    pairs = pairs[(pairs.start_s < pairs.end_s_other) & (pairs.start_s_other < pairs.end_s)]
    return pairs["index"].value_counts().reindex(rows.index, fill_value=0).to_numpy()


def join_annotations(annotations: pd.DataFrame) -> pd.DataFrame:
    annotations, keys = annotations.sort_values(["file", "species", "start_s"]), ["file", "species"]
    previous_end_s = (
        annotations.assign(end_s=annotations.groupby(keys).end_s.cummax())
        .groupby(keys)
        .end_s.shift()
    )
    songs = annotations.groupby(
        (~(annotations.start_s - previous_end_s <= JOIN_GAP_S)).cumsum().to_numpy()
    )
    return songs.agg({"file": "first", "species": "first", "start_s": "min", "end_s": "max"})


def measure_events(name: str, results_directory: Path) -> Iterator[list[object]]:
    directory = get_data_directory() / name
    birdmiml.annotate(
        directory / "audio",
        checklist=directory / "checklist.csv",
        out=results_directory,
        images="none",
    )
    events, syllables, presence = (
        pd.read_csv(results_directory / f"{table}.csv")
        for table in ("events", "syllables", "species")
    )
    annotations = pd.read_csv(directory / "calls.csv")
    annotations = annotations[annotations.species.isin(presence.species)]
    yield [name, *compare_marks(annotations, events, syllables)]
    if name == "nips4b":
        yield [f"{name}, joined", *compare_marks(join_annotations(annotations), events, syllables)]


def compare_marks(
    annotations: pd.DataFrame, events: pd.DataFrame, syllables: pd.DataFrame
) -> list[object]:
    event_counts, mark_counts = (
        count_overlaps(annotations, events),
        count_overlaps(events, annotations),
    )
    is_found = event_counts > 0
    return [
        *(len(annotations), f"{is_found.mean():.0%}"),
        f"{count_overlaps(annotations, syllables)[is_found].mean():.2f}",
        f"{event_counts[is_found].mean():.2f}",
        f"{(event_counts[is_found] == 1).mean():.1%}",
        f"{mark_counts[mark_counts > 0].mean():.2f}",
    ]


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        root = Path(sys.argv[1] if sys.argv[1:] else temporary_directory)
        print_table(
            HEADERS, [row for name in DATA_SETS for row in measure_events(name, root / name)]
        )
