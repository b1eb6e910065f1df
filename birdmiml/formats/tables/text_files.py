"""Reading input files with a size limit and encoding detection."""

import io
import re
import zipfile
import zlib
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats.tables.mojibake import find_mojibake

MAX_BYTES = 200 * 2**20
_HEAD_BYTES = 4096


def read_text(path: Path, encoding: str | None = None) -> str:
    """Decode a text file, or the only table in a zip archive, and convert line endings to LF.

    Raises:
        UserError: If the file is unreadable, exceeds MAX_BYTES or cannot be decoded.
    """
    content = read_bytes(path)
    if path.suffix.lower() == ".zip":
        content = _extract_table(path, content)
    if encoding is None:
        from charset_normalizer import from_bytes

        matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
        # The library can rank cp1252 above valid UTF-8 when few characters are not ASCII.
        match = next((item for item in matches if item.encoding == "utf_8"), matches.best())
        text = str(match) if match is not None else "\0"
        if match is not None and match.encoding == "cp1252" and (field := find_mojibake(text)):
            raise UserError(
                f"{path} decodes to {field!r} in cp1252; save it as CSV UTF-8 or .xlsx, or pass "
                "--encoding, such as cp1250, cp1251, mac_roman or gbk (cp1252 if that is correct)"
            )
    else:
        try:
            text = content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise UserError(f"{path} cannot be read with --encoding {encoding}: {error}") from error
    if "\0" in text:
        raise UserError(
            f"{path} is not text in UTF-8, UTF-16 or cp1252; "
            "save it as CSV UTF-8 or .xlsx, or pass --encoding"
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_head(path: Path) -> str:
    """Return the ASCII characters near the start of a file in any encoding; "" if unreadable."""
    try:
        with path.open("rb") as stream:
            return stream.read(_HEAD_BYTES).decode("ascii", "ignore").replace("\0", "")
    except OSError:
        return ""


def read_bytes(path: Path) -> bytes:
    """Read `path`. Raises UserError if it is unreadable or exceeds MAX_BYTES."""
    try:
        check_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}; check the path") from error


def check_size(path: Path, size_bytes: int) -> None:
    """Raise UserError if `size_bytes` exceeds MAX_BYTES."""
    if size_bytes > MAX_BYTES:
        raise UserError(
            f"{path} contains {size_bytes >> 20:,} MB, over the limit of {MAX_BYTES >> 20} MB "
            "for a table; split it, or delete unused rows and sheets"
        )


def _extract_table(path: Path, content: bytes) -> bytes:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        members = [
            member
            for member in archive.infolist()
            if re.fullmatch(r"(.*/)?[^./][^/]*\.(csv|tsv|txt)", member.filename.lower())
        ]
        if len(members) != 1:
            raise UserError(
                f"{path} contains {len(members)} CSV files, expected 1; "
                "extract it and pass the path of the table"
            )
        check_size(path, members[0].file_size)
        return archive.read(members[0])
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise UserError(f"{path} cannot be extracted ({error}); download it again") from error
