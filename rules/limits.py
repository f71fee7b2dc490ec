"""Input limits and their validators."""

from rules.errors import ActionRejectedError
from rules.text import normalize_whitespace

MAX_AMOUNT = 100_000
MAX_BALANCE = 1_000_000_000
MAX_SCAVENGERS = 30
MAX_MODIFIER = 10
MAX_NAME_LENGTH = 60
MAX_NOTE_LENGTH = 200
MAX_OPPONENTS = 5
MAX_DAYS_AGO = 365
MAX_WAITING_SEATS = 20  # for each player; above this limit, reminders for the oldest stop
MAX_FIGHTERS = 25
MAX_FIGHTER_NOTES_LENGTH = 1000  # characters, over all of one fighter's notes
MAX_FIGHTER_STACKS = 20  # a stack is any number of items with one name and price
MAX_RETINUE_STACKS = 600  # over its fighters, its Stash and its unclaimed gear
MAX_LISTED_ITEMS = 1000
MAX_OPEN_ITEMS = 40  # for each retinue; past this, the oldest lapses
MAX_UNFINISHED_POST_GAMES = (
    4  # earlier post-games whose Experience or Casualties stay open; past this, the oldest lapses
)
MAX_RETINUES = 500
MAX_RETINUES_PER_PLAYER = 10  # for each player in a season, retired ones included
MAX_IMPORTED_RETINUES = 50  # in one file
MAX_OPENING_RESULTS = 999  # each of the wins, draws and losses in an opening record
MAX_ENTRIES = 50_000
MAX_ENTRIES_PER_MEMBER = 10_000  # for each member in a season, excluding moderator-only actions
MAX_ENTRY_NUMBER = 51_000  # moderator-only actions may exceed MAX_ENTRIES, so that a full season can be repaired
# The rulebook's largest listed sale. A gain above it, and above a house list's largest, is an audit finding.
LARGE_GAIN_RELICS = 8
LARGE_GAIN_CROWNS = 110
MAX_DICE = 20
MAX_DIE_SIDES = 100
MAX_TABLES_FILE_BYTES = 2 * 1024**2  # room for every table and row, with all of their text
MAX_LOCATIONS = 22  # with the three other results, the 25 options that a Discord menu holds
MAX_HOUSE_TABLES = 50
MAX_TABLE_ROWS = 100
MAX_SCENARIOS = 25  # the options that a Discord menu holds
MAX_SCENARIO_EXPERIENCE = 100
MAX_EXPERIENCE_LABEL_LENGTH = 45  # the label of a modal's field


def validate_range(label: str, value: int, minimum: int = 0, maximum: int = MAX_AMOUNT) -> int:
    if not minimum <= value <= maximum:
        raise ActionRejectedError(f"{label} must be from {minimum:,} to {maximum:,}, not {value:,}.")
    return value


def validate_modifier(value: int) -> int:
    return validate_range("The modifier", value, -MAX_MODIFIER, MAX_MODIFIER)


def validate_text(label: str, text: str, max_length: int, *, required: bool = True) -> str:
    normalized = normalize_whitespace(text)
    if required and not normalized:
        raise ActionRejectedError(f"{label} cannot be blank.")
    if len(normalized) > max_length:
        raise ActionRejectedError(f"{label} can be {max_length} characters at most, and yours has {len(normalized):,}.")
    return normalized


def validate_name(text: str) -> str:
    return validate_text("A name", text, MAX_NAME_LENGTH)


def validate_note(text: str, *, required: bool = False) -> str:
    return validate_text("A note", text, MAX_NOTE_LENGTH, required=required)


def validate_reason(text: str) -> str:
    return validate_text("The reason", text, MAX_NOTE_LENGTH)
