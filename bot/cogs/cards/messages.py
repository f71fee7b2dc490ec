"""Rendering of an entry's card, as a complete message, from the current state."""

import discord

from bot.cogs.cards.buttons import build_entry_buttons, has_market_offer
from bot.cogs.cards.dispatch import describe_entry
from bot.cogs.cards.entry_embed import format_amendment_label, render_entry_embed
from bot.cogs.cards.post_game import PostGameView, find_post_game_view, render_post_game_embed, render_void_steps_embed
from bot.ui.formatting import is_discord_id
from bot.ui.markdown import BoldText, Markup, escape_markdown, format_balance, format_balance_change
from bot.ui.replies import Reply
from rules.model.actions import ActionKind, Side, Survive
from rules.model.campaign import Campaign, LatestRoll
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import (
    BattleFought,
    BattleOpened,
    OpponentReplaced,
    Rolled,
    SeatFilled,
    filter_events,
    get_last_event,
)
from rules.projections.history import History

# These kinds start a post-game or refer to an earlier entry, so they always get their own card.
_STANDALONE_KINDS = {ActionKind.SURVIVAL, ActionKind.BATTLE, ActionKind.AMENDMENT}


def render_card(history: History, record: EffectiveEntry, current: Campaign) -> Reply:
    """Render the card of `record`, an entry of `history`. `current` is the latest state of the current season."""
    campaign = history.campaign
    if campaign.season == current.season:
        current = campaign  # so that all of the card shows one state
    if isinstance(record.action, Survive):
        view = find_post_game_view(history, record, current)
        if not record.is_void:
            return _render_roll_card(record, campaign, current, view)
        card = _render_plain_card(record, campaign, current, notices=[])
        steps_embed = render_void_steps_embed(record, view, parent_embed=card.embeds[0])
        card.embeds = [*card.embeds, steps_embed] if steps_embed else card.embeds
        return card
    notices = []
    if record.entry.amended_event:
        latest_amendment = history.get_record(record.entry.amended_event.target).amendments[-1]
        if latest_amendment.number != record.entry.number:
            notices.append(f"Superseded by #{latest_amendment.number}")
    return _render_plain_card(record, campaign, current, notices)


def render_new_card(record: EffectiveEntry, campaign: Campaign) -> Reply:
    """Return the result of `render_card` for the latest entry, `record`, without the season's history."""
    if not isinstance(record.action, Survive):
        return _render_plain_card(record, campaign, campaign, notices=[])
    return render_latest_roll_card(LatestRoll(record=record, last_entry=record.entry), campaign)


def render_latest_roll_card(roll: LatestRoll, current: Campaign) -> Reply:
    """Return what `render_card` does for `roll`, a latest roll of `current`, without the season's history."""
    assert roll.record.after
    retinue = current.retinues[roll.record.after.id]
    view = PostGameView(retinue=retinue, post_game=retinue.post_game, entry=roll.last_entry, is_current=True)
    return _render_roll_card(roll.record, current, current, view)


def find_summary_roll(record: EffectiveEntry) -> int | None:
    """Return the number of the Survival Roll whose card lists `record` as a step, if it is in the same season."""
    if not record.after or record.action.kind in _STANDALONE_KINDS:
        return None
    post_game = record.after.find_post_game_for_events(record.events)
    if not post_game or not post_game.battle or post_game.battle.season != record.entry.season:
        return None
    return post_game.battle.entry


def _render_plain_card(record: EffectiveEntry, campaign: Campaign, current: Campaign, notices: list[str]) -> Reply:
    if record.amendments:
        notices = [format_amendment_label(record), *notices]
    has_offer = has_market_offer(record, current)
    embed = render_entry_embed(record, campaign=campaign, notices=notices, status="Not bought yet" if has_offer else "")
    content = Markup(" · ".join([_format_notification(record, embed), *notices]))
    card = Reply([embed], build_entry_buttons(record, campaign, current), public=True, content=content)
    return _add_mentions(card, record, current)


def _render_roll_card(roll: EffectiveEntry, campaign: Campaign, current: Campaign, view: PostGameView) -> Reply:
    assert roll.before
    notices = [format_amendment_label(roll)] if roll.amendments else []
    roll_embed = render_entry_embed(roll, campaign=campaign, notices=notices, include_treasury=False)
    buttons = build_entry_buttons(roll, campaign, current)
    post_game_embed = render_post_game_embed(view, current, buttons, parent_embed=roll_embed)

    result = get_last_event(BattleFought, roll.events).result
    summary = f"{roll.before.name} {result.description}: {describe_entry(roll).title}"
    summary = ", ".join(filter(None, [summary, format_balance_change(roll.net_change)]))
    content = " · ".join([escape_markdown(summary), *notices])
    if view.entry.number != roll.entry.number:
        # A member with link previews disabled sees only `content`, so it must follow the steps too.
        content += f"\n-# After #{view.entry.number}: {format_balance(view.retinue.crowns, view.retinue.relics)}"
    card = Reply([roll_embed, post_game_embed], buttons, public=True, content=Markup(content))
    return _add_mentions(card, roll, current)


def _format_notification(record: EffectiveEntry, entry_embed: discord.Embed) -> Markup:
    """Return the notification text of `record`: the retinue name, the title of `entry_embed` and any roll results."""
    line = entry_embed.title or ""
    name = escape_markdown(record.before.name) if record.before else ""
    if name not in line:
        line = f"{name}: {line}"
    if filter_events(Rolled, record.events) and not record.is_void:
        results = [
            escape_markdown(str(text_line))
            for text_line in describe_entry(record).lines
            if isinstance(text_line, BoldText)
        ]
        line = ". ".join([line, *results])
    return Markup(line)


def _add_mentions(card: Reply, record: EffectiveEntry, current: Campaign) -> Reply:
    """Mention the members whose seat still waits. Discord notifies them only if `card` is a new message."""
    card.mentions = _list_seated_members(record, current)
    if card.mentions:
        mentions = " ".join(f"<@{member_id}>" for member_id in card.mentions)
        card.content = Markup(f"{card.content}\n{mentions}, press Roll mine for your Survival Roll")
    return card


def _list_seated_members(record: EffectiveEntry, current: Campaign) -> list[int]:
    """Return the ids of the members to whom `record` gave a seat that still waits, other than its actor."""
    sides: list[Side] = []
    entry_id = record.entry.id
    for event in record.events:
        match event:
            case BattleOpened():
                sides += event.sides
            case SeatFilled() if event.battle != entry_id:
                sides += event.added_sides
            case OpponentReplaced():
                sides.append(event.side)
                entry_id = event.roll
    if not sides or record.is_void or not current.settings.pings:
        return []
    battle = current.battles.by_entry_id.get(entry_id)
    member_ids = [side.member.id for side in sides if battle and battle.find_seat(side) in battle.waiting_seats]
    other_ids = [int(member_id) for member_id in dict.fromkeys(member_ids) if member_id != record.entry.actor.id]
    return list(filter(is_discord_id, other_ids))
