"""`warchest forget`."""

import asyncio
import gzip
import json
import shlex
import shutil
from contextlib import aclosing
from pathlib import Path

import click
import pytest
from msgspec.structs import replace

from bot.ledger import repository
from bot.ledger.requests import Caller
from bot.ledger.service import LedgerService
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from rules.base import Member
from rules.model.actions import (
    AddFighters,
    Buy,
    EditFighter,
    EditRetinue,
    Gain,
    Give,
    ImportedFighter,
    ImportRetinue,
    MoveGear,
    OpenSeason,
    Order,
    Review,
    Roll,
    RollLocation,
    SaveScenario,
    ScheduleBattle,
    SetUp,
    Side,
    Spend,
    Survive,
    Void,
)
from rules.model.gear import Gear
from rules.model.scenario import Scenario
from rules.projections.review import get_review_queue
from rules.tables.results import Result
from tests.support.club import execute_sql
from tests.support.game import MOD, build_request

FIXTURES = Path(__file__).parents[2] / "fixtures"
MEMBER_ID = 812345678901234567
OTHER_ID = 823456789012345678
MEMBER = Caller(Member(str(MEMBER_ID), "Zedekiah"))
RENAMED_MEMBER = Caller(Member(str(MEMBER_ID), "Quillon"))
WILL = Caller(Member(str(MEMBER_ID), "Will"))
OTHER_CALLER = Caller(Member(str(OTHER_ID), "Yvaine"))
IDENTIFIERS = (str(MEMBER_ID).encode(), MEMBER_ID.to_bytes(8), b"zedekiah", b"quillon")
SELECT_TREASURIES = "SELECT guild_id, season, retinue_id, crowns, relics FROM balances ORDER BY 1, 2, 3"
SELECT_HASHES = "SELECT guild_id, season, number, hash FROM entries"
MATCH_PROMPT = "Replace the name in brackets"
ACCEPT_ALL = "y\n" * 20
FIRST_GAIN = Gain("x", crowns=1)


def build_caller(name, member_id=MEMBER_ID):
    return Caller(Member(str(member_id), name))


async def submit_actions(ledger, *actions_and_callers, guild_id=1):
    for action, caller in actions_and_callers:
        await ledger.submit(build_request(action, caller, guild_id))


async def read_record(store, number, season=1):
    return (await LedgerService(store).get_history(1, season)).get_record(number)


async def read_note(store, number):
    return (await read_record(store, number)).action.note


async def read_retinue(store, owner_id):
    return (await LedgerService(store).get_campaign(1)).find_active_retinue(str(owner_id))


async def dump_stored_data(run_cli, store):
    """Return the bytes of a new export (new.gz), the derived tables and SQLite's files."""
    Path("new.gz").unlink(missing_ok=True)
    await run_cli("export", "new.gz")
    data = gzip.decompress(Path("new.gz").read_bytes())
    for table in "balances", "held_buttons":
        data += repr(await execute_sql(store, f"SELECT * FROM {table}")).encode()
    if store.database_url.sqlite_path:
        data += b"".join(
            path.read_bytes()
            for path in store.database_url.sqlite_path.parent.glob(f"{store.database_url.sqlite_path.name}*")
        )
    return data


def find_identifiers(data):
    return [identifier for identifier in IDENTIFIERS if identifier in data or identifier in data.lower()]


@pytest.fixture
async def three_guilds(ledger):
    await submit_actions(
        ledger,
        (Gain("loot", crowns=50), MEMBER),
        (AddFighters(("Young Zedekiah", "Quillon", "Zedekiah")), MEMBER),
        (Gain(f"from ZEDEKIAH's hoard, thanks <@{MEMBER_ID}> ({MEMBER_ID})", crowns=7), OTHER_CALLER),
        (RollLocation(("Zedekiah's garage", "Quillon's shed")), OTHER_CALLER),
        (OpenSeason("Winter", carry=True), MOD),
        (Gain("first", crowns=1), RENAMED_MEMBER),
        (EditRetinue(name="Quillon's Raiders"), RENAMED_MEMBER),
        (AddFighters(("Zedekiah II", "Quillon II")), MEMBER),
        (Spend("bread", crowns=5), RENAMED_MEMBER),
        (Gain("mine", crowns=1), OTHER_CALLER),
    )
    await submit_actions(ledger, (Gain("elsewhere, as Quillon", crowns=3), MEMBER), guild_id=2)
    await submit_actions(ledger, (Gain("unrelated", crowns=3), OTHER_CALLER), guild_id=3)
    await ledger.store_payloads(1, {"a": b"Zedekiah"})
    await ledger.store_payloads(3, {"a": b"\xcf" + MEMBER_ID.to_bytes(8)})


@pytest.fixture
async def will_notes(ledger):
    """Entries 3 and 4 are another member's notes: one has the verb "will", and one names the member Will."""
    await submit_actions(
        ledger,
        (Gain("Will found it", crowns=1), WILL),
        (Gain("Ann will miss two games", crowns=1), OTHER_CALLER),
        (Gain("loan from Will", crowns=1), OTHER_CALLER),
    )


async def test_accepting_every_match_removes_member_and_preserves_state(three_guilds, run_cli, store, create_database):
    treasuries = await execute_sql(store, SELECT_TREASURIES)
    hashes = await execute_sql(store, SELECT_HASHES)
    assert len(find_identifiers(await dump_stored_data(run_cli, store))) >= 3

    code, output = await run_cli("forget", MEMBER_ID, stdin=ACCEPT_ALL)

    assert code == 0, output
    assert "Server 1: redacted 10 entries" in output
    assert "Server 3" not in output
    assert find_identifiers(await dump_stored_data(run_cli, store)) == []
    assert await execute_sql(store, "SELECT * FROM held_buttons") == []
    assert await execute_sql(store, SELECT_TREASURIES) == treasuries
    assert {row[:3] for row in set(await execute_sql(store, SELECT_HASHES)) ^ set(hashes)} == {(1, 2, 7), (2, 1, 3)}
    assert (await run_cli("verify")).exit_code == 0
    assert (await run_cli("verify", "new.gz")).exit_code == 0
    url = await create_database()
    assert (await run_cli("import", "new.gz", database=url)).exit_code == 0
    assert (await run_cli("verify", database=url)).exit_code == 0

    ledger = LedgerService(store)
    retinues = (await ledger.get_campaign(1)).retinues.values()
    assert await read_note(store, 4) == "from Forgotten 1.2's hoard, thanks Forgotten 1 (1)"
    assert [retinue.name for retinue in retinues] == ["Forgotten 1's Raiders", "Yvaine"]
    assert (await ledger.submit(build_request(Void(2, "typo"), MOD))).record.after.crowns == 45
    assert (await ledger.submit(build_request(Gain("back", crowns=1), MEMBER))).record.after.crowns == 1


async def test_yes_redacts_own_text_and_lists_other_members_text(will_notes, run_cli, store):
    code, output = await run_cli("forget", MEMBER_ID, "--yes")

    assert code == 0
    assert await read_note(store, 2) == "Forgotten 1 found it"
    assert await read_note(store, 3) == "Ann will miss two games"
    assert await read_note(store, 4) == "loan from Will"
    assert "season 1, #3: Ann [will] miss two games" in output
    assert "season 1, #4: loan from [Will]" in output


async def test_yes_redacts_id_and_mention_in_other_members_text(three_guilds, run_cli, store):
    await run_cli("forget", MEMBER_ID, "--yes")

    assert await read_note(store, 4) == "from ZEDEKIAH's hoard, thanks Forgotten 1 (1)"


async def test_prompts_replace_only_accepted_matches(will_notes, run_cli, store):
    output = (await run_cli("forget", MEMBER_ID, stdin="n\ny\ny\n")).output

    assert output.count(MATCH_PROMPT) == 2
    assert await read_note(store, 3) == "Ann will miss two games"
    assert await read_note(store, 4) == "loan from Forgotten 1"


async def test_two_matches_in_one_text_get_separate_answers(ledger, run_cli, store):
    await submit_actions(ledger, (FIRST_GAIN, WILL), (Gain("Will will pay", crowns=1), OTHER_CALLER))

    await run_cli("forget", MEMBER_ID, stdin="y\nn\ny\n")

    assert await read_note(store, 3) == "Forgotten 1 will pay"


async def test_command_printed_by_yes_reviews_remaining_matches(will_notes, run_cli, store):
    output = (await run_cli("forget", MEMBER_ID, "--yes")).output
    arguments = shlex.split(output.partition("To review them: warchest")[2].splitlines()[0])

    code, output = await run_cli(*arguments, stdin="n\ny\ny\n")

    assert code == 0, output
    assert await read_note(store, 3) == "Ann will miss two games"
    assert await read_note(store, 4) == "loan from Forgotten 2"
    assert (await run_cli("verify")).exit_code == 0


async def test_one_answer_covers_every_copy_and_spelling_of_a_text(ledger, run_cli, store):
    await submit_actions(
        ledger,
        (FIRST_GAIN, WILL),
        (AddFighters(("Old Will",)), OTHER_CALLER),
        (EditFighter("old will", add_note="limps"), OTHER_CALLER),
        (EditFighter("OLD WILL", add_note="owes Will"), OTHER_CALLER),
        (OpenSeason("Winter", carry=True), MOD),
        (EditFighter("Old Will", remove_note="OWES WILL"), OTHER_CALLER),
    )

    output = (await run_cli("forget", MEMBER_ID, stdin=ACCEPT_ALL)).output

    assert output.count(MATCH_PROMPT) == 2
    assert (await read_record(store, 2, season=2)).action.remove_note == "OWES Forgotten 1"
    [fighter] = (await read_retinue(store, OTHER_ID)).fighters
    assert fighter.name == "Old Forgotten 1"
    assert fighter.notes == ["limps"]


async def test_identical_text_changes_only_in_the_members_retinue(ledger, run_cli, store):
    await submit_actions(ledger, (Gain("will pay", crowns=1), WILL), (Gain("will pay", crowns=1), OTHER_CALLER))

    await run_cli("forget", MEMBER_ID, "--yes")

    assert await read_note(store, 2) == "Forgotten 1 pay"
    assert await read_note(store, 3) == "will pay"


async def test_amendment_copy_of_own_text_is_redacted_and_moderators_reason_is_not(will_notes, ledger, run_cli, store):
    await submit_actions(ledger, (Void(2, "we will redo it"), MOD))

    await run_cli("forget", MEMBER_ID, "--yes")

    amendment = (await read_record(store, 5)).entry
    assert amendment.amended_event.before.action.note == "Forgotten 1 found it"
    assert amendment.action.reason == "we will redo it"


async def test_other_members_text_copied_by_forgotten_moderator_is_unchanged(ledger, run_cli, store):
    await submit_actions(
        ledger,
        (Gain("Ann will miss two games", crowns=1), OTHER_CALLER),
        (AddFighters(("Iron Will",)), OTHER_CALLER),
    )
    moderator = replace(MOD, member=WILL.member)
    await submit_actions(ledger, (Void(2, "Will erred"), moderator), (OpenSeason("Winter", carry=True), moderator))

    await run_cli("forget", MEMBER_ID, "--yes")

    amendment = (await read_record(store, 4)).entry
    assert amendment.action.reason == "Forgotten 1 erred"
    assert amendment.amended_event.before.action.note == "Ann will miss two games"
    assert (await read_retinue(store, OTHER_ID)).fighters[0].name == "Iron Will"


async def test_generated_text_follows_the_author_of_each_quoted_name(ledger, run_cli, store, dice):
    await submit_actions(ledger, (Gain("x", crowns=5000), WILL), (SetUp("Iron Will"), OTHER_CALLER))
    await submit_actions(ledger, (Gain("x", crowns=5000), OTHER_CALLER), (Review(2), MOD), (Review(4), MOD))
    dice.queue_faces(3, 4)
    await submit_actions(ledger, (Survive(Result("lost"), opponents=(Side(WILL.member, "Will"),)), OTHER_CALLER))

    await run_cli("forget", MEMBER_ID, "--yes")

    assert (await read_record(store, 5)).events[0].concerns[0].startswith("Forgotten 1 gained")
    assert (await read_record(store, 6)).events[0].concerns[0].startswith("Iron Will gained")
    assert (await read_record(store, 7)).action.opponents[0].retinue_name == "Forgotten 1"


async def test_transferred_retinue_loses_default_name(ledger, store, run_cli):
    await submit_actions(ledger, (FIRST_GAIN, MEMBER))
    await ledger.submit(build_request(EditRetinue(owner=OTHER_CALLER.member), MOD, retinue="Zedekiah"))

    await run_cli("forget", MEMBER_ID, "--yes")

    assert await execute_sql(store, "SELECT owner_id, retinue FROM treasuries") == [(OTHER_ID, "Forgotten 1")]


async def test_transferred_retinue_keeps_name_typed_by_new_owner(ledger, store, run_cli):
    await submit_actions(ledger, (FIRST_GAIN, WILL))
    await ledger.submit(build_request(EditRetinue(owner=OTHER_CALLER.member), MOD, retinue="Will"))
    await submit_actions(ledger, (EditRetinue(name="Iron Will"), OTHER_CALLER))

    await run_cli("forget", MEMBER_ID, "--yes")

    assert (await read_retinue(store, OTHER_ID)).name == "Iron Will"


async def test_entry_written_during_prompt_commits_and_is_listed(will_notes, ledger, run_cli, store, monkeypatch):
    loop = asyncio.get_running_loop()

    def write_entry_and_accept(prompt, **_):
        if prompt.startswith("Forget member"):
            submission = submit_actions(ledger, (Gain("Bo will lead", crowns=1), OTHER_CALLER))
            asyncio.run_coroutine_threadsafe(submission, loop).result(timeout=30)
        return True

    monkeypatch.setattr(click, "confirm", write_entry_and_accept)

    output = (await run_cli("forget", MEMBER_ID)).output

    assert await read_note(store, 4) == "loan from Forgotten 1"
    assert await read_note(store, 5) == "Bo will lead"
    assert "#5: Bo [will] lead" in output


async def test_second_redaction_invalidates_earlier_bodies(three_guilds, run_cli, store):
    condition = "guild_id = 1 AND season = 1 AND number = 4"
    earlier_rows = []
    for member_id in MEMBER_ID, OTHER_ID:
        earlier_rows += await execute_sql(store, f"SELECT body FROM entries WHERE {condition}")
        assert (await run_cli("forget", member_id, stdin=ACCEPT_ALL)).exit_code == 0

    assert (await run_cli("verify")).exit_code == 0
    assert b"Yvaine" not in await dump_stored_data(run_cli, store)
    assert await execute_sql(store, "SELECT owner_id FROM treasuries WHERE guild_id = 1 ORDER BY 1") == [(1,), (2,)]
    [(body,)] = await execute_sql(store, f"SELECT body FROM entries WHERE {condition}")
    for invalid_body in *(row[0] for row in earlier_rows), body.replace("hoard", "board"):
        escaped_body = invalid_body.replace("'", "''")
        await execute_sql(store, f"UPDATE entries SET body = '{escaped_body}' WHERE {condition}")
        await dump_stored_data(run_cli, store)
        for source in [], ["new.gz"]:
            code, output = await run_cli("verify", *source)
            assert code == 1
            assert output == "Server 1: Season 1, #4 was edited: it does not match its hash\n"


async def test_edited_or_deleted_redaction_entry_fails_verification(three_guilds, run_cli, store):
    await run_cli("forget", MEMBER_ID, "--yes")

    await execute_sql(store, "UPDATE entries SET body = replace(body, 'Warchest', 'Someone') WHERE guild_id = 1")
    await execute_sql(store, "DELETE FROM entries WHERE guild_id = 2 AND number = 3")

    output = (await run_cli("verify")).output
    assert "Server 1: Season 1, #2 was edited" in output
    assert "Server 2: Season 1, #2 was edited" in output


@pytest.mark.parametrize(
    "name", ["Chapel", "won", "Generic", "2d6", "Banked", "Captain", "Bob", "survival", "a", "(.*", "42"]
)
async def test_colliding_name_leaves_tables_results_and_other_retinues(ledger, run_cli, store, dice, name):
    member = build_caller(name)
    other = build_caller("Bob", OTHER_ID)
    await submit_actions(ledger, (FIRST_GAIN, other), (AddFighters(("Captain",)), other), (FIRST_GAIN, member))
    dice.queue_faces(3, 4)
    await submit_actions(ledger, (Survive(Result("won", "Chapel")), member), (Roll("2d6"), member))
    before = await ledger.get_history(1)

    await run_cli("forget", MEMBER_ID, "--yes")

    reloaded_ledger = LedgerService(store)
    after = await reloaded_ledger.get_history(1)
    assert after.campaign.rules == before.campaign.rules
    assert after.campaign.find_active_retinue(str(OTHER_ID)) == before.campaign.find_active_retinue(str(OTHER_ID))
    opened, *roll_events = after.records[4].events
    assert opened == replace(before.records[4].events[0], sides=opened.sides)
    assert [side.member for side in opened.sides] == [Member("1", "Forgotten 1")]
    assert [side.retinue_name for side in opened.sides] == [after.campaign.find_active_retinue("1").name]
    assert tuple(roll_events) == before.records[4].events[1:]
    assert after.records[5].events == before.records[5].events
    assert after.campaign.find_active_retinue("1").name.startswith("Forgotten 1")
    assert not (await reloaded_ledger.submit(build_request(Void(4, "typo"), MOD))).rejection


@pytest.mark.parametrize(
    ("name", "note", "expected"),
    [
        ("Ann", "Ann planned a banner for ann", "Forgotten 1 planned a banner for Forgotten 1"),
        ("Ann", "Ann paid Ann Lee", "Forgotten 1 paid Ann Lee"),
        ("Ann", "Ann™ and Anné", "Forgotten 1™ and Anné"),
        ("太郎", "太郎の軍団", "Forgotten 1の軍団"),
        ("O'Neil", "to O’Neil or O`Neil", "to Forgotten 1 or Forgotten 1"),
        ("Zoë Quill", "to Zoe Quill", "to Forgotten 1"),
        ("Zoe Quill", "café for ZOE\u0308  QUI\u00adLL, olé", "café for Forgotten 1, olé"),
        ("Søren Strauß", "to Soren STRAUSS!", "to Forgotten 1!"),
        ("Mary-Jo", "to \uff2dary\u2013Jo", "to Forgotten 1"),
        ("Ann", "Ann " + "x" * 196, "××× " + "x" * 196),
    ],
)
async def test_accepted_match_replaces_any_spelling_of_whole_name(ledger, run_cli, store, name, note, expected):
    other = build_caller("Ann Lee", OTHER_ID)
    await submit_actions(ledger, (FIRST_GAIN, build_caller(name)), (Gain(note, crowns=1), other))

    await run_cli("forget", MEMBER_ID, stdin=ACCEPT_ALL)

    assert await read_note(store, 3) == expected


async def test_yes_redacts_unaccented_spelling_in_own_text(ledger, run_cli, store):
    member = build_caller("Zoë Quill")
    await submit_actions(ledger, (SetUp("Zoe Quill's Band"), member), (AddFighters(("Zoe Quill",)), member))

    await run_cli("forget", MEMBER_ID, "--yes")

    assert b"Quill" not in await dump_stored_data(run_cli, store)


async def test_format_2_battles_and_reviews_lose_names_and_keep_state(run_cli):
    url = f"sqlite:///{shutil.copy(FIXTURES / 'format-2.db', 'old.db')}"
    async with aclosing(Store(DatabaseUrl.parse(url))) as store:
        await migrate_database(store)
        [(guild_id,)] = await execute_sql(store, "SELECT DISTINCT guild_id FROM entries")
        before = await LedgerService(store).get_history(guild_id, 1)
        treasuries = await execute_sql(store, SELECT_TREASURIES)
    member_ids = {record.entry.actor.name: record.entry.actor.id for record in before.records}

    for name in "Bob", "Cora":
        assert (await run_cli("forget", member_ids[name], database=url, stdin=ACCEPT_ALL)).exit_code == 0

    data = b"".join(path.read_bytes() for path in Path().glob("old.db*"))
    assert [text for text in ("Bob", "Cora", member_ids["Bob"], member_ids["Cora"]) if text.encode() in data] == []
    async with aclosing(Store(DatabaseUrl.parse(url))) as store:
        after = await LedgerService(store).get_history(guild_id, 1)
        assert await execute_sql(store, SELECT_TREASURIES) == treasuries
    assert sorted(after.campaign.battles.waiting.values()) == sorted(before.campaign.battles.waiting.values())
    assert (
        after.campaign.find_retinue_by_name("Ash Hunters").fighters
        == before.campaign.find_retinue_by_name("Ash Hunters").fighters
    )
    assert get_review_queue(after, after.campaign.updated_at) == {}


@pytest.mark.parametrize("fixture", ["format-1.db", "format-1-club.db"])
async def test_forgetting_every_format_1_member_keeps_format_and_treasuries(run_cli, fixture):
    url = f"sqlite:///{shutil.copy(FIXTURES / fixture, 'old.db')}"
    async with aclosing(Store(DatabaseUrl.parse(url))) as store:
        bodies = [json.loads(body) for (body,) in await execute_sql(store, "SELECT body FROM entries")]
        treasuries = await execute_sql(store, SELECT_TREASURIES)
    names_by_id = {body["entry"]["actor"]["id"]: body["entry"]["actor"]["name"] for body in bodies}

    for member_id in names_by_id:
        assert (await run_cli("forget", member_id, "--yes", database=url)).exit_code == 0

    data = b"".join(path.read_bytes() for path in Path().glob("old.db*"))
    assert [text for text in (*names_by_id, *names_by_id.values()) if f'"{text}"'.encode() in data] == []
    assert (await run_cli("verify", database=url)).exit_code == 0
    async with aclosing(Store(DatabaseUrl.parse(url))) as store:
        formats = [json.loads(body)["format"] for (body,) in await execute_sql(store, "SELECT body FROM entries")]
        assert formats.count(1) == len(bodies)
        assert await execute_sql(store, SELECT_TREASURIES) == treasuries


async def test_corrupt_ledger_is_skipped_and_other_guilds_are_redacted(three_guilds, run_cli, store):
    await execute_sql(store, "UPDATE entries SET body = replace(body, 'bread', 'broth')")

    code, output = await run_cli("forget", MEMBER_ID, stdin=ACCEPT_ALL)

    assert code == 1
    assert "Server 2: redacted 2 entries" in output
    assert "still in those damaged" in output
    assert "Season 2, #5 was edited" in (await run_cli("verify")).output


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected"),
    [
        ([50, "--yes"], "", "17 digits or more, not 50"),
        ([MEMBER_ID + 1, "--yes"], "", "No entry contains the id"),
        ([MEMBER_ID], "", "Aborted"),
        ([MEMBER_ID], "y\ny\nn\n", "Aborted"),
        ([], "", "either MEMBER_ID alone"),
        (["--name", "Will"], "", "both --guild and --name"),
        ([MEMBER_ID, "--guild", 1], "", "either MEMBER_ID alone"),
        (["--guild", 1, "--name", " "], "", "' ' is blank"),
        (["--guild", 1, "--name", "Zed"], "", "No entry of server 1 contains 'Zed'"),
        (["--guild", 9, "--name", "Will"], "", "No entry of server 9"),
        (["--guild", 1, "--name", "Will", "--yes"], "", "Ann [will] miss"),
    ],
)
async def test_invalid_or_unconfirmed_command_changes_nothing(will_notes, run_cli, store, arguments, stdin, expected):
    rows = await execute_sql(store, "SELECT * FROM entries")

    assert expected in (await run_cli("forget", *arguments, stdin=stdin)).output
    assert await execute_sql(store, "SELECT * FROM entries") == rows


async def test_missing_database_is_reported_and_not_created(run_cli):
    assert "no Warchest data" in (await run_cli("forget", MEMBER_ID, "--yes", database="sqlite:///none.db")).output
    assert not Path("none.db").exists()


async def test_bot_on_shared_database_stops_serving_names(three_guilds, run_cli, store, monkeypatch):
    if not store.is_shared:
        pytest.skip("PostgreSQL only: a running bot locks its SQLite file against this command")
    monkeypatch.setattr(repository, "SHARED_CACHE_TTL_SECONDS", 0)
    ledger = LedgerService(store)
    assert find_identifiers(repr([await ledger.get_history(1, season) for season in (1, 2)]).encode())

    await run_cli("forget", MEMBER_ID, stdin=ACCEPT_ALL)

    assert find_identifiers(repr([await ledger.get_history(1, season) for season in (1, 2)]).encode()) == []


async def test_item_named_after_member_is_redacted_identically_in_recipient_retinue(ledger, store, run_cli):
    await submit_actions(
        ledger,
        (AddFighters(("Pike",)), OTHER_CALLER),
        (Buy(Order("Blade of Zedekiah", 0)), MEMBER),
        (Give("Yvaine", item="Blade of Zedekiah"), MEMBER),
        (MoveGear("blade of zedekiah", "Pike"), OTHER_CALLER),
        (Gain("x", crowns=1), OTHER_CALLER),
        (Give("Zedekiah", crowns=1), OTHER_CALLER),
    )
    await store.aclose()

    assert (await run_cli("forget", str(MEMBER_ID), "--yes")).exit_code == 0

    assert find_identifiers(await dump_stored_data(run_cli, store)) == []
    assert (await read_retinue(store, OTHER_ID)).fighters[0].gear == (Gear("Blade of Forgotten 1", price=0),)


async def test_forget_redacts_imported_names_and_notes(ledger, run_cli, store):
    name = MEMBER.member.name
    fighter = ImportedFighter(name="Pike", note=f"Old wound\nPainted by {name}")
    await ledger.submit(build_request(ImportRetinue(name=f"{name} Guard", is_new=True, fighters=(fighter,)), MEMBER))

    code, _ = await run_cli("forget", MEMBER_ID, "--yes")

    bodies = "".join(body for (body,) in await execute_sql(store, "SELECT body FROM entries"))
    assert code == 0
    assert name not in bodies
    assert "Old wound" in bodies


async def test_moderators_scenario_is_unchanged_in_forgotten_members_roll(ledger, store, run_cli):
    scenario = Scenario("Last Will", experience=1, experience_for="Found the will")
    await submit_actions(ledger, (SaveScenario(scenario), MOD), (Survive(Result("lost"), scenario=scenario), WILL))

    await run_cli("forget", MEMBER_ID, "--yes")

    assert (await read_retinue(store, 1)).post_game.scenario == scenario


async def test_own_scenario_and_battle_note_are_redacted_in_every_copy(ledger, store, run_cli):
    scenario = Scenario("Tomb of Zedekiah", experience=1, experience_for="Found Zedekiah")
    await submit_actions(
        ledger,
        (SaveScenario(scenario), replace(MEMBER, can_manage_guild=True)),
        (Survive(Result("lost"), scenario=scenario), OTHER_CALLER),
        (ScheduleBattle((Side(OTHER_CALLER.member),), note="Zedekiah hosts"), MEMBER),
        (OpenSeason("Winter", carry=True), MOD),
    )
    await store.aclose()

    await run_cli("forget", MEMBER_ID, "--yes")

    assert find_identifiers(await dump_stored_data(run_cli, store)) == []
