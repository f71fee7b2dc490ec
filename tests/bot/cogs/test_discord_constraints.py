"""Replies stay correct when Discord rejects a request, hides a channel or limits a message."""

from types import SimpleNamespace

import pytest

from bot.cogs.reports import export
from bot.ledger.forget import MemberTarget, forget_target
from bot.ui.markdown import BoldText, escape_markdown
from bot.ui.modals import build_member_field
from bot.ui.paging import build_page
from tests.support.club import HOUR

INVALID_FORM_BODY = {"status": 400, "code": 50035}


async def change_nickname(club, member, nickname):
    guild = club.env.bot.get_guild(club.guild.id)
    await club.env.bot.http.edit_member(guild.id, member.id, nick=nickname)
    await club.env.settle()


async def test_rejected_modal_gets_private_error(club):
    club.env.inject_error("POST", "/interactions/*/callback", **INVALID_FORM_BODY)

    await club.assert_rejected(club.alice("survive"), "Discord refused that form (error 50035)", "nothing was recorded")


async def test_rejected_query_reply_gets_private_error(club):
    club.env.inject_error("POST", "/interactions/*/callback", **INVALID_FORM_BODY)

    await club.assert_rejected(club.alice("treasury"), "Discord did not take")


async def test_failed_command_sync_keeps_registered_commands_and_is_retried(club):
    club.env.inject_error("PUT", "/applications/*/commands", status=503)
    await club.restart_bot()
    request_count = len(club.env.http_requests)
    assert (await club.alice("gain", note="loot", crowns=1)).is_public

    await club.advance_time(HOUR)

    assert [request.method for request in club.env.http_requests[request_count:]] == ["POST", "PUT"]


@pytest.mark.parametrize("command", ["standings", "treasury"])
async def test_nickname_from_latest_entry_is_shown_after_restart(club, command):
    await club.alice("retinue setup", name="Hunters")
    await change_nickname(club, club.alice, "Alys")
    await club.alice("gain", note="loot", crowns=1)
    await club.restart_bot()

    options = {"retinue": "Hunters"} if command == "treasury" else {}

    assert "Alys" in await club.bob(command, **options)


async def test_nickname_seen_in_query_is_shown_without_entry(club):
    await club.alice("retinue setup", name="Hunters")
    await change_nickname(club, club.alice, "Alys")

    assert "Played by Alys" in await club.alice("treasury")
    assert "Hunters · Alys" in await club.bob("standings")
    assert await club.execute_sql("SELECT count(*) FROM entries") == [(2,)]


def test_member_field_omits_placeholder_id():
    field = build_member_field("opponent", "Opponent", "Who", selected=[1, 7 * 10**17], max_values=2)

    assert [member.id for member in field.component.default_values] == [7 * 10**17]


async def test_roll_mine_modal_omits_forgotten_opponent(club):
    card = await club.alice.roll_survival(3, 4, opponent=club.bob)
    await forget_target(club.store, MemberTarget(member_id=club.alice.id))
    await club.restart_bot()

    modal = await card.press("Roll mine", by=club.bob)

    assert [value for field in modal.fields.values() for value in field.get("default_values", ())] == []


@pytest.mark.parametrize(("guild_limit_mib", "expected_mib"), [(10, 10), (25, 24), (100, 24)])
def test_export_part_limit_is_below_request_cap(guild_limit_mib, expected_mib):
    interaction = SimpleNamespace(filesize_limit=guild_limit_mib * 2**20)

    assert export.get_part_limit(interaction) == expected_mib * 2**20


def test_page_ends_before_markdown_element_limit():
    blocks = [escape_markdown(BoldText("x"))] * 300

    assert len(build_page(blocks, max_blocks=300, max_length=4000)) == 150


async def test_history_page_of_many_emoji_is_split_below_element_limit(club):
    for _ in range(10):
        await club.alice("gain", note="<:ab:1234567890123>" * 10, crowns=1)

    page = await club.alice("history")  # the club checks the element count of every reply

    assert "Older" in page.buttons
