import logging
import re
from pathlib import Path

import pytest

from bot.cli.errors import SetupError
from bot.cli.logging_config import RedactingFormatter
from bot.cli.settings import load_settings
from bot.cli.token_prompt import require_token
from tests.support.processes import SETTING_NAMES

ENV_EXAMPLE = (Path(__file__).parents[3] / ".env.example").read_text(encoding="utf-8")


def test_env_example_lists_all_settings_and_keeps_defaults():
    defaults = load_settings()
    Path(".env").write_text(ENV_EXAMPLE)

    assert re.findall(r"^(\w+)=", ENV_EXAMPLE, re.MULTILINE) == list(SETTING_NAMES)
    assert load_settings() == defaults


def test_env_file_accepts_bom_and_crlf_and_environment_overrides_it(monkeypatch):
    Path(".env").write_bytes(
        b'\xef\xbb\xbfDISCORD_TOKEN = "a.b$c" \r\nSHARD_COUNT=4\r\nSHARD_IDS=2, 3\r\nLOG_LEVEL=debug\r\n'
    )
    monkeypatch.setenv("LOG_LEVEL", "error")

    settings = load_settings()

    assert settings.token == "a.b$c"
    assert settings.shard_count == 4
    assert settings.shard_ids == [2, 3]
    assert settings.log_level == "ERROR"
    assert "a.b$c" not in repr(settings)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("SHARD_IDS=0", "SHARD_COUNT must be"),
        ("SHARD_COUNT=2\nSHARD_IDS=2", "from 0 to 1"),
        ("SHARD_COUNT=many", "SHARD_COUNT must be .* not 'many'"),
        ("LOG_LEVEL=loud", "LOG_LEVEL must be .* not 'loud'"),
        ("BACKUP_DIR", "NAME=value"),
        ('BACKUP_DIR="/mnt\nLOG_LEVEL=info"', "Line 1 of .* unmatched quote mark"),
        ("DATABASE_URL=warchest.db", "not a URL"),
        ("DATABASE_URL=sqlite://", "must name a file"),
        ("DATABASE_URL=sqlite://data/club.db", "three slashes"),
        ("DATABASE_URL=sqlite:///club.db?mode=ro", "takes no options"),
        ("\nDATABASE_URL: sqlite:///club.db", "Line 2 of .* NAME=value"),
        ("DATABASE_URL sqlite:///club.db", "NAME=value"),
        ("set DATABASE_URL=sqlite:///club.db", "NAME=value"),
        ("DATABSE_URL=sqlite:///club.db", "Did you mean DATABASE_URL"),
        ("BACKUP_FOLDER=/mnt", "Did you mean BACKUP_DIR"),
        ("COLOUR=red", "not one of DISCORD_TOKEN"),
        ("BACKUP_DIR=/one\nbackup_dir=/two", "Line 2 of .* second time"),
        ('BACKUP_DIR="/mnt/backups', "quote mark"),
        ("BACKUP_DIR=“/mnt/backups”", "quote mark"),
        ("BACKUP_DIR=\u202aD:/backups", "invisible character"),
        ("BACKUP_DIR=~backups-of-the-club", "names no home directory"),
        ("BACKUP_DIR=$HOME/backups", "names a variable"),
        ("BACKUP_DIR=%APPDATA%/backups", "names a variable"),
        ("BACKUP_DIR=/mnt/Club #2", "Put the value in quotes"),
        ("DATABASE_URL=postgres://me:p@ss@localhost/db", "%40"),
        ("DATABASE_URL=postgres://me:p@ss/word@localhost/db", "%40"),
    ],
)
def test_invalid_env_line_raises_error_with_cause(line, cause):
    Path(".env").write_text(line, encoding="utf-8")

    with pytest.raises(SetupError, match=cause):
        load_settings()


@pytest.mark.parametrize(
    ("line", "expected_path"),
    [
        (r'BACKUP_DIR="D:\backups\new"', r"D:\backups\new"),
        (r"BACKUP_DIR='\\nas\club\'", "\\\\nas\\club\\"),
        (r"export backup_dir = D:\tables # the other disk", r"D:\tables"),
        ('BACKUP_DIR="Club #2" # quoted', "Club #2"),
        (r'BACKUP_DIR="D:\backups\"', "D:\\backups\\"),
        ('BACKUP_DIR="club/${HOME}"', "club/${HOME}"),
        ("BACKUP_DIR=Łukasz's#1\nBACKUP_DIR= # blank", "Łukasz's#1"),
    ],
)
def test_env_value_is_read_literally(line, expected_path):
    Path(".env").write_text(line, encoding="utf-8")

    assert load_settings().backup_path == Path.cwd() / expected_path


@pytest.mark.parametrize(
    "line", ["DATABASE_URL:postgres://me:secret@db?a=b", 'DISCORD_TOKEN="secret', "secret=", "secret"]
)
def test_env_file_error_omits_secret(line):
    Path(".env").write_text(line)

    with pytest.raises(SetupError) as raised:
        load_settings()

    assert "secret" not in str(raised.value).lower().partition(".env ")[2]


def test_misnamed_env_file_is_rejected():
    Path(".env").write_text("DISCORD_TOKEN=a.b")
    Path(".env.txt").write_text("DATABASE_URL=sqlite:///club.db")

    with pytest.raises(SetupError, match=r"\.env\.txt is not read"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("DATABASE_URI", "sqlite:///club.db", "Rename it DATABASE_URL"), ("BACKUP_DIR", '"/mnt"', "without quotes")],
)
def test_invalid_environment_variable_raises_error_with_cause(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)

    with pytest.raises(SetupError, match=cause):
        load_settings()


def test_saving_token_preserves_other_settings(monkeypatch):
    Path(".env").write_text(ENV_EXAMPLE.replace("LOG_LEVEL=\n", "LOG_LEVEL=error"))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("bot.cli.token_prompt.getpass", lambda _: "a.b")

    require_token("")

    assert load_settings().token == "a.b"
    assert load_settings().log_level == "ERROR"
    assert Path(".env").stat().st_mode & 0o777 == 0o600


def test_ctrl_v_at_token_prompt_prints_hint_and_retries(monkeypatch, capsys):
    inputs = iter(["\x16", " a.b "])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("bot.cli.token_prompt.getpass", lambda _: next(inputs))

    assert require_token("") == "a.b"
    assert "Right-click" in capsys.readouterr().out


def test_formatter_redacts_secrets_in_message_and_traceback():
    error = ValueError("postgres://me:p%40ss@localhost refused p@ss")
    record = logging.LogRecord("bot", logging.ERROR, "", 0, "sent %s", ("a.token",), (ValueError, error, None))

    line = RedactingFormatter(["a.token", "p@ss", ""]).format(record)

    assert line.endswith("sent [secret]\nValueError: postgres://me:[secret]@localhost refused [secret]")


async def test_file_that_is_not_a_database_gets_database_url_advice(run_cli, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("These are notes, not a database. " * 10)

    result = await run_cli("verify", database=f"sqlite:///{path}")

    assert "Set DATABASE_URL" in result.output
