"""The Shadow Market, open items, Experience and odds."""

import pytest


async def test_swindled_loss_is_capped_at_balance(club):
    await club.mod("gain", note="purse", crowns=10)

    card = await club.mod("market", dice="1 1 6")

    assert "💀 Mishap: Swindled" in card
    assert "Loss: 30 Crowns rolled, 10 paid" in card
    assert await club.mod.get_treasury() == (0, 0)


async def test_missing_third_die_is_rolled_by_bot(club):
    assert "Surcharge die: [2], rolled by the bot" in await club.mod("market", dice="2 3", rolling=[2])
    await club.assert_rejected(club.mod("market", dice="1 2 3 4", retinue="mod"), "one Shadow Market roll")


async def test_second_market_roll_is_rejected_with_first_result(club):
    await club.alice("market", rolling=(1, 2))

    await club.assert_rejected(club.alice("market"), "one Shadow Market roll", "Missed Contact", "[1] [2] = 3")
    assert club.dice.roll_count == 2


async def test_first_market_purchase_rolls_and_offers_allowed_quantity(club):
    await club.alice("gain", note="purse", crowns=100)
    order = {"item": "Charm", "price": 20, "quantity": 2, "shadow_market": True}

    roll = await club.alice("buy", **order, rolling=(2, 3, 4))
    assert "May buy 1 item at listed price +20 Crowns" in roll
    assert await club.alice.get_treasury() == (100, 0)
    await club.assert_rejected(club.alice("buy", **order), "allows 1 more item")

    assert "Bought Charm" in await roll.press("Buy Charm for 40 Crowns")
    assert await club.alice.get_treasury() == (60, 0)


async def test_offer_is_rejected_after_purchase_or_void(club):
    order = {"item": "Charm", "price": 0, "shadow_market": True}
    voided_roll = await club.alice("buy", **order, rolling=(5, 5))
    await club.mod("ledger void", entry=voided_roll.entry_number, reason="Too early")
    roll = await club.alice("buy", **order, rolling=(5, 5))
    await club.assert_rejected(voided_roll.press("Buy Charm for 0 Crowns"), "voided")

    assert (await club.alice("buy", **order)).buttons == ["Next steps"]
    await club.assert_rejected(roll.press("Buy Charm for 0 Crowns"), "already bought")


async def test_open_item_uses_new_fighter_name(club):
    await (await (await club.alice.roll_survival(1, 1, result="ruins")).press("Choose fighter")).submit(name="Pike")

    await club.alice("fighter edit", fighter="Pike", name="Jack")

    assert "Jack rolls on the Doom Table" in await club.alice("treasury")


async def test_buy_button_rejects_changed_price(club):
    await club.alice("gain", note="purse", crowns=100)
    roll = await club.alice("buy", item="Charm", price=20, shadow_market=True, rolling=(3, 4))
    await club.mod("ledger fix", entry=roll.entry_number, reason="cursed", modifier=-1, rolling=[3])

    await club.assert_rejected(roll.press("Buy Charm for 20 Crowns"), "price has changed to 35")
    assert (await roll.press("Buy Charm for 35 Crowns")).is_public


async def test_missed_battle_ends_on_next_roll_and_earns_no_experience(club):
    await club.alice("fighter add", names="Captain, Pike")
    await (await (await club.alice.roll_survival(1, 1)).press("Choose fighter")).submit(fighter="Pike")
    assert "Pike · 0 Experience\n↳ misses the next battle" in await club.alice("treasury")

    assert "Ended: Pike sat this battle out" in await club.alice.roll_survival(3, 4)
    await club.alice("fighter recruit", name="Tallow", cost=15)
    modal = await club.alice("experience")

    assert [option["label"] for option in modal.fields["absent"]["options"]] == ["Captain"]
    assert "made to miss it: Pike and Tallow" in str(modal.modal)
    assert "+1: Captain\nDid not fight: Pike, Tallow" in await modal.submit()
    assert "misses" not in await club.alice("treasury")


async def test_condition_ends_without_chosen_fighter(club):
    await (await (await club.alice.roll_survival(1, 1, result="chapel")).press("Choose fighter")).submit(name="Oss")
    second = await club.alice.roll_survival(1, 1, result="graveyard")
    assert "Ended: Sa −1 on Oss" in second

    assert "Ended: Open Grave, with no fighter chosen" in await club.alice.roll_survival(3, 4)
    await club.assert_rejected(second.press("Choose fighter"), "post-game passed")


async def test_open_item_blocks_nothing_and_resolves_from_treasury(club):
    await club.alice.roll_survival(1, 1, result="village")
    await club.alice.roll_survival(2, 3, result="ruins")

    treasury = await club.alice("treasury")
    assert treasury.buttons[:2] == ["Resolve: Broken Goods", "Choose fighter: Cellar Trap"]
    assert "Broken Goods resolved\nAlice\nAxe" in await (await treasury.press("Resolve: Broken Goods")).submit(
        note="Axe"
    )
    chosen = await (await treasury.press("Choose fighter: Cellar Trap")).submit(name="Pike")
    assert "Pike takes 2 Might hits and 2 Skill hits" in chosen
    await (await (await chosen.press("Next steps")).press("Resolve")).submit()

    assert "Still open" not in await club.alice("treasury")


async def test_fighter_modal_requires_exactly_one_answer(club):
    roll = await club.alice.roll_survival(6, 6, result="grove")
    for answers in {}, {"name": "Pike", "nobody": True}:
        await club.assert_rejected((await roll.press("Choose fighter")).submit(**answers), "Give one answer")

    assert "no survivors" in await (await roll.press("Choose fighter")).submit(nobody=True)
    assert await club.alice.get_treasury() == (0, 2)


async def test_out_of_action_fighter_earns_experience_for_felling_leader(club):
    await club.alice("fighter add", names="Captain, Pike")
    await club.alice.roll_survival(3, 4)
    await club.assert_rejected(
        (await club.alice("experience")).submit(absent=["Pike"], down=["Pike"]), "Pike did not fight"
    )

    card = await (await club.alice("experience")).submit(down=["Captain"], felled=["Captain"], unlisted="Oss, pike")

    assert "+2: Captain\n+1: Pike, Oss\nOut of Action: Captain" in card


async def test_fighter_edit_and_remove_update_roster(club):
    await club.alice("fighter add", names="Pike, Oss")
    await club.alice("fighter edit", fighter="Pike", experience=5, note="Limps")
    await club.assert_rejected(club.alice("fighter edit", fighter="Pike", experience=-6), "has 5 Experience")
    await club.assert_rejected(club.alice("fighter edit", fighter="Pike", name="OSS"), "two fighters")
    assert "Experience −4, making 1" in await club.alice("fighter edit", fighter="Pike", experience=-4, note="-")
    await club.alice("fighter remove", fighter="oss", note="Drowned")

    assert "Fighters\nPike · 1 Experience\nSeason 1" in await club.alice("treasury")


async def _fund_and_roll(club, *dice, **options):
    await club.alice("gain", note="purse", crowns=100, relics=4)
    return await club.alice.roll_survival(*dice, **options)


async def _create_market_offer(club):
    await _fund_and_roll(club, 3, 4)
    return await club.alice("buy", item="Charm", price=5, shadow_market=True, rolling=(6, 6))


async def _create_doom_item(club):
    await club.mod("campaign tables", file=("t.toml", b'[table.Doom]\ndice="d2"\n1-2="Shaken"'))
    return await (await (await _fund_and_roll(club, 1, 1, result="ruins")).press("Choose fighter")).submit(name="Pike")


# Per button: card factory, label, modal answers, and whether it stays valid after its post-game.
BUTTONS = {
    "choose": (lambda club: _fund_and_roll(club, 1, 1), "Choose fighter", {"name": "Pike"}, False),
    "resolve": (lambda club: _fund_and_roll(club, 2, 3, result="ruins"), "Resolve", {}, True),
    "roll on": (_create_doom_item, "Roll on Doom", None, True),
    "sell": (lambda club: _fund_and_roll(club, 3, 4), "Sell Relics", {"relics": "1 Relic for 15 Crowns"}, False),
    "gear": (lambda club: _fund_and_roll(club, 3, 4), "Buy", {"item": "Axe", "price": "5"}, False),
    "upkeep": (lambda club: _fund_and_roll(club, 3, 4), "Upkeep", {"crowns": "5"}, False),
    "market": (lambda club: _fund_and_roll(club, 3, 4), "Shadow Market", None, False),
    "buy": (_create_market_offer, "Buy Charm for 5 Crowns", None, False),
    "experience": (lambda club: _fund_and_roll(club, 3, 4), "Experience", {"unlisted": "Pike"}, True),
}
parametrize_buttons = pytest.mark.parametrize(
    ("create_card", "label", "answers", "is_persistent"), BUTTONS.values(), ids=BUTTONS
)


@parametrize_buttons
async def test_button_works_once_for_owner_only_after_restart(club, create_card, label, answers, is_persistent):
    card = await create_card(club)
    await club.restart_bot()
    await club.assert_rejected(card.press(label, by=club.bob), "Only a moderator can act for Alice")
    original_components = card.messages[0].components

    first = await card.press(label)
    if answers is not None:
        second = await card.press(label)
        first = await first.submit(**answers)
        await club.assert_rejected(second.submit(**answers))
    else:
        # A second press can be in flight before the update that removes the button.
        club.env.backend.get_message(club.channel.id, card.messages[0].id).components = original_components
        await club.assert_rejected(card.press(label))

    assert bool(first.updated_message) == ("Post-game of Alice" in card)
    assert len(first.requests) == len(first.messages)  # a roll's own card is the only second one


@parametrize_buttons
async def test_expired_button_is_rejected_with_cause(club, create_card, label, answers, is_persistent):
    card = await create_card(club)
    await club.alice.roll_survival(3, 4)
    if is_persistent:
        assert label in (await club.alice("treasury")).buttons or (await card.press(label)).modal
    else:
        await club.assert_rejected(card.press(label), "post-game", "passed")

    await (await club.mod("campaign season", name="Winter", carry=False)).press("Start season")

    await club.assert_rejected(card.press(label), "season that is closed")


async def test_sell_button_checks_owner_and_post_game_before_opening_modal(club):
    roll = await club.alice.roll_survival(5, 5, opponent=club.bob)
    await club.assert_rejected(roll.press("Sell Relics", by=club.bob), "Only a moderator")
    await club.alice.roll_survival(3, 4)

    await club.assert_rejected(roll.press("Sell Relics"), "post-game has passed")
    assert (await roll.press("Roll mine", by=club.bob)).modal  # a seat outlasts the reporter's post-game


async def test_odds_reply_has_chart_with_alt_text(club):
    odds = await club.alice("odds", table="ruins", scavengers=3)

    assert odds.is_private
    assert "Expect 1.391 Relics and 11.52 Crowns" in odds
    assert "12 Deep Vault · 19.62%\n+2 Relics, +30 Crowns" in odds
    [chart] = odds.messages[0].attachments
    assert "Deep Vault 19.62%" in chart.description
    assert (await chart.read()).startswith(b"\x89PNG")
    market = await club.alice("odds", table="Shadow Market", modifier=1, public=True)
    assert market.is_public
    assert "2 Swindled · 2.78%" in market
    assert "2 Collapse · <0.01%" in await club.alice("odds", table="ruins", scavengers=30)


@pytest.mark.parametrize(("crowns", "expects_warning"), [(20, True), (25, False)])
async def test_duplicate_gain_gets_warning(club, crowns, expects_warning):
    first = await club.alice("gain", note="Looting", crowns=20)
    second = await club.alice("gain", note="Looting", crowns=crowns)
    assert (f"The same as #{first.entry_number}. If it was sent twice" in second) == expects_warning


async def test_duplicate_warning_appears_only_on_new_card(club):
    for _ in range(2):
        card = await club.alice("buy", item="Rope", price=0)
    [spreadsheet] = await (await club.alice("export")).read_files()

    assert "If it was sent twice" in card
    assert "sent twice" not in await club.alice("history")
    assert "sent twice" not in await club.alice("history", entry=card.entry_number)
    assert b"sent twice" not in spreadsheet
