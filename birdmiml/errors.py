"""Errors that a user can correct, and their messages."""

import errno
import sqlite3

DISK_FULL_MESSAGE = (
    "the disk is full. Finished recordings are kept: free some space and run the same command again"
)


class UserError(Exception):
    """An error that the user can correct. The message is one line with the cause and the remedy."""


EXPECTED_ERRORS = (UserError, OSError, sqlite3.DatabaseError, MemoryError)


def describe_error(error: Exception) -> str:
    """Return the cause of `error` and the remedy."""
    match error:
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return DISK_FULL_MESSAGE
        case OSError(filename=str() as file, strerror=str() as reason):
            path = error.filename2 or file
            return f"{path}: {reason}. Check the path, and close any program that has it open"
        case sqlite3.DatabaseError(sqlite_errorname="SQLITE_FULL" | "SQLITE_IOERR_WRITE"):
            return DISK_FULL_MESSAGE
        case sqlite3.DatabaseError():
            return f"cannot read or write the results ({error}). Check the disk and its free space"
        case MemoryError():
            return "out of memory. Close other programs, or pass a lower --jobs"
    return str(error)
