"""Battle results and their parser."""

import re
from typing import Literal

from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.tables.ruleset import Ruleset, find_table
from rules.text import format_list, normalize_name, truncate_text

Outcome = Literal["won", "lost", "drew"]

OPPOSITE_OUTCOMES: dict[Outcome, Outcome] = {"won": "lost", "lost": "won", "drew": "drew"}

_OUTCOMES_BY_KEYWORD: dict[str, Outcome] = {
    **dict.fromkeys(("won", "win", "winner", "victory"), "won"),
    **dict.fromkeys(("lost", "loss", "lose", "loser", "defeat"), "lost"),
    **dict.fromkeys(("drew", "draw", "drawn", "tie", "tied"), "drew"),
}
_STOP_WORDS = {"i", "we", "a", "at", "in", "on", "the", "location"}
_ROLL_KEYWORDS = {"roll", "rolled", "random"}
_RESULT_AT_LOCATION_PATTERN = re.compile(r"(?:(?:i|we|a) )?(?P<keyword>\w+) (?:at|in|on) ")


class Result(FrozenStruct):
    """How a battle ended for one retinue."""

    outcome: Outcome
    location: str | None = None  # a win without one rolls for it

    @property
    def description(self) -> str:
        """How the battle ended, to follow a retinue's name."""
        if self.location:
            return f"won at {self.location}"
        return self.outcome

    def __str__(self) -> str:
        if self.outcome != "won":
            return self.outcome.capitalize()
        if self.location:
            return f"Won at {self.location}"
        return "Won (roll the location)"


def list_results(rules: Ruleset) -> list[Result]:
    """Return every selectable result under `rules`, in menu order."""
    wins = [Result("won", location.name) for location in rules.locations]
    return [*wins, Result("won"), Result("lost"), Result("drew")]


def is_result_keyword(text: str) -> bool:
    """Return whether `text` is reserved for a result, like `draw` or `random`, and cannot name a location."""
    return normalize_name(text) in _OUTCOMES_BY_KEYWORD.keys() | _ROLL_KEYWORDS


def parse_result(text: str, rules: Ruleset) -> Result | None:
    """Parse `text` into a result. Return None for a win with an ambiguous location."""
    if location := find_table(rules.locations, normalize_name(text).removeprefix("won at ")):
        return Result("won", location.name)
    words = [word for word in _split_words(text) if word not in _STOP_WORDS]
    outcomes = {_OUTCOMES_BY_KEYWORD[word] for word in words if word in _OUTCOMES_BY_KEYWORD}
    location_words = [word for word in words if word not in _OUTCOMES_BY_KEYWORD]
    # With no other words, every location matches.
    matching_locations = [
        location.name for location in rules.locations if _is_prefix_match(location_words, location.name)
    ]
    if words and outcomes <= {"won"}:  # a location alone means a win there
        if location_words and set(location_words) <= _ROLL_KEYWORDS:
            return Result("won")
        if matching_locations:
            # A letter or two is more likely a typo than a choice.
            if len(matching_locations) > 1 or len("".join(location_words)) <= 2:
                return None
            return Result("won", matching_locations[0])
    elif len(outcomes) == 1 and matching_locations:
        return Result(outcomes.pop())
    # Only a win rolls on its location's table, so any other result can name a location that has none.
    match = _RESULT_AT_LOCATION_PATTERN.match(normalize_name(text))
    if match and (outcome := _OUTCOMES_BY_KEYWORD.get(match["keyword"], "won")) != "won":
        return Result(outcome)
    locations = format_list((location.name for location in rules.locations), "or")
    raise ActionRejectedError(
        f"“{truncate_text(text, 60)}” is not a result, or its location has no Survival table. "
        f"Choose Lost, Drew, or a win at {locations}.\n"
        "For a win elsewhere, choose the location whose table your scenario uses. "
        'Or a moderator can add a [survival."Its name"] table with /campaign tables.'
    )


def _is_prefix_match(words: list[str], location: str) -> bool:
    """Return whether each of `words` is a prefix of a word in `location`."""
    parts = _split_words(location)
    return all(any(part.startswith(word) for part in parts) for word in words)


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", normalize_name(text))
