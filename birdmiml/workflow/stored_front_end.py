"""Keeping a results directory's syllables stable when the default front end changes."""

from dataclasses import replace
from pathlib import Path

from birdmiml.model.config import ModelConfig
from birdmiml.storage.results_database import DATABASE_FILE
from birdmiml.survey.results import Results


def keep_stored_front_end(config: ModelConfig, results_directory: Path) -> ModelConfig:
    """Return `config` with the front end of the recordings in `results_directory`, if any."""
    if not (results_directory / DATABASE_FILE).is_file():
        return config
    with Results(results_directory) as results:
        if next(iter(results.recordings()), None) is None:
            return config
        return replace(config, front_end=results.front_end)
