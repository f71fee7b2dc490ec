"""History, repairs, the audit and the log channel."""

import discord
import pytest

from bot.storage.errors import DatabaseUnavailableError
from bot.storage.transaction import Transaction
from tests.support import discord_limits
from tests.support.club import get_embed_text


async def test_fix_keeps_dice_replaces_reward_and_preserves_later_sale(club):
    roll = await club.alice.roll_survival(6, 6, result="chapel")
    await club.alice("sell", relics=2)

    fix = await club.mod("ledger fix", entry=roll.entry_number, reason="Wrong place", result="Abandoned Village")

    assert fix.is_public
    assert "Before: ✨ Bonus: Saint's Reliquary" in fix
    assert "After: ✨ Bonus: Forgotten Strongbox" in fix
    assert "Unchanged\nNo scavengers: [6] [6] = 12" in fix
    assert "Reason: Wrong place\nChange: +30 Crowns" in fix
    assert "By Mod\nNow 60 Crowns, 0 Relics" in fix
    assert club.dice.roll_count == 2
    await club.assert_rejected(roll.press("Choose fighter"), "no longer open")
    await club.restart_bot()
    assert "60 Crowns, 0 Relics" in await club.alice("treasury")
    assert await club.alice.get_treasury() == (60, 0)


async def test_dice_of_rejected_fix_persist_across_restart(club):
    roll = await club.alice.roll_survival(3, 4)
    spend = await club.alice("spend", note="all of it", crowns=15)
    fix = {"entry": roll.entry_number, "reason": "One scavenger", "scavengers": 1}
    rejection = await club.mod("ledger fix", **fix, rolling=[6])
    assert [message.ephemeral for message in rejection.messages] == [True, False]
    assert f"Dice rolled for #{roll.entry_number}" in rejection
    assert "3 4 6" in await club.bob("history", entry=spend.entry_number + 1)
    await club.restart_bot()
    assert f"Undid #{spend.entry_number}" in await club.alice("undo")

    assert "3 [4] [6] = 10" in await club.mod("ledger fix", **fix)
    assert club.dice.roll_count == 3


async def test_history_shows_author_time_dice_and_voided_entries(club):
    roll = await club.alice.roll_survival(2, 5, 3, scenario_crowns=5)
    await club.mod("ledger void", entry=roll.entry_number, reason="Never played")

    page = await club.bob("history")
    details = await club.bob("history", entry=roll.entry_number, public=True)

    assert page.is_private
    for reply in page, details:
        assert "~~1 scavenger: 2 [5] [3] = 8~~\n~~Survival: +15 Crowns~~\n~~Scenario: +5 Crowns~~" in reply
        assert f"By Alice, <t:{int(club.env.now().timestamp())}:f>\nMod voided this in #3: Never played" in reply
    assert details.embeds[0].footer.text == roll.embeds[0].footer.text

    await club.mod("ledger restore", entry=roll.entry_number, reason="It was")
    assert "~~" not in await club.bob("history", entry=roll.entry_number)
    assert await club.alice.get_treasury() == (20, 0)


def get_entry_numbers(page):
    return [int(line.split()[0][1:]) for line in page.text.splitlines() if line.startswith("#")]


async def test_history_filters_and_paginates(club):
    for _ in range(6):
        await club.alice("gain", note="loot", crowns=1)
        await club.bob("gain", note="loot", relics=1)
    await club.bob("sell", relics=1)  # 14
    await club.mod("ledger adjust", retinue="Alice", reason="Miscounted", crowns=-2)
    await club.bob("market", modifier=1, rolling=(4, 4))

    assert get_entry_numbers(await club.bob("history", kind="sale")) == [14]
    assert get_entry_numbers(await club.bob("history", flagged=True)) == [16]
    assert get_entry_numbers(await club.bob("history", retinue="bob", kind="gain")) == [13, 11, 9, 7, 5]
    assert "No entry" in await club.bob("history", kind="purchase")
    first = await club.bob("history", player=club.alice, public=True)
    assert get_entry_numbers(first) == [15, 12, 10, 8, 6]
    assert first.buttons == ["Older"]
    older = await first.press("Older", by=club.alice)
    assert older.is_private
    assert get_entry_numbers(older) == [4, 2, 1]
    assert older.buttons == ["Newer"]
    assert get_entry_numbers(await older.press("Newer")) == [15, 12, 10, 8, 6]


async def test_conflicting_wins_are_recorded_and_flagged(club):
    first = await club.alice.roll_survival(3, 4, result="ruins", opponent=club.bob)

    prompt = await club.bob("survive", result="ruins", scavengers=0, opponent=club.alice)
    second = await (await prompt.choose_battle(first.entry_number)).press("Same battle")

    assert f"⚑ Needs a look: disputed with #{first.entry_number}" in second
    assert get_entry_numbers(await club.mod("history", flagged=True)) == [second.entry_number, first.entry_number]


async def test_audit_shows_head_hash_findings_and_luck(club):
    for dice in (1, 1), (1, 1), (1, 1), (1, 1, 1), (1, 1, 1):
        await club.alice.roll_survival(*dice)
    last = await club.bob.roll_survival(4, 3, modifier=1)

    audit = await club.bob("audit")

    assert "The ledger is intact\nChecked 7 entries" in audit
    assert last.embeds[0].footer.text.split()[-1] in audit
    assert f"#{last.entry_number} Bob rolled with a modifier of +1" in audit
    luck = await audit.press("Luck")
    assert "Alice\n5 rolls: very unlucky" in luck
    assert "Mishaps 5, expected 0.09" in luck  # 3/36 + 2/216
    assert "Bob\n1 roll: too few to judge" in luck


@pytest.mark.logs_errors
async def test_corrupted_ledger_suspends_only_its_guild_until_repaired(club):
    other_club = type(club)(club.env, club.store, club.dice)
    for _ in range(3):
        await club.alice("gain", note="loot", crowns=10)
    await club.execute_sql("UPDATE entries SET body = replace(body, 'loot', 'lute') WHERE number = 3")
    await club.restart_bot()

    assert "Season 1, #3 was edited" in await club.alice("audit")
    await club.assert_rejected(club.alice("gain", note="more", crowns=1), "ledger is damaged", "nothing was recorded")
    assert await club.alice.get_suggestions("sell", "retinue") == []
    assert await (await club.alice("export", format="Ledger")).read_files()
    assert (await other_club.alice("gain", note="fine", crowns=1)).is_public

    await club.execute_sql("UPDATE entries SET body = replace(body, 'lute', 'loot') WHERE number = 3")
    assert "The ledger is intact" in await club.alice("audit")
    assert "Now 31 Crowns" in await club.alice("gain", note="more", crowns=1)


async def test_audit_detects_truncated_ledger(club):
    await club.alice("roll")
    await club.alice("roll")

    await club.execute_sql("DELETE FROM entries WHERE number = 3")

    assert "#3 is missing from the end" in await club.alice("audit")


def get_logged_entries(channel):
    messages = channel.history()
    for message in messages:
        discord_limits.check_embeds(message.embeds)
        assert not message.components
    return [[int(embed.footer.text.split()[0][1:]) for embed in message.embeds] for message in messages]


async def test_log_receives_entries_in_order_from_enabling_entry(club):
    log_channel = club.guild.create_text_channel("log")
    await club.alice("gain", note="before", crowns=1)
    await club.mod("campaign settings", log_channel=log_channel)
    await club.alice.roll_survival(5, 2, 4)
    await (await club.mod("campaign season", name="Winter", carry=True)).press("Start season")
    await club.mod("campaign settings", clear="log_channel")
    await club.alice("gain", note="after", crowns=1)

    assert get_logged_entries(log_channel) == [[3], [4], [1], [2]]
    assert "[5] 2 [4] = 9" in get_embed_text(log_channel.history()[1].embeds)


async def test_failing_log_backs_off_reports_error_and_sends_backlog_in_batches(club):
    log_channel = club.guild.create_text_channel("log")
    club.env.inject_error("POST", f"/channels/{log_channel.id}/messages", status=403, code=50013, times=None)
    await club.mod("campaign settings", log_channel=log_channel)
    for _ in range(12):
        assert len((await club.alice("gain", note="loot", crowns=1)).requests) == 1
    initial_request_count = len(club.env.http_requests)
    await club.advance_time(160)
    assert len(club.env.http_requests) - initial_request_count == 4  # after 10, 20, 40 and 80 seconds
    for command in "audit", "campaign settings":
        assert "log channel is not working: Warchest needs" in await club.mod(command)

    club.env.backend.faults.clear()
    await club.advance_time(160)

    assert get_logged_entries(log_channel) == [list(range(2, 12)), [12, 13, 14]]
    assert "not working" not in await club.mod("campaign settings")


async def test_log_sends_backlog_across_seasons_after_restart(club):
    log_channel = club.guild.create_text_channel("log")
    await club.mod("campaign settings", log_channel=log_channel)
    club.env.inject_error("POST", f"/channels/{log_channel.id}/messages", status=503)
    await club.alice("gain", note="loot", crowns=1)
    await (await club.mod("campaign season", name="Winter", carry=False)).press("Start season")

    await club.restart_bot()

    assert get_logged_entries(log_channel) == [[2], [3, 1]]


async def test_log_sends_no_duplicates_while_cursor_write_fails(club, monkeypatch):
    async def raise_disk_full(*_):
        raise DatabaseUnavailableError("database or disk is full")

    log_channel = club.guild.create_text_channel("log")
    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "advance_log_cursor", raise_disk_full)
        await club.mod("campaign settings", log_channel=log_channel)
        await club.alice("gain", note="loot", crowns=1)
        await club.advance_time(1000)
        sends = [request for request in club.env.http_requests if str(log_channel.id) in request.path]
    await club.advance_time(1000)

    assert len(sends) == 1
    assert get_logged_entries(log_channel) == [[2], [3]]


async def test_log_channel_without_bot_permissions_is_rejected(club):
    overwrites = {club.guild.default_role: discord.PermissionOverwrite(send_messages=False, embed_links=False)}
    log_channel = club.guild.create_text_channel("log", overwrites=overwrites)
    club.env.backend.get_guild(club.guild.id).members[club.env.bot.user.id].role_ids.clear()
    await club.restart_bot()

    await club.assert_rejected(
        club.mod("campaign settings", log_channel=log_channel), "needs Send Messages and Embed Links in #log"
    )


async def test_failed_reply_posts_card_to_channel(club):
    club.env.inject_error("POST", "/interactions/*/callback", status=404, code=10062)

    await club.alice.roll_survival(5, 2, 4)

    [message] = club.channel.history()
    assert "[5] 2 [4] = 9" in get_embed_text(message.embeds)
    assert message.components
    assert club.dice.roll_count == 3


@pytest.mark.logs_errors
async def test_unexpected_error_reply_has_logged_reference(club, monkeypatch, caplog):
    monkeypatch.setattr("bot.cogs.outbox.service.render_new_card", lambda *_: 1 / 0)

    reply = await club.alice("gain", note="loot", crowns=1)

    assert reply.is_private
    assert "Check /history" in reply
    assert "nothing was recorded" not in reply
    assert f"Reference {reply.text.split()[-1]}: gain failed" in caplog.text
    assert "ZeroDivisionError" in caplog.text
