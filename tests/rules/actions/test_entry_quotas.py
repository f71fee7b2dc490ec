"""Entry quotas: no member can exhaust a season's entries, and a full season still accepts amendments."""

import pytest

from rules import limits
from rules.errors import ActionRejectedError
from rules.model.actions import AddFighters, Adjust, EditRetinue, Gain, OpenSeason, Recruit, RemoveFighter, Roll, Void
from tests.support.game import BOB, MOD

GAIN_ACTION = Gain("loot", crowns=5)


def test_retinue_limit_applies_per_player(game):
    for _ in range(10):
        game.submit_action(GAIN_ACTION)
        game.submit_action(EditRetinue(retired=True))

    with pytest.raises(ActionRejectedError, match="can have 10 retinues in a season"):
        game.submit_action(GAIN_ACTION)

    assert game.submit_action(GAIN_ACTION, BOB).after.crowns == 5
    game.submit_action(EditRetinue(retired=False))
    assert game.treasury == (5, 0)


def test_entry_quota_applies_per_member(game, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTRIES_PER_MEMBER", 3)
    game.submit_action(GAIN_ACTION, MOD)
    game.submit_action(GAIN_ACTION, MOD)
    for _ in range(3):
        game.submit_action(GAIN_ACTION)

    for action in GAIN_ACTION, Roll("d6"):
        with pytest.raises(ActionRejectedError, match="can make 3 entries in a season"):
            game.submit_action(action)

    game.submit_action(GAIN_ACTION, BOB)
    game.submit_amendment(Void(4, "spam"))
    game.submit_action(OpenSeason("Next", carry=True), MOD)
    game.submit_action(GAIN_ACTION)
    assert game.treasury == (15, 0)


def test_full_season_accepts_repairs_up_to_max_entry_number(game, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 3)
    monkeypatch.setattr(limits, "MAX_ENTRY_NUMBER", 5)
    game.submit_action(GAIN_ACTION)
    game.submit_action(GAIN_ACTION)

    game.submit_amendment(Void(3, "spam"))
    game.submit_action(Adjust(reason="prize", crowns=1), MOD, retinue="Alice")
    with pytest.raises(ActionRejectedError, match="full, at 5 entries with its repairs"):
        game.submit_amendment(Void(2, "spam"))

    game.submit_action(OpenSeason("Next", carry=True), MOD)
    assert game.treasury == (6, 0)


def test_removed_recruits_are_dropped_from_absent_list(game):
    game.submit_action(Gain("loot", crowns=100))
    game.submit_action(AddFighters(("Captain",)))
    game.roll_survival(3, 3)
    for _ in range(20):
        game.submit_action(Recruit("Stray", cost=1))
        game.submit_action(RemoveFighter("Stray"))
    game.submit_action(Recruit("Scout", cost=1))

    assert game.retinue.post_game.absent == (game.retinue.get_fighter("Scout").id,)
