"""Formatting and parsing of season option values."""

import re

from bot.ui.context import Interaction, get_campaign, get_guild_id
from rules import limits
from rules.errors import ActionRejectedError
from rules.text import normalize_name, truncate_text

_NUMBER_PATTERN = re.compile(r"[0-9]{1,9}")


def format_season_label(number: int, name: str) -> str:
    """Return the autocomplete label for season `number`. Mobile clients may send it instead of the value."""
    return f"{number}: {name}"


async def resolve_season_number(interaction: Interaction, text: str) -> int:
    """Return the number of the season that `text` matches by number, label or name, in that order."""
    campaign = await get_campaign(interaction)
    current = max(campaign.season, 1)  # An empty ledger reads as an empty first season.
    numbers = range(1, current + 1)
    normalized = normalize_name(text)
    if _NUMBER_PATTERN.fullmatch(normalized) and int(normalized) in numbers:
        return int(normalized)

    names = await interaction.client.ledger.get_season_names(get_guild_id(interaction), numbers)
    for number, name in names.items():
        if normalize_name(format_season_label(number, name)) == normalized:
            return number

    matches = [number for number, name in names.items() if normalize_name(name) == normalized]
    display_text = truncate_text(text, limits.MAX_NAME_LENGTH)
    if len(matches) > 1:
        raise ActionRejectedError(
            f"{len(matches)} seasons are called “{display_text}”. Give its number, or pick it from the suggestions."
        )
    if not matches:
        raise ActionRejectedError(
            f"There is no season {display_text}. The current one is season {current}.\n"
            "Give a season's number or name, or pick one from the suggestions."
        )
    return matches[0]
