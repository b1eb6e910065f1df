"""Rewording of the remedies in the command line's messages, for a user who has no terminal."""

import re

_REPLACEMENTS = {
    r"add `latitude` and `longitude` to deployments\.csv": "enter them under Survey, Sites",
    r"^--model .* is older than .*": "",  # The user chose the earlier model in the app.
    r"^skipped [\d,]+ unedited exports?$": "",  # The app itself wrote those exports.
    r"^--reviewed .*: the results have no verdicts.*": "There are no verdicts yet",
    r"^To improve the names, .*": "To improve the names, add lists or verdicts, then retrain.",
    r"(run|let) `annotate`": r"\1 the analysis",
    r"(?:with|in|of) `birdmiml review`": "in Review",
    r"`birdmiml review`": "Review",
    r"(?:use|add) --embedder birdnet": "choose BirdNET under Run",
}


def reword_message(message: str) -> str:
    """Return `message` with the app's screens instead of commands; empty if it does not apply."""
    for pattern, replacement in _REPLACEMENTS.items():
        message = re.sub(pattern, replacement, message, flags=re.DOTALL)
    return message
