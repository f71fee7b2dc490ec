"""Storage exceptions, classified by how the caller can recover."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from sqlalchemy.exc import DBAPIError, IntegrityError, InterfaceError, OperationalError, SQLAlchemyError


class StorageError(Exception):
    """A database operation failed."""

    is_outcome_unknown: ClassVar[bool] = False  # whether the write may have been committed despite the error


class WriteConflictError(StorageError):
    """The ledger's head is not the expected one, or the interaction id is already recorded."""


class DatabaseUnavailableError(StorageError):
    """The database is locked, full, read-only or unreachable."""


class CommitOutcomeUnknownError(DatabaseUnavailableError):
    """The database failed during a commit, so the outcome of the commit is unknown."""

    is_outcome_unknown = True


class DatabaseFileMissingError(DatabaseUnavailableError):
    """The SQLite file was deleted or replaced while it was open. The host must restore it."""


@contextmanager
def translate_errors(*, committing: bool = False) -> Iterator[None]:
    """Convert SQLAlchemy, driver and socket errors to `StorageError`. Set `committing` around a commit."""
    try:
        yield
    except Exception as error:
        if not _is_database_error(error):
            raise
        raise _to_storage_error(error, committing) from error


def _is_database_error(error: Exception) -> bool:
    # SQLAlchemy does not wrap asyncpg and socket errors that are raised while connecting.
    if type(error).__module__.startswith("asyncpg"):
        return True
    return isinstance(error, SQLAlchemyError | sqlite3.Error | OSError)


def _to_storage_error(error: Exception, committing: bool) -> StorageError:
    cause: BaseException | None = error
    has_database_response = isinstance(error, sqlite3.Error)
    if isinstance(error, DBAPIError):
        cause = error.orig
        has_database_response = not error.connection_invalidated
    message = str(cause) or type(cause).__name__

    if isinstance(error, IntegrityError | sqlite3.IntegrityError):
        return WriteConflictError(message)
    if has_database_response and not isinstance(error, OperationalError | InterfaceError | sqlite3.OperationalError):
        return StorageError(message)
    is_fsync_failure = getattr(cause, "sqlite_errorname", None) == "SQLITE_IOERR_FSYNC"
    if committing and (is_fsync_failure or not has_database_response):
        return CommitOutcomeUnknownError(message)
    return DatabaseUnavailableError(message)
