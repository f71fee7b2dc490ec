"""Edge cases of undo, ranking, market offers, ledger verification and retinue ownership."""

from hashlib import sha256

import pytest


async def test_undo_reverts_only_callers_entry(club):
    await club.alice("retinue setup", name="Hunters", crowns=100)
    await club.alice("spend", note="Upkeep", crowns=10)
    await club.mod("spend", note="A fine", crowns=3, retinue="Hunters")

    reply = await club.alice("undo")
    if reply.is_private:  # it may ask first, since someone else has changed the retinue
        await reply.press("Undo it")

    assert await club.alice.get_treasury() == (97, 0)


@pytest.mark.simcord(settle_timeout=30)
async def test_fewer_losses_break_standings_tie(club):
    cora = club.add_member("Cora")
    for member, losses in (club.alice, 2), (club.bob, 1), (cora, 3):
        for _ in range(losses):
            await member.roll_survival(1, 2)

    text = (await club.mod("standings")).text

    assert text.index("Bob") < text.index("Alice") < text.index("Cora")


async def test_buying_other_market_item_leaves_offer_open(club):
    await club.alice("retinue setup", name="Hunters", crowns=100)
    market = await club.alice("buy", item="Charm", price=10, shadow_market=True, rolling=(5, 5))
    await club.alice("buy", item="Rope", price=1, shadow_market=True)

    await market.press(next(label for label in market.buttons if "10 Crowns" in label))

    assert await club.alice.get_treasury() == (89, 0)


@pytest.mark.logs_errors
@pytest.mark.parametrize("currency", ["crowns", "relics"])
async def test_negative_balance_with_valid_hash_is_corruption(club, currency):
    await club.alice("gain", note="Loot", **{currency: 5})
    await club.alice("spend", note="Upkeep", **{currency: 5})
    [(body,)] = await club.execute_sql("SELECT body FROM entries WHERE number = 3")
    body = body.replace(f'"{currency}":-5', f'"{currency}":-6')
    await club.execute_sql(
        f"UPDATE entries SET body = '{body}', hash = '{sha256(body.encode()).hexdigest()}' WHERE number = 3"
    )
    await club.restart_bot()

    assert "#3 takes a balance below zero" in await club.alice("audit")
    await club.assert_rejected(club.alice("gain", note="More", crowns=1), "damaged")


async def test_setup_rejects_retinue_of_different_owner(club):
    await club.alice("retinue setup", name="Hunters")

    attempt = club.mod("retinue setup", name="Wardens", crowns=40, owner=club.bob, retinue="Hunters")

    await club.assert_rejected(attempt, "Hunters", "Bob")
