"""A season of honest, forgetful players gives each of them one roll for each game."""

from random import Random

import pytest

from tests.simulation.games import Game, count_outcomes, generate_games
from tests.simulation.players import CLUMSY, LATE, PROMPT, PlayerProfile
from tests.simulation.season import Season, get_seeds
from tests.support.club import DAY, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


@pytest.mark.parametrize("seed", get_seeds(1))
@pytest.mark.parametrize("profile", [PROMPT, LATE, CLUMSY], ids=["prompt", "late", "clumsy"])
async def test_honest_players_get_one_roll_for_each_game_and_no_finding(club, profile, seed):
    games = generate_games(Random(seed), week_count=3)
    season = Season(club, games, profile, seed)

    await season.run_simulation()

    assert season.failures == []
    assert await season.list_misfiled_rolls() == []
    assert await season.get_outcome_counts() == count_outcomes(games)
    assert await season.get_pending_text() == ""
    assert await season.get_findings() == {}


@pytest.mark.parametrize("seed", get_seeds(1))
async def test_weekly_pair_who_name_each_other_within_a_day_are_never_asked(club, seed):
    random = Random(seed)
    games = []
    for week in range(8):
        sides = tuple(random.sample([("Ada",), ("Ben",)], 2))
        games.append(Game(end_time=week * WEEK, sides=sides, location=random.choice(["Ruins", "Chapel", None])))
    season = Season(club, games, PlayerProfile(late_probability=1, naming_probability=1, max_delay=DAY), seed)

    await season.run_simulation()

    assert [player.prompted_games for player in season.players.values()] == [set(), set()]
    assert season.failures == []
    assert await season.get_findings() == {}
    assert await season.get_outcome_counts() == count_outcomes(games)
