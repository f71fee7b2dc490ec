"""Every entry's card is delivered to its channel once, or is listed by `/audit`."""

import discord
import pytest

from bot.client import WarchestBot
from bot.ledger.requests import ActionRequest, Caller
from bot.ledger.service import LedgerService
from bot.storage.errors import CommitOutcomeUnknownError
from rules.base import Member
from rules.model.actions import Gain
from tests.support.club import get_message_text

CALLBACK_PATH = "/interactions/*/callback"
POST_PATH = "/channels/*/messages"


def list_titles(club):
    return [message.embeds[0].title for message in club.channel.history()]


async def commit_without_reply(club, crowns):
    """Store an entry for the club's channel, as a process does that is killed before it replies."""
    request = ActionRequest(
        guild_id=club.guild.id,
        interaction_id=crowns,
        at=discord.utils.utcnow(),
        caller=Caller(member=Member(id=str(club.alice.id), name="Alice")),
        action=Gain(note="loot", crowns=crowns),
        channel_id=club.channel.id,
    )
    await LedgerService(club.store).submit(request)


async def test_pending_cards_at_start_are_posted_once_in_order(club):
    for crowns in 2, 3, 4:
        await commit_without_reply(club, crowns)

    await club.restart_bot()
    await club.restart_bot()

    assert list_titles(club) == ["Gained 2 Crowns", "Gained 3 Crowns", "Gained 4 Crowns"]


@pytest.mark.parametrize(("shard_offset", "expected_count"), [(0, 1), (1, 0)])
async def test_only_guilds_own_shard_posts_unposted_card(club, shard_offset, expected_count):
    await commit_without_reply(club, 2)
    shard_id = ((club.guild.id >> 22) + shard_offset) % 2

    await club.env.restart_bot(WarchestBot(LedgerService(club.store), shard_count=2, shard_ids=[shard_id]))

    assert len(club.channel.history()) == expected_count


@pytest.mark.parametrize(("status", "code"), [(404, 10008), (404, 10062), (503, 0)])
@pytest.mark.parametrize("is_roll", [False, True])
async def test_step_gets_one_card_when_update_fails(club, is_roll, status, code):
    card = await club.alice.roll_survival(3, 4)
    modal = await card.press("Upkeep")
    club.dice.queue_faces(5, 5)
    club.env.inject_error("POST", CALLBACK_PATH, status=status, code=code)

    await (card.press("Shadow Market") if is_roll else modal.submit(crowns="1"))

    assert list_titles(club)[1:] == ["Available" if is_roll else "Paid 1 Crown of upkeep"]
    assert "\n#3 " in get_message_text(club.channel.history()[0])


async def test_card_posted_by_outbox_mentions_seated_member(club):
    club.env.inject_error("POST", CALLBACK_PATH, status=404, code=10062)

    await club.alice("survive", result="Lost", scavengers=0, opponent=club.bob, rolling=(3, 4))

    [post] = [request for request in club.env.http_requests if request.path.endswith("/messages")]
    assert list(map(int, post.json["allowed_mentions"]["users"])) == [club.bob.id]


async def test_audit_lists_card_until_retry_posts_it(club):
    club.env.inject_error("POST", CALLBACK_PATH, status=404, code=10062)
    club.env.inject_error("POST", POST_PATH, status=503)
    await club.alice("gain", note="loot", crowns=2)
    assert "Never shown in a channel: #2\n" in await club.mod("audit")

    await club.advance_time(60)

    assert list_titles(club) == ["Gained 2 Crowns"]
    assert "Never shown" not in await club.mod("audit")


async def test_forbidden_card_is_listed_by_audit_and_blocks_nothing(club):
    for crowns in 2, 3:
        await commit_without_reply(club, crowns)
    club.env.inject_error("POST", POST_PATH, status=403, code=50013)

    await club.restart_bot()
    await club.restart_bot()

    assert list_titles(club) == ["Gained 3 Crowns"]
    assert "Never shown in a channel: #2\n" in await club.mod("audit")


@pytest.mark.logs_errors
async def test_entry_with_unknown_commit_outcome_gets_card(club, ledger, monkeypatch):
    submit = ledger.submit

    async def commit_and_raise(request):
        await submit(request)
        raise CommitOutcomeUnknownError("connection lost")

    monkeypatch.setattr(ledger, "submit", commit_and_raise)

    await club.alice("gain", note="loot", crowns=2)

    assert "Gained 2 Crowns" in [embed.title for message in club.channel.history() for embed in message.embeds]


async def test_erasure_drops_unposted_cards_and_message_ids(club):
    await club.alice("gain", note="loot", crowns=2)
    club.env.inject_error("POST", CALLBACK_PATH, status=404, code=10062)
    club.env.inject_error("POST", POST_PATH, status=503)
    await club.alice("gain", note="secret", crowns=3)

    await (await (await club.mod("campaign erase")).press("Erase everything")).submit(confirm="ERASE")
    await club.advance_time(600)

    assert list_titles(club) == ["Gained 2 Crowns", "Campaign erased"]
    assert await club.execute_sql("SELECT * FROM cards") == []


async def test_message_id_flushed_after_erasure_is_not_stored(club, ledger, monkeypatch):
    monkeypatch.setattr("bot.ledger.cards.FLUSH_DELAY_SECONDS", 600)
    await club.alice("gain", note="loot", crowns=2)
    async with club.store.begin_transaction() as transaction:
        await transaction.erase_guild(club.guild.id)

    await club.advance_time(600)

    assert await club.execute_sql("SELECT * FROM cards") == []


async def test_card_returned_for_repeated_nonce_is_redrawn(club, monkeypatch):
    send = discord.PartialMessageable.send
    messages_by_nonce = {}

    async def send_and_time_out_once(channel, *, nonce, **message):
        if nonce not in messages_by_nonce:
            messages_by_nonce[nonce] = await send(channel, **message)
            raise TimeoutError
        return messages_by_nonce[nonce]

    monkeypatch.setattr(discord.PartialMessageable, "send", send_and_time_out_once)
    club.env.inject_error("POST", CALLBACK_PATH, status=404, code=10062)
    await club.alice("gain", note="loot", crowns=2)
    await club.alice("undo")

    await club.advance_time(60)

    assert "Undone by #3" in get_message_text(club.channel.history()[0])


@pytest.mark.logs_errors
async def test_import_gets_every_card_when_first_response_raises(club, monkeypatch):
    def raise_error(record, campaign):
        raise ValueError(f"rendering #{record.entry.number} failed")

    preview = await club.mod("retinue import", file=("club.csv", b"Retinue,Name\nAsh,Pike\nElm,Rook"))
    monkeypatch.setattr("bot.cogs.outbox.service.render_new_card", raise_error)

    await preview.press("Import")

    titles = [embed.title for message in club.channel.history() for embed in message.embeds]
    assert [title for title in titles if title.startswith("Imported")] == ["Imported Ash", "Imported Elm"]
