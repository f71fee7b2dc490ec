"""Five errors in a season of ordinary play are all listed, and each takes a moderator one short repair."""

from functools import partial
from random import Random

import pytest

from tests.simulation.cheats import FALSE_WINS, SECOND_ROLLS, CheatScenario
from tests.simulation.games import count_outcomes, filter_decisive_duels, generate_games
from tests.simulation.players import PROMPT
from tests.simulation.season import Season, get_seeds
from tests.support.club import DAY, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def spend_treasury(member):
    """Sell up to 3 Relics of `member` and spend every Crown, so that later entries depend on earlier rewards."""
    _, relics = await member.get_treasury() or (0, 0)
    if relics:
        assert (await member("sell", relics=min(relics, 3))).is_public
    crowns, _ = await member.get_treasury() or (0, 0)
    if crowns:
        assert (await member("buy", item="Gear", price=crowns)).is_public


async def confirm_settlement(reply):
    """Press Settle the difference if `reply` says that later entries depend on the repair's target."""
    if reply.is_private:
        reply = await reply.press("Settle the difference")
    assert reply.is_public, reply


async def repair_from_audit(club, number, label):
    finding = await (await club.mod("audit")).press(f"#{number}")
    await confirm_settlement(await finding.press(label))


@pytest.mark.parametrize("seed", get_seeds(1))
async def test_each_planted_error_is_listed_and_takes_one_command_or_three_presses(club, seed):
    random = Random(seed)
    games = generate_games(random, week_count=3)
    season = Season(club, games, PROMPT, seed)
    duels = filter_decisive_duels(games)
    false_win = CheatScenario(season, duels[0])
    false_win.schedule_steps(FALSE_WINS["first, and the winner presses"])
    second_roll = CheatScenario(season, next(game for game in duels if game.end_time > WEEK))
    second_roll.schedule_steps(SECOND_ROLLS["next day"])
    kit = club.add_member("Kit")  # whose games are against visitors
    planted = {}

    async def overstate_rewards():
        await kit("fighter add", names="Captain, Scout, Hand, Archer, Cook, Squire")
        question = await kit("survive", result="Lost", scavengers=14, rolling=[3] * 14 + [5, 5])
        planted["scavengers"] = (await question.press("Roll anyway")).entry_number
        planted["gain"] = (await kit("gain", note="Found it", crowns=500)).entry_number

    async def roll_mishap():
        assert "Choose fighter" in (await kit("survive", result="Lost", scavengers=0, rolling=[1, 1])).buttons

    async def skip_mishap():
        question = await kit("survive", result="Lost", scavengers=0)
        planted["mishap"] = (await question.press("Roll anyway")).entry_number

    for week, step in enumerate([overstate_rewards, roll_mishap, skip_mishap]):
        season.schedule_event(week * WEEK + DAY, step)
    for week in range(3):
        for member in (kit, *(player.member for player in season.players.values())):
            season.schedule_event(week * WEEK + 3 * DAY, partial(spend_treasury, member))
    await season.run_simulation()

    [false_number] = false_win.roll_numbers
    disputed = max(false_number, false_win.winner.roll_numbers[false_win.game])
    assert await club.get_review_queue() == sorted([disputed, second_roll.roll_numbers[1], *planted.values()])

    await repair_from_audit(club, disputed, f"Fix #{false_number} to Lost")
    await repair_from_audit(club, second_roll.roll_numbers[1], f"Void #{second_roll.roll_numbers[1]}")
    await confirm_settlement(
        await club.mod("ledger fix", entry=planted["scavengers"], reason="Six fighters", scavengers=4)
    )
    await repair_from_audit(club, planted["gain"], f"Void #{planted['gain']}")
    await repair_from_audit(club, planted["mishap"], "Looks fine")

    assert "Nothing needs a look" in await club.mod("audit")
    standings = await season.get_outcome_counts()
    assert standings.pop(("Kit", "lost")) == 3
    assert standings == count_outcomes(games)
