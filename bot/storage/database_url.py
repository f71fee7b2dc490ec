"""Parsing of the database URL, and creation of its SQLAlchemy engines."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from bot.storage import postgres_url

DATABASE_TIMEOUT_SECONDS = 10  # for each statement

_WRITER_PRAGMAS = (
    "fullfsync=ON",  # on macOS, fsync alone leaves the data in the drive's cache
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
)


@dataclass(frozen=True)
class DatabaseUrl:
    url: URL

    @classmethod
    def from_path(cls, path: Path) -> Self:
        return cls(URL.create("sqlite+aiosqlite", database=str(path.expanduser().resolve())))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse the URL `text`, or raise `ValueError`. The message omits `text`, which may contain a password."""
        try:
            url = make_url(text)
        except ArgumentError, ValueError:
            raise ValueError("it is not a URL like sqlite:///warchest.sqlite3 or postgres://user@host/name") from None
        if url.get_backend_name() == "sqlite":
            return cls.from_path(_parse_sqlite_path(url))
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError("Warchest runs on SQLite or PostgreSQL")
        if text.count("@") > 1:
            raise ValueError("write an @ in the user name or password as %40")
        if re.search("[\0\ufffd]", f"{url.username}{url.password}"):  # a percent escape that decoded to invalid text
            raise ValueError("a % in the user name or password starts an escape sequence, so write it as %25")
        if not find_spec("asyncpg"):
            raise ValueError("PostgreSQL needs the postgres extra: uv run --extra postgres warchest")
        postgres_url.build_connect_arguments(url, DATABASE_TIMEOUT_SECONDS)  # validates the options
        return cls(url.set(drivername="postgresql+asyncpg"))

    @property
    def sqlite_path(self) -> Path | None:
        """Return the path of the SQLite file, or None for PostgreSQL."""
        if self.url.get_backend_name() != "sqlite":
            return None
        return Path(str(self.url.database))

    @property
    def password(self) -> str:
        return str(self.url.password or self.url.query.get("password", ""))

    @property
    def identity(self) -> str:
        """Return a string that identifies the database, independent of its password and TLS options."""
        if self.sqlite_path:
            return str(self.sqlite_path)
        url = self.url
        user = url.query.get("user", url.username)
        host = url.query.get("host", url.host)
        port = url.query.get("port", url.port or 5432)
        return f"{user}@{host}:{port}/{url.database} {url.query.get('options', '')}"

    def __str__(self) -> str:
        return str(self.sqlite_path or self.url.set(drivername="postgresql", query={}))

    def create_writer_engine(self) -> AsyncEngine:
        """Create an engine with one connection, because concurrent writers corrupt the WAL in some SQLite versions."""
        if not self.sqlite_path:
            return _create_postgres_engine(self.url, pool_size=1, max_overflow=0)
        engine = _create_sqlite_engine(self.url, pool_size=1, max_overflow=0)
        event.listen(engine.sync_engine, "connect", _set_writer_pragmas)
        return engine

    def create_reader_engine(self) -> AsyncEngine:
        if not self.sqlite_path:
            return _create_postgres_engine(self.url, pool_size=4, isolation_level="REPEATABLE READ", pool_pre_ping=True)
        read_only_url = self.url.set(database=build_sqlite_uri(self.sqlite_path), query={"mode": "ro", "uri": "true"})
        return _create_sqlite_engine(read_only_url, pool_size=4)


def build_sqlite_uri(path: Path) -> str:
    """Return `path` as a SQLite URI. SQLite accepts no host, so a UNC path becomes file:////server/share."""
    return re.sub("^file://(?!/)", "file:////", path.resolve().as_uri())


def _parse_sqlite_path(url: URL) -> Path:
    if url.host or url.database in (None, "", ":memory:"):
        raise ValueError("it must name a file after three slashes, like sqlite:///warchest.sqlite3")
    if url.query:
        raise ValueError("a SQLite URL takes no options, so remove the ? and the query string")
    path = Path(str(url.database)).expanduser()
    if path.is_dir() or str(url.database).endswith(("/", os.sep)):
        example = path / "warchest.sqlite3"
        raise ValueError(f"{path} is a directory, not a file. Add a file name, like sqlite:///{example}")
    for parent in path.parents:
        if parent.is_file():
            raise ValueError(f"{parent} is a file, not a directory. Choose a path in a directory")
    if path.exists() and not (path.is_file() and os.access(path, os.R_OK)):
        raise ValueError(f"{path} is not a regular file that this user can read. Change its permissions or the path")
    return path


def _create_sqlite_engine(url: URL, **options: Any) -> AsyncEngine:
    return create_async_engine(url, connect_args={"timeout": DATABASE_TIMEOUT_SECONDS}, hide_parameters=True, **options)


def _create_postgres_engine(url: URL, **options: Any) -> AsyncEngine:
    arguments = postgres_url.build_connect_arguments(url, DATABASE_TIMEOUT_SECONDS)
    driver_url = url.difference_update_query(url.query.keys() - postgres_url.PASSTHROUGH_OPTIONS)
    return create_async_engine(driver_url, connect_args=arguments, hide_parameters=True, **options)


def _set_writer_pragmas(connection: Any, _record: object) -> None:
    cursor = connection.cursor()
    for pragma in _WRITER_PRAGMAS:
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()
