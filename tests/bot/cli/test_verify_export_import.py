"""`warchest verify`, `export` and `import`."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from bot.ledger.service import LedgerService
from bot.storage.database_url import DatabaseUrl
from bot.storage.store import Store
from rules.model.actions import Configure, Gain
from tests.support.club import execute_sql
from tests.support.game import MOD, build_request

pytestmark = pytest.mark.usefixtures("populated_ledger")

THIRD_ENTRY = "guild_id = 1 AND season = 1 AND number = 3"
DUMP_QUERIES = "SELECT * FROM entries ORDER BY 1, 2, 3", "SELECT * FROM treasuries ORDER BY 1, 2"


@pytest.mark.parametrize(
    ("statements", "expected_errors"),
    [
        ([f"UPDATE entries SET body = replace(body, ':30,', ':90,') WHERE {THIRD_ENTRY}"], ["#3 was edited"]),
        ([f"UPDATE entries SET body = 'x' WHERE {THIRD_ENTRY}"], ["#3 cannot be read"]),
        ([f"UPDATE entries SET interaction_id = 999999 WHERE {THIRD_ENTRY}"],
         ["#3 has a server or interaction column"]),
        ([f"DELETE FROM entries WHERE {THIRD_ENTRY}"], ["#3 is missing"]),
        (
            [f"UPDATE entries SET number = 99 WHERE {THIRD_ENTRY}", "UPDATE entries SET number = 3 WHERE number = 4",
             "UPDATE entries SET number = 4 WHERE number = 99"],
            ["#3 is out of place: it was written as #4", "#4 is out of place", "#5 does not follow from #4"],
        ),
        (["DELETE FROM entries WHERE number = 6"], ["1 has a stored balance for Alice", "2, #1 does not follow"]),
        (["DELETE FROM entries WHERE guild_id = 1 AND season = 1"], ["Season 1 is missing"]),
        (["UPDATE balances SET crowns = 999 WHERE season = 2"], ["Season 2 has a stored balance for Alice"]),
    ],
)  # fmt: skip
async def test_verify_reports_each_tampered_entry(run_cli, store, statements, expected_errors):
    assert (await run_cli("verify")).output.endswith("Verified 10 entries in 2 servers.\n")
    for statement in statements:
        await execute_sql(store, statement)

    code, output = await run_cli("verify")

    assert code == 1
    assert all(
        name in line and line.startswith("Server 1")
        for name, line in zip(expected_errors, output.splitlines(), strict=True)
    )


async def test_verify_detects_edit_with_recomputed_hash(run_cli, store):
    [(body,)] = await execute_sql(store, f"SELECT body FROM entries WHERE {THIRD_ENTRY}")
    forged = hashlib.sha256(body.replace("Alice", "Alicia").encode()).hexdigest()
    await execute_sql(
        store, f"UPDATE entries SET body = replace(body, 'Alice', 'Alicia'), hash = '{forged}' WHERE {THIRD_ENTRY}"
    )

    assert "#4 does not follow from #3" in (await run_cli("verify")).output


async def test_export_matches_documented_format(run_cli):
    await run_cli("export", "one.gz", "--guild", 1)

    header, *lines, footer = map(json.loads, gzip.decompress(Path("one.gz").read_bytes()).splitlines())

    assert header == {"type": "warchest ledger", "format": 3}
    assert footer == {"type": "end", "entries": 8}
    hashes = [hashlib.sha256(line["body"].encode()).hexdigest() for line in lines]
    assert hashes == [line["hash"] for line in lines]
    assert [json.loads(line["body"])["previous"] for line in lines] == ["", *hashes[:-1]]


async def test_export_and_import_preserve_ledger_and_allow_new_entries(run_cli, store, ledger, create_database):
    await ledger.submit(build_request(Configure(log_channel="55"), MOD))
    await run_cli("export", "all.gz")
    assert "Verified 11 entries" in (await run_cli("verify", "all.gz", database="sqlite:///none.db")).output
    assert not Path("none.db").exists()

    code, output = await run_cli("import", "all.gz", database=(url := await create_database()))

    assert code == 0
    assert output.splitlines()[-1] == "Imported 11 entries in 2 servers."
    imported_store = Store(DatabaseUrl.parse(url))
    assert [await execute_sql(imported_store, query) for query in DUMP_QUERIES] == [
        await execute_sql(store, query) for query in DUMP_QUERIES
    ]
    assert await LedgerService(imported_store).get_campaign(1) == await ledger.get_campaign(1)
    async with imported_store.open_reader() as reader:
        assert await reader.get_log_cursor(1) == (1, 55, 2, 3)
    assert (await LedgerService(imported_store).submit(build_request(Gain("on", crowns=1)))).record.after.crowns == 44
    await imported_store.aclose()


async def test_import_selects_one_guild_and_rejects_existing_ledger(run_cli, create_database):
    url = await create_database()
    await run_cli("export", "all.gz")
    assert "Imported 2 entries in 1 server" in (await run_cli("import", "all.gz", "--guild", 2, database=url)).output

    code, output = await run_cli("import", "all.gz", database=url)

    assert code == 1
    assert output == "Server 2 already has a ledger here, and import never overwrites.\nNothing was imported.\n"
    assert "Verified 2 entries" in (await run_cli("verify", database=url)).output
    assert "already exists" in (await run_cli("export", "all.gz")).output
    assert "no ledger for server 9" in (await run_cli("export", "nine.gz", "--guild", 9)).output


@pytest.mark.parametrize("option", [["--guild", 2], ["--despite-damage"]])
async def test_import_can_skip_corrupted_guild(run_cli, store, create_database, option):
    await execute_sql(store, "UPDATE entries SET body = replace(body, 'four', 'five')")
    await run_cli("export", "all.gz")
    url = await create_database()
    assert (await run_cli("import", "all.gz", database=url)).exit_code == 1

    assert (await run_cli("import", "all.gz", *option, database=url)).exit_code == 0

    assert "Verified 2 entries in 1 server" in (await run_cli("verify", database=url)).output


@pytest.fixture
async def lines(run_cli):
    await run_cli("export", "all.gz")
    return gzip.decompress(Path("all.gz").read_bytes()).splitlines(keepends=True)


@pytest.mark.parametrize(
    ("corrupt_lines", "cause"),
    [
        (lambda lines: b"".join(lines).replace(b"other", b"forge"), "Server 2: Season 1, #2 was edited"),
        (lambda lines: b"".join(lines[:3] + lines[4:]), "Season 1, #3 is missing"),
        (lambda lines: b"".join(lines[:-1]), "is truncated"),
        (lambda lines: b"".join(lines[:-2] + lines[-1:]), "contains 9 entries, but its footer says 10"),
        (lambda lines: b"".join(lines[1:]), "not the first part"),
        (lambda lines: b"".join(lines)[:-40], "Line 11 of"),
        (lambda lines: gzip.compress(b"".join(lines))[:-20], "cannot be read"),
        (lambda lines: b"".join(lines).replace(b'"format":3', b'"format":99', 1), "needs a newer Warchest"),
        (lambda lines: b"".join(lines + lines), "a line after its footer"),
        (lambda lines: b"".join(lines).replace(b'"guild":"2"', b'"guild":"9999999999999999999"'), "64 bits"),
        (lambda lines: b"Season,Entry\n1,1\n", "Line 1 of"),
        (lambda lines: b"", "not a ledger export"),
    ],
)
async def test_malformed_export_imports_nothing(run_cli, lines, create_database, corrupt_lines, cause):
    Path("damaged").write_bytes(corrupt_lines(lines))
    url = await create_database()

    for command in "verify", "import":
        code, output = await run_cli(command, "damaged", database=url)
        assert code == 1, output
        assert cause in output, output
    assert "Verified 0 entries" in (await run_cli("verify", database=url)).output


async def test_verify_accepts_parts_with_plain_text_bom_and_crlf(run_cli, lines):
    Path("part1").write_bytes(gzip.compress(b"".join(lines[:4])))
    Path("part2").write_bytes(b"\xef\xbb\xbf" + b"".join(lines[4:]).replace(b"\n", b"\r\n") + b"\r\n")

    assert await run_cli("verify", "part1", "part2") == await run_cli("verify")


async def test_erase_deletes_one_guild_after_confirmation(run_cli, store):
    assert "Erase server 1 and its 8 entries for good?" in (await run_cli("erase", "--guild", 1)).output
    assert await store.list_guilds() == [1, 2]

    assert (await run_cli("erase", "--guild", 1, "--yes")).exit_code == 0

    assert await execute_sql(store, "SELECT guild_id FROM entries UNION SELECT guild_id FROM balances") == [(2,)]
    assert "no ledger for server 1" in (await run_cli("erase", "--guild", 1, "--yes")).output
