"""Darwin Core records: one for each species that is present in a dated recording."""

import re
import uuid
from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from birdmiml.domain.result_rows import SpeciesNames, StoredRecording
from birdmiml.ecology.events import Events, get_clock_time
from birdmiml.ecology.findings import Findings
from birdmiml.errors import UserError
from birdmiml.formats.darwin_core import Occurrence, write_occurrences
from birdmiml.formats.detection_export import OpenOutput
from birdmiml.progress import Progress
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_truncated_list

# Published identifiers derive from this value, so it must never change.
_ID_NAMESPACE = uuid.UUID("6f0f6c0e-5d0b-4c53-9a53-0b7c1d2f8e41")
_BINOMIAL_PATTERN = re.compile(r"[A-Z][a-z]+ [a-z]+")
_DATE_REMEDY = (
    "put the start in the file name, as in SITE_20250512_050000.wav, and run `annotate` again"
)


def export_occurrences(
    open_output: OpenOutput,
    results: Results,
    findings: Findings,
    species_names: dict[str, SpeciesNames],
    progress: Progress,
) -> None:
    """Write the records of `findings`, and warn about the terms that they lack.

    Raises:
        UserError: if there is no record, or none has a date.
    """
    software = f"birdmiml {version('birdmiml')}"
    software += f", model {results.model_id}" if results.model_id else ""
    occurrences, undated_files, unconfirmed_names = {}, set(), set()
    for recording, events in _iter_present_species(findings):
        if recording.start_time is None:
            undated_files.add(recording.file)
            continue
        label = events.labels[0]
        names = species_names.get(label, SpeciesNames())
        if not (names.scientific or _BINOMIAL_PATTERN.fullmatch(label)):
            unconfirmed_names.add(label)
        occurrence = _build_occurrence(recording, events, names, software)
        occurrences[occurrence.occurrenceID] = occurrence  # A copy of a file is the same record.
    if not occurrences:
        raise UserError(
            f"--format darwin-core: GBIF requires a date, and no recording with a selected species "
            f"has a start time; {_DATE_REMEDY}"
            if undated_files
            else "--format darwin-core: no selected species is present in any recording; relax "
            "--species or --min-score"
        )
    write_occurrences(open_output, occurrences.values())
    n_verified = sum(
        item.identificationVerificationStatus == "verified" for item in occurrences.values()
    )
    progress.log_info(f"{format_count(len(occurrences), 'record')}, {n_verified:,} verified.")
    if undated_files:
        progress.log_warning(
            f"skipped {format_count(len(undated_files), 'recording')} with no start time, which "
            f"GBIF requires ({format_truncated_list(sorted(undated_files), 3)}); {_DATE_REMEDY}"
        )
    if unlocated_count := sum(item.decimalLatitude is None for item in occurrences.values()):
        progress.log_warning(
            f"no coordinates for {format_count(unlocated_count, 'record')}; add `latitude` and "
            "`longitude` to deployments.csv, and run `annotate` again"
        )
    if unconfirmed_names:
        progress.log_warning(
            f"GBIF matches only scientific names, and none is known for "
            f"{format_truncated_list(sorted(unconfirmed_names))}; pass --species with a file of "
            "lines such as `Troglodytes troglodytes_Wren`"
        )


def _iter_present_species(findings: Findings) -> Iterator[tuple[StoredRecording, Events]]:
    """Yield each recording with the events of one species that is present in it."""
    for index, rows in findings.iter_event_rows():
        events, labels = findings.events[rows], findings.label_indices[rows]
        for label in np.unique(labels[findings.is_event_present[rows] & events.has_species]):
            yield findings.recordings[index], events[labels == label]


def _build_occurrence(
    recording: StoredRecording, events: Events, names: SpeciesNames, software: str
) -> Occurrence:
    assert recording.start_time is not None
    label, n_verified = events.labels[0], int(events.verified.sum())
    start_s = float(events.start_s[events.verified.argmax()])
    event_time = get_clock_time(recording, start_s)
    identity = (
        recording.content_hash,
        recording.start_time.date().isoformat(),
        recording.site,
        label,
    )
    has_coordinates = recording.latitude is not None and recording.longitude is not None
    if n_verified:
        remarks = f"{format_count(n_verified, 'song')} verified by a person"
    else:
        remarks = f"Named automatically, with a best score of {events.scores.max():.3f}"
    return Occurrence(
        occurrenceID=uuid.uuid5(_ID_NAMESPACE, "\n".join(identity)).urn,
        basisOfRecord="MachineObservation",
        scientificName=names.scientific or label,
        eventDate=(event_time or recording.start_time).date().isoformat(),
        eventTime=event_time.timetz().isoformat("seconds") if event_time else "",
        vernacularName=names.common or ("" if _BINOMIAL_PATTERN.fullmatch(label) else label),
        taxonRank="species" if _BINOMIAL_PATTERN.fullmatch(names.scientific or label) else "",
        kingdom="Animalia",
        occurrenceStatus="present",
        locality=recording.site,
        decimalLatitude=recording.latitude if has_coordinates else None,
        decimalLongitude=recording.longitude if has_coordinates else None,
        geodeticDatum="EPSG:4326" if has_coordinates else "",
        organismQuantity=len(events),
        organismQuantityType="songs",
        samplingProtocol="passive acoustic monitoring",
        samplingEffort=f"{recording.duration_s:.0f} seconds of audio",
        identificationVerificationStatus="verified" if n_verified else "unverified",
        identificationRemarks=f"{remarks} ({software})",
        occurrenceRemarks=f"At {start_s:.1f} s in {recording.file}",
    )
