"""Training a model from labels to a saved file, and the checks that precede it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.model_summary import ModelSummary
from birdmiml.domain.species import check_species_limit
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.errors import UserError
from birdmiml.extraction.extractor import FeatureExtractor
from birdmiml.hashing import compute_content_hash
from birdmiml.model.config import EMBEDDING_VERSION, METHODS, ModelConfig
from birdmiml.pretrained.registry import compute_network_digest, get_network_name
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.storage.keys import compute_training_key
from birdmiml.storage.model_file import MODEL_SUFFIX, Model, get_backup_path, load_model
from birdmiml.survey.checklists.audit import audit_lists
from birdmiml.text import format_count
from birdmiml.training.dataset import build_training_set
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.migration import upgrade_model
from birdmiml.training.model_fitting import fit_and_save_model
from birdmiml.training.summary import describe_changes


def build_model_config(
    base_model: Model | None,
    network_path: Path | None,
    *,
    method: str | None = None,
    budget: int | None = None,
    channel: int | None = None,
    seed: int | None = None,
) -> ModelConfig:
    """Return the configuration of `base_model`, or the default one, with the options applied.

    An option that is None keeps its value. `network_path` applies only without `base_model`.

    Raises:
        UserError: if an option is invalid or conflicts with another.
    """
    config = base_model.config if base_model else ModelConfig(FrontEndConfig())
    if network_path and not base_model:
        digest = compute_network_digest(network_path)
        config = replace(
            config,
            embedder=get_network_name(network_path, digest),
            embedder_digest=digest,
            embedding_version=EMBEDDING_VERSION,
        )
    method = config.method if method is None else method
    if method not in METHODS:
        raise UserError(f"--method {method}: expected one of {', '.join(METHODS)}")
    if method == "boost":
        budget = config.budget if budget is None else budget
    elif budget is not None:
        raise UserError(
            f"--budget {budget} applies only to --method boost, not to {method}. Add --method "
            "boost, or omit --budget"
        )
    if budget is not None and not budget >= 1:
        raise UserError(f"--budget {budget:g}: must be at least 1")
    if config.embedder and method == "paper":
        raise UserError(
            "--method paper uses only the 38 published features, not the embeddings of "
            f"{config.embedder}. Omit --embedder, or choose another method"
        )
    return replace(
        config,
        method=method,
        budget=budget,
        channel=config.channel if channel is None else channel,
        seed=config.seed if seed is None else seed,
    )


def train_model(
    labels: TrainingLabels,
    config: ModelConfig,
    extractor: FeatureExtractor,
    model_path: Path,
    *,
    n_jobs: int,
    cluster: str | None = None,
    base_model: Model | None = None,
    training_key: str = "",
    progress: Progress = NULL_PROGRESS,
) -> tuple[Model, dict[str, str]]:
    """Extract features, fit a classifier and save it.

    Args:
        labels: the supervision and the recordings that it refers to.
        config: the settings to train with and to store.
        extractor: the feature extractor for `config`.
        model_path: the output file. An existing model there is kept as a backup.
        n_jobs: the number of local workers.
        cluster: the address of a Dask scheduler for the feature extraction.
        base_model: the model that is extended. Changes are reported against it, or else against
            the one at `model_path`.
        training_key: the fingerprint of the inputs, stored for `load_or_train_model`.
        progress: receives messages and progress.

    Returns:
        The saved model, and the error message of each required file that is damaged or failed.

    Raises:
        UserError: if there is nothing to train on, or `model_path` cannot be written.
    """
    check_species_count(len(labels.species))
    check_writable(model_path)
    _audit_labels(labels, progress)
    has_existing_file = model_path.exists()
    replaced_summary = _load_replaced_summary(model_path)
    old_summary = base_model.summary if base_model else replaced_summary

    training_set, file_errors = build_training_set(
        labels, extractor, bounded=True, n_jobs=n_jobs, cluster=cluster, progress=progress
    )
    if not training_set.n_syllables or not training_set.species:
        raise UserError(
            "no syllables were found in the recordings that have species. Run `birdmiml check` to "
            "inspect them"
        )
    model = fit_and_save_model(
        training_set,
        config,
        extractor.network_path,
        model_path,
        n_jobs=n_jobs,
        base_model=base_model,
        training_key=training_key,
        progress=progress,
    )
    summary = model.summary
    message = (
        f"Learned {len(model.species)} species from {format_count(summary.n_syllables, 'syllable')}"
        f" in {format_count(summary.n_recordings, 'recording')}. The model is {model_path}."
    )
    if has_existing_file:
        message += f" The previous model is kept as {get_backup_path(model_path).name}."
    progress.log_info(message)
    if old_summary:
        progress.log_info("\n  ".join(["What changed:", *describe_changes(old_summary, summary)]))
    return model, file_errors


def load_or_train_model(
    labels: TrainingLabels,
    config: ModelConfig,
    extractor: FeatureExtractor,
    model_path: Path,
    *,
    n_jobs: int,
    cluster: str | None = None,
    progress: Progress = NULL_PROGRESS,
) -> Model:
    """Load the model at `model_path` if it was trained on the same inputs, or else train it.

    The inputs are `config`, the extractor's key, the supervision and the content of its audio.
    The parameters are those of `train_model`; `labels` must have no retained recordings.
    """
    files = {span.file for species_list in labels.species_lists for span in species_list.spans}
    files.update(annotation.file for annotation in labels.annotations)
    audio_paths = [labels.available_recordings[file].path for file in sorted(files)]
    content_hashes = [compute_content_hash(path) for path in audio_paths if path]
    training_key = compute_training_key(
        config, extractor.key, labels.species_lists, labels.annotations, content_hashes
    )
    with suppress(UserError):
        if (saved_model := load_model(model_path)).training_key == training_key:
            progress.log_info(
                f"Labelling with {model_path}, which was trained on this same checklist."
            )
            upgrade_model(saved_model, n_jobs=n_jobs, progress=progress)
            return saved_model
    progress.log_info("A checklist and no model: training on the lists, then labelling everything.")
    model, _ = train_model(
        labels,
        config,
        extractor,
        model_path,
        n_jobs=n_jobs,
        cluster=cluster,
        training_key=training_key,
        progress=progress,
    )
    return model


def check_species_count(species_count: int) -> None:
    """Raise `UserError` if `species_count` is 0 or above the limit."""
    if not species_count:
        raise UserError(
            "the lists and annotations name no species; at least 1 is required. Add recordings "
            "that contain birds"
        )
    check_species_limit(species_count)


def check_writable(path: Path) -> None:
    """Create the parent of `path`, and raise `UserError` if a file cannot be written there."""
    if path.is_dir():
        raise UserError(
            f"{path} is a directory; expected a file. Pass --model a file name such as "
            f"birds{MODEL_SUFFIX}"
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise UserError(
            f"{path} cannot be written ({error.strerror}). Choose another path"
        ) from error


def _audit_labels(labels: TrainingLabels, progress: Progress) -> None:
    """Log a warning for each weakness of the supervision."""
    for message in audit_lists(labels.species_lists):
        progress.log_warning(message)
    has_background = any(annotation.species == UNKNOWN for annotation in labels.annotations)
    if not labels.species_lists and not has_background:
        progress.log_warning(
            "the labels have no negative examples, so similar sounds may be labelled as these "
            "species. Label the other common birds and some noise, or add complete lists"
        )


def _load_replaced_summary(model_path: Path) -> ModelSummary | None:
    """Return the summary of the model at `model_path`, or None if it is absent or damaged.

    Raises:
        UserError: if the file exists, cannot be loaded and does not have the suffix of a model.
    """
    try:
        return load_model(model_path, verify=False).summary
    except UserError:
        if model_path.exists() and model_path.suffix != MODEL_SUFFIX:
            raise UserError(
                f"--model {model_path}: the file exists and is not a model. Pass another path"
            ) from None
        return None
