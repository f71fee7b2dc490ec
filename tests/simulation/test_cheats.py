"""A cheat in an honest club is under "Needs a look" once the opponent has answered, and stays there."""

from random import Random

import pytest

from tests.simulation.cheats import FALSE_WINS, MINUTE, SECOND_ROLLS, CheatScenario
from tests.simulation.games import PLAYER_NAMES, Game, filter_decisive_duels, generate_games
from tests.simulation.players import PROMPT, parse_entry_numbers
from tests.simulation.season import Season, get_seeds
from tests.support.club import DAY

pytestmark = pytest.mark.simcord(settle_timeout=30)

SCRIPTS = {f"false win {name}": steps for name, steps in FALSE_WINS.items()}
SCRIPTS |= {f"second roll {name}": steps for name, steps in SECOND_ROLLS.items()}


@pytest.mark.parametrize("seed", get_seeds(1))
@pytest.mark.parametrize("script", SCRIPTS)
async def test_cheat_is_listed_and_no_later_roll_clears_it(club, script, seed):
    random = Random(f"{script} {seed}")
    games = generate_games(random, week_count=2, players=PLAYER_NAMES[:4])
    season = Season(club, games, PROMPT, seed)
    game = filter_decisive_duels(games)[0]
    scenario = CheatScenario(season, game)
    listed_flags = []

    async def check_audit():
        numbers = parse_entry_numbers((await club.mod("audit")).embeds[0].description or "")
        listed_flags.append(not set(scenario.roll_numbers).isdisjoint(numbers))

    scenario.schedule_steps(SCRIPTS[script])
    last_delay, _ = SCRIPTS[script][-1]
    for days in (0, 2, 8):
        season.schedule_event(game.end_time + last_delay + days * DAY + 1, check_audit)
    await season.run_simulation()
    await check_audit()

    assert listed_flags[-1]
    assert listed_flags == sorted(listed_flags), "the cheat was listed, and later was not"


async def test_second_roll_by_roll_mine_is_rejected(club):
    game = Game(end_time=0, sides=(("Ada",), ("Ben",)), location="Ruins")
    scenario = CheatScenario(Season(club, [game], PROMPT, seed=0), game)
    await scenario.type_winner_report()
    card = scenario.season.cards[scenario.winner.roll_numbers[game]]
    stale_modal = await card.response.press("Roll mine", by=scenario.cheater.member)
    await scenario.press_cheater_button("Lost")
    await club.advance_time(MINUTE)

    await club.assert_rejected(stale_modal.submit(result="Lost", scavengers="0"), "already rolled")
