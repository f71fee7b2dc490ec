"""Reply formatting, and the validity of the commands and buttons that replies suggest."""

import pytest

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def start_season(club, name="Winter"):
    await (await club.mod("campaign season", name=name, carry=True)).press("Start season")


async def test_short_price_list_does_not_lower_large_gain_threshold(club):
    await club.mod("campaign tables", file=("t.toml", b"relic_prices = [20, 35, 50, 60]"))
    await club.alice.roll_survival(3, 4, scenario_relics=5, scenario_crowns=100)
    large_gain = await club.alice("gain", note="loot", relics=9)

    assert await club.get_review_queue() == [large_gain.entry_number]


async def test_audit_of_closed_season_does_not_offer_repair(club):
    await club.alice("gain", note="loot", crowns=500)
    await start_season(club)

    audit = await club.mod("audit", season="1")

    assert "This season is closed" in audit
    assert "repair or clear" not in audit


async def test_second_opening_balance_advises_undo_only_before_carry(club):
    await club.alice("retinue setup", name="Hunters", crowns=5)
    await club.assert_rejected(club.alice("retinue setup", name="Hunters", crowns=9), "/undo")
    await start_season(club)

    rejection = await club.assert_rejected(club.alice("retinue setup", name="Hunters", crowns=9), "/ledger adjust")

    assert "/undo" not in rejection


async def test_stale_erase_offers_no_retry(club):
    await club.alice("gain", note="loot", crowns=5)
    modal = await (await club.mod("campaign erase")).press("Erase everything")
    await club.alice("gain", note="loot", crowns=5)

    rejection = await club.assert_rejected(modal.submit(confirm="ERASE"), "Use /campaign erase again")

    assert rejection.buttons == []


async def test_season_prompt_asks_about_reused_name(club):
    await start_season(club, "Winter")
    await start_season(club, "Spring")

    assert "Season 1 is already called Winter" in await club.mod("campaign season", name="winter", carry=True)
    assert "already called" not in await club.mod("campaign season", name="Summer", carry=True)


async def test_odds_of_100_rows_are_paged_with_full_names(club):
    names = [f"A long and very descriptive result, number {number}" for number in range(1, 101)]
    rows = "".join(f'{number} = "{name}"\n' for number, name in enumerate(names, 1))
    await club.mod("campaign tables", file=("t.toml", f'[table.Loot]\ndice = "d100"\n{rows}'.encode()))

    page = await club.alice("odds", table="Loot")
    text = page.text
    for label in ("More (60)", "More (20)"):
        page = await page.press(label)
        text += page.text

    assert [name for name in names if f"{name} · " not in text] == []
