"""Message content, and payloads of any size."""

import pytest

from bot.client import WarchestBot
from bot.storage.errors import DatabaseUnavailableError
from bot.ui.replies import Reply, build_embed, build_notice
from tests.support import discord_limits, tally
from tests.support.club import get_embed_text

LONG_NOTE = "A note too long for any custom id, " + "é" * 60


@pytest.fixture
def simcord_bot(ledger, monkeypatch):
    monkeypatch.setattr("bot.client.COG_FACTORIES", tally.COG_FACTORIES)
    return WarchestBot(ledger, shard_count=1)


async def test_card_content_names_retinue_and_action_and_notice_has_no_embed(club):
    [card] = (await club.alice("gain", note="loot", crowns=1)).messages
    [market] = (await club.alice("market", rolling=(5, 5))).messages
    [rejection] = (await club.alice("sell", relics=1)).messages

    assert card.content == "Alice: Gained 1 Crown"
    assert market.content == "Alice: Available. May buy up to 3 items at listed price"
    assert "Relic" in rejection.content
    assert not rejection.embeds


def test_content_markdown_is_escaped():
    assert (
        Reply([build_embed("Title")], content="@everyone *now*").build_send_kwargs()["content"] == r"\@everyone \*now\*"
    )


@pytest.mark.parametrize("text", ["🐺" * 1500, "*" * 1500, "First\n" + "x" * 3000])
def test_notice_above_content_limit_is_complete_in_embed(text):
    message = build_notice(text).build_send_kwargs()

    discord_limits.check_content(message["content"])
    assert get_embed_text(message["embeds"]) == text
    assert message["content"].lstrip("\\")[0] == text[0]


async def test_short_payload_is_not_stored(club):
    await (await club.alice("tally")).press("Ask")

    assert await club.execute_sql("SELECT count(*) FROM held_buttons") == [(0,)]


async def test_long_payload_works_in_button_and_modal_after_restart(club):
    card = await club.alice("tally", note=LONG_NOTE)
    await club.restart_bot()

    assert LONG_NOTE in await card.press("Add")
    await (await card.press("Ask")).submit(crowns="7")
    assert LONG_NOTE in await club.alice("history", entry=3)
    assert await club.alice.get_treasury() == (8, 0)


@pytest.mark.parametrize("length", range(42, 56, 3))
async def test_modal_nonce_fits_near_custom_id_limit(club, length):
    modal = await (await club.alice("tally", note="n" * length)).press("Ask")

    assert "Gained 7 Crowns" in await modal.submit(crowns="7")


async def test_stored_payload_expires_after_one_week(club):
    card = await club.alice("tally", note=LONG_NOTE)
    await club.execute_sql("UPDATE held_buttons SET held_at = held_at - 7 * 86400 - 1")

    await club.assert_rejected(card.press("Add"), "expired", "nothing was recorded")


@pytest.mark.logs_errors
async def test_payload_storage_failure_rejects_prompt_but_not_card(club, ledger, monkeypatch):
    async def raise_disk_full(*_):
        raise DatabaseUnavailableError("database or disk is full")

    card = await club.alice("tally", note=LONG_NOTE)
    monkeypatch.setattr(ledger, "store_payloads", raise_disk_full)

    await club.assert_rejected(club.alice("tally", note=LONG_NOTE), "cannot use its database", "nothing was recorded")
    assert "Gained 1 Crown" in await card.press("Add")


async def test_each_opened_modal_has_unique_custom_id(club):
    card = await club.alice("tally")
    first, second = await card.press("Ask"), await card.press("Ask")

    assert first.modal["custom_id"] != second.modal["custom_id"]
    assert "Gained 1 Crown" in await first.submit(crowns="1")
