"""The rulebook's worked example, and the common player commands."""

import pytest

from tests.support.club import HOUR, Club


async def test_worked_example_matches_rulebook(club):
    alice = club.alice
    await alice("retinue setup", name="Ash Hunters")
    await alice("fighter add", names="Captain, Hand, Scout, Hound")

    roll = await alice("survive", result="Won at Abandoned Village", scavengers=1, scenario_relics=2, rolling=(5, 2, 4))
    assert roll.text.splitlines()[:7] == [
        "Ash Hunters won at Abandoned Village: Village Hoard, +3 Relics, +15 Crowns",
        "Village Hoard",
        "## 🎲 5 + 4 = 9",
        "Survival: +1 Relic, +15 Crowns",
        "Scenario: +2 Relics",
        "Ash Hunters won at Abandoned Village",
        "1 scavenger: [5] 2 [4] = 9",
    ]
    assert (
        "Post-game of Ash Hunters\nNow 15 Crowns, 3 Relics\n⏳ Still to do: Experience, 3 Relics to sell or keep"
        in roll
    )
    scar = await alice("fighter edit", fighter="hand", note="Scarred: Ranged Combat −1")
    sale = await alice("sell", relics=3)
    assert "Sold 3 Relics for 40 Crowns" in sale
    assert f"Post-game of #{roll.entry_number}, Abandoned Village" in sale
    assert await alice.get_treasury() == (55, 0)

    gear = await alice("buy", item="Sword", price=20, fighter="Hand")
    cost = await alice("retinue edit", roster_cost=315)
    modal = await alice("experience")
    experience = await modal.submit(down=["Hand"], felled=["Captain"])
    assert "+3: Captain\n+1: Scout, Hound\nOut of Action: Hand" in experience

    cards = roll, scar, sale, gear, cost, experience
    assert [card.entry_number for card in cards] == [4, 5, 6, 7, 8, 9]
    assert [len(card.requests) for card in cards] == [1] * 6

    await club.restart_bot()
    treasury = await alice("treasury")
    assert treasury.is_private
    for line in "35 Crowns, 0 Relics", "Roster Cost: 315", "Captain · 3 Experience", "Hand · 0 Experience\n↳ Scarred":
        assert line in treasury
    assert "Hand · 0 Experience\nSword" in await alice("roster")


async def test_first_roll_creates_retinue_and_suffixes_duplicate_name(club):
    await club.bob("retinue setup", name="ALICE")

    assert "Alice 2 lost" in await club.alice.roll_survival(3, 3)


async def test_rejected_first_command_creates_no_retinue(club):
    await club.assert_rejected(club.alice("sell", relics=1), "has no Relics to sell")

    assert await club.execute_sql("SELECT * FROM entries") == []


async def test_post_game_completes_by_buttons_without_roster(club):
    roll = await club.alice.roll_survival(6, 6, result="chapel")
    assert "✨ Bonus: Saint's Reliquary" in roll
    assert roll.buttons == ["Choose fighter", "Experience", "Sell Relics", "Shadow Market", "Buy", "Upkeep"]

    await (await roll.press("Choose fighter")).submit(name="Captain")
    sale_modal = await roll.press("Sell Relics")
    assert [option["label"] for option in sale_modal.fields["relics"]["options"]] == [
        "2 Relics for 30 Crowns",
        "1 Relic for 15 Crowns",
    ]
    await sale_modal.submit(relics=sale_modal.get_selected_labels("relics"))
    club.dice.queue_faces(4, 4)
    assert "Limited Supply" in await roll.press("Shadow Market")
    await (await roll.press("Experience")).submit(unlisted="Pike", unlisted_felled="Oss")

    assert "Experience: Oss +3, Captain +1, Pike +1; New on the roster: Pike and Oss" in roll
    assert roll.buttons == ["Buy", "Upkeep"]
    assert "Captain · 2 Experience" in await club.alice("treasury")


async def test_survival_modal_preserves_command_options(club):
    modal = await club.alice("survive", result="ruins", scenario_crowns=20, modifier=1, opponent=club.bob)
    assert modal.get_selected_labels("result") == ["Won at Ruins"]
    assert modal.fields["scenario_crowns"]["value"] == "20"
    assert [int(value["id"]) for value in modal.fields["opponent"]["default_values"]] == [club.bob.id]
    assert club.dice.roll_count == 0

    await club.restart_bot()
    club.dice.queue_faces(4, 1, 4)
    roll = await modal.submit(result="Won at Ruins", scavengers="1", scenario_crowns="1,200", opponent=club.bob)

    assert "Sealed Cache" in roll
    assert "[4] 1 [4] +1 = 9" in roll
    assert await club.alice.get_treasury() == (1215, 1)


@pytest.mark.parametrize("options", [{}, {"result": "won", "scavengers": 1}, {"result": "Lost"}, {"dice": "641"}])
async def test_incomplete_options_open_modal(club, options):
    assert (await club.mod("survive", **options)).modal["title"] == "Survival Roll: Mod"


async def test_survival_modal_rejects_invalid_numbers(club):
    for answers, cause in [
        ({"scavengers": "x"}, "Scavengers must be a whole number"),
        ({"scavengers": "31"}, "from 0 to 30"),
        ({"scavengers": "0", "scenario_relics": "-1"}, "Scenario Relics must be a whole number"),
        ({"scavengers": "0", "scenario_crowns": "1,5"}, "not “1,5”"),
    ]:
        await club.assert_rejected((await club.alice("survive")).submit(result="Lost", **answers), cause)
    assert club.dice.roll_count == 0


async def test_rolled_location_is_shown(club):
    roll = await club.alice("survive", result="Won (roll the location)", scavengers=0, rolling=(6, 3, 4))

    assert "Buried Relic\n## 🎲 3 + 4 = 7" in roll
    assert "Alice won at Graveyard\nLocation roll: [6]\nNo scavengers: [3] [4] = 7" in roll


async def test_table_dice_require_setting_and_valid_faces(club):
    await club.assert_rejected(club.alice("survive", result="Lost", dice="6 6"), "Table dice are off")
    await club.mod("campaign settings", table_dice=True)
    await club.assert_rejected(club.alice("survive", result="Lost", dice="6 7"), "“6 7” is not a set of dice")
    await club.assert_rejected(club.alice("survive", result="Lost", dice="6"), "from 2 to 32")
    await club.assert_rejected(club.alice("survive", result="Lost", dice="6 6 2 1", scavengers=1), "3 dice, not 4")

    all_dice_roll = await club.alice("survive", result="Lost", dice="6,6,2")
    kept_dice_roll = await club.bob("survive", result="Lost", dice="54", scavengers=3)

    assert "Bonus: Hidden Waystation\n## 🎲 6 + 6 = 12 · Double 6!" in all_dice_roll
    assert "1 scavenger: [6] [6] 2 = 12\nTable dice" in all_dice_roll
    assert "3 scavengers: [5] [4] = 9\nTable dice, not rolled by the bot (only the kept two)" in kept_dice_roll
    assert club.dice.roll_count == 0


async def test_second_roll_within_six_hours_requires_confirmation(club):
    first = await club.alice.roll_survival(3, 3)
    await club.advance_time(6 * HOUR - 60)

    command = club.alice("survive", result="chapel", scavengers=0, scenario_relics=1, opponent=club.bob)
    prompt = await club.assert_rejected(command, "Which battle?", "Yours: #2", "Loose Supplies")
    repost = await prompt.press(f"Already rolled #{first.entry_number}")
    assert f"#{first.entry_number} stands as your roll" in repost
    assert first.embeds[0].footer.text in repost
    assert club.dice.roll_count == 2

    await club.restart_bot()
    second = await prompt.press("Another battle")
    assert "Alice won at Chapel" in second
    assert "Scenario: +1 Relic" in second
    assert await club.get_review_queue() == []  # it is for Bob to answer
    await club.assert_rejected(prompt.press("Another battle"), "already rolled")

    await club.advance_time(6 * HOUR)
    assert (await club.alice("survive", result="Drew", scavengers=0, opponent=club.bob)).is_public


async def test_battle_question_follows_modal_and_is_not_repeated(club):
    await club.alice.roll_survival(3, 3)

    modal = await club.alice("survive")
    prompt = await club.assert_rejected(modal.submit(result="Drew", scavengers="0"), "Which battle?")

    assert (await prompt.press("Another battle")).is_public


async def test_concurrent_modals_record_one_roll(club):
    modals = [await club.alice("survive") for _ in range(2)]
    await modals[0].submit(result="Lost", scavengers="0")

    await club.assert_rejected(modals[1].submit(result="Lost", scavengers="0"), "Which battle?", "Yours: #2")


async def test_maximum_size_draft_fits_button(club):
    await club.alice.roll_survival(3, 3)
    options = {"scenario_relics": 100_000, "scenario_crowns": 100_000, "modifier": -10, "opponent": club.bob}

    prompt = await club.mod("survive", result="village", dice="6" * 32, scavengers=30, retinue="alice", **options)

    assert "30 scavengers" in await prompt.press("Another battle")


async def test_roll_mine_opens_mirrored_modal_once_for_opponent_only(club):
    roll = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob)
    for other in club.alice, club.add_member("Cora"):
        await club.assert_rejected(roll.press("Roll mine", by=other), "for the opponent")

    modal = await roll.press("Roll mine", by=club.bob)
    assert modal.get_selected_labels("result") == ["Lost"]
    assert "opponent" not in modal.fields
    assert "Against Bob" in roll
    opponent_roll = await modal.submit(result="Lost", scavengers="2")

    assert f"Bob lost, so rolled on the Generic table\nSame battle as #{roll.entry_number} by Alice" in opponent_roll
    assert "Roll mine" not in opponent_roll.buttons
    await club.assert_rejected(roll.press("Roll mine", by=club.bob), "That battle is already rolled")


async def test_winner_rolling_second_has_no_default_location(club):
    modal = await (await club.alice.roll_survival(3, 4, opponent=club.bob)).press("Roll mine", by=club.bob)

    assert modal.get_selected_labels("result") == []


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("sell", {"relics": 3}, "has 2 Relics to sell, not 3"),
        ("spend", {"note": "upkeep", "crowns": 11}, "has 10 Crowns, and this needs 11"),
        ("spend", {"note": "upkeep", "crowns": 1, "relics": 3}, "has 2 Relics, and this needs 3"),
        ("gain", {"note": "nothing"}, "give crowns, relics or both"),
        ("gain", {"note": "\u200b", "crowns": 1}, "cannot be blank"),
        ("buy", {"item": "Axe", "price": 6, "quantity": 2}, "this needs 12"),
        ("buy", {"item": "Axe", "price": 100_000, "quantity": 2}, "one entry can move 100,000"),
        ("survive", {"result": "moon", "scavengers": 0}, "“moon” is not a result"),
        ("survive", {"result": "Lost", "scavengers": 0, "retinue": "wardens"}, "Only a moderator can act for Wardens"),
        ("gain", {"note": "x", "crowns": 1, "retinue": "Nobody"}, "No retinue is called “Nobody”"),
        ("retinue setup", {"name": "WARDENS"}, "already called Wardens"),
        ("retinue setup", {"name": "Again", "crowns": 5}, "already has its opening balance"),
        ("retinue edit", {}, "Say what to change"),
        ("fighter add", {"names": " , "}, "at least one name"),
        ("fighter add", {"names": "x" * 61}, "60 characters at most"),
        ("fighter add", {"names": ",".join(map(str, range(26)))}, "25 fighters at most"),
        ("fighter recruit", {"name": "Pike", "cost": 11}, "this needs 11"),
        ("fighter remove", {"fighter": "Ghost"}, "“Ghost” is not on the roster"),
        ("experience", {}, "has fought none"),
        ("roll", {"what": "banana"}, "neither dice"),
        ("roll", {"what": "999d6"}, "from 1 to 20"),
        ("location", {"among": "Ruins"}, "reads as one location"),
        ("odds", {"table": "Doom"}, "No one table"),
        ("odds", {"table": "market", "scavengers": 1}, "only a Survival Roll"),
        ("history", {"entry": 99}, "no entry #99"),
        ("standings", {"season": "7"}, "no season 7"),
    ],
)
async def test_invalid_input_is_rejected_privately_without_changes(club, command, options, cause):
    await club.alice("retinue setup", name="Hunters", crowns=10, relics=2)
    await club.bob("retinue setup", name="Wardens")

    await club.assert_rejected(club.alice(command, **options), cause)


async def test_moderator_acting_for_player_is_named(club):
    await club.mod("retinue setup", name="Wardens", crowns=40, owner=club.bob)

    assert "By Mod" in await club.mod("spend", note="upkeep", crowns=5, retinue="WARDENS")
    assert await club.bob.get_treasury() == (35, 0)
    assert await club.mod.get_treasury() is None


async def test_opening_balance_adds_to_existing_balance(club):
    await club.alice.roll_survival(3, 4)

    prompt = await club.alice("retinue setup", name="Hunters", crowns=100, relics=1)
    await prompt.press("Rename Alice")

    assert await club.alice.get_treasury() == (115, 1)


async def test_retired_retinue_keeps_history_and_player_gets_new_retinue(club):
    await club.alice("retinue setup", name="Old Guard", crowns=9)
    await club.alice("retinue edit", retired=True)
    await club.assert_rejected(club.alice("gain", note="x", crowns=1, retinue="Old Guard"), "is retired")
    await club.alice("gain", note="fresh start", crowns=2)

    assert await club.alice.get_treasury() == (2, 0)
    assert "Old Guard (retired)\n9 Crowns" in await club.bob("treasury", retinue="old guard")
    assert "Back from retirement" in await club.alice("retinue edit", retinue="Old Guard", retired=False)
    assert await club.execute_sql("SELECT crowns FROM treasuries ORDER BY 1") == [(2,), (9,)]


async def test_retinue_of_departed_member_can_be_transferred(club):
    await club.alice("retinue setup", name="Hunters", crowns=9)
    club.guild.remove_member(club.alice.actor)

    assert "Hunters takes the field" in await club.bob("history")
    await club.mod("retinue edit", retinue="Hunters", owner=club.bob)
    assert await club.bob.get_treasury() == (9, 0)


async def test_guilds_are_isolated(club):
    other = Club(club.env, club.store, club.dice)
    other_guild_alice = type(club.alice)(other, other.guild.add_member(club.alice.actor.user))
    await club.alice("retinue setup", name="Hunters", crowns=50)

    await other.assert_rejected(other_guild_alice("spend", note="x", crowns=1), "has 0 Crowns")
    await other.assert_rejected(other_guild_alice("treasury", retinue="Hunters"), "No retinue is called")
    assert await other_guild_alice.get_suggestions("treasury", "retinue") == []
    assert (await other.bob("retinue setup", name="Hunters")).entry_number == 2
    assert "50 Crowns" not in await other_guild_alice("history")


async def test_commands_work_in_threads_and_forum_posts(club):
    forum = club.guild.create_forum_channel("battles")
    await club.env.settle()
    await club.env.bot.get_channel(forum.id).create_thread(name="Week 1", content="Report here")
    await (await club.env.bot.get_channel(club.channel.id).send("Tonight")).create_thread(name="Table 2")

    for member, channel in (club.alice, forum.threads[0]), (club.bob, club.channel.threads[0]):
        roll = await member("survive", result="Lost", scavengers=0, channel=channel)
        assert roll.is_public
        assert roll.messages[0].channel_id == channel.id


async def test_autocomplete_suggests_matching_values(club):
    await club.bob("retinue setup", name="Wardens")
    await club.bob("fighter add", names="Pike, Oss")
    await club.alice("fighter add", names="Captain")

    assert len(await club.alice.get_suggestions("survive", "result")) == 9
    assert await club.alice.get_suggestions("survive", "result", "VILL") == ["Won at Abandoned Village"]
    assert await club.alice.get_suggestions("survive", "result", "loss") == ["Lost"]
    assert await club.alice.get_suggestions("survive", "result", "moon") == []
    assert await club.alice.get_suggestions("sell", "retinue") == ["Alice", "Wardens"]
    assert await club.alice.get_suggestions("fighter edit", "fighter") == ["Captain"]
    assert await club.mod.get_suggestions("fighter edit", "fighter", "p", retinue="wardens") == ["Pike"]
    assert await club.alice.get_suggestions("odds", "table", "shad") == ["Shadow Market"]


async def test_location_and_generic_rolls_are_recorded(club):
    assert "Hidden Grove\n## 🎲 4\nBattlefield Location, d6: [4]" in await club.alice("location", rolling=[4])
    assert "Chapel\n## 🎲 2\nBattlefield Location, d3: [2]" in await club.alice(
        "location", among="Mill, chapel, Ford", rolling=[2]
    )
    assert "Mishap: 2" in await club.alice("roll", modifier=3, rolling=(1, 1))
    assert "[6] [5] +2 = 13, read as 11" in await club.alice("roll", modifier=2, rolling=(6, 5))
    plain = await club.alice("roll", what="2D6", modifier=2, note="Casualty", rolling=(6, 6))

    assert "Rolled 14\n## 🎲 14\nCasualty\n2d6: [6] [6] +2 = 14\nBy Alice" in plain
    assert plain.entry_number == 6
    assert await club.alice.get_treasury() is None


async def test_retire_and_transfer_create_no_retinue(club):
    await club.assert_rejected(club.alice("retinue edit", retired=True), "You have no retinue")
    await club.assert_rejected(club.mod("retinue edit", owner=club.bob), "which retinue")
    roll = await club.alice.roll_survival(5, 5)
    await club.alice("retinue edit", retired=True)
    await club.assert_rejected(roll.press("Sell Relics"), "is retired")
    assert "Alice (retired)" in await club.alice("treasury")

    assert "Back from retirement" in await club.alice("retinue edit", retired=False)

    assert await club.execute_sql("SELECT retinue, relics FROM treasuries") == [("Alice", 1)]
    await club.assert_rejected(club.alice("retinue edit", retired=False), "not retired")


async def test_roll_mine_mirrors_fixed_result(club):
    roll = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob)

    fix = await club.mod("ledger fix", entry=roll.entry_number, reason="A draw", result="Drew")

    for card in roll, fix:
        assert (await card.press("Roll mine", by=club.bob)).get_selected_labels("result") == ["Drew"]


async def test_sale_at_balance_limit_is_rejected_and_keeps_relic(club, monkeypatch):
    monkeypatch.setattr("rules.limits.MAX_BALANCE", 100_000)  # the real limit is 10,000 commands away
    await club.alice("gain", note="hoard", crowns=100_000, relics=1)

    await club.assert_rejected(club.alice("sell", relics=1), "100,000 Crowns at most")

    assert await club.alice.get_treasury() == (100_000, 1)
