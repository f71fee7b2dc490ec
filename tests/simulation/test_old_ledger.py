"""A ledger from release 0.1.0 gains battles, and leaves its club only what is really outstanding."""

import pytest

from tests.support.legacy_club import LegacyClub, open_legacy_store

pytestmark = pytest.mark.simcord(settle_timeout=30)


@pytest.fixture
async def store(tmp_path):
    async with open_legacy_store(tmp_path) as store:
        yield store


async def test_only_the_last_battle_waits_and_only_the_dispute_needs_a_look(simcord_env, store, dice):
    club = await LegacyClub.create_from_fixture(simcord_env, store, dice)

    to_do = (await club.mod("standings")).text.partition("Still to do\n")[2]

    assert to_do.count("roll for #") == 1
    assert "Roll mine" in (await club.bob("treasury")).buttons
    assert await club.get_review_queue() == [3]
    assert "#2, #3 Disputed" in await club.mod("audit")
