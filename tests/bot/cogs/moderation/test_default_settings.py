"""Under the default settings, every roll is public, false reports are reversible, and the audit lists findings."""

import pytest

from tests.support.club import HOUR, WEEK

DOOM_TABLE = b"""
[table."Doom Table"]
dice = "d6"
1-2 = { name = "Maimed", condition = "misses battle" }
3-6 = "Shaken"

[table."Casualty Table"]
dice = "d6"
1-2 = { name = "Laid Up", condition = "misses battle" }
3-6 = "Scarred"
"""


async def fix_and_settle(club, roll, result):
    offer = await club.mod("ledger fix", entry=roll.entry_number, reason="Misreported", result=result)
    return await offer.press("Settle the difference")


async def roll_collapse(club):
    """Give Alice's fighter Pike an open roll on a loaded Doom Table."""
    await club.mod("campaign tables", file=("tables.toml", DOOM_TABLE))
    await club.alice("fighter add", names="Pike, Rook")
    roll = await club.alice.roll_survival(1, 1, result="ruins")
    return await (await roll.press("Choose fighter")).submit(fighter="Pike")


async def test_rejected_survival_modal_records_nothing_and_offers_retry(club):
    await club.alice("survive", result="Lost", scavengers=0)
    modal = await (await club.alice("survive", result="Lost", scavengers=0)).press("Name opponent")

    rejection = await club.assert_rejected(
        modal.submit(result="Lost", scavengers="two"), "Scavengers must be a whole number"
    )

    assert club.dice.roll_count == 2
    assert (await rejection.press("Try again")).fields["scavengers"]["value"] == "two"


async def test_second_report_change_is_rejected(club):
    report = await club.bob("survive", result="Lost", scavengers=0, opponent=club.alice)
    battle_prompt = await club.alice("survive", result="Lost", scavengers=0, opponent=club.bob)
    prompt = await battle_prompt.choose_battle(report.entry_number)
    first_modal = await prompt.press("Change my report")
    second_modal = await prompt.press("Change my report")
    assert (await first_modal.submit(result="Won at Ruins", scavengers="0")).is_public

    await club.assert_rejected(
        second_modal.submit(result="Won at Ruins", scavengers="0"), "That battle is already rolled"
    )
    await club.assert_rejected(prompt.press("Change my report"), "That battle is already rolled")


async def test_settling_false_win_reverts_sale_and_reverse_fix_restores_it(club):
    await club.alice("retinue setup", name="Hunters", crowns=15)
    roll = await club.alice.roll_survival(6, 5, result="ruins")
    await club.alice("sell", relics=2)
    await club.alice("buy", item="Sword", price=20)

    await fix_and_settle(club, roll, "Lost")
    assert await club.alice.get_treasury() == (20, 0)

    await fix_and_settle(club, roll, "Ruins")
    assert await club.alice.get_treasury() == (25, 0)


@pytest.mark.parametrize("opening_crowns", [0, 100])
async def test_undo_after_a_settled_void_returns_neither_crowns_nor_relics(club, opening_crowns):
    await club.alice("retinue setup", name="Hunters", crowns=opening_crowns)
    roll = await club.alice.roll_survival(6, 5, result="ruins")
    sale = await club.alice("sell", relics=2)
    await (await club.mod("ledger void", entry=roll.entry_number, reason="Never played")).press("Settle the difference")
    assert await club.alice.get_treasury() == (opening_crowns, 0)

    await club.assert_rejected((await club.alice("undo")).press("Undo it"), "cannot be undone")
    await (await club.mod("ledger void", entry=sale.entry_number, reason="Tidying")).press("Settle the difference")

    assert await club.alice.get_treasury() == (opening_crowns, 0)


@pytest.mark.parametrize("sells_first", [True, False])
async def test_swindled_costs_the_same_before_or_after_a_sale(club, sells_first):
    await club.alice("gain", note="Looting", relics=4)

    if sells_first:
        await club.alice("sell", relics=4)
    await club.alice("market", rolling=(1, 1, 6))
    if not sells_first:
        assert "Sold 4 Relics for 55 Crowns, less 30 owed" in await club.alice("sell", relics=4)

    assert await club.alice.get_treasury() == (25, 0)
    assert (await club.alice("standings")).messages[0].attachments[0].description.endswith("Alice 55 Crowns")


async def test_unpaid_swindle_is_shown_in_sale_modal_and_expires_with_post_game(club):
    await club.alice("gain", note="Looting", relics=4)
    market = await club.alice("market", rolling=(1, 1, 6))
    next_steps = await market.press("Next steps")
    await (await next_steps.press("Sell Relics")).submit(relics="1 Relic for 15 Crowns, less 15 owed to the market")
    assert "first pay 15 Crowns owed" in await club.alice("treasury")

    await club.alice.roll_survival(1, 2)
    await club.alice("sell", relics=3)

    assert await club.alice.get_treasury() == (40, 0)


async def test_audit_counts_an_opponents_grace_period_to_the_time_of_the_command(club):
    await club.alice("survive", result="Lost", scavengers=0, rolling=(3, 4))
    prompt = await club.alice("survive", result="Lost", scavengers=0, opponent=club.bob, rolling=(3, 4))
    second_roll = await prompt.press("Another battle")
    assert await club.get_review_queue() == []

    await club.advance_time(WEEK)

    assert await club.get_review_queue() == [second_roll.entry_number]
    assert "1 match" in await club.mod("history", flagged=True)
    details = await (await club.mod("audit")).press(f"#{second_roll.entry_number}")
    assert (await details.press("Looks fine")).is_public


async def test_third_unconfirmed_roll_in_six_days_is_flagged(club):
    rolls = []
    for location in "ruins", "chapel", "grove":
        await club.advance_time(7 * HOUR)
        roll = await club.alice("survive", result=location, scavengers=0, rolling=(3, 4))
        rolls.append(roll if roll.is_public else await roll.press("Roll anyway"))

    assert await club.get_review_queue() == [rolls[2].entry_number]
    assert "3 rolls within 6 days" in await club.mod("audit")

    await club.mod("ledger void", entry=rolls[0].entry_number, reason="Never played")
    assert await club.get_review_queue() == []


@pytest.mark.parametrize("is_added_first", [False, True])
async def test_mishap_for_unlisted_fighter_requires_confirmation_and_is_flagged(club, is_added_first):
    await club.alice("fighter add", names="Pike, Rook")
    roll = await club.alice.roll_survival(1, 1)
    if is_added_first:
        await club.alice("fighter add", names="Nobody")

    prompt = await club.assert_rejected(
        (await roll.press("Choose fighter")).submit(name="Nobody"), "was not on the roster"
    )
    choice = await prompt.press("Choose Nobody anyway")

    assert await club.get_review_queue() == [choice.entry_number]


async def test_clearing_missed_battle_requires_confirmation_and_is_flagged(club):
    await club.alice("fighter add", names="Pike, Rook")
    await (await (await club.alice.roll_survival(1, 1)).press("Choose fighter")).submit(fighter="Pike")

    prompt = await club.assert_rejected(
        club.alice("fighter edit", fighter="Pike", misses_battle=False), "must miss a battle"
    )
    edit = await prompt.press("Clear it anyway")

    assert await club.get_review_queue() == [edit.entry_number]


async def test_second_fix_button_of_a_settled_dispute_is_stale(club):
    win = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob)
    prompt = await club.bob("survive", result="ruins", scavengers=0, rolling=(3, 4))
    false_win = await (await prompt.choose_battle(win.entry_number)).press("Same battle")
    dispute = await (await club.mod("audit")).press(f"#{false_win.entry_number}")
    await dispute.press(f"Fix #{false_win.entry_number} to Lost")

    await club.assert_rejected(dispute.press(f"Fix #{win.entry_number} to Lost"), "That button is stale")


async def test_location_ranges_are_rolled_on_a_d6(club):
    card = await club.alice("location", among="1-5 Ruins, 6 Chapel", rolling=[5])

    assert card.embeds[0].title == "Ruins"
    assert "d6: [5]\nAmong 1-5 Ruins and 6 Chapel" in card


@pytest.mark.parametrize(("among", "cause"), [("1-3 Ruins, 5-6 Chapel", "gap"), ("1-4 Ruins, 4-6 Chapel", "overlap")])
async def test_location_ranges_with_a_gap_or_an_overlap_are_rejected(club, among, cause):
    await club.assert_rejected(club.alice("location", among=among), cause)


async def test_typed_roll_on_pending_table_resolves_open_item(club):
    await roll_collapse(club)
    await club.mod("campaign settings", table_dice=True)

    prompt = await club.assert_rejected(club.alice("roll", what="Doom Table", dice="2"), "owes")
    card = await prompt.press("Roll for Pike")

    assert "Pike misses the next battle" in card
    assert "Collapse" not in await club.alice("treasury")
    assert "Shaken" in await club.mod("ledger fix", entry=card.entry_number, reason="Mistyped", dice="3")


async def test_roll_on_button_takes_table_dice(club):
    card = await roll_collapse(club)
    await club.mod("campaign settings", table_dice=True)

    rolled = await (await card.press("Roll on Doom Table")).submit(dice="1")

    assert "Table dice, not rolled by the bot" in rolled
    assert "misses the next battle" in await club.alice("treasury")


async def test_typed_roll_on_the_casualty_table_applies_to_the_chosen_fighter(club):
    card = await roll_collapse(club)
    await (await card.press("Experience")).submit(down=["Pike", "Rook"])

    prompt = await club.alice("roll", what="Casualty Table", rolling=[1])

    assert prompt.buttons == ["Roll for Pike", "Roll for Rook", "Another roll"]
    assert "Rook: Laid Up, misses the next battle" in await prompt.press("Roll for Rook")


async def test_buy_modal_has_no_default_source_while_market_is_open(club):
    roll = await club.alice.roll_survival(3, 4)
    market = await club.alice("market", rolling=(5, 5))

    for card in roll, await market.press("Next steps"):
        modal = await card.press("Buy")
        assert modal.fields["source"]["required"]
        assert modal.get_selected_labels("source") == []

    await modal.submit(item="Pistol", price="5", source="Shadow Market")
    assert "at the Shadow Market" in roll


async def test_typed_buy_asks_for_the_source_only_if_it_is_omitted_while_the_market_is_open(club):
    await club.alice.roll_survival(3, 4)
    await club.alice("market", rolling=(5, 5))

    prompt = await club.assert_rejected(club.alice("buy", item="Pistol", price=5), "Where is Pistol from?")

    assert "Allowance left: 2" in await prompt.press("Shadow Market")
    assert "Ordinary gear" in await club.alice("buy", item="Rope", price=5, shadow_market=False)


async def test_experience_takes_typed_casualties_with_a_roster_of_one_mishap(club):
    roll = await club.alice.roll_survival(1, 1, result="chapel")
    await (await roll.press("Choose fighter")).submit(name="Pike")

    card = await (await roll.press("Experience")).submit(unlisted="Rook, Hand", unlisted_down="Hand")

    assert "Pike +1, Rook +1" in card
    assert "Out of Action: Hand" in card
