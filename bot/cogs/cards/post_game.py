"""The post-game embed, which follows a roll's embed and is re-rendered from the latest state after each step."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import discord

from bot.cogs.battles.payloads import RollMinePayload
from bot.cogs.cards.dispatch import describe_action
from bot.cogs.economy.embeds import format_market_terms
from bot.cogs.economy.payloads import BuyGearPayload
from bot.cogs.gear.embeds import format_gift, format_location
from bot.cogs.roster.embeds import format_casualty_lines, format_new_fighters
from bot.ui.entry_text import RenderContext
from bot.ui.formatting import format_pending_action
from bot.ui.markdown import (
    HeadingText,
    Markup,
    apply_text_size,
    escape_markdown,
    format_balance,
    format_balance_change,
    format_entry_footer,
    get_utf16_length,
    join_within_limit,
    strike_through_lines,
    take_within_limit,
)
from bot.ui.replies import Button, EmbedColor, build_embed, get_remaining_length
from rules.model import actions, events
from rules.model.campaign import Campaign, Retinue
from rules.model.effective_entry import EffectiveEntry
from rules.model.entry import Entry
from rules.model.events import filter_events, get_last_event, sum_banked
from rules.model.post_game import PostGame, PostGameStep
from rules.projections.history import History
from rules.text import format_count, truncate_text

_MAX_STEP_LENGTH = 300  # /history shows every step in full
_MAX_CLOSING_LENGTH = 500
_RESERVED_LENGTH = 320  # for the title, the footer and the count of omitted steps


class PostGameView(NamedTuple):
    """A post-game as its card shows it."""

    post_game: PostGame  # with all of its steps
    retinue: Retinue  # now or, if the post-game has ended, at its end
    entry: Entry  # the latest entry that the card shows
    is_current: bool


def find_post_game_view(history: History, roll: EffectiveEntry, current: Campaign) -> PostGameView:
    """Return the post-game that follows `roll`. For a void roll, that is the previous post-game, which continues."""
    assert roll.after
    retinue_id = roll.after.id
    key = roll.after.post_game.key
    numbers = history.find_entry_numbers(retinue=retinue_id)
    latest = history.campaign.retinues[retinue_id]
    if latest.post_game.key == key:
        entry = history.get_record(numbers[-1]).entry
        is_current = history.campaign.season == current.season
        return PostGameView(post_game=latest.post_game, retinue=latest, entry=entry, is_current=is_current)

    # Only a Survival Roll ends a post-game, or drops an unfinished one from the retinue's state.
    later_records = map(history.get_record, numbers[bisect_right(numbers, roll.entry.number) :])
    later_rolls = (record for record in later_records if isinstance(record.action, actions.Survive))
    next_roll = next(record for record in later_rolls if not record.is_void)
    assert next_roll.before
    post_game = next_roll.before.post_game
    for retinue in chain((record.before for record in later_rolls), [latest]):
        retained = retinue.find_post_game(key) if retinue else None
        if not retained:
            break
        post_game = retained
    entry = history.get_record(post_game.steps[-1].entry).entry if post_game.steps else roll.entry
    return PostGameView(post_game=post_game, retinue=next_roll.before, entry=entry, is_current=False)


def render_post_game_embed(
    view: PostGameView, current: Campaign, buttons: Sequence[Button], *, parent_embed: discord.Embed
) -> discord.Embed:
    """Render the steps of `view`, its treasury, and a status line that agrees with the card's `buttons`."""
    retinue = view.retinue
    current_retinue = current.retinues.get(retinue.id)
    pending_labels = []
    if current_retinue and not current_retinue.retired:
        pending_labels = _get_pending_labels(current_retinue, view.post_game)
    # Roll mine is a step of the opponent's post-game.
    buttons = [button for button in buttons if not isinstance(button.payload, RollMinePayload)]
    # A purchase can always be repeated, so its button does not keep the post-game open.
    has_open_step = any(not isinstance(button.payload, BuyGearPayload) for button in buttons)
    is_finished = not pending_labels and not has_open_step
    if pending_labels:
        status = f"⏳ Still to do: {', '.join(pending_labels)}"
    elif has_open_step:
        status = f"Still open: {', '.join(button.label for button in buttons)}"
    else:
        status = "Nothing more is due, and you can still buy" if buttons else "Nothing more is due"
    prefix = "Now" if view.is_current else "It ended with"
    treasury = HeadingText(f"{prefix} {format_balance(retinue.crowns, retinue.relics)}")
    closing = join_within_limit([apply_text_size(treasury), status], _MAX_CLOSING_LENGTH)

    max_length = get_remaining_length(parent_embed) - get_utf16_length(closing)
    lines = _format_step_lines(view, view.post_game.steps, view.post_game.step_count, max_length)
    return build_embed(
        f"✅ Post-game of {retinue.name}" if is_finished else f"Post-game of {retinue.name}",
        *lines,
        closing,
        color=EmbedColor.REWARD if is_finished else EmbedColor.TREASURY,
        footer=format_entry_footer(view.entry),
    )


def render_void_steps_embed(
    roll: EffectiveEntry, view: PostGameView, *, parent_embed: discord.Embed
) -> discord.Embed | None:
    """Render the steps made between `roll` and its voiding, or return None if an earlier roll's card lists them."""
    steps = [step for step in view.post_game.steps if roll.entry.number < step.entry < roll.amendments[-1].number]
    if view.post_game.battle or not steps:
        return None
    lines = _format_step_lines(view, steps, len(steps), get_remaining_length(parent_embed))
    return build_embed("Recorded before the roll was voided", *lines)


def _format_step_lines(
    view: PostGameView, steps: Sequence[PostGameStep], step_count: int, max_length: int
) -> list[str]:
    """Return the lines of the latest `steps` that fit in `max_length`, after the count of the other steps."""
    newest_first = (_format_step_line(step, view.retinue, view.post_game) for step in reversed(steps))
    lines = take_within_limit(newest_first, max_length - _RESERVED_LENGTH)
    omitted_count = step_count - len(lines)
    if omitted_count:
        lines.append(f"… {format_count(omitted_count, 'earlier step')}, in /history")
    return lines[::-1]


def _get_pending_labels(retinue: Retinue, post_game: PostGame) -> list[str]:
    labels = [truncate_text(item.name, 40) for item in retinue.get_post_game_items(post_game)]
    labels += [
        step for pending_post_game, step in retinue.get_pending_steps() if pending_post_game.key == post_game.key
    ]
    if retinue.unclaimed_gear and post_game.key == retinue.post_game.key:
        labels.append("Claim gear")
    # Selling is optional. A partial sale, a purchase or upkeep implies that the remaining Relics are kept.
    has_spent = any(
        isinstance(step.action, actions.Buy | actions.PayUpkeep) and not step.is_void for step in post_game.steps
    )
    if post_game.key == retinue.post_game.key and retinue.relics and not post_game.relics_sold and not has_spent:
        labels.append(f"{format_count(retinue.relics, 'Relic')} to sell or keep")
    return list(dict.fromkeys(labels))


def _format_step_line(step: PostGameStep, retinue: Retinue, post_game: PostGame) -> Markup:
    line = truncate_text(_summarize_step(step, retinue, post_game), _MAX_STEP_LENGTH)
    if step.actor_name:
        line += f" (by {step.actor_name})"
    if step.is_void:
        [line] = strike_through_lines([line])
    return Markup(f"`#{step.entry}` {escape_markdown(line)}")


def _summarize_step(step: PostGameStep, retinue: Retinue, post_game: PostGame) -> str:
    """Return a one-line summary of `step`: its entry title, plus any details that the title omits."""
    action = step.action
    if step.giver_name:
        return _summarize_received_step(step)
    entry_text = describe_action(action, RenderContext(events=step.events, before=retinue, is_quoted=True))
    paid = format_count(-sum_banked(step.events).crowns, "Crown")
    match action:
        case actions.Buy():
            return f"{entry_text.title} for {paid}{_format_purchase_source(step, post_game)}{_format_carrier(step)}"
        case actions.Give():
            return f"{entry_text.title} to {get_last_event(events.Transferred, step.events).recipient.retinue_name}"
        case actions.AddGear() | actions.MoveGear():
            return f"{entry_text.title}: {entry_text.lines[0].removeprefix(f'{retinue.name}: ')}"
        case actions.RemoveGear() if action.crowns:
            return f"{entry_text.title} for {format_count(action.crowns, 'Crown')}"
        case actions.ClaimGear():
            return "; ".join(entry_text.lines[1:])
        case actions.AdvanceFighter():
            return f"{entry_text.title}: {entry_text.lines[0]}"
        case actions.Recruit():
            return f"{entry_text.title} for {paid}"
        case actions.Gain() | actions.Spend():
            return f"{entry_text.title}: {action.note}"
        case actions.VisitMarket():
            return _summarize_market_visit(step)
        case actions.AwardExperience():
            return _summarize_experience(step)
        case actions.RecordCasualties() | actions.RollCasualties():
            return "; ".join(format_casualty_lines(action, step.events))
        case actions.ChooseFighter():
            return _summarize_fighter_choice(step, entry_text.title)
        case actions.Resolve():
            outcome = entry_text.lines[1]
            return f"{entry_text.title}: {outcome}" if outcome else entry_text.title
        case actions.PayUpkeep():
            return "; ".join([entry_text.title, *entry_text.lines[1:]])
        case actions.RollForItem() | actions.Roll() | actions.EditFighter() | actions.EditRetinue():
            return f"{entry_text.title}: {'; '.join(filter(None, entry_text.lines))}"
        case actions.Adjust() | actions.Repair():
            return (
                f"{entry_text.title}: {format_balance_change(sum_banked(step.events)) or 'no change to the treasury'}"
            )
    return entry_text.title


def _summarize_received_step(step: PostGameStep) -> str:
    """Return the summary of a gift, or of its settlement, for its recipient."""
    if isinstance(step.action, actions.Give):
        gift = format_gift(step.action, get_last_event(events.Transferred, step.events))
        return f"Received {gift} from {step.giver_name}"
    paid = sum_banked(step.events)
    change = format_balance_change(events.Banked(crowns=-paid.crowns, relics=-paid.relics))
    return f"Gift from {step.giver_name} settled: {change or 'no change to the treasury'}"


def _format_carrier(step: PostGameStep) -> str:
    """Return the suffix that names who carries the purchase in `step`, or "" if it went to the Stash."""
    holders = [added.holder for added in filter_events(events.GearAdded, step.events) if added.holder.name]
    return f", {format_location(holders[0])}" if holders else ""


def _format_purchase_source(step: PostGameStep, post_game: PostGame) -> str:
    """Return the suffix that says whether `step` bought at the Shadow Market, or "" before the market roll."""
    if filter_events(events.BoughtAtMarket, step.events):
        return " at the Shadow Market"
    if post_game.market and post_game.market.entry < step.entry:
        return " as ordinary gear"
    return ""


def _summarize_market_visit(step: PostGameStep) -> str:
    opened = get_last_event(events.MarketOpened, step.events)
    if opened.loss:
        summary = f"Shadow Market: {opened.name}, lost {format_count(-sum_banked(step.events).crowns, 'Crown')}"
        return f"{summary}, and up to {opened.unpaid:,} more from sales" if opened.unpaid else summary
    return f"Shadow Market: {format_market_terms(opened.allowance, opened.surcharge)}"


def _summarize_experience(step: PostGameStep) -> str:
    edits = sorted(filter_events(events.FighterEdited, step.events), key=lambda edit: -edit.experience)
    gains = ", ".join(f"{edit.fighter.name} +{edit.experience}" for edit in edits)
    parts = [f"Experience: {gains or 'none'}", format_new_fighters(step.events)]
    awarded = get_last_event(events.ExperienceAwarded, step.events)
    for label, fighters in ("Out of Action", awarded.out_of_action), ("Did not fight", awarded.absent):
        if fighters:
            parts.append(f"{label}: {', '.join(fighter.name for fighter in fighters)}")
    return "; ".join(filter(None, parts))


def _summarize_fighter_choice(step: PostGameStep, item_name: str) -> str:
    chosen = filter_events(events.FighterChosen, step.events)
    if not chosen:
        return f"{item_name}: no survivors"
    return "; ".join(
        filter(None, [f"{item_name}: {format_pending_action(chosen[0].item)}", format_new_fighters(step.events)])
    )
