import pytest

from rules.errors import ActionRejectedError
from rules.model.actions import (
    AddFighters,
    Adjust,
    AwardExperience,
    Buy,
    ChooseFighter,
    Configure,
    EditFighter,
    EditRetinue,
    Fix,
    Gain,
    LoadTables,
    Order,
    Restore,
    Roll,
    Sell,
    Spend,
    Undo,
    VisitMarket,
    Void,
)
from rules.model.events import Rolled, get_last_event
from rules.projections.standings import compute_standings
from rules.tables.house.reader import parse_ruleset
from rules.tables.results import Result
from tests.support.game import ALICE, BOB, MOD


def build_void(record):
    return Void(record.entry.number, "mistake")


def build_fix(record, **changes):
    return Fix(record.entry.number, "mistake", **changes)


def get_faces(game, record):
    return get_last_event(Rolled, game.history.get_record(record.entry.number).events).faces


def test_void_rejects_sale_that_later_price_depends_on(game):
    game.submit_action(Gain("loot", relics=3))
    first, second = game.submit_action(Sell(2)), game.submit_action(Sell(1))

    with pytest.raises(ActionRejectedError, match=f"#{second.entry.number} .*paid 10 Crowns.*would have paid 15"):
        game.submit_amendment(build_void(first))

    assert game.treasury == (40, 0)


def test_void_rejects_roll_whose_relic_was_sold(game):
    roll, sale = game.roll_survival(5, 5), game.submit_action(Sell(1))
    with pytest.raises(ActionRejectedError, match=rf"#{sale.entry.number} \(sale\) is in the way"):
        game.submit_amendment(build_void(roll))

    game.submit_amendment(build_void(sale))
    game.submit_amendment(build_void(roll))

    assert game.treasury == (0, 0)
    assert game.retinue.name == "Alice"  # voiding the entry that created the retinue does not delete it
    with pytest.raises(ActionRejectedError, match="has no Relics"):
        game.submit_amendment(Restore(sale.entry.number, "after all"))


def test_repeated_fixes_reuse_rolled_dice(game):
    roll = game.roll_survival(2, 3, 4)

    game.submit_amendment(build_fix(roll, scavengers=3), dice=(6, 1))
    assert get_faces(game, roll) == (2, 3, 4, 6, 1)
    game.submit_amendment(build_fix(roll, scavengers=0))
    assert get_faces(game, roll) == (2, 3)
    game.submit_amendment(build_void(roll))
    game.submit_amendment(Restore(roll.entry.number, "again"))
    game.submit_amendment(build_fix(roll, scavengers=2, result="Won (roll the location)"), dice=[2])
    game.submit_amendment(build_fix(roll, result="Lost"))
    game.submit_amendment(build_fix(roll, result="roll"))

    assert get_faces(game, roll) == (2, 3, 4, 6)
    assert game.retinue.post_game.battle.result == Result("won", "Chapel")
    assert game.dice.roll_count == 6


def test_fix_extends_full_table_dice_pool_but_not_kept_pair(game):
    game.submit_action(Configure(table_dice=True), MOD)
    full_pool_roll = game.roll_survival(table_dice=(1, 2, 3), scavengers=1)
    kept_only_roll = game.roll_survival(table_dice=(5, 4), scavengers=2, kept_only=True)

    game.submit_amendment(build_fix(full_pool_roll, scavengers=2), dice=[6])
    game.submit_amendment(build_fix(kept_only_roll, scavengers=5))

    assert get_faces(game, full_pool_roll) == (1, 2, 3, 6)
    assert get_faces(game, kept_only_roll) == (5, 4)


def test_market_fix_reuses_surcharge_die(game):
    market = game.submit_action(VisitMarket(), dice=(2, 3, 4))
    game.submit_amendment(build_fix(market, modifier=4))
    assert game.retinue.post_game.market.allowance == 3

    game.submit_amendment(build_fix(market, modifier=1))

    assert game.retinue.post_game.market.surcharge == 20
    assert game.dice.roll_count == 3


def test_keep_rewards_changes_only_standings_and_persists_after_replay(game):
    gain = game.submit_action(Gain("loot", crowns=1))
    roll = game.roll_survival(6, 6, result=Result("won", "Ruins"))
    game.submit_action(Spend("gear", crowns=30))
    with pytest.raises(ActionRejectedError, match="has 1 Crown, and this needs 30"):
        game.submit_amendment(build_fix(roll, result="Lost"))

    game.submit_amendment(build_fix(roll, result="Lost", keep_rewards=True))
    game.submit_amendment(build_void(gain))

    assert game.treasury == (0, 2)
    assert compute_standings(game.history)[0].outcomes == {"lost": 1}


def test_amendment_uses_ruleset_of_target_entry(game):
    game.submit_action(Gain("loot", relics=1))
    sale = game.submit_action(Sell(1))
    game.submit_amendment(build_void(sale))
    game.submit_action(LoadTables(parse_ruleset(b"relic_prices = [99]")), MOD)

    game.submit_amendment(Restore(sale.entry.number, "it was right"))

    assert game.treasury == (15, 0)


def test_fix_is_rejected_if_it_invalidates_fighter_choice(game):
    roll = game.roll_survival(6, 6, result=Result("won", "Chapel"))
    choice = game.submit_action(ChooseFighter(game.retinue.items[0].id, "Captain"))

    with pytest.raises(ActionRejectedError, match=f"#{choice.entry.number} "):
        game.submit_amendment(build_fix(roll, result="village"))


def test_fix_to_row_with_same_effect_keeps_fighter_choice(game):
    roll = game.roll_survival(6, 6, result=Result("won", "Chapel"))
    game.submit_action(ChooseFighter(game.retinue.items[0].id, "Captain"))

    game.submit_amendment(build_fix(roll, result="graveyard"))

    assert game.retinue.items == ()
    assert game.retinue.fighters[0].experience == 1


def test_rule_code_change_does_not_block_void_of_older_entry(game, monkeypatch):
    gain = game.submit_action(Gain("loot", crowns=5))
    game.submit_action(Gain("loot", relics=2))
    game.submit_action(Sell(2))
    game.submit_action(Buy(Order("Axe", 10)))
    monkeypatch.setattr("rules.actions.economy.get_sale_price", lambda *_: 31)
    monkeypatch.setattr("rules.limits.MAX_NAME_LENGTH", 2)

    game.submit_amendment(build_void(gain))

    assert game.treasury == (20, 0)


def test_void_of_fighter_rename_keeps_later_edit(game):
    game.submit_action(AddFighters(("Pike",)))
    rename = game.submit_action(EditFighter("pike", name="Oss"))
    game.submit_action(EditFighter("oss", experience=2))

    game.submit_amendment(build_void(rename))

    assert [(fighter.name, fighter.experience) for fighter in game.retinue.fighters] == [("Pike", 2)]


def test_void_rejects_duplicate_name_and_allows_second_active_retinue(game):
    game.submit_action(EditRetinue(name="Hunters"))
    rename = game.submit_action(EditRetinue(name="Wolves"))
    game.submit_action(EditRetinue(name="Hunters"), BOB)
    retirement = game.submit_action(EditRetinue(retired=True))
    game.submit_action(Gain("fresh start", crowns=1))

    with pytest.raises(ActionRejectedError, match=r"#4 .*already called Hunters"):
        game.submit_amendment(build_void(rename))
    game.submit_amendment(build_void(retirement))
    active_names = {retinue.name for retinue in game.campaign.retinues.values() if not retinue.retired}
    assert active_names == {"Wolves", "Hunters", "Alice"}


def test_undo_reverts_post_game_entries_but_rejects_roll(game):
    game.submit_action(Gain("last week", crowns=7))
    game.roll_survival(3, 4)
    game.submit_action(VisitMarket(), dice=(4, 4))
    game.submit_action(Buy(Order("Charm", 5), shadow_market=True))
    game.submit_action(AwardExperience(unlisted=("Pike",)))
    game.submit_action(Adjust("prize", crowns=100), MOD, retinue="Alice")

    game.submit_amendment(Undo(entry=6), ALICE)
    game.submit_amendment(Undo(entry=5), ALICE)

    assert game.treasury == (122, 0)
    assert game.retinue.fighters == ()
    assert game.retinue.post_game.market.allowance == 1
    with pytest.raises(ActionRejectedError, match="A roll is never undone"):
        game.submit_amendment(Undo(), ALICE)


def test_undo_rejects_restored_entry_and_spend_before_swindle(game):
    game.submit_action(Gain("loot", crowns=50))
    spend = game.submit_action(Spend("hidden", crowns=50))
    game.submit_amendment(Undo(), ALICE)
    game.submit_amendment(Restore(spend.entry.number, "it was spent"))
    with pytest.raises(ActionRejectedError, match="moderator restored"):
        game.submit_amendment(Undo(), ALICE)

    game.submit_action(Gain("loot", crowns=50))
    game.submit_action(Spend("hidden", crowns=50))
    swindle = game.submit_action(VisitMarket(), dice=(1, 1, 6))

    with pytest.raises(
        ActionRejectedError, match=f"#{swindle.entry.number} .*cost nothing, but would have cost 30 Crowns"
    ):
        game.submit_amendment(Undo(entry=swindle.entry.number - 1), ALICE)


@pytest.mark.parametrize(
    ("repair", "cause"),
    [
        (Void(1, "x"), "cannot be amended"), (Void(2, "x"), "cannot be amended"), (Void(7, "x"), "itself an amendment"),
        (Void(6, "x"), "is void"), (Fix(6, "x", modifier=1), "is void"), (Restore(3, "x"), "is not void"),
        (Void(8, "x"), "no entry #8"), (Void(3, " "), "cannot be blank"), (Fix(3, "x", modifier=1), "not a roll"),
        (Fix(4, "x"), "Say what to correct"), (Fix(4, "x", result="loss"), "already reads that way"),
        (Fix(4, "x", result="won"), "Say where"), (Fix(4, "x", modifier=1, keep_rewards=True), "only the standings"),
        (Fix(5, "x", scavengers=1), "only its modifier"),
    ],
)  # fmt: skip
def test_invalid_amendment_is_rejected_with_cause(game, repair, cause):
    game.submit_action(Configure(table_dice=True), MOD)
    game.submit_action(Gain("loot", crowns=1))
    game.roll_survival(3, 4)
    game.submit_action(Roll())
    game.submit_amendment(build_void(game.submit_action(Roll())))

    with pytest.raises(ActionRejectedError, match=cause):
        game.submit_amendment(repair)
