"""House tables, seasons, standings, export and erasing."""

import csv
import gzip
import io
from pathlib import Path

import openpyxl
import pytest

from bot.cogs.reports.export import split_by_size
from bot.ledger.export import compress_lines, verify_files

EXAMPLE_TABLES = (Path(__file__).parents[4] / "examples" / "house-tables.toml").read_bytes()


async def test_edited_tables_apply_only_to_later_entries(club):
    earlier = await club.alice.roll_survival(3, 4)
    [current] = await (await club.mod("campaign tables")).read_files()
    await club.assert_rejected(club.mod("campaign tables", file=("t.toml", current)), "same tables")
    await club.assert_rejected(
        club.mod("campaign tables", file=("t.toml", current.replace(b"7-8 ", b"8   "))), "covers 7"
    )

    edited = current.replace(b'Salvage", crowns = 15', b'Salvage", crowns = 99')
    card = await club.mod("campaign tables", file=("tables.toml.txt", edited))

    assert card.is_public
    assert "Generic 7-8, Useful Salvage: crowns 15 → 99" in card
    assert "+99 Crowns" in await club.alice.roll_survival(3, 4)
    await club.restart_bot()
    assert "+15 Crowns" in await club.alice("history", entry=earlier.entry_number)
    assert await club.alice.get_treasury() == (114, 0)


@pytest.mark.simcord(settle_timeout=30)
async def test_example_file_adds_location_and_its_mishap_table(club):
    await club.mod("campaign tables", file=("house.toml", EXAMPLE_TABLES))
    assert "Won at Drowned Mill" in await club.alice.get_suggestions("survive", "result")
    assert "Millrace Table" in await club.alice.get_suggestions("roll", "what")
    assert "2–4 Soaked · 50.00%" in await club.alice("odds", table="millrace")
    assert "Caught a Beam" in await club.alice("roll", what="millrace", rolling=[5])

    chosen = await (await (await club.alice.roll_survival(1, 1, result="mill")).press("Choose fighter")).submit(
        name="Pike"
    )
    club.dice.queue_faces(1)

    assert "Swept Away\n## 🎲 1\nPike of Alice, after Through the Floor" in await chosen.press("Roll on Millrace Table")
    assert "Still open" not in await club.alice("treasury")


async def test_file_that_removes_tables_requires_confirmation_with_old_file_attached(club):
    await club.mod("campaign tables", file=("house.toml", EXAMPLE_TABLES))
    [current] = await (await club.mod("campaign tables")).read_files()

    upload = club.mod("campaign tables", file=("prices.toml", b"relic_prices = [20]"))
    prompt = await club.assert_rejected(upload, "Drowned Mill is removed", "Millrace Table is removed")

    assert await prompt.read_files() == [current]
    await club.restart_bot()
    assert "Removed: Drowned Mill" in await prompt.press("Load it")
    assert "Won at Drowned Mill" not in await club.alice.get_suggestions("survive", "result")
    await club.assert_rejected(prompt.press("Load it"), "changed since")


async def test_tables_confirmation_is_stale_after_another_load(club):
    await club.mod("campaign tables", file=("house.toml", EXAMPLE_TABLES))
    prompt = await club.mod("campaign tables", file=("prices.toml", b"relic_prices = [20]"))
    assert (
        await club.mod("campaign tables", file=("more.toml", EXAMPLE_TABLES + b'[market]\n2-12 = "Shut"'))
    ).is_public

    await club.assert_rejected(prompt.press("Load it"), "changed since")


async def test_misspelled_roll_on_requires_confirmation(club):
    misspelled = EXAMPLE_TABLES.replace(b'roll_on = "Millrace', b'roll_on = "Milrace')

    prompt = await club.assert_rejected(
        club.mod("campaign tables", file=("t.toml", misspelled)), "Milrace Table", "Millrace Table"
    )

    assert "New location: Drowned Mill" in await prompt.press("Load it")


async def test_error_report_longer_than_message_is_attached(club):
    rows = "".join(f'{roll} = {{ name = "A result of middling length", txt = "" }}\n' for roll in range(1, 61))

    rejection = await club.assert_rejected(
        club.mod("campaign tables", file=("t.toml", f"[table.A]\ndice = d60\n{rows}".encode()))
    )

    [report] = await rejection.read_files()
    assert report.count(b"Did you mean text?") == 60


@pytest.mark.simcord(settle_timeout=30)
async def test_fifty_full_tables_round_trip_through_download(club):
    rows = "".join(f'{roll} = {{ name = "{"n" * 60}", text = "{"t" * 200}" }}\n' for roll in range(1, 101))
    file_text = "".join(f"[table.Own {number}]\ndice = d%\n{rows}" for number in range(50))
    assert (await club.mod("campaign tables", file=("t.toml", file_text.encode()))).is_public

    [download] = await (await club.mod("campaign tables")).read_files()

    await club.assert_rejected(club.mod("campaign tables", file=("t.toml", download)), "same tables")


@pytest.mark.parametrize("carry", [True, False])
async def test_new_season_keeps_settings_and_carries_state_only_if_requested(club, carry):
    await club.mod("campaign settings", split_sales=True)
    await club.mod("campaign tables", file=("house.toml", EXAMPLE_TABLES))
    await club.alice("retinue setup", name="Hunters", crowns=40)
    await (await (await club.alice.roll_survival(1, 1, result="ruins")).press("Choose fighter")).submit(name="Pike")
    await club.bob("retinue setup", name="Wardens")
    await club.bob("retinue edit", retired=True)

    prompt = await club.assert_rejected(club.mod("campaign season", name="*Winter*", carry=carry), "closes Season 1")
    await club.restart_bot()
    assert "*Winter* begins" in await prompt.press("Start season")
    await club.assert_rejected(prompt.press("Start season"), "closed")

    assert await club.execute_sql("SELECT retinue, crowns FROM treasuries") == [("Hunters", 40 if carry else 0)]
    assert ("Pike rolls on the Doom Table" in await club.alice("treasury")) is carry
    assert (await club.alice("retinue setup", name="Hunters", crowns=5)).is_private is carry
    assert "Split sales: on" in await club.mod("campaign settings")
    assert "Won at Drowned Mill" in await club.alice.get_suggestions("survive", "result")
    assert await club.alice.get_suggestions("history", "season") == ["2: *Winter*", "1: Season 1"]
    assert "Collapse" in await club.alice("history", season="1")
    assert "Head of Season 1: #8" in await club.alice("audit", season="1")
    await club.assert_rejected(club.mod("ledger void", entry=5, reason="old"), "no entry #5 in this season")


@pytest.mark.simcord(settle_timeout=30)
async def test_standings_rank_retinues_per_season(club):
    await club.alice("retinue setup", name="$Hunters$ 狼", crowns=500)
    await club.alice.roll_survival(3, 4)
    await club.alice.roll_survival(3, 4, result="Drew")
    await club.bob.roll_survival(5, 5, result="ruins")
    await club.bob("sell", relics=1)
    await club.mod(
        "ledger void", entry=(await club.alice.roll_survival(6, 6, result="ruins")).entry_number, reason="No game"
    )
    await (await club.mod("campaign season", name="Winter", carry=False)).press("Start season")

    old_standings, new_standings = await club.bob("standings", season="1"), await club.bob("standings")

    assert "1 · Bob\n1W 0D 0L · 30 Crowns · 0 Relics\n2 · $Hunters$ 狼 · Alice\n0W 1D 1L · 530" in old_standings
    assert old_standings.messages[0].attachments[0].description.endswith("Bob 30 Crowns; $Hunters$ 狼 30 Crowns")
    assert new_standings.text.count("1 · ") == 2


async def test_csv_escapes_formulas_and_keeps_numbers_numeric(club):
    await club.alice("retinue setup", name="=1+1", crowns=50)
    await club.bob("retinue setup", name='Éowyn’s, "Own"')
    await club.alice("spend", note="a;=HYPERLINK(1)", crowns=20)
    await club.alice.roll_survival(5, 2, 4)
    await club.mod("ledger void", entry=(await club.alice("gain", note="typo", crowns=900)).entry_number, reason="typo")
    await club.mod("roll", note="-2+3")

    export = await club.bob("export")
    [data] = await export.read_files()

    assert export.is_private
    assert data.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert [row["Retinue"] for row in rows[1:3]] == ["'=1+1", 'Éowyn’s, "Own"']
    assert rows[3]["Details"].endswith("a;'=HYPERLINK(1)")
    assert rows[7]["Details"].startswith("'-2+3")
    assert rows[3]["By (Discord id)"] == f"id:{club.alice.id}"
    assert [row["Crowns change"] for row in rows[1:7]] == ["50", "0", "-20", "0", "0", "0"]
    assert rows[4]["Dice"] == "[5] 2 [4] = 9"
    assert rows[5]["Void"] == "void"
    assert rows[6]["Crowns after"] == "30"


@pytest.mark.simcord(settle_timeout=30)
async def test_ledger_export_with_maximum_size_tables_verifies(club, tmp_path):
    quotes = "'" + '"' * 170 + "'"  # each is escaped in the entry, and then again in its line
    rows = "".join(f"{roll} = {{ name = 'A', text = {quotes} }}\n" for roll in range(1, 101))
    file_text = "".join(f"[table.Own {number}]\ndice = d%\n{rows}" for number in range(50))
    assert (await club.mod("campaign tables", file=("t.toml", file_text.encode()))).is_public

    [export] = await (await club.mod("export", format="Ledger")).read_files()

    (export_path := tmp_path / "saved.gz").write_bytes(export)
    assert [(audit.entry_count, audit.problems) for audit in verify_files([export_path], lambda _: None)] == [(2, [])]


async def export_csv_rows(member):
    [data] = await (await member("export")).read_files()
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


async def test_csv_escapes_only_names_that_spreadsheets_convert(club):
    converted = ["007", "3-4", "TRUE", "Mar 1", "1 September", "@x", "-Ash-", "1e5", "(5)", "$5", "5 pm", "#N/A"]
    as_typed = ["Marauders 2", "Decoys 13", "1st Company", "3 Crows", "'Arry", "(Old) Guard", "#1 Crew", "May", "1 Ape"]
    for number, name in enumerate(converted + as_typed):
        await club.add_member(f"Player{number}")("retinue setup", name=name)

    rows = await export_csv_rows(club.bob)

    assert [row["Retinue"] for row in rows[1:]] == [f"'{name}" for name in converted] + as_typed


async def test_csv_lists_renamed_retinue_under_latest_name(club):
    await club.alice("gain", note="loot", crowns=5)
    await (await club.mod("campaign season", name="Winter", carry=True)).press("Start season")
    await club.alice("gain", note="loot", crowns=45)
    await club.alice("retinue edit", name="Hunters")
    await club.alice("spend", note="upkeep", crowns=20)

    rows = await export_csv_rows(club.bob)

    changes = [(row["Retinue"], int(row["Crowns change"])) for row in rows[1:]]
    assert changes == [("Hunters", 5), ("Hunters", 45), ("Hunters", 0), ("Hunters", -20)]


@pytest.mark.simcord(settle_timeout=30)
async def test_workbook_has_typed_cells_on_three_sheets(club):
    fighters = ["007", "https://a.example", "{=1}", "<r><t>x</t></r>", "<r>&</r>", "狼 🐺"]
    await club.alice("retinue setup", name="=1+1", crowns=50)
    await club.alice("fighter add", names=", ".join(fighters))
    await club.alice("fighter edit", fighter="007", note="3-4", experience=2)
    await club.alice("retinue edit", roster_cost=315)
    await club.bob.roll_survival(5, 5, result="ruins")
    await club.alice("spend", note="upkeep", crowns=20)
    spent_at = club.env.now().replace(tzinfo=None)

    [data] = await (await club.bob("export", format="Excel")).read_files()

    workbook = openpyxl.load_workbook(io.BytesIO(data))
    assert workbook.sheetnames == ["Standings", "Rosters", "Ledger"]
    standings, rosters, ledger = (list(sheet.values) for sheet in workbook)
    assert standings[1:] == [
        (1, "Bob", "Bob", 1, 0, 0, 15, 1, 15, None, None),
        (2, "=1+1", "Alice", 0, 0, 0, 30, 0, 0, 315, None),
    ]
    assert rosters[1] == ("=1+1", "Alice", "007", 2, None, "3-4", None, None)
    assert [row[2] for row in rosters[1:]] == fighters
    assert list(ledger[0]) == list((await export_csv_rows(club.bob))[0])
    spend = dict(zip(ledger[0], ledger[-1], strict=True))
    assert spend["Crowns change"] == -20
    assert spend["By (Discord id)"] == str(club.alice.id)
    assert abs(spend["Time (UTC)"] - spent_at).total_seconds() < 5
    for sheet in workbook:
        assert sheet.freeze_panes == "A2"
        assert sheet.auto_filter.ref == sheet.dimensions
        assert not [cell for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]


def test_oversized_export_is_split_losslessly():
    lines = [f"{number**9:x}\n".encode() for number in range(5000)]

    parts = split_by_size(4000, lines, compress_lines)

    assert len(parts) > 5
    assert max(map(len, parts)) <= 4000
    assert b"".join(map(gzip.decompress, parts)) == b"".join(lines)


async def test_erase_requires_delivered_current_export_and_confirmation_word(club, tmp_path):
    other_club = type(club)(club.env, club.store, club.dice)
    await other_club.alice("gain", note="kept", crowns=1)
    roll = await club.alice.roll_survival(3, 4)

    club.env.inject_error("POST", "/interactions/*/callback", status=413)
    assert (await club.mod("campaign erase")).buttons == []
    stale = await club.mod("campaign erase")
    await club.alice("gain", note="since", crowns=1)
    await club.assert_rejected(stale.press("Erase everything"), "changed since that export")
    offer = await club.mod("campaign erase")
    await club.assert_rejected((await offer.press("Erase everything")).submit(confirm="yes"), "Nothing was erased")

    assert (await (await offer.press("Erase everything")).submit(confirm="erase")).is_public

    assert await club.execute_sql("SELECT guild_id FROM entries UNION SELECT guild_id FROM balances") == [
        (other_club.guild.id,)
    ]
    assert "Nothing is recorded" in await club.alice("history")
    assert (await club.alice.roll_survival(3, 4)).entry_number == roll.entry_number
    await club.assert_rejected(roll.press("Shadow Market"), "closed")
    (export_path := tmp_path / "saved.gz").write_bytes((await offer.read_files())[0])
    assert [audit.entry_count for audit in verify_files([export_path], lambda _: None)] == [3]


async def test_guild_removal_erases_nothing(club):
    await club.alice("gain", note="loot", crowns=7)

    club.env.backend.emit("GUILD_DELETE", {"id": str(club.guild.id)})
    await club.env.settle()

    assert club.env.bot.get_guild(club.guild.id) is None
    assert await club.alice.get_treasury() == (7, 0)


@pytest.mark.parametrize(("command", "options"), [("survive", {"result": "Lost"}), ("market", {})])
async def test_ambiguous_table_dice_are_rejected_and_full_width_digits_are_parsed(club, command, options):
    await club.assert_rejected(club.mod(command, dice="11", **options), "total", "1 1")

    assert "[6] [4] = 10" in await club.mod(command, dice="\uff16-\uff14", **options)
