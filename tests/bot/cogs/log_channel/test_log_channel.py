"""Moving the log channel, and threads as log channels."""

import pytest
from simcord import ChannelHandle

from tests.bot.cogs.moderation.test_moderation import get_logged_entries


@pytest.fixture
def old_channel(club):
    return club.guild.create_text_channel("old")


@pytest.fixture
def new_channel(club):
    return club.guild.create_text_channel("new")


def inject_send_error(club, channel, status, code):
    club.env.inject_error("POST", f"/channels/{channel.id}/messages", status=status, code=code, times=None)


async def test_channel_change_is_logged_in_both_channels(club, old_channel, new_channel):
    await club.mod("campaign settings", log_channel=old_channel)
    await club.mod("campaign settings", log_channel=new_channel)
    await club.alice("gain", note="loot", crowns=1)

    assert get_logged_entries(old_channel) == [[2], [3]]
    assert get_logged_entries(new_channel) == [[3], [4]]


async def test_channel_change_flushes_backlog_to_old_channel(club, old_channel, new_channel):
    inject_send_error(club, old_channel, 503, 0)
    await club.mod("campaign settings", log_channel=old_channel)
    await club.alice("gain", note="loot", crowns=1)
    await (await club.mod("campaign season", name="Winter", carry=False)).press("Start season")
    club.env.backend.faults.clear()

    await club.mod("campaign settings", log_channel=new_channel)

    assert get_logged_entries(old_channel) == [[2, 3, 1], [2]]
    assert get_logged_entries(new_channel) == [[2]]


async def test_deleted_old_channel_does_not_block_new_channel(club, old_channel, new_channel):
    inject_send_error(club, old_channel, 404, 10003)
    await club.mod("campaign settings", log_channel=old_channel)
    await club.alice("gain", note="loot", crowns=1)

    await club.mod("campaign settings", log_channel=new_channel)

    assert get_logged_entries(new_channel) == [[4]]
    assert "not working" not in await club.mod("campaign settings")


async def test_reenabled_log_skips_entries_recorded_while_disabled(club, old_channel):
    await club.mod("campaign settings", log_channel=old_channel)
    await club.mod("campaign settings", clear="log_channel")
    await club.alice("gain", note="unlogged", crowns=1)
    await club.restart_bot()
    await club.mod("campaign settings", log_channel=old_channel)

    assert get_logged_entries(old_channel) == [[2], [3], [5]]


async def create_thread(club, **metadata):
    thread = club.env.backend.create_thread(club.channel.id, "log", club.mod.id)
    for name, value in metadata.items():
        setattr(thread.thread_metadata, name, value)
    club.env.backend.get_guild(club.guild.id).members[club.env.bot.user.id].role_ids.clear()
    await club.restart_bot()
    return ChannelHandle(club.env, club.guild, thread)


async def test_locked_thread_is_rejected(club):
    thread = await create_thread(club, locked=True)

    await club.assert_rejected(club.mod("campaign settings", log_channel=thread), "#log is locked", "Unlock it")


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [(403, 160005, "the thread is locked"), (400, 50083, "the thread is locked"), (403, 50013, "Messages in Threads")],
)
async def test_thread_send_failure_reports_cause(club, status, code, cause):
    thread = await create_thread(club)
    await club.mod("campaign settings", log_channel=thread)
    assert get_logged_entries(thread) == [[2]]
    inject_send_error(club, thread, status, code)

    await club.alice("gain", note="loot", crowns=1)

    assert cause in await club.mod("campaign settings")
