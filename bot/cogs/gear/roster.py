"""The `/roster` command: a retinue's fighters and gear, with a printable workbook."""

import asyncio
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import batched

from discord.app_commands import command, describe

from bot.cogs.cards.buttons import build_claim_buttons
from bot.cogs.gear.embeds import format_recorded_costs
from bot.cogs.gear.payloads import RosterPagePayload
from bot.cogs.gear.workbooks import build_roster_workbook
from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.ui.context import Interaction, acquire_job_slot
from bot.ui.formatting import CONDITION_LABELS
from bot.ui.markdown import (
    MAX_DESCRIPTION_LENGTH,
    BoldText,
    HeadingText,
    Markup,
    apply_text_size,
    escape_markdown,
    format_balance,
    join_blocks,
    join_within_limit,
)
from bot.ui.options import PUBLIC_DESCRIPTION, SEASON_DESCRIPTION, RetinueOption, SeasonOption
from bot.ui.paging import build_page, build_page_buttons, find_season_retinue, get_page_campaign, mark_page_update
from bot.ui.replies import Attachment, EmbedColor, Reply, build_embed
from rules import limits
from rules.errors import ActionRejectedError
from rules.model.campaign import Campaign, Retinue
from rules.model.gear import Gear, Stacks, group_by_name
from rules.model.roster import Fighter
from rules.text import format_count

_MAX_BLOCK_LENGTH = MAX_DESCRIPTION_LENGTH - 10  # so that any one block fits a page


class RosterCog(FeatureCog):
    @command()
    @describe(retinue="Whose, if not yours", season=SEASON_DESCRIPTION, public=PUBLIC_DESCRIPTION)
    async def roster(
        self, interaction: Interaction, retinue: RetinueOption = None, season: SeasonOption = None, public: bool = False
    ) -> None:
        """See a retinue's fighters and gear, with a sheet to print."""
        await respond_to_query(interaction, build_roster_reply(interaction, retinue, season), public)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {RosterPagePayload: handle_page_button}


async def build_roster_reply(interaction: Interaction, name: str | None, season: str | None) -> Reply:
    await acquire_job_slot(interaction)
    campaign, retinue, season_token = await find_season_retinue(interaction, name, season)
    if retinue:
        return await _render_page(campaign, retinue, season_token, start=0)
    raise ActionRejectedError("You have no retinue yet.\n/retinue setup names one, and /fighter add lists fighters.")


async def handle_page_button(page: RosterPagePayload, interaction: Interaction) -> Reply:
    await acquire_job_slot(interaction)
    campaign = await get_page_campaign(interaction, page.season_token, page.season)
    reply = await _render_page(campaign, campaign.get_retinue(page.retinue), page.season_token, page.start)
    return mark_page_update(interaction, reply)


async def _render_page(campaign: Campaign, retinue: Retinue, season_token: int, start: int) -> Reply:
    """Render the fighters and gear of `retinue` from block `start`, then its treasury."""
    blocks = [
        *map(_format_fighter, retinue.fighters),
        *_format_gear_blocks("Stash", retinue.stash),
        *_format_gear_blocks("Gear to claim", retinue.unclaimed_gear),
    ]
    if start >= len(blocks):
        start = 0  # the roster has shrunk since the button was made
    page_blocks = build_page(blocks[start:], max_blocks=len(blocks), max_length=MAX_DESCRIPTION_LENGTH)
    title = f"Roster of {retinue.name}" + (" (retired)" if retinue.retired else "")
    body = join_blocks(page_blocks) or "No fighters or gear yet. /fighter add and /gear add list what you have."
    embeds = [
        build_embed(title, body, color=EmbedColor.TREASURY),
        build_embed("", *_format_summary(retinue), color=EmbedColor.TREASURY, footer=campaign.name),
    ]
    buttons = build_claim_buttons(campaign, retinue) if campaign.season_token == season_token else []
    build_payload = partial(RosterPagePayload, season_token, campaign.season, retinue.id)
    buttons += build_page_buttons(build_payload, start, len(page_blocks), len(blocks))
    workbook = await asyncio.to_thread(build_roster_workbook, retinue)
    content = f"{retinue.name}: {format_count(len(retinue.fighters), 'fighter')}"
    return Reply(embeds, buttons, file=Attachment("roster.xlsx", workbook), content=content)


def _format_summary(retinue: Retinue) -> Iterator[str]:
    yield apply_text_size(HeadingText(format_balance(retinue.crowns, retinue.relics)))
    yield "Roster Cost: not set" if retinue.roster_cost is None else f"Roster Cost: {retinue.roster_cost:,}"
    yield format_recorded_costs(retinue)
    yield f"Played by {retinue.owner.name}"


def _format_fighter(fighter: Fighter) -> str:
    heading = f"{escape_markdown(BoldText(fighter.name))} · {fighter.experience:,} Experience"
    lines: list[str] = [Markup(heading)]
    lines += [f"↳ {CONDITION_LABELS[condition]}" for condition in dict.fromkeys(fighter.conditions)]
    if fighter.gear:
        lines.append(_format_gear_line(group_by_name(fighter.gear)))
    lines += [f"↳ {note}" for note in fighter.notes]
    return join_within_limit(lines, _MAX_BLOCK_LENGTH)


def _format_gear_line(stacks: Iterable[Gear]) -> str:
    """Join `stacks` with commas. A quantity has no space after its sign, so that a line break cannot split it."""
    return ", ".join(gear.name if gear.quantity == 1 else f"{gear.name} ×{gear.quantity:,}" for gear in stacks)


def _format_gear_blocks(heading: str, stacks: Stacks) -> Iterator[str]:
    for index, group in enumerate(batched(group_by_name(stacks), limits.MAX_FIGHTER_STACKS, strict=False)):
        label = BoldText(f"{heading}, continued") if index else apply_text_size(HeadingText(heading))
        yield join_within_limit([label, _format_gear_line(group)], _MAX_BLOCK_LENGTH)
