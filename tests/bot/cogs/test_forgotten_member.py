"""A guild's cards and history after the host has redacted a member."""

from bot.ledger.forget import MemberTarget, forget_target


async def test_forgetting_member_preserves_card_hashes_and_buttons(club):
    roll = await club.alice.roll_survival(6, 6, result="chapel", opponent=club.bob)
    await club.bob("gain", note="loot", crowns=5)
    assert "Bob" in roll

    await forget_target(club.store, MemberTarget(member_id=club.bob.id))
    await club.restart_bot()

    history = await club.alice("history")
    assert roll.embeds[0].footer.text.split()[-1] in await club.alice("history", entry=2)
    assert "A member was forgotten" in history
    assert "Against Forgotten 1" in history
    assert "Bob" not in history
    assert "intact" in await club.alice("audit")
    sale_modal = await roll.press("Sell Relics")
    assert "30 Crowns" in await sale_modal.submit(relics="2 Relics for 30 Crowns")
