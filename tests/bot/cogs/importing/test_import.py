"""`/retinue import`, and the opening record of `/retinue setup`."""

import io
from pathlib import Path

import pytest
from msgspec.structs import replace
from openpyxl import load_workbook

pytestmark = pytest.mark.simcord(settle_timeout=30)

EXAMPLE_ROSTER = (Path(__file__).parents[4] / "examples/roster.csv").read_text(encoding="utf-8")


async def preview_file(member, text, **options):
    return await member("retinue import", file=("roster.csv", text.encode()), **options)


async def import_file(member, text, **options):
    return await (await preview_file(member, text, **options)).press("Import")


async def get_retinue(club, name):
    return (await club.env.bot.ledger.get_campaign(club.guild.id)).get_retinue(name)


async def test_club_of_eleven_takes_12_commands_and_leaves_audit_clean(club):
    rows = [
        f'Band {number},Someone {number},{100 + number},2,{number},1,3,Pike,{number},"Sword [15], 2x Dagger"'
        for number in range(11)
    ]
    players = [club.add_member(f"Player {number}") for number in range(11)]

    cards = await import_file(
        club.mod, "\n".join(["Retinue,Player,Crowns,Relics,Wins,Draws,Losses,Name,XP,Gear", *rows])
    )
    for number, player in enumerate(players):
        await club.mod("retinue edit", retinue=f"Band {number}", owner=player)

    assert cards.is_public
    assert [embed.title for embed in cards.embeds] == [f"Imported Band {number}" for number in range(11)]
    assert await players[7].get_treasury() == (107, 2)
    assert "Pike · 7 Experience" in await players[7]("treasury")
    assert "10W 1D 3L" in await club.alice("standings")
    assert await club.get_review_queue() == []
    assert "is intact" in await club.mod("audit")


async def test_preview_is_private_and_lists_ignored_columns_and_skipped_rows(club):
    attempt = preview_file(club.alice, "Name,XP,Colour\nHeroes\nPike,3,red\nTotal,3")

    await club.assert_rejected(attempt, "Pike · 3 Experience", "Ignored columns: Colour", "2 (“Heroes”), 4 (“Total”)")


async def test_second_import_adds_nothing_even_after_play(club):
    preview = await preview_file(club.mod, EXAMPLE_ROSTER)
    await preview.press("Import")
    await club.assert_rejected(preview.press("Import"), "since that preview")
    await club.mod("fighter remove", fighter="Rook", retinue="Example Hunters")
    await club.mod("gear move", item="Rope", fighter="Jürgen", retinue="Sample Wardens")

    second_preview = await club.assert_rejected(preview_file(club.mod, EXAMPLE_ROSTER), "Nothing to import")

    assert second_preview.buttons == []


async def test_rejection_of_last_retinue_imports_none(club):
    await club.bob("retinue setup", name="Example Hunters")
    preview = await preview_file(club.mod, EXAMPLE_ROSTER)
    await club.bob("retinue edit", retired=True)

    await club.assert_rejected(preview.press("Import"), "Example Hunters is retired")


async def test_file_merges_by_name_after_setup(club):
    await club.mod("retinue setup", name="example hunters", owner=club.bob, crowns=7)
    await club.bob("fighter add", names="Pike")

    preview = await preview_file(club.mod, EXAMPLE_ROSTER)
    await preview.press("Import")

    retinue = await get_retinue(club, "Example Hunters")
    assert "treasury is left unchanged" in preview
    assert await club.bob.get_treasury() == (7, 0)
    assert {fighter.name: fighter.experience for fighter in retinue.fighters} == {"Pike": 7, "Rook": 0}


async def test_player_is_matched_by_known_name_or_mention(club):
    await club.alice("gain", note="loot", crowns=1)

    await import_file(club.mod, f"Retinue,Player,Name\nOne,alice,Pike\nTwo,<@{club.bob.id}>,Rook\nThree,Cora,Oss")

    assert (await get_retinue(club, "One")).crowns == 1
    assert (await get_retinue(club, "Two")).owner.id == str(club.bob.id)
    assert (await get_retinue(club, "Three")).is_held


async def test_held_retinue_is_not_moderators_default(club):
    await import_file(club.mod, EXAMPLE_ROSTER)

    await club.mod("retinue setup", name="Mine")

    assert (await get_retinue(club, "Mine")).fighters == ()


async def test_player_cannot_import_club_or_another_players_retinue(club):
    await club.bob("retinue setup", name="Rivals")

    await club.assert_rejected(preview_file(club.alice, EXAMPLE_ROSTER), "Only a moderator")
    await club.assert_rejected(preview_file(club.alice, "Retinue,Name\nRivals,Pike"), "Only a moderator")


async def test_invalid_cell_is_named_with_its_row(club):
    await club.assert_rejected(preview_file(club.alice, "Name,XP\nPike,1\nRook,lots"), "Row 3, column B", "lots")


async def test_undone_import_can_be_corrected(club):
    await import_file(club.alice, "Retinue,Name,XP,Crowns\nHunters,Pike,30,500")
    await club.alice("undo")

    await import_file(club.alice, "Retinue,Name,XP,Crowns\nHunters,Pike,3,50")

    assert await club.alice.get_treasury() == (50, 0)
    assert "Pike · 3 Experience" in await club.alice("treasury")


async def test_maximum_roster_fits_preview_card_and_history(club):
    gear = ", ".join(f"{'*' * 57}{number:03}" for number in range(20))
    rows = [f'{"_" * 57}{number:03},100000,"{gear}",{"😀" * 1000}' for number in range(25)]

    preview = await preview_file(club.alice, "\n".join(["Name,XP,Gear,Notes", *rows]))
    card = await preview.press("Import")

    assert (await preview.read_files())[0].count(b"100,000 Experience") == 25
    assert "Imported" in await club.alice("history")
    assert (await club.mod("ledger void", entry=card.entry_number, reason="Wrong file")).is_public


async def test_opening_record_counts_once_and_is_not_carried(club):
    await club.alice("retinue setup", name="Hunters", wins=3, draws=1, losses=2)
    await club.assert_rejected(club.alice("retinue setup", name="Hunters", wins=1), "already has its opening wins")
    await club.alice.roll_survival(3, 4)

    assert "3W 1D 3L" in await club.alice("standings")
    workbook = load_workbook(io.BytesIO((await (await club.alice("export", format="Excel")).read_files())[0]))
    header, row = workbook["Standings"].values
    assert dict(zip(header, row, strict=True))["Won"] == 3

    await (await club.mod("campaign season", name="Winter", carry=True)).press("Start season")
    assert "0W 0D 0L" in await club.alice("standings")


async def test_roster_workbook_imports_back_to_same_roster(club):
    await club.alice("retinue setup", name="Hunters", crowns=90, relics=2)
    await club.alice("fighter add", names="=SUM(A1), Stash, Total, Heroes, Zoë")
    await club.alice("fighter edit", fighter="=SUM(A1)", experience=4, note="=1+1", cost=30)
    await club.alice("fighter edit", fighter="=SUM(A1)", note="+1 Sa")
    await club.alice("buy", item="=Sword, long", price=15, fighter="Stash")
    await club.alice("gear add", items="2x Rope")
    await club.alice("retinue edit", roster_cost=250)
    [workbook] = await (await club.alice("roster")).read_files()

    await (await club.bob("retinue import", file=("roster.xlsx", workbook))).press("Import")

    original = await get_retinue(club, "Hunters")
    copy = await get_retinue(club, "Bob")
    assert [replace(fighter, id=0) for fighter in copy.fighters] == [
        replace(fighter, id=0) for fighter in original.fighters
    ]
    assert copy.fighters[0].note == "=1+1\n+1 Sa"
    assert copy.stash == original.stash
    assert copy.roster_cost == 250
    assert await club.bob.get_treasury() == (75, 2)
    await club.assert_rejected(club.alice("retinue import", file=("roster.xlsx", workbook)), "Nothing to import")


async def test_price_list_in_code_page_gets_encoding_warning(club):
    reply = await club.mod("campaign prices", file=("prices.csv", "Item,Price\nÉpée,5".encode("cp1252")))

    assert "Check the spelling of “Épée”. If it is wrong, save the file as .xlsx or CSV UTF-8." in reply


async def test_every_imported_card_is_posted_when_responses_fail(club):
    preview = await preview_file(club.mod, EXAMPLE_ROSTER)
    club.env.inject_error("POST", "/webhooks/*", status=404)

    await preview.press("Import")
    await club.advance_time(30)

    titles = [embed.title for message in club.channel.history() for embed in message.embeds]
    assert titles.count("Imported Sample Wardens") == 1
    assert titles.count("Imported Example Hunters") == 1


async def test_imported_club_survives_restart_and_new_season(club):
    await import_file(club.mod, EXAMPLE_ROSTER)
    await club.restart_bot()
    await (await club.mod("campaign season", name="Winter", carry=True)).press("Start season")

    await club.mod("retinue edit", retinue="Example Hunters", owner=club.bob)

    assert "85 Crowns" in await club.bob("treasury")
    assert await club.get_review_queue() == []


async def test_own_roster_workbook_does_not_duplicate_unclaimed_gear(club):
    await import_file(club.alice, "Name,Gear\nPike,Sword\nScout,Bow")
    await club.alice("fighter remove", fighter="Pike")
    [workbook] = await (await club.alice("roster")).read_files()

    await club.assert_rejected(club.alice("retinue import", file=("roster.xlsx", workbook)), "Nothing to import")


async def test_preview_names_omitted_stash_item_and_roster_cost(club):
    await import_file(club.alice, "Name,Gear,Roster Cost\nStash,Rope,100")

    preview = await preview_file(club.alice, "Name,Gear,Roster Cost\nPike,Sword,\nStash,3x Rope,120")

    assert "left unchanged: Rope" in preview
    assert "Roster Cost is left unchanged" in preview
