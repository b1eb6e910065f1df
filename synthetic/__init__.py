"""Synthetic soundscapes with exact ground truth, for testing logic rather than accuracy."""

from synthetic.scenes import Scene, compose_scene
from synthetic.survey import write_survey
from synthetic.voices import SPECIES, Call

__all__ = ["SPECIES", "Call", "Scene", "compose_scene", "write_survey"]
