"""The precision of names in each score band on NIPS4B, at known and at new sites."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.folds import Folds, create_parser, is_labelled, read_csv, read_result_rows
from benchmarks.tables import print_table

FOLD_FILES = {"Known sites": "folds.csv", "New sites": "site_folds.csv"}
MIN_BAND_COUNT = 50


def annotate_by_site(folds: Folds, fold_file: str) -> pd.DataFrame:
    """Return every clip's syllables, labelled by the model of the other folds in `fold_file`."""
    sites = read_csv(folds.source / "site_folds.csv")[["file", "site"]]
    fold_indices = read_csv(folds.source / fold_file)[["file", "fold"]]
    clips = folds.clips.drop(columns="fold").merge(sites).merge(fold_indices)
    clips["file"] = clips["site"] + "/" + clips["file"]

    def copy_survey(name: str, files: pd.Series) -> Path:
        def populate(directory: Path) -> None:
            for file in map(Path, files):
                (directory / file.parent).mkdir(exist_ok=True)
                shutil.copy2(folds.source / "audio" / file.name, directory / file)

        return folds.get_or_create_directory(name, populate)

    all_audio, results = copy_survey("sites", clips["file"]), []
    for fold in folds.folds:
        name, is_test = f"{Path(fold_file).stem}-{fold}", clips["fold"] == fold
        model = folds.train(name, clips[~is_test], all_audio)
        results.append(folds.annotate(copy_survey(name, clips.loc[is_test, "file"]), model))
    return read_result_rows("syllables", results)


def measure_bands(syllables: pd.DataFrame, clips: pd.DataFrame) -> pd.DataFrame:
    """Return the count, mean score and precision of each band with enough names."""
    species_by_stem = {Path(clip.file).stem: clip.species.split(";") for clip in clips.itertuples()}
    named = syllables[is_labelled(syllables)].astype({"score": float})
    named["correct"] = [
        row.species in species_by_stem[Path(row.file).stem] for row in named.itertuples()
    ]
    bands = named.groupby(np.minimum(np.floor(10 * named["score"]), 9).rename("band") / 10).agg(
        names=("score", "size"), score=("score", "mean"), precision=("correct", "mean")
    )
    return bands[bands["names"] >= MIN_BAND_COUNT]


def draw_diagram(bands_by_title: dict[str, pd.DataFrame], path: Path) -> None:
    figure = Figure((6, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.5", linewidth=1, label="Precision equals score")
    axes.fill_between([0, 1], [-0.1, 0.9], [0, 1], color="0.92", label="Up to 0.1 below")
    for (title, bands), marker in zip(bands_by_title.items(), "os", strict=True):
        axes.plot(bands["score"], bands["precision"], marker=marker, label=title)
    axes.set(xlim=(0.25, 1), ylim=(0.15, 1.02), xlabel="Mean score of the band")
    axes.set(ylabel="Share of names that are on the clip's list")
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--image", type=Path, default=Path("docs/reliability.png"))
    options = parser.parse_args()
    folds = Folds.from_options(options)
    bands_by_title = {
        title: measure_bands(annotate_by_site(folds, fold_file), folds.clips)
        for title, fold_file in FOLD_FILES.items()
    }
    draw_diagram(bands_by_title, options.image)
    print_table(
        ["Sites", "Band", "Names", "Mean score", "Precision"],
        ([title, *row] for title, bands in bands_by_title.items() for row in bands.itertuples()),
    )
