"""The modal of a Survival Roll, and resolution of a draft against the campaign."""

from msgspec.structs import replace

from bot.cogs.battles.embeds import format_roll_reminder
from bot.cogs.survival.payloads import (
    NO_RETINUE,
    SurvivalDraftPayload,
    compute_result_checksum,
    compute_scenario_checksum,
)
from bot.cogs.survival.rewards import build_reward_fields, build_scenario_field
from bot.ledger import access
from bot.ui.context import ViewContext
from bot.ui.modals import (
    ModalField,
    build_checkbox_group_field,
    build_member_field,
    build_modal,
    build_number_field,
    build_select_field,
    build_text_field,
)
from bot.ui.replies import Modal
from rules import limits
from rules.actions.guards import check_no_roll_since
from rules.actions.scavengers import list_present_fighters
from rules.actions.survival import count_scavengers
from rules.battles.seats import get_joinable_battle, get_played_at
from rules.battles.text import format_battle_label
from rules.errors import ActionRejectedError
from rules.model.actions import Side
from rules.model.battles import Battle
from rules.model.campaign import Campaign
from rules.model.ids import build_id
from rules.model.preconditions import ConfirmationTopic
from rules.model.scenario import Scenario
from rules.tables.results import OPPOSITE_OUTCOMES, Result, list_results
from rules.text import format_age, truncate_text

_SCAVENGERS_HINT = "Fighters Active at the end, and not escorting a patient to the Barber Surgeon."


def build_survival_modal(draft: SurvivalDraftPayload, context: ViewContext) -> Modal:
    campaign = context.campaign
    side = resolve_draft_side(draft, context)
    battle_id = get_draft_battle_id(draft, campaign)
    battle = get_joinable_battle(campaign, battle_id, side) if battle_id else None
    scenario = resolve_draft_scenario(draft, campaign)
    # A modal has five fields at most. A chosen battle has its opponents, so table dice can have that field.
    has_opponents_field = not battle or draft.is_modal_requested
    allows_dice = campaign.settings.table_dice or side.member.id != context.caller.member.id
    has_dice_field = allows_dice and not has_opponents_field
    fields = [_build_result_field(draft, context, side, battle, scenario)]
    is_scenario_settled = (battle and battle.scenario) or (scenario and not draft.is_modal_requested)
    if campaign.scenarios and not is_scenario_settled:
        fields.append(build_scenario_field(draft, campaign))
    fields.append(_build_scavengers_field(draft, context, side, battle, required=not has_dice_field))
    fields += build_reward_fields(draft, campaign, scenario if is_scenario_settled else None)
    if has_opponents_field:
        hint = "Up to five. Each gets a button to roll theirs."
        fields.append(
            build_member_field("opponent", "Opponents", hint, selected=draft.opponents, max_values=limits.MAX_OPPONENTS)
        )
    if has_dice_field:
        hint = "Like 6 4 1, or empty for the bot to roll."
        fields.append(build_text_field("dice", "Dice rolled at the table", hint, max_length=99))
    payload = replace(draft, retinue=side.retinue_id or NO_RETINUE, is_modal_requested=False)
    return build_modal(f"Survival Roll: {campaign.get_side_name(side)}", payload, *fields)


def resolve_draft_side(draft: SurvivalDraftPayload, context: ViewContext) -> Side:
    """Return the side that `draft` rolls for. Reject a stale draft, or a caller who may not roll for that side."""
    if draft.dice:
        access.require_table_dice(context.campaign, context.caller)
    preconditions = draft.build_preconditions()
    retinue = access.resolve_playable_retinue(
        context.campaign, context.caller, draft.retinue or None, preconditions, owner=draft.player
    )
    if not retinue:
        return Side(member=draft.player or context.caller.member)
    check_no_roll_since(retinue, preconditions)
    if (
        draft.retinue == NO_RETINUE
        and retinue.acquired_in
        and retinue.id != build_id(context.campaign.season, retinue.acquired_in)
    ):
        raise ActionRejectedError(f"That form was opened before {retinue.name} was handed on. Use /survive again.")
    return retinue.side


def get_draft_battle_id(draft: SurvivalDraftPayload, campaign: Campaign) -> int | None:
    if draft.battle and draft.battle <= limits.MAX_ENTRY_NUMBER:
        return build_id(campaign.season, draft.battle)
    return draft.battle


def find_draft_result(draft: SurvivalDraftPayload, campaign: Campaign) -> Result | None:
    for result in list_results(campaign.rules):
        if compute_result_checksum(result) == draft.result:
            return result
    return None


def resolve_draft_scenario(draft: SurvivalDraftPayload, campaign: Campaign) -> Scenario | None:
    """Return the scenario that `draft` names or, failing that, that of its battle."""
    battle = campaign.battles.by_entry_id.get(get_draft_battle_id(draft, campaign) or 0)
    battle_scenario = battle.scenario if battle else None
    if draft.scenario is None:
        return battle_scenario
    for scenario in (battle_scenario, *campaign.scenarios):
        if scenario and compute_scenario_checksum(scenario) == draft.scenario:
            return scenario
    raise ActionRejectedError("That scenario has been removed since the form opened. Use /survive again.")


def _build_scavengers_field(
    draft: SurvivalDraftPayload, context: ViewContext, side: Side, battle: Battle | None, *, required: bool
) -> ModalField:
    """Return checkboxes for a whole roster. If there is none, or a count was typed, return a number field."""
    campaign = context.campaign
    count = count_scavengers(draft.scavengers, draft.dice) if draft.dice else draft.scavengers
    retinue = campaign.retinues.get(side.retinue_id or 0)
    is_count_typed = count is not None and not draft.scavenger_ids
    if retinue and retinue.has_full_roster and not is_count_typed:
        battles = [battle]
        if not battle and not draft.days_ago and ConfirmationTopic.BATTLE not in draft.answered:
            # The battle is chosen after the modal, and the scavengers are then checked against its date.
            battles = [*campaign.battles.get_waiting_battles(side)] or battles
        dates = [get_played_at(candidate, draft.days_ago, context.now) for candidate in battles]
        options = {fighter.id: fighter.name for fighter in list_present_fighters(campaign, retinue, dates)}
        if options:
            return build_checkbox_group_field(
                "scavenger_ids", "Who scavenged?", _SCAVENGERS_HINT, options=options, selected=draft.scavenger_ids
            )
    return build_number_field(
        "scavengers", "Scavengers", f"{_SCAVENGERS_HINT} 0 for none.", value=count, required=required
    )


def _build_result_field(
    draft: SurvivalDraftPayload, context: ViewContext, side: Side, battle: Battle | None, scenario: Scenario | None
) -> ModalField:
    campaign = context.campaign
    results = list_results(campaign.rules)
    selected = find_draft_result(draft, campaign)
    label = "Result"
    if battle:
        label = f"Result of {truncate_text(format_battle_label(campaign, battle, side), 35)}"
        if battle.played_at and (age := context.now - battle.played_at).days:
            label = f"{truncate_text(label, 28)}, {format_age(age)}"
        selected = selected or _infer_result(battle)
        at_location = Result("won", battle.known_location)
        if battle.known_location and at_location in results:
            results = [result for result in results if result != Result("won") or result == selected]
            results.sort(key=lambda result: (result != at_location, result.outcome == "won"))
    if scenario and scenario.location_names and not draft.is_modal_requested and not (battle and battle.known_location):
        wins = [Result("won", name) for name in scenario.location_names]
        if not scenario.location:
            wins.append(Result("won"))
        if all(win in results for win in wins):
            results = [result for result in results if result.outcome != "won" or result in (*wins, selected)]
    hint = format_roll_reminder(campaign, side, battle, context.now)
    options = {compute_result_checksum(result): str(result) for result in results}
    return build_select_field(
        "result", label, hint, options=options, selected=[compute_result_checksum(selected)], required=True
    )


def _infer_result(battle: Battle) -> Result | None:
    """Return the result that the rolls of `battle` imply for its other sides, if they imply one."""
    outcomes = {OPPOSITE_OUTCOMES[roll.result.outcome] for roll in battle.rolls}
    for outcome in "lost", "drew":
        if outcome in outcomes:
            return Result(outcome)
    return Result("won", battle.known_location) if outcomes and battle.known_location else None
