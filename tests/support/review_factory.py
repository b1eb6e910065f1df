"""A small results directory with known labels, written without training a model."""

from datetime import datetime

import numpy as np
import pandas as pd

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.vectors import VECTOR_LENGTH
from birdmiml.domain.verdicts import RIGHT, WRONG, Verdict
from birdmiml.hashing import compute_content_hash
from birdmiml.report.csv_tables import write_tables
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results
from synthetic import Call, Scene

MARKUP = "<img src=x onerror=alert(1)>"
SPECIES = ("Wren", "Robin", MARKUP)
N_FILES = 12
DURATION_S = 4.0
# Rows of (start_s, end_s, low_hz, high_hz): a Wren song of three syllables, an overlapping Robin
# syllable at a lower frequency, and a second Wren song of one syllable.
BOXES = np.array(
    [
        (0.5, 0.7, 5000, 6000),
        (0.8, 1.0, 5000, 6000),
        (0.9, 1.3, 2000, 2500),
        (1.1, 1.3, 5000, 6000),
        (3.0, 3.2, 5000, 6000),
    ]
)
LABELS = np.array([0, 0, 1, 0, 0])


def get_file_name(index):
    return f"{'marsh' if index % 2 else 'bois é'}/{index:02} #&.wav"


def get_score(index):
    return 0.405 + 0.05 * index


def write_results(root, *, model_id="first", shift_s=0.0):
    """Write `root/field` and `root/field-results`, and return the latter.

    Scores increase with the file index. Each species list has Wren and Robin, except that the
    first has MARKUP instead of Robin. An empty `model_id` stores sound types and no lists.
    `shift_s` is added to the times of the stored syllables.
    """
    audio_directory, results_directory = root / "field", root / "field-results"
    calls = tuple(Call("", start_s, end_s, pitch_hz=band) for start_s, end_s, *band in BOXES)
    boxes = (BOXES + np.array([shift_s, shift_s, 0, 0])).T
    outlines = np.full((len(BOXES), 128), 255, np.uint8)
    syllables = Syllables(*boxes, outlines, np.empty((len(BOXES), 0)))
    with ResultsWriter(results_directory) as writer:
        writer.reset_results(species=SPECIES if model_id else (), model_id=model_id)
        writer.set_audio_directory(audio_directory)
        for index in range(N_FILES):
            file = get_file_name(index)
            audio_path = audio_directory / file
            if not audio_path.exists():
                audio_path.parent.mkdir(parents=True, exist_ok=True)
                Scene(DURATION_S, calls, seed=index).write_audio(audio_path, 24_000)
            predictions = _build_predictions(get_score(index), has_model=bool(model_id))
            writer.add_syllables(syllables, predictions)
            writer.add_vectors(50 * np.eye(2, VECTOR_LENGTH, dtype=np.int8)[LABELS] + index % 3)
            listed_species = frozenset({"Wren", "Robin" if index else MARKUP})
            recording = StoredRecording(
                file,
                duration_s=DURATION_S,
                site=file.split("/")[0],
                start_time=datetime(2025, 5, 1 + index % 3, 5, index),
                n_syllables=len(BOXES),
                lists=(SpeciesList((Span(file),), listed_species),) if model_id else (),
                content_hash=compute_content_hash(audio_path),
            )
            presence = (predictions.top_scores[0], np.array([1, 1, 0])) if model_id else ()
            writer.finish_recording(recording, *presence)
    with Results(results_directory) as results:
        write_tables(results)
    return results_directory


def add_robin_verdicts(results_directory, queue="sample"):
    """Add a verdict on each file's Robin syllable, rejecting the two with the lowest scores."""
    verdicts = [
        Verdict(
            get_file_name(index),
            *BOXES[2],
            species="Robin",
            is_positive=index > 1,
            answer=RIGHT if index > 1 else WRONG,
            proposed="Robin",
            score=get_score(index),
            model_id="first",
            queue=queue,
        )
        for index in range(N_FILES)
    ]
    VerdictStore(results_directory).add_verdicts(verdicts)


def count_table_verdicts(results_directory):
    """Count the rows of syllables.csv that have a verdict."""
    return pd.read_csv(results_directory / "syllables.csv").verdict.count()


def read_verdict_texts(results_directory):
    return [verdict.label_text for verdict in VerdictStore(results_directory).get_verdicts()]


def _build_predictions(score, *, has_model):
    syllable_count = len(LABELS)
    scores = np.full(syllable_count, score)
    if not has_model:
        return SyllablePredictions.from_sound_types(LABELS, scores)
    return SyllablePredictions(
        species=LABELS,
        score=scores,
        listed=np.zeros(syllable_count, bool),
        free_species=LABELS,
        top_species=np.column_stack([LABELS, 1 - LABELS, np.full(syllable_count, 2)]),
        top_scores=np.outer(scores, [1, 0.2, 0.1]),
        sound_type=np.full(syllable_count, -1),
    )
