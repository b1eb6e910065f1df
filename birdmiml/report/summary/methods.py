"""The methods paragraph of a summary, with its references."""

import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from birdmiml.domain.recordings import FAILED
from birdmiml.ecology.activity import compute_recording_effort_s
from birdmiml.ecology.selection import DetectionFilter
from birdmiml.ecology.songs import MAX_GAP_S, MAX_SONG_S
from birdmiml.ecology.summary import SurveySummary
from birdmiml.errors import UserError
from birdmiml.report.time_ticks import format_date_range
from birdmiml.review.precision import MIN_VERDICTS, PrecisionEstimate
from birdmiml.review.queues import ReviewQueues
from birdmiml.review.thresholds import build_precision_table
from birdmiml.storage.model_file import Model, load_model
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_duration, normalise_text

_FEATURES_REFERENCE = (
    "Briggs, F., Lakshminarayanan, B., Neal, L., Fern, X. Z., Raich, R., Hadley, S. J. K., "
    "Hadley, A. S. and Betts, M. G. (2012). Acoustic classification of multiple simultaneous bird "
    "species: a multi-instance multi-label approach. The Journal of the Acoustical Society of "
    "America, 131(6), 4640–4650."
)
_LEARNER_REFERENCE = (
    "Briggs, F., Fern, X. Z. and Raich, R. (2013). Context-aware MIML instance annotation. "
    "IEEE International Conference on Data Mining."
)
_NETWORK_REFERENCE = (
    "Kahl, S., Wood, C. M., Eibl, M. and Klinck, H. (2021). BirdNET: a deep learning solution for "
    "avian diversity monitoring. Ecological Informatics, 61, 101236."
)
_REFERENCE_BY_CITATION = {
    "Briggs et al. 2013": _LEARNER_REFERENCE,
    "Briggs et al. 2012": _FEATURES_REFERENCE,
    "Kahl et al. 2021": _NETWORK_REFERENCE,
}
_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>&|~$])")


def compose_methods(
    results: Results, summary: SurveySummary, detection_filter: DetectionFilter
) -> list[str]:
    """Return the methods paragraph as plain text, followed by each reference that it cites."""
    sentences = [
        *_describe_effort(results, summary),
        *_describe_front_end(results),
        *_describe_classifier(results),
        *_describe_songs(results, summary, detection_filter),
        *_describe_precision(results, summary.findings.labels),
    ]
    paragraph = normalise_text(" ".join(sentences))
    references = [
        text for citation, text in _REFERENCE_BY_CITATION.items() if citation in paragraph
    ]
    software = f"birdmiml {version('birdmiml')} [computer software]."
    return [paragraph, software, *references]


def format_markdown(methods: Sequence[str]) -> str:
    """Format the result of `compose_methods`, escaped so that names stay text."""
    paragraph, *references = (_MARKDOWN_SYNTAX.sub(r"\\\1", text) for text in methods)
    reference_list = "\n".join(f"- {reference}" for reference in references)
    return f"# Methods\n\n{paragraph}\n\n## References\n\n{reference_list}\n"


def _describe_effort(results: Results, summary: SurveySummary) -> list[str]:
    recordings = summary.findings.recordings
    analysed = [recording for recording in recordings if recording.status != FAILED]
    sites = {recording.site for recording in analysed} - {""}
    effort_s = compute_recording_effort_s(summary.findings).sum()
    days = summary.recorded_days
    sentences = [
        f"We analysed {format_count(len(analysed), 'recording')} "
        f"({format_duration(effort_s)} of audio, excluding digital silence)"
        + (f" from {format_count(len(sites), 'site')}" if sites else "")
        + (
            f", made on {format_count(len(days), 'day')} ({format_date_range(days[0], days[-1])})"
            if days
            else ""
        )
        + f", with birdmiml {version('birdmiml')}."
    ]
    pending_count = results.count_pending_recordings()
    if failed_count := len(recordings) - len(analysed) - pending_count:
        sentences.append(f"We excluded {format_count(failed_count, 'unreadable file')}.")
    if results.describe_partial_run():
        sentences.append(
            f"[INCOMPLETE RUN: {format_count(pending_count, 'recording')} still to be analysed.]"
        )
    return sentences


def _describe_front_end(results: Results) -> list[str]:
    config = results.front_end
    channel_text = f"Channel {results.channel}" if results.channel else "Audio"
    return [
        f"{channel_text} was resampled to {config.sample_rate_hz / 1000:g} kHz, and syllables were "
        f"segmented from spectrograms ({1000 * config.frame_s:.1f} ms frames, "
        f"{1000 * config.hop_s:.1f} ms hop) as regions above {config.min_frequency_hz:g} Hz and at "
        f"least {config.edge_db:g} dB over the noise floor."
    ]


def _describe_classifier(results: Results) -> list[str]:
    if not results.species:
        return ["With no classifier, syllables were clustered into sound types."]
    model, identity = _find_model(results), f"model digest {results.model_id}"
    options = results.run_options
    network = model.config.embedder if model else options.get("network")
    network_text = f"the pretrained BirdNET network (Kahl et al. 2021; {network})"
    if model:
        config, training = model.config, model.summary
        sentences = [
            "Each was described by acoustic features that include those of Briggs et al. 2012, and "
            "named by a classifier for the instance annotation task of Briggs et al. 2013 (method "
            f"“{config.method}”, seed {config.seed}, {identity}) of {len(model.species):,} "
            f"species, trained on {format_count(training.n_lists, 'species list')} and "
            f"{format_count(training.n_annotations, 'labelled sound')} from "
            f"{format_count(training.n_recordings, 'recording')}."
        ]
    elif network and not results.model_path:
        sentences = [f"Each was named by {network_text}, with no training ({identity})."]
    else:
        sentences = [f"Each was named by a classifier trained on local recordings ({identity})."]
    if network and results.model_path:
        sentences.append(f"The classifier was combined with {network_text}.")
    if network and options.get("species"):
        sentences.append("The network’s candidates were limited to a list of species.")
    if network and options.get("location"):
        sentences.append("The network’s candidates were limited by its range model.")
    return sentences


def _find_model(results: Results) -> Model | None:
    """Return the model that labelled `results`, unless its file has been removed or replaced."""
    for path in (Path(results.model_path), results.directory / Path(results.model_path).name):
        with suppress(UserError):
            if path.is_file() and (model := load_model(path, verify=False)).id == results.model_id:
                return model
    return None


def _describe_songs(
    results: Results, summary: SurveySummary, detection_filter: DetectionFilter
) -> list[str]:
    findings, sentences = summary.findings, []
    if listed_count := sum(bool(recording.lists) for recording in findings.recordings):
        sentences.append(
            f"Species lists informed the names in {format_count(listed_count, 'recording')}."
        )
    thresholds = results.get_thresholds()
    if texts := [f"{name} {thresholds[name]:g}" for name in findings.labels if name in thresholds]:
        sentences.append(f"Names below these score thresholds were discarded: {', '.join(texts)}.")
    elif results.species:
        sentences.append("No score thresholds were set beyond the classifier’s own.")
    sentences.append(
        f"Syllables with the same name and gaps of at most {MAX_GAP_S:g} s were grouped into songs "
        f"of at most {MAX_SONG_S:g} s, each scored by its best syllable."
    )
    conditions = (
        detection_filter.species and f"of {len(findings.labels):,} selected species",
        detection_filter.min_score and f"with a score of at least {detection_filter.min_score:g}",
        detection_filter.verified_only and "that a person had verified",
    )
    if any(conditions):
        sentences.append(
            f"Only songs {', '.join(map(str, filter(None, conditions)))} were counted."
        )
    label_noun = "species" if results.species else "sound type"
    sentences.append(
        f"This gave {format_count(len(findings.events), 'song')}, of which a person verified "
        f"{findings.events.verified.sum():,}, and "
        f"{format_count(int(findings.is_present.any(axis=0).sum()), label_noun)} with enough "
        "evidence to count as present in at least one recording. Rates are songs per recorded hour."
    )
    if summary.by_sunrise.keys:
        sentences.append(f"Sunrise was computed with Astral {version('astral')}.")
    return sentences


def _describe_precision(results: Results, species: Sequence[str]) -> list[str]:
    if not results.species:
        return []
    has_verdicts = len(results.get_verdicts(distinct=True)) >= MIN_VERDICTS
    rows = build_precision_table(results, ReviewQueues(results)) if has_verdicts else []
    estimates = [
        _format_estimate(row.species, row.accepted_precision)
        for row in rows
        if row.accepted_precision and row.species in species
    ]
    if not estimates:
        return [f"Precision was not measured: no species had {MIN_VERDICTS} verdicts on a sample."]
    return [
        "The precision of syllable names at the species’ thresholds, estimated from a person’s "
        f"verdicts on a sample stratified by score, was {'; '.join(estimates)}.",
        *(["It was not measured for the other species."] if len(estimates) < len(species) else []),
    ]


def _format_estimate(species: str, precision: PrecisionEstimate) -> str:
    return (
        f"{precision.estimate:.2f} for {species} (95% interval {precision.low:.2f}–"
        f"{precision.high:.2f}, n = {precision.n_verdicts:,})"
    )
