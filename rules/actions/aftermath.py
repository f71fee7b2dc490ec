"""Handlers for Experience and Casualties. Both steps stay open after the next Survival Roll."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rules import limits
from rules.actions.fighters import (
    build_outcome_events,
    check_name_unambiguous,
    create_fighters,
    get_roster_names,
    validate_new_note,
)
from rules.actions.rolls import look_up_roll
from rules.errors import ActionRejectedError
from rules.model.actions import AwardExperience, FighterChoice, RecordCasualties, RollCasualties, SkipStep
from rules.model.campaign import Retinue
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, CasualtiesSettled, ExperienceAwarded, FighterEdited, FighterListed, StepSkipped
from rules.model.post_game import PostGame
from rules.model.roster import Fighter
from rules.names import number_duplicate_names
from rules.tables.ruleset import Ruleset, Table, find_table
from rules.text import normalize_name

STAYED_STANDING_EXPERIENCE = 1
FELLED_LEADER_EXPERIENCE = 2


def get_open_post_game(retinue: Retinue, post_game_key: int | None) -> PostGame:
    """Return the post-game of `retinue` with `post_game_key`, or the current one if the key is None."""
    if post_game_key is None:
        return retinue.post_game
    post_game = retinue.find_post_game(post_game_key)
    if not post_game:
        raise ActionRejectedError(
            "That post-game has nothing left open, or its roll was voided.\n/treasury lists what is open."
        )
    return post_game


def check_experience_due(retinue: Retinue, post_game: PostGame) -> None:
    if not post_game.battle:
        raise ActionRejectedError(
            f"Experience follows a battle, and {retinue.name} has fought none this season.\nUse /survive."
        )
    if not post_game.experience_due:
        raise ActionRejectedError(
            "Experience for this battle is already awarded or skipped.\n/fighter edit changes one fighter's.",
            related_entry_number=post_game.experience_entry,
        )


def award_experience(award: AwardExperience, context: RuleContext) -> Iterator[AnyEvent]:
    """Apply `award`: +1 for standing, +2 for felling a Leader, and the scenario's. Unlisted names join the roster."""
    post_game = get_open_post_game(context.retinue, award.post_game)
    check_experience_due(context.retinue, post_game)
    new_fighters = create_fighters(context, get_unlisted_names(award, context.retinue))
    retinue = replace(context.retinue, fighters=(*context.retinue.fighters, *new_fighters))
    if not retinue.fighters:
        raise ActionRejectedError("Name at least one fighter who fought.")
    absent = _get_fighter_ids(retinue, award.absent) | set(post_game.absent)
    out_of_action = _get_fighter_ids(retinue, award.out_of_action)
    felled_leader = _get_fighter_ids(retinue, award.felled_leader)
    earners = _get_fighter_ids(retinue, award.scenario_earners)
    scenario_experience = post_game.scenario.experience if post_game.scenario else 0
    if earners and not scenario_experience:
        raise ActionRejectedError("That battle has no scenario that gives Experience.\nPress Experience again.")
    for fighter in retinue.fighters:
        if fighter.id in absent & earners:
            raise ActionRejectedError(f"{fighter.name} did not fight, so cannot earn the scenario's Experience.")
        if fighter.id in absent and fighter.id in out_of_action | felled_leader:
            raise ActionRejectedError(f"{fighter.name} did not fight, so cannot be Out of Action or fell a Leader.")
        if fighter.id in absent and normalize_name(fighter.name) in map(normalize_name, award.unlisted):
            raise ActionRejectedError(
                f"{fighter.name} is down as missing that battle.\n"
                "If they did fight, leave their name out here, and add their Experience with /fighter edit."
            )

    for fighter in new_fighters:
        yield FighterListed(fighter=fighter.ref)
    yield ExperienceAwarded(
        absent=tuple(fighter.ref for fighter in retinue.fighters if fighter.id in absent),
        out_of_action=tuple(fighter.ref for fighter in retinue.fighters if fighter.id in out_of_action),
        post_game=award.post_game,
    )
    for fighter in retinue.fighters:
        gained = 0
        if fighter.id not in absent | out_of_action:
            gained += STAYED_STANDING_EXPERIENCE
        if fighter.id in felled_leader:
            gained += FELLED_LEADER_EXPERIENCE
        if fighter.id in earners:
            gained += scenario_experience
        if gained:
            yield FighterEdited(fighter=fighter.ref, experience=gained)


def get_unlisted_names(award: AwardExperience, retinue: Retinue) -> list[str]:
    """Return the distinct names in `award` that are not on the roster of `retinue`, in their first spelling."""
    roster_names = get_roster_names(retinue)
    new_names = {
        normalize_name(name): name
        for name in number_duplicate_names(award.unlisted, roster_names)
        if not retinue.find_fighter(name)
    }
    for choice in (*award.out_of_action, *award.felled_leader, *award.scenario_earners):
        if isinstance(choice, str) and normalize_name(choice) not in new_names and not retinue.find_fighter(choice):
            check_name_unambiguous(choice, [*roster_names, *new_names.values()])
            new_names[normalize_name(choice)] = choice
    return list(new_names.values())


def _get_fighter_ids(retinue: Retinue, choices: Iterable[FighterChoice]) -> set[int]:
    return {retinue.get_fighter(choice).id for choice in choices}


def get_pending_casualties(retinue: Retinue, post_game: PostGame) -> list[Fighter]:
    """Return the Out of Action fighters of `post_game` with no outcome. Reject the action if there are none."""
    fighters = [fighter for fighter in retinue.fighters if fighter.id in post_game.casualties]
    if not fighters:
        raise ActionRejectedError("That battle has no Casualties left to record.\n/fighter edit notes anything more.")
    return fighters


def record_casualties(casualties: RecordCasualties, context: RuleContext) -> Iterator[AnyEvent]:
    """Apply the player-entered outcomes in `casualties`, since the Casualty Table is not built in."""
    retinue = context.retinue
    pending_fighters = get_pending_casualties(retinue, get_open_post_game(retinue, casualties.post_game))
    fighters = [retinue.get_fighter(outcome.fighter) for outcome in casualties.outcomes]
    for fighter in fighters:
        if fighter not in pending_fighters:
            raise ActionRejectedError(f"What became of {fighter.name} is already recorded.")
    yield CasualtiesSettled(post_game=casualties.post_game, fighters=tuple(fighter.ref for fighter in fighters))
    for fighter, outcome in zip(fighters, casualties.outcomes, strict=True):
        yield from build_outcome_events(fighter, outcome)


def find_casualty_table(rules: Ruleset) -> Table | None:
    """Return the house Casualty Table in `rules`, or None if it is not loaded."""
    return find_table(rules.house, "Casualty") or find_table(rules.house, "Casualties")


def roll_casualties(roll: RollCasualties, context: RuleContext) -> Iterator[AnyEvent]:
    """Roll for each pending casualty that `roll` covers, and add the row's name to the fighter's notes."""
    retinue = context.retinue
    fighters = get_pending_casualties(retinue, get_open_post_game(retinue, roll.post_game))
    if roll.fighter:
        fighter = retinue.get_fighter(roll.fighter)
        if fighter not in fighters:
            raise ActionRejectedError(f"What became of {fighter.name} is already recorded.")
        fighters = [fighter]
    table = find_casualty_table(context.campaign.rules)
    if not table:
        raise ActionRejectedError("The Casualty Table is no longer loaded.\nRoll at the table, then press Casualties.")
    for fighter in fighters:
        # Any row name must fit, since the action cannot be rejected after rolling.
        validate_new_note(fighter, "?" * limits.MAX_NAME_LENGTH)

    dice_per_fighter = table.dice.count
    faces = roll.table_dice or context.dice_cache.roll_faces("pool", dice_per_fighter * len(fighters), table.dice.sides)
    yield CasualtiesSettled(post_game=roll.post_game, fighters=tuple(fighter.ref for fighter in fighters))
    for index, fighter in enumerate(fighters):
        rolled, row = look_up_roll(
            table,
            faces[index * dice_per_fighter : (index + 1) * dice_per_fighter],
            roll.modifier,
            typed_count=len(roll.table_dice),
        )
        yield rolled
        yield FighterEdited(fighter=fighter.ref, added_note=row.name, condition=row.condition)


def skip_step(skip: SkipStep, context: RuleContext) -> Iterator[AnyEvent]:
    post_game = get_open_post_game(context.retinue, skip.post_game)
    if skip.step == "Experience":
        check_experience_due(context.retinue, post_game)
    else:
        get_pending_casualties(context.retinue, post_game)
    yield StepSkipped(post_game=skip.post_game)
