"""Find the rolls that were made under another scenario than their battle's."""

from collections.abc import Iterator

from rules.model.actions import Fix
from rules.model.battles import Battle, BattleRoll
from rules.model.campaign import Campaign
from rules.model.effective_entry import AuditFinding, FindingReason
from rules.tables.results import Result


def detect_scenario_findings(campaign: Campaign, battle: Battle) -> Iterator[AuditFinding]:
    """Yield a finding for each of this season's rolls in `battle` that lacks its scenario."""
    for roll in _list_mismatched_rolls(campaign, battle):
        name = campaign.get_side_name(battle.get_seat(roll).side)
        rolled, expected = (
            scenario.name if scenario else "no scenario" for scenario in (roll.scenario, battle.scenario)
        )
        if rolled == expected:
            expected = "another version of it"
        yield AuditFinding(
            FindingReason.OTHER_SCENARIO,
            f"{name} rolled with {rolled}, but the battle has {expected}",
            entries=(roll.entry_number,),
            raised_in=max(battle.updated_in, roll.entry_number),
        )


def suggest_scenario_fixes(campaign: Campaign, entry_id: int) -> Iterator[Fix]:
    """Yield a fix for each of this season's rolls in the battle of `entry_id` that lacks the battle's scenario."""
    battle = campaign.battles.by_entry_id.get(entry_id)
    if not battle:
        return
    for roll in _list_mismatched_rolls(campaign, battle):
        is_moved = battle.location and roll.result.location and not roll.is_fixed
        yield Fix(
            entry=roll.entry_number,
            reason="The battle's scenario applies to every side",
            result=str(Result("won", battle.location)) if is_moved else None,
            scenario=battle.scenario,
            removes_scenario=battle.scenario is None,
        )


def _list_mismatched_rolls(campaign: Campaign, battle: Battle) -> list[BattleRoll]:
    return [roll for roll in battle.get_season_rolls(campaign.season) if roll.scenario != battle.scenario]
