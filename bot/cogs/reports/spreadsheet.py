"""Conversion of a season's ledger to rows and to CSV, with user text escaped against formula evaluation."""

import csv
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from io import StringIO

from bot.cogs.cards.dispatch import describe_entry
from bot.cogs.cards.entry_embed import format_amendment_notes, get_flag_names
from bot.cogs.survival.embeds import format_dice
from rules.model.campaign import Campaign
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import Banked, Rolled, SeasonOpened, filter_events
from rules.model.season import CarriedRetinue
from rules.projections.history import History
from rules.text import normalize_whitespace, replace_emoji_codes

Cell = str | int | datetime
SpreadsheetRow = dict[str, Cell]  # one row, by column; a column that is left out is empty

MEMBER_ID_COLUMN = "By (Discord id)"
COLUMNS = (
    "Season", "Entry", "Time (UTC)", "Kind", "Retinue", "By", MEMBER_ID_COLUMN, "Title", "Details", "Dice",
    "Crowns change", "Relics change", "Crowns after", "Relics after", "Void", "Flags", "Amendments", "Hash",
    "Scenario",
)  # fmt: skip
_EMPTY_ROW: SpreadsheetRow = dict.fromkeys(COLUMNS, "")
_USER_TEXT_COLUMNS = {"Retinue", "By", "Title", "Details", "Amendments", "Scenario"}

# A spreadsheet reads a cell as a number, date or time if it has a digit and nothing that these cannot have.
_NUMBER_OR_DATE = re.compile(
    r"""(?=\D*\d) (?: [-+−\d\s.,:/'%()$£€¥] | (?<=\d)[et](?=[-+\d]) | [ap]m?\b | sept\b
                    | jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?
                    | sep(?:tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? )++""",
    re.IGNORECASE | re.VERBOSE,
)
_BOOLEAN_OR_ERROR = re.compile(r"true|false|#(?:n/a|[\w/]+[!?])", re.IGNORECASE)
# In some locales a ; starts a cell.
_FORMULA_START = re.compile(r'^(?=[-+=@])|(?<=;)(?=[\s"]*[-+=@])')


def build_ledger_rows(history: History, now: datetime) -> list[SpreadsheetRow]:
    """Return a row for each entry in `history`, a second for a gift, and one for each carried retinue."""
    return [cells for record in history.records for cells in _build_entry_rows(record, history.campaign, now)]


def _build_entry_rows(record: EffectiveEntry, campaign: Campaign, now: datetime) -> Iterator[SpreadsheetRow]:
    """Yield the rows of `record` with its amended values, so that a retinue's changes sum to its balance."""
    entry = record.entry
    entry_text = describe_entry(record)
    cells: SpreadsheetRow = {
        "Season": entry.season,
        "Entry": entry.number,
        "Time (UTC)": entry.at.replace(microsecond=0, tzinfo=None),
        "Kind": record.action.kind.value,
        "By": normalize_whitespace(entry.actor.name),
        MEMBER_ID_COLUMN: entry.actor.id,
        "Title": normalize_whitespace(entry_text.title),
        "Details": normalize_whitespace(" | ".join(entry_text.lines)),
        "Dice": " | ".join(map(format_dice, filter_events(Rolled, record.events))),
        "Void": "void" if record.is_void else "",
        "Flags": " | ".join(get_flag_names(record, campaign, now)),
        "Amendments": normalize_whitespace(" | ".join(format_amendment_notes(record))),
        "Hash": entry.hash,
    }
    battle = campaign.battles.by_entry_id.get(entry.id)
    if battle and battle.scenario:
        cells["Scenario"] = battle.scenario.name
    if not record.changes:
        yield cells
    for change in record.changes:
        yield cells | _build_treasury_cells(campaign, change.after, change.net_change)
    for opened in filter_events(SeasonOpened, record.events):
        for carried in opened.retinues:
            opening = Banked(crowns=carried.crowns, relics=carried.relics)
            yield cells | {"Title": "Carried over", "Details": ""} | _build_treasury_cells(campaign, carried, opening)


def _build_treasury_cells(campaign: Campaign, after: CarriedRetinue, change: Banked) -> SpreadsheetRow:
    return {
        "Retinue": campaign.retinues[after.id].name,  # its latest name, so that a renamed retinue adds up as one
        "Crowns change": change.crowns,
        "Relics change": change.relics,
        "Crowns after": after.crowns,
        "Relics after": after.relics,
    }


def encode_csv(rows: Sequence[SpreadsheetRow]) -> bytes:
    """Return `rows` as UTF-8 CSV with a header row."""
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    escape_cell = cache(_escape_cell)  # names, titles and empty cells repeat
    for row in rows:
        cells = _EMPTY_ROW | row
        for column in _USER_TEXT_COLUMNS:
            cells[column] = escape_cell(str(cells[column]))
        cells[MEMBER_ID_COLUMN] = f"id:{row[MEMBER_ID_COLUMN]}"  # as a number, it would be rounded
        writer.writerow(cells.values())
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read accents


def _escape_cell(text: str) -> str:
    """Return `text` with an apostrophe only where a spreadsheet would parse it as a formula or another type."""
    text = replace_emoji_codes(text)
    escaped = _FORMULA_START.sub("'", text)
    if escaped == text and (_NUMBER_OR_DATE.fullmatch(text) or _BOOLEAN_OR_ERROR.fullmatch(text)):
        return f"'{text}"
    return escaped
