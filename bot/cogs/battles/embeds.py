"""The text of battles, and of the entries that schedule them or answer their seats."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot.cogs.scenarios.embeds import format_reward_lines, format_scenario_name
from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.markdown import BoldText, Markup, SmallText, escape_markdown, format_date, join_within_limit
from bot.ui.replies import EmbedColor
from rules.battles.candidates import MAX_REPORT_DELAY, list_agreeing_rolls
from rules.battles.text import format_entry_id, format_roll_opponents, format_roll_summary
from rules.model.actions import ClaimSeat, DeclineBattle, DeclineSeat, MoveRoll, Side, Survive
from rules.model.battles import Battle, Seat
from rules.model.campaign import Campaign
from rules.model.events import (
    BattleOpened,
    Rolled,
    SeatDeclined,
    SeatTaken,
    filter_events,
    get_last_event,
)
from rules.model.ids import parse_id
from rules.projections.review import is_in_open_dispute
from rules.text import format_age, format_count, format_list, truncate_text

_MAX_BLOCK_LENGTH = 1500
_MAX_REMINDER_ROLLS = 5
_MAX_REMINDER_LENGTH = 87  # with its heading, the description of a modal's field


def format_opponent_lines(action: Survive, context: RenderContext) -> Iterator[str]:
    """Yield the opponents of a Survival Roll who have yet to roll, and the rolls of those who have."""
    own_seat = context.battle.find_seat(context.retinue.side) if context.battle else None
    if not context.battle or not own_seat or not own_seat.roll:
        yield from _format_against(action.named_opponents)
        return
    other_seats = context.battle.get_opponent_seats(context.retinue.side)
    yield from _format_against([seat.side for seat in other_seats if not seat.roll])
    season = parse_id(own_seat.roll.id)[0]
    rolls = [f"{_format_number(seat.roll.id, season)} by {seat.side.retinue_name}" for seat in other_seats if seat.roll]
    if rolls:
        yield f"Same battle as {format_list(rolls)}"
    played_at = context.battle.played_at
    if played_at and (own_seat.roll.at - played_at).days > 0:
        yield SmallText(f"Played {format_count((own_seat.roll.at - played_at).days, 'day')} earlier")


def describe_scheduled_battle(context: RenderContext) -> EntryText:
    opened = get_last_event(BattleOpened, context.events)
    current = context.battle if context.battle and context.battle.updated_in else opened
    lines: list[str] = [BoldText(f"At {current.location}")] if current.location else []
    if current.location == opened.location:
        for roll in filter_events(Rolled, context.events):
            lines.append(SmallText(f"{roll.table}, {roll.dice}: {roll.total}"))
    if current.scenario:
        lines += [format_scenario_name(current.scenario), *map(SmallText, format_reward_lines(current.scenario))]
    if opened.played_at:
        lines.append(Markup(f"Played on {format_date(opened.played_at)}"))
    title = " v ".join(side.retinue_name or side.member.name for side in opened.sides)
    return EntryText(title, [*lines, opened.note])


def describe_moved_roll(action: MoveRoll, context: RenderContext) -> EntryText:
    assert action.battle
    season = max(parse_id(action.roll)[0], parse_id(action.battle)[0])
    roll = _format_number(action.roll, season)
    line = f"{context.retinue.name}: {roll} was the same battle as {_format_number(action.battle, season)}"
    return EntryText("Already rolled", [line, "No new dice, and no new reward"])


def describe_declined_battle(action: DeclineBattle) -> EntryText:
    name = action.side.retinue_name or action.side.member.name
    return EntryText(
        "Not my battle", [f"{name} is owed no roll for #{parse_id(action.battle)[1]}"], EmbedColor.MODERATION
    )


def describe_legacy_answer(action: ClaimSeat | DeclineSeat, context: RenderContext) -> EntryText:
    name = context.before.name if context.before else action.player.name
    lines = [
        f"{name}: #{taken.roll} was the same battle as #{taken.report} by {taken.reporter}"
        for taken in filter_events(SeatTaken, context.events)
    ]
    for declined in filter_events(SeatDeclined, context.events):
        line = f"{name} is owed no roll for #{declined.report} by {declined.reporter}"
        lines.append(f"{line}, which repeats #{declined.same_as}" if declined.same_as else line)
    return EntryText("Already rolled" if isinstance(action, ClaimSeat) else "Not my battle", lines)


def format_roll_reminder(campaign: Campaign, side: Side, battle: Battle | None, now: datetime) -> str | None:
    """Return one line that identifies the latest roll of `side`, and those that could be for `battle`."""
    latest = campaign.battles.get_latest_rolls(side.holder)
    rolls = []
    if battle:
        rolls += list_agreeing_rolls(campaign.battles, side, battle, now)
        # A roll for `battle` can be stored in another game against the same opponent.
        other_sides = [seat.side for seat in battle.get_opponent_seats(side)]
        for roll, own_battle in latest:
            if now - roll.at < MAX_REPORT_DELAY and any(map(own_battle.find_seat, other_sides)):
                rolls.append(roll)
    rolls += (roll for roll, _ in latest[:1])
    rolls = list(dict.fromkeys(rolls))[:_MAX_REMINDER_ROLLS]
    if len(rolls) < 2:
        return f"Last roll: {format_roll_summary(campaign, rolls[0], now)}" if rolls else None
    summaries = []
    for roll in rolls:
        opponents = format_roll_opponents(campaign, roll)
        detail = f"v {opponents}" if opponents else roll.result.description
        summary = f"#{roll.entry_number}, {format_age(now - roll.at)}, {detail}"
        summaries.append(truncate_text(summary, _MAX_REMINDER_LENGTH // len(rolls) - len("; ")))
    return f"Your rolls: {'; '.join(summaries)}"


def format_battle_block(campaign: Campaign, battle: Battle) -> str:
    """Return the lines of `battle` in `/battles`."""
    heading = [escape_markdown(BoldText(format_entry_id(campaign, battle.id)))]
    heading.append(format_date(battle.played_at) if battle.played_at else "not played yet")
    if battle.scenario:
        heading.append(escape_markdown(battle.scenario.name))
    if battle.known_location:
        heading.append(escape_markdown(battle.known_location))
    if is_in_open_dispute(campaign, battle):
        heading.append("⚑ disputed")
    sides = [_format_seat(campaign, seat) for seat in battle.playing_seats]
    if battle.has_open_seat:
        sides.append("Opponent not named")
    return join_within_limit(filter(None, [Markup(" · ".join(heading)), *sides, battle.note]), _MAX_BLOCK_LENGTH)


def _format_seat(campaign: Campaign, seat: Seat) -> str:
    name = campaign.get_side_name(seat.side)
    if not seat.roll:
        return f"⏳ {name} has yet to roll"
    return f"{name} {seat.roll.result.outcome} ({format_entry_id(campaign, seat.roll.id)})"


def _format_against(sides: Sequence[Side]) -> Iterator[str]:
    names = [side.retinue_name or side.member.name for side in sides]
    if not all(names):  # a button of format 1 does not hold the name of an opponent who had no retinue
        yield Markup("Against " + format_list(f"<@{side.member.id}>" for side in sides))
    elif names:
        yield f"Against {format_list(names)}"


def _format_number(entry_id: int, current_season: int) -> str:
    season, number = parse_id(entry_id)
    return f"#{number}" if season == current_season else f"#{number} of season {season}"
