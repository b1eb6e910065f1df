"""Preparing a run with a pretrained network: its candidate species and its messages."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from birdmiml.domain.predictions import NO_LABEL
from birdmiml.domain.recordings import Recording
from birdmiml.domain.species import match_known_spelling
from birdmiml.errors import UserError
from birdmiml.inference.candidates import (
    CandidateSpecies,
    RangeFilter,
    build_candidates,
)
from birdmiml.inference.network_predictor import NetworkPredictor
from birdmiml.inference.predictors import SyllablePredictor
from birdmiml.pretrained.ranges import locate_range_model
from birdmiml.pretrained.registry import load_name_matcher, locate_network
from birdmiml.progress import Progress
from birdmiml.storage.model_file import Model
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.text import format_count
from birdmiml.workflow.paths import AnyPath


@dataclass(frozen=True)
class CandidateOptions:
    """The names of `--species`, and the filter for `--location` or the deployments."""

    species: tuple[str, ...] = ()
    range_filter: RangeFilter | None = None


def parse_location(value: str | Sequence[float] | None) -> tuple[float, float] | None:
    """Return the coordinates in `LAT,LON` text or in a pair. Raises UserError if impossible."""
    if value is None:
        return None
    parts = value.replace("\u2212", "-").split(",") if isinstance(value, str) else value
    try:
        latitude, longitude = map(float, parts)
    except (TypeError, ValueError):
        latitude = longitude = float("nan")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise UserError(
            f"--location {value}: expected LAT,LON in decimal degrees, with a latitude from -90 to "
            "90 and a longitude from -180 to 180, such as 43.6,3.9"
        )
    return latitude, longitude


def resolve_candidate_options(
    species: Sequence[str],
    location: tuple[float, float] | None,
    network_path: Path | None,
    recordings: Sequence[Recording],
    known_species: Collection[str],
    progress: Progress,
    *,
    allow_download: bool,
) -> CandidateOptions:
    """Check `--species` and `--location` against the network, before any audio is analysed.

    Without either option, the range model applies to the recordings that have coordinates.

    Args:
        known_species: the species of the model and the lists, which need no label.
        allow_download: whether this run was asked for `--embedder birdnet`.

    Raises:
        UserError: an option lacks the network or its label or range file, or no name matches.
    """
    option = "--species" if species else "--location" if location else ""
    if not network_path:
        if option:
            raise UserError(
                f"{option} limits a pretrained network's candidates. Add --embedder birdnet, or "
                "use a model that was trained with it"
            )
        return CandidateOptions()
    if not (matcher := load_name_matcher(network_path)):
        message = (
            f"there is no label file (such as *_Labels.txt) beside {network_path}, so only its "
            "embeddings can be used. Add the file, or pass --embedder birdnet"
        )
        if option:
            raise UserError(f"{option}: {message}")
        progress.log_warning(message)
        return CandidateOptions()
    unknown_names = [
        name
        for name in species
        if matcher.match_name(name) is None
        and match_known_spelling(name, known_species) not in known_species
    ]
    if unknown_names:
        names_text = matcher.describe_mismatches(unknown_names)
        if len(unknown_names) == len(species):
            raise UserError(f"--species: the network has no species named {names_text}")
        progress.log_warning(f"--species: the network has no species named {names_text}")
    range_filter = None
    if location or (not species and any(item.latitude is not None for item in recordings)):
        try:
            range_path = locate_range_model(network_path, progress, allow_download=allow_download)
            range_filter = _load_range_filter(range_path, location, len(matcher.labels))
        except UserError as error:
            if location:
                raise
            progress.log_warning(f"the recordings' coordinates are not used: {error}")
    return CandidateOptions(tuple(species), range_filter)


def _load_range_filter(
    path: Path | None, location: tuple[float, float] | None, n_labels: int
) -> RangeFilter:
    """Return the filter of the range model at `path`. Raises UserError if it is None or invalid."""
    if not path:
        raise UserError(
            "there is no range model (such as *_MData_*.tflite) beside the network. Add the file, "
            "or pass --embedder birdnet"
        )
    range_filter = RangeFilter(path.absolute(), location)
    range_filter.compute_label_mask(Recording("", latitude=0, longitude=0), n_labels)
    return range_filter


def select_candidates(
    network_path: Path | None,
    model: Model | None,
    options: CandidateOptions,
    listed_species: Iterable[str],
) -> CandidateSpecies | None:
    """Return the species that the network and `model` can name; None if the network has no part."""
    if not network_path or (model and not model.fusion):
        return None
    trained_labels = {}
    if model:
        trained_labels = dict(zip(model.species, model.fusion.label_indices.tolist(), strict=True))
    matcher = load_name_matcher(network_path)
    if not matcher or (model and not model.fusion.has_labels):
        return CandidateSpecies.from_model(model.species, model.fusion) if model else None
    listed_names = [name for name in sorted(listed_species) if matcher.match_name(name) is not None]
    return build_candidates(
        matcher,
        trained_labels,
        [*listed_names, *options.species],
        include_all=not options.species,
        ignored_labels=model.fusion.ignored_labels.tolist() if model else (),
        range_filter=options.range_filter,
    )


def describe_candidates(candidates: CandidateSpecies) -> str:
    """Return a sentence on the species that the network can name besides a model's."""
    other = "other " if candidates.n_trained else ""
    n_species = int((candidates.label_indices[candidates.n_trained :] != NO_LABEL).sum())
    count_text = format_count(n_species, f"{other}species")
    if candidates.range_filter:
        return f"The network can name those of {count_text} that are in range in each week."
    if candidates.n_required == len(candidates.species):
        return f"The network can name {count_text}."
    return f"The network can name {count_text}; --location or --species makes it more accurate."


def store_species_names(writer: ResultsWriter, predictor: SyllablePredictor) -> None:
    """Store the standard names of the predictor's species, and which species are optional."""
    if not isinstance(predictor, NetworkPredictor):
        writer.set_species_metadata(names={})
        return
    candidates = predictor.scorer.candidates
    matcher = load_name_matcher(predictor.scorer.network_path)
    writer.set_species_metadata(
        names=candidates.get_standard_names(matcher) if matcher else {},
        optional_species=candidates.species[candidates.n_required :],
    )


def describe_name_matches(
    embedder: AnyPath | None, species: Iterable[str], progress: Progress
) -> list[str]:
    """Return the lines of `check` that match `species` to the labels of any `embedder`."""
    if not (network_path := locate_network(embedder, progress)):
        return []
    if not (matcher := load_name_matcher(network_path)):
        return [f"\nThere is no label file beside {network_path}, so no name can be matched."]
    matched_lines, unmatched_lines, labels = [], [], matcher.labels
    for name in species:
        if (index := matcher.match_name(name)) is None:
            unmatched_lines.append(f"  {matcher.describe_mismatch(name)}")
        else:
            scientific_name, common_name = (
                labels.scientific_names[index],
                labels.common_names[index],
            )
            matched_lines.append(f"  {name}: {scientific_name}, {common_name}")
    lines = ["\nMatched to the network:", *matched_lines] if matched_lines else []
    if unmatched_lines:
        title = "\nNot in the network, so learned from the lists alone (--aliases can rename them):"
        lines += [title, *unmatched_lines]
    return lines
