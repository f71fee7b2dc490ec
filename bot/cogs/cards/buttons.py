"""Post-game buttons, and the conditions under which each is shown."""

from collections.abc import Iterator

from discord import ButtonStyle

from bot.cogs.battles.payloads import DeclineSeatPayload, RollMinePayload
from bot.cogs.economy.payloads import (
    BuyGearPayload,
    BuyOfferPayload,
    RollMarketPayload,
    SaleModalPayload,
    UpkeepPayload,
)
from bot.cogs.gear.payloads import ClaimGearPayload
from bot.cogs.moderation.payloads import RepairPayload
from bot.cogs.reports.payloads import TreasuryPagePayload
from bot.cogs.roster.payloads import (
    CasualtiesPayload,
    ChooseFighterPayload,
    ExperiencePayload,
    ResolveItemPayload,
    RollCasualtiesPayload,
    RollForItemPayload,
)
from bot.ui.formatting import format_order
from bot.ui.payloads import PostGameRef
from bot.ui.replies import Button
from rules.actions import market
from rules.actions.aftermath import find_casualty_table
from rules.actions.economy import get_sellable_count
from rules.actions.items import find_item_table
from rules.model import actions
from rules.model.battles import Battle
from rules.model.campaign import Campaign, Retinue
from rules.model.effective_entry import EffectiveEntry
from rules.model.ids import build_id, parse_id
from rules.model.post_game import MarketVisit, PostGame
from rules.model.roster import OpenItem
from rules.projections.scenario_findings import suggest_scenario_fixes
from rules.text import format_count, truncate_text

# Actions whose cards have the Next steps button.
_STEP_ACTIONS = (
    actions.Sell | actions.VisitMarket | actions.Buy | actions.PayUpkeep
    | actions.AwardExperience | actions.RecordCasualties | actions.RollCasualties
    | actions.ChooseFighter | actions.Resolve | actions.RollForItem | actions.Fix | actions.Undo | actions.ClaimGear
)  # fmt: skip


def build_entry_buttons(record: EffectiveEntry, campaign: Campaign, current: Campaign) -> list[Button]:
    """Return the buttons for the card of `record`, given the latest states of its season and of the current one.

    Only a Survival Roll's card has the post-game's buttons. A step's card has Next steps, which is never stale.
    """
    if record.is_void:
        return []
    entry = record.entry
    retinue = current.retinues.get(entry.retinue) if entry.retinue else None
    post_game = retinue.find_post_game(entry.id) if retinue else None
    buttons = _build_market_roll_buttons(record, current)
    if retinue and post_game:
        buttons += build_post_game_buttons(current, retinue, post_game)
    elif retinue:
        buttons += _build_entry_item_buttons(current, retinue, entry.id)
    if retinue and entry.season == current.season and entry.number in retinue.get_unclaimed_removals():
        buttons += build_claim_buttons(current, retinue)
    if record.after and not record.after.retired and isinstance(record.action, _STEP_ACTIONS):
        payload = TreasuryPagePayload(
            season_token=campaign.season_token, retinue=record.after.id, start=0, include_fighters=False
        )
        buttons.append(Button("Next steps", payload))

    if isinstance(record.action, actions.Survive | actions.ScheduleBattle | actions.Fix):
        entry_number = entry.amended_event.target if entry.amended_event else entry.number
        if campaign.season == current.season:
            fixes = suggest_last_season_fixes(current, entry_number)
            buttons += (build_repair_button(label, fix, current) for label, fix in fixes)
        if campaign.season == current.season and isinstance(record.action, actions.Fix):
            for fix in suggest_scenario_fixes(current, build_id(current.season, entry_number)):
                label = f"Fix the scenario of #{fix.entry}"
                buttons.append(build_repair_button(label, fix, current, unamended=(fix.entry,)))
        buttons += _build_opponent_buttons(current, campaign, entry_number)
    return buttons


def has_market_offer(record: EffectiveEntry, current: Campaign) -> bool:
    """Return whether `record` is a market roll whose order can still be bought."""
    return any(isinstance(button.payload, BuyOfferPayload) for button in _build_market_roll_buttons(record, current))


def _build_market_roll_buttons(record: EffectiveEntry, current: Campaign) -> list[Button]:
    """Return the button that buys the order of the market roll `record`, or else Buy, while it has an allowance."""
    if not isinstance(record.action, actions.VisitMarket) or record.entry.season != current.season:
        return []
    assert record.entry.retinue
    retinue = current.retinues[record.entry.retinue]
    visit = retinue.post_game.market
    if retinue.retired or not visit or visit.entry != record.entry.number or not visit.allowance:
        return []
    offer_buttons = list(_build_market_offer_buttons(current, retinue, visit))
    post_game_ref = PostGameRef.from_post_game(current, retinue, retinue.post_game)
    return offer_buttons or [Button("Buy", BuyGearPayload(post_game_ref=post_game_ref))]


def build_repair_button(
    label: str, repair: actions.Void | actions.Fix, campaign: Campaign, unamended: tuple[int, ...] = ()
) -> Button:
    """Build a button that submits `repair`. It is stale once an entry in `unamended` is amended or cleared."""
    payload = RepairPayload(
        season_token=campaign.season_token,
        repair=repair,
        last_seen_entry=campaign.last_entry_number,
        unamended=unamended,
    )
    return Button(label, payload, ButtonStyle.danger)


def suggest_last_season_fixes(campaign: Campaign, entry_number: int) -> Iterator[tuple[str, actions.Fix]]:
    """Yield a label and a fix for each roll still in this season, if the battle of `entry_number` spans two."""
    battle = campaign.battles.by_entry_id.get(build_id(campaign.season, entry_number))
    if not battle or not battle.is_split_across_seasons:
        return
    for roll in battle.rolls:
        if roll.season == campaign.season:
            fix = actions.Fix(entry=roll.entry_number, reason="The battle was last season's", last_season=True)
            yield f"Move #{roll.entry_number} to last season", fix


def build_post_game_buttons(campaign: Campaign, retinue: Retinue, post_game: PostGame) -> list[Button]:
    """Return the buttons for the pending steps of `post_game`, in the order of play."""
    if retinue.retired:
        return []
    buttons = _build_entry_item_buttons(campaign, retinue, post_game.key)
    buttons += build_aftermath_buttons(campaign, retinue, post_game)
    if post_game is retinue.post_game:
        buttons += build_claim_buttons(campaign, retinue)
        buttons += build_economy_buttons(campaign, retinue)
    return buttons


def _build_entry_item_buttons(campaign: Campaign, retinue: Retinue, entry_id: int) -> list[Button]:
    """Return the buttons for the open items of `retinue` that the entry with `entry_id` created."""
    if retinue.retired:
        return []
    buttons: list[Button] = []
    items = [item for item in retinue.items if build_id(*parse_id(item.id)) == entry_id]
    for item in items:
        # One table row can open both a claim and a fighter item, so their buttons need distinct labels.
        suffix = f": {truncate_text(item.effect.claim, 30)}" if item.effect.claim and len(items) > 1 else ""
        buttons += build_item_buttons(campaign, retinue, item, suffix)
    return buttons


def build_item_buttons(campaign: Campaign, retinue: Retinue, item: OpenItem, suffix: str = "") -> Iterator[Button]:
    payload_fields = {"season_token": campaign.season_token, "retinue": retinue.id, "item": item.id}
    if item.is_awaiting_fighter:
        yield Button(f"Choose fighter{suffix}", ChooseFighterPayload(**payload_fields), ButtonStyle.primary)
        return
    table = find_item_table(campaign.rules, item)
    if table:
        yield Button(
            f"Roll on {truncate_text(table.name, 30)}{suffix}",
            RollForItemPayload(**payload_fields),
            ButtonStyle.primary,
        )
    yield Button(f"Resolve{suffix}", ResolveItemPayload(**payload_fields), ButtonStyle.primary)


def build_aftermath_buttons(
    campaign: Campaign, retinue: Retinue, post_game: PostGame, suffix: str = ""
) -> Iterator[Button]:
    post_game_ref = PostGameRef.from_post_game(campaign, retinue, post_game)
    if post_game.experience_due:
        style = ButtonStyle.primary if retinue.has_full_roster else ButtonStyle.secondary
        yield Button(f"Experience{suffix}", ExperiencePayload(post_game_ref), style)
    if post_game.casualties:
        if find_casualty_table(campaign.rules):
            yield Button(f"Roll Casualties{suffix}", RollCasualtiesPayload(post_game_ref), ButtonStyle.primary)
        yield Button(f"Casualties{suffix}", CasualtiesPayload(post_game_ref), ButtonStyle.primary)


def build_claim_buttons(campaign: Campaign, retinue: Retinue) -> list[Button]:
    """Return a Claim gear button if a removed fighter of `retinue` left any."""
    if not retinue.unclaimed_gear or retinue.retired:
        return []
    payload = ClaimGearPayload(season_token=campaign.season_token, retinue=retinue.id)
    return [Button("Claim gear", payload, ButtonStyle.primary)]


def build_economy_buttons(campaign: Campaign, retinue: Retinue) -> Iterator[Button]:
    """Yield the buttons for the Economy step of the current post-game of `retinue`."""
    post_game = retinue.post_game
    post_game_ref = PostGameRef.from_post_game(campaign, retinue, post_game)
    if get_sellable_count(campaign, retinue):
        yield Button("Sell Relics", SaleModalPayload(post_game_ref))
    if not post_game.market:
        yield Button("Shadow Market", RollMarketPayload(post_game_ref))
    else:
        yield from _build_market_offer_buttons(campaign, retinue, post_game.market)
    yield Button("Buy", BuyGearPayload(post_game_ref=post_game_ref))
    if not post_game.upkeep_paid:
        yield Button("Upkeep", UpkeepPayload(post_game_ref))


def _build_market_offer_buttons(campaign: Campaign, retinue: Retinue, visit: MarketVisit) -> Iterator[Button]:
    order = market.get_market_offer(visit)
    if not order:
        return
    cost = market.get_order_cost(order, visit)
    post_game_ref = PostGameRef.from_post_game(campaign, retinue, retinue.post_game)
    yield Button(
        f"Buy {truncate_text(format_order(order), 40)} for {format_count(cost, 'Crown')}",
        BuyOfferPayload(post_game_ref=post_game_ref, market=visit.entry, crowns=cost),
        ButtonStyle.primary,
    )


def _build_opponent_buttons(current: Campaign, campaign: Campaign, entry_number: int) -> list[Button]:
    """Return a Roll mine button if a seat waits, in `current`, in the battle of entry `entry_number` of `campaign`."""
    battle = current.battles.by_entry_id.get(build_id(campaign.season, entry_number))
    if not battle or not battle.waiting_seats:
        return []
    entry_ref = PostGameRef(season_token=campaign.season_token, retinue=0, post_game=entry_number)
    return [Button("Roll mine", RollMinePayload(entry_ref=entry_ref), ButtonStyle.success)]


def build_roll_mine_button(campaign: Campaign, battle: Battle, side: actions.Side, label: str) -> Button:
    """Build the Roll mine button for the seat of `side` in `battle`."""
    payload = RollMinePayload(
        entry_ref=_build_battle_ref(campaign, battle), member=int(side.member.id), retinue=side.retinue_id
    )
    return Button(label, payload, ButtonStyle.success)


def build_decline_button(campaign: Campaign, battle: Battle, side: actions.Side, label: str) -> Button:
    entry_ref = _build_battle_ref(campaign, battle)
    payload = DeclineSeatPayload(
        season_token=entry_ref.season_token,
        entry=entry_ref.post_game,
        member=int(side.member.id),
        retinue=side.retinue_id,
    )
    return Button(label, payload)


def _build_battle_ref(campaign: Campaign, battle: Battle) -> PostGameRef:
    season, entry_number = parse_id(battle.id)
    season_token = campaign.season_token if season == campaign.season else campaign.battles.previous_season_token
    return PostGameRef(season_token=season_token, retinue=0, post_game=entry_number)
