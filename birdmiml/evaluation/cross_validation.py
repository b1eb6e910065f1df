"""Cross-validate a training procedure against species lists and annotations."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from birdmiml.domain.training_set import TrainingSet
from birdmiml.evaluation.outcomes import Outcomes, predict_outcomes, rate_species
from birdmiml.evaluation.ratings import SpeciesEvaluation
from birdmiml.extraction.extractor import FeatureExtractor
from birdmiml.inference.model_predictor import build_model_predictor
from birdmiml.inference.predictors import SyllablePredictor
from birdmiml.model.config import ModelConfig
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.training.folds import Folds
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.pipeline import train_model


def cross_validate(
    training_set: TrainingSet,
    folds: Folds,
    fit_predictor: Callable[[TrainingSet], SyllablePredictor],
    *,
    progress: Progress = NULL_PROGRESS,
) -> tuple[SpeciesEvaluation, ...]:
    """Test each fold with a predictor fitted, calibration included, on the other folds.

    Args:
        training_set: the recordings, with their species lists and annotations.
        folds: a partition of the files of `training_set`.
        fit_predictor: fits a predictor to a subset of `training_set`.
        progress: advanced once for each fold.

    Returns:
        An evaluation for each species, in the order of RATINGS and then by name.
    """
    outcomes, fold_counts = Outcomes(), Counter[str]()
    with progress.track_progress("Cross-validating", len(folds.files)) as advance:
        for test_files in folds.files:
            train_files = set(training_set.recordings) - set(test_files)
            train_set = training_set.select_recordings(train_files)
            test_set = training_set.select_recordings(test_files)
            is_trainable = train_set.species and train_set.n_syllables
            predictor = fit_predictor(train_set) if is_trainable else None
            outcomes |= predict_outcomes(test_set, predictor)
            fold_counts.update({name for item in test_set.lists for name in item.species})
            advance(1)
    return rate_species(
        outcomes,
        training_set.species,
        has_annotations=bool(training_set.annotations),
        fold_counts=fold_counts,
    )


def fit_fold_predictor(
    train_set: TrainingSet,
    *,
    config: ModelConfig,
    extractor: FeatureExtractor,
    model_path: Path,
    n_jobs: int,
) -> SyllablePredictor:
    """Train a model exactly as `train` does, replacing the temporary file `model_path`."""
    model_path.unlink(missing_ok=True)
    labels = TrainingLabels({}, train_set.recordings, train_set.lists, train_set.annotations)
    model, _ = train_model(labels, config, extractor, model_path, n_jobs=n_jobs)
    return build_model_predictor(model)
