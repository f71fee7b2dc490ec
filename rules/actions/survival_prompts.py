"""Ask in one reply whatever must be asked before a Survival Roll, since its dice cannot be taken back."""

from datetime import datetime

from rules.actions.guards import check_no_roll_since
from rules.actions.scavengers import check_scavengers_present
from rules.actions.scenarios import ask_about_scenario
from rules.actions.survival_warnings import get_roll_warnings
from rules.battles.candidates import list_battles
from rules.battles.seats import get_joinable_battle, get_played_at, validate_opponents
from rules.battles.selection import (
    ask_about_result,
    ask_if_already_rolled,
    ask_which_battle,
    assign_battle,
    find_implied_battle,
)
from rules.model.actions import Survive
from rules.model.campaign import Campaign, Retinue
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired
from rules.model.preconditions import ConfirmationTopic, Preconditions

_ROLL_LABELS = {
    ConfirmationTopic.BATTLE: "Another battle",
    ConfirmationTopic.CONTRADICTION: "Same battle",
    ConfirmationTopic.SCENARIO: "Same battle",
}


def confirm_survival_roll(
    campaign: Campaign, retinue: Retinue, report: Survive, preconditions: Preconditions, now: datetime
) -> Survive:
    """Return `report` with its battle and season settled, or raise `ConfirmationRequired`."""
    side = retinue.side
    validate_opponents(side, report.opponents)
    check_no_roll_since(retinue, preconditions)
    battle = get_joinable_battle(campaign, report.battle, side) if report.battle else None
    question = None
    if ConfirmationTopic.BATTLE not in preconditions.answered:
        if battle:
            question = ask_if_already_rolled(campaign, side, battle, now)
        elif ConfirmationTopic.NO_SEAT not in preconditions.answered:
            battle = find_implied_battle(campaign, side, report, now)
        if not battle:
            question = ask_which_battle(campaign, side, report, now)
    roll = assign_battle(campaign, side, report, battle, now)

    possible_battles = [battle]
    if not question:
        check_scavengers_present(campaign, retinue, roll, get_played_at(battle, roll.days_ago, now))
        question = ask_about_result(campaign, side, roll, battle, now) if battle else None
    elif not battle:
        possible_battles += list_battles(campaign.battles, side, roll.opponents, now)
    dates = [get_played_at(possible, roll.days_ago, now) for possible in possible_battles]
    scenario_question = ask_about_scenario(campaign, report, battle) if battle else None
    all_prompts = [question, scenario_question, *get_roll_warnings(campaign, retinue, roll, dates, now)]
    prompts = [prompt for prompt in all_prompts if prompt and prompt.topic not in preconditions.answered]
    if not prompts:
        return roll
    label = _ROLL_LABELS.get(prompts[0].topic, "Roll anyway")
    raise ConfirmationRequired.combine(prompts, ConfirmationChoice(label, roll))
