"""Posted cards are redrawn to match the ledger after amendments, typed steps, other players' rolls and a new season."""

import pytest

from bot.ledger.forget import MemberTarget, forget_target
from bot.ledger.service import LedgerService
from tests.support.club import get_message_text


async def submit_button_modal(card, label, **answers):
    return await (await card.press(label)).submit(**answers)


async def roll_two_relics(member, **options):
    """Lose a battle for 15 Crowns (a 7 on the Generic table) and 2 scenario Relics."""
    return await member.roll_survival(3, 4, scenario_relics=2, **options)


def list_edits(club):
    return [request for request in club.env.http_requests if request.method == "PATCH" and "/channels/" in request.path]


def count_summaries(club):
    return sum("Post-game of Alice" in (embed.title or "") for card in club.channel.history() for embed in card.embeds)


async def test_two_undos_strike_steps_and_restore_balance_and_sell_button(club):
    card = await roll_two_relics(club.alice)
    await submit_button_modal(card, "Sell Relics", relics="2 Relics for 30 Crowns")
    await submit_button_modal(card, "Buy", item="Axe", price="5")

    await club.alice("undo")
    await club.alice("undo")

    assert "#3 ~~Sold 2 Relics for 30 Crowns~~\n#4 ~~Bought Axe for 5 Crowns~~\nNow 15 Crowns, 2 Relics" in card
    assert "Nothing more is due" not in card
    assert "Sell Relics" in card.buttons


async def test_tapped_and_typed_steps_update_roll_card_without_history(club, monkeypatch):
    card = await roll_two_relics(club.alice)
    monkeypatch.delattr(LedgerService, "get_history")

    await submit_button_modal(card, "Sell Relics", relics="2 Relics for 30 Crowns")
    assert "#3 Sold 2 Relics for 30 Crowns\nNow 45 Crowns, 0 Relics" in card

    await club.alice("buy", item="Axe", price=5)
    assert "#4 Bought Axe for 5 Crowns\nNow 40 Crowns, 0 Relics" in card


async def test_undone_step_card_names_amendment_and_keeps_hash(club):
    gain = await club.alice("gain", note="loot", crowns=5)
    footer = gain.embeds[0].footer.text

    await club.alice("undo")

    assert gain.messages[0].content.endswith("Undone by #3")
    assert "Undone by #3\n~~Alice: +5 Crowns~~" in gain
    assert "Now 5 Crowns" not in gain
    assert gain.embeds[0].footer.text == footer


async def test_fixed_roll_card_names_amendment_and_shows_standing_result(club):
    card = await club.alice.roll_survival(5, 4, result="village")
    assert "Survival: +1 Relic, +15 Crowns" in card

    await club.mod("ledger fix", entry=2, reason="It was a loss", result="Lost")
    await submit_button_modal(card, "Upkeep", roster_cost="200")

    assert "Fixed by #3" in card
    assert "Alice lost" in card
    assert "Survival: +1 Relic\n" in card
    assert "Now 0 Crowns, 1 Relic" in card


async def test_void_roll_card_keeps_dice_and_loses_buttons_until_restored(club):
    card = await roll_two_relics(club.alice)

    void = await club.mod("ledger void", entry=2, reason="Never played")

    assert "Voided by #3\n## 🎲 3 + 4 = 7" in card
    assert "Now 15 Crowns" not in card
    assert card.buttons == []

    await club.mod("ledger restore", entry=2, reason="It was played")

    assert "Restored by #4" in card
    assert "Sell Relics" in card.buttons
    assert "Superseded by #4" in void


async def test_void_first_roll_still_lists_its_tapped_steps(club):
    card = await roll_two_relics(club.alice)
    await submit_button_modal(card, "Upkeep", roster_cost="200")

    await club.mod("ledger void", entry=2, reason="Never played")

    assert "#3 Upkeep; Roster Cost: 200" in card


async def test_void_corrects_balance_on_later_cards(club):
    await club.alice("gain", note="loot", crowns=5)
    later = await club.alice("gain", note="more loot", crowns=1)

    await club.mod("ledger void", entry=2, reason="Mistake")

    assert "Now 1 Crown," in later


async def test_steps_from_undo_and_market_cards_update_single_summary(club):
    card = await roll_two_relics(club.alice)
    await club.alice("sell", relics=1)
    next_steps = await (await club.alice("undo")).press("Next steps")
    await submit_button_modal(next_steps, "Sell Relics", relics="2 Relics for 30 Crowns")
    market = await club.alice("buy", item="Charm", price=10, shadow_market=True, rolling=(5, 5))
    assert "Not bought yet" in market

    await market.press("Buy Charm for 10 Crowns")

    assert count_summaries(club) == 1
    assert "#5 Sold 2 Relics for 30 Crowns" in card
    assert "#7 Bought Charm for 10 Crowns at the Shadow Market\nNow 35 Crowns, 0 Relics" in card
    assert "Not bought yet" not in market
    assert market.buttons == ["Buy", "Next steps"]


async def test_opponent_roll_removes_roll_mine_and_mention_without_pinging(club):
    card = await club.alice.roll_survival(3, 4, opponent=club.bob)
    assert f"<@{club.bob.id}>" in card.messages[0].content

    await club.bob("survive", result="village", scavengers=0, opponent=club.alice, rolling=(3, 4))

    assert "Roll mine" not in card.buttons
    assert "Roll mine" not in card.messages[0].content
    assert "Same battle as #3 by Bob" in card
    assert [edit.json["allowed_mentions"] for edit in list_edits(club)] == [{"parse": []}]


async def test_fighter_chosen_from_prompt_closes_mishap_on_roll_card(club):
    card = await club.alice.roll_survival(1, 1)
    assert "Still to do: Hounded Retreat" in card

    await submit_button_modal(await club.alice("treasury"), "Choose fighter", name="Pike")

    assert "Still to do" not in card
    assert "Choose fighter" not in card.buttons


async def test_status_line_lists_open_buttons_until_only_buy_remains(club):
    card = await club.alice.roll_survival(3, 4)
    await submit_button_modal(card, "Experience", unlisted="Pike")
    await submit_button_modal(card, "Upkeep", roster_cost="200")
    assert "Still open: Shadow Market, Buy" in card
    assert "Nothing more is due" not in card

    await club.alice("market", rolling=(5, 5))

    assert "Nothing more is due, and you can still buy" in card
    assert card.buttons == ["Buy"]


async def test_next_roll_ends_summary_and_removes_economy_buttons(club):
    first = await roll_two_relics(club.alice)

    await roll_two_relics(club.alice)

    assert "It ended with 15 Crowns, 2 Relics" in first
    assert first.buttons == ["Experience"]


@pytest.mark.parametrize(("carry", "expected_buttons"), [(False, []), (True, ["Experience"])])
async def test_new_season_keeps_only_carried_buttons(club, carry, expected_buttons):
    await club.alice("fighter add", names="Pike")
    card = await roll_two_relics(club.alice)

    await (await club.mod("campaign season", name="Winter", carry=carry)).press("Start season")

    assert card.buttons == expected_buttons


async def test_tapped_steps_and_unrelated_entries_make_no_edits(club):
    card = await roll_two_relics(club.alice)

    await submit_button_modal(card, "Sell Relics", relics="2 Relics for 30 Crowns")
    await submit_button_modal(card, "Buy", item="Axe", price="5")
    await club.bob("gain", note="loot", crowns=5)

    assert list_edits(club) == []


async def test_twenty_typed_steps_within_delay_make_one_edit(club, monkeypatch):
    card = await roll_two_relics(club.alice)
    monkeypatch.setattr("bot.cogs.outbox.service.PASS_DELAY_SECONDS", 600)

    responses = [await club.alice("gain", note="loot", crowns=1) for _ in range(20)]
    await club.advance_time(600)

    assert {len(response.requests) for response in responses} == {1}
    assert len(list_edits(club)) == 1
    assert "Now 35 Crowns" in card


async def test_redraw_interrupted_by_crash_completes_after_restart(club, monkeypatch):
    card = await roll_two_relics(club.alice)
    with monkeypatch.context() as patch:
        patch.setattr("bot.cogs.outbox.service.PASS_DELAY_SECONDS", 600)
        await club.alice("sell", relics=2)
    assert "Sold" not in card

    await club.restart_bot()

    assert "Sold 2 Relics" in card
    assert len(club.channel.history()) == 2
    assert await club.execute_sql("SELECT number FROM cards WHERE is_pending") == []


@pytest.mark.parametrize(("status", "code"), [(503, 0), (400, 30046)])
async def test_edit_is_retried_after_temporary_failure(club, status, code):
    card = await roll_two_relics(club.alice)
    club.env.inject_error("PATCH", "/channels/*/messages/*", status=status, code=code)
    await club.alice("sell", relics=2)
    assert "Sold" not in card

    await club.advance_time(60)

    assert "Sold 2 Relics" in card


@pytest.mark.parametrize(("status", "code"), [(403, 50001), (400, 50083)], ids=["no access", "archived thread"])
async def test_rejected_edit_is_made_when_stale_button_is_pressed(club, status, code):
    card = await roll_two_relics(club.alice)
    club.env.inject_error("PATCH", "/channels/*/messages/*", status=status, code=code)
    await club.alice("sell", relics=2)
    await club.advance_time(600)
    assert len(list_edits(club)) == 1

    await club.assert_rejected(card.press("Sell Relics"), "no Relics")

    assert "Sold 2 Relics" in card


async def test_rejected_edit_is_listed_and_retried_by_audit(club):
    card = await roll_two_relics(club.alice)
    club.env.inject_error("PATCH", "/channels/*/messages/*", status=403, code=50001)
    await club.alice("sell", relics=2)
    await club.restart_bot()
    assert "Sold" not in card

    assert "Cards that are out of date: #2\n" in await club.mod("audit")

    assert "Sold 2 Relics" in card
    assert "out of date" not in await club.mod("audit")


@pytest.mark.parametrize("code", [10008, 10003], ids=["message", "channel"])
async def test_deleted_card_is_not_edited_again(club, code):
    await roll_two_relics(club.alice)
    club.env.inject_error("PATCH", "/channels/*/messages/*", status=404, code=code)

    await club.alice("sell", relics=1)
    await club.alice("sell", relics=1)

    assert len(list_edits(club)) == 1


async def test_card_without_stored_id_is_adopted_when_pressed(club):
    card = await roll_two_relics(club.alice)
    await club.execute_sql("DELETE FROM cards")
    await submit_button_modal(card, "Upkeep", roster_cost="200")

    await club.alice("sell", relics=2)

    assert "Sold 2 Relics" in card


async def test_forgotten_name_is_removed_from_posted_cards(club):
    await club.alice.roll_survival(3, 4, opponent=club.bob)
    await club.bob("gain", note="loot", crowns=5)

    await forget_target(club.store, MemberTarget(member_id=club.bob.id))
    await club.restart_bot()

    text = "\n".join(map(get_message_text, club.channel.history()))
    assert len(club.channel.history()) == 2
    assert "Against Forgotten 1" in text
    assert "Bob" not in text
    assert "<@" not in text


async def test_gift_and_its_undo_redraw_recipients_roll_card(club):
    card = await roll_two_relics(club.alice)
    await club.bob("gain", note="loot", crowns=5)

    await club.bob("give", to="Alice", crowns=5)
    assert "Now 20 Crowns" in card

    await club.bob("undo")
    assert "Now 15 Crowns" in card


async def test_loaded_casualty_table_adds_its_button_to_open_roll_card(club):
    await club.alice("fighter add", names="Pike")
    card = await club.alice.roll_survival(3, 4)
    await submit_button_modal(card, "Experience", down=["Pike"])

    await club.mod("campaign tables", file=("t.toml", b'[table."Casualty Table"]\ndice = "d6"\n1-6 = "Bruised"'))

    assert "Roll Casualties" in card.buttons


async def test_repeated_card_is_redrawn_when_its_stale_button_is_pressed(club):
    first_copy = await roll_two_relics(club.alice)
    await club.execute_sql("UPDATE cards SET message_id = NULL, is_shown = false, is_pending = true WHERE number = 2")
    await club.restart_bot()
    await club.alice("sell", relics=2)
    assert "Sold" not in first_copy

    await club.assert_rejected(first_copy.press("Sell Relics"), "no Relics")
    await club.alice("undo")

    assert "Sold 2 Relics" in first_copy
    assert "~~Sold 2 Relics" in club.channel.history()[1].embeds[1].description
