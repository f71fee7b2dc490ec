"""Races and faults, against the real process."""

import asyncio
import os
import random
import resource
import shutil
import subprocess
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import pytest

from tests.support.club import block_writes, execute_sql
from tests.support.loopback import GUILD_ID, TOKEN, build_guild_id, get_channel_id, get_message_text
from tests.support.processes import wait_until

KILL_COUNT = int(os.environ.get("TEST_KILLS", "3"))


async def read_entry_footers(database):
    return {
        f"#{number} · {digest[:12]}"
        for number, digest in await execute_sql(database, "SELECT number, hash FROM entries")
    }


@asynccontextmanager
async def generate_load(discord, replies):
    async def run_client(number):
        while True:
            sender = {"guild": build_guild_id(number % 4), "user": number}
            replies.append(await discord.send_command("gain", note="loot", crowns=1, relics=1, **sender))
            replies.append(await discord.send_command("sell", relics=1, **sender))

    clients = [asyncio.create_task(run_client(number)) for number in range(32)]
    try:
        yield
    finally:
        for task in clients:
            task.cancel()
        await asyncio.gather(*clients, return_exceptions=True)


async def test_fifty_concurrent_sales_pay_once(host, discord):
    await host.start_bot()
    await discord.send_command("gain", note="loot", relics=3)

    sales = await asyncio.gather(*(discord.send_command("sell", relics=3) for _ in range(50)))

    assert sorted(sale.is_private for sale in sales) == [False] + [True] * 49
    assert "40 Crowns, 0 Relics" in (await discord.send_command("treasury")).text


async def test_double_press_records_one_entry(host, discord):
    await host.start_bot()
    await discord.send_command("gain", note="purse", crowns=100)
    await discord.send_command("survive", result="Lost", dice="1 2", moderator=True)
    prompt = await discord.send_command("survive", result="Lost", scavengers=0)
    presses = await asyncio.gather(*(discord.press(prompt, "Another battle") for _ in range(2)))
    assert sorted(press.is_private for press in presses) == [False, True]

    open_market = b'[market]\n2-12 = { name = "Open", allowance = "any" }'
    await discord.send_command("campaign tables", file=open_market, moderator=True)
    market = await discord.send_command("buy", item="Charm", price=1, shadow_market=True)
    presses = await asyncio.gather(*(discord.press(market, "Buy Charm for 1 Crown") for _ in range(2)))
    assert sorted(press.is_private for press in presses) == [False, True]


@pytest.mark.slow
async def test_redelivered_interaction_is_recorded_once_across_restart(host, discord):
    bot = await host.start_bot()
    first = discord.send_command("gain", note="loot", crowns=5)
    await discord.deliver_interaction(first.payload)
    await bot.stop()
    await host.start_bot()

    discord.deliver_interaction(first.payload)
    await discord.send_command("gain", note="loot", crowns=1)
    discord.deliver_interaction(first.payload)

    assert "Now 7 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text
    assert len(discord.shown[get_channel_id(GUILD_ID)]) == 3


def count_shown_footers(discord):
    return Counter(
        message["embeds"][0]["footer"]["text"]
        for messages in discord.shown.values()
        for message in messages
        if message["embeds"]
    )


@pytest.mark.slow
async def test_after_random_kills_cards_and_entries_match(host, discord, database):
    generator, replies = random.Random(6), []
    discord.rate_window = 0.001
    for _ in range(KILL_COUNT):
        bot = await host.start_bot()
        async with generate_load(discord, replies):
            await asyncio.sleep(generator.uniform(0.05, 1.4))  # the outbox starts posting after 1 second
            await bot.kill()
        await wait_until(lambda: not discord.sockets)

    bot = await host.start_bot()
    async with asyncio.timeout(300):
        while await execute_sql(database, "SELECT 1 FROM cards WHERE is_pending LIMIT 1"):
            await asyncio.sleep(0.2)
    await bot.stop()

    shown = count_shown_footers(discord)
    entry_footers = {footer for footer in await read_entry_footers(database) if not footer.startswith("#1 ")}
    assert shown
    assert shown.keys() == entry_footers
    assert (await host.run("verify")).exit_code == 0
    recovered_count = sum(map(len, discord.posted.values())) - (shown.total() - len(shown))
    print(
        f"{KILL_COUNT} kills: {len(shown):,} entries, {recovered_count:,} shown only by the outbox, "
        f"{shown.total() - len(shown):,} repeated, {discord.edit_count:,} edits"
    )


@pytest.mark.slow
async def test_sigterm_completes_accepted_requests(host, discord, database):
    bot, replies = await host.start_bot(), []
    async with generate_load(discord, replies):
        await wait_until(lambda: len(replies) > 100)
        async with block_writes(database):
            await asyncio.sleep(0.2)
            bot.process.terminate()
            await wait_until(lambda: "Stopping" in bot.output)
            late = await discord.send_command("gain", note="late", crowns=1)
        code, output = await bot.wait()

    assert code == 0
    assert "Traceback" not in output
    assert "nothing was recorded" in late.text
    cards = {exchange.footer for exchange in discord.exchanges.values() if exchange.message and not exchange.is_private}
    assert cards == {footer for footer in await read_entry_footers(database) if not footer.startswith("#1 ")}

    await (await host.start_bot()).stop()
    assert not discord.posted  # a clean stop repeats no card


@pytest.mark.slow
async def test_blocked_database_defers_then_reports_actual_results(host, discord, database):
    await host.start_bot()
    await discord.send_command("gain", note="loot", relics=3)
    async with block_writes(database):
        sale, second = discord.send_command("sell", relics=3), discord.send_command("sell", relics=3)
        assert "3 Relics" in (await discord.send_command("treasury")).text
        await asyncio.sleep(4)
    await asyncio.gather(sale, second)

    assert sale.requests == ["callback", "PATCH"]
    assert not sale.is_private
    assert second.requests == ["callback", "DELETE", "POST"]
    assert second.is_private
    assert len(await read_entry_footers(database)) == 3


@pytest.mark.slow
async def test_database_timeout_records_nothing_and_reports_error(host, discord, database):
    await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=1)
    async with block_writes(database):
        failed = await discord.send_command("gain", note="lost", crowns=10)

    assert failed.is_private
    assert "nothing was recorded" in failed.text
    assert "Now 2 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text


@contextmanager
def simulate_full_disk(bot, wal_path):
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux")
    resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, (wal_path.stat().st_size, resource.RLIM_INFINITY))
    yield
    resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@contextmanager
def simulate_read_only_disk(bot, wal_path):
    files = (
        wal_path,
        str(wal_path).removesuffix("-wal"),
    )  # not the -shm file: SQLite maps it, and would crash with SIGBUS
    try:
        if not shutil.which("chattr") or subprocess.run(["chattr", "+i", *files], check=False).returncode:
            pytest.skip("needs chattr, and permission to run it")
        yield
    finally:
        if shutil.which("chattr"):
            subprocess.run(["chattr", "-i", *files], check=False)


@pytest.mark.parametrize("fault", [simulate_full_disk, simulate_read_only_disk])
@pytest.mark.slow
async def test_unwritable_disk_records_nothing_and_recovers(host, discord, sqlite_file, fault):
    bot = await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=1)

    with fault(bot, Path(f"{sqlite_file}-wal")):
        for _ in range(2):
            failed = await discord.send_command("gain", note="lost", crowns=10)
            assert failed.is_private
            assert "nothing was recorded" in failed.text
            assert f"Reference {failed.text.split()[-1]}" in bot.output
        assert "1 Crown" in (await discord.send_command("treasury")).text

    assert "Now 2 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text
    assert (await host.run("verify")).exit_code == 0


@pytest.mark.parametrize("fault", [404, 500, "hang"])
@pytest.mark.slow
async def test_failed_callback_posts_card_to_channel(host, discord, database, fault):
    bot = await host.start_bot(LOG_LEVEL="DEBUG")
    discord.callback_fault = fault

    roll = discord.send_command("survive", result="Lost", scavengers=1)
    await wait_until(lambda: discord.posted)

    [card] = discord.posted[get_channel_id(GUILD_ID)]
    assert "Player 1 lost" in get_message_text(card)
    assert card["allowed_mentions"] == {"parse": []}
    assert card["embeds"][0]["footer"]["text"] in await read_entry_footers(database)
    assert len(await read_entry_footers(database)) == 2
    assert TOKEN not in bot.output
    assert roll.payload["token"] not in bot.output


@pytest.mark.slow
async def test_lost_callback_response_does_not_duplicate_card(host, discord):
    bot = await host.start_bot()
    discord.callback_fault = "lost answer"
    card = await discord.send_command("gain", note="loot", crowns=1)
    await discord.send_command("sell", focused="retinue", retinue="")

    await wait_until(lambda: "GET" in card.requests)

    assert "Traceback" not in (await bot.stop()).output
    assert not discord.posted


async def test_commands_succeed_after_gateway_resume(host, discord):
    await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=1)

    await discord.drop_gateway()
    await wait_until(lambda: discord.resumes and discord.sockets)

    assert "Now 2 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text
