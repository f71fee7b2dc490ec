"""The projection of a retinue's post-games: the current one, and earlier unfinished ones."""

from collections.abc import Iterable

from msgspec.structs import replace

from rules import limits
from rules.model import events
from rules.model.actions import ActionKind, Buy, Fix, PayUpkeep, Survive
from rules.model.campaign import Retinue
from rules.model.effective_entry import EffectiveEntry
from rules.model.entry import Entry
from rules.model.post_game import MarketVisit, PostGame, PostGameStep, SurvivalRoll
from rules.model.season import CarriedPostGame

_MAX_STEP_COUNT = 30  # the maximum that an embed can display
_MAX_MARKET_ITEM_COUNT = 25


def update_post_game(retinue: Retinue, post_game_key: int | None, **changes: object) -> Retinue:
    """Return `retinue` with `changes` applied to post-game `post_game_key`, or to the current one if that is None."""
    if post_game_key is None or post_game_key == retinue.post_game.key:
        return replace(retinue, post_game=replace(retinue.post_game, **changes))
    earlier = []
    for post_game in retinue.earlier_post_games:
        if post_game.key == post_game_key:
            post_game = replace(post_game, **changes)
        earlier.append(post_game)
    return replace(retinue, earlier_post_games=tuple(earlier))


def start_post_game(retinue: Retinue, roll: SurvivalRoll, record: EffectiveEntry, *, absent: Iterable[int]) -> Retinue:
    """Start a post-game for `roll`. Unfinished ones stay open, up to `MAX_UNFINISHED_POST_GAMES` of the newest."""
    earlier = retinue.get_unfinished_post_games()[-limits.MAX_UNFINISHED_POST_GAMES :]
    if record.entry.format == 1:
        earlier = []  # in format 1, a Survival Roll closed all earlier post-games
    assert isinstance(record.action, Survive)
    post_game = PostGame(
        battle=roll,
        absent=tuple(dict.fromkeys(absent)),
        scenario=record.action.scenario,
        scavenger_ids=record.action.scavenger_ids,
        experience_due=True,
        had_roster=retinue.has_full_roster,
    )
    if events.filter_events(events.ItemOpened, record.events) != events.filter_events(
        events.ItemOpened, record.entry.facts
    ):
        fix_numbers = [entry.number for entry in record.amendments if isinstance(entry.action, Fix)]
        post_game = replace(post_game, items_fixed_in=max(fix_numbers, default=0))
    return replace(retinue, earlier_post_games=tuple(earlier), post_game=post_game)


def restore_carried_post_game(unfinished: CarriedPostGame) -> PostGame:
    roll = SurvivalRoll(
        season=unfinished.season,
        season_token=unfinished.season_token,
        entry=unfinished.entry,
        result=unfinished.result,
    )
    return PostGame(
        battle=roll,
        absent=unfinished.absent,
        scenario=unfinished.scenario,
        scavenger_ids=unfinished.scavenger_ids,
        experience_due=unfinished.experience_due,
        casualties=unfinished.casualties,
        without_roster=unfinished.without_roster,
    )


def apply_market_roll(retinue: Retinue, opened: events.MarketOpened, entry: Entry) -> Retinue:
    market = MarketVisit(
        entry=entry.number,
        at=entry.at,
        name=opened.name,
        allowance=opened.allowance,
        surcharge=opened.surcharge,
        unpaid=opened.unpaid,
        order=opened.order,
        items=(opened.order.item,) if opened.order else (),
    )
    return update_post_game(retinue, None, market=market)


def add_to_sales(retinue: Retinue, *, relics_sold: int, unpaid: int) -> Retinue:
    """Add `relics_sold` to the current post-game's count, and `unpaid` to its unpaid Shadow Market loss."""
    market = retinue.post_game.market
    if market and unpaid:
        market = replace(market, unpaid=max(0, market.unpaid + unpaid))
    return update_post_game(
        retinue, None, relics_sold=max(0, retinue.post_game.relics_sold + relics_sold), market=market
    )


def apply_market_purchase(retinue: Retinue, bought: events.BoughtAtMarket, record: EffectiveEntry) -> Retinue:
    market = retinue.post_game.market
    if not market or not isinstance(record.action, Buy):
        return retinue
    market = replace(market, items=(*market.items, record.action.order.item)[-_MAX_MARKET_ITEM_COUNT:])
    market = replace(market, purchase_count=market.purchase_count + 1)
    if market.allowance != "any":
        market = replace(market, allowance=max(0, market.allowance - bought.quantity))
    if bought.as_ordered:
        market = replace(market, order=None)
    return update_post_game(retinue, None, market=market)


def apply_experience(retinue: Retinue, awarded: events.ExperienceAwarded, entry: Entry) -> Retinue:
    casualties = tuple(fighter.id for fighter in awarded.out_of_action)
    if entry.format == 1:
        casualties = ()  # in format 1, scars were typed and no casualty was pending
    return update_post_game(
        retinue,
        awarded.post_game,
        experience_due=False,
        experience_entry=entry.number,
        casualties=casualties,
        without_roster=False,
    )


def clear_casualties(retinue: Retinue, fighters: set[int], post_game_key: int | None = None) -> Retinue:
    """Remove `fighters` from the pending casualties of post-game `post_game_key`, or of all post-games."""
    for post_game in retinue.post_games:
        if post_game.casualties and post_game_key in (None, post_game.key):
            remaining = tuple(fighter for fighter in post_game.casualties if fighter not in fighters)
            retinue = update_post_game(retinue, post_game.key, casualties=remaining)
    return retinue


def apply_recruitment(retinue: Retinue, fighter: int) -> Retinue:
    """Mark the recruit `fighter` as absent from every earlier battle of `retinue`."""
    roster_ids = {member.id for member in retinue.fighters}
    for post_game in retinue.post_games:
        if post_game.battle:
            # Those who have left the roster are dropped, or the list would grow with every recruit.
            absent = [fighter_id for fighter_id in post_game.absent if fighter_id in roster_ids]
            retinue = update_post_game(retinue, post_game.key, absent=(*absent, fighter))
    return retinue


def append_step(retinue: Retinue, record: EffectiveEntry) -> Retinue:
    """Append `record` to its post-game's steps. An amendment has its own step only if it books an amount."""
    action = record.action
    if isinstance(action, Survive):
        if not record.is_void:
            return retinue
        voided_in = record.amendments[-1].number
        retinue = update_post_game(retinue, None, void_roll=record.entry.number, void_roll_voided_in=voided_in)
    if action.kind is ActionKind.AMENDMENT and not events.filter_events(events.Settled, record.events):
        return retinue
    actor = record.entry.actor
    assert record.before
    step = PostGameStep(
        entry=record.entry.number,
        action=action,
        events=record.events,
        actor_name="" if actor.id == retinue.owner.id else actor.name,
        is_void=record.is_void,
        giver_name="" if record.before.id == retinue.id else record.before.name,
    )
    post_game = retinue.find_post_game_for_events(record.events) or retinue.post_game
    return update_post_game(
        retinue,
        post_game.key,
        steps=(*post_game.steps[1 - _MAX_STEP_COUNT :], step),
        step_count=post_game.step_count + 1,
        upkeep_paid=post_game.upkeep_paid or (isinstance(action, PayUpkeep) and not record.is_void),
    )
