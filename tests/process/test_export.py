import asyncio

import pytest

from tests.support.processes import wait_until


@pytest.mark.slow
async def test_export_over_upload_limit_is_split_into_importable_parts(host, discord):
    await host.start_bot()
    await asyncio.gather(*(discord.send_command("gain", note="loot", crowns=1) for _ in range(300)))
    discord.file_limit = 8000

    prompt = await discord.send_command("campaign erase", moderator=True)
    await wait_until(lambda: prompt.buttons)

    assert len(prompt.files) > 2
    assert f"Part {len(prompt.files)} of {len(prompt.files)}" in prompt.text  # the button waits for the last
    parts = [host.directory / f"part{number}" for number in range(len(prompt.files))]
    for part, data in zip(parts, prompt.files, strict=True):
        part.write_bytes(data)
    assert "is truncated" in (await host.run("verify", *parts[:-1])).output
    assert "Imported 301 entries" in (await host.run("import", *parts, DATABASE_URL="sqlite:///new.db")).output
