"""What a cascade that drops plain noise would save, and what it would cost in f1.

Its first stage sees a syllable's box, its second the 38 published features. It learns to pass the
training syllables that the model names. Each NIPS4B test clip is heard as it is, and mixed at
equal loudness with one of its fold's five busiest birdless clips.
"""

import time
import timeit
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

import birdmiml
from benchmarks.folds import Folds, create_parser, read_result_rows
from benchmarks.tables import print_table
from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.features import N_PUBLISHED_FEATURES
from birdmiml.audio.syllables import Syllables
from birdmiml.audio.texture import compute_texture_features
from birdmiml.boosting import Cascade, OnDemand
from birdmiml.explanation.fitting import build_sample
from birdmiml.extraction.extractor import FeatureExtractor
from birdmiml.storage.model_file import Model, load_model

RECALLS = 0.99, 0.95
GROUPS = range(4), range(4, 4 + N_PUBLISHED_FEATURES)


def compute_cheap_features(syllables: Syllables, group: int) -> np.ndarray:
    if group == 1:
        return syllables.features[:, :N_PUBLISHED_FEATURES]
    low, high = syllables.low_hz, syllables.high_hz
    return np.column_stack([syllables.end_s - syllables.start_s, low, high, high - low])


def fit_cascade(model: Model, recall: float) -> Cascade:
    parts = [recording.syllables for recording in model.load_training_set().recordings.values()]
    syllables = Syllables.concatenate(parts)
    features = np.hstack([compute_cheap_features(syllables, group) for group in (0, 1)])
    cascade = Cascade((10, 60), recall=recall, groups=GROUPS, is_filter=True)
    return cascade.fit(features, build_sample(model).species >= 0)


def compute_pass_mask(cascade: Cascade, syllables: Syllables) -> np.ndarray:
    inputs = OnDemand(
        len(syllables), GROUPS, lambda group, rows: compute_cheap_features(syllables[rows], group)
    )
    return cascade.graph_.walk(inputs).scores[:, 0] > 0


def create_noisy_audio(folds: Folds, fold: int) -> Path:
    clips, audio = folds.get_test_clips(fold), folds.copy_test_audio(fold)
    counts = read_result_rows("syllables", [folds.annotate(audio, folds.train_fold(fold))])[
        "file"
    ].value_counts()
    birdless = counts[counts.index.isin(clips.loc[clips["species"] == "", "file"])]

    def mix_noise(directory: Path) -> None:
        for file, noise_file in zip(clips["file"], cycle(birdless.index[:5]), strict=False):
            waveform, rate_hz = soundfile.read(audio / file)
            noise = np.resize(soundfile.read(audio / noise_file)[0], waveform.shape)
            mixed = waveform / waveform.std() + noise / noise.std()
            soundfile.write(directory / file, mixed / abs(mixed).max() / 2, rate_hz)

    return folds.get_or_create_directory(f"noisy-{fold}", mix_noise)


def annotate_with_cascade(
    cascade: Cascade, audio: Path, model: Path, output_directory: Path
) -> Path:
    extract_chunk = FeatureExtractor.extract_chunk

    def extract_filtered_chunk(extractor, chunk):
        extraction_result = extract_chunk(extractor, chunk)
        syllables = extraction_result.analysis.syllables
        retained = syllables[compute_pass_mask(cascade, syllables)]
        return extraction_result._replace(
            analysis=replace(extraction_result.analysis, syllables=retained)
        )

    with patch.object(FeatureExtractor, "extract_chunk", extract_filtered_chunk):
        birdmiml.annotate(audio, model=model, out=output_directory, images="none", jobs=1)
    return output_directory


def measure_cpu_s(cascade: Cascade, file: Path, model: Model) -> tuple[float, float]:
    """The CPU time to analyse and score a clip, and what the cascade saves of it, net."""
    front_end, score = model.config.front_end, model.classifier.predict_scores
    with patch(
        "birdmiml.audio.analysis.compute_texture_features", wraps=compute_texture_features
    ) as spy:
        syllables = analyse_audio(file, front_end).syllables
    levels, regions, shapes, _ = spy.call_args.args

    def run_expensive_steps(rows: np.ndarray | slice) -> None:
        selected_regions = regions._replace(boxes=regions.boxes[rows])
        compute_texture_features(
            levels, selected_regions, shapes._make(column[rows] for column in shapes), front_end
        )
        score(syllables[rows])

    total_s, unfiltered_s, filtered_s = (
        min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))
        for work in (
            lambda: score(analyse_audio(file, front_end).syllables),
            lambda: run_expensive_steps(slice(None)),
            lambda: run_expensive_steps(compute_pass_mask(cascade, syllables)),
        )
    )
    return total_s, unfiltered_s - filtered_s


def iter_rows(folds: Folds, temporary_directory: Path) -> Iterator[list[object]]:
    paths = [folds.train_fold(fold) for fold in folds.folds]
    for title, get_audio in (
        ("As recorded", Folds.copy_test_audio),
        ("With noise", create_noisy_audio),
    ):
        audio = [get_audio(folds, fold) for fold in folds.folds]
        baseline_results = list(map(folds.annotate, audio, paths))
        before = folds.score_results(baseline_results)
        yield [title, "none", "", "", before["f1"], before["auc"]]
        for recall in RECALLS:
            results, times = [], []
            for directory, model in zip(audio, map(load_model, paths), strict=True):
                cascade, output_directory = (
                    fit_cascade(model, recall),
                    temporary_directory / f"{directory.name}-{recall}",
                )
                results.append(
                    annotate_with_cascade(cascade, directory, model.path, output_directory)
                )
                times += [
                    measure_cpu_s(cascade, file, model) for file in sorted(directory.iterdir())[::4]
                ]
            total_s, saved_s = np.sum(times, axis=0)
            dropped = 1 - len(read_result_rows("syllables", results)) / len(
                read_result_rows("syllables", baseline_results)
            )
            after, saved = folds.score_results(results), f"{saved_s / total_s:.1%}"
            yield [title, f"{recall:.0%}", f"{dropped:.1%}", saved, after["f1"], after["auc"]]


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory, threadpool_limits(1):
        print_table(
            ["Audio", "Recall of a stage", "Dropped", "Time saved", "f1", "auc"],
            iter_rows(
                Folds.from_options(create_parser(__doc__).parse_args()), Path(temporary_directory)
            ),
        )
