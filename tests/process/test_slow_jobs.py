"""A guild's slow jobs run serially, and block neither its other commands nor other guilds."""

import asyncio

from tests.support.loopback import build_guild_id
from tests.support.processes import wait_until

OTHER_GUILD_ID = build_guild_id(1)


async def test_full_job_queue_rejects_only_slow_jobs(host, discord):
    discord.deadline = 60
    await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=1)
    uploading = discord.send_command("export")
    discord.holds[uploading.payload["token"]] = upload_done = asyncio.Event()
    await wait_until(lambda: uploading.requests)
    queued_exports = [discord.send_command("export") for _ in range(5)]

    rejections = await asyncio.gather(
        discord.send_command("export", format="Ledger"),
        discord.send_command("audit"),
        discord.send_command("standings"),
        discord.send_command("odds", table="Chapel"),
        discord.send_command("campaign tables"),
        discord.send_command("campaign tables", file=b"relic_prices = [1]", moderator=True),
        discord.send_command("campaign erase", moderator=True),
    )

    assert all(reply.is_private and "already has 5" in reply.text for reply in rejections), [
        reply.text for reply in rejections
    ]
    assert "Now 2 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text
    assert "Undid" in (await discord.send_command("undo")).text
    assert "History of" in (await discord.send_command("history")).text
    assert (await discord.send_command("survive")).message["title"].startswith("Survival Roll")
    assert "nothing to audit" in (await discord.send_command("audit", guild=OTHER_GUILD_ID)).text
    assert not any(export.files for export in queued_exports)

    upload_done.set()
    assert all(export.files for export in await asyncio.gather(*queued_exports))
    assert "intact" in (await discord.send_command("audit")).text
