"""Seeded random sequences of rolls, answers and amendments keep the battle index consistent."""

from collections import Counter
from random import Random

import pytest

from bot.ledger.requests import Caller
from rules.base import Member
from rules.errors import ActionRejectedError
from rules.model import actions
from rules.model.ids import parse_id
from rules.model.preconditions import ConfirmationTopic, Preconditions
from rules.projections.history import History
from rules.projections.review import get_review_queue
from rules.projections.standings import compute_standings
from rules.tables.results import Result
from tests.support.game import MOD

PLAYERS = [Member(id=str(200 + number), name=name) for number, name in enumerate(["Ada", "Ben", "Cleo", "Dev"])]
RESULTS = [Result("won", "Ruins"), Result("won", "Chapel"), Result("lost"), Result("lost"), Result("drew")]
ALL_ANSWERED = Preconditions(answered=tuple(ConfirmationTopic))


class Fuzzer:
    """Each operation targets one of the latest few entries, so that many operations collide."""

    def __init__(self, game, random):
        self.game = game
        self.random = random

    def _choose_battle_id(self):
        return self.random.choice(sorted(self.game.campaign.battles.by_entry_id.keys())[-6:] or [1])

    def _choose_entry_number(self):
        return self.random.choice(self.game.history.records[-12:]).entry.number

    def _choose_seat(self):
        battle_id = self._choose_battle_id()
        battle = self.game.campaign.battles.by_entry_id.get(battle_id)
        if not battle:
            raise ActionRejectedError("The season has no battle yet.")
        return battle_id, self.game.campaign.get_current_side(self.random.choice(battle.seats).side)

    def _choose_sides(self, count):
        return tuple(map(self.game.campaign.get_member_side, self.random.sample(PLAYERS, count)))

    def _submit_action(self, action, side):
        self.game.submit_action(action, Caller(side.member), retinue=side.retinue_id, preconditions=ALL_ANSWERED)

    def _submit_fix(self, **options):
        self.game.submit_amendment(actions.Fix(entry=parse_id(self._choose_battle_id())[1], reason="Test", **options))

    def report_battle(self):
        side, *opponents = self._choose_sides(self.random.choice([1, 2, 2, 2, 3, 4]))
        self._submit_action(actions.Survive(result=self.random.choice(RESULTS), opponents=tuple(opponents)), side)

    def schedule_battle(self):
        side, opponent = self._choose_sides(2)
        self._submit_action(actions.ScheduleBattle(opponents=(opponent,)), side)

    def fill_seat(self):
        battle_id, side = self._choose_seat()
        self._submit_action(actions.Survive(result=self.random.choice(RESULTS), battle=battle_id), side)

    def take_open_seat(self):
        side, *opponents = self._choose_sides(self.random.choice([1, 2]))
        result = self.random.choice(RESULTS)
        self._submit_action(
            actions.Survive(result=result, opponents=tuple(opponents), battle=self._choose_battle_id()), side
        )

    def move_roll(self):
        battle_id, side = self._choose_seat()
        roll_ids = self.game.campaign.battles.latest_rolls.get(side.holder, (battle_id,))
        self._submit_action(actions.MoveRoll(roll=self.random.choice(roll_ids[-3:]), battle=battle_id), side)

    def decline_battle(self):
        battle_id, side = self._choose_seat()
        self._submit_action(actions.DeclineBattle(battle=battle_id, side=side), side)

    def void_entry(self):
        self.game.submit_amendment(actions.Void(entry=self._choose_entry_number(), reason="Test"))

    def restore_entry(self):
        numbers = [record.entry.number for record in self.game.history.records if record.is_void]
        self.game.submit_amendment(actions.Restore(entry=self.random.choice(numbers[-4:] or [1]), reason="Test"))

    def fix_result(self):
        self._submit_fix(result=str(self.random.choice(RESULTS)))

    def fix_opponent(self):
        self._submit_fix(opponent=self._choose_sides(1)[0])

    def fix_season(self):
        self._submit_fix(last_season=self.random.random() < 1 / 2)

    def toggle_retirement(self):
        edit = actions.EditRetinue(retired=self.random.random() < 1 / 2)
        self.game.submit_action(edit, Caller(self.random.choice(PLAYERS)), preconditions=ALL_ANSWERED)

    def transfer_retinue(self):
        retinue_id = self.random.choice(list(self.game.campaign.retinues) or [1])
        self.game.submit_action(actions.EditRetinue(owner=self.random.choice(PLAYERS)), MOD, retinue=retinue_id)

    def undo_entry(self):
        self.game.submit_amendment(actions.Undo(), Caller(self.random.choice(PLAYERS)))

    def clear_finding(self):
        numbers = list(get_review_queue(self.game.history, self.game.now))
        self.game.submit_amendment(actions.Review(entry=self.random.choice(numbers or [1])))


OPERATION_WEIGHTS = {
    Fuzzer.report_battle: 5,
    Fuzzer.schedule_battle: 1,
    Fuzzer.fill_seat: 5,
    Fuzzer.take_open_seat: 2,
    Fuzzer.move_roll: 6,
    Fuzzer.decline_battle: 2,
    Fuzzer.void_entry: 5,
    Fuzzer.restore_entry: 3,
    Fuzzer.fix_result: 2,
    Fuzzer.fix_opponent: 3,
    Fuzzer.fix_season: 1,
    Fuzzer.toggle_retirement: 1,
    Fuzzer.transfer_retinue: 1,
    Fuzzer.undo_entry: 2,
    Fuzzer.clear_finding: 1,
}


def check_battle_index(history):
    campaign = history.campaign
    index = campaign.battles
    for entry_id, battle in index.by_entry_id.items():
        assert entry_id in battle.entry_ids
        assert all(index.by_entry_id[other_id] is battle for other_id in battle.entry_ids)
        assert {roll.id for roll in battle.rolls} <= set(battle.entry_ids)

    rolls = [record for record in history.records if isinstance(record.action, actions.Survive)]
    expected_results = [(record.entry.id, record.action.result) for record in rolls if not record.is_void]
    seated_rolls = [roll for battle in index.iter_battles() for roll in battle.rolls]
    seated_results = [(roll.id, roll.result) for roll in seated_rolls if parse_id(roll.id)[0] == campaign.season]
    assert sorted(seated_results, key=lambda pair: pair[0]) == expected_results

    expected_seats = {(seat.side.holder, battle.id) for battle in index.iter_battles() for seat in battle.waiting_seats}
    assert {(holder, each) for holder, battle_ids in index.waiting.items() for each in battle_ids} == expected_seats
    for retinue in campaign.retinues.values():
        for battle in index.get_waiting_battles(retinue.side):
            assert not battle.find_seat(retinue.side).roll


@pytest.mark.parametrize("seed", [*range(6), 22, 50, 88, 124])
def test_random_operations_project_the_same_incrementally_and_cold(game, seed):
    game.dice.default_face = 4
    random = Random(seed)
    fuzzer = Fuzzer(game, random)
    accepted_counts = Counter()

    for season_name in "First", "Second":
        game.submit_action(actions.OpenSeason(season_name, carry=True), MOD)
        for operation in random.choices(list(OPERATION_WEIGHTS), weights=list(OPERATION_WEIGHTS.values()), k=120):
            game.advance_time(hours=random.choice([0, 0, 1, 7, 30, 100]))
            try:
                operation(fuzzer)
            except ActionRejectedError:
                continue
            accepted_counts[operation] += 1
            check_battle_index(game.history)

        cold = History.create_empty().apply_entries([record.entry for record in game.history.records])
        assert cold.campaign == game.campaign
        assert get_review_queue(cold, game.now) == get_review_queue(game.history, game.now)
        assert compute_standings(cold) == compute_standings(game.history)

    assert accepted_counts.total() > 60
