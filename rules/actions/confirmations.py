"""Confirmations for actions that are valid but probably unintended."""

from msgspec.structs import replace

from rules.actions.aftermath import find_casualty_table, get_open_post_game, get_unlisted_names
from rules.actions.fighters import get_excused_fighter, get_roster_names
from rules.actions.items import find_item_table, is_mishap_for_new_fighter
from rules.actions.market import build_listed_item_confirmation, is_listed_as_ordinary, is_listed_for_market
from rules.base import MemberId
from rules.battles.text import format_entry_id
from rules.model import actions
from rules.model.actions import AnyAction, AwardExperience, Buy, ChooseFighter, FighterChoice
from rules.model.campaign import Campaign, Retinue
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.names import find_similar_name
from rules.tables.ruleset import find_table
from rules.text import format_count, format_list, normalize_name

_MAX_CHOICES = 24  # with one more, the 25 buttons that a message holds


def check_confirmations(
    campaign: Campaign, retinue: Retinue, action: AnyAction, actor: MemberId, preconditions: Preconditions
) -> None:
    """Raise `ConfirmationRequired` if `action` needs a confirmation that is not in `preconditions.answered`."""
    confirmation = _find_confirmation(campaign, retinue, action, actor, preconditions)
    if confirmation and confirmation.topics[0] not in preconditions.answered:
        raise confirmation


def _find_confirmation(
    campaign: Campaign, retinue: Retinue, action: AnyAction, actor: MemberId, preconditions: Preconditions
) -> ConfirmationRequired | None:
    match action:
        case actions.Buy() if not action.shadow_market:
            if is_listed_as_ordinary(campaign, action.order.item) or is_listed_for_market(campaign, action.order.item):
                return None  # the price list settles its source
            return (
                build_listed_item_confirmation(campaign, retinue, action)
                or _build_market_item_confirmation(retinue, action)
                or _build_source_confirmation(retinue, action)
            )
        case actions.AwardExperience():
            typo = _build_typo_confirmation(retinue, action)
            if typo and ConfirmationTopic.MISSPELLED_NAME not in preconditions.answered:
                return typo
            return _build_scavenger_confirmation(retinue, action)
        case actions.ChooseFighter():
            return _build_typo_confirmation(retinue, action) or _build_new_fighter_confirmation(retinue, action)
        case actions.EditFighter() if actor == retinue.owner.id:
            return _build_absence_confirmation(retinue, action)
        case actions.SetUp():
            return _build_rename_confirmation(retinue, action)
        case actions.Roll():
            return _build_open_roll_confirmation(campaign, retinue, action)
        case actions.EditRetinue(retired=True) if not retinue.retired:
            return _build_retirement_confirmation(campaign, retinue, action)
        case actions.VisitMarket(order=None) | actions.RollCasualties(fighter=None):
            # These buttons roll at once, with no modal to show whose card it is. A typed command names its retinue.
            by_button = preconditions.season_token is not None
            if by_button and actor != retinue.owner.id:
                text = f"That would roll for {retinue.name}, which {retinue.owner.name} plays. A roll cannot be undone."
                return ConfirmationRequired(
                    text, ConfirmationTopic.OTHER_PLAYER, [ConfirmationChoice(f"Roll for {retinue.name}", action)]
                )
    return None


def _build_scavenger_confirmation(retinue: Retinue, award: AwardExperience) -> ConfirmationRequired | None:
    """Return a confirmation if `award` says that a scavenger was not Active at the end of the battle."""
    post_game = get_open_post_game(retinue, award.post_game)
    inactive = map(retinue.find_fighter, (*award.out_of_action, *award.absent))
    names = [fighter.name for fighter in inactive if fighter and fighter.id in post_game.scavenger_ids]
    if not names or not post_game.experience_due:
        return None
    text = (
        f"{format_list(dict.fromkeys(names))} scavenged in #{post_game.id}, and only a fighter who was Active at the "
        "end can scavenge.\nIf that is a slip here, press Experience again. If the roll was wrong, tell a moderator."
    )
    return ConfirmationRequired(text, ConfirmationTopic.SCAVENGER_CASUALTY, [ConfirmationChoice("Award anyway", award)])


def _build_source_confirmation(retinue: Retinue, purchase: Buy) -> ConfirmationRequired | None:
    market = retinue.post_game.market
    if not market or not market.allowance:
        return None
    choices = [
        ConfirmationChoice("Shadow Market", replace(purchase, shadow_market=True)),
        ConfirmationChoice("Ordinary gear", purchase),
    ]
    return ConfirmationRequired(
        f"The Shadow Market is open. Where is {purchase.order.item} from?", ConfirmationTopic.SOURCE, choices
    )


def _build_new_fighter_confirmation(retinue: Retinue, choice: ChooseFighter) -> ConfirmationRequired | None:
    if choice.fighter is None or not is_mishap_for_new_fighter(retinue, choice):
        return None
    fighter = retinue.find_fighter(choice.fighter)
    name = fighter.name if fighter else choice.fighter
    text = (
        f"{name} was not on the roster of {retinue.name} for that battle, so moderators will see this choice.\n"
        "To pick someone who was, press Choose fighter again."
    )
    return ConfirmationRequired(
        text, ConfirmationTopic.NEW_FIGHTER, [ConfirmationChoice(f"Choose {name} anyway", choice)]
    )


def _build_rename_confirmation(retinue: Retinue, setup: actions.SetUp) -> ConfirmationRequired | None:
    has_played = retinue.post_game.battle or not retinue.acquired_in  # a carried retinue was not acquired this season
    if not has_played or normalize_name(setup.name) == normalize_name(retinue.name):
        return None
    addition = actions.AddRetinue(name=setup.name, crowns=setup.crowns, relics=setup.relics, record=setup.record)
    choices = [
        ConfirmationChoice(f"Rename {retinue.name}", setup),
        ConfirmationChoice("Add a second retinue", addition),
    ]
    text = f"{retinue.name} has already played. Is {setup.name} its new name, or a second retinue?"
    return ConfirmationRequired(text, ConfirmationTopic.RENAME, choices)


def _build_absence_confirmation(retinue: Retinue, edit: actions.EditFighter) -> ConfirmationRequired | None:
    fighter = get_excused_fighter(retinue, edit)
    if not fighter:
        return None
    text = f"{fighter.name} must miss a battle, and that ends by itself once you roll for it. Moderators will see this."
    return ConfirmationRequired(text, ConfirmationTopic.ABSENCE, [ConfirmationChoice("Clear it anyway", edit)])


def _build_open_roll_confirmation(
    campaign: Campaign, retinue: Retinue, roll: actions.Roll
) -> ConfirmationRequired | None:
    """Return a confirmation if `roll` may be a fighter's pending roll, since only that applies its result."""
    table = find_table(campaign.rules.house, roll.what)
    if not table:
        return None
    pending_rolls: list[tuple[str, AnyAction]] = []
    for item in retinue.items:
        if find_item_table(campaign.rules, item) is not table:
            continue
        if not item.fighter:
            text = f"{item.name} needs its fighter before they roll on {table.name}. Press Choose fighter in /treasury."
            return ConfirmationRequired(text, ConfirmationTopic.OPEN_ROLL, [ConfirmationChoice("Another roll", roll)])
        item_roll = actions.RollForItem(item=item.id, modifier=roll.modifier, table_dice=roll.table_dice)
        pending_rolls.append((item.fighter.name, item_roll))
    if table is find_casualty_table(campaign.rules):
        for post_game in retinue.post_games:
            for fighter in filter(None, map(retinue.find_fighter, post_game.casualties)):
                casualty_roll = actions.RollCasualties(
                    post_game=post_game.key, fighter=fighter.id, modifier=roll.modifier, table_dice=roll.table_dice
                )
                pending_rolls.append((fighter.name, casualty_roll))
    if not pending_rolls:
        return None
    choices = [ConfirmationChoice(f"Roll for {name}", action) for name, action in pending_rolls[:_MAX_CHOICES]]
    text = f"Is this the roll on {table.name} that a fighter of {retinue.name} owes? Any other changes no fighter."
    return ConfirmationRequired(text, ConfirmationTopic.OPEN_ROLL, [*choices, ConfirmationChoice("Another roll", roll)])


def _build_retirement_confirmation(
    campaign: Campaign, retinue: Retinue, retirement: AnyAction
) -> ConfirmationRequired | None:
    battles = campaign.battles.get_waiting_battles(retinue.side)
    if not battles:
        return None
    numbers = format_list(format_entry_id(campaign, battle.id) for battle in battles)
    text = (
        f"{retinue.name} has yet to roll for {numbers}.\n"
        "Press Roll mine in /treasury first, or that result stays out of the standings."
    )
    return ConfirmationRequired(text, ConfirmationTopic.RETIRING, [ConfirmationChoice("Retire anyway", retirement)])


def _build_market_item_confirmation(retinue: Retinue, purchase: Buy) -> ConfirmationRequired | None:
    market = retinue.post_game.market
    item = purchase.order.item
    if not market or normalize_name(item) not in map(normalize_name, market.items):
        return None
    ordinary_choice = ConfirmationChoice("Ordinary gear", purchase)
    text = f"{item} was a Shadow Market item earlier in this post-game."
    if not market.allowance:
        return ConfirmationRequired(
            f"{text} The market allows no more.\nIs this one ordinary gear?",
            ConfirmationTopic.MARKET,
            [ordinary_choice],
        )
    if market.surcharge:
        text += f" There, each costs {format_count(market.surcharge, 'Crown')} more."
    market_choice = ConfirmationChoice("Shadow Market", replace(purchase, shadow_market=True))
    return ConfirmationRequired(
        f"{text}\nWhere is this one from?", ConfirmationTopic.MARKET, [market_choice, ordinary_choice]
    )


def _build_typo_confirmation(retinue: Retinue, action: AwardExperience | ChooseFighter) -> ConfirmationRequired | None:
    if isinstance(action, AwardExperience):
        unlisted_names = get_unlisted_names(action, retinue)
        participant_names = action.unlisted
    elif isinstance(action.fighter, str) and not retinue.find_fighter(action.fighter):
        unlisted_names = [action.fighter]
        participant_names = ()
    else:
        return None
    roster = get_roster_names(retinue)
    corrections = {}
    lines = []
    for name in unlisted_names:
        roster_match = find_similar_name(name, roster)
        if roster_match:
            corrections[normalize_name(name)] = roster_match
            lines.append(f"“{name}” is not on the roster of {retinue.name}, but {roster_match} is.")
            continue
        participant_match = find_similar_name(name, participant_names)
        if participant_match and normalize_name(name) not in map(normalize_name, participant_names):
            corrections[normalize_name(name)] = participant_match
            lines.append(f"“{name}” is not among those who fought, but {participant_match} is.")
    if not corrections:
        return None
    if isinstance(action, ChooseFighter) and is_mishap_for_new_fighter(retinue, action):
        lines.append("Moderators will see it if this goes to a new fighter.")
    listed_fighters = ConfirmationChoice(
        f"I meant {format_list(corrections.values())}", _apply_name_corrections(action, corrections)
    )
    new_fighters = ConfirmationChoice("A new fighter" if len(corrections) == 1 else "New fighters", action)
    return ConfirmationRequired("\n".join(lines), ConfirmationTopic.MISSPELLED_NAME, [listed_fighters, new_fighters])


def _apply_name_corrections(action: AwardExperience | ChooseFighter, corrections: dict[str, str]) -> AnyAction:
    def correct_choice(choice: FighterChoice | None) -> FighterChoice | None:
        if isinstance(choice, str):
            return corrections.get(normalize_name(choice), choice)
        return choice

    if isinstance(action, ChooseFighter):
        return replace(action, fighter=correct_choice(action.fighter))
    return replace(
        action,
        unlisted=tuple(
            name for name in action.unlisted if normalize_name(name) not in corrections
        ),  # listed fighters take part by default
        out_of_action=tuple(map(correct_choice, action.out_of_action)),
        felled_leader=tuple(map(correct_choice, action.felled_leader)),
        scenario_earners=tuple(map(correct_choice, action.scenario_earners)),
    )
