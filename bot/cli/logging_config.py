"""Logging configuration, with secrets redacted."""

import logging
from collections.abc import Iterable
from urllib.parse import quote

from bot.cli.settings import HostSettings


class RedactingFormatter(logging.Formatter):
    """Redacts `secrets`, both literal and percent-encoded, from messages and tracebacks."""

    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = {form for secret in secrets if secret for form in (secret, quote(secret, safe=""))}

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text


def configure_logging(settings: HostSettings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter([settings.token, settings.database.password]))
    level = logging.getLevelNamesMapping()[settings.log_level]
    # Below these levels, libraries log whole payloads, which contain members' text and interaction tokens.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("discord").setLevel(max(level, logging.INFO))
    logging.getLogger("bot").setLevel(level)
    logging.captureWarnings(True)
