"""Save and remove scenarios, and apply one to a battle."""

from collections.abc import Iterator

from msgspec.structs import replace

from rules import limits
from rules.actions.rolls import roll_on_table
from rules.battles.text import format_entry_id
from rules.errors import ActionRejectedError
from rules.model.actions import RemoveScenario, SaveScenario, Survive
from rules.model.battles import Battle
from rules.model.campaign import Campaign
from rules.model.confirmation import Prompt
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Rolled, ScenarioRemoved, ScenarioSaved
from rules.model.preconditions import ConfirmationTopic
from rules.model.scenario import NO_SCENARIO_NAME, Scenario
from rules.names import find_by_name
from rules.tables.locations import get_location
from rules.tables.ruleset import find_table
from rules.text import normalize_name


def save_scenario(action: SaveScenario, context: RuleContext) -> Iterator[AnyEvent]:
    """Add `action.scenario` to the campaign, replacing any scenario with its name."""
    campaign = context.campaign
    scenario = _validate_scenario(action.scenario)
    for name in scenario.location_names:
        get_location(name, campaign.rules)
    previous = find_by_name(scenario.name, campaign.scenarios)
    if previous == scenario:
        raise ActionRejectedError(f"{scenario.name} is already saved that way.")
    if not previous and len(campaign.scenarios) >= limits.MAX_SCENARIOS:
        raise ActionRejectedError(
            f"A campaign has {limits.MAX_SCENARIOS} scenarios at most. /scenario remove makes room."
        )
    if previous:
        yield ScenarioRemoved(scenario=previous)
    yield ScenarioSaved(scenario=scenario)


def _validate_scenario(scenario: Scenario) -> Scenario:
    """Return `scenario` with its text normalized, or reject it."""
    name = limits.validate_name(scenario.name)
    if normalize_name(name) == NO_SCENARIO_NAME:
        raise ActionRejectedError(f"name is “{name}”, which means no scenario in /ledger fix. Choose another.")
    for option in "winner_crowns", "winner_relics", "crowns", "relics":
        limits.validate_range(option, getattr(scenario, option))
    rewards = scenario.get_rewards("won")
    limits.validate_range("The sum of crowns and winner_crowns", rewards.crowns)
    limits.validate_range("The sum of relics and winner_relics", rewards.relics)
    limits.validate_range("experience", scenario.experience, 0, limits.MAX_SCENARIO_EXPERIENCE)
    experience_for = limits.validate_text(
        "experience_for", scenario.experience_for, limits.MAX_EXPERIENCE_LABEL_LENGTH, required=False
    )
    if experience_for and not scenario.experience:
        raise ActionRejectedError(f"experience_for is “{experience_for}”, but experience is 0. Say how much it earns.")
    return replace(scenario, name=name, experience_for=experience_for)


def remove_scenario(action: RemoveScenario, context: RuleContext) -> Iterator[AnyEvent]:
    yield ScenarioRemoved(scenario=context.campaign.get_scenario(action.name))


def ask_about_scenario(campaign: Campaign, roll: Survive, battle: Battle) -> Prompt | None:
    """Return the question about a scenario that contradicts `battle`, or None if it does not."""
    if not roll.scenario or not battle.scenario or not battle.has_other_scenario(roll.scenario):
        return None
    text = (
        f"The scenario of {format_entry_id(campaign, battle.id)} is {battle.scenario.name}, not {roll.scenario.name}, "
        f"so this roll will use {battle.scenario.name}. A moderator can correct it with /ledger fix."
    )
    return Prompt(ConfirmationTopic.SCENARIO, text)


def settle_location(scenario: Scenario | None, context: RuleContext) -> tuple[str, list[Rolled]]:
    """Return the location by the method of `scenario`, and the roll that gave it, if there is one."""
    rules = context.campaign.rules
    table = rules.battlefield
    if scenario:
        for name in scenario.location_names:
            if not find_table(rules.locations, name):
                raise ActionRejectedError(
                    f"{scenario.name} uses {name}, which is no longer one of this campaign's locations.\n"
                    "Name the location, or have a moderator save the scenario again with /scenario add."
                )
        if scenario.location:
            return scenario.location, []
        table = scenario.location_table or table
    # A fix can change the table, and a cached face is valid only for a die with the same number of sides.
    sides = table.dice.sides
    purpose = "location" if sides == rules.battlefield.dice.sides else f"location d{sides}"
    rolled = roll_on_table(table, context.dice_cache, purpose)
    return rolled.result, [rolled]
