"""The campaign projection, which computes the next state from a state and an entry."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import asdict, replace
from rpds import HashTrieMap

from rules.battles.projection import apply_entry_to_battles
from rules.model.actions import LoadPrices, LoadTables
from rules.model.battles import BattleIndex
from rules.model.campaign import Campaign, LatestRoll, Retinue
from rules.model.effective_entry import EffectiveEntry
from rules.model.entry import Entry, RetinueFounding
from rules.model.events import Configured, Events, Reviewed, ScenarioRemoved, ScenarioSaved, SeasonOpened, filter_events
from rules.model.gear import ListedItem
from rules.model.ids import parse_id
from rules.projections.findings import detect_entry_findings, update_voided_rolls
from rules.projections.gear import project_recipient, update_latest_orders
from rules.projections.post_game import restore_carried_post_game
from rules.projections.retinue import apply_entry_to_retinue
from rules.tables.ruleset import Ruleset
from rules.text import normalize_name


def apply_entry(
    campaign: Campaign, entry: Entry, amendments: tuple[Entry, ...] = ()
) -> tuple[Campaign, EffectiveEntry]:
    """Apply `entry` as the last of `amendments` defines it, and return the new state and the effective entry."""
    record = _build_effective_entry(entry, amendments)
    actor = entry.actor
    if campaign.actor_names.get(actor.id) != actor.name:
        campaign = campaign.rename_owners({actor.id: actor.name})
        campaign = replace(campaign, actor_names=campaign.actor_names.insert(actor.id, actor.name))
    if entry.retinue is None:
        campaign = _apply_campaign_entry(campaign, record)
        retinues = campaign.retinues
    else:
        before = add_founded_retinue(campaign, entry.retinue, entry.founded).retinues[entry.retinue]
        record = replace(record, before=before)
        after = apply_entry_to_retinue(before, record, campaign.season_token)
        record = replace(record, after=after, recipient=project_recipient(campaign, record))
        retinues = {**campaign.retinues, **{change.after.id: change.after for change in record.changes}}

    battles = apply_entry_to_battles(campaign.battles, record)
    record = replace(
        record, battle=battles.by_entry_id.get(entry.id), findings=tuple(detect_entry_findings(campaign, record))
    )
    campaign = replace(
        campaign,
        last_entry_number=entry.number,
        head_hash=entry.hash,
        updated_at=entry.at,
        retinues=retinues,
        battles=battles,
        latest_orders=update_latest_orders(campaign, record),
        latest_rolls=_update_latest_rolls(campaign, record),
        voided_rolls=update_voided_rolls(campaign, record),
        entry_counts=campaign.entry_counts.insert(entry.actor.id, campaign.entry_counts.get(entry.actor.id, 0) + 1),
    )
    return campaign, record


def add_founded_retinue(campaign: Campaign, retinue_id: int | None, founding: RetinueFounding | None) -> Campaign:
    """Return `campaign` with the retinue of `founding` added, or unchanged if there is none."""
    if founding is None or retinue_id is None:
        return campaign
    retinue = Retinue(
        id=retinue_id,
        name=founding.name,
        owner=founding.owner,
        is_held=founding.is_held,
        acquired_in=parse_id(retinue_id)[1],
    )
    return replace(campaign, retinues={**campaign.retinues, retinue_id: retinue})


def _update_latest_rolls(campaign: Campaign, record: EffectiveEntry) -> HashTrieMap[int, LatestRoll]:
    rolls = campaign.latest_rolls
    for change in record.changes:
        retinue = change.after
        if retinue.post_game.key == record.entry.id:
            rolls = rolls.insert(retinue.id, LatestRoll(record=record, last_entry=record.entry))
        elif retinue.id in rolls:
            rolls = rolls.insert(retinue.id, replace(rolls[retinue.id], last_entry=record.entry))
    return rolls


def _build_effective_entry(entry: Entry, amendments: tuple[Entry, ...]) -> EffectiveEntry:
    amended = amendments[-1].amended_event if amendments else None
    if not amended:
        return EffectiveEntry(entry=entry, action=entry.action, events=entry.facts)
    return EffectiveEntry(
        entry=entry,
        action=amended.latest_version.action,
        events=amended.latest_version.facts,
        amendments=amendments,
        is_void=amended.after is None,
    )


def _apply_campaign_entry(campaign: Campaign, record: EffectiveEntry) -> Campaign:
    entry = record.entry
    event = entry.facts[0]
    if isinstance(event, SeasonOpened):
        return Campaign(
            rules=_intern_ruleset(event.rules),
            season=entry.season,
            name=event.name,
            season_token=int(entry.hash[:8], 16),
            settings=event.settings,
            price_list=_index_price_list(event.price_list),
            scenarios=event.scenarios,
            retinues=_restore_carried_retinues(event),
            opened_at=entry.at,
            battles=BattleIndex(previous_season_token=event.previous_season_token).put_battles(event.battles),
        )
    if isinstance(event, Configured):
        return replace(campaign, settings=event.settings)
    if isinstance(event, ScenarioSaved | ScenarioRemoved):
        return _apply_scenario_events(campaign, entry.facts)
    if isinstance(event, Reviewed) and not record.is_void:
        return replace(campaign, reviewed=campaign.reviewed.insert(event.entry, entry.number))
    if isinstance(entry.action, LoadPrices):
        return replace(campaign, price_list=_index_price_list(entry.action.items))
    if isinstance(entry.action, LoadTables):
        return replace(campaign, rules=_intern_ruleset(entry.action.rules))
    return campaign


def _index_price_list(items: Iterable[ListedItem]) -> dict[str, ListedItem]:
    return {normalize_name(item.name): item for item in items}


def _apply_scenario_events(campaign: Campaign, events: Events) -> Campaign:
    removed = [event.scenario for event in filter_events(ScenarioRemoved, events)]
    scenarios = [scenario for scenario in campaign.scenarios if scenario not in removed]
    scenarios += (event.scenario for event in filter_events(ScenarioSaved, events))
    return replace(campaign, scenarios=tuple(sorted(scenarios, key=lambda scenario: normalize_name(scenario.name))))


def _restore_carried_retinues(opened: SeasonOpened) -> dict[int, Retinue]:
    retinues = {carried.id: Retinue(**asdict(carried)) for carried in opened.retinues}
    for unfinished in opened.unfinished:
        retinue = retinues[unfinished.retinue]
        retinues[retinue.id] = replace(
            retinue, earlier_post_games=(*retinue.earlier_post_games, restore_carried_post_game(unfinished))
        )
    return retinues


@lru_cache(maxsize=16)
def _intern_ruleset(rules: Ruleset) -> Ruleset:
    """Return a shared instance equal to `rules`, which saves memory because most guilds use the same tables."""
    return rules
