"""The post-game card: in-place updates, and pending steps of an unfinished post-game."""

import discord
import pytest

from tests.support.club import HOUR, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)

CASUALTY_TABLE = b"""
[table."Casualty Table"]
dice = "d6"
1 = { name = "Laid Up", condition = "misses battle" }
2-6 = "Bruised"
"""


async def submit_button_modal(card, label, **answers):
    return await (await card.press(label)).submit(**answers)


async def set_up_retinue(member, name="Ash Hunters"):
    await member("retinue setup", name=name)
    await member("fighter add", names="Captain, Hand, Scout, Hound")


async def play_post_game(member):
    """Play the rulebook's example as `member`, with a market roll, two purchases, upkeep and Roster Cost."""
    card = await member("survive", result="village", scavengers=1, scenario_relics=2, rolling=(5, 2, 4))
    steps = [await submit_button_modal(card, "Experience", down=["Hand"], felled=["Captain"])]
    modal = await card.press("Casualties")
    steps.append(await modal.submit(**{next(iter(modal.fields)): "Scarred, Ranged Combat −1"}))
    modal = await card.press("Sell Relics")
    steps.append(await modal.submit(relics=modal.get_selected_labels("relics")))
    member.club.dice.queue_faces(5, 5)
    steps.append(await card.press("Shadow Market"))
    steps.append(await submit_button_modal(card, "Buy", item="Sword", price="10", source="Ordinary gear"))
    steps.append(await submit_button_modal(card, "Buy", item="Charm", price="20", source="Shadow Market"))
    steps.append(await submit_button_modal(card, "Upkeep", crowns="5", note="Wages", roster_cost="315"))
    return card, steps


async def test_worked_example_takes_one_command_and_two_messages(club):
    await set_up_retinue(club.alice)
    initial_message_count = len(club.channel.history())

    card, steps = await play_post_game(club.alice)

    assert len(club.channel.history()) - initial_message_count == 2
    assert [len(step.requests) for step in steps] == [1, 1, 1, 2, 1, 1, 1]
    assert card.text.splitlines()[-11:-1] == [
        "✅ Post-game of Ash Hunters",
        "#5 Experience: Captain +3, Scout +1, Hound +1; Out of Action: Hand",
        "#6 Hand: Scarred, Ranged Combat −1",
        "#7 Sold 3 Relics for 40 Crowns",
        "#8 Shadow Market: May buy up to 3 items at listed price",
        "#9 Bought Sword for 10 Crowns as ordinary gear",
        "#10 Bought Charm for 20 Crowns at the Shadow Market",
        "#11 Paid 5 Crowns of upkeep; Wages; Roster Cost: 315",
        "Now 20 Crowns, 0 Relics",
        "Nothing more is due, and you can still buy",
    ]
    [(entry_hash,)] = await club.execute_sql("SELECT hash FROM entries WHERE number = 11")
    assert card.text.endswith(f"#11 · {entry_hash[:12]}")
    assert card.buttons == ["Buy"]
    assert await club.alice.get_treasury() == (20, 0)


@pytest.mark.parametrize(
    ("button", "answers"),
    [("Sell Relics", {"relics": "1 Relic for 15 Crowns"}), ("Upkeep", {"roster_cost": "300"})],
)
async def test_relics_are_pending_until_sold_or_kept(club, button, answers):
    await set_up_retinue(club.alice)
    card = await club.alice.roll_survival(5, 4, result="village", scenario_relics=2)

    await submit_button_modal(card, "Experience")
    assert "Still to do: 3 Relics to sell or keep" in card
    assert "✅" not in card

    await submit_button_modal(card, button, **answers)
    assert "Still open: " in card
    assert "Still to do" not in card


async def test_roster_above_ten_uses_selects_instead_of_checkboxes(club):
    await club.alice("fighter add", names=", ".join(["Warrior"] * 10))
    card = await club.alice.roll_survival(3, 4)
    assert (await card.press("Experience")).fields["down"]["type"] == discord.ComponentType.checkbox_group.value

    await club.alice("fighter add", names="Hound")
    card = await club.alice.roll_survival(3, 4)
    assert (await card.press("Experience")).fields["down"]["type"] == discord.ComponentType.select.value


async def test_ten_post_games_post_twenty_messages(club):
    players = [club.add_member(f"Player {number}") for number in range(10)]
    for player in players:
        await set_up_retinue(player, f"Band of {player.actor.name}")
    initial_message_count = len(club.channel.history())

    for player in players:
        await play_post_game(player)

    assert len(club.channel.history()) - initial_message_count == 20


async def test_card_update_after_restart_preserves_roll_and_mention(club):
    card = await club.alice.roll_survival(6, 6, result="chapel", opponent=club.bob)
    roll, content = card.embeds[0].to_dict(), card.messages[0].content
    await club.restart_bot()

    await submit_button_modal(card, "Choose fighter", name="Pike")
    await submit_button_modal(card, "Sell Relics", relics="1 Relic for 15 Crowns")

    assert card.embeds[0].to_dict() == roll
    summary, mention = content.rsplit("\n", 1)
    assert mention == f"<@{club.bob.id}>, press Roll mine for your Survival Roll"
    assert card.messages[0].content == f"{summary}\n-# After #4: 15 Crowns, 1 Relic\n{mention}"
    assert "Saint's Reliquary: Pike gains +1 Experience; New on the roster: Pike" in card
    assert card.buttons == ["Experience", "Sell Relics", "Shadow Market", "Buy", "Upkeep", "Roll mine"]


async def test_steps_outside_card_post_own_cards_and_appear_in_summary(club):
    card = await club.alice.roll_survival(6, 6)
    typed = await club.alice("sell", relics=1)
    private = await submit_button_modal(await club.alice("treasury"), "Buy", item="Axe", price="5")
    public_treasury_purchase = await submit_button_modal(
        await club.alice("treasury", public=True), "Buy", item="Rope", price="1"
    )
    await club.alice("undo")
    assert [reply.is_public and not reply.updated_message for reply in (typed, private, public_treasury_purchase)] == [
        True
    ] * 3

    await submit_button_modal(card, "Upkeep", roster_cost="200")

    assert (
        "#3 Sold 1 Relic for 15 Crowns\n#4 Bought Axe for 5 Crowns\n#5 ~~Bought Rope for 1 Crown~~\n#7 Upkeep" in card
    )


async def test_step_on_deleted_card_posts_new_card(club):
    card = await club.alice.roll_survival(6, 6)
    modal = await card.press("Sell Relics")
    club.env.inject_error("POST", "/interactions/*/callback", status=404, code=10008)

    await modal.submit(relics="2 Relics for 30 Crowns")

    assert club.channel.history()[-1].embeds[0].title == "Sold 2 Relics for 30 Crowns"


@pytest.mark.parametrize("character", ["*", "😀"])
@pytest.mark.slow
async def test_two_hundred_steps_with_maximum_length_names_fit_card(club, character):
    await club.alice("retinue setup", name=character * 60, crowns=1000)
    await club.alice("fighter add", names=",".join(f"{number:02}".rjust(60, character) for number in range(25)))
    card = await club.alice.roll_survival(3, 4)
    for _ in range(198):
        await club.mod("gain", note=character * 200, crowns=1, retinue=character * 60)

    await submit_button_modal(card, "Buy", item=character * 60, price="1")
    last = await submit_button_modal(card, "Experience")

    assert last.updated_message
    assert f"#{last.entry_number} Experience" in card
    visible_step_count = (
        sum(line.startswith("#") and " · " not in line for line in card.text.splitlines()) - 1
    )  # excludes dice
    assert f"… {200 - visible_step_count} earlier steps, in /history" in card


async def test_experience_and_casualties_stay_open_after_next_roll(club):
    await set_up_retinue(club.alice)
    first = await club.alice.roll_survival(3, 4)
    await club.alice.roll_survival(3, 4)
    await club.alice("fighter recruit", name="Tallow", cost=5)
    assert "Ash Hunters: Experience" in await club.bob("standings")

    awarded = await submit_button_modal(first, "Experience", down=["Hand"])

    assert awarded.updated_message
    assert "Experience: Captain +1, Scout +1, Hound +1; Out of Action: Hand" in first
    assert first.buttons == ["Casualties"]
    await submit_button_modal(first, "Casualties", died=["Hand"])
    assert "Hand: died" in first
    assert (await club.alice("treasury")).buttons[:2] == ["Experience", "Skip Experience"]


async def test_pending_steps_carry_across_seasons_for_original_fighters(club):
    await set_up_retinue(club.alice)
    scarred = await club.alice.roll_survival(3, 4)
    await submit_button_modal(scarred, "Experience", down=["Scout"])
    unawarded = await club.alice.roll_survival(3, 4)
    for name in "Winter", "Spring":
        await (await club.mod("campaign season", name=name, carry=True)).press("Start season")
    await club.restart_bot()
    await club.alice("fighter recruit", name="Tallow", cost=5)

    assert "+1: Captain, Hand, Scout, Hound\nDid not fight: Tallow" in await submit_button_modal(
        unawarded, "Experience"
    )
    treasury = await club.alice("treasury")
    assert f"Casualties for #{scarred.embeds[0].footer.text[1]} of season 1 still to do" in treasury
    await submit_button_modal(treasury, "Casualties: #4 of season 1", died=["Scout"])

    assert "Scout" not in await club.alice("treasury")
    assert "Still to do" not in await club.bob("standings")


async def test_step_is_skippable_from_old_card_or_treasury(club):
    await set_up_retinue(club.alice)
    first = await club.alice.roll_survival(3, 4)
    await club.alice.roll_survival(3, 4)

    assert "Experience skipped" in await submit_button_modal(first, "Experience", skip=True)
    assert (await (await club.alice("treasury")).press("Skip Experience")).is_public

    assert "Still to do" not in await club.bob("standings")
    await club.assert_rejected(club.alice("experience"), "already awarded or skipped")
    assert "Captain · 0 Experience" in await club.alice("treasury")


async def test_oldest_pending_step_expires_with_notice(club):
    await set_up_retinue(club.alice)
    cards = [await club.alice.roll_survival(3, 4) for _ in range(6)]

    assert ["Lapsed: Experience for #4" in card for card in cards] == [False] * 5 + [True]
    await club.assert_rejected(cards[0].press("Experience"), "has passed")
    assert (await cards[1].press("Experience")).modal


async def test_oldest_open_item_expires_with_notice(club, monkeypatch):
    monkeypatch.setattr("rules.limits.MAX_OPEN_ITEMS", 2)
    await club.alice.roll_survival(1, 1, result="ruins")
    await club.alice.roll_survival(2, 3, result="ruins")

    assert "Lapsed: Collapse" in await club.alice.roll_survival(2, 3, result="ruins")
    assert "Collapse" not in await club.alice("treasury")


async def test_retinue_without_roster_gets_no_reminders_and_keeps_steps(club):
    cards = [await club.alice.roll_survival(3, 4) for _ in range(6)]

    assert not any("Lapsed" in card or "Still to do" in card for card in cards)
    assert "Still to do" not in await club.bob("standings")
    assert "Experience: Pike +1" in await submit_button_modal(cards[-2], "Experience", unlisted="Pike")


async def test_casualties_modal_lists_three_fighters_at_a_time(club):
    await set_up_retinue(club.alice)
    card = await club.alice.roll_survival(3, 4)
    await submit_button_modal(card, "Experience", down=["Captain", "Hand", "Scout", "Hound"])

    modal = await card.press("Casualties")
    assert [label["label"] for label in modal.modal["components"]][:3] == ["Captain", "Hand", "Scout"]
    await club.assert_rejected(modal.submit(died=["Hand"], misses=["Hand"]), "cannot both")
    await submit_button_modal(card, "Casualties")
    await submit_button_modal(card, "Casualties", misses=["Hound"])

    assert "Captain: nothing lasting; Hand: nothing lasting; Scout: nothing lasting" in card
    assert "Hound: misses the next battle" in card
    assert "Casualties" not in card.buttons


async def test_loaded_casualty_table_rolls_all_fighters_on_one_card(club):
    await club.mod("campaign tables", file=("t.toml", CASUALTY_TABLE))
    await set_up_retinue(club.alice)
    card = await club.alice.roll_survival(3, 4)
    await submit_button_modal(card, "Experience", down=["Hand", "Scout"])
    club.dice.queue_faces(1, 4)

    rolled = await card.press("Roll Casualties")

    assert len(rolled.messages) == 2
    assert "Hand: Laid Up, misses the next battle\nCasualty Table: [1]\nScout: Bruised\nCasualty Table: [4]" in rolled
    assert "Hand · 0 Experience\n↳ misses the next battle\n↳ Laid Up" in await club.alice("treasury")
    await club.assert_rejected(club.alice("undo"), "a roll is never undone")


async def test_fighter_notes_accumulate_and_are_removable(club):
    await set_up_retinue(club.alice)
    for note in "Limps", "One eye", "Lost a " + "very " * 30 + "fine hat":
        await club.alice("fighter edit", fighter="Hand", note=note)
    suggestions = await club.alice.get_suggestions("fighter edit", "remove_note", fighter="hand")
    await club.assert_rejected(club.alice("fighter edit", fighter="Hand", remove_note="L"), "no one note like")

    await club.alice("fighter edit", fighter="Hand", remove_note=suggestions[2])

    assert "Hand · 0 Experience\n↳ Limps\n↳ One eye\nScout" in await club.alice("treasury")


async def test_undo_reverts_roster_cost_opening_balance_and_rename(club):
    await club.alice("retinue setup", name="Hunters", crowns=1200)
    await club.alice("undo")
    await club.alice("retinue setup", name="Hunters", crowns=120)
    await submit_button_modal(await club.alice.roll_survival(3, 4), "Experience", unlisted="Pike")
    await club.alice("retinue edit", roster_cost=3150)
    prompt = await club.alice("retinue setup", name="Second Sons")
    assert "Renamed from Hunters" in await prompt.press("Rename Hunters")
    await club.alice("retinue edit", retired=True)

    for _ in range(3):
        assert (await club.alice("undo")).is_public

    treasury = await club.alice("treasury")
    assert "Hunters\n135 Crowns" in treasury
    assert "Pike · 1 Experience" in treasury
    assert "Roster Cost" not in treasury


@pytest.mark.parametrize(
    ("apply_interruption", "expected_reason"),
    [
        (lambda club: club.advance_time(HOUR + 60), "nothing in the last hour"),
        (lambda club: club.alice("market", rolling=(4, 4)), "#4 is a roll"),
        (lambda club: club.mod("spend", note="Fine", crowns=1, retinue="Alice"), "Mod has changed Alice since"),
    ],
)
async def test_undo_requires_confirmation_after_delay_roll_or_moderator_entry(
    club, apply_interruption, expected_reason
):
    await club.alice("gain", note="Purse", crowns=20)
    purchase = await club.alice("buy", item="Axe", price=5)
    await apply_interruption(club)

    prompt = await club.assert_rejected(
        club.alice("undo"), expected_reason, f"take back #{purchase.entry_number}", "Bought Axe"
    )

    assert f"Undid #{purchase.entry_number}" in await prompt.press("Undo it")
    await club.assert_rejected(prompt.press("Undo it"), "already undone")


async def test_buying_market_item_without_source_requires_confirmation(club):
    await club.alice("gain", note="Purse", crowns=100)
    market = await club.alice("buy", item="Charm", price=10, shadow_market=True, rolling=(2, 3, 4))
    assert "Buy Charm for 30 Crowns" in market.buttons
    assert (await (await market.press("Next steps")).press("Buy")).get_selected_labels("source") == []
    assert "Ordinary gear" in await club.alice("buy", item="Axe", price=5, shadow_market=False)

    prompt = await club.assert_rejected(club.alice("buy", item="charm", price=10), "20 Crowns more")
    await prompt.press("Shadow Market")
    await club.assert_rejected(prompt.press("Ordinary gear"), "not recorded again")

    assert await club.alice.get_treasury() == (65, 0)
    assert (await club.assert_rejected(club.alice("buy", item="Charm", price=10), "no more")).buttons == [
        "Ordinary gear"
    ]


async def test_buy_modal_rejects_duplicate_submission_and_unseen_terms(club):
    await club.alice("gain", note="Purse", crowns=100)
    card = await club.alice.roll_survival(1, 2)
    modals = [await card.press("Buy") for _ in range(4)]
    club.dice.queue_faces(2, 3, 6)

    assert "Supply and Demand" in await modals[0].submit(item="Charm", price="10", shadow_market=True)
    await club.assert_rejected(modals[1].submit(item="Charm", price="10", shadow_market=True))
    await modals[2].submit(item="Axe", price="5")
    await club.assert_rejected(modals[3].submit(item="Axe", price="5"), "Bought Axe")

    assert await club.alice.get_treasury() == (95, 0)


@pytest.mark.parametrize(
    ("answer", "expected_text"), [("I meant Captain", "+3: Captain"), ("A new fighter", "roster: Captian")]
)
async def test_misspelled_roster_name_requires_confirmation(club, answer, expected_text):
    await set_up_retinue(club.alice)
    card = await club.alice.roll_survival(3, 4)

    prompt = await club.assert_rejected(
        submit_button_modal(card, "Experience", unlisted_felled="Captian"), "“Captian” is not on the roster"
    )

    assert expected_text in await prompt.press(answer)


async def test_no_survivors_option_is_absent_when_fighters_scavenged(club):
    card = await club.alice.roll_survival(1, 1, 1, 1, result="ruins")
    await club.alice.roll_survival(3, 4)

    assert "nobody" not in (await card.press("Choose fighter")).fields


async def test_fighter_modal_marks_absent_fighter(club):
    await set_up_retinue(club.alice)
    await submit_button_modal(await club.alice.roll_survival(1, 1), "Choose fighter", fighter="Scout")

    modal = await (await club.alice.roll_survival(6, 6, result="chapel")).press("Choose fighter")

    assert [option["label"] for option in modal.fields["fighter"]["options"]][2] == "Scout (absent from that battle)"


async def test_scavenger_count_above_roster_size_requires_confirmation(club):
    await set_up_retinue(club.alice)

    prompt = await club.assert_rejected(club.alice("survive", result="Lost", scavengers=14), "lists 4 fighters. Did 14")
    modal = await prompt.press("Change the count")

    assert "1 scavenger" in await modal.submit(result="Lost", scavengers="1")


async def test_roll_with_unassigned_mishap_requires_confirmation(club):
    await club.alice.roll_survival(1, 1)
    await club.advance_time(WEEK)

    modal = await club.alice("survive")
    prompt = await club.assert_rejected(
        modal.submit(result="Lost", scavengers="0"), "Hounded Retreat still needs a fighter"
    )
    await submit_button_modal(prompt, "Choose fighter", name="Pike")

    roll = await prompt.press("Roll anyway")
    assert "Pike sat this battle out" in roll
    assert await club.get_review_queue() == []


async def test_moderator_on_player_card_confirms_roll_and_sees_retinue_in_modal_titles(club):
    await set_up_retinue(club.alice)
    card = await club.alice.roll_survival(6, 6, result="chapel")
    for label in "Choose fighter", "Experience", "Sell Relics", "Buy", "Upkeep":
        assert (await card.press(label, by=club.mod)).modal["title"].endswith(": Ash Hunters")

    prompt = await club.assert_rejected(card.press("Shadow Market", by=club.mod), "roll for Ash Hunters")

    assert "By Mod" in await prompt.press("Roll for Ash Hunters")


async def test_rejected_modal_reopens_prefilled(club):
    modal = await club.alice("survive")
    answers = {"result": "Won at Ruins", "scavengers": "two", "scenario_crowns": "5", "opponent": club.bob}
    rejection = await club.assert_rejected(modal.submit(**answers), "not “two”")
    await club.restart_bot()

    reopened_modal = await rejection.press("Try again")

    assert reopened_modal.get_selected_labels("result") == ["Won at Ruins"]
    assert reopened_modal.fields["scavengers"]["value"] == "two"
    assert reopened_modal.fields["scenario_crowns"]["value"] == "5"
    assert [int(member["id"]) for member in reopened_modal.fields["opponent"]["default_values"]] == [club.bob.id]
    assert (await reopened_modal.submit(**answers | {"scavengers": "2"})).is_public


async def test_stale_sell_button_rejects_zero_relics(club):
    card = await club.alice.roll_survival(5, 5)
    await club.alice("sell", relics=1)

    await club.assert_rejected(card.press("Sell Relics"), "Alice has no Relics to sell")


async def test_misspelled_name_within_modal_requires_confirmation(club):
    card = await club.alice.roll_survival(3, 4)

    prompt = await club.assert_rejected(
        submit_button_modal(card, "Experience", unlisted="Captain, Scout", unlisted_felled="Captian")
    )

    assert "Experience: Captain +3, Scout +1" not in card
    assert "+3: Captain\n+1: Scout" in await prompt.press("I meant Captain")


async def test_late_casualties_modal_names_missed_battle(club):
    await set_up_retinue(club.alice)
    first = await club.alice.roll_survival(3, 4)
    await submit_button_modal(first, "Experience", down=["Hand"])
    await club.alice.roll_survival(3, 4)

    modal = await first.press("Casualties")
    assert all(text in str(modal.modal) for text in ("Misses the coming battle", "already sat a battle out"))
    await modal.submit(misses=["Hand"])

    assert "Hand sat this battle out" in await club.alice.roll_survival(3, 4)


async def test_fighter_added_by_bonus_does_not_complete_roster(club):
    await submit_button_modal(await club.alice.roll_survival(6, 6, result="chapel"), "Choose fighter", name="Pike")
    await (await club.mod("campaign season", name="Winter", carry=True)).press("Start season")
    await club.advance_time(WEEK)

    assert (await club.alice("survive", result="Lost", scavengers=2, rolling=(3, 4, 1, 1))).is_public
    assert "Still to do" not in await club.bob("standings")
    assert await club.get_review_queue() == []

    await club.alice("fighter add", names="Captain")
    await club.advance_time(WEEK)
    await club.assert_rejected(club.alice("survive", result="Lost", scavengers=3), "lists 2 fighters")


async def test_undo_past_own_moderator_adjustment_requires_confirmation(club):
    await club.mod("gain", note="Loot", crowns=50)
    adjustment = await club.mod("ledger adjust", retinue="Mod", reason="Miscounted", crowns=5)

    await club.assert_rejected(club.mod("undo"), f"#{adjustment.entry_number} is a moderator's entry")


async def test_undo_card_has_button_to_repeat_step(club):
    await submit_button_modal(await club.alice.roll_survival(3, 4), "Upkeep", crowns="10")

    await submit_button_modal(await (await club.alice("undo")).press("Next steps"), "Upkeep", crowns="1 Crown")

    assert await club.alice.get_treasury() == (14, 0)


async def test_names_without_commas_get_hint(club):
    assert "put commas between" in await club.alice("fighter add", names="Rolf Greta Hans")
    assert "commas" not in await club.alice("fighter add", names="Old Tom")


async def test_misspelled_fighter_option_suggests_closest_name(club):
    await set_up_retinue(club.alice)

    await club.assert_rejected(club.alice("fighter edit", fighter="Scuot", note="Limps"), "Did you mean Scout?")


@pytest.mark.parametrize(
    ("checkboxes", "line", "expected_roster_text"),
    [
        ({}, "Crushed", "Cid · 0 Experience\n↳ Crushed"),
        ({"misses": True}, "Crushed; Cid misses the next battle", "↳ misses the next battle\n↳ Crushed"),
        ({"died": True}, "Crushed; Cid died", None),
    ],
)
async def test_resolved_doom_outcome_is_applied_to_fighter(club, checkboxes, line, expected_roster_text):
    roll = await club.alice.roll_survival(1, 1, result="ruins")
    await (await roll.press("Choose fighter")).submit(name="Cid")

    resolved = await (await roll.press("Resolve")).submit(note="Crushed", **checkboxes)

    assert f"Collapse resolved: {line}\n" in resolved
    treasury = await club.alice("treasury")
    assert (expected_roster_text in treasury) if expected_roster_text else ("Cid" not in treasury)


async def test_late_mishap_resolution_warns_of_second_absence(club):
    roll = await club.alice.roll_survival(1, 1, result="ruins")
    await (await roll.press("Choose fighter")).submit(name="Tom")
    assert "already sat a battle out" not in str((await roll.press("Resolve")).modal)
    await club.alice.roll_survival(3, 4)
    assert "already sat a battle out" in str((await roll.press("Resolve")).modal)


async def test_experience_modal_rejects_typed_absent_fighter(club):
    await club.alice("fighter add", names="Tib, Tom")
    await club.alice("fighter edit", fighter="Tom", misses_battle=True)
    modal = await (await club.alice.roll_survival(3, 4)).press("Experience")
    await club.assert_rejected(modal.submit(unlisted="tom"), "Tom is down as missing that battle", "/fighter edit")
