"""A stateful test of submissions, amendments and reloads against a model that shares no code with the rules."""

import asyncio
from collections import Counter
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from bot.ledger.service import LedgerService
from bot.ledger.verify import verify_guild
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from rules.errors import ActionRejectedError
from rules.model.actions import (
    AddFighters,
    AddGear,
    Buy,
    ClaimGear,
    Fix,
    Gain,
    Give,
    MoveGear,
    Order,
    RemoveFighter,
    RemoveGear,
    Restore,
    Sell,
    SetUp,
    Spend,
    Survive,
    Undo,
    VisitMarket,
    Void,
)
from rules.model.events import Settled, filter_events, sum_banked
from rules.model.gear import Gear
from rules.tables.results import Result
from tests.support.club import execute_sql
from tests.support.game import ALICE, BOB, MOD, ROLL_ANYWAY, START_TIME, build_request
from tests.support.rulebook import MARKET, PRICES, ROW_INDEX_BY_TOTAL, SURVIVAL, get_reward_total

players = st.sampled_from([ALICE, BOB])
tables = st.sampled_from(["Generic", "Ruins", "Chapel"])
dice_pairs = st.tuples(st.integers(1, 6), st.integers(1, 6))
indexes = st.integers(0, 99)


def simulate_events(events):
    """Return the treasury after `events` and the payout of each, or None if any event is invalid."""
    crowns = relics = sold_count = 0
    market, payouts = None, {}
    for number, (kind, *arguments) in events.items():
        crowns_delta = relics_delta = 0
        if kind == "battle":
            _, relics_delta, crowns_delta, _ = SURVIVAL[arguments[0]][
                ROW_INDEX_BY_TOTAL[get_reward_total(arguments[1])]
            ]
            sold_count, market = 0, None
        elif kind == "change":
            crowns_delta, relics_delta = arguments
        elif kind == "sell":
            if sold_count + arguments[0] > 8:
                return None
            crowns_delta, relics_delta = PRICES[sold_count + arguments[0]] - PRICES.get(sold_count, 0), -arguments[0]
            sold_count += arguments[0]
        elif kind == "market":
            if market:
                return None
            name, allowance = MARKET[get_reward_total(arguments[0])]
            market = [99 if allowance is None else allowance, 15 * (name == "Supply and Demand")]
            crowns_delta = -min(crowns, 15) * (name == "Swindled")
        elif not market or not market[0]:
            return None
        else:
            market[0] -= 1
            crowns_delta = -10 - market[1]
        crowns, relics, payouts[number] = crowns + crowns_delta, relics + relics_delta, (crowns_delta, relics_delta)
        if crowns < 0 or relics < 0:
            return None
    return (crowns, relics), payouts


def build_result(table):
    return Result("lost") if table == "Generic" else Result("won", table)


class CampaignStateMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.directory, self.runner = TemporaryDirectory(), asyncio.Runner()
        self.store = Store(DatabaseUrl.from_path(Path(self.directory.name, "ledger.sqlite3")))
        self.runner.run(migrate_database(self.store))
        self.faces, self.days = [], 0
        self.events, self.owners, self.void_numbers, self.restored_numbers = {}, {}, set(), set()
        self.reload_ledger()

    def teardown(self):
        self.runner.run(self.store.aclose())
        self.runner.close()
        self.directory.cleanup()

    def simulate_player(self, player, events=None, void_numbers=None):
        events, void_numbers = self.events | (events or {}), self.void_numbers if void_numbers is None else void_numbers
        return simulate_events(
            {n: event for n, event in events.items() if self.owners.get(n, player) is player and n not in void_numbers}
        )

    def try_submit_action(self, action, caller, expected, faces=()):
        self.faces[:] = faces
        self.days += 7
        try:
            result = self.runner.run(
                self.ledger.submit(
                    build_request(action, caller, at=START_TIME + timedelta(self.days), preconditions=ROLL_ANYWAY)
                )
            )
        except ActionRejectedError:
            assert not expected
            return None
        assert expected
        return result.record.entry.number

    def submit_player_action(self, player, action, event, faces=()):
        if number := self.try_submit_action(action, player, self.simulate_player(player, {"next": event}), faces):
            self.events[number], self.owners[number] = event, player

    def submit_amendment(self, action, caller, target, events=None, void_numbers=None, is_possible=True):
        """Submit `action`, and expect success only if every event after `target` stays valid with the same payout."""
        previous_state, amended_state = (
            self.simulate_player(self.owners[target]),
            self.simulate_player(self.owners[target], events, void_numbers),
        )
        is_consistent = amended_state and all(
            amended_state[1][number] == payout for number, payout in previous_state[1].items() if number > target
        )
        if entry_number := self.try_submit_action(action, caller, is_possible and is_consistent):
            self.events, self.void_numbers = (
                self.events | (events or {}),
                self.void_numbers if void_numbers is None else void_numbers,
            )
        return entry_number

    def select_entry_number(self, index):
        return list(self.events)[index % len(self.events)]

    @rule()
    def reload_ledger(self):
        self.ledger = LedgerService(self.store, lambda sides: self.faces.pop(0))

    @rule(player=players, table=tables, dice=dice_pairs)
    def roll_survival(self, player, table, dice):
        self.submit_player_action(player, Survive(build_result(table)), ("battle", table, dice), dice)

    @rule(player=players, crowns=st.integers(1, 30), relics=st.integers(0, 6))
    def gain_resources(self, player, crowns, relics):
        self.submit_player_action(player, Gain("x", crowns, relics), ("change", crowns, relics))

    @rule(player=players, crowns=st.integers(1, 40))
    def spend_crowns(self, player, crowns):
        self.submit_player_action(player, Spend("x", crowns), ("change", -crowns, 0))

    @rule(player=players, relics=st.integers(1, 4))
    def sell_relics(self, player, relics):
        self.submit_player_action(player, Sell(relics), ("sell", relics))

    @rule(player=players, dice=dice_pairs)
    def visit_market(self, player, dice):
        self.submit_player_action(player, VisitMarket(), ("market", dice), (*dice, 3))

    @rule(player=players)
    def buy_item(self, player):
        self.submit_player_action(player, Buy(Order("x", 10), shadow_market=True), ("buy",))

    @rule(player=players)
    def undo_entry(self, player):
        for number, (kind, *_) in reversed(self.events.items()):
            if self.owners[number] is player and number not in self.void_numbers and kind != "market":
                if kind == "battle":
                    break
                self.submit_amendment(
                    Undo(entry=number),
                    player,
                    number,
                    void_numbers=self.void_numbers | {number},
                    is_possible=number not in self.restored_numbers,
                )
                return
        self.try_submit_action(Undo(), player, expected=False)

    @precondition(lambda self: self.events)
    @rule(index=indexes)
    def toggle_void(self, index):
        number = self.select_entry_number(index)
        action = (Restore if number in self.void_numbers else Void)(number, "x")
        if self.submit_amendment(action, MOD, number, void_numbers=self.void_numbers ^ {number}):
            self.restored_numbers.add(number)

    @precondition(lambda self: self.events)
    @rule(index=indexes)
    def assert_restore_reverts_void(self, index):
        number, before = self.select_entry_number(index), self.runner.run(self.ledger.get_campaign(1)).retinues
        if self.submit_amendment(
            Void(number, "x"),
            MOD,
            number,
            void_numbers=self.void_numbers | {number},
            is_possible=number not in self.void_numbers,
        ):
            assert self.submit_amendment(Restore(number, "x"), MOD, number, void_numbers=self.void_numbers - {number})
            self.restored_numbers.add(number)
        assert self.runner.run(self.ledger.get_campaign(1)).retinues == before

    @precondition(lambda self: self.events)
    @rule(index=indexes, table=tables)
    def fix_result(self, index, table):
        number = self.select_entry_number(index)
        kind, *arguments = event = self.events[number]
        is_possible = kind == "battle" and arguments[0] != table and number not in self.void_numbers
        fixed = {number: ("battle", table, arguments[1]) if is_possible else event}
        self.submit_amendment(
            Fix(number, "x", result=str(build_result(table))), MOD, number, events=fixed, is_possible=is_possible
        )

    @invariant()
    def assert_cache_projection_and_view_match_model(self):
        model = {player.member.id: self.simulate_player(player)[0] for player in set(self.owners.values())}
        cached = self.runner.run(self.ledger.get_campaign(1))
        view = self.runner.run(execute_sql(self.store, "SELECT owner_id, crowns, relics FROM treasuries"))

        assert {retinue.owner.id: (retinue.crowns, retinue.relics) for retinue in cached.retinues.values()} == model
        assert {str(owner): (crowns, relics) for owner, crowns, relics in view} == model
        assert self.runner.run(LedgerService(self.store).get_campaign(1)) == cached
        assert self.runner.run(verify_guild(self.store, 1)).problems == []


TestCampaign = pytest.mark.slow(CampaignStateMachine.TestCase)
TestCampaign.settings = settings(
    max_examples=25, stateful_step_count=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


ITEM_NAMES = ("Sword", "Rope")
item_names = st.sampled_from(ITEM_NAMES)
retinue_indexes = st.integers(0, 2)
carriers = st.sampled_from([None, "Hand"])
quantities = st.integers(1, 2)


def simulate_inventory(operations):
    """Return the count of items by (retinue, holder, name). An operation takes only the items that are there."""
    counts = Counter()
    for source, destination, quantity in operations:
        if source:
            quantity = min(quantity or counts[source], counts[source])  # None is all of them
            counts[source] -= quantity
        if destination:
            counts[destination] += quantity
    return +counts


class GearStateMachine(RuleBasedStateMachine):
    """Three retinues trade, and any entry is undone, voided or restored, with a settlement where one is needed."""

    callers = (ALICE, BOB, MOD)

    def __init__(self):
        super().__init__()
        self.directory, self.runner = TemporaryDirectory(), asyncio.Runner()
        self.store = Store(DatabaseUrl.from_path(Path(self.directory.name, "ledger.sqlite3")))
        self.runner.run(migrate_database(self.store))
        self.ledger = LedgerService(self.store)
        self.operations, self.amounts, self.void_numbers = {}, {}, set()
        self.has_settlement = False
        self.settled_gift_count = 0
        self.forgiven_crowns = 0
        self.retinue_ids, self.holder_ids = [], []
        for index in range(3):
            self.retinue_ids.append(self.submit_action(SetUp(f"R{index}", crowns=20, relics=2), index).after.id)
            [hand] = self.submit_action(AddFighters(("Hand",)), index).after.fighters
            self.holder_ids.append({None: 0, "unclaimed": 1, "Hand": hand.id})
            self.record_action(AddGear((Gear("Sword"),)), index, [(None, (index, None, "Sword"), 1)])

    teardown = CampaignStateMachine.teardown

    def submit_action(self, action, index):
        try:
            return self.runner.run(self.ledger.submit(build_request(action, self.callers[index]))).record
        except ActionRejectedError:
            return None

    def record_action(self, action, index, operations=(), amounts=()):
        """Submit `action`. `amounts` has a (retinue, Crowns, Relics) tuple for each treasury that it changes."""
        if record := self.submit_action(action, index):
            self.operations[record.entry.number] = operations
            self.amounts[record.entry.number] = amounts

    def list_effective_items(self, items_by_number):
        return [item for number, items in items_by_number.items() if number not in self.void_numbers for item in items]

    def select_held_item(self, choice, holders=(None, "Hand", "unclaimed")):
        counts = simulate_inventory(self.list_effective_items(self.operations))
        keys = sorted((key for key in counts if key[1] in holders), key=str) or [(0, holders[0], "Rope")]
        return keys[choice % len(keys)], counts[keys[choice % len(keys)]]

    @rule(index=retinue_indexes, name=item_names, carrier=carriers, quantity=quantities, price=st.sampled_from([3, 8]))
    def buy_item(self, index, name, carrier, quantity, price):
        operations = [(None, (index, carrier, name), quantity)]
        self.record_action(
            Buy(Order(name, price, quantity, carrier)), index, operations, [(index, -price * quantity, 0)]
        )

    @rule(choice=indexes, quantity=quantities)
    def move_item(self, choice, quantity):
        source, _ = self.select_held_item(choice)
        index, holder, name = source
        carrier = None if holder else "Hand"
        move = MoveGear(name, carrier, quantity, self.holder_ids[index][holder])
        self.record_action(move, index, [(source, (index, carrier, name), quantity)])

    @rule(choice=indexes, crowns=st.sampled_from([0, 4]))
    def remove_item(self, choice, crowns):
        source, _ = self.select_held_item(choice)
        index, holder, name = source
        removal = RemoveGear(name, source=self.holder_ids[index][holder], crowns=crowns)
        self.record_action(removal, index, [(source, None, 1)], [(index, crowns, 0)])

    @rule(choice=indexes, offset=st.integers(1, 2), crowns=st.sampled_from([0, 15]), relics=st.integers(0, 2))
    def give_item(self, choice, offset, crowns, relics):
        source, _ = self.select_held_item(choice)
        index, holder, name = source
        recipient = (index + offset) % 3
        gift = Give(f"R{recipient}", crowns, relics, name, source=self.holder_ids[index][holder])
        amounts = [(index, -crowns, -relics), (recipient, crowns, relics)]
        self.record_action(gift, index, [(source, (recipient, None, name), 1)], amounts)

    @rule(index=retinue_indexes, crowns=st.integers(1, 30))
    def spend_crowns(self, index, crowns):
        self.record_action(Spend("x", crowns), index, amounts=[(index, -crowns, 0)])

    @rule(index=st.just(0))
    def remove_fighter(self, index):
        operations = [((index, "Hand", name), (index, "unclaimed", name), None) for name in ITEM_NAMES]
        self.record_action(RemoveFighter("Hand"), index, operations)

    @rule(choice=indexes, is_kept=st.booleans())
    def claim_gear(self, choice, is_kept):
        source, count = self.select_held_item(choice, holders=("unclaimed",))
        index, _, name = source
        gear = (Gear(name, max(count, 1)),)
        claim = ClaimGear(kept=gear) if is_kept else ClaimGear(lost=gear)
        self.record_action(claim, index, [(source, (index, None, name) if is_kept else None, count)])

    @rule(index=retinue_indexes)
    def undo_entry(self, index):
        history = self.runner.run(self.ledger.get_history(1))
        numbers = [n for n in self.operations if history.get_record(n).entry.retinue == self.retinue_ids[index]]
        effective_numbers = [number for number in numbers if number not in self.void_numbers]
        if effective_numbers and self.submit_action(Undo(entry=effective_numbers[-1]), index):
            self.void_numbers.add(effective_numbers[-1])

    @rule(choice=indexes, settle=st.booleans())
    def toggle_void(self, choice, settle):
        number = list(self.operations)[choice % len(self.operations)]
        record = self.submit_action((Restore if number in self.void_numbers else Void)(number, "x", settle=settle), 2)
        if not record:
            return
        self.void_numbers ^= {number}
        for owed in filter_events(Settled, record.events):
            self.has_settlement = True
            if len(self.amounts[number]) < 2:  # the rules have no debt, but a gift's settlement forgives nothing
                self.forgiven_crowns += sum_banked(record.events).crowns - owed.crowns
            else:
                self.settled_gift_count += 1

    @invariant()
    def assert_items_and_treasuries_match_model(self):
        campaign = self.runner.run(self.ledger.get_campaign(1))
        retinues = [campaign.retinues[retinue_id] for retinue_id in self.retinue_ids]
        counts = Counter()
        for index, retinue in enumerate(retinues):
            holders = {None: retinue.stash, "unclaimed": retinue.unclaimed_gear}
            for holder, stacks in (holders | {fighter.name: fighter.gear for fighter in retinue.fighters}).items():
                for stack in stacks:
                    counts[index, holder, stack.name] += stack.quantity
        operations = self.list_effective_items(self.operations)
        added_count = sum(quantity for source, _, quantity in operations if not source)
        removed_count = sum(quantity for _, destination, quantity in operations if not destination)
        crowns, relics = [20] * 3, [2] * 3
        for index, crowns_delta, relics_delta in self.list_effective_items(self.amounts):
            crowns[index] += crowns_delta
            relics[index] += relics_delta

        assert counts.total() == added_count - removed_count
        assert sum(retinue.crowns for retinue in retinues) == sum(crowns) + self.forgiven_crowns
        assert sum(retinue.relics for retinue in retinues) == 6
        if not self.has_settlement:
            assert counts == simulate_inventory(operations)
            assert [retinue.crowns for retinue in retinues] == crowns
            assert [retinue.relics for retinue in retinues] == relics
        assert self.runner.run(LedgerService(self.store).get_campaign(1)) == campaign
        assert self.runner.run(verify_guild(self.store, 1)).problems == []


TestGear = pytest.mark.slow(GearStateMachine.TestCase)
TestGear.settings = settings(TestCampaign.settings, max_examples=20)


@pytest.mark.parametrize("seed", range(3))
def test_frequent_settlements_of_gifts_conserve_crowns_relics_and_items(seed):
    """Hypothesis rarely reaches a settled gift, so this walk alternates trades and settlements."""
    random, machine = Random(seed), GearStateMachine()
    try:
        for _ in range(15):
            index, choice = random.randrange(3), random.randrange(100)
            machine.buy_item(index, random.choice(ITEM_NAMES), random.choice([None, "Hand"]), quantity=1, price=3)
            machine.give_item(choice, random.randint(1, 2), random.choice([0, 5, 15]), random.randint(0, 2))
            machine.move_item(random.randrange(100), quantity=1)
            if random.random() < 0.3:
                machine.remove_item(random.randrange(100), crowns=4)
            for _ in range(2):
                machine.toggle_void(random.randrange(100), settle=True)
                machine.assert_items_and_treasuries_match_model()
    finally:
        machine.teardown()

    assert machine.settled_gift_count > 0
