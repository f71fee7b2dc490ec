"""Which fighters can scavenge after a battle, by its date."""

from collections.abc import Iterable
from datetime import datetime

from rules.model.actions import Survive
from rules.model.campaign import Campaign, Retinue
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired, SurvivalModalRequest
from rules.model.preconditions import ConfirmationTopic
from rules.model.roster import Fighter
from rules.text import format_list


def list_present_fighters(campaign: Campaign, retinue: Retinue, battle_dates: Iterable[datetime]) -> list[Fighter]:
    """Return the fighters of `retinue` who take part in a battle on at least one of `battle_dates`."""
    spans = [campaign.get_condition_span(retinue, played_at) for played_at in battle_dates]
    return [fighter for fighter in retinue.fighters if not all(map(fighter.misses_battle, spans))]


def check_scavengers_present(campaign: Campaign, retinue: Retinue, roll: Survive, played_at: datetime) -> None:
    """Raise `ConfirmationRequired` if a selected scavenger of `roll` missed the battle at `played_at`."""
    if not roll.scavenger_ids:
        return
    present = list_present_fighters(campaign, retinue, [played_at])
    names = [fighter.name for fighter in map(retinue.get_fighter, roll.scavenger_ids) if fighter not in present]
    if names:
        raise ConfirmationRequired(
            f"{format_list(names)} missed that battle or joined after it, so cannot scavenge.",
            ConfirmationTopic.SCAVENGERS,
            [ConfirmationChoice("Change the scavengers", SurvivalModalRequest(roll))],
        )
