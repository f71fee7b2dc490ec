"""`/history`: pages of the ledger, or one entry in full."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import discord
from discord.app_commands import Choice, choices, command, describe
from msgspec.structs import replace

from bot.cogs.cards.dispatch import describe_entry
from bot.cogs.cards.entry_embed import attach_current_battle, format_annotations, format_byline, render_entry_embed
from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.reports.payloads import HistoryFilter, HistoryPagePayload
from bot.ui.context import Interaction
from bot.ui.markdown import BoldText, join_blocks, join_within_limit, strike_through_lines
from bot.ui.options import (
    PUBLIC_DESCRIPTION,
    SEASON_DESCRIPTION,
    DaysOption,
    EntryNumberOption,
    RetinueOption,
    SeasonOption,
)
from bot.ui.paging import build_page, get_page_history, get_season_history, mark_page_update
from bot.ui.replies import Button, Reply, build_embed, build_notice
from rules.model.actions import ActionKind
from rules.projections.history import History
from rules.projections.review import get_flagged_entries
from rules.text import format_count

PAGE_SIZE = 5  # entries, which is about one screen of a phone
_MAX_PAGE_LENGTH = 4000  # characters
_MAX_ENTRY_TEXT_LENGTH = 1800  # characters, so that the longest entry fits a page with its annotations

# The directions in which a page can read from its first entry.
_DIRECTION_OLDER = -1
_DIRECTION_NEWER = 1


class HistoryCog(FeatureCog):
    @command()
    @describe(
        player="Only this player's entries",
        kind="Only this kind of entry",
        flagged="Only entries that need a look, or only those that do not",
        days="Only entries from the last so many days",
        entry="One entry in full, by its number",
        season=SEASON_DESCRIPTION,
        retinue="Only this retinue's entries",
        public=PUBLIC_DESCRIPTION,
    )
    @choices(kind=[Choice(name=kind.capitalize(), value=kind.value) for kind in ActionKind])
    async def history(
        self,
        interaction: Interaction,
        player: discord.User | None = None,
        kind: str | None = None,
        flagged: bool | None = None,
        days: DaysOption | None = None,
        entry: EntryNumberOption | None = None,
        season: SeasonOption = None,
        retinue: RetinueOption = None,
        public: bool = False,
    ) -> None:
        """Read the ledger, newest first."""
        entry_filter = HistoryFilter(
            player=str(player.id) if player else None, kind=ActionKind(kind) if kind else None, flagged=flagged
        )
        if days:
            entry_filter = replace(entry_filter, since=int((interaction.created_at - timedelta(days=days)).timestamp()))
        await respond_to_query(
            interaction, build_history_reply(interaction, entry_filter, retinue, entry, season), public
        )

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {HistoryPagePayload: handle_page_button}


async def build_history_reply(
    interaction: Interaction, entry_filter: HistoryFilter, retinue: str | None, entry: int | None, season: str | None
) -> Reply:
    history, season_token = await get_season_history(interaction, season)
    if entry is not None:
        return Reply(
            [render_entry_embed(history.get_record(entry), campaign=history.campaign, shown_at=interaction.created_at)]
        )
    if not history.records:
        return build_notice("Nothing is recorded yet. The ledger opens with the first /survive.")
    if retinue:
        entry_filter = replace(entry_filter, retinue=history.campaign.get_retinue(retinue).id)
    newest = HistoryPagePayload(
        season_token=season_token,
        season=history.campaign.season,
        entry_filter=entry_filter,
        start=len(history.records),
        step=_DIRECTION_OLDER,
    )
    return _render_page(history, newest, interaction.created_at)


async def handle_page_button(page: HistoryPagePayload, interaction: Interaction) -> Reply:
    return mark_page_update(
        interaction, _render_page(await get_page_history(interaction, page), page, interaction.created_at)
    )


def _find_matching_entries(history: History, entry_filter: HistoryFilter, now: datetime) -> Sequence[int]:
    """Return the numbers of the entries in `history` that match `entry_filter`, oldest first."""
    numbers = history.find_entry_numbers(
        retinue=entry_filter.retinue, player=entry_filter.player, kind=entry_filter.kind
    )
    if entry_filter.since:
        first = bisect_left(
            numbers,
            datetime.fromtimestamp(entry_filter.since, UTC),
            key=lambda number: history.get_record(number).entry.at,
        )
        numbers = numbers[first:]
    if entry_filter.flagged is True:
        return sorted(get_flagged_entries(history, now).intersection(numbers))
    if entry_filter.flagged is False:
        return sorted(set(numbers) - get_flagged_entries(history, now))
    return numbers


def _render_page(history: History, page: HistoryPagePayload, now: datetime) -> Reply:
    """Render the entries that `page` selects, newest first regardless of `page.step`."""
    matches = _find_matching_entries(history, page.entry_filter, now)
    if page.step == _DIRECTION_NEWER:
        first = bisect_left(matches, page.start)
        numbers = list(matches[first : first + PAGE_SIZE])
    else:
        end = bisect_right(matches, page.start)
        numbers = list(reversed(matches[max(0, end - PAGE_SIZE) : end]))
    if not numbers:
        return build_notice(f"No entry in {history.campaign.name} matches that.")
    blocks = build_page(
        (_format_entry(history, number, now) for number in numbers), max_blocks=PAGE_SIZE, max_length=_MAX_PAGE_LENGTH
    )
    shown_numbers = numbers[: len(blocks)]
    if page.step == _DIRECTION_NEWER:
        blocks.reverse()

    buttons = []
    if max(shown_numbers) < matches[-1]:
        buttons.append(Button("Newer", replace(page, start=max(shown_numbers) + 1, step=_DIRECTION_NEWER)))
    if min(shown_numbers) > matches[0]:
        buttons.append(Button("Older", replace(page, start=min(shown_numbers) - 1, step=_DIRECTION_OLDER)))
    total = (
        format_count(len(matches), "entry", "entries")
        if page.entry_filter == HistoryFilter()
        else format_count(len(matches), "match", "matches")
    )
    footer = f"{total} · the entry option shows one in full"
    return Reply([build_embed(f"History of {history.campaign.name}", join_blocks(blocks), footer=footer)], buttons)


def _format_entry(history: History, number: int, now: datetime) -> str:
    record = attach_current_battle(history.get_record(number), history.campaign)
    entry_text = describe_entry(record)
    lines = [BoldText(f"#{number} {entry_text.title}"), *entry_text.lines]
    if record.is_void:
        lines = strike_through_lines(lines)
    return join_within_limit(
        [
            join_within_limit(lines, _MAX_ENTRY_TEXT_LENGTH),
            format_byline(record),
            *format_annotations(record, history.campaign, now),
        ],
        _MAX_PAGE_LENGTH - 10,
    )
