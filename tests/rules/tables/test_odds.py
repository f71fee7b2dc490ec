from collections import Counter
from fractions import Fraction
from itertools import product
from math import sqrt
from statistics import mean, pvariance

import pytest

from rules.model.actions import Roll
from rules.projections.luck import compute_luck
from rules.tables.house.reader import get_default_ruleset, parse_ruleset
from rules.tables.odds import compute_odds
from rules.tables.results import Result
from tests.support.game import MOD
from tests.support.rulebook import LOCATIONS, MARKET, ROW_INDEX_BY_TOTAL, SURVIVAL, get_reward_total


@pytest.mark.parametrize(("scavengers", "modifier"), [(0, 0), (0, -3), (1, 2), (2, -1), (2, 10), (3, 0)])
def test_survival_odds_equal_brute_force(scavengers, modifier):
    totals = [get_reward_total(dice, modifier) for dice in product(range(1, 7), repeat=2 + scavengers)]
    for name, rows in SURVIVAL.items():
        odds = compute_odds(get_default_ruleset(), name, scavengers, modifier)
        row_counts = Counter(rows[ROW_INDEX_BY_TOTAL[total]] for total in totals)

        assert [chance * len(totals) for _, chance in odds.chances] == [row_counts[row] for row in rows]
        assert odds.expected_relics * len(totals) == sum(row[1] * count for row, count in row_counts.items())
        assert odds.expected_crowns * len(totals) == sum(row[2] * count for row, count in row_counts.items())


@pytest.mark.parametrize("modifier", [-2, 0, 1])
def test_market_odds_equal_brute_force(modifier):
    row_counts = Counter(MARKET[get_reward_total(dice, modifier)][0] for dice in product(range(1, 7), repeat=2))
    odds = compute_odds(get_default_ruleset(), "market", modifier=modifier)

    assert {row.name: chance * 36 for row, chance in odds.chances if chance} == row_counts
    assert odds.expected_crowns == Fraction(-sum(5 * die for die in range(1, 7)), 6 * 36)


@pytest.mark.parametrize(
    ("scavengers", "bonus", "generic_relics", "location_relics", "generic_crowns", "ruins_crowns"),
    [
        (0, 2.78, 0.306, 0.667, 7.64, 5.14),
        (1, 7.41, 0.597, 1.005, 6.92, 7.55),
        (3, 19.62, 1.002, 1.391, 5.03, 11.52),
        (6, 39.53, 1.345, 1.685, 3.67, 15.77),
    ],
)
def test_survival_odds_match_reference_values(
    scavengers, bonus, generic_relics, location_relics, generic_crowns, ruins_crowns
):
    generic = compute_odds(get_default_ruleset(), "generic", scavengers)

    assert round(float(generic.chances[-1][1]) * 100, 2) == bonus
    assert round(float(generic.expected_relics), 3) == generic_relics
    assert round(float(generic.expected_crowns), 2) == generic_crowns
    assert {
        round(float(compute_odds(get_default_ruleset(), name, scavengers).expected_relics), 3)
        for name in LOCATIONS.values()
    } == {location_relics}
    assert round(float(compute_odds(get_default_ruleset(), "Ruins", scavengers).expected_crowns), 2) == ruins_crowns


def test_largest_pool_odds_match_closed_forms():
    (_, mishap), *_, (_, bonus) = compute_odds(get_default_ruleset(), "Chapel", 30).chances

    assert mishap == Fraction(1, 6**32)
    assert bonus == 1 - Fraction(5**32 + 32 * 5**31, 6**32)


def test_house_table_odds_use_declared_dice():
    rules = parse_ruleset(
        b'[table.A]\ndice="d66"\n11-26="low"\n31-66="high"\n[table.B]\ndice="3d4"\n3="low"\n4-12="high"'
    )

    assert [chance for _, chance in compute_odds(rules, "a").chances] == [Fraction(1, 3), Fraction(2, 3)]
    assert compute_odds(rules, "a", modifier=1).chances[0][1] == Fraction(11, 36)
    assert compute_odds(rules, "b", modifier=-1).chances[0][1] == Fraction(4, 64)


def test_luck_accounts_for_pool_size_and_excludes_table_dice(game):
    game.roll_survival(1, 1)
    game.roll_survival(1, 1, 1)
    game.roll_survival(6, 6, 2)
    game.roll_survival(by=MOD, table_dice=(1, 1))

    [luck] = compute_luck(game.history)

    three_dice_mean = mean(get_reward_total(dice) for dice in product(range(1, 7), repeat=3))
    assert luck.roll_count == 3
    assert luck.mishap_count == 2
    assert luck.bonus_count == 1
    assert luck.average == pytest.approx(16 / 3)
    assert luck.expected_average == pytest.approx((7 + 2 * three_dice_mean) / 3)
    assert luck.expected_mishaps == pytest.approx(1 / 36 + 2 / 216)
    assert luck.expected_bonuses == pytest.approx(1 / 36 + 2 * 16 / 216)


def test_luck_z_score_excludes_location_and_plain_rolls(game):
    game.roll_survival(3, 5, 6, result=Result("won"), scavengers=0)  # the first die is the location's
    game.roll_survival(2, 6)
    game.roll_survival(4, 1, 5)
    game.submit_action(Roll(), dice=(1, 1))

    [luck] = compute_luck(game.history)

    three_dice_totals = [get_reward_total(dice) for dice in product(range(1, 7), repeat=3)]
    variance = 2 * 35 / 6 + pvariance(three_dice_totals)
    assert luck.z_score == pytest.approx((11 + 8 + 9 - 2 * 7 - mean(three_dice_totals)) / sqrt(variance))
