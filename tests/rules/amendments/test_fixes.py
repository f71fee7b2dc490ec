"""The effect of a fix on a roll's dice and result."""

import pytest

from rules.amendments.amend import DependentEntriesError
from rules.errors import ActionRejectedError
from rules.model.actions import Configure, Fix, Gain, Roll, Side, Spend, Undo, VisitMarket
from rules.model.events import Rolled, get_last_event
from rules.projections.standings import compute_standings
from rules.tables.results import Result
from tests.support.game import ALICE, BOB, MOD


@pytest.fixture(autouse=True)
def enable_table_dice(game):
    game.submit_action(Configure(table_dice=True), MOD)


def apply_fix(game, record, queued_faces=(), **changes):
    game.submit_amendment(Fix(record.entry.number, "mistake", **changes), dice=queued_faces)
    return game.history.get_record(record.entry.number)


def get_faces(record):
    return get_last_event(Rolled, record.events).faces


@pytest.mark.parametrize(
    ("changes", "scavengers", "pool"),
    [
        ({"dice": "1 2 6"}, 1, (1, 2, 6)),
        ({"dice": "1 2 3 6"}, 2, (1, 2, 3, 6)),
        ({"dice": "2 6"}, 0, (2, 6)),
        ({"dice": "2 6", "scavengers": 1}, 1, (2, 6)),
        ({"dice": "1 2 3 6", "scavengers": 2}, 2, (1, 2, 3, 6)),
    ],
)
def test_fixed_dice_are_read_as_full_pool_or_kept_pair(game, changes, scavengers, pool):
    roll = apply_fix(game, game.roll_survival(table_dice=(1, 2, 3), scavengers=1), **changes)

    assert roll.action.scavengers == scavengers
    assert get_faces(roll) == pool
    assert game.dice.roll_count == 0


def test_fix_of_kept_pair_preserves_scavengers(game):
    roll = apply_fix(game, game.roll_survival(table_dice=(5, 4), scavengers=3, kept_only=True), dice="6 4")

    assert roll.action.scavengers == 3
    assert get_faces(roll) == (6, 4)


def test_two_fixed_dice_without_scavengers_form_extensible_pool(game):
    roll = apply_fix(game, game.roll_survival(table_dice=(1, 2, 3), scavengers=1), dice="2 3")

    assert get_faces(apply_fix(game, roll, scavengers=1, queued_faces=[6])) == (2, 3, 6)


def test_fix_rejects_replacing_die_added_by_bot(game):
    roll = apply_fix(game, game.roll_survival(table_dice=(2, 3)), scavengers=1, queued_faces=[1])

    with pytest.raises(ActionRejectedError, match="Type only the 2 dice"):
        apply_fix(game, roll, dice="2 3 6")
    assert get_faces(apply_fix(game, roll, dice="2 4")) == (2, 4, 1)


def test_fix_rejects_replacing_bot_dice_on_plain_roll(game):
    roll = game.submit_action(Roll("d20"), dice=[1])

    with pytest.raises(ActionRejectedError, match="The bot rolled the dice"):
        apply_fix(game, roll, dice="20")


def test_fix_replaces_table_dice_of_market_and_plain_rolls(game):
    apply_fix(game, game.submit_action(VisitMarket(table_dice=(4, 4))), dice="2 3 4")
    assert game.retinue.post_game.market.surcharge == 20

    assert get_faces(apply_fix(game, game.submit_action(Roll("d20", table_dice=(3,))), dice="13")) == (13,)


def test_dice_of_rejected_fix_are_reused_only_for_same_roll(game):
    other_roll = game.roll_survival(1, 2, by=BOB)
    useful_salvage = game.roll_survival(3, 4)
    game.submit_action(Spend("gear", crowns=15))
    with pytest.raises(DependentEntriesError):
        apply_fix(game, useful_salvage, scavengers=1, queued_faces=[6])

    assert get_faces(apply_fix(game, other_roll, scavengers=1, queued_faces=[3])) == (1, 2, 3)
    assert get_faces(apply_fix(game, useful_salvage, scavengers=1, settle=True)) == (3, 4, 6)


def test_undo_after_rejected_fix_needs_no_confirmation(game):
    useful_salvage = game.roll_survival(3, 4)
    game.submit_action(Spend("gear", crowns=15))
    game.submit_action(Gain("slip", crowns=1))
    with pytest.raises(DependentEntriesError):
        apply_fix(game, useful_salvage, scavengers=1, queued_faces=[6])

    game.submit_amendment(Undo(), ALICE)

    assert game.treasury == (0, 0)


def test_later_fix_overrides_keep_rewards(game):
    deep_vault = game.roll_survival(6, 6, result=Result("won", "Ruins"))
    apply_fix(game, deep_vault, result="Lost", keep_rewards=True)

    apply_fix(game, deep_vault, result="Drew")

    assert compute_standings(game.history)[0].outcomes == {"drew": 1}
    assert game.treasury == (0, 2)


def test_fix_rejects_own_player_or_unchanged_opponent(game):
    roll = game.roll_survival(3, 4, opponents=(Side(BOB.member),))

    with pytest.raises(ActionRejectedError, match="cannot fight its own player"):
        apply_fix(game, roll, opponent=Side(ALICE.member))
    with pytest.raises(ActionRejectedError, match="already reads that way"):
        apply_fix(game, roll, opponent=Side(BOB.member, "Renamed since"))


def test_fix_replaces_legacy_format_opponent(game):
    roll = game.roll_survival(3, 4, opponent=BOB.member.id, opponent_name="Bob")

    assert apply_fix(game, roll, opponent=Side(MOD.member)).action.named_opponents == (Side(MOD.member),)
