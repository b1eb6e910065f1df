"""Files that the user uploads. The server reads no path that a request names."""

import re
from collections.abc import Sequence
from pathlib import Path

from flask import request

from birdmiml.files import write_atomically
from birdmiml.web.fields import FieldError

MAX_UPLOAD_BYTES = 2**30


def save_uploads(directory: Path, suffixes: Sequence[str], field: str) -> list[Path]:
    """Save the request's files in `directory`, replacing any of the same name.

    Raises:
        FieldError: For `field`, if there is no file or one has none of `suffixes`.
    """
    request.max_content_length = MAX_UPLOAD_BYTES
    uploads = request.files.getlist("file")
    # werkzeug's secure_filename would remove every non-ASCII letter.
    names = [re.sub(r"[^\w .()-]", "_", upload.filename or "").lstrip(". ") for upload in uploads]
    for name in names or ["no file"]:
        if not name.lower().endswith(tuple(suffixes)):
            raise FieldError(field, f"{name}: the file name must end in {', '.join(suffixes)}")
    directory.mkdir(parents=True, exist_ok=True)
    for upload, name in zip(uploads, names, strict=True):
        with write_atomically(directory / name) as temporary_path:
            upload.save(temporary_path)
    return [directory / name for name in names]
