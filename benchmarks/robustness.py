"""What NIPS4B models do with foreign sound, long recordings and poor lists."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr

from benchmarks.folds import Folds, create_parser, is_labelled, read_result_rows
from benchmarks.tables import get_data_directory, print_table

Rows = Iterator[tuple[str, object, object]]
RATE_HZ, LOW_RATE_HZ = 44_100, 16_000
HOUR_S, OPENING_S = 3600, 300
N_WITHHELD, N_INSERTED, N_JOINED, WRONG_SHARE = 10, 5, 4, 0.2


def read_samples(folds: Folds, file: str) -> np.ndarray:
    return soundfile.read(folds.source / "audio" / file, dtype="int16")[0]


def parse_species_sets(clips: pd.DataFrame) -> list[set[str]]:
    return [set(cell.split(";")) - {""} for cell in clips["species"]]


def replace_lists(clips: pd.DataFrame, lists: list[set[str]]) -> pd.DataFrame:
    return clips.assign(species=[";".join(sorted(species_set)) for species_set in lists])


def get_all_species(folds: Folds) -> list[str]:
    return sorted(set().union(*parse_species_sets(folds.clips)))


def measure_f1_ratio(folds: Folds, title: str, results: list[Path], minimum: float) -> Rows:
    f1, baseline = (
        folds.score_results(results)["f1"],
        folds.score_results(folds.annotate_folds())["f1"],
    )
    yield f"{title}: f1 kept ({f1:.3f} of {baseline:.3f})", f1 / baseline, f"{minimum} or more"


def measure_oregon(folds: Folds) -> Rows:
    results = [
        folds.annotate(get_data_directory() / "masks", folds.train_fold(fold))
        for fold in folds.folds
    ]
    yield (
        "Oregon clips: syllables named",
        is_labelled(read_result_rows("syllables", results)).mean(),
        "0.25 or less",
    )


def measure_low_rate(folds: Folds) -> Rows:
    def write_resampled(fold: int, directory: Path) -> None:
        for file in folds.get_test_clips(fold)["file"]:
            resampled = soxr.resample(read_samples(folds, file) / 2**15, RATE_HZ, LOW_RATE_HZ)
            soundfile.write(directory / file, resampled, LOW_RATE_HZ)

    results = [
        folds.annotate(
            folds.get_or_create_directory(f"16khz-{fold}", partial(write_resampled, fold)),
            folds.train_fold(fold),
        )
        for fold in folds.folds
    ]
    yield from measure_f1_ratio(folds, "Test clips at 16 kHz", results, 0.75)


def select_withheld_species(folds: Folds) -> set[str]:
    return set(np.random.default_rng(0).choice(get_all_species(folds), N_WITHHELD, replace=False))


def split_by_withheld(folds: Folds, fold: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training clips that list no withheld species, and the rest."""
    clips, withheld = folds.get_training_clips(fold), select_withheld_species(folds)
    keep_mask = np.array(
        [withheld.isdisjoint(species_set) for species_set in parse_species_sets(clips)]
    )
    return clips[keep_mask], clips[~keep_mask]


def train_without_withheld(folds: Folds, fold: int) -> Path:
    return folds.train(f"withheld-{fold}", split_by_withheld(folds, fold)[0])


def measure_withheld(folds: Folds) -> Rows:
    """Counts the syllables that lie on calls of withheld species and of no other."""
    withheld = select_withheld_species(folds)
    for title, get_model in (
        ("withheld", partial(train_without_withheld, folds)),
        ("learned", folds.train_fold),
    ):
        syllables = folds.match_syllables(folds.annotate_folds(get_model))
        withheld_syllables = syllables[
            [bool(calls) and calls <= withheld for calls in syllables["calls"]]
        ]
        yield (
            f"Ten species {title}: their syllables named",
            is_labelled(withheld_syllables).mean(),
            "",
        )


def measure_extension(folds: Folds) -> Rows:
    """Adds the withheld species with `--from`, given only the new clips' audio."""

    def get_model(fold: int) -> Path:
        new = split_by_withheld(folds, fold)[1]
        audio = folds.copy_clips(f"new-{fold}", new)
        return folds.train(
            f"extended-{fold}", new, audio, base_model=train_without_withheld(folds, fold)
        )

    withheld = select_withheld_species(folds)
    new_only = replace_lists(
        folds.clips, [species_set & withheld for species_set in parse_species_sets(folds.clips)]
    )
    for title, clips in ("all", folds.clips), ("the new", new_only):
        added, from_scratch = (
            folds.score_results(folds.annotate_folds(m), clips)["map"] for m in (get_model, None)
        )
        metrics = f"map of {title} species ({added:.3f}; {from_scratch:.3f} from scratch)"
        yield f"Ten species added: change in {metrics}", added - from_scratch, "within 0.03"


def measure_birdless_hour(folds: Folds) -> Rows:
    """Birdless test clips repeated to an hour; then with a few bird clips written over it."""

    def select_inserted_clips(fold: int) -> pd.DataFrame:
        return folds.get_test_clips(fold).query("species != ''").sample(N_INSERTED, random_state=0)

    def write_audio(fold: int, directory: Path) -> None:
        birdless = folds.get_test_clips(fold).query("species == ''")["file"]
        long = np.resize(
            np.concatenate([read_samples(folds, f) for f in birdless]), HOUR_S * RATE_HZ
        )
        soundfile.write(directory / "birdless.flac", long, RATE_HZ)
        soundfile.write(directory / "opening.flac", long[: OPENING_S * RATE_HZ], RATE_HZ)
        starts = np.linspace(0, len(long), N_INSERTED + 2, dtype=int)[1:-1]
        for start, file in zip(starts + RATE_HZ, select_inserted_clips(fold)["file"], strict=True):
            clip = read_samples(folds, file)
            long[start : start + len(clip)] = clip
        soundfile.write(directory / "hidden.flac", long, RATE_HZ)

    def get_present_species(results: Path, *files: str) -> set[str]:
        rows = read_result_rows("species", [results])
        is_present = pd.to_numeric(rows["present"]) == 1
        return set(rows.loc[is_present & rows["file"].isin(files), "species"])

    counts = []
    for fold, baseline in zip(folds.folds, folds.annotate_folds(), strict=True):
        results = folds.annotate(
            folds.get_or_create_directory(f"hour-{fold}", partial(write_audio, fold)),
            folds.train_fold(fold),
        )
        clips = select_inserted_clips(fold)
        alone = get_present_species(baseline, *clips["file"]) & set().union(
            *parse_species_sets(clips)
        )
        present_sets = [
            get_present_species(results, f"{name}.flac")
            for name in ("birdless", "opening", "hidden")
        ]
        counts.append(
            [len(species) for species in (*present_sets[:2], alone, present_sets[2] & alone)]
        )
    full_counts, opening, n_alone, n_retained = np.transpose(counts).tolist()
    yield "Birdless hour: species present, by fold", full_counts, "1 or fewer"
    yield "Its first five minutes", opening, "no fewer than the hour"
    title = "Bird clips hidden in it: species still found, of those rightly found alone"
    yield title, f"{sum(n_retained)} of {sum(n_alone)}", "most"


def join_clips(folds: Folds, fold: int) -> tuple[pd.DataFrame, Path]:
    """The training clips, shuffled and joined into longer files under merged lists."""
    shuffled = folds.get_training_clips(fold).sample(frac=1, random_state=0)
    runs = {
        f"{number:03}.flac": run
        for number, run in shuffled.groupby(np.arange(len(shuffled)) // N_JOINED)
    }

    def write_audio(directory: Path) -> None:
        for file, run in runs.items():
            waveform = np.concatenate([read_samples(folds, clip) for clip in run["file"]])
            soundfile.write(directory / file, waveform, RATE_HZ)

    merged = [set().union(*parse_species_sets(run)) for run in runs.values()]
    return replace_lists(pd.DataFrame({"file": list(runs)}), merged), folds.get_or_create_directory(
        f"runs-{fold}", write_audio
    )


def corrupt_lists(folds: Folds, clips: pd.DataFrame) -> pd.DataFrame:
    """Each entry that is made wrong loses a true species and gains a false one."""
    rng, species, lists = (
        np.random.default_rng(0),
        get_all_species(folds),
        parse_species_sets(clips),
    )
    entries = [(row, name) for row, species_set in enumerate(lists) for name in sorted(species_set)]
    corrupted = [set(species_set) for species_set in lists]
    for entry in rng.choice(len(entries), round(WRONG_SHARE * len(entries)), replace=False):
        row, name = entries[entry]
        others = [other for other in species if other not in lists[row] | corrupted[row]]
        corrupted[row] ^= {name, str(rng.choice(others))}
    return replace_lists(clips, corrupted)


def measure_poor_lists(folds: Folds, *, joined: bool, wrong: bool) -> Rows:
    def get_model(fold: int) -> Path:
        clips, audio = join_clips(folds, fold) if joined else (folds.get_training_clips(fold), None)
        name = f"{'joined-' * joined}{'wrong-' * wrong}{fold}"
        return folds.train(name, corrupt_lists(folds, clips) if wrong else clips, audio)

    conditions = ["clips joined in fours"] * joined + ["20% of entries wrong"] * wrong
    yield from measure_f1_ratio(
        folds, " and ".join(conditions).capitalize(), folds.annotate_folds(get_model), 0.85
    )


TRIALS = {
    "oregon": measure_oregon,
    "16khz": measure_low_rate,
    "withheld": measure_withheld,
    "hour": measure_birdless_hour,
    "joined": partial(measure_poor_lists, joined=True, wrong=False),
    "wrong": partial(measure_poor_lists, joined=False, wrong=True),
    "joined-wrong": partial(measure_poor_lists, joined=True, wrong=True),
    "from": measure_extension,
}

if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    options = parser.parse_args()
    folds = Folds.from_options(options)
    rows = (row for name in options.only for row in TRIALS[name](folds))
    print_table(["Trial", "Measured", "Aim"], rows)
