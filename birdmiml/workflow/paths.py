"""Path arguments, default output paths and printable command lines."""

import os
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.files import get_cache_directory
from birdmiml.report.page_selection import CLIPS_DIRECTORY, IMAGES_DIRECTORY
from birdmiml.storage.export_manifest import EXPORTS_DIRECTORY

AnyPath = str | os.PathLike[str]


def to_path_list(paths: AnyPath | Iterable[AnyPath] | None) -> list[Path]:
    """Convert one path, several paths or None to a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths or ()))


def resolve_output_path(
    audio_directory: Path, path: AnyPath | None, default_suffix: str, option: str
) -> Path:
    """Return `path`, or by default the name of `audio_directory` followed by `default_suffix`.

    The default is in the working directory, or next to `audio_directory` if the working directory
    is inside it.

    Raises:
        UserError: if the path, a subdirectory that it would get or the cache would be inside
            `audio_directory`. The message names `option`.
    """
    audio_directory = audio_directory.resolve()
    if path is None:
        path = f"{audio_directory.name or 'recordings'}{default_suffix}"
        if is_inside(Path(path), audio_directory):
            path = audio_directory.parent / path
    if is_inside(Path(path), audio_directory):
        raise UserError(
            f"{option} {path}: the path is inside the audio directory, which is read-only. Pass a "
            f"path outside {audio_directory}"
        )
    check_results_outside_audio(Path(path), audio_directory, option)
    if is_inside(get_cache_directory(), audio_directory):
        raise UserError(
            f"the cache {get_cache_directory()} is inside the audio directory, which is read-only. "
            f"Set BIRDMIML_CACHE to a path outside {audio_directory}"
        )
    return Path(path)


def check_results_outside_audio(
    results_directory: Path, audio_directory: Path, option: str = "--out"
) -> None:
    """Raise UserError if a generated subdirectory contains, or is inside, `audio_directory`."""
    for name in (IMAGES_DIRECTORY, CLIPS_DIRECTORY, EXPORTS_DIRECTORY):
        subdirectory = results_directory / name
        if is_inside(audio_directory, subdirectory) or is_inside(subdirectory, audio_directory):
            raise UserError(
                f"{option} {results_directory}: its subdirectory {name} would overlap the audio "
                f"directory {audio_directory}, which is read-only. Keep the results in another "
                "directory"
            )


def is_inside(path: Path, directory: Path) -> bool:
    """Return whether `path` is the existing `directory` or is below it.

    This compares file identities, because a file system may ignore case or have several mounts.
    """
    path = path.resolve()
    return directory.is_dir() and any(
        ancestor.exists() and ancestor.samefile(directory) for ancestor in (path, *path.parents)
    )


def format_command(*arguments: AnyPath) -> str:
    """Return a birdmiml command line, quoted for the shell of this platform."""
    join_arguments = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join_arguments(["birdmiml", *(os.fspath(argument) for argument in arguments)])
