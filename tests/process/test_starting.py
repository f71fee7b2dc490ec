import asyncio
import os
import pty
import shutil
import ssl
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp.web import HTTPServiceUnavailable
from discord import Client, Intents

from bot.cli import serve
from tests.support.loopback import APPLICATION_ID, TOKEN, FakeDiscord
from tests.support.postgres import create_self_signed_certificate
from tests.support.processes import Host, wait_until

ROOT = Path(__file__).parents[2]


async def run_example_across_restart(host):
    discord = host.discord
    bot = await host.start_bot()
    roll = await discord.send_command("survive", result="village", dice="5 2 4", scenario_relics=2, moderator=True)
    sale = await discord.send_command("sell", relics=3)
    assert roll.requests == ["callback"]
    assert sale.requests == ["callback"]
    assert not sale.is_private
    code, output = await bot.stop()
    assert code == 0
    assert "Traceback" not in output

    await host.start_bot()
    assert "55 Crowns, 0 Relics" in (await discord.send_command("treasury")).text
    return output


async def test_first_start_creates_database_syncs_commands_and_prints_invite_link(host, discord):
    host.env["DATABASE_URL"] = ""

    output = await run_example_across_restart(host)

    assert f"Database: {host.directory}/data/warchest/warchest.sqlite3" in output
    assert (
        f"client_id={APPLICATION_ID}&scope=bot+applications.commands&permissions={2**10 + 2**11 + 2**14 + 2**38}"
        in output
    )
    assert len(discord.commands) == 27


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"DISCORD_TOKEN": ""}, "Set DISCORD_TOKEN"),
        ({"DISCORD_TOKEN": "wrong.secret"}, "Discord rejected DISCORD_TOKEN"),
        ({"DISCORD_TOKEN": "a secret\nb"}, "another invalid character"),
        ({"DATABASE_URL": "mysql://me:secret@localhost/db"}, "SQLite or PostgreSQL"),
    ],
)
async def test_invalid_setting_exits_2_with_cause(host, env, cause):
    code, output = await host.run(**env)

    assert code == 2
    assert cause in output
    assert "Traceback" not in output
    assert "secret" not in output


@pytest.mark.slow
async def test_shutdown_creates_backup_only_after_changes(host, discord):
    host.env["BACKUP_DIR"] = "backups"
    bot = await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=5)
    assert "-stop-" in (await bot.stop()).output

    bot = await host.start_bot()
    await wait_until(lambda: "-daily-" in bot.output)
    await bot.stop()
    bot = await host.start_bot()
    assert "Backed up" not in (await bot.stop()).output
    assert len(list((host.directory / "backups").iterdir())) == 2


@pytest.mark.slow
async def test_commands_escape_database_path_on_cp1252_console(host, discord):
    host.env |= {"DATABASE_URL": "sqlite:///Łukasz/club.db", "PYTHONIOENCODING": "cp1252"}
    bot = await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=5)
    results = [await bot.stop()]
    commands = ["verify"], ["backup", "Ł.db"], ["export", "Ł.gz"], ["restore", "Ł.db"]
    results += [await host.run(*command) for command in commands]

    for code, output in results:
        assert code == 0
        assert output.splitlines()[0] == rf"Database: {host.directory}/\u0141ukasz/club.db"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a file's name can have any letter")
async def test_unencodable_path_exits_2_and_suggests_utf8_mode(host):
    (host.directory / ".env").write_text("BACKUP_DIR=Zoë", encoding="utf-8")

    code, output = await host.run(LC_ALL="C", PYTHONUTF8="0")

    assert code == 2
    assert "Set PYTHONUTF8=1" in output


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
async def test_untrusted_certificate_error_suggests_installing_certificates(tmp_path, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(create_self_signed_certificate(tmp_path), tmp_path / "key.pem")
    async with await asyncio.get_running_loop().create_server(asyncio.Protocol, "127.0.0.1", 0, ssl=tls) as server:
        monkeypatch.setattr("discord.http.Route.BASE", f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        async with Client(intents=Intents.none()) as client:
            with pytest.raises(ConnectionError, match="Install Certificates"):
                await serve._connect_client(client, SimpleNamespace(token=TOKEN))


async def test_terminal_prompt_saves_token_with_mode_600(host, discord):
    master_fd, slave_fd = pty.openpty()
    host.program = ("setsid", *host.program) if shutil.which("setsid") else pytest.skip("needs setsid")
    bot = await host.spawn_process(stdin=slave_fd, DISCORD_TOKEN="")
    await wait_until(lambda: "Paste the token" in bot.output)

    os.write(master_fd, f"{TOKEN}\n".encode())
    await wait_until(lambda: discord.sockets)

    env_file = host.directory / ".env"
    assert env_file.read_text() == f"DISCORD_TOKEN={TOKEN}\n"
    assert env_file.stat().st_mode & 0o777 == 0o600
    assert TOKEN not in bot.output
    os.close(master_fd)
    os.close(slave_fd)


@pytest.mark.slow
async def test_running_bot_blocks_writers_and_allows_readers(host, discord, sqlite_file):
    await host.start_bot(LOG_LEVEL="debug")
    await discord.send_command("gain", note="loot", crowns=5)
    for command in ["verify"], ["export", "out.gz"], ["backup", "copy.sqlite3"]:
        assert (await host.run(*command)).exit_code == 0

    for code, output in await asyncio.gather(
        host.run(), host.run("import", "out.gz"), host.run("restore", "copy.sqlite3")
    ):
        assert code == 2
        assert f"Another Warchest is already running on {sqlite_file}" in output
    assert "Now 6 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_installed_package_runs_outside_checkout(discord, tmp_path, source):
    def run_uv(*arguments):
        subprocess.run([os.environ.get("UV", "uv"), "--quiet", *arguments], cwd=tmp_path, check=True)

    if source == "wheel":
        run_uv("build", str(ROOT), "--out-dir", "dist")
    run_uv("venv", "venv", "--python", sys.executable)
    package = next(tmp_path.glob("dist/*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run_uv("pip", "install", "--python", "venv", str(package))

    async with Host(discord, tmp_path, "sqlite:///new.db", [tmp_path / "venv/bin/warchest"]) as host:
        await run_example_across_restart(host)
        assert "needs the demo extra" in (await host.run("demo")).output
        assert "needs the postgres extra" in (await host.run(DATABASE_URL="postgres://localhost/x")).output


async def test_shutdown_while_connecting_exits_0(tmp_path, create_database, monkeypatch):
    request_received = asyncio.Event()

    async def stall_request(request):
        request_received.set()
        await wait_until(lambda: request.transport is None)
        raise HTTPServiceUnavailable

    discord = FakeDiscord()
    monkeypatch.setattr(discord, "_handle_gateway", stall_request)
    async with discord, Host(discord, tmp_path, await create_database()) as host:
        bot = await host.spawn_process()
        await wait_until(request_received.is_set)

        code, output = await bot.stop()

    assert code == 0
    assert "cannot be reached" not in output
    assert "Traceback" not in output
