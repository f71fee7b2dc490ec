"""Random commands, buttons and modals through the real cogs. TEST_SEEDS sets the number of seeds."""

import os

import pytest

from tests.support.random_driver import RandomDriver

INTERACTION_COUNT = 600


@pytest.mark.simcord(settle_timeout=30)
@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", "2"))))
async def test_random_interactions_get_one_response_and_record_only_in_public(club, seed):
    driver = RandomDriver(club, seed)

    await driver.run(INTERACTION_COUNT)

    # The driver asserts the invariants. These minimums fail if its inputs stop reaching deep states.
    assert driver.action_counts.total() >= 90
    assert len(driver.action_counts) >= 19
    assert len(driver.modal_counts) >= 5
    assert len(driver.button_counts) >= 22
    assert len(driver.question_kinds) >= 10
    assert driver.outcome_counts["private reply without buttons"] >= 50
    assert driver.outcome_counts["refused submission"] >= 30
    assert driver.outcome_counts["late submission"] >= 5
    assert driver.outcome_counts["removed button"] >= 2
