"""The modal fields for a Survival Roll's scenario and its rewards."""

import re

from msgspec.structs import replace

from bot.cogs.survival.payloads import SurvivalDraftPayload, compute_scenario_checksum
from bot.ui.markdown import format_amounts
from bot.ui.modals import ModalField, ModalValues, build_number_field, build_select_field, build_text_field
from rules import limits
from rules.errors import ActionRejectedError
from rules.model.campaign import Campaign
from rules.model.scenario import Scenario
from rules.text import format_count, normalize_name

_MAX_REWARDS_LENGTH = 60
_SYNTAX_HINT = "like 20 Crowns, 1 Relic"
_AMOUNT_PATTERN = re.compile(r"\+?(\d{1,3}(?:,\d{3})+|\d+) ?(crowns?|relics?|c|r)(?![a-z])(?:[ ,;&.]|and)*")


def build_scenario_field(draft: SurvivalDraftPayload, campaign: Campaign) -> ModalField:
    options = {compute_scenario_checksum(scenario): scenario.name for scenario in campaign.scenarios}
    hint = "It gives its rewards, and settles a location that is left to roll."
    return build_select_field("scenario", "Scenario", hint, options=options, selected=[draft.scenario])


def build_reward_fields(draft: SurvivalDraftPayload, campaign: Campaign, scenario: Scenario | None) -> list[ModalField]:
    """Return a field for each amount or, if scenarios are in use, one for both, which leaves room for the scenario."""
    if not scenario and not campaign.scenarios:
        return [
            build_number_field("scenario_relics", "Relics from the scenario", value=draft.scenario_relics or None),
            build_number_field("scenario_crowns", "Crowns from the scenario", value=draft.scenario_crowns or None),
        ]
    hint = f"Empty for the scenario's own, or {_SYNTAX_HINT}."
    if scenario:
        hint = f"Empty for {_format_default_rewards(scenario)}. Or type, {_SYNTAX_HINT}."
    amounts = {"Crown": draft.scenario_crowns, "Relic": draft.scenario_relics}
    typed = ", ".join(format_count(amount, unit) for unit, amount in amounts.items() if amount is not None)
    label = "Scenario rewards, if different"
    return [build_text_field("rewards", label, hint, max_length=_MAX_REWARDS_LENGTH, value=typed or None)]


def _format_default_rewards(scenario: Scenario) -> str:
    shared = format_amounts(crowns=scenario.crowns, relics=scenario.relics)
    rewards = scenario.get_rewards("won")
    winner = format_amounts(crowns=rewards.crowns, relics=rewards.relics)
    if winner == shared:
        return shared or "none"
    return f"{shared or 'none'}, or {winner} if you won"


def read_reward_fields(draft: SurvivalDraftPayload, values: ModalValues) -> SurvivalDraftPayload:
    """Return `draft` with the scenario and the amounts in `values`. An amount that is not typed is None."""
    if "scenario" in values.raw_values:
        draft = replace(draft, scenario=values.get_id("scenario"))
    amounts = _parse_rewards(values.get_text("rewards"))
    for name, unit in ("scenario_relics", "Relic"), ("scenario_crowns", "Crown"):
        if values.get_text(name):
            amounts[unit] = values.parse_amount(name, f"Scenario {unit}s", unit=unit)
    return replace(draft, scenario_relics=amounts.get("Relic"), scenario_crowns=amounts.get("Crown"))


def _parse_rewards(text: str) -> dict[str, int]:
    """Return the amounts in `text`, by unit."""
    remaining = normalize_name(text)
    if remaining in ("0", "none", "nothing"):
        return {"Crown": 0, "Relic": 0}
    amounts: dict[str, int] = {}
    while remaining:
        match = _AMOUNT_PATTERN.match(remaining)
        unit = "Crown" if match and match[2].startswith("c") else "Relic"
        if not match or unit in amounts:
            raise ActionRejectedError(
                f"Scenario rewards is “{text}”. Give each amount once with its unit, {_SYNTAX_HINT}, or 0 for none."
            )
        amounts[unit] = limits.validate_range(f"Scenario {unit}s", int(match[1].replace(",", "")))
        remaining = remaining[match.end() :]
    return amounts
