from bot.ledger import service
from rules.model.actions import Gain
from tests.support.club import execute_sql
from tests.support.game import build_request


async def test_payload_is_readable_by_its_guild_until_erased(ledger):
    await ledger.submit(build_request(Gain("loot", crowns=1)))
    await ledger.store_payloads(1, {"a": b"\x00\xff", "b": b"two"})

    assert await ledger.get_stored_payload(1, "a") == b"\x00\xff"
    assert await ledger.get_stored_payload(1, "c") is None
    assert await ledger.get_stored_payload(2, "a") is None

    await ledger.erase_guild(1, await ledger.get_head_hash(1))
    assert await ledger.get_stored_payload(1, "a") is None


async def test_payloads_over_limit_evict_oldest(ledger, store, monkeypatch):
    monkeypatch.setattr(service, "MAX_STORED_PAYLOADS", 2)
    await ledger.store_payloads(2, {"other": b""})
    for key in "abac":
        await ledger.store_payloads(1, {key: b""})

    assert await execute_sql(store, "SELECT key FROM held_buttons ORDER BY key") == [("a",), ("c",), ("other",)]


async def test_payload_expires_after_seven_days(ledger, store):
    await ledger.store_payloads(1, {"old": b"x", "young": b"y"})
    await execute_sql(store, "UPDATE held_buttons SET held_at = held_at - 604700")
    await execute_sql(store, "UPDATE held_buttons SET held_at = held_at - 101 WHERE key = 'old'")

    assert await ledger.get_stored_payload(1, "old") is None
    assert await ledger.get_stored_payload(1, "young") == b"y"
