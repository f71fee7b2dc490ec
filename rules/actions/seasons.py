"""Seasons, settings and house tables."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec.structs import fields, replace

from rules import limits
from rules.battles.candidates import MAX_REPORT_DELAY
from rules.errors import ActionRejectedError
from rules.model.actions import Configure, LoadTables, OpenSeason
from rules.model.battles import Battle
from rules.model.campaign import Campaign, Retinue
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Configured, SeasonOpened, TablesLoaded
from rules.model.ids import parse_id
from rules.model.season import CarriedPostGame, CarriedRetinue, Settings
from rules.tables.house.compare import describe_changes


def open_season(season: OpenSeason, context: RuleContext) -> Iterator[AnyEvent]:
    """Yield the full initial state of `season`, so that it can be projected without earlier seasons."""
    campaign = context.campaign
    active = [retinue for retinue in campaign.retinues.values() if not retinue.retired]
    # The next season has no preferences, so each member's default retinue must come before their others.
    active.sort(key=lambda retinue: campaign.find_active_retinue(retinue.owner.id) is not retinue)
    carry = _carry_full_state if season.carry else _carry_identity
    yield SeasonOpened(
        name=limits.validate_name(season.name),
        rules=campaign.rules,
        settings=campaign.settings,
        retinues=tuple(map(carry, active)),
        unfinished=tuple(_carry_unfinished_post_games(active)) if season.carry else (),
        battles=_list_carried_battles(campaign, context.now),
        previous_season_token=campaign.season_token,
        price_list=tuple(campaign.price_list.values()),
        scenarios=campaign.scenarios,
    )


def _carry_unfinished_post_games(retinues: Iterable[Retinue]) -> Iterator[CarriedPostGame]:
    for retinue in retinues:
        for post_game in retinue.get_unfinished_post_games():
            assert post_game.battle
            yield CarriedPostGame(
                retinue=retinue.id,
                season=post_game.battle.season,
                season_token=post_game.battle.season_token,
                entry=post_game.battle.entry,
                result=post_game.battle.result,
                absent=post_game.absent,
                experience_due=post_game.experience_due,
                casualties=post_game.casualties,
                without_roster=post_game.without_roster,
                scenario=post_game.scenario,
                scavenger_ids=post_game.scavenger_ids,
            )


def _carry_identity(retinue: Retinue) -> CarriedRetinue:
    return CarriedRetinue(id=retinue.id, name=retinue.name, owner=retinue.owner, is_held=retinue.is_held)


def _carry_full_state(retinue: Retinue) -> CarriedRetinue:
    return replace(
        _carry_identity(retinue),
        crowns=retinue.crowns,
        relics=retinue.relics,
        roster_cost=retinue.roster_cost,
        opening_balance=True,
        fighters=retinue.fighters,
        items=retinue.items,
        partial_roster=retinue.partial_roster,
        stash=retinue.stash,
        unclaimed_gear=retinue.unclaimed_gear,
    )


def update_settings(change: Configure, context: RuleContext) -> Iterator[AnyEvent]:
    settings = context.campaign.settings
    for setting in fields(Settings):
        value = getattr(change, setting.name)
        if value is not None and change.clear == setting.name:
            raise ActionRejectedError(f"Either set {setting.name} or clear it, not both.")
        if value is not None or change.clear == setting.name:
            settings = replace(settings, **{setting.name: value})
    if settings == context.campaign.settings:
        raise ActionRejectedError("The settings are already that way. /campaign settings with no option shows them.")
    yield Configured(settings=settings)


def load_tables(load: LoadTables, context: RuleContext) -> Iterator[AnyEvent]:
    changed = tuple(describe_changes(context.campaign.rules, load.rules))
    if not changed:
        raise ActionRejectedError("That file gives the same tables and prices that you already have.")
    yield TablesLoaded(changes=changed)


def _list_carried_battles(campaign: Campaign, now: datetime) -> tuple[Battle, ...]:
    """Return the season's battles that wait for a roll, or are recent enough to be reported again."""
    index = campaign.battles
    entry_ids = [battle_id for battle_ids in index.waiting.values() for battle_id in battle_ids]
    for holder in index.latest_rolls:
        entry_ids += [roll.id for roll, _ in index.get_latest_rolls(holder) if now - roll.at <= MAX_REPORT_DELAY]
    carried = {}
    for battle in (index.by_entry_id[entry_id] for entry_id in sorted(entry_ids)):
        if parse_id(battle.id)[0] == campaign.season:
            seats = tuple(replace(seat, void_roll=None, declined_in=None) for seat in battle.seats)
            carried[battle.id] = replace(battle, seats=seats, updated_in=0)
    return tuple(carried.values())
