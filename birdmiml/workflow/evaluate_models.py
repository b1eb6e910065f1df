"""`evaluate --model`: testing one saved model, or comparing two, on lists that they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.errors import UserError
from birdmiml.evaluation.comparison import ModelComparison, compare_outcomes
from birdmiml.evaluation.outcomes import predict_outcomes, rate_species
from birdmiml.evaluation.ratings import SpeciesEvaluation
from birdmiml.evaluation.saved_models import (
    Interval,
    find_seen_intervals,
    remove_intervals,
)
from birdmiml.extraction.extractor import build_extractor
from birdmiml.inference.model_predictor import build_model_predictor
from birdmiml.model.config import METHODS
from birdmiml.progress import Progress
from birdmiml.storage.model_file import Model, load_model
from birdmiml.survey.loader import Survey
from birdmiml.text import format_count
from birdmiml.training.aliased_model import apply_model_aliases
from birdmiml.training.dataset import build_training_set
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.migration import upgrade_model


@dataclass(frozen=True)
class EvaluationRun:
    """The figures of cross-validation or of saved models, and a `description` of the test.

    Attributes:
        listed_recordings: all listed audio, including a model's training audio.
        file_errors: the error message of each damaged or failed file.
    """

    evaluations: tuple[SpeciesEvaluation, ...]
    description: str
    listed_recordings: list[TrainingRecording]
    file_errors: dict[str, str]
    by_site: bool = False
    comparison: ModelComparison | None = None
    comparison_description: str = ""


def load_models(paths: Sequence[Path], survey: Survey, *, method: str) -> list[Model]:
    """Load at most two models, and apply the aliases of `survey` to their species.

    Raises:
        UserError: if a model is unreadable or conflicts with the options or the aliases.
    """
    if len(paths) > 2:
        raise UserError(f"--model was given {len(paths)} times; pass one, or an old and a new one")
    if paths and method != METHODS[0]:
        raise UserError(f"--method {method} applies only to cross-validation; omit it or --model")
    models = []
    for path in paths:
        if (model := apply_model_aliases(load_model(path), survey.resolver)) is None:
            raise UserError(
                f"--model {path}: the aliases merge two of its species. Train it again with "
                "`birdmiml train --from`, or evaluate without those aliases"
            )
        models.append(model)
    return models


def run_saved_models(
    models: Sequence[Model],
    labels: TrainingLabels,
    channel: int | None,
    network_path: Path | None,
    *,
    n_jobs: int,
    progress: Progress,
) -> EvaluationRun:
    """Rate the last of `models` on the `labels` that none was trained on; compare it to the first.

    Raises:
        UserError: if no unseen list names a species.
    """
    has_network = any(model.config.embedder for model in models)
    sets_by_key: dict[str, TrainingSet] = {}
    listed_sets = []
    file_errors: dict[str, str] = {}
    seen_intervals: set[Interval] = set()
    for model in models:
        upgrade_model(model, n_jobs=n_jobs, progress=progress)
        # Of two models, only one may need the network.
        is_network_unused = has_network and not model.config.embedder
        extractor = build_extractor(
            model.config, channel, None if is_network_unused else network_path
        )
        if extractor.key not in sets_by_key:
            sets_by_key[extractor.key], new_errors = build_training_set(
                labels, extractor, n_jobs=n_jobs, progress=progress
            )
            file_errors |= new_errors
        listed_sets.append(sets_by_key[extractor.key])
        seen_intervals |= find_seen_intervals(model, listed_sets[-1])

    test_sets = [remove_intervals(listed_set, seen_intervals) for listed_set in listed_sets]
    model, test_set = models[-1], test_sets[-1]
    seen_count = len(listed_sets[-1].lists) - len(test_set.lists)
    subject = "the model" if len(models) == 1 else "one of the models"
    if not any(species_list.species for species_list in test_set.lists):
        raise UserError(
            f"no list that names a species remains to test on: {subject} was trained on the audio "
            f"of {format_count(seen_count, 'list')}. Pass a --checklist of other recordings, or "
            "omit --model to cross-validate"
        )
    if seen_count:
        progress.log_warning(
            f"left out {format_count(seen_count, 'list')} whose audio {subject} was trained on"
        )

    outcomes = [
        predict_outcomes(item_set, build_model_predictor(item))
        for item, item_set in zip(models, test_sets, strict=True)
    ]
    evaluations = rate_species(
        outcomes[-1],
        {*model.species, *test_set.species},
        has_annotations=bool(test_set.annotations),
        untrained_species=set(test_set.species) - set(model.species),
    )
    list_text = format_count(len(test_set.lists), "list")
    recordings = [
        *listed_sets[-1].recordings.values(),
        *model.load_training_set().recordings.values(),
    ]
    names = [item.path.name for item in models]
    if len(set(names)) < len(names):
        names = ["/".join(item.path.absolute().parts[-2:]) for item in models]
    run = EvaluationRun(
        evaluations,
        f"{names[-1]} on {list_text} that it never saw.",
        recordings,
        file_errors,
    )
    if len(models) == 1:
        return run
    species = {*models[0].species, *model.species, *test_set.species}
    return replace(
        run,
        comparison=compare_outcomes(outcomes[0], outcomes[1], species),
        comparison_description=(f"From {names[0]} to {names[1]}, on {list_text} that neither saw."),
    )
