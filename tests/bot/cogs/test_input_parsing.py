"""Spelling variants parse like the canonical input, and ambiguous input is rejected with its cause."""

import pytest

from tests.support.club import get_embed_text

CUSTOM_EMOJI = "<:war_pike:123456789012345678>"


@pytest.mark.parametrize(
    ("options", "faces", "expected_text"),
    [
        ({"what": "2d6+1"}, (3, 4), "2d6: [3] [4] +1 = 8"),
        ({"what": "D3 + 1", "modifier": 1}, (2,), "d3: [2] +2 = 4"),
        ({"what": "d%"}, (77,), "d100: [77]"),
        ({"what": "d66", "modifier": 1}, (1, 6), "d66: [1] [6] = 16, and +1 makes 21"),
        ({"what": "d66-1"}, (4, 1), "makes 36"),
    ],
)
async def test_dice_notation_is_parsed(club, options, faces, expected_text):
    assert expected_text in await club.alice("roll", **options, rolling=faces)


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("roll", {"what": "d6 2"}, "only a space between"),
        ("roll", {"what": "2d66"}, "tens and units"),
        ("roll", {"what": "4d6kh3"}, "2d6+1"),
        ("roll", {"what": "2d6", "dice": "11"}, "1 1"),
        ("survive", {"result": "Lost", "dice": "12"}, "could be a total, or the dice 1 2"),
        ("market", {"dice": "11"}, "could be a total, or the dice 1 1"),
    ],
)
async def test_ambiguous_dice_are_rejected(club, command, options, cause):
    await club.assert_rejected(club.mod(command, **options), cause)


@pytest.mark.parametrize("typed", ["６ ４ １", "6-4-1"])  # noqa: RUF001
async def test_table_dice_accept_full_width_digits_and_hyphens(club, typed):
    assert "[6] [4] 1 = 10" in await club.mod("survive", result="Lost", dice=typed)


@pytest.mark.parametrize(("listed", "typed"), [("Zoë", "Zoe"), ("‘Arry", "'arry"), ("Pike ⚔️", "Pike ⚔")])
async def test_spelling_variant_matches_same_fighter_and_retinue(club, listed, typed):
    await club.alice("retinue setup", name=listed)
    await club.alice("fighter add", names=listed)
    roll = await club.alice.roll_survival(1, 1)

    await (await roll.press("Choose fighter")).submit(name=typed)

    assert f"Fighters\n{listed} · 0 Experience\n↳ misses the next battle\nSeason" in await club.bob(
        "treasury", retinue=typed
    )
    await club.assert_rejected(club.alice("fighter recruit", name=typed, cost=0), "two fighters")
    await club.assert_rejected(club.bob("retinue setup", name=typed), "already called")


async def test_fighter_list_is_split_on_separators(club):
    assert "甲, 乙 and 丙" in await club.alice("fighter add", names="甲，乙，丙")
    assert "Listed 3 fighters" in await club.alice("fighter add", names="Captain, Scout and Hound")
    assert "Listed 1 fighter" in await club.alice("fighter add", names="Salt and Pepper")
    assert "Warrior 1, Warrior 2 and Warrior 3" in await club.alice("fighter add", names="Warrior, Warrior, Warrior")


async def test_modal_numbers_duplicate_names_and_rejects_ambiguous_casualty(club):
    await club.alice.roll_survival(3, 4)
    fighter_names = "Warrior, Warrior, Pike and Oss"
    modal = await club.alice("experience")

    rejection = await club.assert_rejected(
        modal.submit(unlisted=fighter_names, unlisted_down="warrior"), "Warrior 1 or Warrior 2"
    )
    card = await (await rejection.press("Try again")).submit(unlisted=fighter_names, unlisted_down="Pike and Oss")

    assert "+1: Warrior 1, Warrior 2\nOut of Action: Pike, Oss" in card


@pytest.mark.parametrize(
    ("typed", "among"),
    [
        ("Ruins, Chapel and Graveyard", "Ruins, Chapel and Graveyard"),
        ("Chaple, village", "Chapel and Abandoned Village"),
        ("ruins or the grove", "Ruins and Hidden Grove"),
        ("Hiden Grove, Ruins, Graveyards", "Hidden Grove, Ruins and Graveyard"),
        ("Hidden Cave, Ruins", "Hidden Cave (no Survival table) and Ruins"),
        ("Abandoned Mill, Abandoned Village", "Abandoned Mill (no Survival table) and Abandoned Village"),
        ("Ruins, Old Chapel", "Ruins and Old Chapel (no Survival table)"),
    ],
)
async def test_known_locations_are_matched_and_unknown_are_marked(club, typed, among):
    assert f"Among {among}\n" in await club.alice("location", among=typed)


async def test_custom_emoji_renders_in_embed_and_as_name_elsewhere(club):
    card = await club.alice("retinue setup", name=f"Pike {CUSTOM_EMOJI}")
    roll = await club.alice.roll_survival(3, 4)

    assert card.embeds[0].title == f"Pike {CUSTOM_EMOJI} takes the field"
    assert (await roll.press("Buy")).modal["title"] == "Buy: Pike :war_pike:"
    assert await club.bob.get_suggestions("treasury", "retinue") == ["Pike :war_pike:"]
    assert "15 Crowns" in await club.bob("treasury", retinue="pike :war_pike:")
    assert b"<:" not in (await (await club.bob("export")).read_files())[0]


async def test_voided_note_with_trailing_tilde_is_escaped(club):
    await club.alice("gain", note="about 5~", crowns=5)
    await club.alice("undo")

    card = await club.alice("history", entry=2)

    assert "~~about 5\\~\u200b~~" in card.embeds[0].description
    assert "\\" not in get_embed_text(card.embeds)


@pytest.mark.parametrize(
    ("typed", "expected_names"),
    [
        ("Captain (sword, pistol), Scout", ["Captain (sword, pistol)", "Scout"]),
        ("Scout, Captain [sword (old, bent) and pistol]", ["Scout", "Captain [sword (old, bent) and pistol]"]),
        ('"Pike, the Bold", Jo “Big; Bad” Oss', ["Pike, the Bold", "Jo “Big; Bad” Oss"]),
        ("""Bow 12", Spear 6", 'Arry, 'Enry""", ['Bow 12"', 'Spear 6"', "'Arry", "'Enry"]),
        ("Pike (old, Rook", ["Pike (old", "Rook"]),
        ("3x Warrior", ["Warrior 1", "Warrior 2", "Warrior 3"]),
        ("Rat ×2 and Pike", ["Rat 1", "Rat 2", "Pike"]),
        ("Rex 2, 2 Xbows", ["Rex 2", "2 Xbows"]),
        ("Pike؛ Rook", ["Pike", "Rook"]),
    ],
)
async def test_fighter_list_keeps_brackets_and_expands_quantities(club, typed, expected_names):
    await club.alice("fighter add", names=typed)

    [retinue] = (await club.env.bot.ledger.get_campaign(club.guild.id)).retinues.values()
    assert [fighter.name for fighter in retinue.fighters] == expected_names


async def test_fighter_quantity_above_roster_limit_is_rejected(club):
    await club.assert_rejected(club.alice("fighter add", names="999999x Rat"), "25 fighters at most")


@pytest.mark.parametrize("name", ["\u3164", "\u2800 \u2800", "\u200d\ufe0f", "\u115f", "\U000e0041"])
async def test_invisible_name_is_rejected(club, name):
    await club.assert_rejected(club.alice("retinue setup", name=name), "cannot be blank")


async def test_win_at_location_without_table_explains_how_to_add_it(club):
    attempt = club.alice("survive", result="Won at Old Mill", scavengers=0)

    await club.assert_rejected(attempt, "no Survival table", "/campaign tables")


async def test_loss_at_location_without_table_is_rolled(club):
    assert "Alice lost" in await club.alice.roll_survival(3, 4, result="Lost at Old Mill")
