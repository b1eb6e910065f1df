"""The user's things: recordings, checklists, verdicts, the model file and results."""
