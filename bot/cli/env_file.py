"""Reading and validating the `.env` file."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream

from bot.cli.errors import SetupError

ENV_FILE = Path(".env")

_MISNAMED_FILES = (Path(".env.txt"), Path("env.txt"))  # the names that Notepad and browsers produce
# python-dotenv decodes escapes in quoted values, which corrupts Windows paths. Decoded UTF-8 has no surrogates.
_BACKSLASH_PLACEHOLDER = "\ud800"


def read_env_file(setting_names: Collection[str]) -> dict[str, str]:
    """Return the non-blank settings. Errors omit values, which may be secrets."""
    for path in _MISNAMED_FILES:
        if path.is_file():
            raise SetupError(f"{path.resolve()} is not read. Move its settings to a file named exactly {ENV_FILE}.")
    try:
        text = ENV_FILE.read_text(encoding="utf-8-sig") if ENV_FILE.is_file() else ""
    except UnicodeDecodeError, OSError:
        raise SetupError(f"{ENV_FILE.resolve()} cannot be read. Check its permissions, and save it as UTF-8.") from None

    settings: dict[str, str] = {}
    for line_number, line in enumerate(text.split("\n"), start=1):
        try:
            _add_setting(settings, line, setting_names)
        except ValueError as error:
            raise SetupError(f"Line {line_number} of {ENV_FILE.resolve()} {error}.") from None
    return settings


def _add_setting(settings: dict[str, str], line: str, setting_names: Collection[str]) -> None:
    binding = next(parse_stream(StringIO(line.replace("\\", _BACKSLASH_PLACEHOLDER))), None)
    if not binding or not (binding.key or binding.error):  # a blank line or a comment
        return
    name = (binding.key or "").upper()
    if binding.value is None or not name.isidentifier():
        raise ValueError("is not in the form NAME=value, or has an unmatched quote mark. A comment starts with #")
    if name not in setting_names:
        if similar_names := get_close_matches(name, setting_names, n=1, cutoff=0.5):
            raise ValueError(f"sets {name}, which is not a setting. Did you mean {similar_names[0]}? If not, remove it")
        raise ValueError(f"sets a name that is not one of {', '.join(setting_names)}. Remove it")
    if re.match(r"""[^=]*=(?!\s*["']).*\s#\d""", line):  # an unquoted value such as Club #2
        raise ValueError("has a # that could start a comment. Put the value in quotes, or a space after the #")
    value = binding.value.replace(_BACKSLASH_PLACEHOLDER, "\\").strip()
    if value and settings.setdefault(name, value) != value:
        raise ValueError(f"sets {name} a second time. Remove one of the two lines")
