"""Stream the CSV tables from the results."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from birdmiml.domain.detections import Detections
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import SpeciesNames
from birdmiml.domain.species_lists import UNKNOWN, compute_listed_states
from birdmiml.domain.verdicts import Verdict
from birdmiml.ecology.findings import Findings
from birdmiml.formats.tables.writer import format_cell, write_csv, write_csv_lines
from birdmiml.report.event_table import write_events
from birdmiml.survey.results import Results

TABLE_FILENAMES = ("recordings.csv", "species.csv", "syllables.csv")

VerdictsByFile = Mapping[str, Sequence[Verdict]]

_RECORDING_COLUMNS = (
    *("file", "status", "reason", "duration_s", "start_time", "site", "channel", "n_syllables"),
    *("familiarity", "latitude", "longitude", "zone"),
)
_SPECIES_COLUMNS = (
    *("file", "species", "score", "present", "listed"),
    *("verified", "model_score", "scientific_name", "common_name"),
)
_SYLLABLE_COLUMNS = (
    *("file", "start_s", "end_s", "low_hz", "high_hz", "species", "score", "mode"),
    *("free_species", "sound_type", "verdict", "verified_species"),
    *("source", "model_species", "model_score"),
)
_SYLLABLE_LINE_FORMAT = "%s,%.3f,%.3f,%d,%d,%s,%.3f,%s,%s,%s,%s,%s,%s,%s,%.3f\r\n"
_MODE_CELLS = np.array(["free", "listed"], object)
_STATE_CELLS: dict[int, str] = {
    PresenceState.PRESENT: "1",
    PresenceState.ABSENT: "0",
    PresenceState.NOT_KNOWN: "",
}


def write_tables(results: Results, findings: Findings | None = None) -> None:
    """Write each of TABLE_FILENAMES, and events.csv, atomically to the results directory.

    Args:
        results: the open results. The caller must hold their write lock.
        findings: the result of `load_overview`, if the caller already has it.
    """
    recordings_path, species_path, syllables_path = (
        results.directory / filename for filename in TABLE_FILENAMES
    )
    verdicts = results.get_verdicts_by_file()
    write_csv(recordings_path, _RECORDING_COLUMNS, _iter_recording_rows(results, verdicts))
    write_csv_lines(species_path, _SPECIES_COLUMNS, _iter_species_lines(results, verdicts))
    write_csv_lines(syllables_path, _SYLLABLE_COLUMNS, _iter_syllable_lines(results, verdicts))
    write_events(results, findings)


def _iter_recording_rows(
    results: Results, verdicts_by_file: VerdictsByFile
) -> Iterator[tuple[object, ...]]:
    for recording in results.recordings():
        yield (
            recording.file,
            recording.status,
            recording.reason,
            None if recording.status == FAILED else round(recording.duration_s, 3),
            recording.start_time and recording.start_time.isoformat(),
            recording.site,
            recording.channel,
            results.count_syllables(recording, verdicts_by_file.get(recording.file, ())),
            recording.familiarity and round(recording.familiarity, 3),
            recording.latitude,
            recording.longitude,
            recording.zone,
        )


def _iter_species_lines(results: Results, verdicts_by_file: VerdictsByFile) -> Iterator[str]:
    @cache
    def format_names(species: str) -> tuple[str, str]:
        standard_names = results.species_names.get(species, SpeciesNames())
        return format_cell(species), ",".join(map(format_cell, standard_names))

    index_by_name = results.database.species_indices
    required_indices = {
        index_by_name[name] for name in index_by_name.keys() - results.optional_species
    }
    for recording in results.recordings():
        if recording.status == FAILED:
            continue
        presence = results.get_species_presence(recording, verdicts_by_file.get(recording.file, ()))
        found_indices = [
            index_by_name[name] for name in presence.label_counts if name in index_by_name
        ]
        found_indices += np.flatnonzero(presence.verified).tolist()
        indices = sorted(required_indices.union(found_indices))
        species = [presence.species[index] for index in indices]
        arrays = presence.scores, presence.states, presence.verified, presence.model_scores
        rows = zip(
            map(format_names, species),
            compute_listed_states(recording.lists, recording.duration_s, species),
            *(array[indices].tolist() for array in arrays),
            strict=True,
        )
        file_cell = format_cell(recording.file)
        yield "".join(
            f"{file_cell},{name},{score:.5g},{_STATE_CELLS[present]},{_STATE_CELLS[listed]},"
            f"{verified:d},{'' if math.isnan(model_score) else f'{model_score:.5g}'},{names}\r\n"
            for (name, names), listed, score, present, verified, model_score in rows
        )


def _iter_syllable_lines(results: Results, verdicts_by_file: VerdictsByFile) -> Iterator[str]:
    species_cells = np.array([*map(format_cell, results.species), UNKNOWN], object)
    for recording in results.recordings():
        verdicts = verdicts_by_file.get(recording.file, ())
        for detections in results.iter_detections(recording, verdicts):
            yield _format_syllable_lines(recording.file, detections, species_cells)


def _format_syllable_lines(file: str, detections: Detections, species_cells: np.ndarray) -> str:
    syllables, predictions = detections.syllables, detections.predictions
    has_sound_type = predictions.sound_type >= 0
    model_cells = species_cells[predictions.species]
    model_scores = np.where(has_sound_type, 0, predictions.score)
    label_cells, scores = model_cells.copy(), model_scores.copy()
    sound_type_cells, verdict_cells, verified_cells = np.full((3, len(detections)), "", object)
    sound_type_cells[has_sound_type] = predictions.sound_type[has_sound_type] + 1
    # Only a row with a verdict can differ from the model's output.
    for row in np.flatnonzero(detections.verdict_texts != ""):
        verdict_cells[row] = format_cell(detections.verdict_texts[row])
        if detections.verified[row] or not has_sound_type[row]:
            label_cells[row] = format_cell(detections.labels[row])
        if detections.verified[row]:
            verified_cells[row] = label_cells[row]
        if detections.verified[row] or label_cells[row] != model_cells[row]:
            scores[row] = np.nan_to_num(detections.scores[row])
    columns = (
        *(format_cell(file), syllables.start_s, syllables.end_s),
        *(syllables.low_hz.round(), syllables.high_hz.round(), label_cells, scores),
        *(_MODE_CELLS[predictions.listed.astype(int)], species_cells[predictions.free_species]),
        *(sound_type_cells, verdict_cells, verified_cells),
        *(detections.sources, model_cells, model_scores),
    )
    cells = np.empty((len(detections), len(columns)), object)
    for column_index, column in enumerate(columns):
        cells[:, column_index] = column
    # One format operation for the whole batch is several times faster than csv.writer.
    return _SYLLABLE_LINE_FORMAT * len(cells) % tuple(cells.ravel().tolist())
