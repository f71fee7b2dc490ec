"""Delivered messages match the ledger under Discord faults. Runs a real bot process."""

import asyncio

import pytest

from tests.support.club import block_writes, execute_sql
from tests.support.loopback import GUILD_ID, build_thread, build_user_id, get_channel_id, get_message_text
from tests.support.processes import Host, wait_until

pytestmark = pytest.mark.slow

CHANNEL = get_channel_id(GUILD_ID)
HOURS_PER_MINUTE = 1 / 60  # `hours_ahead` is in hours


def list_card_footers(discord, channel=CHANNEL):
    """Return the footers of the cards visible in `channel`, in order."""
    embeds = [embed for message in discord.shown[channel] for embed in message["embeds"]]
    return [embed["footer"]["text"] for embed in embeds if "footer" in embed]


async def read_entry_footers(database):
    """Return the expected footer of every entry except #1, which opens the season and has no card."""
    rows = await execute_sql(database, "SELECT number, hash FROM entries WHERE number > 1 ORDER BY number")
    return [f"#{number} · {digest[:12]}" for number, digest in rows]


async def stop_and_assert_cards_match_ledger(bot, discord, database, *, count):
    """Stop `bot`, and assert that the channel has `count` cards, one per entry, in order."""
    code, output = await bot.stop()
    assert code == 0, output
    assert "Traceback" not in output, output
    assert list_card_footers(discord) == await read_entry_footers(database)
    assert len(list_card_footers(discord)) == count


def send_gain(discord, crowns=1):
    return discord.send_command("gain", note="loot", crowns=crowns)


def send_roll(discord):
    return discord.send_command("survive", result="Lost", scavengers=0)


async def wait_for_requests(*exchanges):
    await wait_until(lambda: all(exchange.requests for exchange in exchanges))


@pytest.mark.parametrize("hours_ahead", [0, 10 * HOURS_PER_MINUTE, -10 * HOURS_PER_MINUTE])
async def test_commands_expired_during_disconnect_are_not_recorded_on_resume(host, discord, database, hours_ahead):
    discord.hours_ahead = hours_ahead
    bot = await host.start_bot()
    await send_gain(discord, 100)

    async with discord.suspend_gateway():
        failed = [discord.send_command("buy", item="Sword", price=10) for _ in range(3)]
        for exchange in failed:
            exchange.sent -= discord.deadline
        unexpired = discord.send_command("buy", item="Shield", price=5)
        unexpired.sent += 60  # however long the bot takes to resume

    assert "Now 95 Crowns" in (await unexpired).text
    assert (await send_gain(discord)).requests == ["callback"]
    await stop_and_assert_cards_match_ledger(bot, discord, database, count=3)
    assert [exchange.requests for exchange in failed] == [["callback"]] * 3


async def test_expired_replayed_command_is_not_recorded_when_handler_finishes_after_resume(host, discord, database):
    discord.guilds = [GUILD_ID]
    bot = await host.start_bot()

    async with discord.suspend_gateway():
        # This one reads the campaign from the database before it records anything.
        failed = discord.send_command("campaign settings", log_channel=CHANNEL + 1, moderator=True)
        failed.sent -= discord.deadline
    await wait_for_requests(failed)

    await bot.stop()
    assert await read_entry_footers(database) == []


async def test_command_with_expired_snowflake_is_not_recorded(host, discord, database):
    bot = await host.start_bot()
    await send_gain(discord)
    discord.hours_ahead = -5 / 3600
    late = send_gain(discord)
    late.sent -= 5

    await wait_for_requests(late)

    await stop_and_assert_cards_match_ledger(bot, discord, database, count=1)


async def test_clock_skew_is_measured_and_commands_succeed(host, discord):
    await host.start_bot()
    for hours_ahead in -10 * HOURS_PER_MINUTE, -20 * HOURS_PER_MINUTE, 10 * HOURS_PER_MINUTE:
        discord.hours_ahead = hours_ahead
        assert not (await send_gain(discord)).is_private
        assert (await send_gain(discord)).requests == ["callback"]

    discord.hours_ahead = 0
    assert (await discord.send_command("survive")).message["custom_id"]


async def test_rejected_deferral_still_delivers_card(host, discord, database):
    bot = await host.start_bot()
    await send_gain(discord)
    discord.deadline = 1
    async with block_writes(database):
        await wait_for_requests(send_gain(discord))

    await stop_and_assert_cards_match_ledger(bot, discord, database, count=2)


async def test_concurrent_failed_replies_are_posted_in_order_under_rate_limit(host, discord, database):
    bot = await host.start_bot()
    discord.rate_window = 3  # longer than the outbox's delay, so that its first post is rate-limited
    discord.channel_faults[CHANNEL] = "lost answer"
    discord.deadline = 0
    exchanges = [send_gain(discord) for _ in range(16)]
    # The first reply is the last to fail.
    discord.holds[exchanges[0].payload["token"]] = release_event = asyncio.Event()
    await wait_for_requests(*exchanges)
    discord.exhaust_rate_limit(CHANNEL)
    release_event.set()
    await wait_until(lambda: len(discord.shown[CHANNEL]) == 16)

    await stop_and_assert_cards_match_ledger(bot, discord, database, count=16)
    assert discord.rate_limited


async def test_cards_pending_during_outage_are_posted_once_after_restart(host, discord, database):
    bot = await host.start_bot()
    discord.callback_fault = 404
    discord.channel_faults[CHANNEL] = (503, 0)
    await wait_for_requests(*(send_gain(discord) for _ in range(3)))
    assert (await bot.stop()).exit_code == 0
    discord.channel_faults.clear()

    bot = await host.start_bot()

    await stop_and_assert_cards_match_ledger(bot, discord, database, count=3)


async def test_forbidden_channel_falls_back_to_interaction_webhook(host, discord, database):
    await host.start_bot()
    discord.channel_faults[CHANNEL] = (403, 50013)
    card = await send_roll(discord)
    discord.webhook_fault = 429

    pressed = discord.press(card, "Shadow Market")
    await wait_until(lambda: "POST" in pressed.requests)
    discord.webhook_fault = None

    await wait_until(lambda: len(discord.shown[CHANNEL]) == 2)
    assert list_card_footers(discord)[-1] == (await read_entry_footers(database))[-1]


async def test_followup_answered_after_seven_seconds_is_sent_once(host, discord):
    bot = await host.start_bot()
    card = await send_roll(discord)
    discord.followup_delay = 7

    pressed = await discord.press(card, "Shadow Market")
    await bot.stop()

    assert pressed.requests == ["callback", "POST"]
    assert len(discord.shown[CHANNEL]) == 2


async def test_deferred_card_with_mention_is_new_message(host, discord, database):
    await host.start_bot()
    await send_gain(discord)
    async with block_writes(database):
        roll = discord.send_command("survive", result="Lost", scavengers=0, opponent=2)
        await wait_until(lambda: roll.acknowledged)

    await roll

    assert roll.requests == ["callback", "DELETE", "POST"]
    assert f"<@{build_user_id(2)}>" in roll.message["content"]


async def test_burst_of_typed_steps_takes_one_request_each_and_few_edits(host, discord):
    bot = await host.start_bot()
    card = await send_roll(discord)

    steps = await asyncio.gather(*(send_gain(discord) for _ in range(50)))
    await bot.stop()

    print(f"50 typed steps: {discord.edit_count} edits")
    assert {tuple(step.requests) for step in steps} == {("callback",)}
    assert discord.edit_count <= 3
    assert "`#52` Gained 1 Crown" in card.text


@pytest.mark.parametrize("command", ["restore", "import"])
async def test_restored_or_imported_ledger_has_no_pending_card(
    host, discord, database, tmp_path, create_database, command
):
    if command == "restore" and not database.database_url.sqlite_path:
        pytest.skip("only for SQLite")
    bot = await host.start_bot()
    await send_gain(discord)
    await bot.stop()
    await execute_sql(database, "UPDATE cards SET message_id = NULL, is_shown = FALSE, is_pending = TRUE")
    copy = tmp_path / ("copy.sqlite3" if command == "restore" else "copy.jsonl.gz")
    assert (await host.run("backup" if command == "restore" else "export", copy)).exit_code == 0
    host.env["DATABASE_URL"] = await create_database()
    host.env["BACKUP_DIR"] = str(tmp_path / "new backups")
    assert (await host.run(command, copy)).exit_code == 0

    bot = await host.start_bot()
    audit = await discord.send_command("audit")
    await bot.stop()

    assert "Checked 2 entries" in audit.text
    assert "Never shown" not in audit.text
    assert not discord.posted


async def test_undeliverable_card_is_logged_and_does_not_block_later_cards(host, discord, database):
    bot = await host.start_bot()
    discord.channel_faults[CHANNEL] = (403, 50013)
    discord.deadline = 0
    send_gain(discord)
    await wait_until(lambda: "could not be posted" in bot.output)

    discord.channel_faults.clear()
    await wait_for_requests(send_gain(discord))

    output = (await bot.stop()).output
    undelivered_footer, delivered_footer = await read_entry_footers(database)
    assert undelivered_footer in output
    assert list_card_footers(discord) == [delivered_footer]


async def test_two_processes_on_one_token_log_warning_and_overwrite_nothing(host, discord, tmp_path, create_database):
    (tmp_path / "other").mkdir()
    async with Host(discord, tmp_path / "other", await create_database()) as other:
        bots = [await host.start_bot()]
        await send_gain(discord, 100)
        bots.append(await other.start_bot())

        exchange = await send_gain(discord)
        await wait_until(lambda: discord.posted)

    assert exchange.requests == ["callback", "callback"]
    treasuries = sorted(get_message_text(message).splitlines()[-1] for message in discord.shown[CHANNEL][1:])
    assert treasuries == ["Now 1 Crown, 0 Relics", "Now 101 Crowns, 0 Relics"]
    assert any("another copy of Warchest may be running" in bot.output for bot in bots)


async def test_card_update_waits_for_earlier_update(host, discord, database):
    await host.start_bot()
    card = await send_roll(discord)
    modals = [await discord.press(card, label) for label in ("Upkeep", "Buy")]
    first = discord.submit(modals[0], roster_cost="200")
    discord.holds[first.payload["token"]] = release_event = asyncio.Event()
    first.sent += 60
    await wait_for_requests(first)
    second = discord.submit(modals[1], item="Axe", price="0")
    await wait_until(lambda: second.acknowledged)  # by deferring, since the first update is pending

    release_event.set()
    await asyncio.gather(first, second)

    assert first.is_updated
    assert second.is_updated
    assert second.requests == ["callback", "PATCH"]
    assert len(discord.shown[CHANNEL]) == 1
    assert list_card_footers(discord)[-1] == (await read_entry_footers(database))[-1]


async def test_step_on_deleted_card_gets_own_card(host, discord, database):
    await host.start_bot()
    card = await send_roll(discord)
    modal = await discord.press(card, "Upkeep")
    discord.delete(card)

    submitted = await discord.submit(modal, roster_cost="200")

    assert not submitted.is_updated
    assert not submitted.is_private
    assert list_card_footers(discord) == (await read_entry_footers(database))[1:]


async def test_hidden_log_channel_is_rejected_with_cause(host, discord):
    discord.guilds = [GUILD_ID]  # the cache says that the bot is an administrator
    await host.start_bot()
    hidden = {"id": str(CHANNEL + 1), "type": 0, "name": "log", "permissions": "0", "app_permissions": "0"}

    reply = await discord.send_command("campaign settings", log_channel=hidden, moderator=True)

    assert "cannot see #log. Give it View Channel" in reply.text


async def test_log_channel_hidden_later_is_reported_with_cause(host, discord):
    discord.guilds = [GUILD_ID]
    discord.channel_faults[CHANNEL + 1] = (403, 50001)
    bot = await host.start_bot()
    await discord.send_command("campaign settings", log_channel=CHANNEL + 1, moderator=True)
    await wait_until(lambda: "Log channel of guild" in bot.output)

    assert "the channel is hidden from Warchest" in (await discord.send_command("campaign settings")).text


async def test_moderator_role_works_without_role_cache(host, discord):
    await host.start_bot()
    role_id = GUILD_ID + 7
    await discord.send_command("campaign settings", moderator_role=role_id, moderator=True)

    assert (await discord.send_command("campaign settings", table_dice=True, user=2)).is_private
    assert not (await discord.send_command("campaign settings", table_dice=True, user=2, roles=[role_id])).is_private


async def test_unusable_log_thread_is_rejected_with_cause(host, discord):
    discord.guilds = [GUILD_ID]
    await host.start_bot()
    causes = {
        "private thread that Warchest is not in": build_thread(private=True),
        "is locked": build_thread(locked=True, archived=True),
        "is archived": build_thread(archived=True),
        "Give it View Channel": build_thread(),
    }
    for cause, thread in causes.items():
        assert cause in (await discord.send_command("campaign settings", log_channel=thread, moderator=True)).text


async def test_hanging_log_channel_does_not_block_new_channel(host, discord, database):
    old_channel, new_channel = CHANNEL + 1, CHANNEL + 2
    discord.guilds = [GUILD_ID]
    discord.channel_faults[old_channel] = "hang"
    await host.start_bot()
    await discord.send_command("campaign settings", log_channel=old_channel, moderator=True)
    await wait_until(lambda: discord.hanging)

    await discord.send_command("campaign settings", log_channel=new_channel, moderator=True)
    await send_gain(discord)

    await wait_until(lambda: len(list_card_footers(discord, new_channel)) == 2)
    assert list_card_footers(discord, new_channel) == (await read_entry_footers(database))[1:]
