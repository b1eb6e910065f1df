"""The `explain` command: summarise a model as identification keys in Hz and ms."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from birdmiml.errors import UserError
from birdmiml.explanation.fitting import Agreement, Explanation, iter_explanations
from birdmiml.files import write_atomically
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.report.colours import get_colours
from birdmiml.report.key_sheet import KeyPanel, draw_key_sheet
from birdmiml.storage.model_file import load_model
from birdmiml.text import format_truncated_list, normalise_key
from birdmiml.training.migration import upgrade_model
from birdmiml.workflow.paths import AnyPath

SPECIES_PER_SHEET = 8
_FOOTNOTE = (
    "Clear syllables are the top half of each label, by score and duration. "
    "A phrase is the syllables within one second whose frequency bands overlap.\n"
    "A key only approximates the model, which uses many more features."
)


def explain(
    model: AnyPath,
    species: str | None = None,
    *,
    out: AnyPath | None = None,
    progress: Progress = NULL_PROGRESS,
) -> list[Explanation]:
    """Fit an identification key to a model's labels, and draw typical syllables, per species.

    Args:
        model: the path of a model file.
        species: one species, matched ignoring case and spacing. Default: all the model's species.
        out: the output directory for the PNG sheets. Default: `<model stem>-keys` beside `model`.
        progress: receives each key as text.

    Returns:
        An explanation for each species, in the model's order.

    Raises:
        UserError: if `model` cannot be loaded, or has no such `species`.
    """
    loaded_model = load_model(Path(model))
    upgrade_model(loaded_model, progress=progress)
    names = loaded_model.species
    if species is not None:
        names = (_resolve_species(species, names),)
    output_directory = Path(out or loaded_model.path.with_name(f"{loaded_model.path.stem}-keys"))
    output_directory.mkdir(parents=True, exist_ok=True)

    explanations, panels = [], []
    for explanation, typical_syllables in iter_explanations(loaded_model, names):
        lines = explanation.lines()
        progress.log_info("\n  ".join([explanation.species, *lines]) + "\n")
        explanations.append(explanation)
        panels.append(KeyPanel(explanation.species, lines, typical_syllables))

    colours = get_colours(loaded_model.species, loaded_model.summary.colours)
    top_hz = loaded_model.config.front_end.nyquist_hz
    sheet_paths: list[Path] = []
    for start in range(0, len(panels), SPECIES_PER_SHEET):
        stem = _format_key_stem(names[0]) if species else f"sheet-{len(sheet_paths) + 1}"
        sheet_paths.append(output_directory / f"{stem}.png")
        sheet = draw_key_sheet(panels[start : start + SPECIES_PER_SHEET], colours, top_hz)
        with write_atomically(sheet_paths[-1]) as temporary_path:
            temporary_path.write_bytes(sheet)
    progress.log_info(_format_summary(explanations))
    output_path = sheet_paths[0] if len(sheet_paths) == 1 else output_directory
    progress.log_info(f"Typical syllables are drawn in {output_path}")
    return explanations


def _resolve_species(raw_name: str, known_species: Sequence[str]) -> str:
    """Return the spelling of `raw_name` in `known_species`, or raise with the closest matches."""
    species_by_key = {normalise_key(name): name for name in known_species}
    query = normalise_key(raw_name)
    if query in species_by_key:
        return species_by_key[query]
    similar_keys = [key for key in species_by_key if query in key]
    similar_keys = similar_keys or difflib.get_close_matches(query, species_by_key)
    if similar_keys:
        hint = f"did you mean {format_truncated_list(map(species_by_key.get, similar_keys))}?"
    else:
        hint = f"its species are {format_truncated_list(known_species)}"
    raise UserError(f"the model has no species {raw_name!r}; {hint}")


def _format_key_stem(species: str) -> str:
    # The prefix prevents a name such as "Con" from being a reserved device name on Windows.
    return "-".join(["key", *re.findall(r"\w+", species[:50])])


def _format_summary(explanations: list[Explanation]) -> str:
    agreements = [explanation.agreement for explanation in explanations if explanation.agreement]
    if len(agreements) < 2:
        return _FOOTNOTE
    median_agreement = Agreement(*np.median(agreements, axis=0))
    return f"{_FOOTNOTE}\nMedian of {len(agreements)} keys. {median_agreement}"
