"""PostgreSQL: several processes, a pooler, and the URL options of hosting providers."""

import asyncio
import os
import shlex
import shutil
import socket
from contextlib import aclosing

import pytest
from sqlalchemy import make_url

from bot.storage.database_url import DatabaseUrl
from bot.storage.errors import StorageError
from bot.storage.store import Store
from tests.support import postgres
from tests.support.club import execute_sql
from tests.support.loopback import build_guild_id
from tests.support.processes import wait_until

pytestmark = pytest.mark.skipif("TEST_POSTGRES_URL" not in os.environ, reason="needs TEST_POSTGRES_URL")


async def run_pg_ctl(subcommand):
    process = await asyncio.create_subprocess_exec(*shlex.split(os.environ["TEST_POSTGRES_CONTROL"]), subcommand)
    assert await process.wait() == 0


@pytest.mark.restarts_postgres
async def test_two_shards_recover_after_database_restart(host, discord):
    async def send_gain_to_both_shards():
        return await asyncio.gather(
            *(discord.send_command("gain", note="x", crowns=1, guild=build_guild_id(n)) for n in (0, 1))
        )

    bots = await asyncio.gather(*(host.start_bot(SHARD_COUNT="2", SHARD_IDS=str(shard)) for shard in (0, 1)))
    await wait_until(lambda: len(discord.sockets) == 2)
    await send_gain_to_both_shards()
    await run_pg_ctl("restart")
    assert all("Now 2 Crowns" in card.text for card in await send_gain_to_both_shards())

    await run_pg_ctl("stop")
    try:
        assert all("nothing was recorded" in reply.text for reply in await send_gain_to_both_shards())
    finally:
        await run_pg_ctl("start")

    assert all("Now 3 Crowns" in card.text for card in await send_gain_to_both_shards())
    assert (await host.run("verify")).exit_code == 0
    assert all(make_url(host.env["DATABASE_URL"]).password not in bot.output for bot in bots)


async def test_two_processes_on_one_guild_cannot_fork_or_double_spend(host, discord):
    await host.start_bot()
    await host.start_bot()
    for _ in range(5):
        await discord.send_command("survive", result="Lost", scavengers=0, user=2)
        await discord.send_command("gain", note="heard by both", crowns=10)
        await asyncio.sleep(0.2)

        spends = await asyncio.gather(*(discord.send_command("spend", note="x", crowns=10, to=n % 2) for n in range(6)))

        assert sum(not spend.is_private for spend in spends) == 1
    code, output = await host.run("verify")
    assert code == 0
    assert "Verified 12 entries" in output
    assert not discord.posted


async def test_export_and_import_migrate_from_sqlite(host, discord):
    sqlite_bot = await host.start_bot(DATABASE_URL="sqlite:///old.db")
    await discord.send_command("gain", note="loot", relics=3)
    await sqlite_bot.stop()
    await host.run("export", "all.gz", DATABASE_URL="sqlite:///old.db")
    await host.start_bot()
    assert "no retinue yet" in (await discord.send_command("treasury")).text

    assert (await host.run("import", "all.gz")).exit_code == 0

    assert "Now 40 Crowns" in (await discord.send_command("sell", relics=3)).text


async def test_dropped_database_reports_recovery_steps(host):
    dropped_url = make_url(host.env["DATABASE_URL"]).set(database="dropped").render_as_string(hide_password=False)
    backup = host.directory / "dropped-daily-20260101-190000.jsonl.gz"
    backup.touch()

    code, output = await host.run(DATABASE_URL=dropped_url, BACKUP_DIR=".")

    assert code == 2
    assert f'warchest import "{backup}"' in output
    assert "create it on the server" in output


@pytest.fixture
async def pooler(host):
    if not shutil.which("pgbouncer"):
        pytest.skip("needs pgbouncer")
    async with postgres.run_pgbouncer(host.env["DATABASE_URL"]) as pooler:
        yield pooler


async def test_commands_and_backup_work_through_pgbouncer(host, discord, pooler):
    host.env["DATABASE_URL"] = f"{pooler.url}?sslmode=require&pgbouncer=true"
    bot = await host.start_bot()

    for _ in range(3):
        gains = [discord.send_command("gain", note="x", crowns=1, guild=build_guild_id(n % 4)) for n in range(20)]
        lookups = [discord.send_command("history", guild=build_guild_id(n)) for n in range(4)]
        await asyncio.gather(*gains, *lookups)

    code, output = await bot.stop()
    assert code == 0
    assert "Backed up" in output
    assert "ERROR" not in output
    assert "Verified 64 entries in 4 servers" in (await host.run("verify")).output


@pytest.mark.parametrize("is_pooled", [False, True])
async def test_password_with_unescaped_percent_reports_setting_and_escape(host, pooler, is_pooled):
    url = pooler.url if is_pooled else host.env["DATABASE_URL"]

    result = await host.run("verify", DATABASE_URL=url.replace("@", "%41@"))

    assert result.exit_code == 1
    assert "in DATABASE_URL. Write each % in a password as %25" in result.output
    assert make_url(url).password not in result.output


async def test_closed_port_reports_setting(host):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        port = unlistening_socket.getsockname()[1]
        result = await host.run("verify", DATABASE_URL=f"postgres://me:secret@127.0.0.1:{port}/club")

    assert "host, port and TLS options in DATABASE_URL" in result.output


async def run_query(url, query):
    async with aclosing(Store(DatabaseUrl.parse(url))) as store:
        return await execute_sql(store, query)


async def test_tls_options_control_certificate_verification(pooler, tmp_path, monkeypatch):
    certificate = pooler.certificate
    unrelated_certificate = postgres.create_self_signed_certificate(tmp_path)
    mismatched_host_url = pooler.url.replace("127.0.0.1", "localhost")
    for url in (
        f"{pooler.url}?ssl=true",
        f"{pooler.url}?sslmode=require&channel_binding=prefer",
        f"{pooler.url}?sslmode=verify-full&sslrootcert={certificate}",
        f"{mismatched_host_url}?sslmode=verify-ca&sslrootcert={certificate}",
    ):
        assert await run_query(url, "SELECT 1") == [(1,)]

    for url in (
        f"{pooler.url}?sslmode=require&sslrootcert={unrelated_certificate}",
        f"{pooler.url}?sslrootcert={unrelated_certificate}",
        f"{pooler.url}?sslmode=verify-full&sslrootcert=system",
        f"{mismatched_host_url}?sslmode=verify-full&sslrootcert={certificate}",
    ):
        with pytest.raises(StorageError, match="certificate verify failed"):
            await run_query(url, "SELECT 1")

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert await run_query(f"{pooler.url}?sslmode=verify-full&sslrootcert=system", "SELECT 1") == [(1,)]


async def test_url_options_set_server_settings(host):
    options = "application_name=club&options=-c%20search_path%3Dgames&connect_timeout=5&schema=public&keepalives=1"
    query = "SELECT current_setting('application_name'), current_setting('search_path')"

    assert await run_query(f"{host.env['DATABASE_URL']}?{options}", query) == [("club", "games")]
