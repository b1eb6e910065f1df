"""The command line: options, exit statuses and terminal output."""

from birdmiml.cli.app import app, main

__all__ = ["app", "main"]
