"""The audit's review queue, and repairs that settle in one step."""

import csv
import io

import pytest

from tests.support.club import DAY, HOUR, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def fix_entry(club, roll, **corrections):
    return await club.mod("ledger fix", entry=roll.entry_number, reason="Misreported", **corrections)


async def sum_exported_crowns(club):
    [data] = await (await club.mod("export")).read_files()
    return sum(int(row["Crowns change"] or 0) for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


async def test_fix_with_dependent_entries_settles_in_one_press(club):
    await club.alice("retinue setup", name="Hunters", crowns=15)
    roll = await club.alice.roll_survival(3, 3, result="village", scenario_relics=2)
    await club.alice("sell", relics=2)
    purchase = await club.alice("buy", item="Armour", price=55)
    await club.alice("gain", note="Looting", crowns=40)

    offer = await club.assert_rejected(
        fix_entry(club, roll, result="Ruins"), "After: Broken Goods", "Change: −15 Crowns"
    )
    assert f"#{purchase.entry_number} Bought Armour. It would have been refused: Hunters has 45 Crowns" in offer
    settled = await offer.press("Settle the difference")

    assert "Change: −15 Crowns\nThe difference is booked today" in settled
    await club.assert_rejected(offer.press("Settle the difference"), "That button is stale")
    await club.restart_bot()
    assert await club.alice.get_treasury() == (30, 0)
    assert "Broken Goods: Take a free One-Handed" in await club.alice("treasury")
    assert (await club.alice("standings")).messages[0].attachments[0].description.endswith("Hunters 70 Crowns")
    assert await sum_exported_crowns(club) == 30
    assert "it came to +2 Relics, +15 Crowns" in await club.alice("history", entry=roll.entry_number)
    assert "Nothing needs a look" in await club.mod("audit")


async def test_settlement_shortfall_is_shown_and_not_refunded_on_restore(club):
    roll = await club.alice.roll_survival(6, 6, result="ruins")  # 2 Relics and 30 Crowns
    await club.alice("sell", relics=1)
    await club.alice("spend", note="Gear", crowns=40)

    offer = await club.mod("ledger void", entry=roll.entry_number, reason="Never played")
    assert "Change: −1 Relic, −5 Crowns\nNot taken, as the treasury cannot cover it: 40 Crowns" in offer
    await offer.press("Settle the difference")
    assert await club.alice.get_treasury() == (0, 0)
    assert "0W 0D 0L" in await club.alice("standings")

    await (await club.mod("ledger restore", entry=roll.entry_number, reason="It was")).press("Settle the difference")
    assert await club.alice.get_treasury() == (5, 1)


async def test_fix_publishes_new_dice_and_settles_with_them(club):
    roll = await club.alice.roll_survival(3, 4)
    await club.alice("spend", note="Gear", crowns=15)

    offer = await fix_entry(club, roll, scavengers=1, rolling=[6])
    assert [message.ephemeral for message in offer.messages] == [True, False]
    offer.messages.pop()
    await offer.press("Settle the difference")

    assert await club.alice.get_treasury() == (0, 1)
    assert club.dice.roll_count == 3


async def test_settlement_opens_correct_item_after_wrong_item_was_assigned(club):
    roll = await club.alice.roll_survival(1, 1, result="chapel")
    await (await roll.press("Choose fighter")).submit(name="Pike")

    await (await fix_entry(club, roll, result="Ruins")).press("Settle the difference")

    assert "Collapse: One surviving fighter rolls on the Doom Table" in await club.alice("treasury")


async def test_undo_with_dependent_swindle_is_rejected_with_cause(club):
    await club.alice("gain", note="Loot", relics=2)
    await club.alice("sell", relics=2)
    await club.alice("market", rolling=(1, 1, 4))

    prompt = await club.alice("undo")

    expected_reason = "#4 💀 Mishap: Swindled. It cost 20 Crowns, but would have cost nothing instead."
    await club.assert_rejected(prompt.press("Undo it"), "#3 cannot be undone", expected_reason, "/ledger void")


async def test_fix_changes_opponent(club):
    cora = club.add_member("Cora")
    roll = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob)
    await (await club.bob("treasury")).press("Not my battle")
    await club.assert_rejected(fix_entry(club, roll, opponent=club.alice), "its own player")

    fixed = await fix_entry(club, roll, opponent=cora)

    assert await club.get_review_queue() == []
    assert (await fixed.press("Roll mine", by=cora)).modal
    await club.assert_rejected(roll.press("Roll mine", by=club.bob), "for the opponent")


async def test_fix_changes_table_dice_but_rejects_bot_dice(club):
    await club.mod("campaign settings", table_dice=True)
    bot_roll = await club.bob.roll_survival(1, 2)
    typed = await club.alice("survive", result="Lost", dice="3 4")
    market = await club.alice("market", dice="2 3", rolling=[6])
    await club.assert_rejected(fix_entry(club, bot_roll, dice="6 6"), "never change")
    await club.assert_rejected(fix_entry(club, market, dice="2 3 1"), "never change")

    assert "1 scavenger: [6] 3 [4] = 10" in await fix_entry(club, typed, dice="6 3 4")
    assert "Limited Supply" in await fix_entry(club, market, dice="4 3")
    assert await club.alice.get_treasury() == (0, 1)


async def test_voiding_second_roll_and_fixing_false_win_empties_review_queue(club):
    win = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob)
    prompt = await club.bob("survive", result="ruins", scavengers=0, rolling=(3, 4))
    false_win = await (await prompt.choose_battle(win.entry_number)).press("Same battle")
    second = await (await club.alice("survive", result="ruins", scavengers=0, rolling=(3, 4))).press("Another battle")
    audit = await club.mod("audit")
    assert f"#{win.entry_number}, #{false_win.entry_number} Disputed: Alice won at Ruins and Bob won at Ruins" in audit
    assert audit.buttons == [f"#{false_win.entry_number}", f"#{second.entry_number}", "Luck"]

    dispute = await audit.press(f"#{false_win.entry_number}")
    assert dispute.text.count("Buried Relic") == 2
    await dispute.press(f"Fix #{false_win.entry_number} to Lost")
    await (await audit.press(f"#{second.entry_number}")).press(f"Void #{second.entry_number}")
    await club.alice.roll_survival(3, 4)

    assert "Nothing needs a look" in await club.mod("audit")
    assert "No entry" in await club.mod("history", flagged=True)
    assert await club.alice.get_treasury() == (15, 1)
    assert await club.bob.get_treasury() == (15, 0)


async def test_each_finding_is_listed_and_routine_entries_are_not(club):
    alice = club.alice
    await club.mod("campaign settings", table_dice=True)
    await alice("retinue setup", name="Hunters", crowns=500)
    await alice("fighter add", names="Captain, Hand")
    await alice("survive", result="Lost", dice="3 4 1 1")
    await alice("gain", note="Looting", crowns=110, relics=8)
    await alice("undo")
    await alice("roll", modifier=2)
    await club.mod("gain", note="Prize", crowns=900, retinue="Hunters")
    await club.mod("gain", note="Mine", crowns=1)
    assert await club.get_review_queue() == []

    market = await alice("market", modifier=1, rolling=(4, 4))
    await club.mod("ledger void", entry=market.entry_number, reason="Too early")
    flagged_cards = [
        await alice("market", rolling=(4, 4)),
        await alice("gain", note="Looting", crowns=111),
        await alice("gain", note="Looting", relics=9),
        await alice.roll_survival(3, 4, 1, 1, 1),
        await alice.roll_survival(1, 1, modifier=-1),
        await alice.roll_survival(1, 1, result="ruins"),
    ]
    flagged_cards.append(await (await flagged_cards[-1].press("Choose fighter")).submit(nobody=True))
    flagged_cards.append(await club.mod("ledger adjust", retinue="Mod", reason="Miscounted", crowns=5))

    assert await club.get_review_queue() == [card.entry_number for card in flagged_cards]
    assert (
        f"#{flagged_cards[4].entry_number}, #{flagged_cards[5].entry_number} Hunters chose no fighter for Hounded"
        in await club.mod("audit")
    )


async def test_review_is_public_entry_and_requires_moderator(club):
    gain = await club.alice("gain", note="Hoard", crowns=500)
    audit = await club.bob("audit", public=True)
    assert audit.is_public
    assert (await audit.press(f"#{gain.entry_number}")).buttons == []
    deputy = club.add_member("Deputy", role := club.guild.create_role("Referee"))
    await club.mod("campaign settings", moderator_role=role)
    details, deputy_details = (
        await audit.press(f"#{gain.entry_number}", by=club.mod),
        await audit.press(f"#{gain.entry_number}", by=deputy),
    )
    await club.mod("campaign settings", clear="moderator_role")
    for label in deputy_details.buttons:
        await club.assert_rejected(deputy_details.press(label), "Only a moderator")

    review = await details.press("Looks fine")

    assert f"#{gain.entry_number} looks fine\nAlice gained 500 Crowns\nBy Mod" in review
    assert review.is_public
    assert await club.get_review_queue() == []
    await club.assert_rejected(details.press("Looks fine"), "no longer needs a look")
    await club.mod("ledger void", entry=review.entry_number, reason="Wrong line")
    assert await club.get_review_queue() == [gain.entry_number]


async def test_moderator_self_review_is_noted_on_card(club):
    gain = await club.mod("gain", note="Hoard", crowns=500)

    review = await (await (await club.mod("audit")).press(f"#{gain.entry_number}")).press("Looks fine")

    assert "cleared this about their own retinue" in review


async def test_reviewed_entry_is_listed_again_for_new_finding(club):
    roll = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob, modifier=1)
    await (await (await club.mod("audit")).press(f"#{roll.entry_number}")).press("Looks fine")

    await (await club.bob("treasury")).press("Not my battle")

    assert "not their battle" in await club.mod("audit")
    assert "modifier" not in await club.mod("audit")


async def test_long_review_queue_is_paginated(club):
    for _ in range(12):
        await club.alice("gain", note="Hoard", crowns=500)

    assert (await (await club.mod("audit")).press("More (2)")).buttons == ["#12", "#13", "Back to the start", "Luck"]


async def test_history_filters_by_kind_and_days_and_counts_matches(club):
    await club.alice.roll_survival(3, 4)
    await club.advance_time(3 * DAY)
    await club.alice("market", rolling=(4, 4))
    await club.alice("gain", note="Loot", crowns=1)
    await club.advance_time(HOUR)
    await club.alice("roll")
    await club.bob("location")

    assert "4 matches" in await club.bob("history", kind="roll")
    assert "3 matches" in await club.bob("history", kind="roll", days=1)
    assert "3 matches" in await club.bob("history", kind="roll", retinue="Alice")
    assert "6 entries" in await club.bob("history")
    await club.advance_time(WEEK)
    assert "No entry" in await club.bob("history", days=6)


async def test_moderator_rolls_table_dice_for_absent_player(club):
    await club.alice("retinue setup", name="Hunters")
    await club.assert_rejected(club.alice("roll", what="d6", dice="4"), "Table dice are off")

    card = await club.mod("roll", what="d66", dice="35", note="Advance", retinue="Hunters")

    assert "Hunters: Advance\nd66: [3] [5] = 35\nTable dice, not rolled by the bot\nBy Mod" in card
    assert "Rolled 36" in await fix_entry(club, card, dice="3 6")


async def test_transfer_reactivates_retired_retinue(club):
    await club.alice("retinue setup", name="Hunters", crowns=9)
    await club.alice("retinue edit", retired=True)

    assert "Back from retirement" in await club.mod("retinue edit", retinue="Hunters", owner=club.bob)
    assert await club.bob.get_treasury() == (9, 0)


async def test_transfer_is_rejected_for_bot_and_accepted_for_existing_owner(club):
    bot_member = club.add_member("Robot")
    club.env.backend.users[bot_member.id].bot = True
    await club.alice("retinue setup", name="Hunters")
    await club.bob("retinue setup", name="Wardens")

    await club.assert_rejected(club.mod("retinue edit", retinue="Hunters", owner=bot_member), "Robot is a bot")
    await club.assert_rejected(club.mod("retinue setup", name="Cogs", owner=bot_member), "Robot is a bot")
    await club.assert_rejected(club.alice("survive", opponent=bot_member), "Robot is a bot")
    assert "Handed on to Bob" in await club.mod("retinue edit", retinue="Hunters", owner=club.bob)
    assert await club.execute_sql("SELECT owner_id FROM treasuries") == [(club.bob.id,), (club.bob.id,)]


async def test_everyone_as_moderator_role_requires_confirmation(club):
    prompt = await club.assert_rejected(
        club.mod("campaign settings", moderator_role=club.guild.default_role), "every member"
    )

    await prompt.press("Make everyone a moderator")

    assert (await club.alice("campaign settings", table_dice=True)).is_public


async def test_closed_season_treasury_is_read_only(club):
    await club.alice.roll_survival(1, 1, result="ruins", scenario_crowns=7)
    await (await club.mod("campaign season", name="Winter", carry=False)).press("Start season")

    closed = await club.alice("treasury", season="1")

    assert "7 Crowns" in closed
    assert "Collapse" in closed
    assert closed.buttons == []
    await club.assert_rejected(club.bob("treasury", season="1"), "no retinue in Season 1")


async def test_settlement_shortfall_is_not_collected_later(club):
    roll = await club.alice.roll_survival(6, 6, result="ruins", opponent=club.bob)  # 2 Relics and 30 Crowns
    await club.alice("spend", note="Gear", crowns=30)
    await (await fix_entry(club, roll, result="Lost")).press("Settle the difference")  # 2 Relics
    await club.alice("gain", note="Looting", crowns=50)

    await (await fix_entry(club, roll, opponent=club.add_member("Cora"))).press("Settle the difference")

    assert await club.alice.get_treasury() == (50, 2)


async def test_offer_shows_proceeds_of_wrongly_won_relics(club):
    roll = await club.alice.roll_survival(3, 4, result="ruins", scenario_relics=2)
    sale = await club.alice("sell", relics=3)

    offer = await fix_entry(club, roll, result="Lost")

    # Three Relics sell for 40 Crowns, and two for 30.
    assert f"#{sale.entry_number} Sold 3 Relics for 40 Crowns." in offer
    assert "It sold 1 Relic that would not have been there, for 10 Crowns" in offer
    assert "Change: +5 Crowns" in offer  # 15 Crowns for the loss, less those 10


async def test_fix_clears_only_corrected_findings(club):
    await club.alice.roll_survival(3, 4)
    await club.alice("fighter add", names="Captain, Hand")
    prompt = await club.alice("survive", result="Lost", scavengers=3, rolling=(3, 4, 1, 1, 1))
    roll = await prompt.press("Another battle")

    await fix_entry(club, roll, scenario_crowns=500, modifier=1)
    audit = await club.mod("audit")
    assert "3 scavengers" in audit
    assert "rolled again" in audit
    assert "modifier" not in audit
    assert "500" not in audit.text.partition("Head of Season")[0]  # the hash can contain any digits

    await fix_entry(club, roll, scavengers=2)
    assert "scavengers" not in await club.mod("audit")


async def test_mishap_introduced_by_later_fix_is_not_flagged(club):
    roll = await club.alice.roll_survival(1, 1, result="ruins")
    later = await club.alice.roll_survival(3, 4)

    await fix_entry(club, roll, result="Lost")

    assert await club.get_review_queue() == []
    assert "Needs a look" not in await club.mod("history", entry=later.entry_number)
    [spreadsheet] = await (await club.mod("export")).read_files()
    assert b"Mishap with no fighter chosen" not in spreadsheet


async def test_unassigned_mishap_of_fixed_roll_stays_flagged_after_void_and_restore(club):
    roll = await club.alice.roll_survival(1, 1, result="ruins")
    await fix_entry(club, roll, result="Lost")
    next_roll = await club.alice.roll_survival(3, 4)
    assert await club.get_review_queue() == [next_roll.entry_number]

    assert (await club.mod("ledger void", entry=roll.entry_number, reason="Duplicate")).is_public
    assert (await club.mod("ledger restore", entry=roll.entry_number, reason="Not a duplicate")).is_public

    assert next_roll.entry_number in await club.get_review_queue()


async def test_outlier_values_are_flagged_without_roster(club):
    prompt = await club.assert_rejected(club.alice("survive", result="Lost", scavengers=22), "Did 22 fighters really")
    club.dice.queue_faces(3, 4, *[1] * 22)
    scavenger_roll = await prompt.press("Roll anyway")
    relic_roll = await club.bob.roll_survival(3, 4, scenario_relics=20)

    assert await club.get_review_queue() == [scavenger_roll.entry_number, relic_roll.entry_number]
    assert "Bob took 20 Relics from a scenario" in await club.mod("audit")


async def test_moderator_transferring_own_retinue_is_flagged(club):
    await club.mod("retinue setup", name="Wardens")

    transfer = await club.mod("retinue edit", retinue="Wardens", owner=club.bob)

    assert await club.get_review_queue() == [transfer.entry_number]


async def test_voided_review_can_be_restored(club):
    gain = await club.alice("gain", note="Hoard", crowns=500)
    review = await (await (await club.mod("audit")).press(f"#{gain.entry_number}")).press("Looks fine")
    await club.mod("ledger void", entry=review.entry_number, reason="Wrong line")

    await club.mod("ledger restore", entry=review.entry_number, reason="It was the right one")

    assert await club.get_review_queue() == []


async def test_unassigned_mishap_stays_flagged_after_unrelated_fix(club):
    roll = await club.alice.roll_survival(1, 1)
    next_roll = await club.alice.roll_survival(3, 4)

    await fix_entry(club, roll, scenario_crowns=5)

    assert await club.get_review_queue() == [next_roll.entry_number]


@pytest.mark.parametrize(
    ("gained", "expects_prompt"), [({"relics": 2}, True), ({"relics": 1}, False), ({"crowns": 2}, False)]
)
async def test_fix_duplicating_gained_reward_requires_confirmation(club, gained, expects_prompt):
    roll = await club.alice.roll_survival(1, 2)
    gain = await club.alice("gain", note="Forgot", **gained)

    reply = await fix_entry(club, roll, scenario_relics=2)

    assert reply.is_private == expects_prompt
    assert (f"gained as much in #{gain.entry_number}" in reply) == expects_prompt
    assert "Change: +2 Relics" in (await reply.press("Fix it anyway") if expects_prompt else reply)


@pytest.mark.parametrize("voids_first", [True, False])
async def test_offer_can_void_mishap_absent_from_fixed_table(club, voids_first):
    roll = await club.alice.roll_survival(1, 1, result="grove")
    choice = (await (await roll.press("Choose fighter")).submit(name="Gil")).entry_number

    offer = await club.assert_rejected(
        fix_entry(club, roll, result="Chapel"), f"Fighters keep what they got from #{choice}"
    )
    for label in sorted(offer.buttons, reverse=voids_first):
        assert (await offer.press(label)).is_public

    treasury = await club.alice("treasury")
    assert "misses the next battle" not in treasury
    assert "Profane Omen" in treasury


async def test_offer_can_void_experience_of_voided_battle(club):
    await club.alice("fighter add", names="Gil")
    roll = await club.alice.roll_survival(3, 4)
    award = (await (await roll.press("Experience")).submit()).entry_number

    offer = await club.mod("ledger void", entry=roll.entry_number, reason="Reported twice")
    assert f"#{award} Experience. That would not have come up." in offer
    await offer.press(f"Void #{award}")
    await offer.press("Settle the difference")

    assert "Gil · 0 Experience" in await club.alice("treasury")
    assert await club.alice.get_treasury() == (0, 0)


async def test_fix_creating_dispute_shows_warning(club):
    win = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob)
    loss = await club.bob("survive", result="Lost", scavengers=0, opponent=club.alice, rolling=[3, 4])

    assert f"⚑ #{win.entry_number} now needs a look: disputed with #{loss.entry_number}" in await fix_entry(
        club, win, result="Drew"
    )
