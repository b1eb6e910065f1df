"""A directory of synthetic recordings with a checklist, using recorders' file naming."""

import csv
import itertools
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from synthetic.scenes import Scene, compose_scene
from synthetic.voices import SPECIES

SITES = ("marsh", "wood")
FIRST_DAY = datetime(2025, 5, 12)
HOURS = (5, 6, 7, 12, 19)


def write_survey(
    output_directory: Path,
    *,
    n_listed: int = 12,
    n_unlisted: int = 2,
    n_birdless: int = 1,
    species: Sequence[str] = SPECIES[:3],
    duration_s: float = 5.0,
    weather: bool = False,
    seed: int = 0,
    sample_rate_hz: int = 24_000,
    suffix: str = ".wav",
    subtype: str | None = None,
) -> dict[str, Scene]:
    """Write the audio and `checklist.csv`, and return each file's scene by its relative path.

    The listed recordings come first, then the birdless (listed as empty), then the unlisted.
    `weather` adds overlapping songs, echo, wind and rain.
    """
    rng = np.random.default_rng(seed)
    # Use every pair before repeating one, so that no two species always co-occur.
    pairs = list(itertools.combinations(species, 2))
    other_combinations = list(itertools.combinations(species, 3))[::3] + [
        (name,) for name in species
    ]
    shuffled_combinations = [
        combinations[index]
        for combinations in (pairs, other_combinations)
        for index in rng.permutation(len(combinations)).tolist()
    ]
    combination_cycle = itertools.cycle(shuffled_combinations)
    species_sets = [*itertools.islice(combination_cycle, n_listed), *[()] * n_birdless]
    species_sets += itertools.islice(combination_cycle, n_unlisted)

    scenes = {}
    for index, species_set in enumerate(species_sets):
        conditions = _sample_weather(rng) if weather else {}
        scene_seed = int(rng.integers(2**31))
        scene = compose_scene(
            species_set, duration_s, seed=scene_seed, overlap=weather, **conditions
        )
        file = _format_file_stem(index) + suffix
        scene.write_audio(output_directory / file, sample_rate_hz, subtype)
        scenes[file] = scene

    listed_files = sorted(list(scenes)[: n_listed + n_birdless])
    with (output_directory / "checklist.csv").open("w", encoding="utf-8", newline="") as checklist:
        rows = [(file, "; ".join(sorted(scenes[file].species))) for file in listed_files]
        csv.writer(checklist, lineterminator="\n").writerows([("file", "species"), *rows])
    return scenes


def _sample_weather(rng: np.random.Generator) -> dict[str, float]:
    return {"echo": rng.uniform(0.2, 1), "wind": rng.uniform(), "rain": float(rng.uniform() < 0.2)}


def _format_file_stem(index: int) -> str:
    visit, site = divmod(index, len(SITES))
    day, hour_index = divmod(visit, len(HOURS))
    start = FIRST_DAY + timedelta(days=day, hours=HOURS[hour_index])
    return f"{SITES[site]}/{SITES[site].upper()}_{start:%Y%m%d_%H%M%S}"
