"""Gear, gifts, advancement, the price list and `/roster`, through the commands."""

import csv
from io import BytesIO, StringIO
from zipfile import ZipFile

import pytest

from bot.spreadsheets.prices import parse_price_list
from bot.spreadsheets.roster import parse_roster
from rules.model.actions import ImportedFighter
from rules.model.gear import Gear

PRICE_FILE = ("prices.csv", b"Item,Price,Shadow Market,Page\nSword,15,no,4\nPoison,20,yes,9\n")


@pytest.fixture
async def club(club):
    await club.alice("retinue setup", name="Hunters", crowns=100, relics=3)
    await club.alice("fighter add", names="Captain, Hand")
    await club.bob("retinue setup", name="Wardens")
    return club


async def read_roster(member, **options):
    [workbook] = await (await member("roster", **options)).read_files()
    [roster] = parse_roster(workbook, "roster.xlsx").retinues
    return roster


async def get_gear(member):
    """Return the quantity of each item, by holder and name."""
    roster = await read_roster(member)
    holders = {"Stash": roster.stash} | {fighter.name: fighter.gear for fighter in roster.fighters}
    return {(holder, item.name): item.quantity for holder, items in holders.items() for item in items}


async def settle_repair(club, command, entry):
    return await (await club.mod(f"ledger {command}", entry=entry, reason="x")).press("Settle the difference")


async def test_buy_modal_puts_sword_on_fighter_and_updates_card(club):
    card = await club.alice.roll_survival(3, 4)

    bought = await (await card.press("Buy")).submit(item="Sword", price="15", fighter="Hand")

    assert bought.updated_message
    assert "Bought Sword for 15 Crowns, carried by Hand" in bought
    assert await get_gear(club.alice) == {("Hand", "Sword"): 1}


async def test_resolve_puts_free_weapon_on_fighter(club):
    card = await club.alice.roll_survival(2, 3, result="Won at Ruins")

    resolved = await (await card.press("Resolve")).submit(gear="Axe", carrier="Captain")

    assert "Axe, carried by Captain" in resolved
    assert await get_gear(club.alice) == {("Captain", "Axe"): 1}


async def test_move_uses_stash_first_and_keeps_price(club):
    await club.alice("gear add", items="Sword [9]", fighter="Captain")
    await club.alice("buy", item="sword", price=15)

    await club.alice("gear move", item="Sword", fighter="Hand")

    captain, hand = (await read_roster(club.alice)).fighters
    assert captain.gear == (Gear("Sword", price=9),)
    assert hand.gear == (Gear("sword", price=15),)


async def test_remove_asks_which_holder_and_banks_crowns(club):
    await club.alice("gear add", items="Sword", fighter="Captain")
    await club.alice("gear add", items="Sword", fighter="Hand")

    prompt = await club.assert_rejected(club.alice("gear remove", item="Sword", crowns=7), "Which is it?")
    await prompt.press("From Hand")

    assert await get_gear(club.alice) == {("Captain", "Sword"): 1}
    assert await club.alice.get_treasury() == (107, 3)


async def test_item_suggestion_selects_its_holder(club):
    await club.alice("gear add", items="2x Sword")
    await club.alice("gear add", items="Sword", fighter="Hand")
    choices = await club.alice.actor.autocomplete(club.channel, "gear remove", "item", "sw")
    assert [choice["name"] for choice in choices] == ["Sword · 2 with the Stash", "Sword · with Hand"]

    await club.alice("gear remove", item=choices[1]["value"])

    assert await get_gear(club.alice) == {("Stash", "Sword"): 2}


async def test_suggestion_label_is_accepted_as_item(club):
    await club.alice("buy", item="Rope", price=2)
    [purchase_label] = await club.alice.get_suggestions("buy", "item")
    await club.alice("buy", item=purchase_label, price=2)
    [held_label] = await club.alice.get_suggestions("gear move", "item")

    await club.alice("gear move", item=held_label, fighter="Hand", quantity=2)

    assert await get_gear(club.alice) == {("Hand", "Rope"): 2}


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("gear move", {"item": "Swrod"}, "Did you mean Sword?"),
        ("gear move", {"item": "Sword"}, "already with the Stash"),
        ("gear remove", {"item": "Sword", "quantity": 2}, "quantity is 2, but the Stash has 1"),
        ("gear add", {"items": "Bow (long"}, "unclosed bracket"),
        ("gear add", {"items": ","}, "at least one item"),
        ("buy", {"item": "Bow"}, "Give the price of Bow"),
        ("buy", {"item": "Bow", "price": 1, "fighter": "Ghost", "shadow_market": True}, "not on the roster"),
        ("give", {"to": "Hunters", "crowns": 1}, "cannot give to itself"),
        ("give", {"to": "Wardens"}, "Say what to give"),
        ("give", {"to": "Wardens", "crowns": 101, "item": "Sword"}, "has 100 Crowns"),
        ("fighter advance", {"fighter": "Hand", "experience": 1, "result": "x"}, "has 0 Experience"),
        ("fighter advance", {"fighter": "Hand", "experience": 0}, "No Advancement table"),
    ],
)
async def test_invalid_option_is_rejected_with_cause(club, command, options, cause):
    await club.alice("gear add", items="Sword")

    await club.assert_rejected(club.alice(command, **options), cause)


async def test_twenty_first_item_on_fighter_is_rejected(club):
    await club.alice("gear add", items=", ".join(f"Item {number}" for number in range(20)), fighter="Hand")

    await club.assert_rejected(club.alice("buy", item="Bow", price=1, fighter="Hand"), "20 different items")


async def test_removed_fighter_gear_is_listed_and_claimed(club):
    await club.alice("gear add", items="Sword, 2x Dagger", fighter="Hand")
    card = await club.alice("fighter remove", fighter="Hand")
    assert "Gear to claim: Sword, 2 × Dagger" in card

    claimed = await (await card.press("Claim gear")).submit(kept=["2 × Dagger"])

    assert "Lost: Sword" in claimed
    assert await get_gear(club.alice) == {("Stash", "Dagger"): 2}
    await club.alice("undo")
    await club.alice("undo")
    assert await get_gear(club.alice) == {("Hand", "Sword"): 1, ("Hand", "Dagger"): 2}


async def test_advance_spends_experience_and_notes_result(club):
    await club.alice("fighter edit", fighter="Hand", experience=5)

    await club.alice("fighter advance", fighter="Hand", experience=4, result="Melee +1")

    assert (await read_roster(club.alice)).fighters[1] == ImportedFighter("Hand", experience=1, note="Melee +1")


async def test_advance_without_result_rolls_on_table_and_cannot_be_undone(club):
    tables = b'[table.Advancement]\ndice = "d6"\n1-3 = { name = "Tough" }\n4-6 = { name = "Quick" }\n'
    assert (await club.mod("campaign tables", file=("t.toml", tables))).is_public

    await club.alice("fighter advance", fighter="Hand", experience=0, rolling=[5])

    assert (await read_roster(club.alice)).fighters[1].note == "Quick"
    await club.assert_rejected(club.alice("undo"), "a roll is never undone")


async def test_upkeep_modal_shows_recorded_costs(club):
    await club.alice("fighter recruit", name="Scout", cost=30)
    await club.alice("buy", item="Bow", price=10, quantity=2, fighter="Scout")
    await club.alice("buy", item="Rope", price=4)

    form = await (await club.alice("treasury")).press("Upkeep")

    assert "50 in fighters and their gear, 4 in the Stash" in form.modal["components"][2]["description"]


async def test_gift_changes_both_retinues_and_is_undone_by_giver_only(club):
    await club.alice("buy", item="Sword", price=15, fighter="Hand")
    await club.bob.roll_survival(3, 4)
    crowns, relics = await club.bob.get_treasury()

    await club.alice("give", to="Wardens", crowns=30, relics=1, item="Sword")

    assert await club.alice.get_treasury() == (55, 2)
    assert await club.bob.get_treasury() == (crowns + 30, relics + 1)
    assert (await read_roster(club.bob)).stash == (Gear("Sword", price=15),)
    assert "Gave Sword" in await club.bob("history", retinue="Wardens")
    await club.assert_rejected(club.bob("undo"), "nothing to undo")
    await club.alice("undo")
    assert await club.bob.get_treasury() == (crowns, relics)
    assert await get_gear(club.alice) == {("Hand", "Sword"): 1}
    assert await get_gear(club.bob) == {}


async def test_gift_is_listed_on_recipient_post_game(club):
    card = await club.bob.roll_survival(3, 4)
    await club.alice("give", to="Wardens", crowns=30)

    assert "Received 30 Crowns from Hunters" in await (await card.press("Upkeep")).submit(crowns="1")


async def test_settled_void_of_spent_gift_returns_only_what_recipient_holds(club):
    gift = (await club.alice("give", to="Wardens", crowns=30)).entry_number
    await club.bob("spend", note="x", crowns=20)
    await club.assert_rejected(club.alice("undo"), "cannot be undone")

    assert "cannot cover it: 20 Crowns" in await settle_repair(club, "void", gift)

    assert await club.alice.get_treasury() == (80, 3)
    assert await club.bob.get_treasury() == (0, 0)
    await settle_repair(club, "restore", gift)
    assert await club.alice.get_treasury() == (70, 3)
    assert await club.bob.get_treasury() == (10, 0)
    [export] = await (await club.mod("export")).read_files()
    rows = list(csv.DictReader(StringIO(export.decode("utf-8-sig"))))
    assert sum(int(row["Crowns change"]) for row in rows if row["Retinue"] == "Wardens") == 10


async def test_settled_void_of_purchase_takes_item_from_its_new_owner(club):
    purchase = (await club.alice("buy", item="Sword", price=15)).entry_number
    await club.alice("gear move", item="Sword", fighter="Hand")
    await club.alice("give", to="Wardens", item="Sword")

    await settle_repair(club, "void", purchase)

    assert await club.alice.get_treasury() == (100, 3)
    assert await get_gear(club.bob) == {}
    await settle_repair(club, "restore", purchase)
    assert await get_gear(club.bob) == {("Stash", "Sword"): 1}


async def test_void_of_purchase_is_rejected_after_recipient_sold_item(club):
    purchase = (await club.alice("buy", item="Sword", price=15)).entry_number
    await club.alice("give", to="Wardens", item="Sword")
    sale = (await club.bob("gear remove", item="Sword", crowns=7)).entry_number

    await club.assert_rejected(club.mod("ledger void", entry=purchase, reason="x"), f"void #{sale} first")


async def test_large_gift_and_gift_to_own_retinue_need_review(club):
    await club.mod("ledger adjust", retinue="Hunters", reason="x", crowns=200)
    await club.alice("retinue add", name="Second")
    await club.alice("give", to="Wardens", crowns=110)
    large = (await club.alice("give", to="Wardens", crowns=111)).entry_number
    own = (await club.alice("give", to="Second", crowns=1)).entry_number

    assert sorted(await club.get_review_queue()) == [large, own]


async def test_price_list_supplies_price_and_reports_ignored_column(club):
    assert "Ignored columns: Page" in await club.mod("campaign prices", file=PRICE_FILE)

    assert "Bought Sword" in await club.alice("buy", item="sword")

    assert await club.alice.get_treasury() == (85, 3)
    await club.assert_rejected(club.alice("buy", item="Sward"), "Did you mean Sword?")


async def test_listed_market_item_makes_roll_and_pays_surcharge(club):
    await club.mod("campaign prices", file=PRICE_FILE)
    await club.assert_rejected(club.alice("buy", item="Poison", shadow_market=False), "Shadow Market item")
    await club.assert_rejected(club.alice("buy", item="Poisn", price=20), "but Poison is")

    roll = await club.alice("buy", item="Poison", fighter="Hand", rolling=[2, 3, 2])
    await roll.press("Buy Poison for 30 Crowns")

    assert (await read_roster(club.alice)).fighters[1].gear == (Gear("Poison", price=30),)
    await club.assert_rejected(club.alice("buy", item="Poison"), "no more items")


async def test_buy_suggests_listed_items_then_earlier_purchases(club):
    await club.alice("buy", item="Rope", price=2)
    await club.mod("campaign prices", file=PRICE_FILE)

    assert await club.bob.get_suggestions("buy", "item") == [
        "Sword · 15 Crowns",
        "Poison · 20 Crowns · Shadow Market",
        "Rope · last bought for 2 Crowns",
    ]


async def test_new_season_carries_gear_and_price_list(club):
    await club.mod("campaign prices", file=PRICE_FILE)
    await club.alice("buy", item="Sword", fighter="Hand")
    await club.alice("gear add", items="Rope")
    prompt = await club.mod("campaign season", name="Winter", carry=True)

    assert (await prompt.press(prompt.buttons[0])).is_public

    assert await get_gear(club.alice) == {("Stash", "Rope"): 1, ("Hand", "Sword"): 1}
    assert "Rope" in await club.alice("roster", season="1")
    [workbook] = await (await club.alice("campaign prices")).read_files()
    assert [item.is_shadow_market for item in parse_price_list(workbook, "p.xlsx").items] == [False, True]


async def test_cleared_price_list_requires_price(club):
    await club.mod("campaign prices", file=PRICE_FILE)

    await club.mod("campaign prices", clear=True)

    await club.assert_rejected(club.alice("buy", item="Sword"), "Give the price")


@pytest.mark.parametrize("text", ["=1+1", "'=x", "Total", "007", "2x Bow, long [3]", "TRUE"])
async def test_roster_workbook_reads_back_unusual_text(club, text):
    await club.mod("ledger adjust", retinue="Wardens", reason="x", crowns=50, relics=2)
    await club.bob("fighter recruit", name=text, cost=20)
    await club.bob("fighter edit", fighter=text, note=text, experience=3)
    await club.bob("buy", item=text, price=5, quantity=2, fighter=text)
    await club.bob("buy", item=text, price=1)

    roster = await read_roster(club.bob)

    assert roster.fighters == (ImportedFighter(text, experience=3, cost=20, gear=(Gear(text, 2, 5),), note=text),)
    assert roster.stash == (Gear(text, price=1),)
    assert roster.crowns == 19


@pytest.mark.parametrize("item_name", ["Item {}", "*" * 58 + "{}"])
async def test_full_roster_shows_every_item_and_prints_on_one_page(club, item_name):
    await club.bob("fighter add", names=", ".join(f"Warden {number}" for number in range(25)))
    for number in range(25):
        await club.bob("gear add", items=", ".join(map(item_name.format, range(8))), fighter=f"Warden {number}")

    page = await club.bob("roster")
    [workbook] = await page.read_files()
    text = page.text
    while more := [label for label in page.buttons if label.startswith("More")]:
        page = await page.press(more[0])
        text += page.text

    assert text.count(item_name.format(7)) == 25
    assert b'fitToPage="1"' in ZipFile(BytesIO(workbook)).read("xl/worksheets/sheet1.xml")


async def test_season_workbook_reads_back_fighter_named_stash(club):
    await club.alice("fighter add", names="Stash")
    await club.alice("gear add", items="Sword", fighter="Stash")

    [workbook] = await (await club.mod("export", format="Excel")).read_files()

    [roster] = parse_roster(workbook, "season.xlsx").retinues
    assert roster.fighters[-1] == ImportedFighter("Stash", gear=(Gear("Sword"),))


async def test_fix_offers_voids_that_recover_false_relics_given_away_and_sold(club):
    roll = (await club.bob.roll_survival(3, 4, scenario_relics=3)).entry_number  # the row pays 15 Crowns
    gift = (await club.bob("give", to="Hunters", relics=3)).entry_number
    sale = (await club.alice("sell", relics=6)).entry_number

    fix_prompt = await club.mod("ledger fix", entry=roll, reason="x", scenario_relics=0)
    gift_prompt = await fix_prompt.press(f"Void #{gift}")
    await gift_prompt.press(f"Void #{sale}")
    await gift_prompt.press("Settle the difference")
    await fix_prompt.press("Settle the difference")

    assert f"void #{gift} before you settle" in fix_prompt
    assert await club.bob.get_treasury() == (15, 0)
    assert await club.alice.get_treasury() == (100, 3)
