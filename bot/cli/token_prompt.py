"""Validating the Discord token, and prompting for it when it is unset."""

import re
import sys
from getpass import getpass

import click
from dotenv import set_key

from bot.cli.env_file import ENV_FILE
from bot.cli.errors import SetupError

_TOKEN_HINT = "It is on the Bot page of your application at https://discord.com/developers/applications"
_CTRL_V = "\x16"  # the legacy Windows console sends this character to a hidden prompt instead of pasting


def require_token(token: str) -> str:
    """Return `token` after validating it. If it is empty, prompt for one and save that in `.env`."""
    should_prompt = not token and sys.stdin.isatty()
    if should_prompt:
        token = _prompt_for_token()
    if not token:
        raise SetupError(f"Set DISCORD_TOKEN, in the environment or in .env. {_TOKEN_HINT}\nOr try: warchest demo")
    if not re.fullmatch(r"[!-~]+", token):
        raise SetupError(f"DISCORD_TOKEN contains whitespace or another invalid character. {_TOKEN_HINT}")
    if should_prompt:
        ENV_FILE.touch(0o600)
        ENV_FILE.chmod(0o600)
        set_key(ENV_FILE, "DISCORD_TOKEN", token, quote_mode="never", follow_symlinks=True)
        click.echo(f"Saved it in {ENV_FILE.resolve()}")
    return token


def _prompt_for_token() -> str:
    click.echo(f"Warchest needs its Discord token. {_TOKEN_HINT}")
    while _CTRL_V in (token := getpass("Paste the token (it stays hidden): ")):
        click.echo("Ctrl+V does not paste here. Right-click in this window to paste, then press Enter.")
    return token.strip()
