"""Confirmations and errors for likely mistakes in a file loaded through /campaign tables."""

import pytest

ROWS = '2-12 = { name = "Windfall", crowns = 99 }'


def upload_tables(club, *lines):
    return club.mod("campaign tables", file=("tables.toml", "\n".join(lines).encode()))


@pytest.mark.parametrize(
    ("title", "result"),
    [
        ("Generic Survival Table", "Lost"),
        ("Generic Table", "Lost"),
        ("Ruins Survival Table", "Ruins"),
        ("Survival Table: The Abandoned Village", "Abandoned Village"),
    ],
)
async def test_heading_with_printed_title_replaces_rulebook_table(club, title, result):
    card = await upload_tables(club, f'[survival."{title}"]', ROWS)

    assert card.is_public
    assert "New location" not in card
    assert "+99 Crowns" in await club.alice.roll_survival(3, 4, result=result)


@pytest.mark.parametrize(
    ("heading", "expected_heading"),
    [
        ("survival.Village", '[survival."Abandoned Village"]'),
        ('survival."Vilage Survival Table"', '[survival."Abandoned Village"]'),
        ('survival."Won at Ruins"', '[survival."Ruins"]'),
        ('survival."Survival Table"', '[survival."Generic"]'),
        ("survival.Market", "[market]"),
        ("table.Market", "[market]"),
        ("table.Battlefield", "[battlefield]"),
        ('table."Generic Survival Table"', '[survival."Generic"]'),
    ],
)
async def test_heading_similar_to_rulebook_table_requires_confirmation(club, heading, expected_heading):
    upload = upload_tables(club, f"[{heading}]", 'dice = "2d6"', '2-12 = "Windfall"')

    prompt = await club.assert_rejected(upload, "does not replace", expected_heading)

    assert "New " in await prompt.press("Load it")


async def test_two_titles_of_one_table_are_rejected(club):
    upload = upload_tables(club, "[survival.Ruins]", ROWS, '[survival."Ruins Survival Table"]', ROWS)

    await club.assert_rejected(upload, "Line 3", "given twice")


@pytest.mark.parametrize("name", ["Village", "Abandoned Village Survival Table"])
async def test_battlefield_row_with_other_title_resolves_to_location(club, name):
    await upload_tables(club, "[battlefield]", 'dice = "d6"', '1-5 = "Ruins"', f'6 = "{name}"')

    assert "Abandoned Village" in await club.alice("location", rolling=[6])


@pytest.mark.parametrize(
    ("prices", "consequence", "totals"),
    [
        ("[20, 20, 20]", "2 Relics together sell for 20 Crowns", "[20, 40, 60]"),
        ("[10, 15, 15]", "3 Relics together sell for 15 Crowns", "[10, 25, 40]"),
    ],
)
async def test_prices_that_do_not_increase_require_confirmation_once(club, prices, consequence, totals):
    prompt = await club.assert_rejected(upload_tables(club, f"relic_prices = {prices}"), "totals", consequence, totals)

    assert "Relic prices are now" in await prompt.press("Load it")
    assert (await upload_tables(club, f"relic_prices = {prices}", "[survival.Moor]", ROWS)).is_public


async def test_shadow_market_under_table_heading_replaces_market(club):
    card = await upload_tables(club, '[table."Shadow Market"]', '2-12 = { name = "Fair", allowance = 2 }')

    assert "Shadow Market 2-12, Fair" in card
    assert "New table" not in card


@pytest.mark.parametrize(
    ("typed", "corrected", "context"),
    [
        ("relic_prices = 20, 35, 50", "relic_prices = [20, 35, 50]", "{}"),
        ("Relic prices: 20 35 50", "relic_prices = [20, 35, 50]", "{}"),
        ('relic_prices = "20/35/50"', "relic_prices = [20, 35, 50]", "{}"),
        ("relic_prices = [900, 1,500]", "relic_prices = [900, 1500]", "{}"),
        ("relic_prices = [\n900,\n2,000,\n]", "relic_prices = [900, 2000]", "{}"),
        ("relic_prices = [900, 1.500]", "relic_prices = [900, 1500]", "{}"),
        ("relic_prices = [20, 15, 10]", "relic_prices = [20, 35, 45]", "{}"),
        ("[Doom Table]", '[table."Doom Table"]', '{}\ndice = "d6"\n1-6 = "A"'),
        ("[Shadow Market]", "[market]", '{}\n2-12 = "A"'),
        ("[Survival Ruins]", '[survival."Ruins"]', '{}\n2-12 = "A"'),
        ("[table.Ruins]", '[survival."Ruins"]', '{}\n2-12 = "A"'),
        ('2-12 = "A 6" drop"', r'2-12 = "A 6\" drop"', "[market]\n{}"),
        ('2-12 = “A 6" drop”', r'2-12 = "A 6\" drop"', "[market]\n{}"),
        (
            '2-12 = { name = "Pit", text = "Fall 3", then crawl 6"", crowns = 5 }',
            r'2-12 = { name = "Pit", text = "Fall 3\", then crawl 6\"", crowns = 5 }',
            "[survival.Moor]\n{}",
        ),
    ],
)
async def test_rejected_line_is_shown_in_form_that_loads(club, typed, corrected, context):
    await club.assert_rejected(upload_tables(club, context.format(typed)), corrected)

    assert (await upload_tables(club, context.format(corrected))).is_public


async def test_full_width_roll_range_is_parsed(club):
    await upload_tables(club, "[table.Weather]", 'dice = "d6"', '1~3 = "Rain"', '\uff14\uff5e\uff16 = "Sun"')

    assert "Sun" in await club.alice("roll", what="Weather", rolling=[5])


@pytest.mark.parametrize(("face", "label"), [(1, "Mishap"), (6, "Bonus")])
async def test_row_name_containing_its_label_is_not_labelled_again(club, face, label):
    await upload_tables(club, "[survival.Generic]", '2 = "Mishap: Flood"', '3-11 = "Road"', '12 = "Gold (bonus)"')

    card = await club.alice.roll_survival(face, face)

    assert card.embeds[0].title.casefold().count(label.casefold()) == 1
