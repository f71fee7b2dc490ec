"""Application of a moderator's fix to a roll's action."""

from bisect import bisect_right
from collections.abc import Mapping

from msgspec.structs import replace

from rules.actions.survival import count_scavengers, has_only_kept_dice
from rules.errors import ActionRejectedError
from rules.model.actions import (
    AnyAction,
    Fix,
    Gain,
    Roll,
    RollCasualties,
    RollForItem,
    ScheduleBattle,
    Side,
    Survive,
    VisitMarket,
)
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import Amended, BattleFought, BattleOpened, Events, Rolled, ScenarioReplaced, get_last_event
from rules.model.preconditions import ConfirmationTopic
from rules.projections.history import History
from rules.tables.dice import Faces, RollPurpose, parse_table_dice
from rules.tables.results import Result, parse_result
from rules.tables.ruleset import Ruleset
from rules.text import format_count, format_list

_FIX_OPTIONS = (
    "result",
    "scavengers",
    "scenario",
    "scenario_relics",
    "scenario_crowns",
    "modifier",
    "opponent",
    "dice",
    "last_season",
)


def apply_fix(target: EffectiveEntry, fix: Fix, rules: Ruleset, rolled_dice: Mapping[RollPurpose, Faces]) -> AnyAction:
    """Return the action of `target` with `fix` applied. `rules` is the ruleset in effect at `target`."""
    action = target.action
    number = target.entry.number
    given_options = [option for option in _FIX_OPTIONS if getattr(fix, option) is not None]
    if fix.removes_scenario:
        given_options.append("scenario")
    if isinstance(action, ScheduleBattle):
        return _apply_schedule_fix(action, fix, given_options)
    if not isinstance(action, Survive | VisitMarket | Roll | RollForItem | RollCasualties):
        raise ActionRejectedError(
            f"#{number} is not a roll that can be read again. Use /ledger void or /ledger adjust."
        )
    if not given_options:
        raise ActionRejectedError(f"Say what to correct: {format_list(_FIX_OPTIONS, 'or')}.")
    if not isinstance(action, Survive) and not {"modifier", "dice"}.issuperset(given_options):
        raise ActionRejectedError(
            f"#{number} is not a Survival Roll, so only its modifier or table dice can be corrected."
        )
    if fix.opponent and target.before and fix.opponent.member.id == target.before.owner.id:
        raise ActionRejectedError("A retinue cannot fight its own player.")
    if fix.last_season and target.entry.season == 1:
        raise ActionRejectedError("This is the first season, so no battle is last season's.")
    if fix.keep_rewards and given_options != ["result"]:
        raise ActionRejectedError("keep_rewards corrects only the standings, so give it a result and nothing else.")

    fixed = action
    if fix.modifier is not None:
        fixed = replace(fixed, modifier=fix.modifier)
    if fix.dice is not None:
        faces = _parse_corrected_dice(target, fixed.table_dice, fix, rolled_dice)
        if isinstance(fixed, Survive) and len(faces) != len(fixed.table_dice):
            # As when they were first typed, the dice give the scavengers unless those are given too.
            scavengers = count_scavengers(fix.scavengers, faces)
            fixed = replace(fixed, scavengers=scavengers, kept_only=has_only_kept_dice(faces, scavengers))
        fixed = replace(fixed, table_dice=faces)
    if isinstance(fixed, Survive) and fix.opponent and not _is_only_opponent(fixed, fix.opponent):
        fixed = replace(fixed, opponents=(fix.opponent,), opponent=None, opponent_name="")
    if isinstance(fixed, Survive):
        fixed = _apply_survival_fix(fixed, fix, rules)
    if isinstance(fixed, Survive) and len(fixed.scavenger_ids) != fixed.scavengers:
        fixed = replace(fixed, scavenger_ids=())
    if fixed == action:
        raise ActionRejectedError(f"#{number} already reads that way.")
    return fixed


def check_duplicate_gain(history: History, target: EffectiveEntry, fix: Fix) -> None:
    """Require confirmation if `fix` adds a scenario reward that a /gain after `target` may already have paid."""
    roll = target.action
    if not isinstance(roll, Survive):
        return
    fixed_rewards = _apply_reward_fix(roll, fix).scenario_rewards
    crowns = fixed_rewards.crowns - roll.scenario_rewards.crowns
    relics = fixed_rewards.relics - roll.scenario_rewards.relics
    if crowns <= 0 and relics <= 0:
        return
    numbers = history.find_entry_numbers(retinue=target.entry.retinue)
    for later in map(history.get_record, numbers[bisect_right(numbers, target.entry.number) :]):
        gain = later.action
        if later.is_void or not isinstance(gain, Gain) or not later.before:
            continue
        is_same_post_game = later.before.post_game.id == target.entry.number
        if is_same_post_game and (0 < crowns == gain.crowns or 0 < relics == gain.relics):
            raise ConfirmationRequired(
                f"Has this reward been banked already? {later.before.name} gained as much in #{later.entry.number}, "
                "below. If so, no fix is needed.",
                ConfirmationTopic.ALREADY_GAINED,
                [ConfirmationChoice("Fix it anyway", fix)],
                related_entry_number=later.entry.number,
            )


def _parse_corrected_dice(
    target: EffectiveEntry, table_dice: Faces, fix: Fix, rolled_dice: Mapping[RollPurpose, Faces]
) -> Faces:
    """Return the faces in `fix.dice`. They can replace `table_dice`, but never a die that the bot rolled."""
    assert fix.dice is not None
    if not table_dice:
        raise ActionRejectedError(f"The bot rolled the dice of #{fix.entry}, and those never change.")
    if not isinstance(target.action, Survive | VisitMarket):
        return get_last_event(Rolled, target.events).dice.parse_faces(fix.dice)
    faces = parse_table_dice(fix.dice)
    if len(faces) != len(table_dice) and any(not purpose.startswith("location") for purpose in rolled_dice):
        typed = format_count(len(table_dice), "die", "dice")
        raise ActionRejectedError(
            f"The bot rolled some of the dice of #{fix.entry}, and those never change. Type only the {typed}."
        )
    return faces


def build_scenario_events(target: EffectiveEntry, fix: Fix, events: Events) -> Events:
    """Return the event that gives the battle of `target` the scenario of `fix`. `events` are those of the fix."""
    if not fix.changes_scenario:
        return ()
    location = fix.scenario.location if fix.scenario else None
    fixed = get_last_event(Amended, events).latest_version
    if isinstance(fixed.action, ScheduleBattle):
        location = get_last_event(BattleOpened, fixed.facts).location
    else:
        won_at = get_last_event(BattleFought, fixed.facts).result.location
        if won_at and won_at != get_last_event(BattleFought, target.events).result.location:
            location = won_at
    return (ScenarioReplaced(battle=target.entry.id, scenario=fix.scenario, location=location),)


def _apply_schedule_fix(action: ScheduleBattle, fix: Fix, given_options: list[str]) -> ScheduleBattle:
    if given_options != ["scenario"] or fix.keep_rewards:
        raise ActionRejectedError(f"#{fix.entry} set a battle up, so only its scenario can be corrected.")
    if fix.scenario == action.scenario:
        raise ActionRejectedError(f"#{fix.entry} already reads that way.")
    return replace(action, scenario=fix.scenario)


def _apply_reward_fix(roll: Survive, fix: Fix) -> Survive:
    """Return `roll` with the scenario and amounts of `fix`. With no scenario, 0 is the same as no amount."""
    if fix.changes_scenario:
        roll = replace(roll, scenario=fix.scenario)
    if fix.scenario_relics is not None and (roll.scenario or fix.scenario_relics or roll.scenario_relics):
        roll = replace(roll, scenario_relics=fix.scenario_relics)
    if fix.scenario_crowns is not None and (roll.scenario or fix.scenario_crowns or roll.scenario_crowns):
        roll = replace(roll, scenario_crowns=fix.scenario_crowns)
    return roll


def _apply_survival_fix(roll: Survive, fix: Fix, rules: Ruleset) -> Survive:
    if fix.scavengers is not None:
        roll = replace(roll, scavengers=fix.scavengers)
    if fix.scenario and fix.scenario != roll.scenario and fix.scenario.location and roll.result.location:
        roll = replace(roll, result=Result("won", fix.scenario.location))
    roll = _apply_reward_fix(roll, fix)
    if fix.last_season not in (None, roll.last_season):
        roll = replace(roll, last_season=fix.last_season)
    if fix.result is None:
        return roll
    result = _parse_fixed_result(fix.result, fix.entry, rules)
    if fix.keep_rewards and result != roll.result:
        return replace(roll, counts_as=result)
    return replace(roll, result=result, counts_as=None)


def _parse_fixed_result(typed: str, number: int, rules: Ruleset) -> Result:
    try:
        result = parse_result(typed, rules)
    except ActionRejectedError as rejection:
        raise ActionRejectedError(f"#{number} is read by the tables of its own time. {rejection}") from None
    if not result:
        raise ActionRejectedError("Say where the battle was won, by picking a result from the list.")
    return result


def _is_only_opponent(roll: Survive, opponent: Side) -> bool:
    return [side.member.id for side in roll.named_opponents] == [opponent.member.id]
