from itertools import product

import pytest
from msgspec.structs import replace

from rules import limits
from rules.actions.market import get_market_offer
from rules.errors import ActionRejectedError
from rules.model.actions import (
    Adjust,
    Buy,
    Configure,
    EditRetinue,
    Gain,
    LoadTables,
    OpenSeason,
    Order,
    PayUpkeep,
    Recruit,
    Sell,
    Spend,
    Survive,
    VisitMarket,
)
from rules.model.events import sum_banked
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.projections.history import History
from rules.tables.house.reader import parse_ruleset
from tests.support.game import LOST, MOD, InMemoryGame
from tests.support.rulebook import MARKET, PRICES, get_reward_total


def get_crowns_change(record):
    return sum_banked(record.events).crowns


@pytest.mark.parametrize(("relics", "crowns"), PRICES.items())
def test_sell_pays_rulebook_price(game, relics, crowns):
    game.submit_action(Gain("loot", relics=relics))
    game.submit_action(Sell(relics))

    assert game.treasury == (crowns, 0)


def test_sales_are_priced_cumulatively_until_next_battle(game):
    game.submit_action(Gain("loot", relics=20))
    assert [get_crowns_change(game.submit_action(Sell(relics))) for relics in (2, 1, 3)] == [30, 10, 40]
    with pytest.raises(ActionRejectedError, match="can sell 2 more"):
        game.submit_action(Sell(3))

    game.roll_survival(1, 2)

    assert get_crowns_change(game.submit_action(Sell(8))) == 110


def test_split_sales_prices_each_sale_separately(game):
    game.submit_action(Configure(split_sales=True), MOD)
    game.submit_action(Gain("loot", relics=30))

    assert [get_crowns_change(game.submit_action(Sell(relics))) for relics in (2, 1, 8)] == [30, 15, 110]
    with pytest.raises(ActionRejectedError, match="in one sale"):
        game.submit_action(Sell(9))


def test_over_eight_extends_price_bands_or_adds_first_house_price(game):
    game.submit_action(Configure(over_eight=True), MOD)
    game.submit_action(Gain("loot", relics=30))
    assert [get_crowns_change(game.submit_action(Sell(relics))) for relics in (9, 3)] == [120, 40]

    game.submit_action(LoadTables(parse_ruleset(b"relic_prices = [20, 35]")), MOD)
    game.roll_survival(1, 2)

    assert get_crowns_change(game.submit_action(Sell(4))) == 75


def test_house_prices_apply_and_extend_from_last_price(game):
    game.submit_action(Configure(split_sales=True, over_eight=True), MOD)
    game.submit_action(LoadTables(parse_ruleset(b"relic_prices = [20, 35, 45]")), MOD)
    game.submit_action(Gain("loot", relics=10))

    assert [get_crowns_change(game.submit_action(Sell(relics))) for relics in (1, 2, 3, 4)] == [20, 35, 45, 65]


def test_upkeep_deducts_crowns_and_sets_roster_cost(game):
    game.submit_action(Gain("loot", crowns=50))
    game.submit_action(PayUpkeep(crowns=20, roster_cost=300))

    assert game.treasury == (30, 0)
    assert game.retinue.roster_cost == 300


def test_spend_rejects_relics_above_balance(game):
    game.submit_action(Gain("loot", relics=3))
    game.submit_action(Spend("tribute", relics=2))

    with pytest.raises(ActionRejectedError, match="has 1 Relic, and this needs 2"):
        game.submit_action(Spend("tribute", relics=2))
    assert game.treasury == (0, 1)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (Sell(-1), "Relics must be from 1"),
        (Gain("x", crowns=-1), "Crowns must be from 0"),
        (Spend("x", relics=-1), "Relics must be from 0"),
        (Spend("x"), "Say how much"),
        (Adjust("x"), "Say how much"),
        (PayUpkeep(crowns=-1), "Crowns must be from 0"),
        (Recruit("Pike", cost=-1), "cost must be from 0"),
        (Buy(Order("x", price=-1)), "price must be from 0"),
        (Buy(Order("x", price=1, quantity=-1)), "quantity must be from 1"),
        (Buy(Order("x", price=50_001, quantity=2)), "one entry can move 100,000 at most"),
        (VisitMarket(order=Order("x", price=-1)), "price must be from 0"),
        (Survive(LOST, scavengers=-1), "Scavengers must be from 0"),
        (Survive(LOST, scenario_relics=-1), "Scenario Relics must be from 0"),
        (Survive(LOST, scenario_crowns=-1), "Scenario Crowns must be from 0"),
    ],
)
def test_out_of_range_amount_is_rejected_before_rolling(game, action, cause):
    game.submit_action(Gain("loot", crowns=10, relics=1), MOD)

    with pytest.raises(ActionRejectedError, match=cause):
        game.submit_action(action, MOD)
    assert game.dice.roll_count == 0


def test_sell_at_balance_limit_is_rejected_atomically(game):
    game.submit_action(Gain("loot", relics=1))
    retinue_at_limit = replace(game.retinue, crowns=limits.MAX_BALANCE)
    game.history = History(
        replace(game.campaign, retinues={retinue_at_limit.id: retinue_at_limit}), game.history.records
    )

    with pytest.raises(ActionRejectedError, match="1,000,000,000 Crowns at most"):
        game.submit_action(Sell(1))
    assert game.treasury == (limits.MAX_BALANCE, 1)


def test_full_season_rejects_gain_and_accepts_new_season(game, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 2)
    game.submit_action(Gain("loot", crowns=5))
    with pytest.raises(ActionRejectedError, match="season is full"):
        game.submit_action(Gain("loot", crowns=5))

    game.submit_action(OpenSeason("Next", carry=True), MOD)

    assert game.treasury == (5, 0)


@pytest.mark.parametrize("modifier", [-10, -2, -1, 0, 1, 3, 10])
def test_market_roll_gives_rulebook_allowance_and_price(dice, modifier):
    for faces in product(range(1, 7), repeat=2):
        name, allowance = MARKET[get_reward_total(faces, modifier)]
        game = InMemoryGame(dice)
        game.submit_action(Gain("loot", crowns=1000))
        extra_die = [4] if name in ("Swindled", "Supply and Demand") else []

        game.submit_action(VisitMarket(modifier), dice=[*faces, *extra_die])

        assert game.retinue.post_game.market.name == name
        assert game.treasury == (980 if name == "Swindled" else 1000, 0)
        for number in range(12 if allowance is None else allowance):
            assert get_crowns_change(game.submit_action(Buy(Order(f"Item {number}", 10), shadow_market=True))) == (
                -30 if extra_die else -10
            )
        if allowance is not None:
            with pytest.raises(ActionRejectedError, match="allows no more items"):
                game.submit_action(Buy(Order("One more", 10), shadow_market=True))
        assert (
            get_crowns_change(
                game.submit_action(
                    Buy(Order("Common gear", 10)), preconditions=Preconditions(answered=(ConfirmationTopic.SOURCE,))
                )
            )
            == -10
        )


@pytest.mark.parametrize(
    ("faces", "ordered_count", "offered_count"),
    [((1, 2), 2, None), ((4, 4), 2, 1), ((5, 5), 2, 2), ((5, 5), 4, 3), ((6, 6), 4, 4)],
)
def test_market_offer_is_capped_at_allowance(game, faces, ordered_count, offered_count):
    game.submit_action(VisitMarket(order=Order("Charm", 10, ordered_count)), dice=faces)

    assert get_market_offer(game.retinue.post_game.market) == (offered_count and Order("Charm", 10, offered_count))


def test_market_offer_persists_after_other_purchase_and_is_single_use(game):
    charm = Order("Charm", 0)
    game.submit_action(VisitMarket(order=charm), dice=(5, 5))
    game.submit_action(Buy(Order("Cloak", 0), shadow_market=True))
    game.submit_action(Buy(charm, shadow_market=True, offered=True))

    with pytest.raises(ActionRejectedError, match="already bought"):
        game.submit_action(Buy(charm, shadow_market=True, offered=True))


def test_market_allowance_expires_with_post_game(game):
    game.submit_action(VisitMarket(), dice=(6, 6))
    game.roll_survival(1, 2)

    with pytest.raises(ActionRejectedError, match="no Shadow Market roll"):
        game.submit_action(Buy(Order("Charm", 0), shadow_market=True))


def test_replacement_retinue_gets_no_second_roll(game):
    game.roll_survival(1, 2)
    game.submit_action(VisitMarket(), dice=(1, 2))
    game.submit_action(EditRetinue(retired=True))

    with pytest.raises(ActionRejectedError, match="for another retinue"):
        game.submit_action(VisitMarket())
    with pytest.raises(ActionRejectedError, match="goes to the moderators"):
        game.submit_action(game.history.records[1].action)


def test_reactivated_retinue_gets_no_second_market_roll(game):
    game.roll_survival(1, 2)
    game.submit_action(EditRetinue(retired=True))
    game.submit_action(VisitMarket(), dice=(1, 2))
    game.submit_action(EditRetinue(retired=True))
    game.submit_action(EditRetinue(retired=False), retinue="Alice")

    with pytest.raises(ActionRejectedError, match="for another retinue"):
        game.submit_action(VisitMarket())
