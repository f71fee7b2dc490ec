"""The warnings that a player gets before a Survival Roll."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from rules.battles.candidates import WEEK_DURATION
from rules.battles.findings import find_repeat
from rules.model.actions import Buy, Survive
from rules.model.campaign import Campaign, Retinue
from rules.model.confirmation import ConfirmationChoice, FighterModalRequest, Prompt, SurvivalModalRequest
from rules.model.ids import build_id
from rules.model.preconditions import ConfirmationTopic
from rules.text import format_count, format_list, truncate_text

_MAX_HELD_NAMES_LENGTH = 300


def format_held_retinues_notice(campaign: Campaign) -> str:
    """Return the notice for a member with no retinue that an imported one may be theirs, or "" if none is held."""
    names = [retinue.name for retinue in campaign.retinues.values() if retinue.is_held and not retinue.retired]
    if not names:
        return ""
    return (
        f"Imported with no player yet: {truncate_text(format_list(names), _MAX_HELD_NAMES_LENGTH)}. "
        "If you play one, first ask a moderator to hand it to you with /retinue edit."
    )


def get_roll_warnings(
    campaign: Campaign, retinue: Retinue, roll: Survive, battle_dates: Sequence[datetime], now: datetime
) -> Iterator[Prompt]:
    """Yield the warnings for `roll`, whose battle was played at one of `battle_dates`."""
    latest_roll_ids = campaign.battles.latest_rolls.get(retinue.owner.id, ())
    if not roll.battle and not roll.opponents and find_repeat(campaign.battles, now, latest_roll_ids):
        text = "With no opponent named, a new roll this soon goes to the moderators."
        yield Prompt(ConfirmationTopic.UNNAMED, text, [ConfirmationChoice("Name opponent", SurvivalModalRequest(roll))])

    is_new_retinue = retinue.id == build_id(campaign.season, campaign.last_entry_number + 1)
    if is_new_retinue and (notice := format_held_retinues_notice(campaign)):
        yield Prompt(ConfirmationTopic.HELD_RETINUE, f"Rolling starts a new retinue.\n{notice}")

    spans = [campaign.get_condition_span(retinue, played_at) for played_at in battle_dates]
    for item in retinue.items_expiring_at_next_battle:
        if any(span.includes(item.played_at) for span in spans):
            text = f"{item.name} still needs a fighter. Rolling ends it unchosen, and moderators will see that."
            yield Prompt(
                ConfirmationTopic.MISHAP, text, [ConfirmationChoice("Choose fighter", FighterModalRequest(item.id))]
            )
            break

    if retinue.is_scavenger_count_excessive(roll.scavengers):
        text = f"Did {roll.scavengers} fighters really scavenge?"
        if retinue.has_full_roster:
            fighters = format_count(len(retinue.fighters), "fighter")
            text = f"{retinue.name} lists {fighters}. Did {roll.scavengers} really scavenge?"
        choices = [] if roll.table_dice else [ConfirmationChoice("Change the count", SurvivalModalRequest(roll))]
        yield Prompt(ConfirmationTopic.SCAVENGERS, text, choices)

    market = retinue.post_game.market
    if not market or not market.allowance:
        return
    # A player who has bought anything since a week-old market roll has seen its offer, and is not asked every week.
    later_steps = (step for step in retinue.post_game.steps if step.entry > market.entry and not step.is_void)
    has_bought = market.purchase_count or any(isinstance(step.action, Buy) for step in later_steps)
    if not has_bought or now - market.at < WEEK_DURATION:
        items = "any number of items" if market.allowance == "any" else format_count(market.allowance, "more item")
        text = f"Rolling ends your Shadow Market roll (#{market.entry}, {market.name}), which still allows {items}."
        yield Prompt(ConfirmationTopic.ALLOWANCE, text)
