"""What each part of the default method adds on NIPS4B, and what it costs in CPU time.

Given BirdNET's network and its list of labels, a last row scores that as shipped.
"""

import os
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.folds import Folds, create_parser, is_labelled, read_result_rows
from benchmarks.processes import HOUR_S, RATE_HZ, build_birdsong
from benchmarks.tables import get_data_directory, print_table
from birdmiml.audio import analysis
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.miml import landmarks, pooled_labels, pooled_ridge, transfer
from birdmiml.miml.context import ContextKernel
from birdmiml.storage.model_file import load_model

METRIC_NAMES = "auc", "map", "present", "f1", "calls"
TIMED_S = 300
compute_shape_features = analysis.compute_shape_features


def omit_shape_features(*arguments):
    shapes = compute_shape_features(*arguments)
    return shapes._replace(features=np.zeros_like(shapes.features))


def omit_texture_features(_level, regions, *_):
    return np.zeros((len(regions.boxes), analysis.FEATURE_BLOCK_WIDTHS["texture"]), np.float32)


ABLATIONS = {
    "Default": nullcontext(),
    "38 features only": patch.multiple(
        analysis,
        compute_shape_features=omit_shape_features,
        compute_texture_features=omit_texture_features,
    ),
    "No shape features": patch.object(analysis, "compute_shape_features", omit_shape_features),
    "No texture features": patch.object(
        analysis, "compute_texture_features", omit_texture_features
    ),
    "One round of pseudo-labels": patch.object(pooled_labels, "N_ROUNDS", 1),
    "Random landmarks": patch.object(landmarks, "_DISTANCE_POWER", 0),
    "No site weights": patch.object(transfer, "_DOMAIN_BALANCE_POWER", 0),
    "No generated noise": patch.object(transfer, "_NEGATIVE_WEIGHT", 0),
    "No repeat pooling": patch.object(pooled_ridge, "_REPEAT_KERNEL", ContextKernel(1, 1, 1e9)),
}


def measure_cpu_s(work: Callable[[], object]) -> float:
    started_s = time.process_time()
    work()
    return time.process_time() - started_s


def measure_ablation(folds: Folds, title: str) -> list[object]:
    with TemporaryDirectory() as work, ABLATIONS[title]:
        folds = replace(folds, jobs=1, work_directory=Path(work))
        # The features themselves may have been changed, so none may come from the cache.
        with patch.dict(os.environ, BIRDMIML_CACHE=work):
            train_s = measure_cpu_s(lambda: [folds.train_fold(fold) for fold in folds.folds]) / len(
                folds.folds
            )
            foreign_results = [
                folds.annotate(get_data_directory() / "masks", folds.train_fold(k))
                for k in folds.folds
            ]
            metrics, fraction = (
                folds.score_results(folds.annotate_folds()),
                is_labelled(read_result_rows("syllables", foreign_results)).mean(),
            )
        soundfile.write(path := Path(work, "timed.wav"), build_birdsong(TIMED_S), RATE_HZ)
        classifier = load_model(folds.train_fold(folds.folds[0])).classifier
        with threadpool_limits(1):
            times_s = [
                measure_cpu_s(
                    lambda: classifier.predict_scores(
                        analysis.analyse_audio(path, FrontEndConfig()).syllables
                    )
                )
                for _ in range(5)
            ]
        annotate_s = min(times_s) * HOUR_S / TIMED_S
    usages = f"{train_s:.1f}", f"{annotate_s:.1f}"
    return [title, *(metrics[name] for name in METRIC_NAMES), fraction, *usages]


def measure_birdnet(folds: Folds, network: Path, labels: Path) -> list[object]:
    from benchmarks.annotate_speed import measure_birdnet_s_per_hour
    from benchmarks.birdnet import compute_best_metrics, predict_windows

    metrics = compute_best_metrics(folds, predict_windows(folds, network, labels))
    annotate_s = measure_birdnet_s_per_hour(network, build_birdsong(TIMED_S), n_jobs=1)
    return ["BirdNET", *(metrics[name] for name in METRIC_NAMES), "", "", f"{annotate_s:.1f}"]


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--birdnet", nargs=2, type=Path, metavar=("TFLITE", "LABELS"))
    options = parser.parse_args()
    folds = Folds.from_options(options)

    def iter_rows():
        yield from (measure_ablation(folds, title) for title in ABLATIONS)
        if options.birdnet:
            yield measure_birdnet(folds, *options.birdnet)

    print_table(["", *METRIC_NAMES, "Oregon named", "Train (s)", "Score (s/h)"], iter_rows())
