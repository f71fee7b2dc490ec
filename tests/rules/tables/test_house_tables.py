from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from rules import limits
from rules.errors import ActionRejectedError
from rules.tables.dice import Dice
from rules.tables.house.compare import describe_changes, describe_removals, describe_similar_names
from rules.tables.house.reader import get_default_ruleset, parse_ruleset
from rules.tables.house.writer import serialize_ruleset
from rules.tables.results import is_result_keyword
from rules.tables.ruleset import Row, Table, find_table
from rules.tables.titles import find_table_by_title
from rules.text import normalize_whitespace

EXAMPLE_TABLES = (Path(__file__).parents[3] / "examples" / "house-tables.toml").read_text(encoding="utf-8")
FULL_FILE = serialize_ruleset(parse_ruleset(EXAMPLE_TABLES.encode()))


def test_written_file_loads_as_same_rules():
    escaped = '[table."“É\\"\\\\ #1"]\ndice="2d6"\nreward=true\n2-12={name="a = “b”, \'c\' 😀", text="3–4 # no"}'
    for rules in get_default_ruleset(), parse_ruleset(EXAMPLE_TABLES.encode()), parse_ruleset(escaped.encode()):
        assert parse_ruleset(serialize_ruleset(rules).encode()) == rules


@pytest.mark.parametrize(
    "file_text",
    [
        "\ufeff" + FULL_FILE.replace("\n", "\r\n"),
        FULL_FILE.replace("\n", "\r"),
        FULL_FILE.replace("3-4 ", "3–4 ").replace("5-6 ", "5 - 6").replace("7-8 ", '"7—8"').replace("Sa -1", "SA −1"),
        FULL_FILE.replace('survival."Ruins"', "Survival.RUINS")
        .replace("crowns =", "Crowns =")
        .replace("[market]", "[MARKET]"),
        FULL_FILE.replace('1    = { name = "Ruins" }', '1 = "ruins"').replace("crowns = 10", 'crowns = "10"'),
        FULL_FILE.replace('"Empty Road"', "“Empty Road”")
        .replace('"Hidden Grove"]', "“hidden grove”]")
        .replace(" = ", "\xa0=\t"),
        f"```toml\n{FULL_FILE}```",
        FULL_FILE.replace('"Drowned Mill"]', "Drowned Mill]").replace('"d6"', "d6 # one die"),
        FULL_FILE.replace(", crowns = 10 }", ', # a note, with a } and a "\n  crowns = 10,\n}'),
    ],
    ids=[
        "windows",
        "old mac",
        "dashes",
        "letter case",
        "shorthand",
        "word processor",
        "code fence",
        "no quotes",
        "TOML 1.1",
    ],
)
def test_file_with_editor_variations_loads_as_same_rules(file_text):
    assert file_text != FULL_FILE
    assert parse_ruleset(file_text.encode()) == parse_ruleset(FULL_FILE.encode())


def read_house_table(dice, *lines):
    [table] = parse_ruleset("\n".join(["[table.T]", f'dice = "{dice}"', *lines]).encode()).house
    return table


@pytest.mark.parametrize("quote", ['"', ""], ids=["quoted", "bare"])
@pytest.mark.parametrize(
    ("dice", "printed", "expected"),
    [
        ("d%", ["01-05", "06–95", "96-00"], ["1-5", "6-95", "96-100"]),
        ("d100", ["1 to 99", "00"], ["1-99", "100"]),
        ("d10", ["1-8", "9-0"], ["1-8", "9-10"]),
        ("2d6", ["2 or less", "3-11", "12+"], ["2", "3-11", "12"]),
        ("3d6", ["≤5", "6-9", "10 or more"], ["3-5", "6-9", "10-18"]),
        ("d6", ["1,2", "3 or 5", "4, 6"], ["1-2", "3", "4", "5", "6"]),
        ("d66", ["26-", "31+"], ["11-26", "31-66"]),
    ],
)
def test_printed_roll_notation_parses_to_ranges(dice, printed, expected, quote):
    table = read_house_table(dice, *(f'{quote}{roll}{quote} = "A"' for roll in printed))

    assert [row.range_label for row in table.rows] == expected


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["#" + "." * 5000, '1-2 = { name = "A", text = "' + "." * 99 + '" }'], "." * 99),
        (["# one\u2028two\x85three", '1-2 = { name = "A", text = "one\u2028two" }'], "one two"),
        (["1-2 = { name = 'A', text = 'say “hi” # \\ \"' }"], 'say “hi” # \\ "'),
        (['1-2 = { name = "A", text = """', "3 – 4 = “x”", '[y]"""" }'], '3 – 4 = “x” [y]"'),
        (["1-2 = { name = 'A', text = '''", "```", "it's''' }"], "``` it's"),
        (["1-2.name = 'A'", '1-2.text = "\\x41\\u00e9"'], "Aé"),
        (['[table.T."1-2"]', 'name = "A"', 'text = "a heading"'], "a heading"),
    ],
    ids=["dots", "line separators", "literal", "multi-line", "multi-line literal", "dotted", "heading"],
)
def test_toml_syntax_variants_parse_to_expected_row(lines, text):
    assert read_house_table("d2", *lines).rows == (Row(1, 2, "A", text),)


def get_error_report(text):
    with pytest.raises(ActionRejectedError) as exc_info:
        parse_ruleset(text.encode())
    return str(exc_info.value).splitlines()


def test_file_with_many_errors_reports_each_under_its_line():
    invalid_file = """relic_price = [1]
    [survival.Ruins]
    2-4 = { name = "A", crown = 5 }
    2-4 = { name = "B", relics = -1 }
    9-13 = { crowns = 1.5, condition = "sad" }
    [battlefield]
    dice = "d2"
    1-2 = "Moon"
    [table.Doom]
    1 = { name = "No dice", txt = "" }
    3 = "C"
    [table.Chapel]
    dice = "d2"
    1-2 = "Twin"
    relic_prices = [1]
    """

    assert get_error_report(invalid_file) == [
        "That file has 15 problems:",
        "Line 1: relic_price = [1]",
        "↳ “relic_price” is not a key here. Did you mean relic_prices?",
        "Line 2: [survival.Ruins]",
        "↳ There is a gap: no row covers 5-8. Add a row, or widen one.",
        'Line 3: 2-4 = { name = "A", crown = 5 }',
        "↳ “crown” is not a key here. Did you mean crowns?",
        'Line 4: 2-4 = { name = "B", relics = -1 }',
        "↳ relics must be a whole number from 0 to 100,000 in digits alone, not “-1”.",
        "↳ Line 3 already covers 2-4. Give each roll one row.",
        'Line 5: 9-13 = { crowns = 1.5, condition = "sad" }',
        '↳ The row needs a name, like name = "Empty Road".',
        "↳ crowns must be a whole number from 0 to 100,000 in digits alone, not “1.5”.",
        '↳ condition must be "misses battle" or "Sa -1", not “sad”.',
        "↳ 2d6 rolls from 2 to 12. Keep the row 9-13 within that.",
        'Line 8: 1-2 = "Moon"',
        '↳ No location has that name. Correct it, or add a [survival."Moon"] table.',
        "Line 9: [table.Doom]",
        '↳ Say which dice it uses on the next line, like dice = "2d6".',
        "↳ There is a gap: no row covers 2. Add a row, or widen one.",
        'Line 10: 1 = { name = "No dice", txt = "" }',
        "↳ “txt” is not a key here. Did you mean text?",
        "Line 12: [table.Chapel]",
        '↳ Another table has that name. To replace it, write [survival."Chapel"]. Otherwise choose another name.',
        "Line 15: relic_prices = [1]",
        "↳ Move relic_prices to the top of the file, above every heading.",
        "Nothing changed. Fix the file and load it again.",
    ]


def test_each_syntax_error_is_quoted_with_its_correction():
    expected_hints = {
        "My tables": "Start a note with #",
        "relic_prices = [500, 1,000]": "Write it as: relic_prices = [500, 1000]",
        "[[market]]": "single brackets",
        '2 = { name = "A" crowns = 5 }': 'Write it as: 2 = { name = "A", crowns = 5 }',
        "3 = Empty Road": 'Write it as: 3 = "Empty Road"',
        '4 = "Open': 'Write it as: 4 = "Open"',
        r'5 = "either\or"': r'Write it as: 5 = "either\\or"',
        '6 = { name = "A", name = "B" }': "each key once",
        '7 = "A", crowns = 5': 'Write it as: 7 = { name = "A", crowns = 5 }',
        '= "A"': "neither a heading nor a row",
        "9 = { name = Toll, crowns = 1,000 }": 'Write it as: 9 = { name = "Toll", crowns = 1000 }',
        '8 = { name = "A"': 'Write it as: 8 = { name = "A" }',
    }

    _, *report, footer = get_error_report("\n".join([*expected_hints, '10 = "B"']))

    assert report[::2] == [f"Line {number}: {line}" for number, line in enumerate(expected_hints, 1)]
    for expected, actual in zip(expected_hints.values(), report[1::2], strict=True):
        assert expected in actual
    assert "can hide other problems" in footer


def test_error_in_multiline_row_quotes_the_failing_line():
    report = get_error_report('[market]\n\n2 = {\n  name = "A", # so far so good\n  text = oops,\n}')

    assert report[1] == "Line 5: text = oops,"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no tables or prices"),
        ("relic_prices = [1] # é".encode("utf-16"), "not UTF-8"),
        (b"relic_prices = [1.000, 2.000]", "not “1.000”"),
        (b'relic_prices = ["1,000"]', "not “1,000”"),
        (b"relic_prices = [20, 10]", "none can be below"),
        (b"relic_prices = [1]\nRelic_Prices = [2]", "given twice, first on line 1"),
        (b'[market]\n2-12 = { name = "A", allowance = true }', 'allowance must be "any" or a whole number'),
        (b'[market]\n2-12 = { name = " " }', "name must be text of 1 to 60"),
        (b'[market]\n2-12 = { name = "A", loss = 16667 }', "loss must be a whole number from 0 to 16,666"),
        (b'[market]\nreward = false\n2-12 = "A"', "always read by the Reward Roll Rule"),
        (b'[table.A]\ndice = "d6"\nreward = true\n1-6 = "A"', "uses 2d6, not d6"),
        (b"survival = 3", "heading of its own"),
        (b"market = 3", "rows under its heading"),
        (b'[market]\n2-12 = "A"\n[market]\n2-12 = "B"', "market is given twice"),
        (b'[survival.Moor]\n2-12 = "A"\n[survival.Moor]\n2-12 = "B"', "table is given twice"),
        (b'[survival.Lost]\n2-12 = "A"', "taken for a result"),
        (b'[survival.Moor]\ndice = "d6"\n1-6 = "A"', "uses 2d6"),
        (b'[table.A]\ndice = "d6"\n6-1 = "A"', "from low to high"),
        (b'[table.A]\ndice = "d6+1"\n2-7 = "A"', "no modifier"),
        (b'[table.A]\ndice = "d66"\n11-20 = "A"\n21-66 = "B"', "each digit from 1 to 6"),
        (b'[table.A]\ndice = "d%"\n00-49 = "A"\n50-99 = "B"', "rolls from 1 to 100"),
        (b'[table.A]\n11-36 = "A"\n41-66 = "B"', "has 1 problem:"),
        (b"".join(b'[survival.L%d]\n2-12 = "A"\n' % n for n in range(17)), "22 locations"),
        (b"".join(b"k%d = 1\n" % n for n in range(200)), "first 100"),
        (b"#" * (2 * 1024**2 + 1), "limit is 2 MiB"),
        (b"a = " + b"[\n" * 100_000, "too deeply nested"),
        (b"a." * 100_000 + b"a = 1", "too deeply nested"),
        (b"a = {" + b'"a".' * 100_000 + b"a = 1}", "too deeply nested"),
        (b'a = "' + b'\\"' * 500_000, "far too long"),
        (b'\\"' * 500_000, "far too long"),
        (b"a = 0x" + b"f" * 5000, "far too long"),
        (b"a = [" + b"1,\n" * 200_000 + b"]", "far more than any set of tables"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_is_rejected_with_cause(data, cause):
    with pytest.raises(ActionRejectedError, match=cause):
        parse_ruleset(data)


def build_text_strategy(max_length):
    special_characters = st.sampled_from([*"\"'\\#=[]{},.“”–`", "3 - 4", '"""'])
    pieces = st.lists(special_characters | st.characters(exclude_categories=["Cs"]), max_size=max_length // 5)
    return pieces.map("".join).map(normalize_whitespace)


NAMES = build_text_strategy(limits.MAX_NAME_LENGTH).filter(bool)
NOTES = build_text_strategy(limits.MAX_NOTE_LENGTH)
AMOUNTS = st.integers(0, limits.MAX_AMOUNT // 6)
CONDITIONS = st.sampled_from([None, "misses battle", "Sa -1"])
ANY_DICE = st.just(Dice(2, 6, d66=True)) | st.builds(Dice, st.integers(1, 20), st.integers(2, 100)).filter(
    lambda dice: dice != Dice(1, 66)
)


@st.composite
def draw_table(draw, name, dice, reward, **fields):
    totals = dice.totals
    starts = sorted(draw(st.sets(st.integers(0, len(totals) - 1), max_size=3)) | {0})
    rows = [
        draw(
            st.builds(Row, st.just(totals[start]), st.just(totals[end - 1]), **{"name": NAMES, "text": NOTES} | fields)
        )
        for start, end in zip(starts, [*starts[1:], len(totals)], strict=True)
    ]
    return Table(name, tuple(rows), dice, reward)


@st.composite
def draw_ruleset(draw):
    defaults = get_default_ruleset()
    two_d6 = Dice(2, 6)
    location_name = draw(NAMES)
    table_name = draw(NAMES)
    for name in location_name, table_name:
        assume(not (find_table_by_title(name, defaults.tables) or is_result_keyword(name) or "d" in name.lower()))
    gains = dict.fromkeys(("relics", "crowns", "experience"), AMOUNTS) | {"ordeal": NOTES, "claim": NOTES}
    location = draw(draw_table(location_name, two_d6, True, condition=CONDITIONS, roll_on=NAMES, **gains))
    assume(not find_table([location], table_name))
    terms = {"allowance": AMOUNTS | st.just("any"), "surcharge": AMOUNTS, "loss": AMOUNTS}
    battlefield = draw(draw_table(defaults.battlefield.name, draw(ANY_DICE), False))
    dice, reward = draw(st.tuples(ANY_DICE, st.just(False)) | st.just((two_d6, True)))
    return replace(
        defaults,
        relic_prices=tuple(sorted(draw(st.lists(AMOUNTS, min_size=1, max_size=100)))),
        locations=(*defaults.locations, location),
        battlefield=replace(battlefield, rows=tuple(replace(row, name=location_name) for row in battlefield.rows)),
        market=draw(draw_table(defaults.market.name, two_d6, True, **terms)),
        house=(draw(draw_table(table_name, dice, reward, condition=CONDITIONS)),),
    )


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(draw_ruleset())
def test_arbitrary_ruleset_round_trips(rules):
    assert parse_ruleset(serialize_ruleset(rules).encode()) == rules


def test_maximum_size_ruleset_round_trips():
    name, note = "n" * 60, "t" * 200
    house = tuple(Row(roll, roll, name, note, condition="misses battle") for roll in range(1, 101))
    survival = tuple(
        Row(roll, roll, name, note, 100_000, 100_000, 100_000, "misses battle", name, note, note)
        for roll in range(2, 13)
    )
    location_names = [
        *(table.name for table in get_default_ruleset().locations),
        *(f"Place {number}" for number in range(16)),
    ]
    rules = replace(
        get_default_ruleset(),
        locations=tuple(Table(location, survival, reward=True) for location in location_names),
        house=tuple(Table(f"Own {number}", house, Dice(1, 100)) for number in range(50)),
    )

    assert parse_ruleset(serialize_ruleset(rules).encode()) == rules


def test_file_is_rejected_if_its_written_form_exceeds_size_limit(monkeypatch):
    monkeypatch.setattr("rules.limits.MAX_TABLES_FILE_BYTES", len(FULL_FILE.encode()) - 1)

    with pytest.raises(ActionRejectedError, match="Written out in full"):
        parse_ruleset(EXAMPLE_TABLES.encode())


def test_removals_lists_removed_and_reset_tables():
    edited = FULL_FILE.replace('"Picked Clean", crowns = 10', '"Picked Clean", crowns = 12').replace(", 110]", "]")
    old = parse_ruleset(edited.encode())

    assert describe_removals(old, parse_ruleset(b'[market]\n2-12 = "Shut"')) == [
        "Relic prices go back to the rulebook's",
        "Ruins goes back to the rulebook's",
        "The location Drowned Mill is removed",
        "The table Millrace Table is removed",
    ]
    assert describe_removals(old, parse_ruleset(edited.replace("crowns = 12", "crowns = 13").encode())) == []
    assert describe_removals(get_default_ruleset(), old) == []


def test_similar_names_are_listed_until_accepted():
    text = '[survival.Chaple]\n2 = { name = "A", roll_on = "Dom Table" }\n3-12 = { name = "B", roll_on = "Omens" }\n'
    rules = parse_ruleset(f'{text}[table."Doom Table"]\ndice = "d2"\n1-2 = "C"'.encode())

    location, roll_on = describe_similar_names(get_default_ruleset(), rules)

    assert "“Dom Table”, but your table is called “Doom Table”" in roll_on
    assert "does not replace “Chapel”" in location
    assert describe_similar_names(rules, rules) == []
    assert describe_similar_names(get_default_ruleset(), parse_ruleset(EXAMPLE_TABLES.encode())) == []


def test_changes_lists_each_difference():
    edited = FULL_FILE.replace('"Picked Clean", crowns = 10', '"Picked Clean", crowns = 12').replace(", 110]", "]")

    assert list(describe_changes(get_default_ruleset(), parse_ruleset(edited.encode()))) == [
        "Relic prices are now 15, 30, 40, 55, 70, 80, 95",
        "Ruins 3-4, Picked Clean: crowns 10 → 12",
        "New location: Drowned Mill",
        "New table: Millrace Table",
    ]
    assert list(describe_changes(parse_ruleset(EXAMPLE_TABLES.encode()), get_default_ruleset())) == [
        "Removed: Drowned Mill",
        "Removed: Millrace Table",
    ]
