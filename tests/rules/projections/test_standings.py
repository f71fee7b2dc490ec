from bot.ledger.requests import Caller
from rules.base import Member
from rules.projections.standings import compute_standings
from rules.tables.results import Result

RESULTS = {"W": Result("won", "Ruins"), "D": Result("drew"), "L": Result("lost")}


def test_standings_sort_by_wins_then_draws_then_fewest_losses(game):
    expected_order = ["WWLLL", "WDDL", "WD", "WDL", "DDD", "L"]
    for number, results in enumerate(reversed(expected_order), 200):
        for letter in results:
            game.roll_survival(3, 4, result=RESULTS[letter], by=Caller(Member(str(number), results)))

    assert [row.retinue.name for row in compute_standings(game.history)] == expected_order
