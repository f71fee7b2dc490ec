from itertools import product

import pytest

from bot.cogs.cards.dispatch import describe_entry
from rules.actions.rolls import look_up_roll
from rules.errors import ActionRejectedError
from rules.model.actions import ChooseFighter, Roll, RollLocation
from rules.model.events import Rolled, get_last_event
from rules.tables.dice import parse_table_dice
from rules.tables.house.reader import get_default_ruleset
from rules.tables.results import Result, parse_result
from tests.support.rulebook import LOCATIONS, ROW_INDEX_BY_TOTAL, SURVIVAL, get_reward_total

EFFECT_TEXTS = {
    "miss": "One surviving fighter misses the next battle",
    "doom": "One surviving fighter rolls on the Doom Table",
    "sa": "One surviving fighter has Sa −1 until the next battle starts",
    "xp": "One surviving fighter gains +1 Experience",
    "hits": "One surviving fighter takes 2 Might hits and 2 Skill hits",
    "weapon": "One-Handed melee weapon",
}


@pytest.mark.parametrize("name", SURVIVAL)
def test_survival_roll_gives_rulebook_row(game, name):
    for total in range(2, 13):
        row, relics, crowns, effect = SURVIVAL[name][ROW_INDEX_BY_TOTAL[total]]
        result = Result("lost") if name == "Generic" else Result("won", name)
        record = game.roll_survival(total // 2, total - total // 2, result=result)

        entry_text = describe_entry(record)
        assert entry_text.title.endswith(row)
        assert record.after.relics - record.before.relics == relics
        assert record.after.crowns - record.before.crowns == crowns
        assert [EFFECT_TEXTS[effect] in line for line in entry_text.lines if line.startswith("▸")] == (
            [True] if effect else []
        )


def test_win_at_unknown_location_is_rejected(game):
    with pytest.raises(ActionRejectedError, match="no longer one of this campaign's locations"):
        game.roll_survival(result=Result("won", "Old Mill"))


def test_draw_uses_generic_table(game):
    assert get_last_event(Rolled, game.roll_survival(5, 6, result=Result("drew")).events).result == "Lucky Cache"


@pytest.mark.parametrize("size", [2, 3, 4])
def test_pool_and_modifier_give_reward_rule_total(size):
    for dice, modifier in product(product(range(1, 7), repeat=size), range(-10, 11)):
        assert look_up_roll(get_default_ruleset().generic, dice, modifier)[0].total == get_reward_total(dice, modifier)


def test_location_roll_gives_rulebook_location(game):
    assert {face: game.submit_action(RollLocation(), dice=[face]).events[0].result for face in range(1, 7)} == LOCATIONS


@pytest.mark.parametrize(
    ("expression", "faces", "modifier", "total"),
    [
        ("reward", (1, 1), 3, 2),
        ("reward", (5, 6), 3, 11),
        ("2d6", (5, 6), 3, 14),
        ("d66", (2, 5), 0, 25),
        ("d66", (1, 6), 1, 21),
    ],
)
def test_roll_total_applies_modifier_by_dice_type(game, expression, faces, modifier, total):
    assert get_last_event(Rolled, game.submit_action(Roll(expression, modifier), dice=faces).events).total == total


def test_no_survivors_drops_only_fighter_effect(game):
    game.roll_survival(6, 6, result=Result("won", "Graveyard"))

    game.submit_action(ChooseFighter(game.retinue.items[0].id, None))

    assert game.treasury == (0, 2)
    assert game.retinue.items == ()
    assert game.retinue.fighters == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Won at Ruins", "Won at Ruins"), ("ruins", "Won at Ruins"),
        (" win in the VILLAGE ", "Won at Abandoned Village"),
        ("grove", "Won at Hidden Grove"), ("grave", "Won at Graveyard"), ("road", "Won at Ancient Road"),
        ("loss", "Lost"), ("lost at the chapel", "Lost"), ("DRAW", "Drew"), ("tie", "Drew"),
        ("Won (roll the location)", "Won (roll the location)"), ("won", "None"), ("gr", "None"),
    ],
)  # fmt: skip
def test_parse_result_accepts_variants(text, expected):
    assert str(parse_result(text, get_default_ruleset())) == expected


@pytest.mark.parametrize("text", ["moon", "won at the moon", "won lost", "not lost", "?", "ruins chapel"])
def test_parse_result_rejects_invalid_text(text):
    with pytest.raises(ActionRejectedError, match="is not a result"):
        parse_result(text, get_default_ruleset())


@pytest.mark.parametrize("text", ["6 4 1", "6,4,1", "641", " 6, 4  1 ", "6+4+1"])
def test_parse_table_dice_accepts_separators(text):
    assert parse_table_dice(text) == (6, 4, 1)
