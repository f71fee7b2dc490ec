"""Loading settings from the environment and from `.env` in the working directory."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from platformdirs import user_data_path

from bot.cli.backup_directory import BackupDirectory
from bot.cli.env_file import read_env_file
from bot.cli.errors import SetupError
from bot.storage.database_url import DatabaseUrl

SETTING_NAMES = ("DISCORD_TOKEN", "DATABASE_URL", "BACKUP_DIR", "SHARD_COUNT", "SHARD_IDS", "LOG_LEVEL")
LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")

_INVALID_LOCATION_PATTERNS = {
    r"^[\"'`“”„«‘’]": "starts with a quote mark. Write it without quotes",
    r"[\x00-\x1f\u200b-\u200f\u202a-\u202e\ufeff]": "contains an invisible character. Type it again",
    r"(^|///)(\$[{A-Za-z]|%[A-Za-z]+%)": "names a variable, which Warchest does not expand. Write the full path",
}


@dataclass(frozen=True)
class HostSettings:
    token: str = field(repr=False)
    database: DatabaseUrl
    backup_path: Path
    shard_count: int | None
    shard_ids: list[int] | None
    log_level: str

    @property
    def backup_directory(self) -> BackupDirectory:
        return BackupDirectory(self.backup_path, self.database)


def load_settings() -> HostSettings:
    """Return the validated settings, or raise `SetupError`. A blank value counts as unset."""
    environment = {name.upper(): value.strip() for name, value in os.environ.items() if value.strip()}
    values = read_env_file(SETTING_NAMES) | environment
    _validate_location("DATABASE_URL", values)
    _validate_location("BACKUP_DIR", values)
    log_level = values.get("LOG_LEVEL", "INFO")
    if log_level.upper() not in LOG_LEVELS:
        raise SetupError(f"LOG_LEVEL must be one of {', '.join(LOG_LEVELS)}, not {log_level!r}.")

    data_directory = user_data_path("warchest", appauthor=False)
    database = DatabaseUrl.from_path(data_directory / "warchest.sqlite3")
    if "DATABASE_URL" in values:
        try:
            database = DatabaseUrl.parse(values["DATABASE_URL"])
        except (ValueError, RuntimeError) as error:  # expanduser raises RuntimeError for an unknown user
            raise SetupError(f"DATABASE_URL cannot be used: {error}.") from None
    default_backup_path = (database.sqlite_path.parent if database.sqlite_path else data_directory) / "backups"
    backup_path = Path(values.get("BACKUP_DIR", default_backup_path))
    try:
        backup_path = backup_path.expanduser().resolve()
    except RuntimeError:
        raise SetupError(f"BACKUP_DIR is {backup_path}, which names no home directory. Write ~/backups.") from None

    shard_count, shard_ids = _parse_shards(values.get("SHARD_COUNT", ""), values.get("SHARD_IDS", ""))
    return HostSettings(
        token=values.get("DISCORD_TOKEN", ""),
        database=database,
        backup_path=backup_path,
        shard_count=shard_count,
        shard_ids=shard_ids,
        log_level=log_level.upper(),
    )


def _validate_location(name: str, values: Mapping[str, str]) -> None:
    """Reject typos in the setting `name` that would silently store data elsewhere. Errors omit its value."""
    # systemd and Docker pass their settings files as the environment, so a misspelled name can arrive there.
    if name not in values and (similar := get_close_matches(name, values, n=1, cutoff=0.9)):
        raise SetupError(f"The environment sets {similar[0]}, which is not a setting. Rename it {name}, or unset it.")
    value = values.get(name, "")
    for pattern, message in _INVALID_LOCATION_PATTERNS.items():
        if re.search(pattern, value):
            raise SetupError(f"{name} {message}.")
    try:
        os.fsencode(value)
    except UnicodeEncodeError:
        raise SetupError(f"{name} has a character that the system locale cannot encode. Set PYTHONUTF8=1.") from None


def _parse_shards(count_text: str, ids_text: str) -> tuple[int | None, list[int] | None]:
    if not count_text and not ids_text:
        return None, None
    if not re.fullmatch("[1-9][0-9]{0,4}", count_text):
        raise SetupError(f"SHARD_COUNT must be the number of shards in all processes, such as 4, not {count_text!r}.")
    shard_count = int(count_text)
    if not ids_text:
        return shard_count, None
    shard_ids = re.split(r"[,\s]+", ids_text.strip("[] ,"))
    if not all(shard_id.isdecimal() and int(shard_id) < shard_count for shard_id in shard_ids):
        raise SetupError(f"SHARD_IDS must be comma-separated integers from 0 to {shard_count - 1}, not {ids_text!r}.")
    return shard_count, sorted(set(map(int, shard_ids)))
