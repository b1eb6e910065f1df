"""Species lists as people keep them, joined to the audio that they cover."""

from birdmiml.survey.checklists.audit import audit_lists
from birdmiml.survey.checklists.overlaps import replace_lists
from birdmiml.survey.checklists.reader import Checklists, find_checklists, read_checklists
from birdmiml.survey.checklists.template import write_template

__all__ = [
    "Checklists",
    "audit_lists",
    "find_checklists",
    "read_checklists",
    "replace_lists",
    "write_template",
]
