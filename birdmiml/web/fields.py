"""Parsing of form fields, with errors that the page shows beside the field."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from birdmiml.errors import UserError, describe_error


class FieldError(UserError):
    """An error in the form field named `field`."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def attribute_errors(field: str, *other_types: type[Exception]) -> Iterator[None]:
    """Convert a UserError, an OSError or one of `other_types` to a `FieldError` for `field`."""
    error_types: tuple[type[Exception], ...] = (UserError, OSError, *other_types)
    try:
        yield
    except error_types as error:
        raise FieldError(field, describe_error(error)) from error


def parse_directory(text: str, *, must_exist: bool = True) -> Path:
    """Remove the quotes that file managers add to a copied path, expand `~`, and resolve it.

    Raises:
        UserError: `text` is empty or no valid path, or `must_exist` and it is no directory.
    """
    if not (text := text.strip().strip("\"'")):
        raise UserError("enter the path of a directory")
    try:
        path = Path(text).expanduser().resolve()
    except (RuntimeError, ValueError) as error:  # An unknown `~user`, or a null character.
        raise UserError(f"{text!r} is not a valid path") from error
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is a file; enter the path of a directory")
    if must_exist and not path.exists():
        raise UserError(f"{path} does not exist; check the path, and that the disk is connected")
    return path


def reject_paths(species_names: Iterable[str]) -> None:
    """Raise `FieldError` for a name that `--species` would read as a file outside the survey."""
    for name in species_names:
        if "\0" in name or Path(name).is_file():
            raise FieldError("species", f"{name!r} must be a species name, not a path")
