"""Refitting a model of an older format from the training set that it contains."""

from contextlib import suppress

from birdmiml.errors import UserError
from birdmiml.pretrained.registry import resolve_network_path
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.storage.model_file import FORMAT_VERSION, Model, load_model
from birdmiml.training.model_fitting import fit_and_save_model


def upgrade_model(model: Model, *, n_jobs: int = 1, progress: Progress = NULL_PROGRESS) -> None:
    """Ensure that `model` can predict, by writing `model.upgrade_path` if it needs one.

    The model's own file is not changed, so older releases can still use it.
    """
    if model.format_version == FORMAT_VERSION:
        return
    config, network_path = model.config, None
    # Commands that only inspect a model do not need its network; the others have located it.
    with suppress(UserError):
        network_path = resolve_network_path(config.embedder, config.embedder_digest, None)
    with suppress(UserError):
        upgraded_model = load_model(model.upgrade_path)
        if not network_path or upgraded_model.fusion:
            return
    progress.log_info(
        f"{model.path} is from an older release, so it is refitted once to its stored training "
        "set. The file is not changed."
    )
    # `model` may be a view with aliased species, whose sorted order differs from the stored one.
    training_set = load_model(model.path, verify=False).load_training_set()
    fit_and_save_model(
        training_set, config, network_path, model.upgrade_path, n_jobs=n_jobs, progress=progress
    )
