"""The `/treasury` command: a retinue's current state."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import chain, islice

from discord.app_commands import command, describe

from bot.cogs.cards.buttons import (
    build_aftermath_buttons,
    build_claim_buttons,
    build_decline_button,
    build_economy_buttons,
    build_item_buttons,
    build_roll_mine_button,
)
from bot.cogs.economy.embeds import format_market_terms
from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.reports.payloads import TreasuryPagePayload
from bot.cogs.roster.payloads import SkipStepPayload
from bot.ledger.access import is_moderator
from bot.ui.context import Interaction, build_member, get_caller
from bot.ui.formatting import CONDITION_LABELS, format_battle_reference, format_pending_action, format_post_game
from bot.ui.markdown import (
    BLANK_LINE,
    BoldText,
    HeadingText,
    apply_text_size,
    escape_markdown,
    format_balance,
    join_within_limit,
)
from bot.ui.options import PUBLIC_DESCRIPTION, SEASON_DESCRIPTION, RetinueOption, SeasonOption
from bot.ui.paging import build_page, build_page_buttons, find_season_retinue, get_page_campaign, mark_page_update
from bot.ui.payloads import PostGameRef
from bot.ui.replies import Button, EmbedColor, Reply, build_embed
from rules import limits
from rules.actions.economy import get_sale_price, get_sellable_count
from rules.actions.market import get_market_offer
from rules.actions.survival_warnings import format_held_retinues_notice
from rules.battles.text import format_battle_summary, format_entry_id
from rules.model.actions import Side
from rules.model.campaign import Campaign, Retinue
from rules.model.roster import Fighter, OpenItem
from rules.text import format_count, truncate_text

# Each waiting battle, open item and unfinished step needs its own buttons, and a message has a button limit.
_MAX_SEATS = 3
_MAX_SEAT_LINE_LENGTH = 100
_MAX_ITEMS = 3
_MAX_STEPS = 2
_MAX_BUTTONS = 25
_MAX_OTHER_NAME_LENGTH = 30
_MAX_LIST_LENGTH = 2500  # characters that the summary leaves for items and fighters


class TreasuryCog(FeatureCog):
    @command()
    @describe(retinue="Whose, if not yours", season=SEASON_DESCRIPTION, public=PUBLIC_DESCRIPTION)
    async def treasury(
        self, interaction: Interaction, retinue: RetinueOption = None, season: SeasonOption = None, public: bool = False
    ) -> None:
        """See a retinue's Crowns, Relics, fighters and what is still open."""
        await respond_to_query(interaction, build_treasury_reply(interaction, retinue, season), public)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {TreasuryPagePayload: handle_page_button}


async def build_treasury_reply(interaction: Interaction, name: str | None, season: str | None) -> Reply:
    campaign, retinue, season_token = await find_season_retinue(interaction, name, season)
    if retinue:
        return _render_page(interaction, campaign, retinue, season_token, start=0)
    side = Side(member=build_member(interaction.user))
    lines = [
        "You have no retinue yet, so 0 Crowns and 0 Relics.",
        "Your first /survive starts one. To bring in a name and a treasury, use /retinue setup.",
        *filter(None, [format_held_retinues_notice(campaign)]),
        *_format_waiting_battles(campaign, side, interaction.created_at),
    ]
    return Reply([build_embed("", *lines)], list(_build_seat_buttons(campaign, side)))


async def handle_page_button(page: TreasuryPagePayload, interaction: Interaction) -> Reply:
    campaign = await get_page_campaign(interaction, page.season_token, page.season)
    retinue = campaign.get_retinue(page.retinue)
    reply = _render_page(
        interaction, campaign, retinue, page.season_token, page.start, include_fighters=page.include_fighters
    )
    return mark_page_update(interaction, reply)


def _render_page(
    interaction: Interaction,
    campaign: Campaign,
    retinue: Retinue,
    season_token: int,
    start: int,
    *,
    include_fighters: bool = True,
) -> Reply:
    """Render the summary of `retinue`, then its open items (newest first) and fighters from index `start`."""
    items = list(reversed(retinue.items))[start:]
    all_fighters = retinue.fighters if include_fighters else ()
    fighters = all_fighters[max(0, start - len(retinue.items)) :]
    if len(items) > _MAX_ITEMS:  # Fighters start on the page with the last item.
        items = items[:_MAX_ITEMS]
        fighters = ()
    blocks = chain(map(_format_item, items), map(_format_fighter, fighters))
    page_blocks = build_page(blocks, max_blocks=_MAX_ITEMS + limits.MAX_FIGHTERS, max_length=_MAX_LIST_LENGTH)
    items = items[: len(page_blocks)]
    item_blocks = page_blocks[: len(items)]
    fighter_blocks = page_blocks[len(items) :]

    lines = list(_format_summary(campaign, retinue))
    if not retinue.retired:
        lines += _format_waiting_battles(campaign, retinue.side, interaction.created_at)
    lines += _format_post_game_status(campaign, retinue)
    if item_blocks:
        lines += [BLANK_LINE, BoldText("Still open"), *item_blocks]
    if fighter_blocks:
        lines += [BLANK_LINE, BoldText("Fighters"), *fighter_blocks]

    buttons: list[Button] = []
    if campaign.season_token == season_token:  # in a closed season, nothing can be done
        buttons += _build_step_buttons(interaction, campaign, retinue, items)
    total = len(retinue.items) + len(all_fighters)
    build_payload = partial(
        TreasuryPagePayload, season_token, retinue.id, season=campaign.season, include_fighters=include_fighters
    )
    buttons += build_page_buttons(build_payload, start, len(page_blocks), total)
    if include_fighters:
        buttons += islice(
            _build_other_retinue_buttons(interaction, campaign, retinue, season_token), _MAX_BUTTONS - len(buttons)
        )
    title = f"{retinue.name} (retired)" if retinue.retired else retinue.name
    content = f"{title}: {format_balance(retinue.crowns, retinue.relics)}"
    return Reply(
        [build_embed(title, *lines, color=EmbedColor.TREASURY, footer=campaign.name)], buttons, content=content
    )


def _build_step_buttons(
    interaction: Interaction, campaign: Campaign, retinue: Retinue, items: list[OpenItem]
) -> Iterator[Button]:
    """Yield buttons for the pending steps and `items` of `retinue`, if the caller may play it."""
    caller = get_caller(interaction)
    can_play = retinue.owner.id == caller.member.id or is_moderator(campaign, caller)
    if not can_play:
        return
    if retinue.retired:
        return
    yield from _build_seat_buttons(campaign, retinue.side)
    for item in items:
        suffix = f": {truncate_text(item.name, 30)}" if len(retinue.items) > 1 else ""
        yield from build_item_buttons(campaign, retinue, item, suffix)
    pending_steps = retinue.get_pending_steps()[-_MAX_STEPS:]
    for post_game, step in reversed(pending_steps):
        suffix = (
            "" if post_game.key == retinue.post_game.key else f": {format_battle_reference(post_game, campaign.season)}"
        )
        yield from build_aftermath_buttons(campaign, retinue, post_game, suffix)
        skip = SkipStepPayload(post_game_ref=PostGameRef.from_post_game(campaign, retinue, post_game), step=step)
        yield Button(f"Skip {step}{suffix}", skip)
    if not retinue.fighters:
        yield from build_aftermath_buttons(campaign, retinue, retinue.post_game)  # offered, though never asked for
    yield from build_claim_buttons(campaign, retinue)
    yield from build_economy_buttons(campaign, retinue)


def _build_other_retinue_buttons(
    interaction: Interaction, campaign: Campaign, retinue: Retinue, season_token: int
) -> Iterator[Button]:
    """Yield a button that opens the treasury of each other active retinue of the caller, if `retinue` is theirs."""
    if retinue.owner.id != str(interaction.user.id):
        return
    for other in campaign.list_played_retinues(retinue.owner.id):
        if other.id == retinue.id or other.retired:
            continue
        label = f"Show {truncate_text(other.name, _MAX_OTHER_NAME_LENGTH)}"
        if waiting_count := len(campaign.battles.get_waiting_battles(other.side)):
            label += f" ({format_count(waiting_count, 'battle')} waiting)"
        payload = TreasuryPagePayload(season_token=season_token, retinue=other.id, start=0, season=campaign.season)
        yield Button(label, payload)


def _format_waiting_battles(campaign: Campaign, side: Side, now: datetime) -> Iterator[str]:
    battles = campaign.battles.get_waiting_battles(side)
    if not battles:
        return
    yield BLANK_LINE
    yield BoldText("Waiting for your roll")
    for battle in battles[-_MAX_SEATS:]:
        yield f"▸ {truncate_text(format_battle_summary(campaign, battle, side, now), _MAX_SEAT_LINE_LENGTH)}"
    if len(battles) > _MAX_SEATS:
        yield f"… and {format_count(len(battles) - _MAX_SEATS, 'earlier battle')}"


def _build_seat_buttons(campaign: Campaign, side: Side) -> Iterator[Button]:
    battles = campaign.battles.get_waiting_battles(side)
    for battle in battles[-_MAX_SEATS:]:
        suffix = f": {format_entry_id(campaign, battle.id)}" if len(battles) > 1 else ""
        yield build_roll_mine_button(campaign, battle, side, f"Roll mine{suffix}")
        yield build_decline_button(campaign, battle, side, f"Not my battle{suffix}")


def _format_summary(campaign: Campaign, retinue: Retinue) -> Iterator[str]:
    yield apply_text_size(HeadingText(format_balance(retinue.crowns, retinue.relics)))
    relics = get_sellable_count(campaign, retinue)
    if relics:
        yield (
            f"{format_count(relics, 'Relic')} would fetch "
            f"{format_count(get_sale_price(campaign, retinue, relics), 'Crown')} now"
        )
    elif retinue.relics:
        yield "No more Relics can be sold this post-game"
    if retinue.roster_cost is not None:
        yield f"Roster Cost: {retinue.roster_cost:,}"
    yield f"Played by {retinue.owner.name}"


def _format_post_game_status(campaign: Campaign, retinue: Retinue) -> Iterator[str]:
    yield BLANK_LINE
    yield BoldText(format_post_game(retinue.post_game))
    yield from _format_market_status(retinue)
    if retinue.post_game.experience_entry:
        yield "Experience: awarded"
    for post_game, step in reversed(retinue.get_pending_steps()):
        yield f"▸ {step} for {format_battle_reference(post_game, campaign.season)} still to do"


def _format_market_status(retinue: Retinue) -> Iterator[str]:
    market = retinue.post_game.market
    if not market:
        yield "Shadow Market: not rolled"
        return
    yield f"Shadow Market: {market.name}"
    if market.unpaid:
        yield f"Sales in this post-game first pay {format_count(market.unpaid, 'Crown')} owed there"
    if market.allowance:
        yield format_market_terms(market.allowance, market.surcharge)
    else:
        yield "Nothing more can be bought there"
    order = get_market_offer(market)
    if order:
        yield f"Not bought yet: {order.item}"


def _format_item(item: OpenItem) -> str:
    return escape_markdown(f"▸ {item.name}: {format_pending_action(item)}")


def _format_fighter(fighter: Fighter) -> str:
    lines = [f"{fighter.name} · {fighter.experience:,} Experience"]
    conditions = dict.fromkeys(fighter.conditions)  # A condition that is held twice is shown once.
    lines += [f"↳ {CONDITION_LABELS[condition]}" for condition in conditions]
    lines += [f"↳ {note}" for note in fighter.notes]
    return join_within_limit(lines, _MAX_LIST_LENGTH - 10)
