"""BirdNET on the NIPS4B folds, as results directorys that the scorer reads."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from ai_edge_litert.interpreter import Interpreter

from benchmarks.folds import Folds

RATE_HZ, WINDOW_S = 48_000, 3
THRESHOLDS = 0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4
SYNONYMS = {
    "Regulus ignicapillus": "Regulus ignicapilla",
    "Sylvia cantillans": "Curruca iberiae",
    "Sylvia melanocephala": "Curruca melanocephala",
    "Sylvia undata": "Curruca undata",
}


def predict_windows(folds: Folds, network: Path, labels: Path) -> pd.DataFrame:
    """Its score for each of the survey's species in each 3 s window; a last short one is padded."""
    network_species = [line.split("_")[0] for line in labels.read_text("utf-8").splitlines()]
    species = folds.clips["species"].str.get_dummies(";").columns
    columns = [network_species.index(SYNONYMS.get(name, name)) for name in species]
    interpreter = Interpreter(str(network), num_threads=1)
    interpreter.allocate_tensors()
    (input_tensor,), (output_tensor,) = (
        interpreter.get_input_details(),
        interpreter.get_output_details(),
    )
    rows = []
    for file in folds.clips["file"]:
        samples, rate_hz = soundfile.read(folds.source / "audio" / file, dtype="float32")
        duration_s, samples = len(samples) / rate_hz, soxr.resample(samples, rate_hz, RATE_HZ)
        for start_s in np.arange(0, max(duration_s - 1, 1), WINDOW_S, dtype=int):
            window = samples[start_s * RATE_HZ :][: WINDOW_S * RATE_HZ]
            window = np.pad(window, (0, WINDOW_S * RATE_HZ - len(window)))
            interpreter.set_tensor(input_tensor["index"], window[None])
            interpreter.invoke()
            scores = 1 / (1 + np.exp(-interpreter.get_tensor(output_tensor["index"])[0, columns]))
            span = file, start_s, min(start_s + WINDOW_S, duration_s)
            rows += [(*span, *pair) for pair in zip(species, scores, strict=True)]
    return pd.DataFrame(rows, columns=["file", "start_s", "end_s", "species", "score"])


def compute_best_metrics(folds: Folds, detections: pd.DataFrame) -> dict[str, float]:
    """Each figure at its own best threshold, naming each window's best species or all of them."""
    (results := folds.work_directory / "birdnet").mkdir(exist_ok=True)
    by_file = detections.groupby(["file", "species"], as_index=False)["score"].max()
    metrics = []
    top_rows = detections.loc[detections.groupby(["file", "start_s"])["score"].idxmax()]
    for threshold, rows in [
        *product(THRESHOLDS, [top_rows]),
        *product(THRESHOLDS[1:], [detections]),
    ]:
        rows[rows["score"] >= threshold].to_csv(results / "syllables.csv", index=False)
        present = (by_file["score"] >= threshold).astype(int)
        by_file.assign(present=present).to_csv(results / "species.csv", index=False)
        metrics.append(folds.score_results([results]))
    return pd.DataFrame(metrics).max().to_dict()
