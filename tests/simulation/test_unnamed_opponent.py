"""A case that the simulation found: a player whom no report names presses Roll mine long after their own roll."""

from tests.support.club import DAY


async def test_roll_mine_without_seat_shows_own_agreeing_roll(club):
    cora = club.add_member("Cora")
    own_roll = await cora("survive", result="Lost", scavengers=0)
    await club.advance_time(8 * DAY)
    card = await club.alice("survive", result="Won at Ruins", scavengers=0, opponent=club.bob)

    reply = await card.press("Roll mine", by=cora)

    assert f"You may have rolled for it already: #{own_roll.entry_number}, 8 days ago, lost" in reply
